//! A table read row by row, from delimited text or a workbook.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::io::Read;
use std::path::Path;

use crate::delimited::Delimited;
use crate::layout::Layout;
use crate::number::DecimalMark;
use crate::{Error, Header, Hints, Record, Result, source, workbook};

/// The layout is judged on this many rows, or on fewer that hold `SAMPLE_CELLS`.
const SAMPLE_ROWS: usize = 64;
const SAMPLE_CELLS: usize = 1 << 17;
const FEWEST_SAMPLE_ROWS: usize = 4;
const MOST_COLUMNS: usize = 1 << 21;

/// A stream of rows under a [`Header`].
///
/// The format (text, gzipped text or a workbook), separator, decimal mark and header are found from
/// the content. Titles above the header, blank rows and empty margins are passed over.
pub struct Table<'a> {
    header: Header,
    /// Rows read ahead. A workbook is all here.
    ahead: VecDeque<Record>,
    text: Option<Delimited<'a>>,
    margin: usize,
    /// The header as it stands in the file, to know it again where files were joined end to end.
    header_row: Option<Record>,
    short_rows: ShortRows,
}

/// What a row with fewer cells than the header means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ShortRows {
    Refuse,
    /// Its last cells are empty, as when it was typed by hand.
    Pad,
}

impl Table<'static> {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>, hints: Hints) -> Result<Self> {
        Self::new(source::open(path.as_ref())?, path, hints)
    }
}

impl<'a> Table<'a> {
    /// As [`open`](Table::open), over any reader. Messages call it `path`.
    pub fn new(
        reader: impl Read + Send + 'a,
        path: impl AsRef<Path>,
        hints: Hints,
    ) -> Result<Self> {
        Self::start(reader, path.as_ref(), hints, ShortRows::Refuse)
    }

    pub(crate) fn start(
        reader: impl Read + Send + 'a,
        path: &Path,
        hints: Hints,
        mut short_rows: ShortRows,
    ) -> Result<Self> {
        let (magic, source) = source::decompress(reader).map_err(|e| Error::read(path, e))?;
        let ((mut rows, worksheets), text) = if workbook::is_workbook(&magic) {
            short_rows = ShortRows::Pad;
            (workbook::read(source, path, hints)?, None)
        } else {
            let mut text = Delimited::new(source, path, hints.encoding)?;
            ((read_sample(&mut text)?, Vec::new()), Some(text))
        };
        if rows.is_empty() {
            return Err(Error::file(path, "the file is empty"));
        }
        if let Some(wide) = rows.iter().find(|row| row.len() > MOST_COLUMNS) {
            let problem = format!("more than the limit of {MOST_COLUMNS} columns");
            return Err(Error::line(path, wide.line, problem));
        }

        let layout = Layout::of(&rows[..rows.len().min(SAMPLE_ROWS)], hints);
        rows.drain(..layout.start);
        let margin = rows.iter().map(left_margin).min().unwrap_or_default();
        rows.iter_mut().for_each(|row| row.margin = margin);
        let header_row = layout.has_header.then(|| rows.remove(0));
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let decimal_mark = match &text {
            Some(text) => DecimalMark::shown_by(sample.iter().flat_map(Record::texts))
                .unwrap_or_else(|| likely_mark(sample, text.separator())),
            None => DecimalMark::Point,
        };
        let header = Header {
            path: path.to_owned(),
            names: column_names(header_row.as_ref(), sample, short_rows),
            line: header_row.as_ref().map(Record::line),
            decimal_mark,
            worksheets,
        };
        rows.iter_mut().for_each(|r| r.decimal_mark = decimal_mark);
        Ok(Self {
            header,
            ahead: rows.into(),
            text,
            margin,
            header_row,
            short_rows,
        })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The first few rows, before any is read, for judging what the columns hold.
    pub fn preview(&self) -> impl Iterator<Item = &Record> + Clone {
        let rows = self.ahead.iter().filter(|row| !self.repeats_header(row));
        rows.take(SAMPLE_ROWS)
    }

    /// Fills `record` with the next row; `false` at the end. A ragged row is an error.
    pub fn read_row(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            if let Some(row) = self.ahead.pop_front() {
                *record = row;
            } else if let Some(text) = &mut self.text
                && text.read(record)?
            {
                if self.margin > 0 && left_margin(record) < self.margin {
                    let problem = "a cell stands to the left of the table; remove it";
                    return Err(Error::line(&self.header.path, record.line, problem));
                }
                (record.margin, record.decimal_mark) = (self.margin, self.header.decimal_mark);
            } else {
                return Ok(false);
            }
            let is_comment = record.len() < self.header.width() && record.text(0).starts_with("# ");
            if !is_comment && !self.repeats_header(record) {
                return self.check_width(record).map(|()| true);
            }
        }
    }

    fn repeats_header(&self, record: &Record) -> bool {
        self.header_row.as_ref().is_some_and(|header| {
            header.texts().eq(record.texts())
                && (0..record.len()).any(|column| !record.is_numeric(column))
        })
    }

    fn check_width(&self, record: &Record) -> Result<()> {
        let width = self.header.width();
        // Under an empty heading there may be remarks.
        let room = self.header_row.as_ref().map_or(0, Record::len).max(width);
        let remedy = if record.len() < width && self.short_rows == ShortRows::Refuse {
            "complete the row or remove it"
        } else if record.len() > room && record.extent() > room && self.text.is_some() {
            "put quotes around any cell that holds the separator"
        } else {
            return Ok(());
        };
        let problem = format!(
            "{} cells, but the table has {width} columns; {remedy}",
            record.len()
        );
        Err(Error::line(&self.header.path, record.line, problem))
    }
}

impl fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = f.debug_struct("Table");
        table.field("header", &self.header).finish_non_exhaustive()
    }
}

fn read_sample(text: &mut Delimited) -> Result<Vec<Record>> {
    let mut rows = Vec::new();
    let mut cells = 0;
    let mut record = Record::new();
    while rows.len() < SAMPLE_ROWS
        && (cells < SAMPLE_CELLS || rows.len() < FEWEST_SAMPLE_ROWS)
        && text.read(&mut record)?
    {
        cells += record.len() + record.cells.as_slice().len() / 32;
        rows.push(std::mem::take(&mut record));
    }
    Ok(rows)
}

fn left_margin(row: &Record) -> usize {
    row.texts().take_while(|cell| cell.is_empty()).count()
}

/// The mark where no cell proves it. Spreadsheets write semicolons where it is the comma. Unless
/// commas separate, a point is in doubt in a column that has both `1.011` and `974`.
fn likely_mark(sample: &[Record], separator: u8) -> DecimalMark {
    let has_comma =
        |row: &Record| (0..row.len()).any(|c| row.is_numeric(c) && row.text(c).contains(','));
    let is_mixed = |column: usize| {
        let cells = || sample.iter().map(|row| row.text(column));
        cells().any(crate::number::is_ambiguous)
            && cells().any(|cell| cell.parse::<u16>().is_ok_and(|whole| whole > 0))
    };
    if separator == b';' && sample.iter().any(has_comma) {
        DecimalMark::Comma
    } else if separator != b',' && (0..sample.first().map_or(0, Record::len)).any(is_mixed) {
        DecimalMark::Doubtful
    } else {
        DecimalMark::Unknown
    }
}

fn column_names(header: Option<&Record>, sample: &[Record], short_rows: ShortRows) -> Vec<String> {
    let extent = sample.iter().map(Record::extent).max().unwrap_or_default();
    let Some(header) = header else {
        let width = match short_rows {
            ShortRows::Pad => sample.iter().map(Record::len).max().unwrap_or_default(),
            ShortRows::Refuse => extent.min(sample[0].len()),
        };
        return (1..=width).map(|number| number.to_string()).collect();
    };
    let mut names: Vec<String> = header.texts().map(str::to_owned).collect();
    // NumPy's savetxt writes its header as a comment.
    if let Some(name) = names[0].strip_prefix("# ") {
        names[0] = name.trim().to_owned();
    } else if names[0] == "#"
        && !sample.is_empty()
        && sample.iter().all(|row| row.len() + 1 == names.len())
    {
        names.remove(0);
        return names;
    }
    // R's write.table has no heading for its row names, which are all different.
    let row_names = || sample.iter().map(|row| row.text(0)).collect::<HashSet<_>>();
    let has_row_names = sample.len() > 1
        && extent == names.len() + 1
        && sample.iter().all(|row| row.extent() == extent)
        && row_names().len() == sample.len();
    match has_row_names {
        true => names.insert(0, String::new()),
        false => names.truncate(header.extent().max(extent)),
    }
    names
}
