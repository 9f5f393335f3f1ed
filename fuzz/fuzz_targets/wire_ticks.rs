//! Our decoder of `Ticks` against prost's, and whatever it accepts through the engine.

#![no_main]

use profit_service::{Include, Rules, Ticks, internals::fuzzing::WireTicks, solve};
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
    #[prost(message, repeated, tag = "9")]
    fills: Vec<DerivedFill>,
    #[prost(double, repeated, tag = "10")]
    bid_sizes: Vec<f64>,
    #[prost(double, repeated, tag = "11")]
    ask_sizes: Vec<f64>,
}

#[derive(Message)]
struct DerivedFill {
    #[prost(uint64, tag = "1")]
    index: u64,
    #[prost(string, tag = "2")]
    quantity: String,
    #[prost(string, tag = "3")]
    price: String,
    #[prost(string, tag = "4")]
    fee: String,
    #[prost(sfixed64, optional, tag = "5")]
    time: Option<i64>,
}

libfuzzer_sys::fuzz_target!(|input: ([u8; 4], &[u8])| {
    let ([cap, delay, fee, rate], bytes) = input;
    let ours = WireTicks::decode(bytes).ok();
    assert_eq!(
        ours.as_ref().map(Message::encode_to_vec),
        Derived::decode(bytes).ok().map(|ticks| ticks.encode_to_vec())
    );
    let Some(Ok(ticks)) = ours.map(Ticks::try_from) else { return };
    let rules = Rules::builder().reentry_delay(u32::from(delay % 4)).scale(3);
    let rules = rules.fee(format!("{fee}e-1").parse().unwrap()).fee_rate(format!("{rate}e-8").parse().unwrap());
    let rules =
        cap.checked_sub(128).into_iter().fold(rules, |rules, cap| rules.max_trades(cap.into())).build().unwrap();
    let [totals, with_plan] = [Include::default(), Include::default().with_trades().with_frontier()]
        .map(|include| solve(&rules, &include, &ticks).map(|solution| solution.totals));
    assert_eq!(totals, with_plan);
});
