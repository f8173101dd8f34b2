//! Workbooks to records.

use std::io::{self, Cursor, Read};
use std::path::Path;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};

use crate::layout::names_found;
use crate::source::Source;
use crate::{DecimalMark, Error, Hints, Record, Result, advice, same_name};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Starts an `.xls` file, and any workbook with a password.
const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";
/// In bytes, packed or unpacked. A sheet of 100,000 rows and 100 columns unpacks to about 350 MiB.
const LARGEST_WORKBOOK: u64 = 512 << 20;
/// Empty cells before a filled one count too.
const MOST_CELLS: usize = 50_000_000;
/// How far down a worksheet its header is looked for.
const HEADER_ROWS: usize = 64;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
type Fault = Box<dyn std::error::Error>;

pub(crate) fn is_workbook(magic: &[u8]) -> bool {
    magic.starts_with(ZIP_MAGIC) || magic.starts_with(COMPOUND_MAGIC)
}

/// The name and the rows of each visible worksheet of a workbook, with no search for a header.
/// Messages call it `path`.
pub fn worksheets(reader: impl Read, path: impl AsRef<Path>) -> Result<Vec<(String, Vec<Record>)>> {
    let path = path.as_ref();
    let bytes = read_whole(reader, path)?;
    let (mut workbook, names) = open(&bytes).map_err(|cause| unreadable(path, cause))?;
    let read = |name: String| read_worksheet(&mut workbook, &name).map(|rows| (name, rows));
    let all: Result<_, Fault> = names.into_iter().map(read).collect();
    all.map_err(|cause| unreadable(path, cause))
}

/// The rows of one worksheet, and the names of all that are visible, with that one first.
pub(crate) fn read(
    source: Source,
    path: &Path,
    hints: Hints,
) -> Result<(Vec<Record>, Vec<String>)> {
    let bytes = read_whole(source, path)?;
    let (mut workbook, mut names) = open(&bytes).map_err(|cause| unreadable(path, cause))?;
    let mut candidates = 0..names.len();
    if let Some(wanted) = hints.worksheet {
        let Some(at) = names.iter().position(|name| same_name(name, wanted)) else {
            let advice = advice(wanted, names.iter().map(String::as_str));
            return Err(Error::file(
                path,
                format!("it has no worksheet {wanted:?}; {advice}"),
            ));
        };
        candidates = at..at + 1;
    }
    // The first with the most expected names, or else with a table.
    let mut best = (None, 0, Vec::new());
    for at in candidates {
        let rows =
            read_worksheet(&mut workbook, &names[at]).map_err(|cause| unreadable(path, cause))?;
        let top = || rows.iter().take(HEADER_ROWS);
        let is_table = top().filter(|row| row.len() > 1).count() > 1;
        let found = top().map(|row| names_found(row, hints.expected)).max();
        let merit = found.map(|found| (found, is_table));
        if merit > best.0 {
            best = (merit, at, rows);
        }
        if merit == Some((hints.expected.len(), true)) {
            break;
        }
    }
    if let Some(before) = names.get_mut(..=best.1) {
        before.rotate_right(1);
    }
    Ok((best.2, names))
}

fn read_whole(reader: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = reader.take(LARGEST_WORKBOOK).read_to_end(&mut bytes);
    read.map_err(|cause| Error::read(path, cause))?;
    if bytes.starts_with(COMPOUND_MAGIC) {
        let problem =
            "this is an old .xls workbook, or has a password; save it as .xlsx or CSV, without one";
        return Err(Error::file(path, problem));
    }
    Ok(bytes)
}

fn unreadable(path: &Path, cause: Fault) -> Error {
    let problem =
        format!("not a readable .xlsx or .ods workbook ({cause}); save it again, or as CSV");
    Error::file(path, problem)
}

/// A workbook, and the names of its visible worksheets.
fn open(bytes: &[u8]) -> Result<(Workbook<'_>, Vec<String>), Fault> {
    check_unpacked_size(bytes)?;
    let is_open_document = zip::ZipArchive::new(Cursor::new(bytes))?
        .index_for_name("content.xml")
        .is_some();
    let workbook = match is_open_document {
        true => Sheets::Ods(Reader::new(Cursor::new(bytes))?),
        false => Sheets::Xlsx(Reader::new(Cursor::new(bytes))?),
    };
    let names = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    Ok((workbook, names))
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

fn read_worksheet(workbook: &mut Workbook, name: &str) -> Result<Vec<Record>, Fault> {
    let mut grid = Grid::default();
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell: a dense range would be as large as its farthest cell says.
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell()? {
            grid.add(cell.get_position(), cell.get_value().clone().into())?;
        }
    } else {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            grid.add((top + row as u32, left + column as u32), value.clone())?;
        }
    }
    grid.rows.retain(|row| !row.is_blank());
    Ok(grid.rows)
}

/// Rows that are filled from cells in reading order.
#[derive(Default)]
struct Grid {
    rows: Vec<Record>,
    size: usize,
}

impl Grid {
    fn add(&mut self, (row, column): (u32, u32), value: Data) -> Result<(), Fault> {
        let text = cell_text(value);
        if text.trim().is_empty() {
            return Ok(());
        }
        let line = u64::from(row) + 1;
        if self.rows.last().is_none_or(|last| last.line != line) {
            self.rows.push(Record {
                line,
                decimal_mark: DecimalMark::Point,
                ..Record::new()
            });
        }
        let last = self.rows.len() - 1;
        let record = &mut self.rows[last];
        let gap = (column as usize).checked_sub(record.len());
        let gap = gap.ok_or("its cells are out of order")?;
        // One long shared text can stand in any number of cells.
        self.size += gap + 1 + text.len() / 8;
        if self.size > MOST_CELLS {
            return Err(format!("it has more than the limit of {MOST_CELLS} cells").into());
        }
        (0..gap).for_each(|_| record.cells.push_field(""));
        record.cells.push_field(&text);
        Ok(())
    }
}

/// A cell as it would be typed: whole numbers without a fraction, and dates in ISO 8601.
fn cell_text(value: Data) -> String {
    /// The serial numbers of Excel's dates, which end with the year 9999.
    const DATES: std::ops::Range<f64> = 0.0..2_958_466.0;
    match value {
        Data::Empty => String::new(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) => number.to_string(),
        Data::Bool(truth) => truth.to_string().to_uppercase(),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => text,
        Data::DateTime(moment) if moment.is_datetime() && DATES.contains(&moment.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match (hour, minute, second) {
                (0, 0, 0) => date,
                _ => format!("{date} {hour:02}:{minute:02}:{second:02}"),
            }
        }
        Data::DateTime(duration) => duration.as_f64().to_string(),
        Data::Error(error) => error.to_string(),
    }
}
