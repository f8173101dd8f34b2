//! A data set's labels, groups and weights, as numbers.

use std::collections::HashMap;

use ferulic_answers::{Promises, Taxonomy};
use ferulic_labels::{Grouping, LabelRules, lineages};
use ferulic_spectra::{Dataset, Target};
use ferulic_statistics::Strata;
use ferulic_tables::name_some;

use crate::{ClassWeights, Error, Result, Trainer};

const MOST_CLASSES: usize = 10_000;

/// All that training takes from a data set, but its features.
pub(crate) struct Encoded {
    /// For each target.
    pub classes: Vec<Vec<String>>,
    pub rules: LabelRules,
    pub promises: Promises,
    pub taxonomy: Option<Taxonomy>,
    pub strata: Strata,
    pub grouping: Grouping,
    pub sample_weights: Option<Vec<f64>>,
    /// Rows that every member trains on, and none is judged or calibrated on.
    pub teaching_only: Vec<usize>,
}

impl Trainer {
    pub(crate) fn encode(&self, dataset: &Dataset) -> Result<Encoded> {
        if dataset.is_empty() {
            return Err(Error::Data(
                "there are no labelled spectra to train on".into(),
            ));
        }
        let (settings, mut rules) = (&self.settings, self.rules.clone());
        if rules.targets.is_empty() && dataset.targets().len() > 1 {
            let name = |(place, target): (usize, &Target)| {
                target
                    .name()
                    .map_or_else(|| place.to_string(), String::from)
            };
            rules.targets = dataset.targets().iter().enumerate().map(name).collect();
        }
        let (classes, labels, taxonomy) = match self.base() {
            Some(base) if base.is_given() => {
                return Err(ferulic_pipeline::Error::NeedsNetwork("fine-tuning".into()).into());
            }
            Some(base) => {
                base.classifier().check(dataset.features())?;
                (
                    base.classes(),
                    base.encode(dataset)?,
                    base.targets()[0].taxonomy.clone(),
                )
            }
            None if settings.fine_tuning.head_only => {
                return Err(Error::Settings(
                    "`fine_tuning.head_only` needs a model to start from".into(),
                ));
            }
            None => {
                let labels = dataset
                    .targets()
                    .iter()
                    .map(codes_of)
                    .collect::<Result<_>>()?;
                let classes = dataset
                    .targets()
                    .iter()
                    .map(|target| target.classes().to_vec());
                let tree = lineages(dataset, &rules)?
                    .map(|(ranks, lineages)| Taxonomy::new(ranks, lineages));
                (classes.collect(), labels, tree.transpose()?)
            }
        };
        if let ClassWeights::ByClass(weights) = &settings.loss.class_weights
            && let Some(unknown) = weights
                .keys()
                .find(|class| !classes.iter().flatten().any(|own| own == *class))
        {
            return Err(Error::Settings(format!(
                "`loss.class_weights` names {unknown:?}, but the classes are {}",
                name_some(classes.iter().flatten())
            )));
        }
        if settings.calibration.tune_threshold && classes.iter().all(|own| own.len() != 2) {
            return Err(Error::Settings(format!(
                "a threshold can be tuned for two classes, but there are {}",
                classes[0].len()
            )));
        }
        let weights = settings
            .loss
            .weight_column
            .as_ref()
            .map(|column| read_weights(dataset, column));
        let (grouping, counts) = (
            Grouping::of(dataset),
            Vec::from_iter(classes.iter().map(Vec::len)),
        );
        Ok(Encoded {
            strata: Strata::new(labels, &counts, grouping.codes().to_vec()),
            promises: settings.promises(&classes, rules.is_panel())?,
            sample_weights: weights.transpose()?,
            teaching_only: Vec::new(),
            grouping,
            classes,
            rules,
            taxonomy,
        })
    }
}

/// Each row's index among the target's classes.
fn codes_of(target: &Target) -> Result<Vec<Option<usize>>> {
    let (classes, labels) = (target.classes(), target.labels());
    if classes.len() < 2 {
        return Err(one_class(classes.first().map_or("", String::as_str)));
    }
    if classes.len() > MOST_CLASSES || (classes.len() == labels.len() && labels.len() > 20) {
        return Err(Error::Data(format!(
            "{} spectra have {} different labels; is the label column an id or a measurement?",
            labels.len(),
            classes.len()
        )));
    }
    let index: HashMap<&String, usize> = classes.iter().zip(0..).collect();
    Ok(labels
        .iter()
        .map(|label| index.get(label).copied())
        .collect())
}

pub(crate) fn one_class(class: &str) -> Error {
    Error::Data(format!(
        "every training spectrum has the label {class:?}; a classifier needs two classes or more, so check the label column and any selection. A label such as - or NA counts as missing, unless it is mapped"
    ))
}

fn read_weights(dataset: &Dataset, column: &str) -> Result<Vec<f64>> {
    let weights = dataset.numbers(column)?;
    let mut named = weights.iter().zip(dataset.ids());
    if let Some((weight, id)) = named.find(|(weight, _)| !(0.0..1e30).contains(*weight)) {
        return Err(Error::Data(format!(
            "column {column:?} gives spectrum {id:?} the weight {weight}; weights are numbers from 0"
        )));
    }
    match weights.iter().any(|&weight| weight > 0.0) {
        true => Ok(weights),
        false => Err(Error::Data(format!(
            "every weight in column {column:?} is 0"
        ))),
    }
}
