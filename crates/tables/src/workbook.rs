//! Excel workbooks to records.

use std::io::{self, Cursor, Read};
use std::path::Path;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::layout::names_found;
use crate::source::Source;
use crate::{Error, Record, Result};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Starts an `.xls` file, and any workbook with a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";
/// In bytes, packed or unpacked. A sheet of 100,000 rows and 100 columns unpacks to about 350 MiB.
const LARGEST_WORKBOOK: u64 = 512 << 20;
/// Empty cells before a filled one count too.
const MOST_CELLS: usize = 50_000_000;
/// How far down a worksheet its header is looked for.
const HEADER_ROWS: usize = 64;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(crate) fn is_workbook(magic: &[u8]) -> bool {
    magic.starts_with(ZIP_MAGIC) || magic.starts_with(COMPOUND_MAGIC)
}

/// The rows of the first visible worksheet with the most `expected` names, or else with a table.
pub(crate) fn read(source: Source, path: &Path, expected: &[&str]) -> Result<Vec<Record>> {
    let mut bytes = Vec::new();
    let read = source.take(LARGEST_WORKBOOK).read_to_end(&mut bytes);
    read.map_err(|cause| Error::read(path, cause))?;
    if bytes.starts_with(COMPOUND_MAGIC) {
        let problem =
            "this is an old .xls workbook, or has a password; save it as .xlsx or CSV, without one";
        return Err(Error::file(path, problem));
    }
    best_worksheet(&bytes, expected).map_err(|cause| {
        let problem = format!("not a readable .xlsx workbook ({cause}); save it again, or as CSV");
        Error::file(path, problem)
    })
}

fn best_worksheet(bytes: &[u8], expected: &[&str]) -> Result<Vec<Record>, XlsxError> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let names: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let mut best = (None, Vec::new());
    for name in names {
        let rows = read_worksheet(&mut workbook, &name)?;
        let top = || rows.iter().take(HEADER_ROWS);
        let is_table = top().filter(|row| row.len() > 1).count() > 1;
        let found = top().map(|row| names_found(row, expected)).max();
        let merit = found.map(|found| (found, is_table));
        if merit > best.0 {
            best = (merit, rows);
        }
        if merit == Some((expected.len(), true)) {
            break;
        }
    }
    Ok(best.1)
}

/// Unpacks everything once, since the sizes that an archive declares prove nothing.
fn check_unpacked_size(bytes: &[u8]) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut room = LARGEST_WORKBOOK;
    for index in 0..archive.len() {
        room -= io::copy(&mut archive.by_index(index)?.take(room), &mut io::sink())?;
        if room == 0 {
            let limit = LARGEST_WORKBOOK >> 20;
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {limit} MiB"
            )));
        }
    }
    Ok(())
}

/// Reads cell by cell: a dense range would be as large as its farthest cell says.
fn read_worksheet(workbook: &mut Workbook, name: &str) -> Result<Vec<Record>, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut rows: Vec<Record> = Vec::new();
    let mut size = 0;
    while let Some(cell) = cells.next_cell()? {
        let text = cell_text(cell.get_value());
        if text.trim().is_empty() {
            continue;
        }
        let (row, column) = cell.get_position();
        let line = u64::from(row) + 1;
        if rows.last().is_none_or(|last| last.line != line) {
            rows.push(Record {
                line,
                ..Record::new()
            });
        }
        let last = rows.len() - 1;
        let record = &mut rows[last];
        let gap = (column as usize).checked_sub(record.len());
        let gap = gap.ok_or(XlsxError::Unexpected("cells out of order"))?;
        // One long shared text can stand in any number of cells.
        size += gap + 1 + text.len() / 8;
        if size > MOST_CELLS {
            let problem = format!("it has more than the limit of {MOST_CELLS} cells");
            return Err(io::Error::other(problem).into());
        }
        (0..gap).for_each(|_| record.cells.push_field(""));
        record.cells.push_field(&text);
    }
    rows.retain(|row| !row.is_blank());
    Ok(rows)
}

/// A cell as it would be typed: whole numbers without a fraction, and dates in ISO 8601.
fn cell_text(value: &DataRef) -> String {
    /// The serial numbers of Excel's dates, which end with the year 9999.
    const DATES: std::ops::Range<f64> = 0.0..2_958_466.0;
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(moment) if moment.is_datetime() && DATES.contains(&moment.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match (hour, minute, second) {
                (0, 0, 0) => date,
                _ => format!("{date} {hour:02}:{minute:02}:{second:02}"),
            }
        }
        DataRef::DateTime(duration) => duration.as_f64().to_string(),
        DataRef::Error(error) => error.to_string(),
    }
}
