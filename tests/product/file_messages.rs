//! Messages as exchanges send them. Each feed has the trades 20, 22, 21 and 24, whose best is 5.

use crate::{
    files::{assert_alike, assert_doubted},
    support::run,
};

const PRICES: [&str; 4] = ["20.0", "22.0", "21.0", "24.0"];

/// A line for each trade, with its price for `$P`, its time for `$T` and its number for `$N`.
fn feed(message: &str) -> String {
    let line = |(number, price): (u64, &str)| {
        let time = (1_741_780_800_000 + 1000 * number).to_string();
        message.replace("$P", price).replace("$T", &time).replace("$N", &(7000 + number).to_string()) + "\n"
    };
    (0..).zip(PRICES).map(line).collect()
}

#[test]
fn prices_are_found_within_records_and_lists() {
    for (flags, message) in [
        ("", r#"{"stream":"a@trade","data":{"e":"trade","T":$T,"s":"AB","t":$N,"p":"$P","q":"1.5"}}"#),
        ("", r#"{"type":"trade","data":[{"p":$P,"s":"AB","t":$T,"v":10}]}"#),
        ("", r#"[{"T":"t","S":"AB","p":$P,"s":100,"t":$T}]"#),
        ("", r#"{"events":[{"type":"update","trades":[{"trade_id":$N,"price":"$P","time":$T}]}]}"#),
        ("", r#"{"time":$T,"last":$P,"info":{"last":"99","bids":[[1,2]]}}"#),
        ("", r#"{"time":$T,"price":{"value":$P,"currency":"USD"}}"#),
        ("", r#"{"time":$T,"value":$P,"tags":[{"name":"a"},{"name":"b"}]}"#),
        ("--column data.x", r#"{"time":$T,"data":[{"x":$P,"y":3.5}]}"#),
        ("--column 1.0 --time-column 1.2", r#"[42,[["$P","0.5",$T]],"trade"]"#),
        (
            "--bid-column bids.0.price --ask-column asks.0.price",
            r#"{"time":$T,"bids":[{"price":$P},{"price":1}],"asks":[{"price":$P}]}"#,
        ),
    ] {
        assert_alike(flags, &feed(message), &["5"]);
        assert_eq!(run(&format!("solve --json {flags}"), feed(message)).json()[0]["tick_count"], 4, "{message}");
    }
    let two_on_a_line = "{\"data\":[{\"p\":20},{\"p\":22}]}\n{\"data\":[]}\n{\"data\":[{\"p\":21},{\"p\":24}]}\n";
    assert_alike("", two_on_a_line, &["5"]);
}

#[test]
fn the_columns_come_from_the_first_row_with_a_price() {
    let trades = feed(
        "{\"type\":\"match\",\"symbol\":\"AB\",\"time\":$T,\"price\":$P}\n{\"type\":\"heartbeat\",\"sequence\":$N}",
    );
    let greeting = "{\"type\":\"subscriptions\",\"channels\":[{\"name\":\"matches\",\"ids\":[1]}]}\n";
    let night = "{\"type\":\"heartbeat\",\"sequence\":5}\n".repeat(450);
    assert_alike("", &format!("{greeting}{night}{trades}"), &["5"]);
    assert_doubted("", &format!("{night}{trades}{{\"price\":\"high\"}}\n"), &["line 459", "high"]);
    assert_alike("", "time,price\n1741780800,\n1741780801,20\n1741780802,25\n", &["5"]);
}

#[test]
fn orders_among_trades_are_refused_until_the_rows_are_chosen() {
    let both = feed("{\"type\":\"match\",\"time\":$T,\"price\":$P}\n{\"type\":\"open\",\"time\":$T,\"price\":15.5}");
    assert_doubted("", &both, &["line 2", "--where \"type=match\""]);
    assert_alike("--where TYPE=Match,last_match", &both, &["5"]);
    assert_doubted("--where type=match --where price=1", &both, &["--where"]);
    assert_doubted("--where kind=match", &both, &["kind", "no column"]);
}

#[test]
fn a_replay_is_skipped_only_where_an_id_shows_it() {
    let twice = |message| feed(message).repeat(2);
    assert_alike("", &twice(r#"{"trade_id":$N,"time":$T,"price":$P}"#), &["5"]);
    assert!(run("watch", twice(r#"{"id":$N,"price":$P}"#)).stderr.contains("4 rows skipped as sent twice"));
    for message in [r#"{"price":$P}"#, r#"{"id":7,"price":$P}"#, r#"{"instrument_id":7,"price":$P}"#] {
        assert_alike("", &twice(message), &["10"]);
    }
}

#[test]
fn a_stale_close_never_hides_a_last_price_that_moves() {
    assert_alike("", &feed(r#"{"time":$T,"close":19.5,"last":$P}"#), &["5"]);
    // Its first row cannot show which of the two moves, so the feed is stopped once later ones do.
    let file = feed(r#"{"time":$T,"close":20.0,"last":$P}"#);
    assert_eq!(run("solve --json", &file).json()[0]["profit"], "5");
    run("watch", &file).assert_fails_naming(&["--column \"last\""]);
}
