//! Times of day, with their zones.

use jiff::tz::{Offset, TimeZone};

use super::{
    units::{HOUR, SECOND},
    zone::Abbreviations,
};

pub struct Clock<'a> {
    /// Since midnight.
    pub nanoseconds: i128,
    /// What follows the digits.
    pub suffix: &'a [u8],
}

/// What follows the digits of a time. It is mostly the same in every row.
#[derive(Clone, Debug, Default)]
pub struct Suffix {
    is_afternoon: Option<bool>,
    pub zone: Option<TimeZone>,
    /// The zone that it names, even if an offset beside the name is what counts.
    pub named_zone: Option<TimeZone>,
    /// Whether it has a word that looks like a zone, and is none that we know.
    pub has_unknown_zone: bool,
    /// What is left, which can only be part of the date.
    pub rest: Vec<u8>,
}

/// Takes one or two digits.
#[inline(always)]
fn small_number(text: &mut &[u8]) -> Option<i64> {
    let (value, rest) = match **text {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9', ref rest @ ..] => ((tens - b'0') * 10 + (ones - b'0'), rest),
        [ones @ b'0'..=b'9', ref rest @ ..] => (ones - b'0', rest),
        _ => return None,
    };
    *text = rest;
    Some(value.into())
}

#[inline(always)]
fn skip(text: &mut &[u8], any_of: &[u8]) -> bool {
    text.first().is_some_and(|byte| any_of.contains(byte)) && text.split_off_first().is_some()
}

/// Takes decimals of a second, as nanoseconds.
#[inline(always)]
fn fraction(text: &mut &[u8]) -> i64 {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let kept = &text[..count.min(9)];
    *text = &text[count..];
    kept.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')) * 10_i64.pow(9 - kept.len() as u32)
}

#[inline(always)]
fn since_midnight(hours: i64, minutes: i64, seconds: i64, nanoseconds: i64) -> Option<i128> {
    let total = (hours * 3600 + minutes * 60 + seconds) * SECOND as i64 + nanoseconds;
    (hours <= 24 && minutes < 60 && seconds <= 60).then_some(total.into())
}

/// `text` starts with the hour.
#[inline(always)]
pub fn parse(mut text: &[u8]) -> Option<Clock<'_>> {
    let hours = small_number(&mut text).filter(|_| skip(&mut text, b":"))?;
    let minutes = small_number(&mut text)?;
    let seconds = if skip(&mut text, b":") { small_number(&mut text)? } else { 0 };
    let has_decimals = !text.get(1).is_some_and(u8::is_ascii_alphabetic) && skip(&mut text, b".,:");
    let decimals = if has_decimals { fraction(&mut text) } else { 0 };
    Some(Clock { nanoseconds: since_midnight(hours, minutes, seconds, decimals)?, suffix: text })
}

impl Suffix {
    /// Reads AM or PM, a zone's name and an offset, each if present.
    pub fn parse(text: &[u8], abbreviations: &Abbreviations) -> Option<Self> {
        let mut parts = str::from_utf8(text).ok()?.split(['(', '[', ')', ']']);
        let mut text = parts.next()?.trim();
        let bracketed = parts.next().and_then(|name| abbreviations.zone(name));
        let mut suffix = Self { zone: bracketed, ..Self::default() };
        while let Some(word) =
            text.split(|c: char| !c.is_ascii_alphabetic() && !"./_".contains(c)).next().filter(|word| !word.is_empty())
        {
            // Such names as America/Port-au-Prince and Etc/GMT+5 go on past the letters.
            let word = if word.contains('/') {
                text.split(|c: char| !c.is_ascii_alphanumeric() && !"/_+-".contains(c))
                    .next()
                    .filter(|name| !name.is_empty())?
            } else {
                word
            };
            match (word.replace('.', "").to_ascii_uppercase().as_str(), abbreviations.zone(word)) {
                ("AM", _) => suffix.is_afternoon = Some(false),
                ("PM", _) => suffix.is_afternoon = Some(true),
                ("UHR", _) => {}
                (_, Some(zone)) => suffix.zone = Some(zone),
                (name, None) if word.len() <= 4 && word == name || word.contains('/') => suffix.has_unknown_zone = true,
                _ => break,
            }
            text = text[word.len()..].trim_start();
        }
        suffix.named_zone = suffix.zone.clone().filter(|zone| zone.to_fixed_offset().is_err());
        let mut rest = text.as_bytes();
        if skip(&mut rest, b"+-") {
            let hours = small_number(&mut rest)?;
            skip(&mut rest, b":");
            let seconds = (since_midnight(hours, small_number(&mut rest).unwrap_or(0), 0, 0)? / SECOND) as i32;
            suffix.zone = Some(TimeZone::fixed(
                Offset::from_seconds(if text.starts_with('-') { -seconds } else { seconds }).ok()?,
            ));
        }
        // Go prints the zone's name after its offset.
        if rest.iter().any(u8::is_ascii_digit) || suffix.zone.is_none() {
            suffix.rest = rest.trim_ascii().into();
        }
        Some(suffix)
    }

    /// A time of day on the 24-hour clock.
    #[inline(always)]
    pub fn apply(&self, nanoseconds: i128) -> i128 {
        match self.is_afternoon {
            Some(false) if nanoseconds / HOUR == 12 => nanoseconds - 12 * HOUR,
            Some(true) if nanoseconds < 12 * HOUR => nanoseconds + 12 * HOUR,
            _ => nanoseconds,
        }
    }
}

/// `hhmm`, `hhmmss` or `hhmmssfff`, where the hour may lack its leading zero.
pub fn compact(text: &[u8]) -> Option<i128> {
    let width = [4, 6, 9].into_iter().find(|&width| text.len() <= width).filter(|_| !text.is_empty())?;
    let padded = format!("{:0>width$}", str::from_utf8(text).ok()?);
    let text = &mut padded.as_bytes();
    let (hours, minutes) = (small_number(text)?, small_number(text)?);
    since_midnight(hours, minutes, small_number(text).unwrap_or(0), fraction(text)).filter(|_| text.is_empty())
}
