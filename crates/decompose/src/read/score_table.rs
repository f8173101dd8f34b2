//! One model's scores, for callers that choose its columns themselves.

use std::path::Path;

use ferulic_tables::{Hints, NpyReader, Record, TextColumns, name_some, same_name};
use ndarray::{Array2, Axis};

use super::rows::{number, open_worksheet, read_rows, with_first_class};
use super::{MOST_NUMBERS_HELD, columns};
use crate::kind::Fault;
use crate::member::{Member, Values};
use crate::{Error, Kind, MemberFile, MemberOptions, Options, Result, plausibility};

/// In a wider table, columns of fractions are held only as numbers.
const WIDEST_HELD_TWICE: usize = 64;

/// A table or a `.npy` array, read as an [`Ensemble`](crate::Ensemble) reads a member, but whole:
/// its numbers, and its text beside them.
///
/// [`probabilities`](Self::probabilities) then checks the part of it that holds one set of scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct ScoreTable {
    /// The heading of each column that may hold numbers. Without a header they are `1`, `2` and so on.
    pub headings: Vec<String>,
    /// `[rows, headings]`, with NaN for a cell that is no number.
    pub values: Array2<f64>,
    /// Whether it has a header.
    pub is_named: bool,
    /// Its columns as text.
    pub text: TextColumns,
    /// The column of `text` that seems to hold the ids.
    pub id: Option<usize>,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

impl ScoreTable {
    /// Reads `file`, whose header may have the `expected` names. Of `options`, only the encoding and
    /// the columns of ids and groups apply; the file may lack those.
    pub fn read(file: &MemberFile, options: &Options, expected: &[&str]) -> Result<Self> {
        if file.is_array() {
            return Self::read_array(&file.path);
        }
        let hints = Hints::expecting(expected).encoded(options.encoding);
        let (mut table, warnings) = open_worksheet(file, hints)?;
        let header = table.header().clone();
        let options = Options {
            id_column: (options.id_column.clone()).filter(|it| !header.find_all(it).is_empty()),
            ..options.clone()
        };
        let lone = file.options.column.as_deref();
        let id = columns::ids(&header, table.preview(), &options, lone)?;
        let lone = lone.map(|name| header.find(name)).transpose()?.flatten();
        lone.map(|at| columns::probability(&header, &header.names()[at]))
            .transpose()?;
        let count =
            |holds: &dyn Fn(&Record) -> bool| table.preview().filter(|row| holds(row)).count();
        let may_be_numeric = |&at: &usize| {
            let texts = count(&|row| columns::is_text(row, at));
            Some(at) == lone
                || !header.is_unnamed(at) && texts <= count(&|row| row.number(at).is_ok())
        };
        let is_text = |&at: &usize| {
            header.width() <= WIDEST_HELD_TWICE
                || Some(at) == id
                || !columns::has_fractions(at, table.preview())
                || expected
                    .iter()
                    .any(|name| same_name(name, &header.names()[at]))
        };
        let numeric = Vec::from_iter((0..header.width()).filter(may_be_numeric));
        let texts = Vec::from_iter((0..header.width()).filter(is_text));
        let mut text = TextColumns::new(&header, &texts);
        // A column that holds no scores may well hold a number such as `1,200`.
        let cell = |header: &_, record: &_, at| Ok(number(header, record, at).unwrap_or(f64::NAN));
        let values = read_rows(&mut table, &numeric, cell, |record| {
            text.push(record, &texts);
            Ok(())
        })?;
        Ok(Self {
            headings: Vec::from_iter(numeric.iter().map(|&at| header.names()[at].clone())),
            is_named: header.is_named(),
            id: texts.iter().position(|&at| Some(at) == id),
            values,
            text,
            warnings,
        })
    }

    fn read_array(path: &Path) -> Result<Self> {
        let mut reader = NpyReader::open(path)?;
        let shape = reader.shape().to_vec();
        let size = shape
            .iter()
            .fold(1_usize, |size, axis| size.saturating_mul(*axis));
        if !(1..=MOST_NUMBERS_HELD).contains(&size) || matches!(shape[..], [(2..), _, _]) {
            let problem = format!(
                "its shape is {shape:?}, but must be [samples] or [samples, labels], with from 1 to {MOST_NUMBERS_HELD} numbers"
            );
            return Err(Error::input(path.display(), problem));
        }
        let mut values: Array2<f64> = reader.read_rows(reader.rows())?.unwrap_or_default();
        if shape.len() == 1 {
            values = values.reversed_axes();
        }
        Ok(Self {
            headings: (1..=values.ncols()).map(|at| at.to_string()).collect(),
            is_named: false,
            text: TextColumns::numbered(path, values.nrows()),
            id: None,
            warnings: Vec::new(),
            values,
        })
    }

    /// Adds the rows of a table that has the same columns of scores, in any order.
    pub fn append(&mut self, mut other: Self) -> Result<()> {
        let find = |heading: &String| {
            let exact = other.headings.iter().position(|it| it == heading);
            exact.or_else(|| other.headings.iter().position(|it| same_name(it, heading)))
        };
        let lacks = |name: &&String| other.text.find(name).is_none() && find(name).is_none();
        let lacked = Vec::from_iter(
            self.headings
                .iter()
                .chain(self.text.headings())
                .filter(lacks),
        );
        if !lacked.is_empty() || !self.is_named && self.headings.len() != other.headings.len() {
            let problem = format!(
                "its columns differ from those of {}{}; give tables that were made alike",
                self.text.origin(0).0.display(),
                if lacked.is_empty() {
                    String::new()
                } else {
                    format!(": it lacks {}", name_some(lacked))
                }
            );
            return Err(Error::input(other.text.origin(0).0.display(), problem));
        }
        let places = Vec::from_iter(self.headings.iter().map(find));
        let rows = Array2::from_shape_fn((other.values.nrows(), places.len()), |(row, at)| {
            places[at].map_or(f64::NAN, |at| other.values[[row, at]])
        });
        (self.values.append(Axis(0), rows.view())).expect("the rows have one width");
        self.text.append(&other.text);
        self.warnings.append(&mut other.warnings);
        Ok(())
    }

    /// `[rows, classes]`: the probabilities that these `columns` give, with NaN where a row lacks a
    /// score or has only zeros. A lone column is that of the second of two classes.
    ///
    /// Probabilities stay as they are, unless rounding has moved their sum from 1. Scores that are
    /// not of their `kind` are an error.
    pub fn probabilities(
        &self,
        rows: &[usize],
        columns: &[usize],
        kind: Option<Kind>,
    ) -> Result<Array2<f64>> {
        /// A sum that is this close to 1 is as close as double precision gets.
        const EXACT: f64 = 1e-12;
        let origin = self.text.origin(0).0.display().to_string();
        let mut names = Vec::from_iter(columns.iter().map(|&at| self.headings[at].clone()));
        let options = MemberOptions {
            kind,
            column: names.first().filter(|_| columns.len() == 1).cloned(),
            ..MemberOptions::default()
        };
        if kind == Some(Kind::Labels) {
            let problem = "labels alone cannot be calibrated; give the probability of each class";
            return Err(Error::Options(problem.into()));
        }
        let shape = (rows.len(), columns.len());
        let mut values =
            Array2::from_shape_fn(shape, |(row, at)| self.values[[rows[row], columns[at]]]);
        if let [name] = &names[..] {
            values = with_first_class(&values, kind);
            names.insert(0, format!("not {name}"));
        }
        let kind = kind.unwrap_or(Kind::Probabilities);
        let mut refused = None;
        let given = values.clone();
        for (mut scores, &row) in values.rows_mut().into_iter().zip(rows) {
            let scores = scores.as_slice_mut().expect("the rows are contiguous");
            match kind.prepare(scores) {
                Ok(sum) => {
                    let sum = if (sum - 1.0).abs() <= EXACT { 1.0 } else { sum };
                    scores.iter_mut().for_each(|p| *p = (*p / sum).min(1.0));
                }
                Err(Fault::Missing | Fault::AllZero) => scores.fill(f64::NAN),
                Err(_) => refused = refused.or(Some(row)),
            }
        }
        let Some(row) = refused else {
            return Ok(values);
        };
        // Where most rows are at fault, this says what they seem to be.
        let filled = (0..rows.len()).filter(|&row| !given.row(row).iter().all(|it| it.is_nan()));
        let given = given.select(Axis(0), &Vec::from_iter(filled));
        plausibility::check(&Member::new(
            origin,
            &options,
            names,
            Values::Held(given.into()),
        ))?;
        let scores = Vec::from_iter(columns.iter().map(|&at| self.values[[row, at]]));
        let problem = format!(
            "{scores:?} in {} are not probabilities, which lie from 0 to 1 and sum to 1; correct or remove the row",
            name_some(columns.iter().map(|&at| &self.headings[at]))
        );
        Err(Error::input(self.text.place(row), problem))
    }

    /// Whether `heading` is only the score of the top label, as some annotators add it.
    pub fn is_top_score(&self, heading: &str) -> bool {
        columns::is_top_score(self.text.headings(), heading)
    }
}
