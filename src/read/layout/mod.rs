//! Picks the columns of prices, times, symbols and positions.

mod columns;
mod header;
mod times;

use anyhow::{bail, ensure};
use columns::{Column, list, resolve};
use indexmap::IndexSet;
use jiff::tz::TimeZone;
use times::TimeColumns;

use super::{
    cells::{
        kind::Kind,
        names,
        number::{Evidence, Mark},
        record::{Record, Sample},
        time::Parser,
    },
    notes::Note,
    options::Options,
    style::Style,
};

#[derive(Default)]
pub struct Layout {
    /// The price, or the bid and the ask.
    pub prices: Vec<usize>,
    pub time: TimeColumns,
    pub symbol: Option<usize>,
    pub position: Option<usize>,
    pub parser: Parser,
    /// The zone of times that have none. Without one they count as UTC.
    pub zone: Option<TimeZone>,
    pub style: Style,
    /// The fields that a row may fill, and those that it may have with trailing separators.
    pub width: usize,
    pub padded_width: usize,
    pub header_rows: Vec<Record>,
    /// The rows above the data, blank ones too.
    pub rows_above: usize,
    /// For messages: the unused columns that could tell series apart.
    pub possible_symbols: String,
    /// From `--symbol`.
    pub wanted_symbol: Option<String>,
}

impl Layout {
    /// For formats that can leave columns unread: returns those in use, and renumbers them to their places in that list.
    pub fn project(&mut self) -> Vec<usize> {
        let single = self.symbol.iter_mut().chain(&mut self.position);
        let mut used = IndexSet::new();
        for column in self.prices.iter_mut().chain(&mut self.time.columns).chain(single) {
            *column = used.insert_full(*column).0;
        }
        self.padded_width = used.len();
        used.into_iter().collect()
    }

    pub fn wants(&self, symbol: &[u8]) -> bool {
        self.wanted_symbol.as_ref().is_none_or(|wanted| wanted.as_bytes().eq_ignore_ascii_case(symbol))
    }
}

pub fn detect(mut table: Sample, options: &Options, notes: &mut Vec<Note>) -> anyhow::Result<Layout> {
    let filled: Vec<usize> = (0..table.rows.len()).filter(|&at| table.rows[at].filled().next().is_some()).collect();
    let (sampled, mut rows_above) = (table.rows.len(), 0);
    table.rows.retain(|row| row.filled().next().is_some());
    let (names, header_rows) = match &table.names {
        Some(names) => (
            names.iter().map(|path| path.iter().filter(|name| !name.is_empty()).cloned().collect()).collect(),
            Vec::new(),
        ),
        None => {
            let header = header::find(&table.rows);
            let titles = header.data_start - header.rows.len();
            if let Some(first) = table.rows.get(header.data_start).filter(|_| titles > 0 || header.rows.len() > 1) {
                notes.push(Note::Remark(format!("the data begin on line {}", first.line)));
            }
            let only_a_header = table.rows.len() == 1 && !header.rows.is_empty();
            ensure!(
                header.data_start < table.rows.len() || table.rows.is_empty() || only_a_header,
                "no row holds a number"
            );
            rows_above = filled.get(header.data_start).copied().unwrap_or(sampled);
            table.rows.drain(..header.data_start);
            (header.names, header.rows)
        }
    };
    let Some(first) = table.rows.first() else {
        return Ok(Layout { prices: vec![0], rows_above, ..Layout::default() });
    };
    let columns: Vec<_> = names
        .into_iter()
        .enumerate()
        .map(|(index, names)| Column::new(index, names, table.kinds.get(index).copied(), &table.rows))
        .collect();
    let asked = |flag: &str, wanted: &Option<String>| {
        wanted.as_deref().filter(|&wanted| wanted != "none").map(|wanted| resolve(&columns, flag, wanted)).transpose()
    };
    let flags =
        [("--column", &options.column), ("--bid-column", &options.bid_column), ("--ask-column", &options.ask_column)];
    let mut prices: Vec<usize> =
        flags.into_iter().filter_map(|(flag, wanted)| asked(flag, wanted).transpose()).collect::<Result<_, _>>()?;
    let position = asked("--position-column", &options.position_column)?;
    let (asked_time, mut symbol) =
        (asked("--time-column", &options.time_column)?, asked("--symbol-column", &options.symbol_column)?);

    let mut free: Vec<&Column<'_>> = columns.iter().collect();
    free.retain(|column| !prices.contains(&column.index) && ![position, symbol].contains(&Some(column.index)));
    let mut time =
        if columns.len() > 1 { TimeColumns::choose(&free, asked_time, &table.rows) } else { TimeColumns::default() };
    free.retain(|column| !time.columns.contains(&column.index));
    if options.symbol_column.is_none() {
        symbol = choose_symbol(&free).filter(|_| columns.len() > 1);
    }
    free.retain(|column| Some(column.index) != symbol);
    if prices.is_empty() {
        prices = if columns.len() == 1 { vec![0] } else { choose_prices(&free, &columns, table.rows.len())? };
    }
    if options.time_column.as_deref() == Some("none") {
        time = TimeColumns::default();
    }
    ensure!(symbol.is_some() || options.symbol.is_none(), "no column holds symbols; name one with --symbol-column");
    ensure!(!time.columns.is_empty() || !options.sort, "--sort needs times; name their column with --time-column");
    notes.extend(describe(&columns, &prices, &time.columns).map(Note::Remark));
    if let (None, None, Some(column)) = (symbol, &options.symbol_column, time.tells_rows_apart(&free, &table.rows)) {
        notes.push(Note::Warning(format!(
            "times repeat and column {} tells their rows apart; if it holds symbols, name it with --symbol-column",
            column.label()
        )));
    }

    let zone = options.file_time_zone.clone().or_else(|| {
        let (name, zone) = time.zone(&columns).filter(|(_, zone)| *zone != TimeZone::UTC)?;
        notes.push(Note::Remark(format!("times are taken as {name}, as their heading says")));
        Some(zone)
    });

    let others = columns.iter().filter(|column| column.kind == Kind::Number && !time.columns.contains(&column.index));
    let proven: Vec<Mark> = [Mark::Point, Mark::Comma]
        .into_iter()
        .filter(|&mark| others.clone().flat_map(Column::evidence).any(|evidence| evidence == Evidence::Only(mark)))
        .collect();
    let typed = table.separator.is_none()
        && prices.iter().all(|&at| columns[at].values.iter().all(|cell| !cell.contains(&b',')));
    let hint = if typed { Some(Mark::Point) } else { proven.first().copied().filter(|_| proven.len() == 1) };
    Ok(Layout {
        parser: time.parser(&table.rows),
        zone,
        style: Style::new(options.decimal, hint, table.separator == Some(b';')),
        width: if table.names.is_some() { usize::MAX } else { columns.len() },
        padded_width: first.cells.len(),
        possible_symbols: list(
            free.iter().copied().filter(|column| !prices.contains(&column.index) && column.may_identify()),
        ),
        prices,
        time,
        symbol,
        position,
        header_rows,
        rows_above,
        wanted_symbol: options.symbol.clone(),
    })
}

fn choose_symbol(free: &[&Column<'_>]) -> Option<usize> {
    let named = |name| {
        free.iter().find(|column| {
            column.is_named(name) && (column.kind == Kind::Text || !["stock", "t"].contains(&name) && column.is_whole())
        })
    };
    names::SYMBOL.split(' ').find_map(named).map(|column| column.index)
}

fn choose_prices(free: &[&Column<'_>], all: &[Column<'_>], sample_rows: usize) -> anyhow::Result<Vec<usize>> {
    let having =
        |test: &dyn Fn(&Column<'_>) -> bool| free.iter().copied().filter(|column| test(column)).collect::<Vec<_>>();
    let named = |list: &str| having(&|column| column.is_named(list));
    let candle = ["o", "h", "l"].iter().all(|letter| !named(letter).is_empty());
    let by_name = [
        named(names::CLOSE),
        having(&|column| column.names.iter().any(|name| names::is_qualified_close(name) || (candle && name == "c"))),
        named(names::PRICE),
        // Currency feeds have a column of last trades that stays empty or 0.
        having(&|column| column.is_named(names::LAST) && (named(names::BID).is_empty() || !column.is_dead())),
    ];
    let is_index = |column: &Column<'_>| {
        (column.is_named(names::INDEX) && column.is_whole())
            || (column.index == 0 && column.names.is_empty() && column.counts(true))
    };
    // One row says too little of a column that is empty in it.
    let may_hold_numbers = |column: &Column<'_>| {
        column.kind == Kind::Number || (column.kind == Kind::Missing && sample_rows == 1 && !column.names.is_empty())
    };
    let numbers = having(&|column| may_hold_numbers(column) && !is_index(column) && !column.is_named(names::AMOUNT));
    let candidates =
        match (by_name.into_iter().find(|found| !found.is_empty()), &named(names::BID)[..], &named(names::ASK)[..]) {
            (Some(found), ..) => found,
            (None, [bid], [ask]) => return Ok(vec![bid.index, ask.index]),
            _ if !named(names::ADJUSTED).is_empty() => named(names::ADJUSTED),
            _ if numbers.is_empty() && free.len() == 1 && !free[0].is_named(names::AMOUNT) => free.to_vec(),
            _ => numbers,
        };
    match candidates[..] {
        [only] => Ok(vec![only.index]),
        [] => bail!("no column holds prices; name one of {} with --column", list(all)),
        _ => bail!("several columns could be the price: {}; name one with --column", list(candidates)),
    }
}

fn describe(columns: &[Column<'_>], prices: &[usize], time: &[usize]) -> Option<String> {
    let labels = |chosen: &[usize]| chosen.iter().map(|&at| columns[at].label()).collect::<Vec<_>>().join(" and ");
    let what = if prices.len() == 1 { "prices from column" } else { "bids and asks from columns" };
    let order = match time {
        [] if columns[0].counts(false) && columns[0].values.len() > 2 && !prices.contains(&0) => {
            "rows taken as oldest first; warning: column 1 counts down, so if it is the time, add --time-column 1"
                .into()
        }
        [] => "rows taken as oldest first".into(),
        _ => format!("times from {}", labels(time)),
    };
    (columns.len() > 1 || !columns[0].names.is_empty()).then(|| format!("{what} {}, {order}", labels(prices)))
}
