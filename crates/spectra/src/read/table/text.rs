//! What a table says of each row beside its features: its id, sample, position and other text.

use std::collections::HashSet;
use std::path::Path;

use ferulic_tables::{DecimalMark, Header, NumberError, Record, is_id_heading};

use crate::formats::time;
use crate::{Identity, ReadOptions, Result, Row, Status, Warning};

/// What a reader of tables knows of their columns that are not features.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TableFacts {
    /// The first table's, in the order of [`Row::text`].
    pub text_columns: Vec<String>,
    /// The place among them of the ids. Without one, ids are row numbers.
    pub id_column: Option<usize>,
    /// How the tables that have been opened write numbers.
    pub decimal_mark: DecimalMark,
    /// Whether the first holds features that Ferulic saved.
    pub is_saved: bool,
}

/// What runs on from one table to the next.
#[derive(Default)]
pub(super) struct Shared {
    /// `None` until the first table is opened.
    pub facts: Option<TableFacts>,
    pub notes: Vec<String>,
}

/// Where a table keeps each row's id and other text.
#[derive(Default)]
pub(super) struct TextCells {
    id: Option<usize>,
    /// Only in features that Ferulic saved: the columns `sample`, `position`, `aliases`, `run`
    /// and `acquired`.
    saved: Option<[Option<usize>; 5]>,
    /// One for each of the first table's text columns.
    columns: Vec<Option<usize>>,
}

impl TextCells {
    /// Keeps the `others` of the first table, and finds the same names in later ones.
    pub fn new(
        header: &Header,
        id: Option<usize>,
        others: Vec<usize>,
        is_saved: bool,
        shared: &mut Shared,
    ) -> Self {
        let find = |name: &str| header.find_all(name).first().copied();
        let columns = match &mut shared.facts {
            Some(first) => {
                if first.decimal_mark != header.decimal_mark() {
                    first.decimal_mark = DecimalMark::Unknown;
                }
                first.text_columns.iter().map(|name| find(name)).collect()
            }
            None => {
                shared.facts = Some(TableFacts {
                    text_columns: others
                        .iter()
                        .map(|&at| header.names()[at].clone())
                        .collect(),
                    id_column: others.iter().position(|&column| Some(column) == id),
                    decimal_mark: header.decimal_mark(),
                    is_saved,
                });
                others.into_iter().map(Some).collect()
            }
        };
        let saved =
            is_saved.then(|| ["sample", "position", "aliases", "run", "acquired"].map(find));
        Self { id, saved, columns }
    }

    /// For an array with no file of ids.
    pub fn absent(shared: &mut Shared) -> Self {
        let columns = vec![None; shared.facts.get_or_insert_default().text_columns.len()];
        Self {
            columns,
            ..Self::default()
        }
    }

    pub fn row(&self, record: &Record, number: usize, path: &Path) -> Row {
        let cell = |column: Option<usize>| {
            let text = column.map(|column| record.text(column));
            text.filter(|text| !text.is_empty()).map(String::from)
        };
        let id = cell(self.id);
        let lacks_id = self.id.is_some() && id.is_none();
        let mut identity = Identity {
            id: id.unwrap_or_else(|| number.to_string()),
            source: path.to_owned(),
            ..Identity::default()
        };
        if let Some([sample, position, aliases, run, acquired]) = self.saved {
            identity.sample = cell(sample).filter(|sample| *sample != identity.id);
            identity.position = cell(position);
            identity.run = cell(run);
            identity.acquired = cell(acquired).and_then(|text| time::plain(&text));
            identity.restore_aliases(aliases.map(|column| record.text(column)));
        }
        let mut row = Row::new(identity, Status::Ok);
        row.text = Vec::from_iter(self.columns.iter().map(|&at| cell(at).unwrap_or_default()));
        let line = record.line();
        row.warnings
            .extend(lacks_id.then_some(Warning::NoId { line }));
        row
    }
}

/// The column that is named, else `id`, else row names, else one such as `Sample` whose cells differ.
pub(super) fn id_column(
    header: &Header,
    preview: &[&Record],
    options: &ReadOptions,
) -> Result<Option<usize>> {
    if let Some(name) = &options.id_column {
        return Ok(Some(header.require(name)?));
    }
    let cells = |column| preview.iter().map(move |record| record.text(column));
    let differ = |column| cells(column).collect::<HashSet<_>>().len() == preview.len();
    let is_free = |column| {
        let mut asked = options.text_columns.iter();
        asked.all(|name| !header.find_all(name).contains(&column))
    };
    // R's row names and pandas's index have no heading. From 0 or 1, they only count the rows.
    let counts_from = |first: usize| cells(0).zip(first..).all(|(cell, n)| cell.parse() == Ok(n));
    let has_row_names = match holds_text(preview, 0) {
        true => {
            (header.is_unnamed(0) || !header.is_named())
                && preview
                    .windows(2)
                    .all(|pair| pair[0].text(0) != pair[1].text(0))
        }
        false => header.is_unnamed(0) && differ(0) && !counts_from(0) && !counts_from(1),
    };
    let headed = |&column: &usize| {
        is_id_heading(&header.names()[column])
            && is_free(column)
            && differ(column)
            && cells(column).all(|cell| !cell.is_empty())
    };
    // A named column says more than the numbers of an index.
    let row_names = (has_row_names && is_free(0)).then_some(0);
    let named = header
        .find("id")?
        .or(row_names.filter(|_| holds_text(preview, 0)));
    Ok(named
        .or_else(|| (0..header.width()).find(headed))
        .or(row_names))
}

/// By majority, so that one mistyped cell is reported instead of making its column text.
pub(super) fn holds_text(preview: &[&Record], column: usize) -> bool {
    let cells = preview.iter().map(|record| record.number(column));
    let texts = cells
        .clone()
        .filter(|cell| *cell == Err(NumberError::Text))
        .count();
    texts > cells.filter(Result::is_ok).count()
}
