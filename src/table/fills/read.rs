//! Reads a table of fills into columns, symbol by symbol.

use super::layout::FillLayout;
use crate::{
    model::{Side, Wording, quantity::Units},
    table::{
        Options, Question, Result, Table,
        batch::{Batch, Numbers},
        cells::number::Mark,
        decode::{Symbols, not_a_number, symbols_of},
        input::{Chunk, side_by_side},
        layout::{Layout, hint_at_encoding},
        moments::Moments,
        order::{Order, Verdict},
        positions, quoted, refusal,
        refusal::Example,
    },
};

/// The fills of one symbol, in the table's order.
#[derive(Default)]
pub struct Fills {
    pub symbol: Option<String>,
    pub are_timed: bool,
    /// A moment, or else a tick's index.
    pub places: Vec<i64>,
    pub lines: Vec<u64>,
    pub quantities: Vec<Units>,
    pub prices: Numbers,
    pub fees: Numbers,
    pub mark: Option<Mark>,
}

#[derive(Default)]
pub struct FillTable {
    pub name: String,
    pub groups: Vec<Fills>,
    pub notes: Vec<Wording>,
    pub warnings: Vec<Wording>,
}

impl FillTable {
    pub(in crate::table) fn read(
        table: Table,
        options: &Options,
        question: &Question,
        prices: &Layout,
    ) -> Result<Self> {
        let mut read = Self { name: table.name.clone(), ..Self::default() };
        if !table.sample.rows.is_empty() {
            read.add(table, options, question, prices).map_err(|refusal| refusal.in_table(&read.name))?;
        }
        Ok(read)
    }

    fn add(&mut self, table: Table, options: &Options, question: &Question, prices: &Layout) -> Result<()> {
        let layout = FillLayout::detect(&table.sample, options, question, prices, &mut self.notes);
        let mut layout = layout.map_err(|refusal| hint_at_encoding(refusal, &table.sample))?;
        let mut chunks = Vec::new();
        let mut symbols = Symbols::default();
        let mut order = Order::default();
        side_by_side(
            (table.body)(vec![true; table.sample.headings.len()])?,
            table.is_large,
            &|chunk| chunk,
            &mut |chunk| {
                let mut batch =
                    Batch { lines: chunk.lines.clone(), times: layout.time.read(&chunk), ..Batch::default() };
                batch.symbols = symbols_of(&layout.symbols, &chunk, &mut symbols);
                for column in [Some(layout.quantity), layout.price, layout.fee, layout.tick_index] {
                    batch.prices.push(numbers(&chunk, column, &mut layout)?);
                }
                let sides = layout.side.map(|column| chunk.columns[column].as_text(chunk.row_count()).into_owned());
                order.observe(&batch, &layout.time);
                chunks.push((batch, sides));
                Ok(())
            },
        )?;
        let mark = layout.style.decide(&mut self.notes)?;
        let [reading] = order.readable(options.date_order)?[..] else { return Err(Verdict::ambiguous()) };
        let mut moments = Moments::default();
        let parser = &mut layout.time.parser.clone();
        self.groups.resize_with(symbols.len().max(1), || Fills {
            are_timed: layout.tick_index.is_none(),
            mark: Some(mark),
            ..Fills::default()
        });
        for (batch, sides) in chunks {
            for row in 0..batch.len() {
                let line = batch.lines.get(row);
                let Some(quantity) = batch.prices[0].get(row, mark) else { continue };
                let units = positions::units(quantity).map_err(|problem| refusal!(at line; problem))?;
                let side = sides.as_ref().map(|sides| sides.cell(row));
                let units = match side.map(|cell| (cell, Side::of_fill(&String::from_utf8_lossy(cell)))) {
                    Some((cell, None)) => {
                        return Err(refusal!(at line; format!("{} is neither buy nor sell", quoted(cell))));
                    }
                    Some((_, Some(Side::Short))) => -units.abs(),
                    Some(_) if units < 0 => return Err(refusal!(at line; "a purchase has a negative quantity")),
                    _ => units,
                };
                let place = match layout.tick_index {
                    Some(_) => {
                        batch.prices[3].get(row, mark).and_then(|index| index.to_units(0)).filter(|&index| index >= 0)
                    }
                    None => batch
                        .times
                        .stamp(row, parser)
                        .filter(|stamp| stamp.shape.dated)
                        .and_then(|stamp| moments.next(stamp, reading, &layout.time)),
                };
                let lack =
                    || refusal!(at line; "the fill needs a whole tick_index, or a time in the years 1678 to 2262");
                let fills = &mut self.groups[batch.symbol(row)];
                fills.places.push(place.and_then(|place| place.try_into().ok()).ok_or_else(lack)?);
                fills.lines.push(line);
                fills.quantities.push(units);
                fills.prices.push_from(&batch.prices[1], row);
                fills.fees.push_from(&batch.prices[2], row);
            }
        }
        self.groups
            .iter_mut()
            .zip(symbols)
            .for_each(|(fills, symbol)| fills.symbol = Some(String::from_utf8_lossy(&symbol).into()));
        self.groups.retain(|fills| !fills.lines.is_empty());
        let quantities = || self.groups.iter().flat_map(|fills| &fills.quantities);
        if quantities().count() > 1 && quantities().all(|&units| units > 0) {
            self.warnings
                .push("every fill is a purchase; a sale needs a negative quantity, or a column named side".into());
        }
        let fees =
            self.groups.iter().flat_map(|fills| (0..fills.fees.len()).filter_map(|row| fills.fees.get(row, mark)));
        if fees.clone().filter(|fee| fee.is_negative()).count() > 1
            && fees.clone().all(|fee| fee.is_negative() || fee.is_zero())
        {
            self.warnings.push("every fee is negative, so it counts as a rebate; write a cost as positive".into());
        }
        Ok(())
    }

    /// The most decimals that the price of a fill has.
    pub(in crate::table) fn price_decimals(&self) -> u32 {
        let decimals = |fills: &Fills| {
            (0..fills.prices.len())
                .filter_map(|row| fills.prices.get(row, fills.mark?))
                .map(|price| price.decimals())
                .max()
        };
        self.groups.iter().filter_map(decimals).max().unwrap_or(0)
    }
}

/// All missing where there is no such column.
fn numbers(chunk: &Chunk, column: Option<usize>, layout: &mut FillLayout) -> Result<Numbers> {
    let none = Default::default();
    let values = column.map_or(&none, |column| &chunk.columns[column]);
    let read = Numbers::read(values, chunk.row_count(), false);
    let cell = |row| values.spell(row, &mut Vec::new()).to_vec();
    if let Some(&row) = read.unreadable.first() {
        return Err(not_a_number(chunk.lines.get(row), &cell(row)));
    }
    for (evidence, row) in read.evidence {
        layout.style.observe(evidence, Example::new(chunk.lines.get(row), &cell(row)))?;
    }
    Ok(read.numbers)
}
