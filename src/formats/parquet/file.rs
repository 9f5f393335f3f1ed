//! Gives the Parquet crate a file that several threads can read.

use std::{
    io::{self, BufReader, Read, Seek, SeekFrom},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use parquet::{
    errors::ParquetError,
    file::reader::{ChunkReader, Length},
};

use crate::formats::source::Seekable;

/// A position in a shared file. The crate's own reader for files shares one position among all its users.
#[derive(Clone)]
pub struct SharedFile {
    file: Arc<Mutex<Box<dyn Seekable>>>,
    length: u64,
    position: u64,
}

impl SharedFile {
    pub fn new(mut file: Box<dyn Seekable>) -> io::Result<Self> {
        Ok(Self { length: file.seek(SeekFrom::End(0))?, file: Arc::new(Mutex::new(file)), position: 0 })
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().expect("nothing panics under this lock");
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, position: u64, length: usize) -> Result<Bytes, ParquetError> {
        if position.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF("a part of the Parquet file lies past its end".into()));
        }
        let mut bytes = vec![0; length];
        Self { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
