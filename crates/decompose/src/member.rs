//! One member's answers, as they were read.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use ferulic_tables::NpyReader;
use ndarray::{Array2, ArrayBase, CowRepr, Ix2, s};

use crate::{Error, Kind, MemberOptions, Options, Result};

pub(crate) const MOST_MEMBERS: usize = 1000;

/// A matrix of one sample a row, with NaN for what is missing.
#[derive(Debug)]
pub(crate) enum Values<'a> {
    /// A `CowArray`, spelled out because that alias is invariant over its lifetime.
    Held(ArrayBase<CowRepr<'a, f64>, Ix2, f64>),
    /// These rows of a file, which other members may share. They are read as they are needed.
    Stored(Arc<Mutex<NpyReader<'static>>>, Range<usize>),
}

impl Values<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Held(values) => values.nrows(),
            Self::Stored(_, rows) => rows.len(),
        }
    }

    pub(crate) fn read(&self, rows: Range<usize>) -> Result<Array2<f64>> {
        match self {
            Self::Held(values) => Ok(values.slice(s![rows, ..]).as_standard_layout().into_owned()),
            Self::Stored(reader, own) => {
                let mut reader = reader.lock().unwrap_or_else(PoisonError::into_inner);
                reader.seek_row(own.start + rows.start)?;
                Ok(reader.read_rows(rows.len())?.unwrap_or_default())
            }
        }
    }
}

/// A column of text or whole numbers that holds no answers, and so may hold ids.
#[derive(Debug)]
pub(crate) struct Spare {
    pub(crate) heading: String,
    pub(crate) cells: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Member<'a> {
    /// What results call it.
    pub(crate) name: String,
    /// What refusals call it: its file.
    pub(crate) origin: String,
    pub(crate) options: MemberOptions,
    pub(crate) ids: Option<Vec<String>>,
    /// Whether its `ids` have no heading of their own, as the index that pandas saves has not.
    pub(crate) has_index: bool,
    pub(crate) spare: Vec<Spare>,
    pub(crate) groups: Option<Vec<String>>,
    /// The class of each column of `values`. A member that only votes has one column instead,
    /// which holds positions in this list.
    pub(crate) classes: Vec<String>,
    /// Whether `classes` are just column numbers.
    pub(crate) unnamed: bool,
    pub(crate) values: Values<'a>,
    /// What the user should know of how it was read.
    pub(crate) warnings: Vec<String>,
}

impl<'a> Member<'a> {
    pub(crate) fn new(
        origin: String,
        options: &MemberOptions,
        classes: Vec<String>,
        values: Values<'a>,
    ) -> Self {
        Self {
            name: origin.clone(),
            origin,
            options: options.clone(),
            ids: None,
            groups: None,
            spare: Vec::new(),
            has_index: false,
            classes,
            unnamed: false,
            values,
            warnings: Vec::new(),
        }
    }

    /// A member whose `width` columns have no headings.
    pub(crate) fn unnamed(
        origin: String,
        own: &MemberOptions,
        options: &Options,
        width: usize,
        values: Values<'a>,
    ) -> Result<Self> {
        let classes = match &options.classes {
            Some(classes) if classes.len() != width => {
                let named = classes.len();
                return Err(Error::input(
                    origin,
                    format!("it has {width} columns of numbers, but {named} classes are named"),
                ));
            }
            Some(classes) => classes.clone(),
            None => (0..width).map(|column| column.to_string()).collect(),
        };
        Ok(Self {
            unnamed: options.classes.is_none(),
            ..Self::new(origin, own, classes, values)
        })
    }

    pub(crate) fn kind(&self) -> Kind {
        self.options.kind.unwrap_or(Kind::Probabilities)
    }

    /// Whether it has no ids, or only an index that counts its rows from 0 or 1.
    pub(crate) fn only_counts_rows(&self) -> bool {
        (self.ids.as_ref())
            .is_none_or(|ids| self.has_index && (counts_from(ids, 0) || counts_from(ids, 1)))
    }

    pub(crate) fn refusal(&self, problem: impl Into<String>) -> Error {
        Error::input(&self.origin, problem)
    }
}

pub(crate) fn counts_from(ids: &[String], first: usize) -> bool {
    ids.iter()
        .zip(first..)
        .all(|(id, number)| id.parse() == Ok(number))
}
