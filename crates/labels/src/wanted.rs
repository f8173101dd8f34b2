//! The columns that a run needs, and where a table of spectra has them.

use std::path::Path;

use ferulic_spectra::{Error, Reader, Result};
use ferulic_tables::{advice, nearest, same_name};

use crate::options::LabelOptions;
use crate::rules::LabelRules;

pub(crate) struct Wanted<'a> {
    pub label: Option<&'a str>,
    /// The label's first.
    pub required: Vec<&'a str>,
    /// A model's column of species, which a later sheet may lack.
    optional: Option<&'a str>,
}

impl<'a> Wanted<'a> {
    pub fn new(label: Option<&'a str>, options: &'a LabelOptions, rules: &'a LabelRules) -> Self {
        let species = rules.selected_species_column();
        let is_asked_for = !options.species.is_empty() || options.species_column.is_some();
        let filtered = options.filters.iter().map(|filter| filter.column());
        let required = label
            .into_iter()
            .chain(options.kept_columns())
            .chain(filtered);
        Self {
            label,
            required: required.chain(species.filter(|_| is_asked_for)).collect(),
            optional: species.filter(|_| !is_asked_for),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &'a str> {
        self.present(|_| true)
    }

    /// Those that are required, and any other that a file `has`.
    pub fn present(&self, has: impl Fn(&str) -> bool) -> impl Iterator<Item = &'a str> {
        (self.required.iter().copied()).chain(self.optional.filter(|name| has(name)))
    }
}

/// Where `name` is among the text cells of a table's rows.
pub(crate) fn text_column(reader: &Reader, name: &str) -> Result<Option<usize>> {
    let names = || reader.text_columns().iter().enumerate();
    let mut found: Vec<_> = names().filter(|(_, known)| *known == name).collect();
    if found.is_empty() {
        found.extend(names().filter(|(_, known)| same_name(known, name)));
    }
    match found[..] {
        [] => Ok(None),
        [(column, _)] => Ok(Some(column)),
        _ => Err(Error::Invalid(format!(
            "two columns of the table are headed {name:?}; rename or remove one"
        ))),
    }
}

/// As [`text_column`], for a column that must be in the input at `path`.
pub(crate) fn require_text_column(reader: &Reader, name: &str, path: &Path) -> Result<usize> {
    text_column(reader, name)?.ok_or_else(|| {
        let mut known = reader.space().names();
        known.extend_from_slice(reader.text_columns());
        let mut texts = reader.text_columns().iter().map(String::as_str).peekable();
        let remedy = match (nearest(name, &known), texts.peek()) {
            (Some(near), _) => format!("did you mean {near:?}?"),
            (None, Some(_)) => format!(
                "beside the features {}; or name a sheet with the option `labels`",
                advice(name, texts)
            ),
            (None, None) => "name the sheet that has it with the option `labels`".to_owned(),
        };
        Error::input(path, format!("there is no column {name:?}; {remedy}"))
    })
}
