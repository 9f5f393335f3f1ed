//! Picks the columns of a file of fills. Its quantities take the place of prices.

use anyhow::{Context, ensure};

use super::{
    Layout,
    columns::{Column, list},
    symbols,
    times::TimeColumns,
};
use crate::{
    model::Side,
    names,
    read::{
        batch::Extra,
        cells::{kind::Kind, record::Sample},
        notes::Note,
    },
};

pub fn choose_columns(
    layout: &mut Layout,
    columns: &[Column<'_>],
    sample: &Sample,
    notes: &mut Vec<Note>,
) -> anyhow::Result<()> {
    let all = Vec::from_iter(columns);
    let named = |list: &str| {
        list.split_whitespace()
            .find_map(|name| columns.iter().find(|column| column.is_named(name) && column.kind != Kind::Time))
    };
    let quantity = named(names::FILL_QUANTITY)
        .with_context(|| format!("no column is named quantity; there are {}", list(columns)))?;
    let holds_sides = |column: &&Column<'_>| {
        column.kind == Kind::Text
            && column.values.iter().all(|cell| Side::of_fill(&String::from_utf8_lossy(cell)).is_some())
    };
    // Signed quantities need no side, and a column such as "strategy" may begin with "short" by chance.
    let are_signed = sample.rows.iter().any(|row| quantity.number(row).is_some_and(|quantity| quantity < 0.0));
    let guessed =
        columns.iter().filter(|column| !are_signed && symbols::by_name(&[column]).is_none()).filter(holds_sides);
    let side = named(names::FILL_SIDE).or_else(|| guessed.min_by_key(|column| !column.varies()));
    let fees = Vec::from_iter(columns.iter().filter(|column| column.is_named(names::FILL_FEE)));
    ensure!(fees.len() < 2, "several columns could be the fee: {}; add them up into one", list(fees));
    layout.time = TimeColumns::choose(&all, None, &sample.rows);
    ensure!(
        !layout.time.columns.is_empty() || named(names::TICK_INDEX).is_some(),
        "no column holds times; there are {}",
        list(columns)
    );
    layout.prices = vec![quantity.index];
    layout.symbols.extend(symbols::by_name(&all));
    let mut told = format!("fills have quantities from column {}", quantity.label());
    for (extra, what, column) in [
        (Extra::Side, "sides", side),
        (Extra::FillPrice, "prices", named(names::FILL_PRICE)),
        (Extra::Fee, "fees", fees.first().copied()),
        (Extra::TickIndex, "ticks", named(names::TICK_INDEX)),
    ] {
        if let Some(column) = column {
            layout.extras.push((extra, column.index));
            told += &format!(", {what} from {}", column.label());
        }
    }
    if layout.has(Extra::TickIndex) {
        layout.time = TimeColumns::default();
    }
    told.extend(layout.time.columns.first().map(|&column| format!(", times from {}", columns[column].label())));
    notes.push(Note::Remark(told));
    Ok(())
}
