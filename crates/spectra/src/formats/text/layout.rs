//! Finds where the numbers of a text spectrum start, and which columns they are in.

use crate::formats::{Refusal, number};
use crate::limits;

/// Lines searched for the first point. Vendors' preambles have a few dozen.
const PREAMBLE_LINES: usize = 1000;
/// A peak list may describe each peak in this many columns; more make a wide table.
const MOST_COLUMNS: usize = 32;
/// Headers that mark rows as samples, not points.
const SHEET_NAMES: [&str; 16] = [
    "spot",
    "well",
    "scan",
    "replicate",
    "id",
    "sample",
    "sampleid",
    "code",
    "file",
    "filename",
    "spectrum",
    "spectrumid",
    "isolate",
    "label",
    "class",
    "species",
];

/// How the rows of points are written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    /// Where the first row starts.
    pub start: usize,
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub columns: usize,
    pub mz: usize,
    pub intensity: usize,
    /// The first column is `bin_index`, so the second holds features.
    pub binned: bool,
    /// A further column names each row's sample, so the file may hold many spectra.
    pub names_samples: bool,
    pub has_more_intensities: bool,
}

impl Layout {
    pub fn find(text: &str) -> Result<Self, Refusal> {
        let (mut start, mut header) = (0, "");
        // Lines in a row that have separators; whether the last was a table's; a header of points.
        let (mut parted, mut in_table, mut promised) = (0, false, false);
        for line in text.split_inclusive(['\n', '\r']).take(2 * PREAMBLE_LINES) {
            let here = start;
            start += line.len();
            if is_blank(line) {
                continue;
            }
            if !is_comment(line) {
                in_table = match Self::of_row(line, header, here) {
                    Ok(Some(layout)) => return Ok(layout),
                    Ok(None) => false,
                    // One line of numbers and spaces may belong to a preamble: a date, say.
                    Err(Refusal::Table) if !in_table && is_spaced(line) => true,
                    Err(refusal) => return Err(refusal),
                };
                let has_separator = line.trim().contains([',', ';', '\t']);
                parted = if has_separator { parted + 1 } else { 0 };
                let names = fields(line, separator_of(line)).take(3).map(key);
                promised |=
                    matches!(&names.collect::<Vec<_>>()[..], [a, b] if is_mz(a) && is_intensity(b));
            }
            if !lies_under_headings(line, header) {
                header = line;
            }
        }
        Err(match in_table || parted > 1 && !promised {
            true => Refusal::Table,
            false => Refusal::Foreign("text without rows of m/z and intensity".into()),
        })
    }

    /// The line before the first row, if it may be a first point that cannot be read.
    pub fn doubtful_line<'a>(&self, text: &'a str) -> Option<&'a str> {
        let line = text[..self.start]
            .rsplit(['\n', '\r'])
            .find(|line| !is_blank(line))?;
        let cells = || fields(line, self.separator);
        let is_like_a_row = cells().count() <= self.columns && cells().any(is_number);
        (is_like_a_row && !is_comment(line) && !line.contains([':', '='])).then_some(line)
    }

    /// The layout, if `line` is a row of points.
    fn of_row(line: &str, header: &str, start: usize) -> Result<Option<Self>, Refusal> {
        let separator = separator_of(line);
        let cells: Vec<_> = fields(line, separator).take(MOST_COLUMNS + 1).collect();
        let numeric: Vec<_> = cells.iter().map(|cell| is_number(cell)).collect();
        let numbers = numeric.iter().filter(|&&is| is).count();
        if cells.len() > MOST_COLUMNS && (2 * numbers > MOST_COLUMNS || separator != b' ') {
            return Err(Refusal::Table);
        }
        if line.len() > limits::LINE_BYTES && cells.len() <= MOST_COLUMNS {
            return Err(long_line().into());
        }
        if numbers < 2 {
            return Ok(None);
        }
        let header = header.trim_start().trim_start_matches(['#', '%', '/']);
        let mut names: Vec<_> = fields(header, separator)
            .take(2 * MOST_COLUMNS)
            .map(key)
            .collect();
        // R's `write.table` gives its row numbers no header.
        if names.len() + 1 == cells.len() && cells[0] == "1" {
            names.insert(0, String::new());
        }
        let names_samples = names
            .iter()
            .any(|name| SHEET_NAMES.contains(&name.as_str()));
        let named = (names.iter().position(|name| is_mz(name)))
            .zip(names.iter().position(|name| is_intensity(name)));
        let binned = names.first().is_some_and(|name| name == "binindex");
        // A row may lack its last cells.
        let is_padded = separator != b' '
            && named.is_some_and(|(mz, intensity)| {
                (mz.max(intensity) + 1..names.len()).contains(&cells.len())
            });
        let (mz, intensity) = match named {
            Some(pair) if names.len() == cells.len() || is_padded => pair,
            // Names with spaces in them cannot be counted in a file parted by spaces.
            Some((0, 1)) if separator == b' ' => (0, 1),
            Some(_) if separator == b',' && names.len() == 2 => {
                return Err(Refusal::Damaged(
                    "its rows have more commas than its header, so commas may be both separators \
                     and decimal marks; save it with semicolons or tabs"
                        .into(),
                ));
            }
            None if cells.len() == 2 && names_samples && names.len() == 2 && !is_title(header) => {
                return Err(Refusal::Table);
            }
            _ if cells.len() == 2 => (0, 1),
            None if names.first().is_some_and(|name| name == "mz")
                && names.len() == cells.len() =>
            {
                return Err(Refusal::Damaged(
                    "it has a column of m/z, and none headed intensity or height; rename the one to use".into(),
                ));
            }
            _ if numbers == cells.len() || names.len() == cells.len() && numbers > 2 => {
                return Err(Refusal::Table);
            }
            _ => return Ok(None),
        };
        Ok((numeric[mz] && numeric[intensity]).then_some(Self {
            start,
            separator,
            columns: if is_padded { names.len() } else { cells.len() },
            mz,
            intensity,
            binned,
            has_more_intensities: names
                .iter()
                .filter(|name| name.starts_with("intens"))
                .count()
                > 1,
            names_samples: names_samples && cells.len() > 2,
        }))
    }
}

/// Whether `line`, which is no row of points, belongs to the columns of `header`: their units, say.
fn lies_under_headings(line: &str, header: &str) -> bool {
    let separator = separator_of(header);
    let names = |line| -> Vec<String> {
        fields(line, separator)
            .take(MOST_COLUMNS)
            .map(key)
            .collect()
    };
    let heads_points = |names: &[String]| {
        names.iter().any(|name| is_mz(name)) && names.iter().any(|name| is_intensity(name))
    };
    let (above, own) = (names(header), names(line));
    above.len() > 2 && own.len() <= above.len() && heads_points(&above) && !heads_points(&own)
}

/// Such as `Sample: 12`, which would pass for a header of two names.
fn is_title(line: &str) -> bool {
    line.contains([':', '=']) || line.starts_with(' ') || line.contains(|c: char| c.is_numeric())
}

fn is_spaced(line: &str) -> bool {
    separator_of(line) == b' ' && fields(line, b' ').nth(2).is_some()
}

fn separator_of(line: &str) -> u8 {
    let line = line.trim();
    let parts_numbers = || {
        line.split_whitespace()
            .filter(|cell| is_number(cell))
            .nth(1)
            .is_some()
    };
    match [b';', b'\t', b'|']
        .into_iter()
        .find(|&mark| line.contains(char::from(mark)))
    {
        Some(separator) => separator,
        None if line.contains(',') && (line.contains(", ") || !parts_numbers()) => b',',
        None => b' ',
    }
}

/// With either decimal mark, or R's `NA`. One with thousands separators counts too, so that its
/// row is reported instead of being taken for part of the preamble.
fn is_number(cell: &str) -> bool {
    let cell = cell.trim_matches('"');
    let groups = || cell.split(['.', ',', '\'', ' ', '\u{a0}', '\u{202f}']);
    let is_grouped = groups()
        .nth(1)
        .is_some_and(|thousands| thousands.len() == 3)
        && groups().all(|group| group.parse::<u64>().is_ok());
    number::parse_either(cell).is_some() || cell == "NA" || is_grouped
}

/// The cells of a line, without quotes, padding or empty cells at the end.
pub(super) fn fields(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let separator = char::from(separator);
    let line = line.trim_end_matches(|c: char| c == separator || c.is_whitespace());
    let mut quoted = false;
    let cells = line.split(move |c| {
        quoted ^= c == '"';
        !quoted && (c == separator || separator == ' ' && c == '\t')
    });
    let cells = cells.filter(move |cell| separator != ' ' || !cell.is_empty());
    cells.map(|cell| cell.trim().trim_matches('"').trim())
}

pub(super) fn is_blank(line: &str) -> bool {
    line.chars()
        .all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'))
}

pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    // A spreadsheet's error stands where a number should, and must not hide its row.
    let errors = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"];
    (line.starts_with(['#', '%']) || line.starts_with("//"))
        && !errors.iter().any(|error| line.starts_with(error))
}

pub(super) fn long_line() -> String {
    format!(
        "a line is longer than the limit of {} KiB",
        limits::LINE_BYTES >> 10
    )
}

fn key(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect()
}

/// With a digit, a name is that of one feature of a wide table: `mz2001`, `intensity_1`.
fn is_mz(name: &str) -> bool {
    ["mz", "mass", "centroidmass", "peakmass"]
        .iter()
        .any(|start| is_named(name, start))
}

fn is_intensity(name: &str) -> bool {
    let starts = [
        "intens",
        "abund",
        "height",
        "counts",
        "absintens",
        "peakheight",
    ];
    name == "int" || starts.iter().any(|start| is_named(name, start))
}

fn is_named(name: &str, start: &str) -> bool {
    name.starts_with(start) && !name.contains(|c: char| c.is_ascii_digit())
}
