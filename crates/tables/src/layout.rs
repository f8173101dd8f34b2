//! Where a table starts among a file's first rows, and whether it has a header.

use std::collections::HashSet;

use crate::{Hints, NumberError, Record, heading_key, same_name};

/// Headings that no cell of data would hold.
const USUAL_HEADINGS: [&str; 6] = ["id", "label", "sample", "species", "code", "Unnamed: 0"];
/// A row of this many rising numbers is an m/z axis; intensities do so once in 8! = 40,320 rows.
const SHORTEST_AXIS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    /// The rows before this one are titles and comments.
    pub(crate) start: usize,
    /// Whether row `start` names the columns.
    pub(crate) has_header: bool,
}

impl Layout {
    /// Judges `rows`, of which there is at least one.
    pub(crate) fn of(rows: &[Record], hints: Hints) -> Self {
        let expected = hints.expected;
        let fullest = rows.iter().map(filled).max().unwrap_or_default();
        let by_shape = first_full_row(rows, fullest);
        // A title such as "Species:,E. coli" can hold an expected name too, so the best row wins.
        let by_name = (0..rows.len())
            .rev()
            .filter(|&row| filled(&rows[row]) > 1 || fullest == 1)
            .map(|row| (names_found(&rows[row], expected), row == by_shape, row))
            .filter(|&(found, ..)| found > 0)
            .filter(|&(.., row)| {
                row <= by_shape || !is_data(&rows[row], &rows[by_shape..], expected)
            })
            .max_by_key(|&(found, has_shape, _)| (found, has_shape));
        let by_features = || holds_features(&rows[by_shape], hints.features).then_some(by_shape);
        if let Some(start) = by_name.map(|(.., row)| row).or_else(by_features) {
            let has_header = true;
            return Self { start, has_header };
        }
        let by_position = !expected.is_empty() && expected.iter().all(|name| is_position(name));
        let has_header = is_header(&rows[by_shape], &rows[by_shape + 1..], by_position);
        // Above data that has no header, a sparse row is data unless it is plainly a title.
        let start = match has_header {
            true => by_shape,
            false => rows[..by_shape].iter().take_while(|r| is_title(r)).count(),
        };
        Self { start, has_header }
    }
}

/// How many of `expected` are cells of `row`.
pub(crate) fn names_found(row: &Record, expected: &[&str]) -> usize {
    let names = expected.iter().filter(|name| !is_position(name));
    names
        .filter(|name| row.texts().any(|cell| same_name(cell, name)))
        .count()
}

/// Whether a row of `table` holds `expected` names as values: they recur in their columns, as drugs
/// do in a sheet with one row a test, or its other cells do, as a rare drug's id and result do, or
/// the row repeats itself, as a row of labels does.
fn is_data(row: &Record, table: &[Record], expected: &[&str]) -> bool {
    let is_expected = |&column: &usize| {
        expected
            .iter()
            .any(|name| same_name(row.text(column), name))
    };
    let recurs = |column| {
        let mut alike = table
            .iter()
            .filter(|other| other.text(column) == row.text(column));
        alike.any(|other| !other.texts().eq(row.texts()))
    };
    // The first row may be the upper half of a header.
    let is_value = |&column: &usize| {
        let (cell, mut rest) = (row.text(column), table[1..].iter());
        !cell.is_empty()
            && rest
                .any(|other| same_name(other.text(column), cell) && !other.texts().eq(row.texts()))
    };
    let values = Vec::from_iter((0..row.len()).filter(is_value));
    let distinct: HashSet<&str> = row.texts().collect();
    (0..row.len()).filter(is_expected).all(recurs)
        || 2 * values.len() >= filled(row)
        || filled(row) > 2
            && values
                .iter()
                .any(|&column| row.text(column).len() == 1 && !row.is_numeric(column))
        || 2 * distinct.len() < filled(row)
}

/// Whether `row` holds all of `features`, or too many of them for chance.
fn holds_features(row: &Record, features: &[String]) -> bool {
    if features.is_empty() {
        return false;
    }
    let cells: HashSet<String> = row.texts().map(heading_key).collect();
    let is_there = |name: &&String| cells.contains(&heading_key(name));
    let found = features.iter().filter(is_there).count();
    found == features.len() || (found >= SHORTEST_AXIS && 2 * found > features.len())
}

fn is_position(name: &str) -> bool {
    name.parse::<usize>().is_ok()
}

/// The cells in use. The empty heading of an index column counts as one.
fn filled(row: &Record) -> usize {
    let has_corner = row.len() == 2 && row.text(0).is_empty();
    row.texts().filter(|cell| !cell.is_empty()).count() + usize::from(has_corner)
}

fn is_comment(row: &Record) -> bool {
    row.text(0).starts_with('#')
}

fn is_title(row: &Record) -> bool {
    is_comment(row) || (0..row.len()).all(|column| !row.is_numeric(column))
}

/// The first row that is more than half full, unless it proves to be a long title or a comment.
fn first_full_row(rows: &[Record], fullest: usize) -> usize {
    let is_full = |row: &Record| 2 * filled(row) > fullest;
    let mut start = rows.iter().position(is_full).unwrap_or_default();
    while let [row, next, ..] = &rows[start..] {
        // Where spaces separate, the mark of a comment is a cell of its own.
        let is_spaced_header = row.text(0) == "#" && row.len() == next.len() + 1;
        if !is_comment(row) || row.len() == next.len() || is_spaced_header {
            break;
        }
        start += 1;
    }
    let heads_a_table = |&at: &usize| {
        let (row, below) = (&rows[at], &rows[at + 1..]);
        let is_title = |above: &Record| is_comment(above) || above.extent() < row.extent();
        rows[start..at].iter().all(is_title)
            && is_full(row)
            && (has_usual_heading(row) || is_text_over_numbers(row, below))
    };
    // A first row with a usual heading gives way only to another.
    let is_rival = |&at: &usize| {
        is_comment(&rows[start]) || !has_usual_heading(&rows[start]) || has_usual_heading(&rows[at])
    };
    let mut later = (start + 1..rows.len() - 1).filter(is_rival);
    later.find(heads_a_table).unwrap_or(start)
}

fn has_usual_heading(row: &Record) -> bool {
    names_found(row, &USUAL_HEADINGS) > 0
}

/// The columns in which `rows` hold numbers more often than text.
fn numeric_columns(rows: &[Record]) -> Vec<usize> {
    let width = rows.iter().map(Record::len).max().unwrap_or_default();
    let is_numeric = |&column: &usize| {
        let votes = rows.iter().take(8).map(|row| match row.number(column) {
            Err(NumberError::Text) => -1,
            Err(NumberError::Missing) => 0,
            _ => 1,
        });
        votes.sum::<i32>() > 0
    };
    (0..width).filter(is_numeric).collect()
}

fn count_text(row: &Record, columns: &[usize]) -> usize {
    let is_text = |&&column: &&usize| row.number(column) == Err(NumberError::Text);
    columns.iter().filter(is_text).count()
}

fn is_text_over_numbers(row: &Record, below: &[Record]) -> bool {
    let columns = numeric_columns(below);
    !columns.is_empty() && 2 * count_text(row, &columns) >= columns.len()
}

fn is_header(row: &Record, below: &[Record], by_position: bool) -> bool {
    if has_usual_heading(row) || is_text_over_numbers(row, below) {
        return true;
    }
    let columns = numeric_columns(below);
    if columns.is_empty() {
        let has_numbers = (0..row.len()).any(|column| row.is_numeric(column));
        let recurs = |column| {
            let cell = row.text(column);
            !cell.is_empty() && below.iter().any(|other| other.text(column) == cell)
        };
        let is_data = by_position || (has_numbers && below.is_empty());
        return !is_data && !(0..row.len()).any(recurs);
    }
    // What is left is numbers over numbers: m/z values, pandas' 0, 1, 2..., or data.
    let numbers = |row: &Record| -> Vec<f64> {
        let parsed = columns.iter().map(|&column| row.number(column));
        parsed.flatten().collect()
    };
    let rises = |values: &[f64]| values.is_sorted_by(|a, b| a < b);
    let top = numbers(row);
    let has_corner = row.text(0).is_empty() && below.iter().all(|r| !r.text(0).is_empty());
    let counts_from_zero = top.len() > 2
        && (columns.iter().enumerate()).all(|(n, &column)| row.text(column) == n.to_string());
    // A heading such as `fold` beside the numbers is a further sign, so fewer of them will do.
    let shortest = if count_text(row, &columns) > 0 {
        3
    } else {
        SHORTEST_AXIS
    };
    let is_axis = top.len() >= shortest && !below.iter().all(|r| rises(&numbers(r)));
    rises(&top) && (has_corner || counts_from_zero || is_axis) || is_of_another_kind(row, below)
}

/// Whether the numbers of `row` are all different, and unlike every number below them: whole
/// numbers over fractions, fractions over counts, or what cannot be probabilities over what can.
fn is_of_another_kind(row: &Record, below: &[Record]) -> bool {
    let columns: Vec<usize> = (0..row.len()).filter(|&c| row.is_numeric(c)).collect();
    let numbers = |row: &Record| -> Vec<(f64, bool)> {
        let is_whole = |column| row.text(column).bytes().all(|byte| byte.is_ascii_digit());
        let number = |&column: &usize| Some((row.number(column).ok()?, is_whole(column)));
        columns.iter().filter_map(number).collect()
    };
    let top = numbers(row);
    let distinct: HashSet<u64> = top.iter().map(|(value, _)| value.to_bits()).collect();
    if top.len() < 2 || distinct.len() < top.len() || below.len() < 2 {
        return false;
    }
    let rest: Vec<_> = below.iter().flat_map(numbers).collect();
    let are_whole = |cells: &[(f64, bool)], whole| cells.iter().all(|cell| cell.1 == whole);
    let over_one = |cells: &[(f64, bool)]| cells.iter().filter(|cell| cell.0 > 1.0).count();
    let is_no_probability =
        over_one(&top) == top.len() || are_whole(&top, true) && over_one(&top) > 0;
    !rest.is_empty()
        && (are_whole(&top, true) && are_whole(&rest, false)
            || are_whole(&top, false) && over_one(&top) == top.len() && are_whole(&rest, true)
            || is_no_probability && rest.iter().all(|cell| (0.0..=1.0).contains(&cell.0)))
}
