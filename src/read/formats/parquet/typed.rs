//! Makes a batch straight from typed slices, with no text between.

use super::{
    column::{Slice, Values},
    meaning::Meaning,
};
use crate::{
    engine::Backend,
    model::Decimal,
    read::{
        batch::{Extra, Numbers, Spelling, Times},
        cells::{
            number::{Evidence, Mark, Number},
            time::{Shape, Zone},
        },
        layout::Layout,
        rows::Decoded,
    },
};

/// Doubles are tried on one grid this many at a time, so that one odd value slows only its neighbours.
const GRID_ROWS: usize = 256;
/// Doubles with more decimals than this have no short spelling, and are printed one by one.
const MAX_GRID_DECIMALS: u32 = 12;

/// `None` where some value must be judged as text is, as in a column of text or with a time in two columns.
pub fn decode(slices: &[Slice], layout: &Layout, lines: std::ops::Range<i64>) -> Option<Decoded> {
    let mut decoded = Decoded::default();
    decoded.batch.times = match layout.time.columns[..] {
        _ if layout.has(Extra::Side) || layout.symbols.len() > 1 => return None,
        [] => Times::default(),
        [column] => times(&slices[column], layout)?,
        _ => return None,
    };
    let count = (lines.end - lines.start) as usize;
    decoded.batch.prices =
        layout.prices.iter().map(|&column| numbers(&slices[column], count)).collect::<Option<_>>()?;
    if let Some((column, _)) = layout.adjusted {
        decoded.batch.adjusted = numbers(&slices[column], count)?;
    }
    for &(extra, column) in &layout.extras {
        let values = numbers(&slices[column], count)?;
        let is_negative = |row| values.get(row, Mark::Point).is_some_and(Decimal::is_negative);
        if matches!(extra, Extra::BidSize | Extra::AskSize) && values.extremes(0..count).into_iter().any(is_negative) {
            return None;
        }
        decoded.batch.extras.push((extra, values));
    }
    decoded.batch.lines = lines.collect();
    if let [column] = layout.symbols[..] {
        let mut buffer = Vec::new();
        for row in 0..count {
            let place = decoded.place_of(slices[column].spell(row, &mut buffer).trim_ascii());
            decoded.batch.symbols.push(place);
        }
    }
    Some(decoded)
}

fn times(slice: &Slice, layout: &Layout) -> Option<Times> {
    let Values::Whole(counts) = &slice.values else { return None };
    let (least, most) =
        counts.iter().fold((i64::MAX, i64::MIN), |(least, most), &count| (least.min(count), most.max(count)));
    let (unit, spelling, shape) = match slice.meaning {
        _ if slice.has_nulls() => return None,
        Meaning::Moment { unit, spelling } => {
            let zone = if spelling == Spelling::Utc { Zone::Known } else { Zone::Unstated };
            (unit, spelling, Shape { dated: true, clocked: spelling != Spelling::Date, zone })
        }
        Meaning::Exact(0) | Meaning::Unsigned => {
            layout.parser.count_unit(least, most).map(|(unit, shape)| (unit, Spelling::Count(unit), shape))?
        }
        _ => return None,
    };
    least.checked_mul(unit).and(most.checked_mul(unit))?;
    Some(Times::typed(counts.iter().map(|count| count * unit).collect(), spelling, shape))
}

fn numbers(slice: &Slice, count: usize) -> Option<Numbers> {
    let mut numbers = Numbers::default();
    match (&slice.values, slice.meaning) {
        (_, Meaning::Text | Meaning::Moment { .. } | Meaning::TimeOfDay { .. }) => return None,
        (Values::Whole(digits), Meaning::Exact(decimals)) if !slice.has_nulls() && !digits.contains(&i64::MIN) => {
            numbers.extend_fixed(digits, decimals);
        }
        (Values::Doubles(values), _) => {
            let (mut decimals, mut units) = (0, [0; GRID_ROWS]);
            for (start, values) in (0..).step_by(GRID_ROWS).zip(values.chunks(GRID_ROWS)) {
                let rows = start..start + values.len();
                let has_nulls = slice.has_nulls() && rows.clone().any(|row| slice.is_null(row));
                if !has_nulls && Backend::default().fits_grid(values, decimals, &mut units) {
                    numbers.extend_fixed(&units[..values.len()], decimals as u8);
                    continue;
                }
                for row in rows {
                    let needed = push(&mut numbers, slice, row)?;
                    decimals = decimals.max(if needed <= MAX_GRID_DECIMALS { needed } else { 0 });
                }
            }
        }
        _ => (0..count).try_for_each(|row| push(&mut numbers, slice, row).map(drop))?,
    }
    Some(numbers)
}

/// Adds one value, and returns its decimals. NaN is a missing price. `None` is an infinity, which is refused as text.
#[inline]
fn push(numbers: &mut Numbers, slice: &Slice, row: usize) -> Option<u32> {
    let decimals = if let Meaning::Exact(decimals) = slice.meaning { decimals.into() } else { 0 };
    let value = match &slice.values {
        _ if slice.is_null(row) => None,
        Values::Whole(values) => Some(Decimal::new(values[row].into(), decimals)),
        Values::Wide(values) => Some(Decimal::new(values[row], decimals)),
        Values::Doubles(values) if !values[row].is_nan() => Some(Decimal::from_double(values[row])?),
        Values::Floats(values) if !values[row].is_nan() => Some(zmij::Buffer::new().format(values[row]).parse().ok()?),
        _ => None,
    };
    numbers.push(value.map(|value| Number { value, evidence: Evidence::Neither }));
    Some(value.map_or(0, Decimal::written_decimals))
}
