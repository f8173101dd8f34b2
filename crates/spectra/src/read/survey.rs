//! A dry run: what would be read, what not, and why.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::batch::Batch;
use super::options::ReadOptions;
use super::reader::{Reader, Source};
use crate::error::Result;
use crate::space::FeatureSpace;
use crate::spectrum::SpectrumKind;

const EXAMPLE_IDS: usize = 5;

/// What some paths hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Survey {
    /// The spectra found, usable or not.
    pub spectra: u64,
    /// Those that give features.
    pub usable: u64,
    /// The usable spectra by format.
    pub formats: BTreeMap<String, u64>,
    /// The number of different laboratory numbers, in a Biotyper export.
    pub samples: u64,
    /// The first few ids, to show what a label sheet should hold.
    pub first_ids: Vec<String>,
    /// The number of features.
    pub features: usize,
    /// What the features are, in words.
    pub description: String,
    /// The recipe's name, unless the features were made elsewhere.
    pub recipe: Option<String>,
    /// The kind of the spectra, unless the features were made elsewhere.
    pub kind: Option<SpectrumKind>,
    /// A table's columns that are not features.
    pub text_columns: Vec<String>,
    /// Spectra that are damaged or have no signal.
    pub unusable: Vec<Finding>,
    /// Doubts about spectra.
    pub warnings: Vec<Finding>,
    /// Files that are not spectra.
    pub passed_over: Vec<Finding>,
    /// Remarks on a table as a whole, and on options that had no effect.
    pub notes: Vec<String>,
}

/// A remark on one file or spectrum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The file.
    pub path: String,
    /// The spectrum, if the file holds any.
    pub id: Option<String>,
    /// The remark.
    pub reason: String,
}

impl Finding {
    fn new(path: &Path, id: Option<&String>, reason: String) -> Self {
        let (path, id) = (path.display().to_string(), id.cloned());
        Self { path, id, reason }
    }
}

/// Reads everything as [`Reader::open`] would, and reports on it. A table's bad rows are listed
/// among the unusable, whatever `options` says.
pub fn survey(paths: &[PathBuf], options: &ReadOptions) -> Result<Survey> {
    survey_with(paths, options, |_, _| ())
}

/// As [`survey`], showing each batch to `watch`.
pub fn survey_with(
    paths: &[PathBuf],
    options: &ReadOptions,
    mut watch: impl FnMut(&FeatureSpace, &Batch),
) -> Result<Survey> {
    let options = ReadOptions {
        skip_damaged: true,
        ..options.clone()
    };
    let mut reader = Reader::open(paths, &options)?;
    let preprocessing = reader.space().preprocessing();
    let mut survey = Survey {
        features: reader.space().width(),
        description: reader.space().to_string(),
        recipe: preprocessing.map(|own| own.recipe.to_string()),
        kind: preprocessing.map(|own| own.kind),
        text_columns: reader.text_columns().to_vec(),
        ..Survey::default()
    };
    survey.text_columns.retain(|name| !name.is_empty());
    if options.encoding != Default::default() && !reader.has_text() {
        survey
            .notes
            .push("the option `encoding` is not used, since no file is plain text".into());
    }
    let mut samples = HashSet::new();
    while let Some(batch) = reader.next().transpose()? {
        watch(reader.space(), &batch);
        for row in batch.rows {
            let identity = row.identity;
            let finding = |reason| Finding::new(&identity.source, Some(&identity.id), reason);
            survey.spectra += 1;
            survey.usable += u64::from(row.status.is_ok());
            survey
                .unusable
                .extend((!row.status.is_ok()).then(|| finding(row.status.to_string())));
            survey
                .warnings
                .extend(row.warnings.iter().map(|doubt| finding(doubt.to_string())));
            samples.extend(identity.sample);
            if survey.first_ids.len() < EXAMPLE_IDS {
                survey.first_ids.push(identity.id);
            }
        }
    }
    survey.samples = samples.len() as u64;
    match reader.source {
        Source::Tables(_) => {
            survey.formats = [("table".into(), survey.usable)].into();
            survey.notes = reader.notes();
        }
        Source::Files(files) => {
            survey.formats = files
                .formats
                .into_iter()
                .map(|(name, n)| (name.into(), n))
                .collect();
            let strays = files.passed_over.into_iter();
            survey.passed_over = strays
                .map(|stray| Finding::new(&stray.path, None, stray.reason))
                .collect();
            survey.passed_over.sort_by(|a, b| a.path.cmp(&b.path));
        }
    }
    Ok(survey)
}
