//! Reads a file of prices together with the file that `--fills` names, and puts each fill on its tick.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;

use super::{
    load::{Loaded, load_table},
    own::{Own, PositionRange},
    series::Series,
};
use crate::{
    model::{
        Fill, Objective, Terms,
        quantity::{self, Units},
    },
    read::{batch::Extra, notes::Note, options::Options, positions, source::Source},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Time(i64),
    Tick(usize),
}

/// A fill that is not yet on a tick.
struct Row {
    place: Place,
    line: u64,
    units: Units,
    fill: Fill,
}

/// The fills of one symbol, oldest first.
struct Group {
    symbol: Option<String>,
    rows: Vec<Row>,
}

pub(super) fn load_with_fills(
    source: Source,
    path: &Path,
    options: &Options,
    terms: &Terms,
    keep_rows: bool,
) -> anyhow::Result<Loaded> {
    ensure!(terms.objective != Objective::LogReturn, "--fills cannot go with log return; leave --objective out");
    let (mut groups, notes) = read(path, options)?;
    let prices = groups.iter().flat_map(|group| &group.rows).filter_map(|row| row.fill.price);
    let other_decimals = prices.map(|price| price.decimals()).max().unwrap_or(0);
    let is_timed = groups.iter().flat_map(|group| &group.rows).any(|row| matches!(row.place, Place::Time(_)));
    let mut loaded = load_table(
        source,
        &Options { other_decimals, needs_times: options.needs_times || is_timed, ..options.clone() },
        terms,
        keep_rows,
    )?;
    loaded.notes.extend(notes);
    if let Some(wanted) = &options.symbol {
        groups.retain(|group| group.symbol.as_ref().is_none_or(|symbol| symbol.eq_ignore_ascii_case(wanted)));
    }
    attach(&mut loaded, groups, options).with_context(|| path.display().to_string())?;
    Ok(loaded)
}

fn read(path: &Path, options: &Options) -> anyhow::Result<(Vec<Group>, Vec<Note>)> {
    let Options { decimal, date_order, encoding, .. } = *options;
    let (file_time_zone, calendar_zone) = (options.file_time_zone.clone(), options.calendar_zone.clone());
    let options = Options {
        decimal,
        date_order,
        encoding,
        file_time_zone,
        calendar_zone,
        sort: true,
        holds_fills: true,
        needs_times: true,
        ..Options::default()
    };
    let mut table = load_table(Source::open(path, &ProgressBar::hidden())?, &options, &Terms::default(), false)?;
    let group = |series| Ok(Group { symbol: table.name(series), rows: rows(&table, series)? });
    let groups: Vec<Group> =
        table.series.iter().map(group).collect::<anyhow::Result<_>>().with_context(|| path.display().to_string())?;
    let all = || groups.iter().flat_map(|group| &group.rows);
    if all().count() > 1 && all().all(|row| row.units > 0) {
        table.notes.push(Note::Warning(
            "every fill is a purchase; a sale needs a negative quantity, or a column named side".into(),
        ));
    }
    let fees = || all().filter_map(|row| row.fill.fee).filter(|fee| !fee.is_zero());
    if fees().count() > 1 && fees().all(|fee| fee.is_negative()) {
        table
            .notes
            .push(Note::Warning("every fee is negative, so it counts as a rebate; write a cost as positive".into()));
    }
    Ok((groups, table.notes))
}

fn rows(table: &Loaded, series: &Series) -> anyhow::Result<Vec<Row>> {
    let lookup = &mut table.lookup(series);
    let read = |step| {
        let (time, (batch, row)) = (lookup.moment(step)?, lookup.at(step)?);
        let (line, extra) = (batch.lines[row] as u64, |extra| batch.extra(extra)?.get(row, series.mark));
        let units = positions::units(batch.prices[0].get(row, series.mark).unwrap_or_default(), line)?;
        let units = match extra(Extra::Side) {
            Some(side) if side.is_negative() => -units.abs(),
            Some(_) if units < 0 => bail!("line {line}: a purchase has a negative quantity"),
            _ => units,
        };
        let fill = Fill {
            price: extra(Extra::FillPrice),
            fee: extra(Extra::Fee),
            ..Fill::new(0, quantity::from_units(units))
        };
        let place = match extra(Extra::TickIndex) {
            Some(index) => index.to_units(0).and_then(|index| index.try_into().ok()).map(Place::Tick),
            None => time.map(Place::Time),
        };
        let place = place.with_context(|| {
            format!("line {line}: the fill needs a whole tick_index, or a time in the years 1678 to 2262")
        })?;
        Ok(Row { place, line, units, fill })
    };
    let mut rows: Vec<Row> = series.steps.clone().map(read).collect::<anyhow::Result<_>>()?;
    rows.sort_by_key(|row| row.place);
    Ok(rows)
}

fn attach(loaded: &mut Loaded, mut groups: Vec<Group>, options: &Options) -> anyhow::Result<()> {
    groups.retain(|group| !group.rows.is_empty());
    let are_named = groups.iter().any(|group| group.symbol.is_some());
    ensure!(
        are_named || groups.is_empty() || loaded.series.len() == 1,
        "the prices have several symbols, so the fills need a column named symbol; or pick one with --symbol"
    );
    let mut first_late_line = None;
    for at in 0..loaded.series.len() {
        let place = match loaded.name(&loaded.series[at]).filter(|_| are_named) {
            Some(name) => {
                let find = |same: fn(&str, &str) -> bool| {
                    groups.iter().position(|group| group.symbol.as_deref().is_some_and(|symbol| same(symbol, &name)))
                };
                find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case))
            }
            None if groups.len() > 1 => bail!("the fills have several symbols; say which the prices are with --symbol"),
            None => (!groups.is_empty()).then_some(0),
        };
        let rows = place.map(|place| groups.swap_remove(place).rows).unwrap_or_default();
        let late_line;
        (loaded.series[at].own, late_line) = on_ticks(rows, loaded, &loaded.series[at], options)?;
        first_late_line = first_late_line.or(late_line);
    }
    if let Some(line) = first_late_line {
        loaded.notes.push(Note::Warning(format!(
            "the fill on line {line} is long after the last price, and counts at that tick; add later prices, or --to"
        )));
    }
    if let Some(Group { symbol, rows }) = groups.first() {
        let (symbol, line, count) = (symbol.as_deref().unwrap_or_default(), rows[0].line, groups.len());
        loaded.notes.push(Note::Warning(format!(
            "symbols with fills but no prices are left out: {count}, such as {symbol:?} on line {line}"
        )));
    }
    Ok(())
}

/// A fill belongs to the last tick at or before its time. What was held before `--from` counts as opened at the first tick.
/// Also returns the first line that is further past the last tick than any two ticks are apart.
fn on_ticks(
    mut rows: Vec<Row>,
    loaded: &Loaded,
    series: &Series,
    options: &Options,
) -> anyhow::Result<(Own, Option<u64>)> {
    let (mut lookup, count) = (loaded.lookup(series), series.tick_count());
    if let Some(to) = &options.to {
        let [_, after] = to.moments(loaded.zone())?;
        rows.retain(|row| !matches!(row.place, Place::Time(time) if i128::from(time) >= after));
    }
    let (mut fills, mut held, mut position, mut ticks_before) = (Vec::<Fill>::new(), PositionRange::default(), 0, 0);
    let (mut latest, mut widest_gap, mut late_line) = (None, None, None);
    for Row { place, line, units, fill } in rows.into_iter().filter(|_| count > 0) {
        let earlier = ticks_before;
        match place {
            Place::Tick(index) if index >= count => {
                bail!("line {line}: there is no tick {index}; the prices have {count}")
            }
            Place::Tick(index) => ticks_before = index + 1,
            Place::Time(time) => {
                while ticks_before < count
                    && let Some(moment) = lookup.moment(ticks_before)?.filter(|&moment| moment <= time)
                {
                    widest_gap = widest_gap.max(latest.replace(moment).map(|before| moment.abs_diff(before)));
                    ticks_before += 1;
                }
                if ticks_before == count && latest.zip(widest_gap).is_some_and(|(last, gap)| time.abs_diff(last) > gap)
                {
                    late_line.get_or_insert(line);
                }
            }
        }
        if ticks_before > earlier.max(1) {
            held.note(position);
        }
        position += units;
        match ticks_before.checked_sub(1) {
            Some(index) => fills.push(Fill { index: index as u64, ..fill }),
            None if options.from.is_some() => fills = vec![Fill::new(0, quantity::from_units(position))],
            None => bail!(
                "line {line}: the fill is before the first tick, at {}; check --file-time-zone, or add earlier prices",
                lookup.time_text(0)?
            ),
        }
    }
    held.note(position);
    Ok((Own { fills, held: Some(held), ..Own::default() }, late_line))
}
