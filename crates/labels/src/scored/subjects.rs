//! Which rows of a table of scores are of one subject.

use std::collections::{HashMap, HashSet};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{is_missing, name_some};

use super::ScoredTable;
use crate::join::loosen;
use crate::layout::rows_by_test;
use crate::spelling::find_target;

/// How many repeated rows are compared, to find what tells them apart.
const REPEATS_COMPARED: usize = 1000;

/// For each test of a table, pairs of its row there and the row of the results that it belongs to.
#[derive(Clone, Debug)]
pub struct TestRows(Vec<(String, Vec<(usize, usize)>)>);

impl TestRows {
    /// The rows that hold a target's scores. Those of a table that is not long hold every target's,
    /// and those of its only test are for a target that has no `name`.
    pub fn of(&self, name: Option<&str>) -> &[(usize, usize)] {
        let found = name.and_then(|name| find_target(self.names(), name));
        match &self.0[..] {
            [(only, rows)] if only.is_empty() || name.is_none() => rows,
            all => (all.iter().find(|(test, _)| Some(test.as_str()) == found))
                .map_or(&[], |(_, rows)| rows),
        }
    }

    /// The tests; one empty name if the table is not long.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}

/// The subjects of the selected rows, in the order of their first rows.
pub(super) struct Subjects {
    /// Of one subject after another, and where each subject's end.
    rows: Vec<usize>,
    ends: Vec<usize>,
    tests: Vec<(String, Vec<usize>)>,
    /// By row of the table.
    subject_of: Vec<usize>,
    /// Whether rows with one id were kept apart.
    pub has_repeats: bool,
}

impl Subjects {
    pub fn new(table: &ScoredTable, selected: &[bool]) -> Result<Self> {
        let text = table.text;
        let rows = Vec::from_iter((0..selected.len()).filter(|&row| selected[row]));
        let tests: Vec<(String, Vec<usize>)> = match table.tests {
            Some(column) => {
                let (found, _) = rows_by_test(|row| text.cell(column, row), &rows);
                found
                    .into_iter()
                    .map(|(name, rows)| (name.to_owned(), rows))
                    .collect()
            }
            None => vec![(String::new(), rows)],
        };
        let mut rows = Vec::from_iter(tests.iter().flat_map(|(_, rows)| rows).copied());
        rows.sort_unstable();
        // At first a subject goes by the first row that has its id.
        let mut subject_of = first_rows(table, &rows)?;
        let may_repeat = table.is_answers || table.has_index();
        let (mut replicates, mut repeats) = (HashMap::new(), Vec::new());
        let mut seen = vec![(usize::MAX, 0, 0); text.len()];
        for (test, (_, rows)) in tests.iter().enumerate() {
            for &row in rows {
                let first = subject_of[row];
                let (last_test, earlier, count) = &mut seen[first];
                if *last_test != test {
                    (*last_test, *earlier, *count) = (test, row, 0);
                    continue;
                }
                *count += 1;
                match may_repeat {
                    true => subject_of[row] = *replicates.entry((first, *count)).or_insert(row),
                    false => repeats.push([*earlier, row]),
                }
            }
        }
        if !repeats.is_empty() {
            return Err(repeated(table, &repeats));
        }
        rows.sort_by_key(|&row| subject_of[row]);
        let (mut ends, mut numbers) = (Vec::new(), vec![usize::MAX; text.len()]);
        for own in rows.chunk_by(|&a, &b| subject_of[a] == subject_of[b]) {
            own.iter().for_each(|&row| numbers[row] = ends.len());
            ends.push(ends.last().unwrap_or(&0) + own.len());
        }
        Ok(Self {
            rows,
            ends,
            tests,
            subject_of: numbers,
            has_repeats: !replicates.is_empty(),
        })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Each one's rows.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts
            .zip(&self.ends)
            .map(|(start, &end)| &self.rows[start..end])
    }

    /// For results whose rows are the subjects `kept`.
    pub fn by_test(self, kept: impl Iterator<Item = usize>) -> TestRows {
        let mut places = vec![None; self.len()];
        kept.enumerate()
            .for_each(|(place, subject)| places[subject] = Some(place));
        let pair = |row: usize| Some((row, places[self.subject_of[row]]?));
        let test = |(name, rows): (String, Vec<usize>)| {
            (name, rows.into_iter().filter_map(pair).collect())
        };
        TestRows(self.tests.into_iter().map(test).collect())
    }
}

/// By row of the table, the first of `rows` that has its id.
fn first_rows(table: &ScoredTable, rows: &[usize]) -> Result<Vec<usize>> {
    let mut firsts: Vec<usize> = (0..table.text.len()).collect();
    let Some(column) = table.id else {
        return Ok(firsts);
    };
    let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
    for &row in rows {
        let id = table.text.cell(column, row);
        if id.is_empty() {
            let place = table.text.place(row);
            return Err(Error::Invalid(format!(
                "{place}: there is no id; fill it in or remove the row"
            )));
        }
        firsts[row] = *exact.entry(id).or_insert_with(|| match table.tests {
            // The tests of one isolate are all its own, however its id is typed in each.
            Some(_) if !table.is_answers => *loose.entry(loosen(id)).or_insert(row),
            _ => row,
        });
    }
    Ok(firsts)
}

/// The refusal of `repeats`, which are pairs of rows with one id and one test.
fn repeated(table: &ScoredTable, repeats: &[[usize; 2]]) -> Error {
    let text = table.text;
    let compared = Vec::from_iter(
        repeats
            .iter()
            .step_by(repeats.len().div_ceil(REPEATS_COMPARED)),
    );
    let telling = |column: usize| {
        let cells = compared
            .iter()
            .map(|pair| pair.map(|row| text.cell(column, row)));
        let differing = cells.clone().filter(|[a, b]| a != b).count();
        let values: HashSet<&str> = cells.flatten().collect();
        // Scores differ too, but they name nothing.
        let is_name = |cell: &&str| {
            !is_missing(cell)
                && !text
                    .decimal_mark()
                    .parse::<f64>(cell)
                    .is_ok_and(|it| it.fract() != 0.0)
        };
        (2 * differing > compared.len() && values.iter().all(is_name)).then_some((
            std::cmp::Reverse(differing),
            values.len(),
            column,
        ))
    };
    let others = (0..text.headings().len()).filter(|&column| Some(column) != table.id);
    let [first, second] = repeats[0];
    let remedy = match others.filter_map(telling).min() {
        Some((.., column)) => {
            let (name, mut seen) = (&text.headings()[column], HashSet::new());
            let values = text.cells(column).filter(|cell| seen.insert(*cell));
            format!(
                "column {name:?} tells them apart, with {}. Choose one, as with the option `where` {:?}{}",
                name_some(values),
                format!("{name}={}", text.cell(column, first)),
                match table.tests {
                    None => ", or if these are tests, name it with the option `target_column`",
                    Some(_) => "",
                }
            )
        }
        None => "remove the repeats, or name a column of ids that differ with the option `id`"
            .to_owned(),
    };
    Error::Invalid(format!(
        "the id {:?} stands more than once ({}; {}); {remedy}",
        table.id.map_or("", |id| text.cell(id, first)),
        text.place(first),
        text.place(second)
    ))
}
