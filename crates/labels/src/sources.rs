//! Works out which files to read, and where their labels are.

use std::path::{Path, PathBuf};

use ferulic_spectra::{Error, FeatureSpace, ReadOptions, Result};
use ferulic_tables::{Hints, Table};

use crate::driams;
use crate::join::Register;
use crate::options::{Intermediate, unused};
use crate::wanted::Wanted;

/// What to hand to a reader, and the sheet, if the columns are not in the table itself.
pub(crate) struct Sources {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) read: ReadOptions,
    pub(crate) register: Option<Register>,
}

impl Sources {
    pub(crate) fn new(
        paths: &[PathBuf],
        read: &ReadOptions,
        wanted: &mut Wanted,
        model: Option<&FeatureSpace>,
    ) -> Result<Self> {
        let options = wanted.options;
        let mut sources = Self {
            paths: paths.to_vec(),
            read: read.clone(),
            register: None,
        };
        let named = wanted.expected();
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
                (wanted.rules.intermediate).get_or_insert(Intermediate::Resistant);
                sources.register = Some(driams::read_sheets(&folders, wanted, read.encoding)?);
                return Ok(sources);
            }
        }
        match &options.sheet {
            Some(sheet) => {
                let register = Register::read(sheet, wanted, read.encoding)?;
                // The table may carry the labels too.
                let labels = register.verdicts.label_columns.iter();
                let labels = labels.filter(|name| name.parse::<f64>().is_err());
                sources.read.text_columns.extend(labels.cloned());
                sources.register = Some(register);
                sources.read.exclude.push(sheet.clone());
            }
            None if options.id_pattern.is_some() => {
                return Err(Error::Options(
                    "the option `id_pattern` says how to join a sheet; name one with the option `labels`".into(),
                ));
            }
            None => sources.read.id_column = options.id.clone().or(read.id_column.clone()),
        }
        if let Some(path) = paths
            .iter()
            .find(|path| options.sheet.as_ref() != Some(path))
        {
            sources.reserve_results(path, wanted);
        }
        Ok(sources)
    }

    /// Keeps a table's columns of results, which nobody has named, from being taken for features.
    fn reserve_results(&mut self, path: &Path, wanted: &Wanted) {
        // A pipe could not be read a second time.
        if !path.is_file() || !wanted.is_panel && wanted.rules.breakpoints.is_none() {
            return;
        }
        let expected = Vec::from_iter(self.read.text_columns.iter().map(String::as_str));
        let hints = Hints::expecting(&expected).encoded(self.read.encoding);
        if let Ok(table) = Table::open(path, hints) {
            self.read.text_columns.extend(wanted.results_in(&table));
        }
    }

    /// Warnings of `options` that have no effect on this input.
    pub(crate) fn unused(&self, wanted: &Wanted, is_table: bool) -> Vec<String> {
        let (options, rules) = (wanted.options, &wanted.rules);
        let reads_species = rules.species_in_use().is_some() || rules.breakpoints.is_some();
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
            unused(&species, "no species is selected").filter(|_| !reads_species),
            unused(&dates, "no dates are read").filter(|_| !reads_dates),
        ];
        warnings.into_iter().flatten().collect()
    }
}
