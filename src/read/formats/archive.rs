//! Zip files: a workbook, or one table among other files.

use std::io::{BufReader, Seek};

use anyhow::{Context, bail};
use zip::ZipArchive;

use super::workbook::{File, Workbook};
use crate::read::source::{Seekable, Source, copy_to_temporary};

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

pub fn open(name: String, file: Box<dyn Seekable>) -> anyhow::Result<Contents> {
    let mut archive = ZipArchive::new(BufReader::new(file)).context("this zip file is damaged")?;
    let marks =
        [("xl/workbook.xml", Workbook::Xlsx), ("xl/workbook.bin", Workbook::Xlsb), ("content.xml", Workbook::Ods)];
    if let Some((_, workbook)) = marks.into_iter().find(|(mark, _)| archive.index_for_name(mark).is_some()) {
        let mut file = archive.into_inner();
        file.rewind()?;
        return Ok(Contents::Workbook(workbook, file));
    }
    let members = archive.file_names_raw().map(|path| String::from_utf8_lossy(path).into_owned()).enumerate();
    let mut tables: Vec<(usize, String)> = members.filter(|(_, path)| may_be_a_table(path)).collect();
    // Vendors put a report in plain text beside the data.
    if tables.iter().any(|(_, path)| !path.to_lowercase().ends_with(".txt")) {
        tables.retain(|(_, path)| !path.to_lowercase().ends_with(".txt"));
    }
    let [(at, path)] = &tables[..] else {
        let paths: Vec<_> = tables.iter().take(40).map(|(_, path)| path).collect();
        bail!("this zip file holds {} tables {paths:?}, and only one can be read; unpack it", tables.len());
    };
    let unpacked = archive.by_index(*at).map_err(Into::into).and_then(|mut member| copy_to_temporary(&mut member));
    Ok(Contents::Table(Source::stream(name, unpacked.with_context(|| format!("cannot unpack {path:?}"))?)))
}
