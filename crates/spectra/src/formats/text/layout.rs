//! Finds where the numbers of a text spectrum start, and which columns they are in.

use ferulic_tables::is_missing;

use super::headings::{heads_points, is_intensity, is_mz, key, names_rows};
use super::line::{Line, fields, is_blank, is_comment, is_number, long_line};
use crate::formats::refusal::Refusal;
use crate::limits;

/// Lines searched for the first point. Vendors' preambles have a few dozen.
const PREAMBLE_LINES: usize = 1000;
/// A peak list may describe each peak in this many columns; more make a wide table.
const MOST_COLUMNS: usize = 32;

/// How the rows of points are written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    /// Where the first row starts.
    pub start: usize,
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub columns: usize,
    pub mz: usize,
    pub intensity: usize,
    /// The header says which column is which.
    pub is_named: bool,
    /// The header is that of DRIAMS's `preprocessed` files.
    pub preprocessed: bool,
    /// The first column is `bin_index`, so the second holds features.
    pub binned: bool,
    /// A further column that may name each row's sample, so that the file may hold many spectra.
    pub sample: Option<usize>,
    pub has_more_intensities: bool,
}

impl Layout {
    /// A file that ends with its header has a layout that starts at its end.
    pub fn find(text: &str) -> Result<Self, Refusal> {
        let (mut start, mut header) = (0, Line::default());
        // Lines in a row that have separators; whether the last was a table's; a header of points.
        let (mut parted, mut in_table, mut promised) = (0, false, false);
        for line in text.split_inclusive(['\n', '\r']).take(2 * PREAMBLE_LINES) {
            let here = start;
            start += line.len();
            if is_blank(line) {
                continue;
            }
            let line = Line::new(line);
            if line.cells().all(is_missing) {
                continue;
            }
            if !is_comment(line.text) {
                in_table = match Self::of_row(line, header.text, here) {
                    Ok(Some(layout)) => return Ok(layout),
                    Ok(None) if let Some(layout) = Self::of_spoilt_row(line, header, here) => {
                        return Ok(layout);
                    }
                    Ok(None) => false,
                    // One line of numbers and spaces may belong to a preamble: a date, say.
                    Err(Refusal::Table) if !in_table && line.is_spaced() => true,
                    Err(refusal) => return Err(refusal),
                };
                let is_parted = line.separator != b' ' && line.cells().nth(1).is_some();
                parted = if is_parted { parted + 1 } else { 0 };
                promised |= line.cells().nth(2).is_none() && heads_points(line.cells());
            }
            if !lies_under_headings(line, header) {
                header = line;
            }
        }
        // Among spaces only the first words count, so that a sentence about masses is no header.
        let headings = if header.separator == b' ' {
            3
        } else {
            MOST_COLUMNS
        };
        let is_sheet = in_table
            || header
                .cells()
                .take(headings)
                .any(|name| names_rows(&key(name)));
        if start == text.len() && !is_sheet && heads_points(header.cells().take(headings)) {
            return Ok(Self {
                start,
                ..Self::default()
            });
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

    /// The layout by the header alone, if `line` has a number under m/z or intensity. Such a row
    /// is reported as a later one would be, and not taken for a heading.
    fn of_spoilt_row(line: Line, header: Line, start: usize) -> Option<Self> {
        let names: Vec<_> = header.cells().take(MOST_COLUMNS).map(key).collect();
        let mz = names.iter().position(|name| is_mz(name))?;
        let intensity = names.iter().position(|name| is_intensity(name))?;
        let separator = header.separator;
        let cells: Vec<_> = fields(line.text, separator)
            .take(MOST_COLUMNS + 1)
            .collect();
        let has_number = |column: usize| cells.get(column).is_some_and(|cell| is_number(cell));
        let is_row = line.text.trim().contains(char::from(separator))
            && !names.iter().any(|name| names_rows(name))
            && cells.len() <= names.len()
            && !line.text.contains([':', '='])
            && (separator != b' ' || names.len() == 2);
        (is_row && (has_number(mz) || has_number(intensity))).then_some(Self {
            start,
            separator,
            columns: names.len(),
            mz,
            intensity,
            is_named: true,
            ..Self::default()
        })
    }

    /// The layout, if `line` is a row of points.
    fn of_row(line: Line, header: &str, start: usize) -> Result<Option<Self>, Refusal> {
        let separator = line.separator;
        let cells: Vec<_> = line.cells().take(MOST_COLUMNS + 1).collect();
        // A table may start some columns in, where it was placed in a worksheet.
        let margin = cells.iter().take_while(|cell| cell.is_empty()).count();
        let stands_for_number = |cell: &&str| match *cell {
            "" => cells.len() == 2,
            _ => is_number(cell) || is_missing(cell) || cell.parse::<f64>().is_ok(),
        };
        let numeric: Vec<_> = cells.iter().map(stands_for_number).collect();
        let numbers = numeric.iter().filter(|&&is| is).count();
        if cells.len() > MOST_COLUMNS && (2 * numbers > MOST_COLUMNS || separator != b' ') {
            return Err(Refusal::Table);
        }
        if line.text.len() > limits::LINE_BYTES && cells.len() <= MOST_COLUMNS {
            return Err(long_line().into());
        }
        if numbers < 2 || !cells.iter().any(|cell| is_number(cell)) {
            return Ok(None);
        }
        let header = header
            .trim_start_matches(' ')
            .trim_start_matches(['#', '%', '/']);
        let mut names: Vec<_> = fields(header, separator)
            .take(2 * MOST_COLUMNS)
            .map(key)
            .collect();
        // R's `write.table` gives its row numbers no header.
        if names.len() + 1 == cells.len() && cells[0] == "1" {
            names.insert(0, String::new());
        }
        let sample = names.iter().position(|name| names_rows(name));
        let names_samples = sample.is_some();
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
            None if cells.len() == margin + 2 && !names_samples => (margin, margin + 1),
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
            is_named: named.is_some(),
            preprocessed: names == ["massspectra", "intensityspectra"],
            binned,
            has_more_intensities: names
                .iter()
                .filter(|name| name.starts_with("intens"))
                .count()
                > 1,
            sample: sample.filter(|_| cells.len() > 2),
        }))
    }
}

/// Whether `line`, which is no row of points, belongs to the columns of `header`: their units, say.
fn lies_under_headings(line: Line, header: Line) -> bool {
    let own = || fields(line.text, header.separator).take(MOST_COLUMNS);
    let width = header.cells().take(MOST_COLUMNS).count();
    let is_unit = |cell: &str| cell.len() < 8 && !cell.contains(|c: char| c.is_ascii_digit());
    let fits = match width {
        ..=2 => own().count() == width && own().all(is_unit),
        _ => own().count() <= width,
    };
    fits && !own().any(is_number) && heads_points(header.cells()) && !heads_points(own())
}

/// Such as `Sample: 12`, which would pass for a header of two names.
fn is_title(line: &str) -> bool {
    line.contains([':', '=']) || line.starts_with(' ') || line.contains(|c: char| c.is_numeric())
}
