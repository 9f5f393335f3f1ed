//! Zip files: a workbook, or one table among other files.

use std::io::{BufReader, Read, Seek};

use zip::{ZipArchive, result::ZipResult};

use super::{
    separator::holds_a_number,
    source::{Seekable, Source, copy_to_temporary},
    text,
    workbook::{File, Workbook},
};
use crate::table::{Result, refusal};

/// A member in plain text is judged by this much of it, and only if the archive has few.
const JUDGED_BYTES: u64 = 4096;
const MAX_LISTED: usize = 40;
/// What is packed beside tables, and is none itself.
const OTHER_NAMES: [&str; 5] = ["readme", "license", "licence", "notice", "checksum"];
const OTHER_ENDINGS: [&str; 6] = [".md", ".pdf", ".html", ".png", ".sha256", ".md5"];

pub enum Contents {
    Workbook(Workbook, File),
    Table(Source),
}

fn may_be_a_table(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_other = OTHER_NAMES.iter().any(|other| name.starts_with(other))
        || OTHER_ENDINGS.iter().any(|ending| name.ends_with(ending));
    !(name.is_empty() || name.starts_with('.') || is_other)
}

pub fn open(name: String, file: Box<dyn Seekable>) -> Result<Contents> {
    let mut archive = ZipArchive::new(BufReader::new(file))
        .map_err(|error| refusal!(format!("this zip file is damaged: {error}")))?;
    let marks =
        [("xl/workbook.xml", Workbook::Xlsx), ("xl/workbook.bin", Workbook::Xlsb), ("content.xml", Workbook::Ods)];
    if let Some((_, workbook)) = marks.into_iter().find(|(mark, _)| archive.index_for_name(mark).is_some()) {
        let mut file = archive.into_inner();
        file.rewind()?;
        return Ok(Contents::Workbook(workbook, file));
    }
    let members = archive.file_names_raw().map(|path| String::from_utf8_lossy(path).into_owned()).enumerate();
    let mut tables: Vec<(usize, String)> = members.filter(|(_, path)| may_be_a_table(path)).collect();
    if (2..=MAX_LISTED).contains(&tables.len()) {
        tables.retain(|(at, path)| {
            !path.to_lowercase().ends_with(".txt") || !is_prose(&mut archive, *at).unwrap_or(false)
        });
    }
    let [(at, path)] = &tables[..] else {
        let paths = Vec::from_iter(tables.iter().take(MAX_LISTED).map(|(_, path)| path));
        return Err(refusal!(format!(
            "this zip file holds {} tables {paths:?}, and only one can be read; unpack it",
            tables.len()
        )));
    };
    let unpacked = archive.by_index(*at).map_err(Into::into).and_then(|mut member| copy_to_temporary(&mut member));
    let unpacked = unpacked.map_err(|error| refusal!(format!("cannot unpack {path:?}: {error}")))?;
    Ok(Contents::Table(Source::stream(name, unpacked)))
}

/// A report in plain text may lie beside the data, and the data may be plain text too.
fn is_prose(archive: &mut ZipArchive<File>, member: usize) -> ZipResult<bool> {
    let mut start = Vec::new();
    text::decode(archive.by_index(member)?, None).take(JUDGED_BYTES).read_to_end(&mut start)?;
    let lines = start.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    Ok(2 * lines.clone().filter(|line| holds_a_number(line)).count() < lines.count().max(1))
}
