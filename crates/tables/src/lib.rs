//! Cells in and out: delimited text, workbooks and NumPy arrays, as people save them.
//!
//! [`Table`] streams rows, [`Sheet`] holds a small table of text, and [`NpyReader`] reads arrays
//! by blocks of rows. [`CsvRows`], [`NpyWriter`] and [`AtomicFile`] write results.
//!
//! Every reader in Ferulic takes its rules from here: [`find_separator`] for separators,
//! [`DecimalMark`] for numbers, [`is_missing`] for missing values and [`same_name`] for sameness.
//!
//! ```
//! use ferulic_tables::{Hints, Record, Table};
//!
//! let saved_by_excel = "Run 12;;\r\n\r\nID;peak;Label\r\na1;0,5;R\r\na2;1,25;S\r\n";
//! let mut table = Table::new(saved_by_excel.as_bytes(), "run.csv", Hints::default())?;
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
mod column;
mod csv_rows;
mod dates;
mod delimited;
mod encoding;
mod error;
mod formula;
mod header;
mod hints;
mod layout;
mod names;
mod npy_header;
mod npy_reader;
mod npy_writer;
mod number;
mod record;
mod sameness;
mod sheet;
mod source;
mod table;
mod text_columns;
mod workbook;

pub use atomic::AtomicFile;
pub use column::Column;
pub use csv_rows::CsvRows;
pub use dates::{DateOrder, period};
pub use delimited::find_separator;
pub use encoding::{Encoding, UnknownEncoding};
pub use error::{BadCell, Error, Result};
pub use header::{Header, is_id_heading, is_unnamed};
pub use hints::Hints;
pub use names::{advice, counted, name_some, nearest, printable};
pub use npy_reader::{NpyElement, NpyReader};
pub use npy_writer::NpyWriter;
pub use number::{DecimalMark, Float, NumberError};
pub use record::Record;
pub use sameness::{
    heading_key, is_missing, same_name, sameness_key, unify, without_zero_fraction,
};
pub use sheet::Sheet;
pub use table::Table;
pub use text_columns::TextColumns;
pub use workbook::worksheets;
