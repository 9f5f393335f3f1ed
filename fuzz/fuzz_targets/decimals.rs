//! Text and doubles as decimals, against the standard library's parser.

#![no_main]

use profit_service::{Decimal, Rules, internals::fuzzing::to_grid};

libfuzzer_sys::fuzz_target!(|input: (u8, f64, &str)| {
    let (scale, double, text) = (u32::from(input.0 % 19), input.1, input.2);
    assert_eq!(Decimal::from_double(double).map(Decimal::to_double), Some(double).filter(|double| double.is_finite()));
    let Ok(decimal) = text.parse::<Decimal>() else { return };
    let expected: f64 = text.parse().unwrap();
    assert!([expected.next_down(), expected, expected.next_up()].contains(&decimal.to_double()));
    assert_eq!(decimal.to_string().parse::<f64>(), Ok(decimal.to_double()));
    if let Some((units, rounded)) = to_grid(decimal, scale) {
        assert_eq!(format!("{units}e-{scale}").parse() != Ok(decimal), rounded);
    }
    let _ = Rules::builder().fee(decimal).scale(scale).build();
    let _ = Rules::builder().fee_rate(decimal).build();
});
