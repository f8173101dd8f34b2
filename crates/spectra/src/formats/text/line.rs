//! Lines of a text spectrum, which may each have their own separator until the points start.

use ferulic_tables::{DecimalMark, NumberError, find_separator, is_missing};

use crate::limits;

#[derive(Clone, Copy, Default)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        let content = text.trim().as_bytes();
        let sample = &content[..content.len().min(limits::LINE_BYTES)];
        // Most lines have no choice, and finding a separator costs more than reading a hundred rows.
        let has_choice = sample.iter().any(|byte| b"\t;,|".contains(byte));
        let found = has_choice.then(|| find_separator(sample)).flatten();
        Self {
            text,
            separator: found.unwrap_or(b' '),
        }
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        fields(self.text, self.separator)
    }

    pub fn is_spaced(self) -> bool {
        self.separator == b' ' && self.cells().nth(2).is_some()
    }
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

/// In digits, whatever the file's decimal mark proves to be.
pub(super) fn is_number(cell: &str) -> bool {
    // A thousands separator in another encoding must be reported, and not make its row a heading.
    let cell = &cell.replace(char::REPLACEMENT_CHARACTER, " ");
    cell.contains(|c: char| c.is_ascii_digit())
        && matches!(
            DecimalMark::Point.parse::<f64>(cell),
            Ok(_) | Err(NumberError::Infinite)
        )
}

pub(super) fn is_blank(line: &str) -> bool {
    line.chars()
        .all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\x1a'))
}

pub(super) fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    // A spreadsheet's error, such as `#N/A`, stands where a number should.
    let first = || line.split([' ', '\t', ',', ';', '|', '\r', '\n']).next();
    (line.starts_with(['#', '%']) || line.starts_with("//")) && !first().is_some_and(is_missing)
}

pub(super) fn long_line() -> String {
    format!(
        "a line is longer than the limit of {} KiB",
        limits::LINE_BYTES >> 10
    )
}
