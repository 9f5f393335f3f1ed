//! `profit books`, and above all that recording an export again adds only what is new.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::{Output, Server, profit, run, signal};

const PRICES: &str = "time,price\n2026-03-02T15:00Z,10\n2026-03-02T16:00Z,12\n2026-03-03T15:00Z,15\n";

struct Desk(Server);

impl Desk {
    fn with_series(names: &[&str], rules: &str) -> Self {
        let desk = Self(Server::start(""));
        for name in names {
            desk.run(&format!("series append {name} - {rules} --json"), PRICES).json();
        }
        desk
    }

    fn run(&self, arguments: &str, stdin: &str) -> Output {
        run(&format!("{arguments} --server {}", self.0.address), stdin)
    }

    /// How many were stored, and how many were duplicates.
    #[track_caller]
    fn record(&self, flags: &str, table: &str) -> [u64; 2] {
        let reply = self.run(&format!("books record - --json {flags}"), table).json().remove(0);
        ["stored_count", "duplicate_count"].map(|name| reply[name].as_u64().unwrap())
    }

    /// Each book's account, series, position and result over all time.
    fn books(&self) -> Vec<String> {
        let round = self.run("books score --from 2026 --json", "").json().remove(0);
        let line = |book: &Value| {
            ["account", "series", "position", "achieved_profit"].map(|name| book[name].as_str().unwrap()).join(" ")
        };
        round["books"].as_array().unwrap().iter().map(line).collect()
    }
}

#[test]
fn a_grown_export_adds_only_what_is_new_in_either_order_and_in_any_zone() {
    let desk = Desk::with_series(&["ACME"], "");
    let rows = [
        "2026-03-02 15:00,Buy,2,10",
        "2026-03-02 15:00,Buy,2,10",
        "2026-03-02 16:00,Sell,1,12",
        "2026-03-02 16:00,Sell,1,12",
    ];
    let table = |rows: &mut dyn Iterator<Item = &&str>| {
        rows.zip(1..)
            .fold("id,Time,Side,Qty,Price\n".to_owned(), |table, (row, count)| format!("{table}{count},{row}\n"))
    };
    let flags = "--account a --series ACME";
    assert_eq!(desk.record(flags, &table(&mut rows[..3].iter().rev())), [3, 0]);
    assert_eq!(desk.record(flags, &table(&mut rows.iter().rev())), [1, 3]);
    assert_eq!(desk.record(&format!("{flags} --fills-column id=none"), &table(&mut rows.iter())), [0, 4]);
    let shifted =
        desk.run(&format!("books record - {flags} --fills-time-zone Europe/Paris"), &table(&mut rows.iter().rev()));
    assert!(shifted.code == 1 && shifted.stderr.contains("stored with other values"), "{shifted:?}");
    assert_eq!(desk.books(), ["a ACME 2 14"]);
}

#[test]
fn a_later_cancellation_busts_its_fill_and_the_same_fill_can_come_again() {
    for (heading, id) in [("", ""), ("Exec ID,", "e1,")] {
        let desk = Desk::with_series(&["ACME"], "");
        let mut table = format!("{heading}Time,Side,Qty,Price\n");
        for (side, position) in [("Buy", "2 10"), ("Cancel Buy", "0 0"), ("Buy", "2 10"), ("Cancel Buy", "0 0")] {
            let minute = table.lines().count() * usize::from(!id.is_empty());
            table += &format!("{id}2026-03-02T15:0{minute}Z,{side},2,10\n");
            assert_eq!(desk.record("--account a --series ACME", &table)[0], 1, "{table}");
            assert_eq!(desk.books(), [format!("a ACME {position}")], "{table}");
        }
    }
}

#[test]
fn a_round_trip_that_closes_later_is_charged_once() {
    let desk = Desk::with_series(&["ACME"], "");
    let table =
        |exit| format!("Size,EntryTime,EntryPrice,ExitTime,ExitPrice,Commission\n2,2026-03-02T15:00Z,10,{exit}\n");
    assert_eq!(desk.record("--account a --series ACME", &table(",,0.5")), [1, 0]);
    assert_eq!(desk.record("--account a --series ACME", &table("2026-03-02T16:00Z,12,1")), [2, 0]);
    assert_eq!(desk.books(), ["a ACME 0 3"]);
}

#[test]
fn accounts_and_symbols_find_their_books_and_an_export_reads_back() {
    let desk = Desk::with_series(&["BTC-USD", "ACME"], "");
    let table = "account,symbol,id,version,busted,time,quantity,price,fee\n\
        =a,btc/usd,-x,0,,2026-03-02T15:00Z,1,10,0.5\n\
        =a,btc/usd,-x,1,,2026-03-02T15:00Z,1,10,0.25\n\
        =a,btc/usd,0,0,,2026-03-02T16:00Z,0,,2\n\
        b,NYSE:ACME,1,0,,2026-03-02T15:00Z,-3,10,\n\
        b,NYSE:ACME,2,0,,2026-03-02T15:00Z,7,10,\n\
        b,NYSE:ACME,2,1,true,,,,\n\
        b,OTHER,3,0,,2026-03-02T15:00Z,1,10,\n";
    let first = desk.run("books record -", table);
    assert!(
        first.code == 1 && first.stdout.starts_with("6 new") && first.stderr.contains("line 8: no series"),
        "{first:?}"
    );
    assert_eq!(desk.books(), ["=a BTC-USD 1 2.75", "b ACME -3 -15"]);
    let export = desk.run("books export --account =a --series BTC-USD", "").stdout;
    assert_eq!(export.lines().nth(1), Some("'=a,BTC-USD,'-x,1,2026-03-02T15:00:00Z,0,1,10,0.25"));
    assert_eq!(desk.record("", &export), [0, 2]);
    assert_eq!(desk.run("books delete --account b --series ACME", "").code, 0);
    desk.run("books review --account b --series ACME", "").assert_fails_naming(&["no book", "books score"]);
}

#[test]
fn a_table_that_could_mean_two_things_stores_nothing() {
    let desk = Desk::with_series(&["ES"], "--session 1d --time-zone America/Chicago");
    let both = "--account a --series ES";
    for (flags, table, words) in [
        ("--series ES", "time,qty,price\n@,1,10", "--account"),
        ("--account a", "time,qty,price\n@,1,10", "--series"),
        (both, "time,qty\n@,1", "--fills-column price=NAME"),
        (both, "time,qty,price\n2026-03-02 15:00,1,10", "--fills-time-zone America/Chicago"),
        (both, "time,symbol,qty,price\n@,A,1,10\n@,B,1,10", "--fills-where"),
        (both, "time,account,qty,price\n@,A,1,10\n@,B,1,10", "account=none"),
        (both, "time,trade id,qty,price\n@,7,1,10\n@,7,-1,11", "id=none"),
        (both, "time,qty,price,multiplier\n@,1,10,50", "books set"),
    ] {
        desk.run(&format!("books record - {flags}"), &table.replace('@', "2026-03-02T15:00Z"))
            .assert_fails_naming(&[words]);
    }
    assert!(desk.books().is_empty());
    assert_eq!(desk.run(&format!("books set {both} --multiplier 50 --currency USD"), "").code, 0);
    desk.record(both, "time,qty,price,multiplier\n2026-03-02T15:00Z,1,10,50");
    assert_eq!(desk.books(), ["a ES 1 250"]);
    let review = desk.run(&format!("books review {both} --at 2026-03-03 --json"), "").json().remove(0);
    assert_eq!(
        json!([review["achieved_profit"], review["carry_cost"], review["round_trips"][0]["entry_index"]]),
        json!(["150", "0", 1])
    );
}

#[test]
fn a_follower_prints_each_round_and_ends_at_an_interruption() {
    let desk = Desk::with_series(&["ACME"], "");
    let mut command = profit();
    command.args(["books", "score", "--follow", "--json", "--at", "2026-03-03", "--server", &desk.0.address]);
    let mut follower = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut rounds = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(rounds.next().unwrap()["books"], json!([]));
    desk.record("--account a --series ACME", "time,qty,price\n2026-03-02T15:00Z,2,10");
    assert_eq!(rounds.next().unwrap()["totals"][0]["achieved_profit"], "6");
    signal(follower.id(), "INT");
    assert!(follower.wait().unwrap().success());
}
