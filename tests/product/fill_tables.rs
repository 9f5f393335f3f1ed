//! Tables of fills in the shapes that brokers, exchanges and backtesters write: read right, or refused with a cure.

use serde_json::json;

use crate::support::{Output, with_files};

const PRICES: &str = "date,close\n2024-05-13,100\n2024-05-14,104\n2024-05-15,102\n2024-05-16,110\n2024-05-17,108\n";

/// In `fills`, a bar ends a row and `@` stands for the year and the month.
fn solve_on(prices: &str, fills: &str, flags: &str) -> Output {
    let fills = fills.replace('|', "\n").replace('@', "2024-05-");
    with_files(&[("p.csv", prices), ("f.csv", &fills)], &format!("solve p.csv --fills f.csv --json {flags}")).0
}

#[track_caller]
fn assert_achieves(fills: &str, flags: &str, expected: &str) {
    let output = solve_on(PRICES, fills, flags);
    assert!(output.code == 0 && !output.stderr.contains("warning"), "{fills}: {}", output.stderr);
    assert_eq!(output.json()[0]["achieved_profit"], expected, "{fills}: {}", output.stderr);
}

#[test]
fn only_fills_and_their_costs_count() {
    for (fills, expected) in [
        (
            "Date,Side,Qty,Price,Status|@13,Buy,10,100,Filled|@14,Sell,10,120,Expired|@15,Buy,5,90,Open|@16,Sell,10,110,Filled",
            "100",
        ),
        ("date,side,qty,cum_qty,price,state|@13,buy,50,10,100,cancelled|@16,sell,10,10,110,filled", "100"),
        ("Date,Action,Shares,Price|@13,Buy,10,100|@14,Dividend,10,0.5|@15,Deposit,,|@16,Sell,10,110|Total,,20,", "100"),
        (
            "Date,Level,Qty,Price|@13,Order,10,100|@13,Fill,4,100|@13,Fill,6,100|@16,Order,-10,110|@16,Fill,-10,110",
            "100",
        ),
        (
            "Date,Action,Qty,Price,Fee|@13,Buy,10,101,1|@13,Cancel Buy,10,101,-1|@13,Buy,10,100,1|@16,Sell,10,110,1",
            "98",
        ),
        ("Date,Type,Side,Qty,Price,Fee|@13,Trade,Buy,10,100,0|@14,Funding,Buy,10,104,3|@16,Trade,Sell,10,110,0", "97"),
        ("Date,Action,Qty,Price,Amount|@13,Buy,10,100,-1000|@14,Borrow Fee,,,-4|@16,Sell,10,110,1100", "96"),
        ("Trade ID,Date,Qty,Price|7,@13,10,100|8,@16,-10,110|8,@16,-10,110", "100"),
        ("Date,Side,Qty,Price,Fee|,,-,$,-|@13,Buy,10,100,1|@16,Sell,10,110,1|Total,,20,210,2", "98"),
        ("time,qty,strategy|@14,1,short term|@15,-1,short term", "-2"),
    ] {
        assert_achieves(fills, "", expected);
    }
}

#[test]
fn sides_and_round_trips_are_read_whole() {
    for (fills, expected) in [
        ("Date,Direction,Qty,Price|@14,Open Short,10,104|@15,Close Short,10,102", "20"),
        ("Date,Side,Effect,Qty,Price|@13,Long,Open,10,100|@14,Long,Close,10,104", "40"),
        ("time,qty,book,type|@14,1,Long,Buy|@15,1,Long,Sell", "-2"),
        ("Fecha;Operación;Cantidad;Precio;Comisión|13/05/2024;Compra;10;100,5;1,5|16/05/2024;Venta;10;110;1,5", "92"),
        ("Size,EntryTime,EntryPrice,ExitTime,ExitPrice,Fee|-10,@14,104,@15,102,2|10,@15,102,,,1", "77"),
        ("Time,Type,Volume,Price,Time,Price,Profit|@13,buy,10,100,@14,104,40|@14,sell,10,104,@15,102,20", "60"),
        ("qty,buyPrice,sellPrice,boughtTimestamp,soldTimestamp,pnl|10,102,104,@15,@14,$20.00", "20"),
    ] {
        assert_achieves(fills, "", expected);
    }
}

#[test]
fn costs_are_added_up_and_settled_by_the_tables_own_amounts() {
    for (fills, expected) in [
        ("Date,Qty,Price,Commission,Stamp Duty,Fee Rate|@13,10,100,1,0.5,0.1%|@16,-10,110,1,0,0.1%", "97.5"),
        ("Date,Qty,Price,Fee,Tax,Total Fees|@13,10,100,1,0.5,1.5|@16,-10,110,1,0,1", "97.5"),
        ("Date,Qty,Price,Fee,Net Amount|@13,10,100,-1,-1001|@16,-10,110,-2,1098", "97"),
        ("Date,Qty,Price,Comm,XYZ,Venue,Net|@13,10,100,1,0.25,3,-1001.25|@16,-10,110,1,0.5,4,1098.5", "97.25"),
        ("Date,Pair,Side,Executed,Price,Fee|@13,SOLUSDT,BUY,10SOL,100,0.1SOL|@16,SOLUSDT,SELL,9.9SOL,110,1USDT", "88"),
        ("Date,Qty,Price,Multiplier,Fee,Net|@13,1,100,50,2,-5002|@16,-1,110,50,2,5498", "496"),
    ] {
        assert_achieves(fills, "", expected);
    }
}

#[test]
fn each_doubt_names_the_flag_that_settles_it() {
    for (fills, words, cure, expected) in [
        ("Date,Qty,Price,Fee|@13,10,100,-1|@16,-10,110,-2", "line 2", "--fills-costs negative", "97"),
        ("Date,Qty,Price,Fee,Swap|@13,10,100,0,0|@16,-10,110,0,2", "Swap", "--fills-costs negative", "102"),
        ("Date,Qty,Price,Amount|@13,1,100,-5000|@16,-1,110,5500", "1 x 100 is -100", "--multiplier 50", "500"),
        ("Date,Qty,Price,Net|@13,10,100,-1200|@16,-10,110,1320", "says -1200", "--fills-column net=none", "100"),
        ("Date,Qty,Price,PnL|@13,10,100,0|@16,-10,110,93", "make 100", "--fills-column profit=none", "100"),
        ("Date,Pair,Qty,Price,Fee|@13,SOL-USD,10,100,0.1 BNB", "BNB", "--fills-column fee=none", "80"),
        ("Date,Qty,Price|@13,10,50|@16,-10,55", "50, is far", "--suspect-rows keep", "50"),
        ("Date,Qty,Price|@13,10,100|2024-07-01,-10,110", "long after", "--to 2024-05-17", "80"),
        ("Date,Qty,Price|2024-04-01,10,90|@16,-10,110", "before the first", "--from 2024-05-13", "100"),
        ("Date,Qty,Price,Book|@13,10,100,X|@16,10,110,Y", "\"Book\" may hold sides", "--fills-column side=none", "60"),
        ("Date,Side,Qty,Price|@13,,10,100|@16,,10,110", "\"Side\" may hold sides", "--fills-column side=none", "60"),
        ("Date,Side,Qty,Price|@13,Buy,10,100|@16,Gift,10,110", "Gift", "--fills-side gift=skip", "80"),
        ("Date,Qty,Paid|@13,10,101|@16,-10,109", "Paid", "--fills-column price=Paid", "80"),
        ("Date,Qty,Status|@13,10,Filled|@16,-10,Partly filled", "line 3", "--fills-where Status=Filled", "80"),
        ("Date,Qty,Strike|@13,10,5|@16,-10,6", "another contract", "--fills-where Strike=5", "80"),
        ("Date,Symbol,Qty|@13,AAA,10|@14,BBB,-10", "several symbols", "--symbol aaa", "80"),
    ] {
        let flag = cure.split(' ').next().unwrap();
        solve_on(PRICES, fills, "").assert_fails_naming(&["f.csv", words, flag]);
        assert_achieves(fills, cure, expected);
    }
}

#[test]
fn a_fill_is_placed_by_its_execution_in_its_own_zone() {
    let hourly = "time,price\n2024-05-13T13:00Z,100\n2024-05-13T14:00Z,104\n2024-05-13T15:00Z,102\n";
    let with_offsets =
        "time,price\n2024-05-13T09:00-04:00,100\n2024-05-13T10:00-04:00,104\n2024-05-13T11:00-04:00,102\n";
    let at_the_close = "time,price\n2024-05-12 16:00,90\n2024-05-13 16:00,100\n2024-05-14 16:00,104\n";
    for (prices, fills, flags) in [
        (hourly, "Order Time,Fill Time,Settles,Qty|@13 13:00,@13 13:10,@15,1|@13 13:20,@13 14:10,@15,-1", ""),
        (hourly, "Time,Qty|@13 09:10,1|@13 10:10,-1", "--fills-time-zone America/New_York"),
        (with_offsets, "Time,Qty|@13 09:10,1|@13 10:10,-1", ""),
        (at_the_close, "Date,Qty|@13,1|@14,-1", ""),
        (PRICES, "tick_index,qty|1,1|2,1|2,-1|4,-1", "--from 2024-05-14"),
    ] {
        assert_eq!(solve_on(prices, fills, flags).json()[0]["achieved_profit"], "4", "{fills}");
    }
    solve_on(hourly, "Date,Qty|@13,1", "").assert_fails_naming(&["line 2", "only a date"]);
}

#[test]
fn several_symbols_have_a_total_unless_one_lacks_prices() {
    let prices = "date,symbol,close\n2024-05-13,BRK-B,10\n2024-05-13,ETH/USD,20\n2024-05-13,IDLE,1\n\
                  2024-05-14,BRK-B,12\n2024-05-14,ETH/USD,17\n2024-05-14,IDLE,2\n";
    let fills = "Date,Ticker,Qty|@13,NYSE:brk.b,5|@13,ETHUSD,1|@14,ETHUSD,-2";
    let output = solve_on(prices, fills, "");
    let total = &output.json()[3]["total"];
    assert_eq!((&total["profit"], &total["achieved_profit"]), (&json!("13"), &json!("7")));
    assert!(output.stderr.contains("3 fills, with a closing position of \"BRK-B\": 5, \"ETH/USD\": -1"), "{output:?}");
    let output = solve_on(prices, &format!("{fills}|@14,XYZ,1"), "");
    assert!(output.json().len() == 3 && output.stderr.contains("no total"), "{output:?}");
    solve_on(prices, "Date,Ticker,Qty|@13,XYZ,5", "").assert_fails_naming(&["XYZ", "symbol=none"]);
}

#[test]
fn long_fractions_come_back_to_flat() {
    let fills = "Date,Qty|@13,0.123456784|@14,0.123456784|@16,-0.246913568";
    assert_eq!(solve_on(PRICES, fills, "").json()[0]["held"]["direction"], "DIRECTION_LONG");
}
