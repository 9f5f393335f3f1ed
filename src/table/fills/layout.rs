//! Gives the columns of a table of fills their roles.

use crate::{
    model::{Side, Wording},
    table::{
        Options, Question, Result,
        cells::kind::Kind,
        input::Sample,
        layout::{Column, Layout, TimeColumns, list, symbol_by_name},
        names, refusal,
        style::Style,
    },
};

pub struct FillLayout {
    pub quantity: usize,
    pub side: Option<usize>,
    pub price: Option<usize>,
    pub fee: Option<usize>,
    pub tick_index: Option<usize>,
    pub time: TimeColumns,
    pub symbols: Vec<usize>,
    pub style: Style,
}

impl FillLayout {
    /// `prices` is the layout of the table of prices.
    pub fn detect(
        sample: &Sample,
        options: &Options,
        question: &Question,
        prices: &Layout,
        notes: &mut Vec<Wording>,
    ) -> Result<Self> {
        let rows = Vec::from_iter(&sample.rows);
        let columns = Column::all(sample, &rows);
        let all = Vec::from_iter(&columns);
        let named = |list: &str| {
            list.split_whitespace()
                .find_map(|name| columns.iter().find(|column| column.is_named(name) && column.kind != Kind::Time))
        };
        let quantity = named(names::FILL_QUANTITY)
            .ok_or_else(|| refusal!(format!("no column is named quantity; there are {}", list(&columns))))?;
        let holds_sides = |column: &&Column<'_>| {
            column.kind == Kind::Text
                && column.values.iter().all(|cell| Side::of_fill(&String::from_utf8_lossy(cell)).is_some())
        };
        // Signed quantities need no side, and a column such as "strategy" may begin with "short" by chance.
        let are_signed = rows.iter().any(|row| quantity.number(row).is_some_and(|quantity| quantity < 0.0));
        let guessed =
            columns.iter().filter(|column| !are_signed && symbol_by_name(&[column]).is_none()).filter(holds_sides);
        let side = named(names::FILL_SIDE).or_else(|| guessed.min_by_key(|column| !column.varies()));
        let fees = Vec::from_iter(columns.iter().filter(|column| column.is_named(names::FILL_FEE)));
        if fees.len() > 1 {
            return Err(refusal!(format!("several columns could be the fee: {}; add them up into one", list(fees))));
        }
        let (price, tick_index) = (named(names::FILL_PRICE), named(names::TICK_INDEX));
        let mut time =
            if tick_index.is_some() { TimeColumns::default() } else { TimeColumns::choose(&all, None, &rows) };
        if time.columns.is_empty() && tick_index.is_none() {
            return Err(refusal!(format!("no column holds times; there are {}", list(&columns))));
        }
        let zone_of_prices = question.time_zone.as_ref().or(prices.time.data_zone.as_ref());
        time.settle_zone(&columns, &rows, options.file_time_zone.as_ref(), zone_of_prices, &mut Vec::new());
        let like_the_prices = |label: &String| columns.iter().position(|column| column.label() == *label);
        let same_symbols: Option<Vec<usize>> = prices.labels_of(&prices.symbols).iter().map(like_the_prices).collect();
        let symbols =
            same_symbols.filter(|same| !same.is_empty()).unwrap_or_else(|| symbol_by_name(&all).into_iter().collect());
        let mut told = format!("fills have quantities from column {}", quantity.label());
        let first_time = time.columns.first().map(|&at| &columns[at]);
        for (what, column) in [
            ("sides", side),
            ("prices", price),
            ("fees", fees.first().copied()),
            ("ticks", tick_index),
            ("times", first_time),
        ] {
            told.extend(column.map(|column| format!(", {what} from {}", column.label())));
        }
        notes.push(told.into());
        let style = Style::new(options.decimal, sample, &columns, &[quantity.index], &time.columns);
        let [side, price, fee, tick_index] =
            [side, price, fees.first().copied(), tick_index].map(|column| column.map(|column| column.index));
        Ok(Self { quantity: quantity.index, side, price, fee, tick_index, time, symbols, style })
    }
}
