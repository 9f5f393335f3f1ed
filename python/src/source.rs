//! A `Source` of `_source.py` as a table: a file that the formats open, or columns that are converted when wanted.

use std::{ops::Range, path::PathBuf, sync::Arc};

use profit_service::internals::{
    formats,
    table::{
        self, Refusal, Table,
        input::{Chunk, Emit, Heading, Job, Jobs, MAX_COLUMNS, Numbering, Sample, Values},
    },
};
use pyo3::{exceptions::PyValueError, intern, prelude::*};

use crate::{
    clock::TimeType,
    column::{Column, Typed},
};

/// A column and its place, for each one that is wanted.
pub struct Wanted {
    columns: Vec<(usize, Column)>,
    width: usize,
}

pub struct Frame {
    source: Py<PyAny>,
    pub name: String,
    pub row_count: usize,
    /// The first rows, on which the columns are judged.
    pub sample: Sample,
    pub time_types: Vec<TimeType>,
}

fn refusal(problem: String) -> Refusal {
    Refusal { table: String::new(), line: None, problem: problem.into() }
}

fn column(source: &Bound<'_, PyAny>, at: usize, row_count: usize) -> PyResult<Typed> {
    let (values, zone): (Bound<'_, PyAny>, _) =
        source.call_method1(intern!(source.py(), "buffer"), (at, row_count))?.extract()?;
    Typed::new(&values, zone)
}

impl Frame {
    pub fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = source.py();
        let name: String = source.getattr(intern!(py, "name"))?.extract()?;
        let names: Vec<Vec<String>> = source.getattr(intern!(py, "headings"))?.extract()?;
        if names.len() > MAX_COLUMNS {
            return Err(PyValueError::new_err(format!("{name}: a table is limited to {MAX_COLUMNS} columns")));
        }
        let row_count: usize = source.getattr(intern!(py, "row_count"))?.extract()?;
        let sampled_count = row_count.min(Sample::room(names.len()));
        let mut sample = Sample::default();
        let mut columns = Vec::new();
        let mut time_types = Vec::new();
        for (at, parts) in names.into_iter().enumerate() {
            let Typed { column, time_type, zone } = column(source, at, sampled_count)?;
            time_types.push(time_type);
            let values = column.values(0..sampled_count);
            let kind = values.as_ref().and_then(Values::kind);
            sample.headings.push(Heading { kind, zone, is_opaque: values.is_none(), ..Heading::new(parts) });
            columns.push(values.unwrap_or_default());
        }
        sample.add_columns(&columns, sampled_count);
        Ok(Self { source: source.clone().unbind(), name, row_count, sample, time_types })
    }

    pub fn wanted(&self, py: Python<'_>, wanted: &[bool]) -> PyResult<Wanted> {
        let places = (0..wanted.len()).filter(|&at| wanted[at]);
        let columns = places.map(|at| Ok((at, column(self.source.bind(py), at, self.row_count)?.column)));
        Ok(Wanted { columns: columns.collect::<PyResult<_>>()?, width: wanted.len() })
    }

    fn into_table(mut self) -> Table {
        let sample = std::mem::take(&mut self.sample);
        let name = self.name.clone();
        let row_count = self.row_count;
        let body = move |wanted: Vec<bool>| {
            let wanted =
                Arc::new(Python::attach(|py| self.wanted(py, &wanted)).map_err(|error| refusal(error.to_string()))?);
            let length = Chunk::rows_for(wanted.columns.len());
            let job = move |start: usize| {
                let wanted = wanted.clone();
                Ok(Box::new(move |emit: Emit<'_>| emit(wanted.chunk(start..row_count.min(start + length), 0)?)) as Job)
            };
            Ok(Box::new((0..row_count).step_by(length).map(job)) as Jobs)
        };
        Table { name, sample, body: Box::new(body), is_large: row_count > 4 * Chunk::rows_for(1), spill: None }
    }
}

impl Wanted {
    /// A row's line is its place, counted from `first_line`.
    pub fn chunk(&self, rows: Range<usize>, first_line: u64) -> table::Result<Chunk> {
        let mut columns = vec![Values::Unread; self.width];
        for (at, column) in &self.columns {
            let unreadable = || refusal(format!("the type of column {} holds no prices, times or symbols", at + 1));
            columns[*at] = column.values(rows.clone()).ok_or_else(unreadable)?;
        }
        Ok(Chunk {
            lines: Numbering::starting_at(first_line + rows.start as u64, rows.len()),
            columns,
            ..Chunk::default()
        })
    }
}

/// A source that can be opened without the interpreter.
pub enum Unopened {
    File(formats::Source),
    Frame(Frame),
}

impl Unopened {
    pub fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let path: Option<PathBuf> = source.getattr(intern!(source.py(), "path"))?.extract()?;
        let Some(path) = path else { return Frame::new(source).map(Self::Frame) };
        let named = |error: std::io::Error| {
            std::io::Error::new(error.kind(), format!("cannot open {}: {error}", path.display()))
        };
        Ok(Self::File(formats::Source::file(&path).map_err(named)?))
    }

    /// Whether reading it may take long enough for someone to press Ctrl-C.
    pub fn may_be_slow(&self) -> bool {
        !matches!(self, Self::Frame(frame) if frame.row_count < 1 << 20)
    }

    pub fn open(self, open_file: impl FnOnce(formats::Source) -> table::Result<Table>) -> table::Result<Table> {
        match self {
            Self::File(source) => open_file(source),
            Self::Frame(frame) => Ok(frame.into_table()),
        }
    }
}
