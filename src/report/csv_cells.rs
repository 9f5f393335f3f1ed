//! What the CSV outputs share.

use std::borrow::Cow;

/// A spreadsheet would run text that begins like a formula, so it gets a leading apostrophe.
pub fn as_text(text: &[u8]) -> Cow<'_, [u8]> {
    match text {
        [b'-', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => text.into(),
        [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r', ..] => [b"'", text].concat().into(),
        _ => text.into(),
    }
}

/// Those of `names` whose condition holds.
pub fn heading(names: impl IntoIterator<Item = (&'static str, bool)>) -> impl Iterator<Item = &'static str> {
    names.into_iter().filter(|&(_, present)| present).flat_map(|(names, _)| names.split(','))
}
