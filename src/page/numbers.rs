//! Numbers rounded for people. Programs get them exact, from the API or as JSON.

use crate::model::Decimal;

/// Plain digits with a comma between thousands.
pub fn grouped(plain: &str) -> String {
    let start = usize::from(plain.starts_with('-'));
    let end = plain.find(['.', 'e']).unwrap_or(plain.len());
    let with_comma = |(at, digit): (usize, char)| {
        (at > start && at < end && (end - at).is_multiple_of(3)).then_some(',').into_iter().chain([digit])
    };
    plain.char_indices().flat_map(with_comma).collect()
}

/// Whole from 10,000 on, in hundredths from 1 on, and with up to three digits below that.
pub fn amount(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 | 10_000.0.. => 0,
        1.0.. => 2,
        small => (2.0 - small.log10().floor()).min(20.0) as usize,
    };
    let plain = format!("{:.decimals$}", value + 0.0);
    let hundredths_end = plain.len() - decimals.saturating_sub(2);
    grouped(&plain[..plain.trim_end_matches('0').len().max(hundredths_end)])
}

pub fn money(value: Decimal) -> String {
    amount(value.to_double())
}

/// With a plus sign on a gain.
pub fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, amount(value))
}

pub fn count(count: u64) -> String {
    grouped(&count.to_string())
}

pub fn percentage(share: f64) -> String {
    grouped(&format!("{:.1}", (1000.0 * share).round() / 10.0 + 0.0)) + "%"
}

/// It has enough digits to show on which side of 0.025 and 0.05 it lies.
pub fn p_value(p_value: f64) -> String {
    let decimals = match p_value {
        ..0.001 | 0.0245..0.0255 | 0.0495..0.0505 => 4,
        ..0.1 => 3,
        _ => 2,
    };
    format!("{p_value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_keep_the_digits_that_people_read() {
        let amounts = [-1234567.8, -123.456, 1264.804, 0.00012345, 0.1, -0.0].map(amount);
        assert_eq!(amounts, ["-1,234,568", "-123.46", "1,264.80", "0.000123", "0.10", "0"]);
        assert_eq!([0.0001, 0.0503, 0.0312, 0.5].map(p_value), ["0.0001", "0.0503", "0.031", "0.50"]);
    }
}
