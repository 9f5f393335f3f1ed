//! Our decoder of `Ticks` against prost's, and whatever it accepts through the engine.

#![no_main]

use profit_service::internals::{Decimal, Include, Limits, Rules, Solver, Terms, Ticks, WireTicks};
use prost::Message;

#[derive(Message)]
struct Derived {
    #[prost(double, repeated, tag = "1")]
    prices: Vec<f64>,
    #[prost(double, repeated, tag = "2")]
    bids: Vec<f64>,
    #[prost(double, repeated, tag = "3")]
    asks: Vec<f64>,
    #[prost(sfixed64, repeated, tag = "4")]
    fixed_prices: Vec<i64>,
    #[prost(sfixed64, repeated, tag = "5")]
    fixed_bids: Vec<i64>,
    #[prost(sfixed64, repeated, tag = "6")]
    fixed_asks: Vec<i64>,
    #[prost(sfixed64, repeated, tag = "7")]
    times: Vec<i64>,
    #[prost(sint32, repeated, tag = "8")]
    positions: Vec<i32>,
}

libfuzzer_sys::fuzz_target!(|input: ([u8; 4], &[u8])| {
    let ([cap, delay, fee, rate], bytes) = input;
    let ours = WireTicks::decode(bytes).ok();
    assert_eq!(
        ours.as_ref().map(Message::encode_to_vec),
        Derived::decode(bytes).ok().map(|ticks| ticks.encode_to_vec())
    );
    let Some(Ok(ticks)) = ours.map(Ticks::try_from) else { return };
    let terms = Terms {
        max_trades: cap.checked_sub(128).map(u32::from),
        reentry_delay: u32::from(delay % 4),
        fee: Decimal::new(fee.into(), 1),
        fee_rate: Decimal::new(rate.into(), 8),
        scale: Some(3),
        ..Terms::default()
    };
    let [totals, with_plan] = [false, true].map(|more| {
        let mut solver = Solver::new(Rules::new(terms.clone()).unwrap(), Include { trades: more, frontier: more });
        solver.feed(&ticks, &mut { Limits::DEFAULT }).map(|()| solver.finish().summary)
    });
    assert_eq!(totals, with_plan);
});
