//! Delimited text, Excel sheets and NumPy arrays, as people save them.
//!
//! [`Table`] streams rows, [`Sheet`] holds a small table of text, and [`NpyReader`] reads arrays
//! by blocks of rows. [`CsvRows`], [`NpyWriter`] and [`AtomicFile`] write results.
//!
//! This crate serves Ferulic's other crates. Only its [`Error`] is part of the stable API.
//!
//! ```
//! use ferulic_tables::{Record, Table};
//!
//! let saved_by_excel = "Run 12;;\r\n\r\nID;peak;Label\r\na1;0,5;R\r\na2;1,25;S\r\n";
//! let mut table = Table::new(saved_by_excel.as_bytes(), "run.csv", &[])?;
//! let peak = table.header().require("Peak")?;
//! let mut record = Record::new();
//! let mut peaks = Vec::new();
//! while table.read_row(&mut record)? {
//!     peaks.push(table.header().number(&record, peak)?);
//! }
//! assert_eq!(peaks, [0.5, 1.25]);
//! # Ok::<(), ferulic_tables::Error>(())
//! ```

mod atomic;
mod csv_rows;
mod delimited;
mod error;
mod formula;
mod header;
mod layout;
mod names;
mod npy_header;
mod npy_reader;
mod npy_writer;
mod number;
mod record;
mod sheet;
mod source;
mod table;
mod workbook;

pub use error::{Error, Result};

#[doc(hidden)]
pub use self::{
    atomic::AtomicFile,
    csv_rows::CsvRows,
    header::Header,
    names::{name_some, nearest, printable, same_name},
    npy_reader::{NpyElement, NpyReader},
    npy_writer::NpyWriter,
    number::NumberError,
    record::Record,
    sheet::Sheet,
    table::Table,
};
