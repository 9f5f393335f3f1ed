//! The zones of a file's columns of times.
//!
//! Parquet's own types have none. Writers that use Arrow keep them in the file's metadata, in Arrow's schema. That is a
//! FlatBuffer, and the few steps to a zone need no library.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use parquet::file::metadata::FileMetaData;

use crate::table::input::MAX_COLUMNS;

// The numbers of fields in Arrow's Message.fbs and Schema.fbs.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const TIMESTAMP_ZONE: usize = 1;
const TIMESTAMP_TAG: u8 = 10;
/// No name of a column or a zone that matters is longer.
const MAX_NAME_BYTES: usize = 256;

/// By the column's name.
pub fn of(file: &FileMetaData) -> HashMap<String, String> {
    let entry = file.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "ARROW:schema");
    let bytes = entry.and_then(|entry| BASE64_STANDARD.decode(entry.value.as_ref()?).ok()).unwrap_or_default();
    // The message follows a marker and its length.
    let message = Place { bytes: bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..).unwrap_or_default(), at: 0 };
    let Some(fields) = message.follow().and_then(|message| message.child(MESSAGE_HEADER)?.child(SCHEMA_FIELDS)) else {
        return HashMap::new();
    };
    let zone = |number: usize| {
        let field = fields.after(4 + 4 * number).follow()?;
        field.field(FIELD_TYPE_TAG).filter(|tag| tag.read() == Some([TIMESTAMP_TAG]))?;
        Some((field.child(FIELD_NAME)?.text()?, field.child(FIELD_TYPE)?.child(TIMESTAMP_ZONE)?.text()?))
    };
    (0..fields.number().unwrap_or(0).min(MAX_COLUMNS)).filter_map(zone).collect()
}

#[derive(Clone, Copy)]
struct Place<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Place<'_> {
    fn after(self, count: usize) -> Self {
        Self { at: self.at.saturating_add(count), ..self }
    }

    fn read<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn number(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.read()?) as usize)
    }

    /// Where the offset that stands here leads.
    fn follow(self) -> Option<Self> {
        Some(self.after(self.number()?))
    }

    /// A field of the table that begins here. The table points back to a list of where its fields are.
    fn field(self, number: usize) -> Option<Self> {
        let list = Self { at: self.at.checked_add_signed(-(i32::from_le_bytes(self.read()?) as isize))?, ..self };
        let entry = |at: usize| list.after(at).read().map(u16::from_le_bytes).map(usize::from);
        let at = 4 + 2 * number;
        entry(at).filter(|&offset| offset > 0 && Some(at) < entry(0)).map(|offset| self.after(offset))
    }

    fn child(self, number: usize) -> Option<Self> {
        self.field(number)?.follow()
    }

    fn text(self) -> Option<String> {
        let length = self.number().filter(|&length| length <= MAX_NAME_BYTES)?;
        String::from_utf8(self.bytes.get(self.at + 4..)?.get(..length)?.into()).ok()
    }
}
