//! How delimited text is split into rows and cells.

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};
use memchr::{memchr, memrchr};

/// No text has this byte, so as a separator it makes each line one field.
pub const NONE: u8 = 0;
/// A run of blanks.
pub const BLANKS: u8 = b' ';

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    pub row_end: u8,
}

impl Dialect {
    /// Rows end in a carriage return only where `head` has no line feed. Before a line feed it is trimmed as padding.
    pub fn new(separator: u8, head: &[u8]) -> Self {
        Self { separator, row_end: if head.contains(&b'\r') && !head.contains(&b'\n') { b'\r' } else { b'\n' } }
    }

    pub fn reader<R: std::io::Read>(self, text: R) -> Reader<R> {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).terminator(Terminator::Any(self.row_end));
        builder.delimiter(self.separator).from_reader(text)
    }

    /// Drops the empty fields between consecutive blanks.
    #[inline(always)]
    pub fn tidy(self, row: &mut ByteRecord) {
        #[inline(never)]
        fn filled(row: &ByteRecord) -> ByteRecord {
            row.iter().filter(|cell| !cell.trim_ascii().is_empty()).collect()
        }
        if self.separator == BLANKS {
            *row = filled(row);
        }
    }

    /// Where the last whole row of `text` ends. As for the reader, only a quote at the start of a cell opens one.
    pub fn last_row_end(self, text: &[u8]) -> Option<usize> {
        let (mut at, mut found) = (0, None);
        loop {
            let quote = memchr(b'"', &text[at..]).map(|offset| at + offset);
            found =
                memrchr(self.row_end, &text[at..quote.unwrap_or(text.len())]).map(|offset| at + offset + 1).or(found);
            let Some(quote) = quote else { return found };
            let mut is_open = quote == 0 || [self.separator, self.row_end].contains(&text[quote - 1]);
            at = quote + 1;
            while is_open {
                let Some(offset) = memchr(b'"', &text[at..]) else { return found };
                // Two quotes in a row stand for one, and leave the cell open.
                is_open = text.get(at + offset + 1) == Some(&b'"');
                at += offset + 1 + usize::from(is_open);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_at_a_row_end_never_changes_the_rows() {
        let (mut random, dialect) = (fastrand::Rng::with_seed(1), Dialect { separator: b',', row_end: b'\n' });
        let rows = |text: &[u8]| dialect.reader(text).into_byte_records().map(Result::unwrap).collect::<Vec<_>>();
        let mut cuts = 0;
        for _ in 0..600 {
            let text: Vec<u8> = (0..random.usize(0..24)).map(|_| b"a\",\n"[random.usize(..4)]).collect();
            let Some(end) = dialect.last_row_end(&text[..random.usize(0..=text.len())]) else { continue };
            assert_eq!([rows(&text[..end]), rows(&text[end..])].concat(), rows(&text), "{}", text.escape_ascii());
            cuts += 1;
        }
        assert!(cuts > 200, "only {cuts} texts were cut");
    }
}
