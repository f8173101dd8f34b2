//! The rows of a text spectrum, once its layout is known.

use std::collections::HashSet;

use ferulic_tables::{DecimalMark, NumberError};

use super::digits::unsigned_at;
use super::headings::heads_points;
use super::layout::Layout;
use super::line::{fields, is_blank, is_comment, long_line};
use crate::formats::points::Points;
use crate::formats::refusal::excerpt;
use crate::limits;

pub(super) const SEVERAL: &str = "it seems to hold several spectra; save one file a spectrum, \
    or a table with one row a spectrum";
/// The rows that are asked for the decimal mark, before all of them are.
const FIRST_ROWS: usize = 4;
/// How far the first point of a second spectrum is looked for.
const HEADING_LINES: usize = 100;
const SHORT_ROW_BYTES: usize = 12;

pub(super) fn read(text: &str, layout: &Layout) -> Result<Points, String> {
    let body = &text[layout.start..];
    let mark = decimal_mark(body, layout);
    let plain = plain_mark(layout, mark);
    // Counting the lines would cost more than room that is never written.
    let lines = (body.len() / SHORT_ROW_BYTES).min(limits::POINTS);
    let (mut mz, mut intensity) = (Vec::with_capacity(lines), Vec::with_capacity(lines));
    let mut at = 0;
    while at < body.len() {
        let quick = plain.and_then(|mark| plain_row(body.as_bytes(), at, layout.separator, mark));
        let (point, next) = match quick {
            Some((point, next)) => (Some(point), next),
            None => {
                let rest = &body[at..];
                let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
                let (line, after) = rest.split_at(length);
                if matches!(line.trim(), "END" | "END IONS")
                    && after
                        .split(['\n', '\r'])
                        .all(|line| is_blank(line) || is_comment(line))
                {
                    break;
                }
                let point = any_row(line, layout, mark).map_err(|fault| {
                    // To remove that line, as the fault would advise, is to merge two spectra.
                    let is_second = starts_another(line, after, layout, mark, &mz);
                    let fault = if is_second { SEVERAL } else { &fault };
                    format!("line {}: {fault}", line_number(&text[..layout.start + at]))
                })?;
                (point, at + length + 1)
            }
        };
        if let Some((mass, height)) = point {
            if mz.len() == limits::POINTS {
                return Err(format!(
                    "it has more than the limit of {} points",
                    limits::POINTS
                ));
            }
            mz.push(mass);
            intensity.push(height);
        }
        at = next;
    }
    Ok(Points::new(mz, intensity))
}

fn decimal_mark(body: &str, layout: &Layout) -> DecimalMark {
    let rows = || body.split(['\n', '\r']).filter(|line| !is_comment(line));
    let cells = |count| {
        rows()
            .take(count)
            .flat_map(|line| fields(line, layout.separator))
    };
    if memchr::memchr2(b'.', b',', body.as_bytes()).is_none() {
        return DecimalMark::Point;
    }
    let shown = DecimalMark::shown_by(cells(FIRST_ROWS));
    shown
        .or_else(|| DecimalMark::shown_by(cells(usize::MAX)))
        .unwrap_or_else(|| {
            // `3.689` is in doubt only beside whole numbers: a file of three decimals has none.
            let mut heights =
                rows().filter_map(|line| fields(line, layout.separator).nth(layout.intensity));
            let is_whole = |cell: &str| cell.parse::<u64>().is_ok_and(|height| height > 0);
            match b";\t".contains(&layout.separator) && body.contains('.') && heights.any(is_whole)
            {
                true => DecimalMark::Doubtful,
                false => DecimalMark::Unknown,
            }
        })
}

/// The decimal mark by which [`plain_row`] can read the rows, if it can.
fn plain_mark(layout: &Layout, mark: DecimalMark) -> Option<u8> {
    match mark {
        _ if (layout.columns, layout.mz) != (2, 0) => None,
        DecimalMark::Point | DecimalMark::Unknown => Some(b'.'),
        DecimalMark::Comma if layout.separator != b',' => Some(b','),
        _ => None,
    }
}

/// The usual row (number, separator, number, end of line) at `at`, and the start of the next.
#[inline]
fn plain_row(bytes: &[u8], at: usize, separator: u8, mark: u8) -> Option<((f64, f64), usize)> {
    let (mz, at) = unsigned_at(bytes, at, mark)?;
    if bytes.get(at) != Some(&separator) {
        return None;
    }
    let (intensity, at) = unsigned_at(bytes, at + 1, mark)?;
    match bytes[at..] {
        [b'\n', ..] => Some(((mz, intensity), at + 1)),
        [b'\r', b'\n', ..] => Some(((mz, intensity), at + 2)),
        _ => None,
    }
}

/// Any row: its point, or `None` for a line that holds none.
fn any_row(line: &str, layout: &Layout, mark: DecimalMark) -> Result<Option<(f64, f64)>, String> {
    if line.len() > limits::LINE_BYTES {
        return Err(long_line());
    }
    if is_blank(line) || is_comment(line) {
        return Ok(None);
    }
    let (mut mz, mut intensity, mut count) = (None, None, 0);
    for cell in fields(line, layout.separator) {
        if count == layout.mz {
            mz = Some(cell);
        } else if count == layout.intensity {
            intensity = Some(cell);
        }
        count += 1;
    }
    let value = |cell: &str| match mark.parse(cell) {
        Ok(value) => Ok(value),
        Err(NumberError::Missing | NumberError::Infinite) => Ok(f64::NAN),
        Err(NumberError::Text) if cell.contains(char::REPLACEMENT_CHARACTER) => Err(format!(
            "{} is not a number; name the file's encoding with the option `encoding`",
            excerpt(cell)
        )),
        Err(NumberError::Text) => Err(format!("{} is not a number; mend the line", excerpt(cell))),
        Err(why) => Err(format!("{} {why}", excerpt(cell))),
    };
    match mz.zip(intensity) {
        Some((mz, intensity)) if count == 2 || layout.columns > 2 => {
            value(mz).and_then(|mz| Ok(Some((mz, value(intensity)?))))
        }
        _ => Err(format!(
            "{} is not an m/z and an intensity; mend the line, or export the spectrum again",
            excerpt(line)
        )),
    }
}

/// Whether a `line` that is no point heads a second spectrum, after the points at `mz`.
fn starts_another(line: &str, after: &str, layout: &Layout, mark: DecimalMark, mz: &[f64]) -> bool {
    let mut later = after.split(['\n', '\r']).take(HEADING_LINES);
    let next = later.find_map(|line| any_row(line, layout, mark).ok().flatten());
    let falls =
        |((next, _), last): ((f64, f64), &f64)| next < *last && mz.len() > 1 && mz.is_sorted();
    next.zip(mz.last()).is_some_and(falls) || heads_points(fields(line, layout.separator))
}

/// Whether the rows' column of samples has several. One that differs in every row numbers the peaks,
/// unless they are out of order.
pub(super) fn name_several_samples(text: &str, layout: &Layout, mz: &[f64]) -> bool {
    let Some(column) = layout.sample else {
        return false;
    };
    let rows = text[layout.start..]
        .split(['\n', '\r'])
        .filter(|line| !is_comment(line));
    let cells = rows.filter_map(|line| fields(line, layout.separator).nth(column));
    let samples: HashSet<_> = cells.filter(|cell| !cell.is_empty()).collect();
    samples.len() > 1 && (samples.len() < mz.len() || !mz.is_sorted())
}

/// The number of the line that follows `before`.
fn line_number(before: &str) -> usize {
    let count = |end| before.matches(end).count();
    1 + count('\n').max(count('\r'))
}
