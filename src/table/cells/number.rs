//! Numbers as people write them: currency signs, thousands marks, decimal commas and exponents.

use crate::model::Decimal;

/// The character before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl Mark {
    pub const NAMES: [(&str, Self); 2] = [("point", Self::Point), ("comma", Self::Comma)];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// What one cell says of its column's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// It reads the same under both.
    Neither,
    /// It is a whole number of three digits, so a column that is near it may pass a thousand.
    Hundreds,
    /// It makes sense only under this one.
    Only(Mark),
    /// Its one mark has three digits after it, so it may be a thousands mark.
    Unsure(Mark),
    /// It is like `110'165`: thousands as the Swiss write them, or a bond's price in 32nds.
    MayBe32nds,
    /// It has marks between thousands that can be nothing else.
    Grouped,
}

/// A number whose column's decimal mark may still be open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// With an unsure mark read as the decimal mark.
    pub value: Decimal,
    /// What it says of the column.
    pub evidence: Evidence,
}

impl Number {
    /// Its value in a column whose decimal mark is `mark`.
    #[inline(always)]
    pub fn under(self, mark: Mark) -> Decimal {
        let (digits, exponent) = self.value.parts();
        match self.evidence {
            Evidence::Unsure(own) if own != mark => Decimal::from_parts(digits, exponent + 3),
            _ => self.value,
        }
    }
}

const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₿₺₪₫₴₦₱฿¢￥元円";
/// Only known words count as currencies, so that "AAPL 12" and "1.29M" are not taken for numbers.
const CURRENCY_WORDS: &str = "USD EUR GBP GBX JPY CHF CAD AUD NZD CNY HKD SGD INR KRW SEK NOK DKK PLN CZK HUF TRY RUB BRL MXN ZAR \
                              USDT USDC BTC ETH US$ R$ A$ AU$ C$ CA$ HK$ NZ$ S$ MX$ CN¥ kr kr. zł Kč Ft Fr. Rs Rs. Rp";
const MISSING: &str = "|.|-|--|---|–|—|?|na|nd|n/a|n.a.|#n/a|#n/a n/a|<na>|nan|-nan|nat|null|none|nil|missing|\\n";

/// A double that is near enough to judge a price by. For a price of few digits it is the nearest.
#[inline]
pub fn approximately(value: Decimal) -> f64 {
    let (digits, exponent) = value.parts();
    digits as f64 / 10_f64.powi(-exponent)
}

/// Whether a cell is one of the usual marks for "no value".
pub fn is_missing(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_digit)
        && str::from_utf8(cell).is_ok_and(|text| MISSING.split('|').any(|mark| mark.eq_ignore_ascii_case(text.trim())))
}

/// `None` if the trimmed cell is not a number under either mark.
#[inline(always)]
pub fn parse(cell: &[u8]) -> Option<Number> {
    plain(cell).or_else(|| formatted(str::from_utf8(cell).ok()?))
}

/// Up to 18 digits with at most a minus and a point, which is nearly every price.
#[inline(always)]
fn plain(cell: &[u8]) -> Option<Number> {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    if unsigned.len() > 18 || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut point) = (0_i64, None);
    for (at, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    let decimals = point.map_or(0, |at| unsigned.len() - at - 1);
    let evidence = match point {
        None if (100..1000).contains(&digits) => Evidence::Hundreds,
        None => Evidence::Neither,
        Some(1..=3) if decimals == 3 && unsigned[0] != b'0' => Evidence::Unsure(Mark::Point),
        Some(_) => Evidence::Only(Mark::Point),
    };
    let digits = if unsigned.len() < cell.len() { -digits } else { digits };
    Some(Number { value: Decimal::new(digits.into(), decimals as u32), evidence })
}

fn formatted(text: &str) -> Option<Number> {
    let text = text.trim();
    let start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    // A mark that touches the digits belongs to them, unless it ends a word such as "Rs.".
    let leading_mark = text[..start].strip_suffix(['.', ',']).filter(|before| !before.ends_with(char::is_alphabetic));
    let (start, end) = (leading_mark.map_or(start, str::len), end + usize::from(text[end..].starts_with('.')));
    let negative = sign(&text[..start], &text[end..])?;
    let read = |mark| under_mark(&text[start..end], mark, negative);
    match (read(Mark::Point), read(Mark::Comma)) {
        (Some(value), Some(_)) if end - start == 3 && value.parts().0.abs() >= 100 => {
            Some(Number { value, evidence: Evidence::Hundreds })
        }
        (Some(value), Some(_)) if !text[start..end].contains(['.', ',']) => {
            Some(Number { value, evidence: apostrophes(&text[start..end]) })
        }
        (Some(value), Some(_)) if text[start..end].contains('.') => {
            Some(Number { value, evidence: Evidence::Unsure(Mark::Point) })
        }
        (Some(_), Some(value)) => Some(Number { value, evidence: Evidence::Unsure(Mark::Comma) }),
        (Some(value), None) => Some(Number { value, evidence: Evidence::Only(Mark::Point) }),
        (None, Some(value)) => Some(Number { value, evidence: Evidence::Only(Mark::Comma) }),
        (None, None) => None,
    }
}

/// After the apostrophe of a price in 32nds come two digits below 32, and one for a fraction of a 32nd.
fn apostrophes(digits: &str) -> Evidence {
    match digits.split_once(['\'', '’']).map(|(_, after)| after.as_bytes()) {
        Some(after @ [_, _, fraction]) if after[..2] < b"32"[..] && !b"49".contains(fraction) => Evidence::MayBe32nds,
        Some(_) => Evidence::Grouped,
        None => Evidence::Neither,
    }
}

/// Whether what surrounds the digits makes them negative. `None` if it is more than a sign and a currency.
fn sign(before: &str, after: &str) -> Option<bool> {
    let is_sign = |c: char| "+-−–()".contains(c);
    let signs: String = before.chars().chain(after.chars()).filter(|&c| is_sign(c)).collect();
    let mut words = [before, after]
        .into_iter()
        .flat_map(|side| side.split(|c: char| is_sign(c) || c.is_whitespace()))
        .filter(|word| !word.is_empty());
    let is_currency = |word: &str| {
        word.chars().all(|c| CURRENCY_SIGNS.contains(c)) || CURRENCY_WORDS.split(' ').any(|known| known == word)
    };
    if !words.all(is_currency) {
        return None;
    }
    match signs.as_str() {
        "" | "+" => Some(false),
        "-" | "−" | "–" | "()" => Some(true),
        _ => None,
    }
}

fn under_mark(text: &str, mark: Mark, negative: bool) -> Option<Decimal> {
    let (decimal, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = text.split_at(text.find(['e', 'E']).unwrap_or(text.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let mut digits = whole.to_owned();
    if let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) {
        let groups: Vec<&str> = whole.split(separator).collect();
        let (first, middle, last) = (groups[0], &groups[1..groups.len() - 1], groups[groups.len() - 1]);
        // Indian numbers have groups of two before the last three.
        let even = [3, 2]
            .iter()
            .any(|&size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size));
        let known = separator == thousands || " '’\u{a0}\u{202f}\u{2009}".contains(separator);
        if !(known && even && last.len() == 3 && exponent.is_empty()) || first.starts_with('0') {
            return None;
        }
        digits = groups.concat();
    }
    if !digits.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    format!("{}{digits}.{fraction}{exponent}", if negative { "-" } else { "" }).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_write() {
        use Evidence::*;
        use Mark::*;
        for (text, value, evidence) in [
            ("990", "990", Hundreds),
            ("-36.98", "-36.98", Only(Point)),
            ("0.123", "0.123", Only(Point)),
            ("1234.567", "1234.567", Only(Point)),
            ("$1,030.00", "1030", Only(Point)),
            ("-$5", "-5", Neither),
            ("US$ 1,234,567", "1234567", Only(Point)),
            ("(1,010.25)", "-1010.25", Only(Point)),
            ("1.010,25 €", "1010.25", Only(Comma)),
            ("1\u{202f}010,25", "1010.25", Only(Comma)),
            ("CHF 1'010.25", "1010.25", Only(Point)),
            ("1 010", "1010", Neither),
            ("110'165", "110165", MayBe32nds),
            ("110'650", "110650", Grouped),
            ("Rs.12,34,567.5", "1234567.5", Only(Point)),
            ("−0,5", "-0.5", Only(Comma)),
            ("12.5-", "-12.5", Only(Point)),
            ("$.50", "0.5", Only(Point)),
            ("2.985433820867911e-05", "0.00002985433820867911", Only(Point)),
            ("1,234E+03", "1234", Only(Comma)),
            ("1.234", "1.234", Unsure(Point)),
            ("£1.234", "1.234", Unsure(Point)),
            ("1,230", "1.23", Unsure(Comma)),
        ] {
            assert_eq!(parse(text.as_bytes()), Some(Number { value: value.parse().unwrap(), evidence }), "{text}");
        }
        assert_eq!(parse(b"1,230").unwrap().under(Point).to_string(), "1230");
    }

    #[test]
    fn refuses_everything_else() {
        let texts =
            "twelve|1.29M|5%|1,23,4|1.2.3|12 34|--1|(5|1-2|2024-01-10|10.01.2024|inf|AAPL 12|A1|1,234.5,6|1e|0x10|1 A";
        for text in texts.split('|') {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
