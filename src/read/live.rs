//! Reads rows as they arrive. What a whole file would settle later is settled at once, or refused.

use anyhow::{Context, anyhow, bail, ensure};

use super::{
    Notes, Options, Source,
    number::{Evidence, Mark, Number},
    rows::Rows,
    time::{Order, Stamp},
};
use crate::model::{Objective, Rules, beyond_grid};

/// What a feed yields.
pub enum Live {
    /// A remark on how it is being read.
    Note(String),
    /// A row with a price.
    Tick(LiveTick),
}

/// One row, on the grid.
pub struct LiveTick {
    /// Set where the feed has a column of symbols.
    pub symbol: Option<String>,
    /// The price, or the bid.
    pub bid: i64,
    /// Set where the feed has quotes.
    pub ask: Option<i64>,
    /// Set where the feed has positions.
    pub position: Option<i32>,
    /// Set where the row leaves no doubt of its time.
    pub time: Option<(i64, Stamp)>,
    /// Its prices that rounding changed.
    pub rounded_count: u64,
}

impl Live {
    /// Hands on each row before it waits for the next. Errors name the source.
    pub fn follow(
        source: Source,
        options: &Options,
        rules: &Rules,
        emit: impl FnMut(Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let name = source.name.clone();
        follow(source, options, rules, emit).context(name)
    }
}

fn follow(
    source: Source,
    options: &Options,
    rules: &Rules,
    mut emit: impl FnMut(Live) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    ensure!(!options.sort, "--sort needs a whole file, and a feed has no end");
    let (scale, mut notes) = (rules.grid_scale(), Notes::new());
    let mut rows = Rows::open(source, options, true, &mut notes)?;
    notes.drain(..).try_for_each(|note| emit(Live::Note(note)))?;
    let mut orders = Vec::<Order>::new();
    rows.for_each(|row, layout, symbols| {
        let (Some(bid), line) = (row.prices.first(), row.line) else { return Ok(()) };
        let mut time = None;
        if !layout.time.columns.is_empty() {
            orders.resize_with(orders.len().max(row.series + 1), Order::default);
            let stamp = layout.parser.parse(row.time);
            let readings = orders[row.series].observe(stamp, row.time, line);
            let nanoseconds =
                orders[row.series].certain(readings, options.date_order).and_then(|time| time.try_into().ok());
            time = nanoseconds.zip(stamp.filter(|stamp| stamp.dated || stamp.clocked));
            if let Some(line) = orders[row.series].step_back(options.date_order) {
                bail!(
                    "line {line}: the time goes back, and a feed must be oldest first; give a whole file by its name"
                );
            }
        }
        let mut mark = Mark::Point;
        if row.prices.iter().any(|number| matches!(number.evidence, Evidence::Unsure(_))) {
            mark = layout.style.commit(&mut notes, line)?;
            notes.drain(..).try_for_each(|note| emit(Live::Note(note)))?;
        }
        let beyond = || anyhow!("line {line}: the price is {}; lower --scale", beyond_grid(scale));
        let on_grid = |number: &Number| number.under(mark).to_grid(scale).ok_or_else(beyond);
        let (bid, ask) = (on_grid(bid)?, row.prices.get(1).map(on_grid).transpose()?);
        ensure!(
            rules.terms().objective != Objective::LogReturn || ask.iter().chain([&bid]).all(|price| price.units > 0),
            "line {line}: log return needs prices above 0"
        );
        emit(Live::Tick(LiveTick {
            symbol: symbols.get_index(row.series).map(|symbol| String::from_utf8_lossy(symbol).into_owned()),
            bid: bid.units,
            ask: ask.map(|ask| ask.units),
            time,
            position: layout.position.map(|_| row.position.into()),
            rounded_count: u64::from(bid.rounded) + u64::from(ask.is_some_and(|ask| ask.rounded)),
        }))
    })?;
    rows.conclude(&mut notes)?;
    notes.into_iter().try_for_each(|note| emit(Live::Note(note)))
}
