//! A sheet, ready to say which of its rows describes a spectrum.

mod report;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ferulic_tables::Sheet;

use super::join::{Hit, Index, loosen};
use super::sources::Wanted;
use super::{Columns, LabelOptions, Verdict, driams};
use crate::{Error, Identity, Result};

/// Enough to work out which column of a sheet names them.
const STRANGERS_KEPT: usize = 50;
const ID_COLUMNS: [&str; 2] = ["id", "code"];

/// The columns in use of one sheet or of a DRIAMS site's, and the way from a spectrum to its row.
pub(crate) struct Register {
    pub(crate) columns: Columns,
    /// One a row; at first, every row is selected and has no label.
    pub(crate) verdicts: Vec<Verdict>,
    ids: Vec<String>,
    key: Key,
    /// Columns in which two rows for one spectrum must agree.
    compared: Vec<String>,
    /// For each row that has been found, by what name and for which spectrum.
    claims: HashMap<usize, (String, Identity)>,
    /// The first few spectra that no row names, and the number of all.
    strangers: Vec<Identity>,
    stranger_count: usize,
}

enum Key {
    Names {
        index: Index,
        column: String,
        /// Whether the column was merely the first, with nothing to say that it holds ids.
        guessed: bool,
        sheet: Sheet,
    },
    /// A DRIAMS file without its extension.
    Files(HashMap<PathBuf, Vec<usize>>),
    RowOrder,
}

impl Register {
    /// Reads the `wanted` columns of a sheet, and its ids.
    pub(super) fn read(path: &Path, wanted: &Wanted, options: &LabelOptions) -> Result<Self> {
        let Wanted {
            label,
            required,
            optional,
        } = wanted;
        let id = options.id.as_deref();
        let expected: Vec<&str> = required.iter().chain(optional).copied().chain(id).collect();
        let sheet = Sheet::read_expecting(path, &expected)?;
        let header = sheet.header();
        if sheet.rows().is_empty() {
            return Err(Error::input(path, "the sheet has a header and no rows"));
        }
        let has = |name: &&str| !header.find_all(name).is_empty();
        let cells = |name: &str| {
            Ok(sheet
                .column(name)?
                .into_iter()
                .map(str::to_owned)
                .collect::<Vec<_>>())
        };
        let mut columns = Columns::new(
            required
                .iter()
                .copied()
                .chain(optional.iter().copied().filter(has)),
        );
        columns.add_sheet(&sheet, cells)?;

        let named = id.or(ID_COLUMNS.into_iter().find(has));
        let label = label.map(|name| header.find_all(name));
        let first = (0..header.width()).find(|column| {
            let is_index = header.is_unnamed(*column)
                && sheet.rows().iter().all(|row| row.number(*column).is_ok());
            !is_index && label.as_ref().is_none_or(|label| !label.contains(column))
        });
        let (column, ids) = match (named, first) {
            (Some(name), _) => (name.to_owned(), cells(name)?),
            (None, Some(first)) => (
                header.names()[first].clone(),
                sheet
                    .rows()
                    .iter()
                    .map(|row| row.text(first).to_owned())
                    .collect(),
            ),
            (None, None) => (String::new(), vec![String::new(); columns.len()]),
        };
        let index = Index::new(&ids, options.pattern()?);
        let key = Key::Names {
            index,
            column,
            guessed: named.is_none(),
            sheet,
        };
        Ok(Self::new(columns, ids, key, options))
    }

    /// Rows that each name one file, which `files` give without its extension.
    pub(super) fn of_files(
        columns: Columns,
        ids: Vec<String>,
        files: Vec<PathBuf>,
        options: &LabelOptions,
    ) -> Self {
        let mut rows: HashMap<_, Vec<_>> = HashMap::new();
        for (row, file) in files.into_iter().enumerate() {
            rows.entry(file).or_default().push(row);
        }
        Self::new(columns, ids, Key::Files(rows), options)
    }

    fn new(columns: Columns, ids: Vec<String>, key: Key, options: &LabelOptions) -> Self {
        let compared = options
            .sample
            .iter()
            .chain(&options.group)
            .chain(&options.extra_columns);
        Self {
            verdicts: vec![Verdict::MissingLabel; columns.len()],
            compared: compared.cloned().collect(),
            claims: HashMap::new(),
            strangers: Vec::new(),
            stranger_count: 0,
            columns,
            ids,
            key,
        }
    }

    /// Settles how the join goes, once it is known whether the spectra have ids of their own.
    pub(crate) fn prepare(&mut self, spectra_have_ids: bool) -> Result<()> {
        let Key::Names { index, guessed, .. } = &self.key else {
            return Ok(());
        };
        if !spectra_have_ids && (*guessed || !are_row_numbers(&self.ids)) {
            if *guessed {
                self.ids.iter_mut().for_each(String::clear);
            }
            self.key = Key::RowOrder;
        } else if *guessed && self.ids.iter().all(String::is_empty) {
            return Err(Error::Invalid(format!(
                "{} has no column of ids, and spectra that have ids are never labelled by row order; add a column \"id\"",
                self.columns.origin()
            )));
        } else if !*guessed {
            index
                .duplicates()
                .into_iter()
                .try_for_each(|rows| self.best_of(rows).map(drop))?;
        }
        Ok(())
    }

    /// The row for a spectrum, which is number `position` in the input.
    pub(crate) fn find(&mut self, identity: &Identity, position: usize) -> Result<Option<usize>> {
        let (hits, patterned) = match &self.key {
            Key::RowOrder => return Ok((position < self.ids.len()).then_some(position)),
            Key::Names { index, .. } => (index.find(identity), index.has_pattern()),
            Key::Files(rows) => {
                let rows = rows.get(&driams::without_extension(&identity.source));
                (
                    Vec::from_iter(rows.map(|rows| Hit {
                        name: String::new(),
                        rows,
                    })),
                    true,
                )
            }
        };
        let Some(first) = hits.first() else {
            self.stranger_count += 1;
            if self.strangers.len() < STRANGERS_KEPT {
                self.strangers.push(identity.clone());
            }
            return Ok(None);
        };
        let row = self.best_of(first.rows)?;
        for other in &hits[1..] {
            let other = self.best_of(other.rows)?;
            if self.difference(row, other).is_some() {
                return Err(ambiguous(format!(
                    "the spectrum {:?} matches both {:?} ({}) and {:?} ({})",
                    identity.id,
                    self.ids[row],
                    self.columns.place(row),
                    self.ids[other],
                    self.columns.place(other)
                )));
            }
        }
        if let Some((name, earlier)) = self.claims.get(&row).filter(|_| !patterned)
            && are_namesakes((name, earlier), (&first.name, identity))
        {
            return Err(ambiguous(format!(
                "{}: the id {:?} matches both {} and {}",
                self.columns.place(row),
                self.ids[row],
                describe(earlier),
                describe(identity)
            )));
        }
        for hit in &hits {
            for &row in hit.rows {
                self.claims
                    .entry(row)
                    .or_insert_with(|| (hit.name.clone(), identity.clone()));
            }
        }
        Ok(Some(row))
    }

    /// Of rows with one id, a selected and labelled one, provided that all such agree.
    fn best_of(&self, rows: &[usize]) -> Result<usize> {
        let rank = |row: usize| match self.verdicts[row] {
            Verdict::Class(_) => 0,
            Verdict::MissingLabel => 1,
            Verdict::NotSelected => 2,
        };
        let best = rows
            .iter()
            .copied()
            .min_by_key(|&row| rank(row))
            .unwrap_or_default();
        for &other in rows.iter().filter(|&&row| row != best && rank(row) == 0) {
            if let Some(difference) = self.difference(best, other) {
                return Err(Error::Invalid(format!(
                    "the id {:?} stands twice with {difference} ({}; {}); correct or remove one row",
                    self.ids[best],
                    self.columns.place(best),
                    self.columns.place(other)
                )));
            }
        }
        Ok(best)
    }

    fn difference(&self, a: usize, b: usize) -> Option<String> {
        match (&self.verdicts[a], &self.verdicts[b]) {
            (Verdict::Class(a), Verdict::Class(b)) if a != b => {
                return Some(format!("the labels {a:?} and {b:?}"));
            }
            (a, b) if a != b => return Some(String::new()),
            _ => {}
        }
        self.compared.iter().find_map(|name| {
            let cells = self.columns.find(name)?;
            (cells[a] != cells[b])
                .then(|| format!("{:?} and {:?} in column {name:?}", cells[a], cells[b]))
        })
    }

    /// The id in a row, if it has one.
    pub(crate) fn id(&self, row: usize) -> Option<&str> {
        Some(self.ids[row].as_str()).filter(|id| !id.is_empty())
    }

    /// The sample of a spectrum that `row` describes, unless a column says otherwise: its
    /// laboratory number, else the row's id.
    pub(crate) fn sample<'a>(&'a self, identity: &'a Identity, row: usize) -> Option<&'a str> {
        identity.sample.as_deref().or(self.id(row))
    }

    /// What the spectra that belong in one group have in common, by the word of this row alone.
    pub(crate) fn kin(&self, row: usize) -> Option<&str> {
        match self.key {
            Key::Files(_) => self.id(row).map(driams::isolate),
            _ => self.id(row),
        }
    }

    pub(crate) fn joins_by_order(&self) -> bool {
        matches!(self.key, Key::RowOrder)
    }
}

/// Whether `ids` are 0, 1, 2... in any order, which is how spectra without ids are named.
fn are_row_numbers(ids: &[String]) -> bool {
    let mut numbers: Vec<Option<usize>> = ids.iter().map(|id| id.parse().ok()).collect();
    numbers.sort_unstable();
    numbers.into_iter().eq((0..ids.len()).map(Some))
}

/// Whether two spectra answer to one row by accident: through names that only look alike, or as
/// files of one name in different folders.
fn are_namesakes((a_name, a): (&str, &Identity), (b_name, b): (&str, &Identity)) -> bool {
    let is_file_name = |one: &Identity| {
        [one.source.file_name(), one.source.file_stem()].contains(&Some(a_name.as_ref()))
    };
    let are_two_files =
        a.source.parent() != b.source.parent() && is_file_name(a) && is_file_name(b);
    let share_a_sample = a.sample.is_some() && a.sample == b.sample;
    !share_a_sample && (are_two_files || (a_name != b_name && loosen(a_name) == loosen(b_name)))
}

fn describe(identity: &Identity) -> String {
    format!("{:?} ({})", identity.id, identity.source.display())
}

fn ambiguous(what: String) -> Error {
    Error::Invalid(format!(
        "{what}; write full ids in the sheet, or say with --id-pattern which part of a path is the id"
    ))
}
