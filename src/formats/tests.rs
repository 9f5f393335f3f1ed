//! One table as a file, as a feed and as typed columns gives the same ticks, or the same doubt.

use std::io::{self, Cursor, Read};

use fastrand::Rng;

use super::{Opening, Source, open};
use crate::{
    model::{Calendar, Prices, Terms, Ticks},
    table::{
        self, Feed, Options, Purpose, Question, Refusal, SuspectRows, Table,
        input::{Chunk, Emit, Heading, Job, Jobs, NULL, Numbering, Sample, Shared, Spelling, Values, side_by_side},
    },
};

const SECOND: i64 = 1_000_000_000;

/// A column's name, and its values as they are typed.
type Columns = Vec<(&'static str, Values)>;
/// For each series: its bids, its asks and its times.
type Outcome = Result<Vec<[Vec<i64>; 3]>, Refusal>;

/// In cents: a calm walk with blanks. Faults 0 to 3 are among its prices.
fn prices(random: &mut Rng, count: usize, level: i64, fault: u8) -> Vec<i64> {
    let mut price = level;
    let mut prices = Vec::from_iter((0..count).map(|_| {
        price += random.i64(-20..=20);
        if random.u8(..12) == 0 { NULL } else { price }
    }));
    prices[0] = level;
    let at = random.usize(4..count);
    match fault {
        0 => prices[at] = 0,
        1 => prices[at] = -100,
        2 => prices[at] = 100 * level,
        3 => prices[at..].fill(0),
        _ => {}
    }
    prices
}

fn random_table(random: &mut Rng) -> (Columns, usize) {
    let count = random.usize(8..60);
    let number = |cents: Vec<i64>, as_double: bool| match as_double {
        true => Values::Doubles(Shared::new(Vec::from_iter(
            cents.iter().map(|&cents| if cents == NULL { f64::NAN } else { cents as f64 / 100.0 }),
        ))),
        false => Values::Exact { digits: cents, decimals: 2 },
    };
    let mut columns = Columns::new();
    if random.u8(..5) > 0 {
        let mut second = 1_729_980_000;
        let times = Vec::from_iter((0..count).map(|_| {
            second += [0, 1, 60, 5000, 40_000][random.usize(..5)];
            second * SECOND
        }));
        columns.push(match random.u8(..3) {
            0 => ("time", Values::Exact { digits: times.iter().map(|time| time / 1_000_000).collect(), decimals: 0 }),
            1 => ("time", Values::of_times(times, 1, Spelling::Utc)),
            _ => ("time", Values::of_times(times, 1, Spelling::Local)),
        });
    }
    if random.bool() {
        columns.push(("symbol", Values::Text((0..count).map(|_| ["AB", "CD"][random.usize(..2)]).collect())));
    }
    // A table has at most one fault, since a feed and a whole table need not meet two in the same order.
    let fault = random.u8(..10);
    let bids = prices(random, count, 10_000, fault);
    if random.bool() {
        let spread = if fault == 4 { -500 } else { 500 };
        columns.push(("ask", number(prices(random, count, 10_000 + spread, u8::MAX), random.bool())));
        columns.push(("bid", number(bids, random.bool())));
    } else {
        columns.push(("price", number(bids, random.bool())));
    }
    columns.push(("volume", Values::Exact { digits: (0..count).map(|_| random.i64(1..900)).collect(), decimals: 0 }));
    (columns, count)
}

fn as_text(columns: &Columns, count: usize) -> Vec<u8> {
    let mut text = Vec::from_iter(columns.iter().map(|column| column.0)).join(",").into_bytes();
    for row in 0..count {
        text.push(b'\n');
        text.extend(
            Vec::from_iter(columns.iter().map(|column| column.1.spell(row, &mut Vec::new()).to_vec())).join(&b','),
        );
    }
    text
}

/// In chunks of any length. The rows have the lines that they have in the text.
fn as_typed(columns: Columns, count: usize, chunk_rows: usize) -> Table {
    let (names, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let mut sample = Sample::new(names.into_iter().map(|name| Heading::new([name.into()])).collect());
    sample.add_columns(&values, count);
    let job = move |emit: Emit<'_>| {
        (0..count).step_by(chunk_rows).try_for_each(|start| {
            let rows = start..count.min(start + chunk_rows);
            let columns = values.iter().map(|column| column.gathered(rows.clone().map(Some))).collect();
            emit(Chunk { lines: Numbering::starting_at(start as u64 + 2, rows.len()), columns, ..Chunk::default() })
        })
    };
    let body = Box::new(|_| Ok(Box::new([Ok(Box::new(job) as Job)].into_iter()) as Jobs));
    Table { name: String::new(), sample, body, is_large: false, spill: None }
}

/// Gives its bytes a few at a time, as a pipe does.
struct Trickle(Cursor<Vec<u8>>, Rng);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1.usize(1..200));
        self.0.read(&mut buffer[..length])
    }
}

fn add(series: &mut [Vec<i64>; 3], ticks: &Ticks<'_>) {
    let Prices::Fixed(quotes) = &ticks.prices else { panic!("tables are read onto the grid") };
    series.iter_mut().zip([&*quotes.bids, quotes.asks(), &ticks.times]).for_each(|(all, new)| all.extend(new));
}

fn read_whole(table: Table, options: &Options, question: &Question) -> Outcome {
    let loaded = table::load(table, None, options, question)?;
    let mut all = Vec::new();
    for series in &loaded.series {
        if let Some(ticks) = loaded.ticks(series, true).next_ticks(usize::MAX)? {
            add(all.push_mut(Default::default()), &ticks);
        }
    }
    Ok(all)
}

fn read_live(table: Table, options: &Options, question: &Question) -> Outcome {
    let mut feed = Feed::new(question.clone());
    feed.choose_columns(&table.sample, options)?;
    let mut ready = Vec::new();
    side_by_side((table.body)(feed.wanted())?, false, &|chunk| chunk, &mut |chunk| feed.take(chunk, &mut ready))?;
    feed.finish(&mut ready)?;
    let mut all: Vec<[Vec<i64>; 3]> = vec![Default::default(); 2];
    ready
        .iter()
        .for_each(|delivery| add(&mut all[delivery.series], &delivery.piece.ticks(0..delivery.piece.tick_count()).0));
    all.retain(|series| !series[0].is_empty());
    Ok(all)
}

/// The setting that a refusal ends with. A whole table may know more of the fault than a feed, but not another remedy.
fn remedy(refusal: &Refusal) -> String {
    format!(
        "{:?}",
        refusal.problem.phrases().iter().rfind(|phrase| matches!(phrase, crate::model::Phrase::Setting(..)))
    )
}

#[test]
fn a_file_a_feed_and_typed_columns_agree() {
    let mut doubt_count = 0;
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (columns, count) = random_table(random);
        let text = as_text(&columns, count);
        let suspect_rows = [None, Some(SuspectRows::Keep), Some(SuspectRows::Skip)][random.usize(..3)];
        let options = &Options { suspect_rows, ..Options::default() };
        let session = (columns[0].0 == "time" && random.bool()).then(|| Calendar::every("1d"));
        // A table that is to be labelled is refused for every suspect row, as a feed is.
        let question = &Question {
            terms: Terms { scale: Some(random.u32(1..4)), session, ..Terms::default() },
            time_zone: random.bool().then(|| table::time_zone("Asia/Tokyo").unwrap()),
            purpose: Purpose::Label,
            ..Question::default()
        };
        let opened = |is_live| {
            let source = Source::stream(String::new(), Trickle(Cursor::new(text.clone()), Rng::with_seed(seed)));
            open(source, Opening { encoding: None, sheet: None, options, is_live }).unwrap()
        };
        let from_file = read_whole(opened(false), options, question);
        let from_feed = read_live(opened(true), options, question);
        let from_columns = read_whole(as_typed(columns, count, random.usize(16..40)), options, question);
        let story = format!("seed {seed}, {suspect_rows:?}\n{}", String::from_utf8_lossy(&text));
        assert_eq!(from_file, from_columns, "{story}");
        assert_eq!(from_file.as_ref().ok(), from_feed.as_ref().ok(), "{story}\n{from_file:?}\n{from_feed:?}");
        if let (Err(of_file), Err(of_feed)) = (&from_file, &from_feed) {
            assert_eq!(remedy(of_file), remedy(of_feed), "{story}\n{of_file}\n{of_feed}");
            // Where two symbols have the fault, a feed may meet that of the second one first.
            assert!(of_file.line == of_feed.line || story.contains("symbol"), "{story}\n{of_file}\n{of_feed}");
            doubt_count += 1;
        }
    }
    assert!((20..140).contains(&doubt_count), "{doubt_count} tables had the same doubt");
}
