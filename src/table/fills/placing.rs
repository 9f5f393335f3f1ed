//! Puts each fill on its tick, the last one at or before it, and checks that it fits there.

use std::{borrow::Cow, ops::Range, sync::Arc};

use super::{options::Role, read::Fills};
use crate::{
    model::{
        Fill, Holding,
        quantity::{self, Units},
    },
    table::{
        Refusal, Result,
        batch::Batch,
        cells::{
            number::{Mark, approximately},
            units::{DAY, HOUR, SECOND},
        },
        layout::TimeColumns,
        refusal,
        setting::{FILLS_TIME_ZONE, FROM, SUSPECT_ROWS, TO},
    },
};

/// A fill's price is far from the market's beyond this share of it, and this many times its move around that tick.
const FAR_SHARE: f64 = 0.25;
const FAR_MOVES: f64 = 3.0;
/// The day on which the clocks go forward.
const SHORTEST_DAY: u64 = (DAY - HOUR) as u64;

/// One series' fills, in the order of their ticks.
pub struct PlacedFills {
    fills: Fills,
    /// Each fill's tick, and its place in `fills`.
    order: Vec<(u64, u32)>,
    /// What was held before the first tick, which counts as opened there.
    carried: Units,
    pub(in crate::table) holding: Holding,
}

impl PlacedFills {
    pub fn within(&self, ticks: Range<u64>) -> Vec<Fill> {
        let [start, end] = [ticks.start, ticks.end].map(|tick| self.order.partition_point(|&(index, _)| index < tick));
        let opening = (ticks.start == 0 && self.carried != 0).then(|| Fill::new(0, quantity::from_units(self.carried)));
        let fill = |&(index, at): &(u64, u32)| Fill {
            price: self.fills.price(at as usize),
            fee: self.fills.fee(at as usize),
            ..Fill::new(index, quantity::from_units(self.fills.quantities[at as usize]))
        };
        opening.into_iter().chain(self.order[start..end].iter().map(fill)).collect()
    }

    /// Those that trade anything.
    pub fn count(&self) -> usize {
        self.order.iter().filter(|&&(_, at)| self.fills.quantities[at as usize] != 0).count()
    }
}

/// What a fill's `tick_index` counts.
#[derive(Clone, Copy)]
pub enum Numbered {
    /// The series' ticks, of which so many lie before the range of time.
    Ticks { before_range: u64 },
    /// The table's rows, of which there are so many.
    Rows { count: u64 },
}

pub struct Placer<'a> {
    /// The ticks, oldest first.
    pub batches: &'a dyn Fn() -> Box<dyn Iterator<Item = Result<Arc<Batch>>> + 'a>,
    pub time: &'a TimeColumns,
    pub mark: Mark,
    /// The index of the first tick. Above 0, these ticks go on from earlier ones.
    pub first_index: u64,
    pub numbered: Numbered,
    /// Whether a range of time leaves earlier ticks out. What was held then counts as opened at the first tick.
    pub has_start: bool,
    /// The first moment after that range, if it has an end.
    pub end: Option<i128>,
    /// Whether these are all the ticks. In one batch of a feed, a fill may well be later than every price.
    pub is_whole: bool,
    /// False once the user has said that every price is right.
    pub checks_prices: bool,
}

/// A tick as a fill sees it.
#[derive(Clone, Copy)]
struct Tick {
    key: i64,
    price: f64,
}

/// The two latest ticks, and what all so far have shown.
#[derive(Default)]
struct Passed {
    count: u64,
    latest: [Option<Tick>; 2],
    widest_gap: u64,
    first_time: String,
}

impl Placer<'_> {
    pub fn place(&self, mut fills: Fills) -> Result<PlacedFills> {
        let waiting = self.in_order(&mut fills)?;
        let mut placed =
            PlacedFills { order: Vec::with_capacity(waiting.len()), carried: 0, holding: Holding::default(), fills };
        let mut waiting = waiting.into_iter().peekable();
        let mut passed = Passed::default();
        for batch in (self.batches)() {
            let batch = batch?;
            if passed.count == 0 {
                passed.first_time = String::from_utf8_lossy(&batch.times.text(0)).into_owned();
            }
            let prices = batch.prices[0].approximations(self.mark);
            for (&key, &price) in self.keys(&batch, &placed.fills, passed.count).iter().zip(&*prices) {
                let next = Tick { key, price };
                while let Some(at) = waiting.next_if(|&at| passed.is_past(&placed.fills, at as usize, key)) {
                    self.put(at, &passed, Some(next), &mut placed)?;
                }
                passed.add(next);
            }
        }
        waiting.try_for_each(|at| self.put(at, &passed, None, &mut placed))?;
        placed.holding.move_to(placed.carried);
        for &(_, at) in &placed.order {
            placed.holding.move_to(placed.holding.position + placed.fills.quantities[at as usize]);
        }
        Ok(placed)
    }

    /// The fills that lie before the range's end, oldest first. An index becomes that of a tick within the range.
    fn in_order(&self, fills: &mut Fills) -> Result<Vec<u32>> {
        let mut all = Vec::from_iter(0..fills.places.len() as u32);
        match self.numbered {
            _ if fills.are_timed => {
                all.retain(|&at| self.end.is_none_or(|end| i128::from(fills.places[at as usize]) < end))
            }
            Numbered::Ticks { before_range } => fills.places.iter_mut().for_each(|place| *place -= before_range as i64),
            Numbered::Rows { count } => {
                let mut rows = Vec::new();
                for batch in (self.batches)() {
                    rows.extend(batch?.rows.iter().zip(rows.len() as i64..));
                }
                let is_oldest_first = rows.is_sorted();
                rows.sort_unstable();
                for (place, &line) in fills.places.iter_mut().zip(&fills.lines) {
                    let row = *place as u64;
                    let earlier = rows[..rows.partition_point(|tick| tick.0 <= row)].last();
                    *place = match earlier {
                        _ if row >= count => return Err(no_such_tick(line, *place, count)),
                        Some(&(own, tick)) if own == row => tick,
                        _ if !is_oldest_first => {
                            return Err(refusal!(at line; format!("row {row} is no tick; give the fill a time")));
                        }
                        Some(last) if self.end.is_some() && Some(last) == rows.last() => rows.len() as i64,
                        earlier => earlier.map_or(-1, |tick| tick.1),
                    };
                }
                all.sort_by_key(|&at| fills.places[at as usize]);
            }
        }
        Ok(all)
    }

    /// What the places of the fills are compared with.
    fn keys<'b>(&self, batch: &'b Batch, fills: &Fills, first: u64) -> Cow<'b, [i64]> {
        let has_offsets = || batch.times.plain().is_none_or(|(_, shape)| shape.offset != 0);
        if !fills.are_timed {
            return (first as i64..).take(batch.len()).collect();
        } else if !(fills.are_local && self.time.zone.is_none() && has_offsets()) {
            return batch.moments().into();
        }
        // Where only the prices have offsets, the fills are by the same clock.
        let parser = &mut self.time.parser.clone();
        let mut offset =
            |row| batch.times.stamp(row, parser).map_or(0, |stamp| i64::from(stamp.shape.offset) * SECOND as i64);
        batch.moments().iter().enumerate().map(|(row, moment)| moment.saturating_add(offset(row))).collect()
    }

    /// Puts a fill on the latest tick that has been passed.
    fn put(&self, at: u32, passed: &Passed, next: Option<Tick>, placed: &mut PlacedFills) -> Result<()> {
        let fills = &placed.fills;
        let place = fills.places[at as usize];
        let line = fills.lines[at as usize];
        let price = fills.price(at as usize);
        let is_a_trade = fills.quantities[at as usize] != 0;
        let [earlier, Some(tick)] = passed.latest else {
            match () {
                _ if self.has_start => placed.carried += fills.quantities[at as usize],
                // A fill that comes late goes on the next tick, though it cannot take that tick's price.
                _ if self.first_index > 0 && next.is_some() && (price.is_some() || !is_a_trade) => {
                    placed.order.push((self.first_index, at));
                }
                _ if self.first_index > 0 || next.is_none() => {
                    return Err(refusal!(at line; "the fill came late, so it needs a price and a tick"));
                }
                _ => {
                    let cause = format!("the fill is before the first tick, at {}; check ", passed.first_time);
                    return Err(refusal!(at line; cause, FILLS_TIME_ZONE, ", or start there with ", FROM));
                }
            }
            return Ok(());
        };
        let is_beyond = next.is_none() && place > tick.key;
        if is_beyond && !fills.are_timed {
            return if self.end.is_some() { Ok(()) } else { Err(no_such_tick(line, place, passed.count)) };
        } else if is_beyond && self.is_whole && place.abs_diff(tick.key) > passed.usual_gap() {
            let cause = "the fill comes long after the last price; add later prices, or stop before it with ";
            return Err(refusal!(at line; cause, TO));
        }
        if fills.are_dates && price.is_none() && is_a_trade && earlier.is_some_and(|earlier| earlier.key > place) {
            let cause = "the fill has only a date, and that day has several prices; name its time or its price with ";
            return Err(refusal!(at line; cause, Role::Time.to("NAME"), " or ", Role::Price.to("NAME")));
        }
        if let Some(price) = price.filter(|_| self.checks_prices) {
            let around = [earlier, next].map(|other| other.unwrap_or(tick).price);
            let low = around.into_iter().fold(tick.price, f64::min);
            let high = around.into_iter().fold(tick.price, f64::max);
            let slack = FAR_SHARE * tick.price.abs() + FAR_MOVES * (high - low);
            if !(low - slack..=high + slack).contains(&approximately(price)) {
                let cause = format!("the fill's price, {price}, is far from the market's, {}, ", tick.price);
                let causes =
                    "as with another unit, another symbol or a split; mend the prices, or if it is right, add ";
                return Err(refusal!(at line; cause, causes, SUSPECT_ROWS.to("keep")));
            }
        }
        placed.order.push((self.first_index + passed.count - 1, at));
        Ok(())
    }
}

impl Passed {
    #[inline]
    fn add(&mut self, next: Tick) {
        self.widest_gap = self.widest_gap.max(self.latest[1].map_or(0, |latest| next.key.abs_diff(latest.key)));
        self.latest = [self.latest[1], Some(next)];
        self.count += 1;
    }

    /// Whether a tick at `key` is too late for a fill. A date reaches to the end of its day, unless a tick has just that date.
    #[inline]
    fn is_past(&self, fills: &Fills, at: usize, key: i64) -> bool {
        let place = fills.places[at];
        let is_exact = || self.latest[1].is_some_and(|latest| latest.key == place);
        key > place && (!fills.are_dates || is_exact() || key.abs_diff(place) >= SHORTEST_DAY)
    }

    /// How long after a price a fill may still come.
    fn usual_gap(&self) -> u64 {
        if self.widest_gap == 0 { DAY as u64 } else { self.widest_gap }
    }
}

fn no_such_tick(line: u64, index: i64, count: u64) -> Refusal {
    refusal!(at line; format!("there is no tick {index}; the prices have {count}"))
}
