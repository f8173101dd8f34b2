//! Where a table of spectra has a column that is no feature.

use std::path::Path;

use ferulic_spectra::{Error, Reader, Result};
use ferulic_tables::{advice, nearest, same_name};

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
