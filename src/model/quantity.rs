//! Amounts of what is traded.

use super::decimal::Decimal;

pub const QUANTITY_DECIMALS: u32 = 8;

/// A quantity as a whole number of `10^-8`.
pub type Units = i128;

pub const ONE_UNIT: Units = 10_i128.pow(QUANTITY_DECIMALS);
pub const MAX_UNITS: Units = 1_000_000_000_000 * ONE_UNIT;
/// The largest quantity, for sizes, which are doubles.
pub const MAX_SIZE: f64 = (MAX_UNITS / ONE_UNIT) as f64;

/// An error says what is wrong, and the caller adds where.
pub fn to_units(quantity: Decimal) -> Result<Units, String> {
    match quantity.to_units(QUANTITY_DECIMALS) {
        Some(units) if units.abs() <= MAX_UNITS => Ok(units),
        None if quantity.decimals() > QUANTITY_DECIMALS => {
            Err(format!("{quantity:.40} has more than {QUANTITY_DECIMALS} decimals; round it"))
        }
        _ => Err(format!("{quantity:.40} is more than 1e12; use a larger unit")),
    }
}

/// Whole quantities get no decimals, which leaves more of a total's digits to its money.
#[inline]
pub fn from_units(units: Units) -> Decimal {
    match i64::try_from(units) {
        Ok(units) if units % ONE_UNIT as i64 == 0 => (units / ONE_UNIT as i64).into(),
        _ => Decimal::new(units, QUANTITY_DECIMALS),
    }
}

/// A size of 0 or more, rounded as a price is. Anything above the largest quantity counts as the largest.
#[inline]
pub fn of_size(size: f64) -> Units {
    if size >= MAX_SIZE {
        return MAX_UNITS;
    } else if size == size as i64 as f64 {
        return Units::from(size as i64) * ONE_UNIT;
    }
    let exact = Decimal::from_double(size).expect("sizes are checked");
    // A double too large for the grid has too few decimals to need rounding.
    exact
        .to_grid(QUANTITY_DECIMALS)
        .map_or_else(|| to_units(exact).unwrap_or(MAX_UNITS), |rounded| rounded.units.into())
}
