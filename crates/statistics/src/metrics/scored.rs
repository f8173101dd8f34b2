//! Answers beside the truth: the input to every metric.

use ndarray::ArrayView2;

use crate::check::{check_codes, check_length, check_probabilities, check_values};
use crate::decision::Decision;
use crate::entropy::{argmax, entropy_of};
use crate::error::{Error, Result};

/// A classifier's answers for labelled rows. Every slice has one entry a row.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Scored<'a> {
    /// The names of the columns.
    pub classes: &'a [String],
    /// The true classes.
    pub labels: &'a [usize],
    /// The probabilities, `[rows, classes]`.
    pub probabilities: ArrayView2<'a, f64>,
    /// The predicted classes; by default the likeliest.
    pub predictions: Option<&'a [usize]>,
    /// Any measure that grows with doubt; by default the entropy of the probabilities.
    pub uncertainty: Option<&'a [f64]>,
    /// Prediction sets, `[rows, classes]`.
    pub sets: Option<ArrayView2<'a, bool>>,
    /// Decisions, which need `positive`.
    pub decisions: Option<&'a [Decision]>,
    /// The resistant class, for the clinical metrics.
    pub positive: Option<usize>,
    /// The intermediate class, which needs `positive`. Every other class is susceptible.
    pub intermediate: Option<usize>,
    /// A code for each row's sample; by default each row is its own.
    pub samples: Option<&'a [usize]>,
    /// A code for each row's group, the independent unit of the intervals; by default its sample.
    pub groups: Option<&'a [usize]>,
}

impl<'a> Scored<'a> {
    /// Probabilities and labels alone; set the other fields afterwards.
    pub fn new(
        classes: &'a [String],
        labels: &'a [usize],
        probabilities: ArrayView2<'a, f64>,
    ) -> Self {
        Self {
            classes,
            labels,
            probabilities,
            predictions: None,
            uncertainty: None,
            sets: None,
            decisions: None,
            positive: None,
            intermediate: None,
            samples: None,
            groups: None,
        }
    }

    /// Each row's predicted class.
    pub fn predicted(&self) -> Vec<usize> {
        match self.predictions {
            Some(predictions) => predictions.to_vec(),
            None => self.probabilities.rows().into_iter().map(argmax).collect(),
        }
    }

    /// The uncertainty by which rows are ranked. It is infinite for an empty set, whose size
    /// would otherwise pass for the greatest confidence.
    pub fn doubt(&self) -> Vec<f64> {
        let mut doubt = match self.uncertainty {
            Some(uncertainty) => uncertainty.to_vec(),
            None => self
                .probabilities
                .rows()
                .into_iter()
                .map(entropy_of)
                .collect(),
        };
        for (doubt, set) in doubt
            .iter_mut()
            .zip(self.sets.iter().flat_map(|sets| sets.rows()))
        {
            if !set.iter().any(|&kept| kept) {
                *doubt = f64::INFINITY;
            }
        }
        doubt
    }

    pub(super) fn validate(&self) -> Result<()> {
        let (rows, classes) = self.probabilities.dim();
        check_codes("labels", self.labels, self.probabilities)?;
        check_length("class names", classes, self.classes.len())?;
        check_probabilities(self.probabilities)?;
        if let Some(predictions) = self.predictions {
            check_codes("predictions", predictions, self.probabilities)?;
        }
        for (what, expected, found) in [
            ("uncertainties", rows, self.uncertainty.map(<[_]>::len)),
            ("sets", rows, self.sets.map(|sets| sets.nrows())),
            (
                "classes in each set",
                classes,
                self.sets.map(|sets| sets.ncols()),
            ),
            ("decisions", rows, self.decisions.map(<[_]>::len)),
            ("samples", rows, self.samples.map(<[_]>::len)),
            ("groups", rows, self.groups.map(<[_]>::len)),
        ] {
            check_length(what, expected, found.unwrap_or(expected))?;
        }
        let uncertainty = self.uncertainty.into_iter().flatten().copied();
        check_values("an uncertainty", "a number", uncertainty, |u| !u.is_nan())?;
        match (self.positive, self.intermediate) {
            (Some(code), _) | (_, Some(code)) if code >= classes => {
                Err(Error::ClassCode { code, classes })
            }
            (None, _) if self.decisions.is_some() => Err(Error::Empty(
                "classes marked as resistant, which decisions need",
            )),
            (resistant, Some(code)) if resistant.is_none_or(|resistant| resistant == code) => Err(
                Error::Empty("classes marked as resistant beside the intermediate one"),
            ),
            _ => Ok(()),
        }
    }
}
