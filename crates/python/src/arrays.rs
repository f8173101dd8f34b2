//! NumPy arrays in and out, through the buffer protocol.

use ndarray::{ArrayView, Dimension, IxDyn};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::worker::Refusal;

/// A C-contiguous array that Python owns. It stays alive and in place while this exists.
pub(crate) struct Borrowed<T>(PyBuffer<T>);

impl<T: Element> FromPyObject<'_, '_> for Borrowed<T> {
    type Error = PyErr;

    fn extract(array: pyo3::Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::get(&array)?;
        match buffer.is_c_contiguous() {
            true => Ok(Self(buffer)),
            false => Err(PyValueError::new_err("the array must be C-contiguous")),
        }
    }
}

impl<T: Element> Borrowed<T> {
    /// The values, without a copy.
    #[allow(unsafe_code)]
    pub fn view<D: Dimension>(&self) -> Result<ArrayView<'_, T, D>, Refusal> {
        let values = match self.0.item_count() {
            0 => &[],
            // SAFETY: `PyBuffer::get` checked the type and alignment, `extract` the contiguity, and
            // the buffer pins the memory. As with NumPy's own routines, no other Python thread may
            // write to an array during a call that reads it.
            count => unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast::<T>(), count) },
        };
        Ok(ArrayView::from_shape(IxDyn(self.0.shape()), values)?.into_dimensionality()?)
    }
}

/// A number that NumPy knows.
pub(crate) trait Number: Copy {
    const DTYPE: &'static str;

    fn write(self, bytes: &mut [u8]);
}

macro_rules! numbers {
    ($($number:ty => $dtype:literal),*) => {$(
        impl Number for $number {
            const DTYPE: &'static str = $dtype;

            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}
numbers!(f32 => "float32", f64 => "float64", usize => "uintp");

impl Number for bool {
    const DTYPE: &'static str = "bool";

    fn write(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}

/// A new, writable NumPy array of `shape`, filled in row order.
pub(crate) fn to_numpy<'py, 'a, T: Number + 'a>(
    py: Python<'py>,
    shape: &[usize],
    values: impl IntoIterator<Item = &'a T>,
) -> PyResult<Bound<'py, PyAny>> {
    let length = shape.iter().product::<usize>() * size_of::<T>();
    let bytes = PyByteArray::new_with(py, length, |bytes| {
        for (place, value) in bytes.chunks_exact_mut(size_of::<T>()).zip(values) {
            value.write(place);
        }
        Ok(())
    })?;
    py.import("numpy")?
        .call_method1("ndarray", (shape.to_vec(), T::DTYPE, bytes))
}
