//! Works out which files to read, and where their labels are.

use std::path::{Path, PathBuf};

use ferulic_tables::{nearest, same_name};

use super::{LabelOptions, LabelRules, Register, advice, driams};
use crate::{Error, FeatureSpace, Intermediate, ReadOptions, Reader, Result};

/// The columns that a run needs.
pub(crate) struct Wanted<'a> {
    pub(crate) label: Option<&'a str>,
    /// The label's first.
    pub(crate) required: Vec<&'a str>,
    /// A model's column of species, which a later sheet may lack.
    pub(crate) optional: Vec<&'a str>,
}

impl<'a> Wanted<'a> {
    pub(crate) fn new(
        label: Option<&'a str>,
        options: &'a LabelOptions,
        rules: &'a LabelRules,
    ) -> Self {
        let species = rules.selected_species_column();
        let is_asked_for = !options.species.is_empty() || options.species_column.is_some();
        let required = label.into_iter().chain(options.other_columns());
        Self {
            label,
            required: required.chain(species.filter(|_| is_asked_for)).collect(),
            optional: species.filter(|_| !is_asked_for).into_iter().collect(),
        }
    }
}

/// What to hand to a reader, and the sheet, if the columns are not in the table itself.
pub(crate) struct Sources {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) read: ReadOptions,
    pub(crate) register: Option<Register>,
    /// What `I` means where the user has not said.
    pub(crate) intermediate: Option<Intermediate>,
}

impl Sources {
    pub(crate) fn new(
        paths: &[PathBuf],
        read: &ReadOptions,
        wanted: &Wanted,
        options: &LabelOptions,
        model: Option<&FeatureSpace>,
    ) -> Result<Self> {
        let mut sources = Self {
            paths: paths.to_vec(),
            read: read.clone(),
            register: None,
            intermediate: None,
        };
        let named = wanted.required.iter().chain(&wanted.optional).copied();
        // A number stands for a column of the sheet, and not for one of the table.
        let named = named
            .chain(options.id.as_deref())
            .filter(|name| options.sheet.is_none() || name.parse::<f64>().is_err());
        sources.read.text_columns.extend(named.map(str::to_owned));

        let sites = driams::find_sites(paths)?;
        if sites.is_empty() && (!options.years.is_empty() || options.driams_stage.is_some()) {
            return Err(Error::Invalid(
                "--years and --driams-stage need a DRIAMS site: the folder, such as DRIAMS-B, that holds \
                 `id` and one of `raw`, `preprocessed` and `binned_6000`. Elsewhere, select years with --where".into(),
            ));
        }
        if !sites.is_empty() {
            let folders = driams::choose_folders(&sites, options, model, &mut sources.read)?;
            sources.paths = folders.iter().map(|year| year.spectra.clone()).collect();
            if options.sheet.is_none() {
                sources.register = Some(driams::read_sheets(&folders, wanted, options)?);
                sources.intermediate = Some(Intermediate::Resistant);
                return Ok(sources);
            }
        }
        match &options.sheet {
            Some(sheet) => {
                sources.register = Some(Register::read(sheet, wanted, options)?);
                sources.read.exclude.push(sheet.clone());
            }
            None if options.id_pattern.is_some() => {
                return Err(Error::Invalid(
                    "--id-pattern says how to join a sheet; name one with --labels".into(),
                ));
            }
            None => sources.read.id_column = options.id.clone().or(read.id_column.clone()),
        }
        Ok(sources)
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
                "beside the features {}; or name a sheet with --labels",
                advice(name, texts)
            ),
            (None, None) => "name the sheet that has it with --labels".to_owned(),
        };
        Error::input(path, format!("there is no column {name:?}; {remedy}"))
    })
}
