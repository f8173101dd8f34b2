//! The names of a table's columns.

use std::path::{Path, PathBuf};

use crate::names::quote;
use crate::{DecimalMark, Error, NumberError, Record, Result, name_some, nearest, same_name};

/// What rows are of, as headings say it.
const ID_WORDS: [&str; 11] = [
    "sample",
    "isolate",
    "specimen",
    "spectrum",
    "barcode",
    "cell",
    "file",
    "accession",
    "obs",
    "row",
    "lab",
];
const ID_ENDINGS: [&str; 8] = ["", "id", "name", "names", "no", "nr", "number", "code"];

/// Whether a heading is none: that of the index that pandas or R saved, or of a spacer.
pub fn is_unnamed(heading: &str) -> bool {
    heading.is_empty() || heading.starts_with("Unnamed: ") || heading == "...1"
}

/// Whether a heading says that its column names the rows, as `id`, `Sample` and `isolate_no` do.
pub fn is_id_heading(heading: &str) -> bool {
    let word = heading
        .replace(|c: char| !c.is_alphanumeric(), "")
        .to_lowercase();
    let ending = ID_WORDS.iter().find_map(|start| word.strip_prefix(start));
    ["id", "name", "code", "index"].contains(&word.as_str())
        || word != "lab"
            && word != "row"
            && ending.is_some_and(|ending| ID_ENDINGS.contains(&ending))
}

/// The columns of a table, and the messages that name them.
#[derive(Clone, Debug)]
pub struct Header {
    pub(crate) path: PathBuf,
    pub(crate) names: Vec<String>,
    pub(crate) line: Option<u64>,
    pub(crate) decimal_mark: DecimalMark,
    pub(crate) worksheets: Vec<String>,
}

impl Header {
    /// The file, as messages name it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// One name a column. In a file without a header they are `1`, `2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// How the file writes its numbers.
    pub fn decimal_mark(&self) -> DecimalMark {
        self.decimal_mark
    }

    /// The visible worksheets of a workbook, first the one that is read. Text has none.
    pub fn worksheets(&self) -> &[String] {
        &self.worksheets
    }

    /// Whether the file has a header.
    pub fn is_named(&self) -> bool {
        self.line.is_some()
    }

    /// Whether a column [has no name](is_unnamed).
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.names.get(column).is_some_and(|name| is_unnamed(name))
    }

    /// Every column of that exact name or, failing that, of the [same name](same_name).
    pub fn find_all(&self, name: &str) -> Vec<usize> {
        let matching = |matches: fn(&str, &str) -> bool| -> Vec<usize> {
            let columns = 0..self.width();
            columns.filter(|&c| matches(&self.names[c], name)).collect()
        };
        match matching(|a, b| a == b) {
            exact if exact.is_empty() => matching(same_name),
            exact => exact,
        }
    }

    /// The column of that name, if there is one. Two are an error.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        match self.find_all(name)[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            [first, second, ..] => Err(Error::file(
                &self.path,
                format!(
                    "columns {} and {} are both headed {name:?}; rename or remove one",
                    first + 1,
                    second + 1
                ),
            )),
        }
    }

    /// The column of that name. The error suggests the nearest.
    pub fn require(&self, name: &str) -> Result<usize> {
        self.find(name)?.ok_or_else(|| self.missing(name))
    }

    pub(crate) fn missing(&self, name: &str) -> Error {
        let advice = match (self.line, nearest(name, &self.names)) {
            (None, _) => format!(
                "it seems to have no header, so add one, or give the column's number, from 1 to {}",
                self.width()
            ),
            (_, Some(near)) => format!("did you mean {}?", quote(near)),
            (Some(line), None) => {
                format!("its header, line {line}, has {}", name_some(&self.names))
            }
        };
        Error::MissingColumn {
            path: self.path.clone(),
            name: name.to_owned(),
            advice,
        }
    }

    /// A cell of `record` as a finite number, or an error that names its place.
    #[inline]
    pub fn number(&self, record: &Record, column: usize) -> Result<f64> {
        let number = record.number(column);
        number.map_err(|cause| self.number_error(record, column, cause))
    }

    /// The error for a cell that should have been a number.
    #[cold]
    pub fn number_error(&self, record: &Record, column: usize, cause: NumberError) -> Error {
        let name = match self.names.get(column) {
            Some(name) if self.is_named() && !name.is_empty() => quote(name),
            _ => (column + 1).to_string(),
        };
        let problem = format!("{} in column {name} {cause}", quote(record.text(column)));
        Error::line(&self.path, record.line, problem)
    }
}
