//! Text and doubles as decimals, against the standard library's parser.

#![no_main]

use profit_service::internals::{Decimal, Rules, Terms};

libfuzzer_sys::fuzz_target!(|input: (u8, f64, &str)| {
    let (scale, double, text) = (u32::from(input.0 % 19), input.1, input.2);
    assert_eq!(Decimal::from_double(double).map(Decimal::to_double), Some(double).filter(|double| double.is_finite()));
    let Ok(decimal) = text.parse::<Decimal>() else { return };
    let expected: f64 = text.parse().unwrap();
    assert!([expected.next_down(), expected, expected.next_up()].contains(&decimal.to_double()));
    assert_eq!(decimal.to_string().parse::<f64>(), Ok(decimal.to_double()));
    if let Some(price) = decimal.to_grid(scale) {
        assert_eq!(Decimal::new(price.units.into(), scale) != decimal, price.rounded);
    }
    let _ = Rules::new(Terms { fee: decimal, scale: Some(scale), ..Terms::default() });
    let _ = Rules::new(Terms { fee_rate: decimal, ..Terms::default() });
});
