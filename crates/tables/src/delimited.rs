//! Delimited text to records: finds the separator, and keeps count of lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::source::Source;
use crate::{Encoding, Error, Record, Result};

/// In bytes. A row of 100,000 bins takes about 2 MiB.
const LONGEST_LINE: usize = 16 << 20;
/// The separator is judged on this many lines, or on fewer that fill `SAMPLE_BYTES`.
const SAMPLE_LINES: usize = 64;
const SAMPLE_BYTES: usize = 1 << 18;
/// Of those that fit equally well the first wins, since a comma may also be a decimal mark.
const SEPARATORS: [u8; 5] = [b'\t', b';', b' ', b',', b'|'];
/// Stands for the separator of a file with one column.
const NO_SEPARATOR: u8 = 0x1f;

/// How the files start that laboratory systems export under a workbook's name.
const MARKUP: [&str; 8] = [
    "<html",
    "<!doctype",
    "<?xml",
    "<table",
    "<head",
    "<meta",
    "<body",
    "mime-version:",
];

pub(crate) struct Delimited<'a> {
    reader: csv::Reader<Lines<'a>>,
    separator: u8,
    encoding: Encoding,
    path: PathBuf,
}

impl<'a> Delimited<'a> {
    pub(crate) fn new(source: Source<'a>, path: &Path, encoding: Encoding) -> Result<Self> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding((encoding != Encoding::default()).then_some(encoding.0))
            .bom_override(true)
            .utf8_passthru(encoding == Encoding::default())
            .strip_bom(true)
            .build(source);
        let mut text: Source = Box::new(text);
        let mut sample = Vec::new();
        read_sample(&mut text, &mut sample).map_err(|cause| Error::read(path, cause))?;
        if sample.contains(&0) {
            return Err(Error::file(path, not_text(encoding)));
        }
        if is_markup(&sample) {
            let problem = "this is a web page or XML, not a workbook or delimited text; open it in a \
                           spreadsheet, and save it as .xlsx or CSV";
            return Err(Error::file(path, problem));
        }
        let separator = find_separator(whole_lines(&sample)).unwrap_or(NO_SEPARATOR);
        let whole = Cursor::new(sample).chain(text);
        Ok(Self {
            encoding,
            ..Self::with_separator(Box::new(whole), separator, path)
        })
    }

    fn with_separator(text: Source<'a>, separator: u8, path: &Path) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .buffer_capacity(1 << 16)
            .from_reader(Lines::new(text));
        Self {
            reader,
            separator,
            encoding: Encoding::default(),
            path: path.to_owned(),
        }
    }

    pub(crate) fn separator(&self) -> u8 {
        self.separator
    }

    /// Whether the decoder met bytes that the encoding does not have.
    fn was_replaced(&self, record: &Record) -> bool {
        self.encoding != Encoding::default()
            && (record.cells.as_slice()).contains(char::REPLACEMENT_CHARACTER)
    }

    /// Reads the next row that is not blank.
    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        record.margin = 0;
        loop {
            let first_line = self.reader.position().line();
            self.reader.get_mut().row_bytes = 0;
            let outcome = self.reader.read_record(&mut record.cells);
            let last_line = self.reader.position().line() - 1;
            match outcome.map_err(csv::Error::into_kind) {
                Ok(true) if !self.was_replaced(record) => {}
                Ok(false) => return Ok(false),
                Err(csv::ErrorKind::Io(cause)) => return Err(Error::read(&self.path, cause)),
                _ => return Err(Error::line(&self.path, last_line, not_text(self.encoding))),
            }
            // Every line ends in a line feed, so only an open quote runs into the end of the file.
            let unclosed = self.reader.get_ref().ended;
            record.line = first_line;
            if last_line > first_line {
                let inside = memchr::memchr_iter(b'\n', record.cells.as_slice().as_bytes());
                record.line = last_line + u64::from(unclosed) - inside.count() as u64;
            }
            if unclosed {
                let problem = "a quotation mark is never closed; close it or remove it";
                return Err(Error::line(&self.path, record.line, problem));
            }
            if self.separator == b' ' && record.cells.iter().any(str::is_empty) {
                record.cells = record.cells.iter().filter(|c| !c.is_empty()).collect();
            }
            if !record.is_blank() {
                return Ok(true);
            }
        }
    }
}

fn not_text(encoding: Encoding) -> String {
    format!(
        "this is not {encoding} text; name its encoding, as with the option `encoding` \
         windows-1252, or save it as \"CSV UTF-8\" or .xlsx"
    )
}

fn is_markup(sample: &[u8]) -> bool {
    let text = sample.trim_ascii_start();
    MARKUP.iter().any(|start| {
        (text.get(..start.len())).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()))
    })
}

/// Reads `SAMPLE_BYTES`, and more while that holds only a few lines.
fn read_sample(text: &mut Source, sample: &mut Vec<u8>) -> io::Result<()> {
    while text.take(SAMPLE_BYTES as u64).read_to_end(sample)? == SAMPLE_BYTES
        && sample.len() < LONGEST_LINE
        && memchr::memchr2_iter(b'\n', b'\r', sample).nth(8).is_none()
    {}
    Ok(())
}

/// `sample` without a last line that was cut short.
fn whole_lines(sample: &[u8]) -> &[u8] {
    match memchr::memrchr2(b'\n', b'\r', sample) {
        Some(end) if sample.len().is_multiple_of(SAMPLE_BYTES) => &sample[..=end],
        _ => sample,
    }
}

/// Of tab, semicolon, space, comma and bar, the one that splits the most of the first lines of
/// `sample` into one and the same number of cells. `None` for a single column.
pub fn find_separator(sample: &[u8]) -> Option<u8> {
    let support = |separator: u8| {
        memchr::memchr(separator, sample)?;
        let mut text = Delimited::with_separator(Box::new(sample), separator, Path::new(""));
        let mut rows = Vec::new();
        let mut record = Record::new();
        while rows.len() < SAMPLE_LINES && text.read(&mut record).unwrap_or(false) {
            rows.push(record.clone());
        }
        // Spaces and bars also occur in names, so they need more evidence.
        let plausible = match separator {
            b'|' => rows.iter().all(|row| row.len() > 1),
            b' ' => rows.last().is_some_and(is_mostly_numbers),
            b',' => !is_one_column_of_decimals(&rows),
            _ => true,
        };
        let mut widths = BTreeMap::new();
        for row in rows.iter().filter(|row| row.len() > 1) {
            *widths.entry(row.len()).or_insert(0) += 1;
        }
        // One comma in a column of names, or in a title, does not make a table.
        let split: usize = widths.values().sum();
        let ends_split = rows.last().is_some_and(|row| row.len() > 1);
        let is_common = 2 * split >= rows.len() || (ends_split && split > 1);
        (plausible && is_common).then(|| widths.into_values().max().unwrap_or_default())
    };
    SEPARATORS
        .into_iter()
        .filter_map(|separator| Some((support(separator)?, separator)))
        .min_by_key(|&(rows, _)| Reverse(rows))
        .map(|(_, separator)| separator)
}

fn is_mostly_numbers(row: &Record) -> bool {
    let numbers = (0..row.len()).filter(|&column| row.is_numeric(column));
    2 * numbers.count() > row.len()
}

/// Whether `rows` are one heading over cells like `0,25`.
fn is_one_column_of_decimals(rows: &[Record]) -> bool {
    let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
    let is_decimal = |row: &Record| row.len() <= 2 && row.cells.iter().all(is_digits);
    matches!(rows, [heading, rest @ ..] if heading.len() == 1 && rest.iter().all(is_decimal))
}

/// Text in which every line, the last too, ends in one line feed, and none is endless.
struct Lines<'a> {
    text: Source<'a>,
    last_byte: u8,
    /// Read since the current row began; quotes let a row span lines.
    row_bytes: usize,
    ended: bool,
}

impl<'a> Lines<'a> {
    fn new(text: Source<'a>) -> Self {
        Self {
            text,
            last_byte: b'\n',
            row_bytes: 0,
            ended: false,
        }
    }

    /// Rewrites CRLF and CR as LF in place, and returns the new length.
    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        let mut from = usize::from(self.last_byte == b'\r' && bytes[0] == b'\n');
        self.last_byte = bytes[bytes.len() - 1];
        let mut length = 0;
        while from < bytes.len() {
            let found = memchr::memchr(b'\r', &bytes[from..]);
            let end = found.map_or(bytes.len(), |offset| from + offset + 1);
            if from != length {
                bytes.copy_within(from..end, length);
            }
            length += end - from;
            from = end;
            if found.is_some() {
                bytes[length - 1] = b'\n';
                from += usize::from(bytes.get(end) == Some(&b'\n'));
            }
        }
        length
    }
}

impl Read for Lines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = 0;
        while length == 0 && !buffer.is_empty() {
            length = match self.text.read(buffer)? {
                0 if matches!(self.last_byte, b'\n' | b'\r') => {
                    self.ended = true;
                    return Ok(0);
                }
                0 => {
                    (buffer[0], self.last_byte) = (b'\n', b'\n');
                    1
                }
                read => self.unify_line_ends(&mut buffer[..read]),
            };
        }
        self.row_bytes += length;
        if self.row_bytes > LONGEST_LINE {
            return Err(io::Error::other(format!(
                "a row is longer than the limit of {} MiB; is this a table, and is every quotation mark closed?",
                LONGEST_LINE >> 20
            )));
        }
        Ok(length)
    }
}
