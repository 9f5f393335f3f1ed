//! Steps through JSON without building it, so that memory does not follow the number of values.

use std::borrow::Cow;

use memchr::{memchr2, memmem};
use serde_json::{Deserializer, value::RawValue};

use crate::formats::blocks::count_lines;

/// Where the string that opens at `quote` ends, or `None` if it is still open.
fn string_end(bytes: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        at += memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The bytes as text that a JSON parser accepts, if they were JSON at all. Python writes a bare NaN for a missing value,
/// which becomes a string of the same length that means the same.
pub fn to_text(mut bytes: Vec<u8>) -> String {
    let mut at = if memmem::find(&bytes, b"NaN").is_some() { 0 } else { bytes.len() };
    while let Some(found) = memchr2(b'"', b'N', &bytes[at..]).map(|offset| at + offset) {
        at = match &mut bytes[found..] {
            [b'"', ..] => string_end(&bytes, found).unwrap_or(bytes.len()),
            rest @ [b'N', b'a', b'N', ..] => {
                rest[..3].copy_from_slice(b"\"-\"");
                found + 3
            }
            _ => found + 1,
        };
    }
    String::from_utf8(bytes).unwrap_or_else(|stray| String::from_utf8_lossy(stray.as_bytes()).into_owned())
}

/// In the inside of a list, the place after the last comma between two of its values.
pub fn last_value_end(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth, mut found) = (0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        at = match byte {
            b'"' => string_end(bytes, at).unwrap_or(bytes.len()),
            _ => at + 1,
        };
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 0 => break,
            b']' | b'}' => depth -= 1,
            b',' if depth == 0 => found = Some(at),
            _ => {}
        }
    }
    found
}

/// Checks the value at the start of `text`, and takes it off.
pub fn take_value<'a>(text: &mut &'a str) -> serde_json::Result<&'a str> {
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    *text = &text[values.byte_offset()..];
    Ok(value.get())
}

/// The values in a list that has been checked. For an object, keys and values take turns. Anything else has none.
pub fn items(container: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = container.strip_prefix(['[', '{']).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
        if rest.starts_with([']', '}']) { None } else { take_value(&mut rest).ok() }
    })
}

/// The keys, still in their quotes, and the values of an object that has been checked.
pub fn members(object: &str) -> impl Iterator<Item = (&str, &str)> + Clone {
    let mut items = items(if object.starts_with('{') { object } else { "" });
    std::iter::from_fn(move || items.next().zip(items.next()))
}

pub fn is_nested(value: &str) -> bool {
    value.starts_with(['[', '{'])
}

/// A string's content, or any other value as it is written.
pub fn unquoted(value: &str) -> Cow<'_, str> {
    match value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(content) if content.contains('\\') => {
            serde_json::from_str::<String>(value).map_or(content.into(), Cow::Owned)
        }
        content => content.unwrap_or(value).into(),
    }
}

/// Finds the lines of values that are taken from one text in order.
pub struct LineCounter<'a> {
    uncounted: &'a str,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a str, first_line: u64) -> Self {
        Self { uncounted: text, line: first_line }
    }

    pub fn line_of(&mut self, value: &str) -> u64 {
        let (passed, rest) =
            self.uncounted.split_at(value.as_ptr().addr().saturating_sub(self.uncounted.as_ptr().addr()));
        (self.uncounted, self.line) = (rest, self.line + count_lines(passed.as_bytes(), b'\n'));
        self.line
    }
}
