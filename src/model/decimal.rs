//! Exact decimal numbers: how money is read, rounded onto the price grid and printed.

use std::{fmt, str::FromStr};

/// How far a price may lie from zero, in grid units. The difference of two fits in 64 bits.
pub const MAX_GRID_UNITS: i64 = 4_000_000_000_000_000_000;

/// An exact decimal number. Parse it from text such as `"0.001"`, and print it with `Display`.
///
/// Equal values compare equal however they are spelled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    digits: i128,
    exponent: i32,
}

/// A price in grid units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnGrid {
    /// The price times `10^scale`.
    pub units: i64,
    /// Whether rounding changed the value.
    pub rounded: bool,
}

/// The text is not a plain or scientific decimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a decimal number such as 0.001")]
pub struct NotDecimal;

/// Past a double's range, and small enough that printing any decimal is cheap.
const MAX_EXPONENT: i32 = 9_999;
/// One more digit always fits below this.
const DIGITS_FULL: i128 = 10_i128.pow(37);

const POWERS_OF_TEN: [i128; 39] = {
    let (mut powers, mut at) = ([1; 39], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// Lets a checkpoint hold a [`Decimal`] without making serde a part of the public API.
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(remote = "Decimal")]
pub struct SavedDecimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// `units / 10^decimals`.
    pub(crate) fn new(units: i128, decimals: u32) -> Self {
        Self { digits: units, exponent: -(decimals as i32) }
    }

    /// `digits * 10^exponent`.
    pub(crate) fn from_parts(digits: i128, exponent: i32) -> Self {
        Self { digits, exponent }
    }

    /// The digits and the exponent, as the value was spelled.
    pub(crate) fn parts(self) -> (i128, i32) {
        (self.digits, self.exponent)
    }

    /// The shortest decimal that prints `value`, or `None` for NaN and infinity.
    pub fn from_double(value: f64) -> Option<Self> {
        zmij::Buffer::new().format(value).parse().ok()
    }

    /// The nearest double.
    pub fn to_double(self) -> f64 {
        let (size, decimals) = (self.digits.unsigned_abs(), self.exponent.unsigned_abs());
        if self.exponent > 0 || decimals > 22 {
            return format!("{}e{}", self.digits, self.exponent).parse().expect("digits and an exponent");
        }
        // A tenth is a fifth of a half, and halving a double is exact.
        let (fives, halves) = (POWERS_OF_TEN[decimals as usize].cast_unsigned() >> decimals, -(decimals as i32));
        let power_of_two = |power: i32| f64::from_bits(((1023 + power) as u64) << 52);
        if size < 1 << 53 {
            return self.digits as i64 as f64 / fives as i64 as f64 * power_of_two(halves);
        }
        // The quotient has more bits than a double, and its last one records a remainder, so it is rounded only once.
        let shift = size.leading_zeros();
        let (quotient, is_exact) = ((size << shift) / fives, (size << shift).is_multiple_of(fives));
        let nearest = (quotient | u128::from(!is_exact)) as f64 * power_of_two(halves - shift as i32);
        if self.is_negative() { -nearest } else { nearest }
    }

    /// The quotient, unless `whole` is 0.
    pub(crate) fn over(self, whole: Self) -> Option<f64> {
        (!whole.is_zero()).then(|| self.to_double() / whole.to_double())
    }

    /// The exact sum, if it has at most 37 digits.
    #[inline]
    pub(crate) fn plus(self, other: Self) -> Option<Self> {
        self.exactly(other, |a, b| {
            let exponent = a.exponent.min(b.exponent);
            let aligned = |value: Self| match value.exponent - exponent {
                _ if value.digits == 0 => Some(0),
                0 => Some(value.digits),
                shift => value.digits.checked_mul(*POWERS_OF_TEN.get(shift as usize)?),
            };
            Some(Self { digits: aligned(a)?.checked_add(aligned(b)?)?, exponent })
        })
    }

    #[inline]
    pub(crate) fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.negated())
    }

    #[inline]
    pub(crate) fn is_less(self, other: Self) -> bool {
        self.minus(other).map_or_else(|| self.to_double() < other.to_double(), Self::is_negative)
    }

    #[inline]
    pub(crate) fn least(self, other: Self) -> Self {
        if other.is_less(self) { other } else { self }
    }

    #[inline]
    pub(crate) fn greatest(self, other: Self) -> Self {
        if self.is_less(other) { other } else { self }
    }

    /// The value times `part` over `whole`, rounded half to even. Both are quantities, and `part` is the smaller.
    pub(crate) fn share(self, part: i128, whole: i128, decimals: u32) -> Option<Self> {
        let exact_decimals = decimals.max(self.decimals()) + 1;
        let size = self.to_units(exact_decimals)?.abs();
        // The remainder times `part` may pass 128 bits, so that is multiplied in two halves.
        let high = size % whole * (part >> 32);
        let low = ((high % whole) << 32) + size % whole * (part & 0xffff_ffff);
        let quotient = size / whole * part + ((high / whole) << 32) + low / whole;
        // One more digit records a remainder, so that the value is rounded only once.
        let digits = quotient.checked_mul(10)?.checked_add((low % whole).signum())?;
        Some(Self::new(digits * self.digits.signum(), exact_decimals + 1).rounded(decimals))
    }

    /// The exact product, if it has at most 37 digits.
    #[inline]
    pub(crate) fn times(self, other: Self) -> Option<Self> {
        self.exactly(other, |a, b| {
            Some(Self { digits: a.digits.checked_mul(b.digits)?, exponent: a.exponent + b.exponent })
        })
    }

    /// Trailing zeros are slow to find, so they are dropped only when a result does not fit with them.
    #[inline]
    fn exactly(self, other: Self, operation: impl Fn(Self, Self) -> Option<Self>) -> Option<Self> {
        let fitting = |a, b| operation(a, b).filter(|result| result.fits_total());
        fitting(self, other).or_else(|| fitting(self.trimmed(), other.trimmed()))
    }

    /// Whether it has at most 37 digits, as it is spelled.
    #[inline]
    pub(crate) fn fits_total(self) -> bool {
        self.digits.unsigned_abs() < DIGITS_FULL.cast_unsigned()
    }

    #[inline]
    pub(crate) fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    /// Whether the value is below zero.
    pub(crate) fn is_negative(self) -> bool {
        self.digits < 0
    }

    /// Whether the value is zero.
    pub(crate) fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// How many decimals the value needs.
    pub(crate) fn decimals(self) -> u32 {
        self.trimmed().written_decimals()
    }

    /// How many it was spelled with.
    pub(crate) fn written_decimals(self) -> u32 {
        self.exponent.min(0).unsigned_abs()
    }

    /// The value times `10^decimals`, if that is a whole number that fits.
    pub(crate) fn to_units(self, decimals: u32) -> Option<i128> {
        let Self { digits, exponent } =
            if self.exponent + (decimals as i32) < 0 || self.is_zero() { self.trimmed() } else { self };
        digits.checked_mul(*POWERS_OF_TEN.get(usize::try_from(exponent + decimals as i32).ok()?)?)
    }

    /// Rounds half to even onto the grid of `10^-scale`. `None` is out of range.
    #[inline]
    pub(crate) fn to_grid(self, scale: u32) -> Option<OnGrid> {
        let shift = self.exponent + scale as i32;
        if let (Ok(digits), 0..=18) = (i64::try_from(self.digits), shift) {
            let units = digits.checked_mul(10_i64.pow(shift as u32))?;
            return (-MAX_GRID_UNITS..=MAX_GRID_UNITS).contains(&units).then_some(OnGrid { units, rounded: false });
        }
        let size = self.digits.unsigned_abs();
        let (whole, rounded) = match 10_u128.checked_pow(shift.unsigned_abs()) {
            _ if size == 0 => (0, false),
            factor if shift >= 0 => (size.checked_mul(factor?)?, false),
            None => (0, true),
            Some(divisor) => {
                let (whole, rest) = (size / divisor, size % divisor);
                let up = rest > divisor / 2 || (rest == divisor / 2 && whole % 2 == 1);
                (whole + u128::from(up), rest != 0)
            }
        };
        let units = i64::try_from(whole).ok().filter(|&units| units <= MAX_GRID_UNITS)?;
        Some(OnGrid { units: if self.is_negative() { -units } else { units }, rounded })
    }

    /// Rounded half to even, if it is spelled with more decimals than that.
    #[inline]
    pub(crate) fn rounded(self, decimals: u32) -> Self {
        let Some(dropped @ 1..) = self.written_decimals().checked_sub(decimals) else { return self };
        let Some(&divisor) = POWERS_OF_TEN.get(dropped as usize) else { return Self::default() };
        let whole = self.digits.div_euclid(divisor);
        let rest = self.digits.rem_euclid(divisor);
        Self::new(whole + i128::from(rest > divisor / 2 || (rest == divisor / 2 && whole % 2 != 0)), decimals)
    }

    /// The same value with no trailing zeros in its digits.
    pub(crate) fn trimmed(mut self) -> Self {
        if self.digits == 0 {
            return Self::default();
        }
        while self.digits % 10 == 0 {
            self = Self { digits: self.digits / 10, exponent: self.exponent + 1 };
        }
        self
    }
}

impl From<i64> for Decimal {
    fn from(whole: i64) -> Self {
        Self::new(whole.into(), 0)
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (self.trimmed(), other.trimmed());
        (a.digits, a.exponent) == (b.digits, b.exponent)
    }
}

impl Eq for Decimal {}

impl FromStr for Decimal {
    type Err = NotDecimal;

    /// Past 38 significant digits, the last digit only records that more followed. That keeps
    /// rounding onto the grid exact, and such a cost is refused for its decimals or its size.
    fn from_str(text: &str) -> Result<Self, NotDecimal> {
        let (mantissa, mut exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, power)) => (mantissa, power.parse::<i32>().map_err(|_| NotDecimal)?.into()),
            None => (text, 0_i64),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() && fraction.is_empty() {
            return Err(NotDecimal);
        }
        exponent -= fraction.len() as i64;
        let mut digits = 0_i128;
        for byte in whole.bytes().chain(fraction.bytes()) {
            if !byte.is_ascii_digit() {
                return Err(NotDecimal);
            }
            if digits < DIGITS_FULL {
                digits = digits * 10 + i128::from(byte - b'0');
            } else {
                exponent += 1;
                digits |= i128::from(byte != b'0');
            }
        }
        let exponent = i32::try_from(exponent).map_err(|_| NotDecimal)?;
        if exponent.unsigned_abs() > MAX_EXPONENT.unsigned_abs() {
            return Err(NotDecimal);
        }
        Ok(Self { digits: if mantissa.starts_with('-') { -digits } else { digits }, exponent })
    }
}

/// Plain, with no exponent and no trailing zeros.
impl From<Decimal> for String {
    fn from(value: Decimal) -> Self {
        if value.digits == 0 {
            return "0".into();
        }
        let mut buffer = itoa::Buffer::new();
        let all = buffer.format(value.digits.unsigned_abs());
        let digits = all.trim_end_matches('0');
        let exponent = value.exponent + (all.len() - digits.len()) as i32;
        let shift = exponent.unsigned_abs() as usize;
        let zeros = |count| std::iter::repeat_n('0', count);
        let mut text = String::with_capacity(digits.len() + shift + 3);
        text.extend(value.is_negative().then_some('-'));
        if exponent >= 0 {
            text.push_str(digits);
            text.extend(zeros(shift));
        } else {
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(shift));
            text.push_str(if whole.is_empty() { "0" } else { whole });
            text.push('.');
            text.extend(zeros(shift - fraction.len()));
            text.push_str(fraction);
        }
        text
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from(*self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn prints_plainly() {
        for (text, plain) in [
            ("7.000", "7"),
            ("-36.980", "-36.98"),
            ("+.15", "0.15"),
            ("-0", "0"),
            ("12.", "12"),
            ("2.5e-5", "0.000025"),
            ("1.2E3", "1200"),
            ("1.00000000000000000000000000000000000000000000000", "1"),
        ] {
            assert_eq!(parsed(text).to_string(), plain);
        }
    }

    #[test]
    fn the_nearest_double_is_the_one_that_the_text_parses_to() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let digits = (random.i128(..) >> random.u32(1..127)) << random.u32(..2);
            let value = Decimal::new(digits & !((1 << random.u32(..60)) - 1), random.u32(..30));
            assert_eq!(value.to_double(), value.to_string().parse::<f64>().unwrap(), "{value}");
        }
    }

    #[test]
    fn sums_and_products_are_exact_or_refused() {
        assert_eq!(parsed("0.1").plus(parsed("-2e3")), Some(parsed("-1999.9")));
        assert_eq!(parsed("1.500000000000000000000").times(parsed("2.000000000000000000000")), Some(3.into()));
        assert_eq!(parsed("1e30").plus(parsed("1e-8")), None);
    }

    #[test]
    fn a_share_is_rounded_once_whatever_the_quantities() {
        let large = 10_i128.pow(20);
        for (value, part, whole, share) in [
            ("1", 1, 3, "0.33"),
            ("-0.05", 1, 2, "-0.02"),
            ("0.050000001", 1, 2, "0.03"),
            ("123456789012345678901", large - 1, large, "123456789012345678899.77"),
        ] {
            assert_eq!(parsed(value).share(part, whole, 2), Some(parsed(share)), "{value}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_number() {
        for text in ["", ".", "-", "two", "1,5", "1.2.3", "1e", "e5", "--1", "NaN", "inf", "1e99999"] {
            assert_eq!(text.parse::<Decimal>(), Err(NotDecimal), "{text:?}");
        }
    }

    #[test]
    fn rounds_half_to_even() {
        for (text, units, rounded) in [
            ("1.005", 100, true),
            ("1.015", 102, true),
            ("-2.675", -268, true),
            ("1.00500000000000000000000000000000000000000000001", 101, true),
            ("1.5", 150, false),
            ("1e-300", 0, true),
            ("0e300", 0, false),
            ("4e16", MAX_GRID_UNITS, false),
        ] {
            assert_eq!(parsed(text).to_grid(2), Some(OnGrid { units, rounded }), "{text}");
        }
        assert_eq!(parsed("40000000000000000.01").to_grid(2), None);
        assert_eq!(parsed("-1e300").to_grid(2), None);
    }
}
