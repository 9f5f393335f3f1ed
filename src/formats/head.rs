//! Reads the start of a text, on which its format and its separator are judged.

use std::io::{BufRead, Read};

use super::{
    blocks::{MAX_ROW_BYTES, Text, count_lines},
    json, open_text, separator,
};
use crate::table::{Options, Result, has_a_price};

const FILE_HEAD_BYTES: u64 = 1 << 18;
/// A feed of text that has shown no price in this many lines is judged as it stands. One of JSON is waited for.
const MAX_FEED_LINES: usize = 200;

type Lines = Box<dyn BufRead + Send>;

/// Whole lines from the start.
pub fn of_file(mut lines: Lines) -> Result<Text> {
    let mut head = Vec::new();
    let mut has_ended = (&mut lines).take(FILE_HEAD_BYTES).read_to_end(&mut head)? < FILE_HEAD_BYTES as usize
        || (&mut lines).take(FILE_HEAD_BYTES).read_until(b'\n', &mut head)? == 0;
    // Only a second line tells JSON Lines from a document, however long the first record is.
    if !has_ended && head.starts_with(b"{") && !head.trim_ascii_end().contains(&b'\n') {
        (&mut lines).take((MAX_ROW_BYTES - head.len()) as u64).read_until(b'\n', &mut head)?;
        has_ended = (&mut lines).take(FILE_HEAD_BYTES).read_until(b'\n', &mut head)? == 0;
    }
    Ok(Text { head, first_line: 1, rest: (!has_ended).then_some(lines), is_live: false })
}

/// The lines up to the first that has a price.
pub fn of_feed(mut lines: Lines, options: &Options) -> Result<Text> {
    let mut text = Text { head: Vec::new(), first_line: 1, rest: None, is_live: true };
    let mut line_count = 0;
    loop {
        let start = text.head.len();
        if (&mut lines).take(MAX_ROW_BYTES as u64 + 1).read_until(b'\n', &mut text.head)? == 0 {
            return Ok(text);
        }
        line_count += 1;
        if !text.head.ends_with(b"\n") || is_enough(&text.head, start, options) {
            break;
        }
        if line_count >= MAX_FEED_LINES || text.head.len() > MAX_ROW_BYTES {
            if !json::begins(&text.head) || start == 0 {
                break;
            }
            // A feed may send nothing but heartbeats until its market opens.
            text.first_line += count_lines(&text.head[..start], b'\n');
            text.head.drain(..start);
            line_count = 1;
        }
    }
    Ok(Text { rest: Some(lines), ..text })
}

/// Whether `head`, whose last line begins at `start`, is enough to choose the columns or to say what is wrong.
fn is_enough(head: &[u8], start: usize, options: &Options) -> bool {
    if json::begins(head) {
        match json::is_lines(head) {
            Some(true) => {}
            Some(false) => return true,
            None => return false,
        }
    } else if !separator::holds_a_number(&head[start..]) || (start == 0 && head[0].is_ascii_alphabetic()) {
        // A first line that begins with a word may be a title, whatever numbers it has.
        return false;
    }
    let so_far = Text { head: head.into(), first_line: 1, rest: None, is_live: true };
    open_text(so_far, options).map_or(true, |table| has_a_price(&table.sample, options))
}
