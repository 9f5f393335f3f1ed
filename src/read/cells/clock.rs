//! Times of day, with their zones.

use super::units::{HOUR, SECOND};

/// Abbreviations that exports use, with hours east of UTC. Any other leaves a time without a zone.
const ZONES: [(&str, i128); 17] = [
    ("Z", 0),
    ("UTC", 0),
    ("GMT", 0),
    ("BST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
];

pub struct Clock<'a> {
    /// Since midnight, in UTC where there is a zone.
    pub nanoseconds: i128,
    pub zoned: bool,
    /// What follows, which can only be part of the date.
    pub rest: &'a [u8],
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
    let decimals = if skip(&mut text, b".,:") { fraction(&mut text) } else { 0 };
    let nanoseconds = since_midnight(hours, minutes, seconds, decimals)?;
    match text {
        b"" | b"Z" => Some(Clock { nanoseconds, zoned: !text.is_empty(), rest: b"" }),
        _ => with_suffix(nanoseconds, hours, text),
    }
}

/// Reads AM or PM, a zone's name and an offset, each if present.
fn with_suffix(mut nanoseconds: i128, hours: i64, text: &[u8]) -> Option<Clock<'_>> {
    let mut text = str::from_utf8(text).ok()?.split(['(', '[']).next()?.trim();
    let mut zone = None;
    while let Some(word) =
        text.split(|c: char| !c.is_ascii_alphabetic() && !"./_".contains(c)).next().filter(|word| !word.is_empty())
    {
        match word.replace('.', "").to_ascii_uppercase().as_str() {
            "AM" => nanoseconds -= if hours == 12 { 12 * HOUR } else { 0 },
            "PM" => nanoseconds += if hours < 12 { 12 * HOUR } else { 0 },
            name => match ZONES.iter().find(|(known, _)| *known == name) {
                Some((_, hours)) => zone = Some(hours * HOUR),
                None if word.len() <= 4 && word == name || word.contains('/') || word == "Uhr" => {}
                None => break,
            },
        }
        text = text[word.len()..].trim_start();
    }
    let mut rest = text.as_bytes();
    if skip(&mut rest, b"+-") {
        let hours = small_number(&mut rest)?;
        skip(&mut rest, b":");
        let offset = since_midnight(hours, small_number(&mut rest).unwrap_or(0), 0, 0)?;
        zone = Some(if text.starts_with('-') { -offset } else { offset });
    }
    let rest = rest.trim_ascii();
    // Go prints the zone's name after its offset.
    let rest = if rest.iter().any(u8::is_ascii_digit) || zone.is_none() { rest } else { b"" };
    Some(Clock { nanoseconds: nanoseconds - zone.unwrap_or(0), zoned: zone.is_some(), rest })
}

/// `hhmm`, `hhmmss` or `hhmmssfff`, where the hour may lack its leading zero.
pub fn compact(text: &[u8]) -> Option<i128> {
    let width = [4, 6, 9].into_iter().find(|&width| text.len() <= width).filter(|_| !text.is_empty())?;
    let padded = format!("{:0>width$}", str::from_utf8(text).ok()?);
    let text = &mut padded.as_bytes();
    let (hours, minutes) = (small_number(text)?, small_number(text)?);
    since_midnight(hours, minutes, small_number(text).unwrap_or(0), fraction(text)).filter(|_| text.is_empty())
}
