//! Picks the columns of prices, times, symbols and positions.

mod chosen;
mod columns;
mod fills;
mod header;
mod prices;
mod symbols;
mod times;

use std::collections::HashSet;

use anyhow::{Context, bail, ensure};
pub use chosen::Layout;
use columns::{Column, list, resolve};
use jiff::tz::TimeZone;
use prices::Choice;
use times::TimeColumns;

use super::{
    batch::Extra,
    cells::{
        kind::Kind,
        number::{Evidence, Mark},
        record::Sample,
        time::Zone,
    },
    notes::Note,
    options::Options,
    style::Style,
};
use crate::names;

pub fn detect(mut sample: Sample, options: &Options, notes: &mut Vec<Note>) -> anyhow::Result<Layout> {
    let mut layout = Layout { wanted_symbol: options.symbol.clone(), ..Layout::default() };
    let names = take_names(&mut sample, &mut layout, notes)?;
    let Some(first) = sample.rows.first() else { return Ok(Layout { prices: vec![0], ..layout }) };
    let column = |(index, names)| Column::new(index, names, sample.kinds.get(index).copied(), &sample.rows);
    let columns: Vec<_> = names.into_iter().enumerate().map(column).collect();
    match options.holds_fills {
        true => fills::choose_columns(&mut layout, &columns, &sample, notes)?,
        false => choose_columns(&mut layout, &columns, &sample, options, notes)?,
    }
    layout.parser = layout.time.parser(&sample.rows);
    layout.zone = options.file_time_zone.clone().or_else(|| {
        let (name, zone) = layout.time.zone(&columns).filter(|(_, zone)| *zone != TimeZone::UTC)?;
        notes.push(Note::Remark(format!("times are taken as {name}, as their heading says")));
        Some(zone)
    });
    let first_time = layout.parser.clone().parse(layout.time.text(first, &mut Vec::new()));
    if let Some(zone) = options.calendar_zone.as_ref().filter(|_| layout.zone.is_none())
        && first_time.is_some_and(|stamp| stamp.shape.dated && stamp.shape.zone == Zone::Unstated)
        && layout.time.zone(&columns).is_none()
    {
        let name = zone.iana_name().unwrap_or("UTC");
        notes.push(Note::Remark(format!(
            "times are taken as {name}, from --time-zone; --file-time-zone says otherwise"
        )));
        layout.zone = Some(zone.clone());
    }
    layout.style = style(&layout, &columns, &sample, options);
    layout.width = if sample.names.is_some() { usize::MAX } else { columns.len() };
    layout.padded_width = first.cells.len();
    Ok(layout)
}

/// Returns each column's names, and leaves only rows of data in the sample.
fn take_names(sample: &mut Sample, layout: &mut Layout, notes: &mut Vec<Note>) -> anyhow::Result<Vec<Vec<String>>> {
    let (count, rows) = (sample.rows.len(), &mut sample.rows);
    let filled: Vec<usize> = (0..count).filter(|&at| rows[at].filled().next().is_some()).collect();
    rows.retain(|row| row.filled().next().is_some());
    if let Some(names) = &sample.names {
        return Ok(names.iter().map(|path| path.iter().filter(|name| !name.is_empty()).cloned().collect()).collect());
    }
    let header = header::find(rows);
    let has_titles = header.data_start > header.rows.len() || header.rows.len() > 1;
    if let Some(first) = rows.get(header.data_start).filter(|_| has_titles) {
        notes.push(Note::Remark(format!("the data begin on line {}", first.line)));
    }
    let only_a_header = rows.len() == 1 && !header.rows.is_empty();
    ensure!(header.data_start < rows.len() || rows.is_empty() || only_a_header, "no row holds a number");
    rows.drain(..header.data_start);
    (layout.rows_above, layout.header_rows) = (filled.get(header.data_start).copied().unwrap_or(count), header.rows);
    Ok(header.names)
}

/// Flags come first. Then the time, the symbol and the price are chosen, in that order, from the remaining columns.
fn choose_columns(
    layout: &mut Layout,
    columns: &[Column<'_>],
    sample: &Sample,
    options: &Options,
    notes: &mut Vec<Note>,
) -> anyhow::Result<()> {
    let asked = |flag: &str, wanted: &[String]| {
        let may_be_none = matches!(flag, "--time-column" | "--symbol-column");
        wanted
            .iter()
            .filter(|&wanted| !may_be_none || wanted != "none")
            .map(|wanted| resolve(columns, flag, wanted))
            .collect::<anyhow::Result<Vec<_>>>()
    };
    for (flag, wanted) in
        [("--column", &options.column), ("--bid-column", &options.bid_column), ("--ask-column", &options.ask_column)]
    {
        layout.prices.extend(asked(flag, wanted.as_slice())?);
    }
    layout
        .extras
        .extend(asked("--position-column", options.position_column.as_slice())?.pop().map(|at| (Extra::Position, at)));
    let sizes = [
        (Extra::BidSize, "--bid-size-column", &options.bid_size_column, names::BID_SIZE),
        (Extra::AskSize, "--ask-size-column", &options.ask_size_column, names::ASK_SIZE),
    ];
    for (extra, flag, wanted, names) in
        sizes.iter().filter(|_| options.needs_sizes || sizes.iter().any(|side| side.2.is_some()))
    {
        let by_name = || prices::best_level(&Vec::from_iter(columns), names).map(|column| column.index);
        let column = asked(flag, wanted.as_slice())?.pop().or_else(by_name);
        layout.extras.push((
            *extra,
            column.with_context(|| format!("no column holds sizes; name one of {} with {flag}", list(columns)))?,
        ));
    }
    layout.symbols = asked("--symbol-column", &options.symbol_column)?;
    let asked_time = asked("--time-column", options.time_column.as_slice())?.pop();
    let free = |layout: &Layout| -> Vec<&Column<'_>> {
        let taken: HashSet<&usize> = layout
            .prices
            .iter()
            .chain(layout.extras.iter().map(|extra| &extra.1))
            .chain(&layout.symbols)
            .chain(&layout.time.columns)
            .collect();
        columns.iter().filter(|column| !taken.contains(&column.index)).collect()
    };
    if columns.len() > 1 {
        layout.time = TimeColumns::choose(&free(layout), asked_time, &sample.rows);
        if options.symbol_column.is_empty() {
            layout.symbols.extend(symbols::by_name(&free(layout)));
        }
    }
    ensure!(
        asked_time.is_none_or(|at| layout.time.columns.contains(&at)),
        "--time-column names a column that is already in use; name another"
    );
    let choice = Choice { free: &free(layout), all: columns, rows: &sample.rows, symbols: &layout.symbols };
    if options.all_columns {
        let name = |column: &Column<'_>| if column.names.is_empty() { column.label() } else { column.names.join(" ") };
        (layout.prices, layout.series_names) =
            choice.all_prices()?.into_iter().map(|column| (column.index, name(column))).unzip();
    } else if layout.prices.is_empty() {
        layout.prices = if columns.len() == 1 {
            vec![0]
        } else {
            choice.prices(notes)?.iter().map(|column| column.index).collect()
        };
    }
    let unused = free(layout);
    let is_bar_price = |column: &Column<'_>| {
        [names::CLOSE, names::PRICE, names::LAST, "open high low"].iter().any(|list| column.is_named(list))
    };
    if matches!(layout.prices[..], [price] if is_bar_price(&columns[price])) {
        let adjusted = unused.iter().find(|column| column.is_named(names::ADJUSTED) && column.kind == Kind::Number);
        layout.adjusted = adjusted.map(|column| (column.index, column.label()));
    }
    if !options.symbol_column.iter().any(|wanted| wanted == "none") {
        check_is_one_series(layout, &unused, columns, sample, options, notes)?;
        layout.possible_symbols = list(unused.into_iter().filter(|column| column.may_identify()));
    }
    if options.time_column.as_deref() == Some("none") {
        layout.time = TimeColumns::default();
    }
    ensure!(
        !layout.symbols.is_empty() || options.symbol.is_none() || options.fills.is_some(),
        "no column holds symbols; name one with --symbol-column"
    );
    ensure!(
        !layout.time.columns.is_empty() || !options.sort,
        "--sort needs times; name their column with --time-column"
    );
    describe(layout, columns, notes);
    Ok(())
}

/// Rows of several series that are read as one would earn the gaps between them.
fn check_is_one_series(
    layout: &Layout,
    unused: &[&Column<'_>],
    columns: &[Column<'_>],
    sample: &Sample,
    options: &Options,
    notes: &mut Vec<Note>,
) -> anyhow::Result<()> {
    let Some(hidden) =
        symbols::hidden_column(unused, &layout.symbols, &layout.time, &columns[layout.prices[0]], &sample.rows)
    else {
        return Ok(());
    };
    let all = layout.symbols.iter().map(|&at| &columns[at]).chain([hidden]);
    let flags = Vec::from_iter(all.map(|column| format!("--symbol-column {}", column.label()))).join(" ");
    let finding = format!("column {} seems to tell several series apart; to solve each, give {flags}", hidden.label());
    if options.symbol_column.is_empty() {
        bail!(
            "{finding}; if it does not, give --symbol-column {}",
            layout.symbols.first().map_or("none".into(), |&at| columns[at].label())
        );
    }
    notes.push(Note::Warning(finding));
    Ok(())
}

fn style(layout: &Layout, columns: &[Column<'_>], sample: &Sample, options: &Options) -> Style {
    let others =
        columns.iter().filter(|column| column.kind == Kind::Number && !layout.time.columns.contains(&column.index));
    let is_proven =
        |&mark: &Mark| others.clone().flat_map(Column::evidence).any(|evidence| evidence == Evidence::Only(mark));
    let proven: Vec<Mark> = [Mark::Point, Mark::Comma].into_iter().filter(is_proven).collect();
    let are_typed = sample.separator.is_none()
        && layout.prices.iter().all(|&at| columns[at].values.iter().all(|cell| !cell.contains(&b',')));
    let hint = if are_typed { Some(Mark::Point) } else { proven.first().copied().filter(|_| proven.len() == 1) };
    Style::new(options.decimal, hint, sample.separator == Some(b';'))
}

fn describe(layout: &Layout, columns: &[Column<'_>], notes: &mut Vec<Note>) {
    let labels = |chosen: &[usize]| chosen.iter().map(|&at| columns[at].label()).collect::<Vec<_>>().join(" and ");
    let prices = match layout.prices.len() {
        1 => format!("prices from column {}", labels(&layout.prices)),
        _ if layout.has_quotes() => format!("bids and asks from columns {}", labels(&layout.prices)),
        count => format!("prices from {count} columns"),
    };
    let sizes = layout.extras.iter().filter(|(extra, _)| matches!(extra, Extra::BidSize | Extra::AskSize));
    let prices = match Vec::from_iter(sizes.map(|(_, column)| *column)) {
        sizes if sizes.is_empty() => prices,
        sizes => format!("{prices}, sizes from {}", labels(&sizes)),
    };
    let is_untimed = layout.time.columns.is_empty();
    let order = if is_untimed {
        "rows taken as oldest first".into()
    } else {
        format!("times from {}", labels(&layout.time.columns))
    };
    if columns.len() > 1 || !columns[0].names.is_empty() {
        notes.push(Note::Remark(format!("{prices}, {order}")));
    }
    if is_untimed && columns[0].is_monotonic(false) && columns[0].values.len() > 2 && !layout.prices.contains(&0) {
        notes.push(Note::Warning("column 1 counts down, so if it is the time, add --time-column 1".into()));
    }
}
