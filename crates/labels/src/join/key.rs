//! Which column of a sheet names the spectra, and which column of a table it is matched with.

use std::collections::HashSet;

use ferulic_spectra::{Row, TableFacts};
use ferulic_tables::{Sheet, is_id_heading, is_missing, is_unnamed, same_name};

use super::names::loosen;

const ID_COLUMNS: [&str; 2] = ["id", "code"];

/// The column of ids where only the sheet can say: the one `named`, else `id`, else `code`, else the
/// first that is neither an index nor the label. Also says whether that is more than a guess.
pub(super) fn id_column(
    sheet: &Sheet,
    named: Option<&str>,
    label: &[usize],
) -> Option<(usize, bool)> {
    let header = sheet.header();
    let find = |name| header.find_all(name).first().copied();
    if let Some(column) = named.into_iter().chain(ID_COLUMNS).find_map(find) {
        return Some((column, true));
    }
    let is_index = |column| {
        header.is_unnamed(column) && sheet.rows().iter().all(|row| row.number(column).is_ok())
    };
    let first = (0..header.width()).find(|&column| !is_index(column) && !label.contains(&column));
    first.map(|column| (column, false))
}

/// A column that may identify rows: of a sheet, or of the first rows of a table.
pub(super) struct Candidate<'a> {
    pub place: usize,
    pub heading: &'a str,
    /// Loosened, and empty where missing.
    cells: Vec<String>,
    distinct: HashSet<String>,
    /// Whether its file says that it holds ids.
    pub is_id: bool,
}

impl<'a> Candidate<'a> {
    fn new<'b>(
        place: usize,
        heading: &'a str,
        cells: impl Iterator<Item = &'b str>,
        is_id: bool,
    ) -> Self {
        let key = |cell| {
            if is_missing(cell) {
                String::new()
            } else {
                loosen(cell)
            }
        };
        let cells: Vec<String> = cells.map(key).collect();
        let distinct = cells
            .iter()
            .filter(|cell| !cell.is_empty())
            .cloned()
            .collect();
        Self {
            place,
            heading,
            cells,
            distinct,
            is_id: is_id || is_id_heading(heading),
        }
    }

    pub fn of_sheet(sheet: &'a Sheet, column: usize, is_id: bool) -> Self {
        let cells = sheet.rows().iter().map(|row| row.text(column));
        Self::new(column, &sheet.header().names()[column], cells, is_id)
    }

    pub fn of_table(facts: &'a TableFacts, rows: &[Row]) -> Vec<Self> {
        let candidate = |(place, heading): (usize, &'a String)| {
            let cells = rows.iter().map(|row| row.text[place].as_str());
            Self::new(place, heading, cells, facts.id_column == Some(place))
        };
        facts
            .text_columns
            .iter()
            .enumerate()
            .map(candidate)
            .collect()
    }

    /// Whether most rows have a cell, and no two the same.
    fn is_key(&self) -> bool {
        let filled = self.cells.iter().filter(|cell| !cell.is_empty()).count();
        self.distinct.len() == filled && 2 * filled > self.cells.len()
    }

    pub fn is_text(&self) -> bool {
        self.distinct
            .iter()
            .any(|cell| cell.replace(',', ".").parse::<f64>().is_err())
    }

    /// Whether it would be taken for ids by anyone who saw it.
    pub fn looks_like_ids(&self) -> bool {
        self.is_id || self.is_key() && self.is_text()
    }

    /// 0 or 1, if its cells are the numbers from there on, in any order.
    pub fn numbers_from(&self) -> Option<usize> {
        let has = |number: usize| self.distinct.contains(&number.to_string());
        (0..=1).find(|&first| (first..first + self.cells.len()).all(has))
    }

    /// Whether its cells count the rows.
    pub fn counts(&self) -> bool {
        self.numbers_from().is_some_and(|first| {
            (self.cells.iter().zip(first..)).all(|(cell, number)| cell.parse() == Ok(number))
        })
    }

    fn shares_heading(&self, other: &Self) -> bool {
        !is_unnamed(self.heading) && same_name(self.heading, other.heading)
    }
}

/// The columns of a table and of a sheet that hold the same ids, if any do.
pub(super) fn shared_ids<'a, 'b>(
    table: &'b [Candidate<'a>],
    sheet: &'b [Candidate<'a>],
) -> Option<(&'b Candidate<'a>, &'b Candidate<'a>)> {
    let pairs = table
        .iter()
        .flat_map(|own| sheet.iter().map(move |other| (own, other)));
    let judged = pairs.filter_map(|(own, other)| Some((evidence(own, other)?, own, other)));
    // Of equals, the first.
    let best = judged.rev().max_by_key(|(evidence, ..)| *evidence);
    best.map(|(_, own, other)| (own, other))
}

/// How strongly two columns suggest that they hold the same ids; `None` if they do not.
fn evidence(own: &Candidate, other: &Candidate) -> Option<(bool, bool, usize, bool)> {
    let shared = own.distinct.intersection(&other.distinct).count();
    let most_are_found = 2 * shared > own.distinct.len().min(other.distinct.len());
    let has_key = own.is_key() || other.is_key();
    let only_counts = own.counts() && (is_unnamed(own.heading) || !own.shares_heading(other));
    let is_pair = if only_counts {
        // An index from 0 and numbers from 1 overlap all but entirely, and are off by one.
        (other.is_id || is_unnamed(other.heading)) && other.numbers_from() == own.numbers_from()
    } else if own.shares_heading(other) {
        shared > 0
            && (own.is_id && other.is_id
                || has_key && most_are_found && (shared > 1 || own.is_key()))
    } else if own.is_text() {
        has_key && most_are_found && (shared > 1 || own.is_id)
    } else {
        // Numbers such as ages and counts coincide by chance.
        let is_like = is_unnamed(own.heading) && is_unnamed(other.heading);
        own.is_id && (other.is_id || is_like) && has_key && most_are_found
    };
    let are_named_ids = !is_unnamed(own.heading) && own.is_id && other.is_id;
    is_pair.then_some((
        !only_counts,
        own.is_text() || own.shares_heading(other),
        shared,
        are_named_ids,
    ))
}

/// A column of both files, and a row in which they differ, which shows that their orders do.
pub(super) fn contradiction<'a>(
    table: &[Candidate<'a>],
    sheet: &[Candidate],
) -> Option<(&'a str, usize)> {
    table.iter().find_map(|own| {
        let other = sheet.iter().find(|other| own.shares_heading(other))?;
        // A cell that is nowhere in the sheet may only be spelled in another way.
        let differs =
            |(a, b): (&String, &String)| a != b && !b.is_empty() && other.distinct.contains(a);
        let row = own.cells.iter().zip(&other.cells).position(differs)?;
        Some((own.heading, row))
    })
}
