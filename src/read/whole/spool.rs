//! Keeps batches until the whole file has been read: the first in memory, and the rest in a temporary file.

use std::{
    cell::RefCell,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use anyhow::Context;

use crate::read::batch::{Batch, TimeForm};

const IN_MEMORY_BYTES: usize = 64 << 20;

enum Packed {
    InMemory(Box<[u8]>),
    InFile { offset: u64, length: usize },
}

/// A batch in the spool.
pub struct Parked {
    /// Its place among its series' rows.
    pub rows: Range<usize>,
    values: Packed,
    /// Lines and times. They are most of the bytes, and solving does not need them.
    places: Packed,
    time_form: TimeForm,
}

impl Parked {
    /// The rows in a list of consecutive batches.
    pub fn row_count(list: &[Self]) -> usize {
        list.last().map_or(0, |last| last.rows.end)
    }
}

#[derive(Default)]
pub struct Spool {
    memory_bytes: usize,
    file: Option<RefCell<File>>,
}

impl Spool {
    /// Adds `batch` to a list of consecutive batches.
    pub fn park(&mut self, batch: &Batch, list: &mut Vec<Parked>) -> anyhow::Result<()> {
        let first_row = Parked::row_count(list);
        let [values, places] = [batch.pack_values(), batch.pack_places()]
            .map(|bytes| self.put(bytes).context("cannot write a temporary file; set TMPDIR"));
        list.push(Parked {
            rows: first_row..first_row + batch.len(),
            values: values?,
            places: places?,
            time_form: batch.times.form,
        });
        Ok(())
    }

    /// Only the prices and the extras.
    pub fn fetch_values(&self, parked: &Parked) -> io::Result<Batch> {
        let mut batch = Batch::default();
        self.read(&parked.values, &mut |bytes| batch.unpack_values(bytes))?;
        Ok(batch)
    }

    pub fn fetch(&self, parked: &Parked) -> io::Result<Batch> {
        let mut batch = self.fetch_values(parked)?;
        self.read(&parked.places, &mut |bytes| batch.unpack_places(bytes, parked.time_form))?;
        Ok(batch)
    }

    fn put(&mut self, bytes: Vec<u8>) -> io::Result<Packed> {
        if self.memory_bytes + bytes.len() <= IN_MEMORY_BYTES {
            self.memory_bytes += bytes.len();
            return Ok(Packed::InMemory(bytes[..].into()));
        }
        let file = match &mut self.file {
            Some(file) => file.get_mut(),
            none => none.insert(tempfile::tempfile()?.into()).get_mut(),
        };
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes).map(|()| Packed::InFile { offset, length: bytes.len() })
    }

    fn read(&self, packed: &Packed, unpack: &mut dyn FnMut(&[u8]) -> Option<()>) -> io::Result<()> {
        let unpacked = match *packed {
            Packed::InMemory(ref bytes) => unpack(bytes),
            Packed::InFile { offset, length } => {
                let (mut file, mut bytes) = (self.file.as_ref().expect("it was written").borrow_mut(), vec![0; length]);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                unpack(&bytes)
            }
        };
        unpacked.ok_or_else(|| io::Error::other("a temporary file was changed while it was in use"))
    }
}
