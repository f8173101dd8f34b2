//! Numbers as spreadsheets in any locale write them.

use std::str::FromStr;

use crate::sameness::is_missing;

/// Why a cell is not a finite number. It reads as the end of a sentence about the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// The cell is empty, or says so: `NA`, `NaN`, `#N/A` and the like.
    #[error("is a missing value; fill it in or remove the row")]
    Missing,
    /// The cell is infinite, or too large for the type asked for.
    #[error("is infinite or too large; correct it or remove the row")]
    Infinite,
    /// The cell is like `1,234`, and the file does not show what the mark means.
    #[error(
        "may have a decimal mark or a thousands separator; save the file without thousands separators and with decimal points"
    )]
    Ambiguous,
    /// The cell is text.
    #[error("is not a number")]
    Text,
}

/// The decimal mark of a file or a column. It matters only for cells like `1,234` and `1.234`.
///
/// ```
/// use ferulic_tables::{DecimalMark, NumberError};
///
/// let mark = DecimalMark::shown_by(["2.10", "900"]).unwrap_or_default();
/// assert_eq!(mark.parse("1,200"), Ok(1200.0));
/// assert_eq!(DecimalMark::Unknown.parse::<f64>("1,200"), Err(NumberError::Ambiguous));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234` is over a thousand.
    Point,
    /// `1.234` is over a thousand.
    Comma,
    /// A comma may be either; a point is a decimal one.
    #[default]
    Unknown,
    /// Not even a point can be trusted.
    Doubtful,
}

/// Marks that only ever separate thousands.
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// A longer cell is read only if it is spelled plainly.
const LONGEST_LOCAL_NUMBER: usize = 64;

/// `f32` or `f64`.
pub trait Float: FromStr + From<u8> + Into<f64> + Copy {}
impl Float for f32 {}
impl Float for f64 {}

impl DecimalMark {
    /// The mark that `cells` agree on; `None` if none of them shows it.
    pub fn shown_by<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let shown = |cell: &str| {
            let mark = &cell[cell.rfind(['.', ','])?..];
            let is_number = Self::Unknown.parse::<f64>(cell).is_ok();
            // In 1,234,567 the last mark is not a decimal one.
            let is_last_of_many = cell.matches(&mark[..1]).count() > 1;
            let is_comma = mark.starts_with(',') != is_last_of_many;
            (is_number && !is_ambiguous(cell)).then_some(match is_comma {
                true => Self::Comma,
                false => Self::Point,
            })
        };
        let mut marks = cells.into_iter().filter_map(shown);
        let first = marks.next()?;
        Some(match marks.all(|mark| mark == first) {
            true => first,
            false => Self::Unknown,
        })
    }

    /// A cell as a finite number, with or without thousands separators. `TRUE` is 1 and `FALSE` is 0.
    #[inline]
    pub fn parse<T: Float>(self, cell: &str) -> Result<T, NumberError> {
        // Most cells of a table of peaks are one digit. On micromass this halves the standard parser's time.
        if let &[digit @ b'0'..=b'9'] = cell.as_bytes() {
            return Ok(T::from(digit - b'0'));
        }
        if matches!(self, Self::Point | Self::Unknown)
            && let Ok(value) = cell.parse::<T>()
            && value.into().is_finite()
        {
            return Ok(value);
        }
        parse_local(cell.trim(), self)
    }
}

fn parse_local<T: Float>(cell: &str, mark: DecimalMark) -> Result<T, NumberError> {
    let mut buffer = [0; LONGEST_LOCAL_NUMBER];
    let plain = match cell.len() <= LONGEST_LOCAL_NUMBER {
        true => respell(cell, decimal_mark_of(cell, mark)?, &mut buffer),
        false => Some(cell),
    };
    match plain.and_then(|plain| plain.parse::<T>().ok()) {
        Some(value) if value.into().is_finite() => Ok(value),
        Some(value) if value.into().is_infinite() => Err(NumberError::Infinite),
        Some(_) => Err(NumberError::Missing),
        None if is_missing(cell) => Err(NumberError::Missing),
        None if cell.eq_ignore_ascii_case("true") => Ok(T::from(1)),
        None if cell.eq_ignore_ascii_case("false") => Ok(T::from(0)),
        None => Err(NumberError::Text),
    }
}

fn decimal_mark_of(cell: &str, file: DecimalMark) -> Result<char, NumberError> {
    if is_ambiguous(cell) {
        return match file {
            DecimalMark::Comma => Ok(','),
            DecimalMark::Doubtful => Err(NumberError::Ambiguous),
            DecimalMark::Unknown if cell.contains(',') => Err(NumberError::Ambiguous),
            _ => Ok('.'),
        };
    }
    let mut marks = cell.bytes().rev().filter(|byte| b".,".contains(byte));
    Ok(match (marks.next(), marks.next()) {
        (Some(b','), Some(b',')) => '.',
        (Some(b'.'), Some(b'.')) | (Some(b','), _) => ',',
        _ => '.',
    })
}

/// Whether `cell` is a number both with a decimal mark and with a thousands separator.
pub(crate) fn is_ambiguous(cell: &str) -> bool {
    match cell.trim_start_matches(['-', '+', '−']).as_bytes() {
        [b'1'..=b'9', whole @ .., b'.' | b',', a, b, c] if whole.len() < 3 => {
            whole.iter().chain([a, b, c]).all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// `cell` with a decimal point and no thousands separators, if those are where they belong.
fn respell<'a>(cell: &str, decimal: char, buffer: &'a mut [u8]) -> Option<&'a str> {
    let mut length = 0;
    let mut digits = 0;
    let mut grouped = false;
    let mut in_fraction = false;
    for c in cell.chars() {
        let plain = match c {
            '0'..='9' => {
                digits += 1;
                c
            }
            _ if c == '.' || c == ',' || GROUPERS.contains(&c) => {
                if in_fraction || (grouped && digits != 3) {
                    return None;
                }
                if c != decimal && !(1..=3).contains(&digits) {
                    return None;
                }
                (digits, grouped, in_fraction) = (0, c != decimal, c == decimal);
                if grouped {
                    continue;
                }
                '.'
            }
            '−' => '-',
            _ if c.is_ascii() => c,
            _ => return None,
        };
        buffer[length] = plain as u8;
        length += 1;
    }
    if (grouped && digits != 3) || cell.ends_with(',') {
        return None;
    }
    std::str::from_utf8(&buffer[..length]).ok()
}
