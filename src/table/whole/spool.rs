//! Keeps batches until the whole table has been read: the first in memory, and the rest in a temporary file.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    sync::{Arc, Mutex},
};

use crate::table::{
    Result,
    batch::{Batch, TimeForm},
    refusal,
};

const IN_MEMORY_BYTES: usize = 64 << 20;

#[derive(Clone)]
enum Packed {
    InMemory(Arc<[u8]>),
    InFile { offset: u64, length: usize },
}

#[derive(Clone)]
enum Contents {
    AsItCame(Arc<Batch>),
    /// Lines and times are most of the bytes, and solving needs only the values.
    Packed {
        values: Packed,
        places: Packed,
        time_form: TimeForm,
    },
}

/// A batch in the spool.
#[derive(Clone)]
pub struct Parked {
    /// Its place among its series' rows.
    pub rows: Range<usize>,
    contents: Contents,
}

/// Consecutive batches, none of them empty.
#[derive(Clone, Default)]
pub struct Batches(Vec<Parked>);

impl Batches {
    pub fn row_count(&self) -> usize {
        self.0.last().map_or(0, |last| last.rows.end)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Parked> {
        self.0.iter()
    }

    /// The one that holds `row`.
    pub fn around(&self, row: usize) -> &Parked {
        &self.0[self.0.partition_point(|parked| parked.rows.end <= row)]
    }

    /// Adds a batch that is parked already.
    pub fn push(&mut self, parked: Parked) {
        let start = self.row_count();
        self.0.push(Parked { rows: start..start + parked.rows.len(), ..parked });
    }

    pub fn into_list(self) -> Vec<Parked> {
        self.0
    }
}

pub struct Spool {
    /// Without a way to make a file, batches are kept as they come.
    spill: Option<fn() -> io::Result<File>>,
    memory_bytes: usize,
    file: Option<Mutex<File>>,
}

impl Spool {
    pub fn new(spill: Option<fn() -> io::Result<File>>) -> Self {
        Self { spill, memory_bytes: 0, file: None }
    }

    /// Adds `batch` to `list`, unless it is empty.
    pub fn park(&mut self, batch: Arc<Batch>, list: &mut Batches) -> Result<()> {
        let rows = 0..batch.len();
        let contents = match self.spill {
            _ if rows.is_empty() => return Ok(()),
            None => Contents::AsItCame(batch),
            Some(spill) => {
                let mut put = |bytes| {
                    self.put(bytes, spill)
                        .map_err(|error| refusal!(format!("cannot write a temporary file: {error}; set TMPDIR")))
                };
                Contents::Packed {
                    values: put(batch.pack_values())?,
                    places: put(batch.pack_places())?,
                    time_form: batch.times.form,
                }
            }
        };
        list.push(Parked { rows, contents });
        Ok(())
    }

    /// Makes the room of a batch free for others.
    pub fn discard(&mut self, parked: Parked) {
        let Contents::Packed { values, places, .. } = parked.contents else { return };
        for packed in [values, places] {
            if let Packed::InMemory(bytes) = packed {
                self.memory_bytes -= bytes.len();
            }
        }
    }

    /// It may have only the lines, the prices and the extras.
    pub fn fetch_values(&self, parked: &Parked) -> Result<Arc<Batch>> {
        self.unpack(parked, false)
    }

    pub fn fetch(&self, parked: &Parked) -> Result<Arc<Batch>> {
        self.unpack(parked, true)
    }

    fn unpack(&self, parked: &Parked, with_places: bool) -> Result<Arc<Batch>> {
        let (values, places, time_form) = match &parked.contents {
            Contents::AsItCame(batch) => return Ok(batch.clone()),
            Contents::Packed { values, places, time_form } => (values, places, *time_form),
        };
        let mut batch = Batch::default();
        self.read(values, &mut |bytes| batch.unpack_values(bytes))?;
        if with_places {
            self.read(places, &mut |bytes| batch.unpack_places(bytes, time_form))?;
        }
        Ok(batch.into())
    }

    fn put(&mut self, bytes: Vec<u8>, spill: fn() -> io::Result<File>) -> io::Result<Packed> {
        if self.memory_bytes + bytes.len() <= IN_MEMORY_BYTES {
            self.memory_bytes += bytes.len();
            return Ok(Packed::InMemory(bytes.into()));
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(spill()?.into()),
        };
        let file = file.get_mut().expect("nothing panics under this lock");
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(&bytes).map(|()| Packed::InFile { offset, length: bytes.len() })
    }

    fn read(&self, packed: &Packed, unpack: &mut dyn FnMut(&[u8]) -> Option<()>) -> Result<()> {
        let unpacked = match *packed {
            Packed::InMemory(ref bytes) => unpack(bytes),
            Packed::InFile { offset, length } => {
                let mut bytes = vec![0; length];
                let mut file =
                    self.file.as_ref().expect("it was written").lock().expect("nothing panics under this lock");
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                drop(file);
                unpack(&bytes)
            }
        };
        unpacked.ok_or_else(|| refusal!("a temporary file was changed while it was in use"))
    }
}
