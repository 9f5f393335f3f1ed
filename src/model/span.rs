//! Lengths of time, such as `250ms` or `4h`.

pub const SECOND: i64 = 1_000_000_000;
pub const DAY: i64 = 86_400 * SECOND;

const UNITS: [(&str, i64); 7] =
    [("ns", 1), ("us", 1000), ("ms", 1_000_000), ("s", SECOND), ("m", 60 * SECOND), ("h", 3600 * SECOND), ("d", DAY)];

/// `None` for anything but a whole count and a unit, and for more than about 290 years.
pub fn nanoseconds(span: &str) -> Option<i64> {
    let span = Some(span).filter(|span| span.len() < 32)?;
    let (count, unit) = span.split_at(span.find(|c: char| !c.is_ascii_digit())?);
    count.parse::<i64>().ok()?.checked_mul(UNITS.iter().find(|known| known.0 == unit)?.1)
}
