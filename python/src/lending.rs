//! Borrows memory that Python owns, without a copy: NumPy's doubles, and whatever speaks Arrow's C interfaces.

use std::ptr::NonNull;

use arrow_array::{
    ArrayRef,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi},
    ffi_stream::FFI_ArrowArrayStream,
    make_array,
};
use arrow_schema::DataType;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyCapsule};

/// The doubles of a contiguous array, which lives as long as this does.
pub struct LentDoubles {
    values: NonNull<[f64]>,
    _owner: Py<PyArray1<f64>>,
}

// SAFETY: the values are only read, and the owner may be dropped on any thread.
unsafe impl Send for LentDoubles {}
// SAFETY: as above.
unsafe impl Sync for LentDoubles {}

impl LentDoubles {
    pub fn new(array: &Bound<'_, PyArray1<f64>>) -> PyResult<Self> {
        Ok(Self { values: array.try_readonly()?.as_slice()?.into(), _owner: array.clone().unbind() })
    }
}

impl AsRef<[f64]> for LentDoubles {
    fn as_ref(&self) -> &[f64] {
        // SAFETY: NumPy neither frees nor moves the values of an array to which another reference is held.
        unsafe { self.values.as_ref() }
    }
}

fn unreadable(problem: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the Arrow data cannot be read: {problem}"))
}

fn import(array: FFI_ArrowArray, schema: &FFI_ArrowSchema) -> PyResult<ArrayRef> {
    // SAFETY: both come from one producer, which answers for their agreeing with the interface.
    unsafe { from_ffi(array, schema) }.map(make_array).map_err(unreadable)
}

/// The type and the chunks of a column, or of a frame, whose type is then a struct.
pub fn arrow_chunks(data: &Bound<'_, PyAny>) -> PyResult<(DataType, Vec<ArrayRef>)> {
    if !data.hasattr("__arrow_c_stream__")? {
        let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
            data.call_method0("__arrow_c_array__")?.extract()?;
        // SAFETY: a capsule of this name holds this struct, and the capsule outlives the borrow.
        let schema = unsafe { schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>().as_ref() };
        // SAFETY: a capsule of this name holds this struct, and its consumer may move that out.
        let array = unsafe { FFI_ArrowArray::from_raw(array.pointer_checked(Some(c"arrow_array"))?.cast().as_ptr()) };
        return import(array, schema).map(|array| (array.data_type().clone(), vec![array]));
    }
    let capsule = data.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds this struct, and its consumer may move that out.
    let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
    let (Some(get_schema), Some(get_next), Some(_)) = (stream.get_schema(), stream.get_next(), stream.release()) else {
        return Err(unreadable("it has been read already"));
    };
    let check = |code| if code == 0 { Ok(()) } else { Err(unreadable(std::io::Error::from_raw_os_error(code))) };
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the stream has not been released, and this is its own function.
    check(unsafe { get_schema(&mut stream, &mut schema) })?;
    let mut chunks = Vec::new();
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: as above.
        check(unsafe { get_next(&mut stream, &mut array) })?;
        if array.is_released() {
            return Ok((DataType::try_from(&schema).map_err(unreadable)?, chunks));
        }
        chunks.push(import(array, &schema)?);
    }
}
