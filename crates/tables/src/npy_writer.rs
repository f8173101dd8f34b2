//! Writes NumPy arrays whose number of rows is not known at the start.

use std::io::{self, Seek, SeekFrom, Write};

/// Room for any two sizes, and a multiple of 64 as the format asks.
const HEADER_BYTES: usize = 128;

/// Writes a two-dimensional `.npy` array of `f32`, block by block.
#[derive(Debug)]
pub struct NpyWriter<W> {
    output: W,
    width: usize,
    rows: usize,
}

impl<W: Write + Seek> NpyWriter<W> {
    /// Starts an array of `width` columns at the beginning of `output`.
    pub fn new(output: W, width: usize) -> io::Result<Self> {
        let mut writer = Self {
            output,
            width,
            rows: 0,
        };
        writer.write_header()?;
        Ok(writer)
    }

    /// Appends whole rows, one after another in `values`.
    pub fn write_rows(&mut self, values: &[f32]) -> io::Result<()> {
        if !values.len().is_multiple_of(self.width) {
            let problem = format!(
                "{} values are not whole rows of {}",
                values.len(),
                self.width
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        for block in values.chunks(1 << 16) {
            let bytes: Vec<[u8; 4]> = block.iter().map(|value| value.to_le_bytes()).collect();
            self.output.write_all(bytes.as_flattened())?;
        }
        self.rows += values.len() / self.width.max(1);
        Ok(())
    }

    /// Records the number of rows, and hands back the output.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.rewind()?;
        self.write_header()?;
        self.output.seek(SeekFrom::End(0))?;
        Ok(self.output)
    }

    fn write_header(&mut self) -> io::Result<()> {
        let mut header = b"\x93NUMPY\x01\x00".to_vec();
        header.extend((HEADER_BYTES as u16 - 10).to_le_bytes());
        let (rows, width) = (self.rows, self.width);
        write!(
            header,
            "{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {width}), }}"
        )?;
        header.resize(HEADER_BYTES - 1, b' ');
        header.push(b'\n');
        self.output.write_all(&header)
    }
}
