//! NumPy arrays, read by blocks of rows.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use ndarray::Array2;
use npyz::TypeChar;

use crate::npy_header::NpyHeader;
use crate::source::{self, GZIP_MAGIC, Source};
use crate::{Error, Result};

/// Bytes are converted in pieces of this size, which stay in the cache.
const PIECE_BYTES: usize = 1 << 18;

/// A type that the numbers of an array can be read as: `f32` or `f64`.
pub trait NpyElement: sealed::Element {}
impl NpyElement for f32 {}
impl NpyElement for f64 {}

mod sealed {
    pub trait Element: Copy + Default {
        fn from_f64(value: f64) -> Self;
    }

    impl Element for f32 {
        #[inline]
        fn from_f64(value: f64) -> Self {
            value as f32
        }
    }

    impl Element for f64 {
        #[inline]
        fn from_f64(value: f64) -> Self {
            value
        }
    }
}

trait RandomAccess: Read + Seek + Send {}
impl<T: Read + Seek + Send> RandomAccess for T {}

enum Data<'a> {
    Stream(Source<'a>),
    /// With the position at which the numbers start.
    Stored(Box<dyn RandomAccess>, u64),
}

/// Reads a `.npy` array of floats, integers or booleans, in either order, gzipped or not.
///
/// A row runs along the last axis: a one-dimensional array is one row, and shape `(m, n, k)` is
/// `m × n` rows of `k`. Values come as they are stored, NaN included.
pub struct NpyReader<'a> {
    header: NpyHeader,
    data: Data<'a>,
    path: PathBuf,
    next_row: usize,
    piece: Vec<u8>,
}

impl NpyReader<'static> {
    /// Opens a file, and checks that it is as long as its header says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut file = source::open(path)?;
        let failed = |cause| Error::read(path, cause);
        let Some(length) = plain_length(&mut file).map_err(failed)? else {
            return Self::new(file, path);
        };
        let header = NpyHeader::read(&mut file).map_err(failed)?;
        if length.saturating_sub(header.data_start) < header.data_bytes() {
            return Err(failed(cut_short(&header)));
        }
        let data = Data::Stored(Box::new(file), header.data_start);
        Ok(Self::start(header, data, path))
    }
}

impl<'a> NpyReader<'a> {
    /// Reads from any reader, which messages call `path`. An array in Fortran order is held whole.
    pub fn new(reader: impl Read + Send + 'a, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |cause| Error::read(path, cause);
        let (_, mut stream) = source::decompress(reader).map_err(failed)?;
        let header = NpyHeader::read(&mut stream).map_err(failed)?;
        if !header.by_column {
            return Ok(Self::start(header, Data::Stream(stream), path));
        }
        let mut bytes = Vec::new();
        let read = stream.take(header.data_bytes()).read_to_end(&mut bytes);
        if (read.map_err(failed)? as u64) < header.data_bytes() {
            return Err(failed(cut_short(&header)));
        }
        Ok(Self::start(
            header,
            Data::Stored(Box::new(Cursor::new(bytes)), 0),
            path,
        ))
    }

    fn start(header: NpyHeader, data: Data<'a>, path: &Path) -> Self {
        Self {
            header,
            data,
            path: path.to_owned(),
            next_row: 0,
            piece: Vec::new(),
        }
    }

    /// The array's one to three sizes. Only [`open`](NpyReader::open) on a plain file has checked them.
    pub fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape().iter().rev().skip(1).product()
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.shape()[self.shape().len() - 1]
    }

    /// Makes `row` the next to be read. A stream can only go forward.
    pub fn seek_row(&mut self, row: usize) -> Result<()> {
        let row = row.min(self.rows());
        let row_bytes = self.width() * self.header.bytes;
        if let Data::Stream(stream) = &mut self.data {
            let Some(skipped) = row.checked_sub(self.next_row) else {
                let problem = "a compressed array cannot be read out of order; unpack it first";
                return Err(Error::file(&self.path, problem));
            };
            io::copy(
                &mut stream.take((skipped * row_bytes) as u64),
                &mut io::sink(),
            )
            .map_err(|cause| Error::read(&self.path, cause))?;
        }
        self.next_row = row;
        Ok(())
    }

    /// The next rows, at most `most` of them; `None` at the end.
    pub fn read_rows<T: NpyElement>(&mut self, most: usize) -> Result<Option<Array2<T>>> {
        let count = most.min(self.rows() - self.next_row);
        if count == 0 {
            return Ok(None);
        }
        let values = match self.header.by_column {
            true => self.read_by_column(count),
            false => self.read_by_row(count),
        };
        let values = values.map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::read(&self.path, cut_short(&self.header)),
            _ => Error::read(&self.path, cause),
        })?;
        self.next_row += count;
        let block = Array2::from_shape_vec((count, self.width()), values);
        block
            .map(Some)
            .map_err(|cause| Error::file(&self.path, cause.to_string()))
    }

    fn read_by_row<T: NpyElement>(&mut self, count: usize) -> io::Result<Vec<T>> {
        let mut values = Vec::new();
        self.read_run(
            self.next_row * self.width(),
            count * self.width(),
            &mut values,
        )?;
        Ok(values)
    }

    /// In Fortran order, element `(i, j, k)` of shape `(m, n, _)` is number `i + m × (j + n × k)`.
    fn read_by_column<T: NpyElement>(&mut self, count: usize) -> io::Result<Vec<T>> {
        let (width, n) = (self.width(), self.shape()[self.shape().len() - 2]);
        let m = self.rows() / n;
        let mut values = vec![T::default(); count * width];
        let mut run = Vec::new();
        let mut done = 0;
        while done < count {
            let (i, j) = ((self.next_row + done) / n, (self.next_row + done) % n);
            let rows = (count - done).min(n - j);
            for k in 0..width {
                run.clear();
                self.read_run(i + m * (j + n * k), (rows - 1) * m + 1, &mut run)?;
                let column = values[done * width + k..].iter_mut().step_by(width);
                column
                    .zip(run.iter().step_by(m))
                    .for_each(|(to, from)| *to = *from);
            }
            done += rows;
        }
        Ok(values)
    }

    /// Appends `count` stored numbers from number `first` on. A stream is already there.
    fn read_run<T: NpyElement>(
        &mut self,
        first: usize,
        count: usize,
        values: &mut Vec<T>,
    ) -> io::Result<()> {
        let size = self.header.bytes;
        let reader: &mut dyn Read = match &mut self.data {
            // Its shape is unchecked, so memory grows only as numbers arrive.
            Data::Stream(stream) => stream,
            Data::Stored(stored, start) => {
                stored.seek(SeekFrom::Start(*start + (first * size) as u64))?;
                values.reserve_exact(count);
                stored
            }
        };
        let mut left = count * size;
        while left > 0 {
            self.piece.resize(left.min(PIECE_BYTES), 0);
            reader.read_exact(&mut self.piece)?;
            left -= self.piece.len();
            convert(&self.header, &mut self.piece, values);
        }
        Ok(())
    }
}

impl fmt::Debug for NpyReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reader = f.debug_struct("NpyReader");
        reader
            .field("path", &self.path)
            .field("shape", &self.shape());
        reader.finish_non_exhaustive()
    }
}

fn convert<T: NpyElement>(header: &NpyHeader, bytes: &mut [u8], values: &mut Vec<T>) {
    if header.big_endian {
        bytes
            .chunks_exact_mut(header.bytes)
            .for_each(<[u8]>::reverse);
    }
    macro_rules! stored_as {
        ($stored:ty) => {{
            let numbers = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| <$stored>::from_le_bytes(bytes));
            values.extend(numbers.map(|number| T::from_f64(number as f64)))
        }};
    }
    match (header.kind, header.bytes) {
        (TypeChar::Float, 4) => stored_as!(f32),
        (TypeChar::Float, _) => stored_as!(f64),
        (TypeChar::Int, 1) => stored_as!(i8),
        (TypeChar::Int, 2) => stored_as!(i16),
        (TypeChar::Int, 4) => stored_as!(i32),
        (TypeChar::Int, _) => stored_as!(i64),
        (_, 1) => stored_as!(u8),
        (_, 2) => stored_as!(u16),
        (_, 4) => stored_as!(u32),
        _ => stored_as!(u64),
    }
}

/// The length of `file`, unless it is a pipe or is compressed.
fn plain_length(file: &mut File) -> io::Result<Option<u64>> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Ok(None);
    }
    let mut magic = Vec::new();
    Read::take(&mut *file, GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    file.rewind()?;
    Ok((magic != GZIP_MAGIC).then_some(metadata.len()))
}

fn cut_short(header: &NpyHeader) -> io::Error {
    let shape = &header.shape;
    io::Error::other(format!(
        "the file is too short for an array of shape {shape:?}; copy or save it again"
    ))
}
