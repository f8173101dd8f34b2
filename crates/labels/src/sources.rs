//! Works out which files to read, and where their labels are.

use std::path::PathBuf;

use ferulic_spectra::{Error, FeatureSpace, ReadOptions, Result};

use crate::driams;
use crate::join::Register;
use crate::options::{Intermediate, LabelOptions, unused};
use crate::rules::LabelRules;
use crate::wanted::Wanted;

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
        let named = wanted.all();
        // A number stands for a column of the sheet, and not for one of the table.
        let named = named
            .chain(options.id.as_deref())
            .filter(|name| options.sheet.is_none() || name.parse::<f64>().is_err());
        sources.read.text_columns.extend(named.map(str::to_owned));

        let sites = driams::find_sites(paths)?;
        if sites.is_empty() && (!options.years.is_empty() || options.driams_stage.is_some()) {
            return Err(Error::Options(
                "the option `years` and the option `driams_stage` need a DRIAMS site: the folder, such as DRIAMS-B, that holds \
                 `id` and one of `raw`, `preprocessed` and `binned_6000`. Elsewhere, select years with the option `where`".into(),
            ));
        }
        if !sites.is_empty() {
            let folders = driams::choose_folders(&sites, options, model, &mut sources.read)?;
            sources.paths = folders.iter().map(|year| year.spectra.clone()).collect();
            if options.sheet.is_none() {
                sources.register = Some(driams::read_sheets(
                    &folders,
                    wanted,
                    options,
                    read.encoding,
                )?);
                sources.intermediate = Some(Intermediate::Resistant);
                return Ok(sources);
            }
        }
        match &options.sheet {
            Some(sheet) => {
                sources.register = Some(Register::read(sheet, wanted, options, read.encoding)?);
                sources.read.exclude.push(sheet.clone());
            }
            None if options.id_pattern.is_some() => {
                return Err(Error::Options(
                    "the option `id_pattern` says how to join a sheet; name one with the option `labels`".into(),
                ));
            }
            None => sources.read.id_column = options.id.clone().or(read.id_column.clone()),
        }
        Ok(sources)
    }

    /// Warnings of `options` that have no effect on this input.
    pub(crate) fn unused(
        &self,
        options: &LabelOptions,
        rules: &LabelRules,
        is_table: bool,
    ) -> Vec<String> {
        let has_ids = options.sheet.is_some() || is_table;
        let reads_dates = !options.filters.is_empty() || !options.extra_columns.is_empty();
        let ids = [
            ("id", options.id.is_some()),
            ("id_pattern", options.id_pattern.is_some()),
        ];
        let species = [("species_column", options.species_column.is_some())];
        let dates = [("date_order", options.date_order.is_some())];
        let warnings = [
            unused(&ids, "there is no sheet or table to take ids from").filter(|_| !has_ids),
            unused(&species, "no species is selected").filter(|_| rules.species.is_empty()),
            unused(&dates, "no dates are read").filter(|_| !reads_dates),
        ];
        warnings.into_iter().flatten().collect()
    }
}
