//! What a model is shown, and what its members make of it.

use ferulic_classifier::{derive_seed, logits_of_members, rows_of};
use ferulic_spectra::Dataset;
use ferulic_statistics::check::check_probabilities;
use ferulic_uncertainty::{fingerprint, probabilities};
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, s};

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;

/// Rows of features or, for a model that has no network, of someone else's probabilities.
#[derive(Clone, Debug)]
pub struct Inputs<'a> {
    /// Whichever of the two is not in use has no columns.
    pub(crate) features: CowArray<'a, f32, Ix2>,
    pub(crate) probabilities: CowArray<'a, f64, Ix2>,
}

impl<'a> From<ArrayView2<'a, f32>> for Inputs<'a> {
    fn from(features: ArrayView2<'a, f32>) -> Self {
        Self {
            probabilities: Array2::zeros((features.nrows(), 0)).into(),
            features: features.into(),
        }
    }
}

impl<'a> Inputs<'a> {
    /// From `[rows, the classes of one target after another]`, with NaN where a row has none for a target.
    pub fn given(probabilities: ArrayView2<'a, f64>) -> Self {
        Self {
            features: Array2::zeros((probabilities.nrows(), 0)).into(),
            probabilities: probabilities.into(),
        }
    }

    /// Whichever the data set holds.
    pub fn of(dataset: &'a Dataset) -> Self {
        (dataset.probabilities()).map_or_else(|| dataset.features().into(), Self::given)
    }

    pub(crate) fn len(&self) -> usize {
        self.features.nrows()
    }

    fn is_given(&self) -> bool {
        self.probabilities.ncols() > 0
    }

    pub(crate) fn rows(&self, rows: &[usize]) -> Inputs<'_> {
        match self.is_given() {
            true => Inputs {
                features: Array2::zeros((rows.len(), 0)).into(),
                probabilities: self.probabilities.select(Axis(0), rows).into(),
            },
            false => Inputs {
                features: rows_of(self.features.view(), rows),
                probabilities: Array2::zeros((rows.len(), 0)).into(),
            },
        }
    }

    /// Adds these rows to those kept so far, which must be as wide.
    pub(crate) fn append_to(&self, kept: Option<Inputs<'static>>) -> Inputs<'static> {
        fn joined<T: Clone + Default>(
            kept: Option<CowArray<T, Ix2>>,
            new: ArrayView2<T>,
        ) -> CowArray<'static, T, Ix2> {
            let mut all =
                kept.map_or_else(|| Array2::default((0, new.ncols())), CowArray::into_owned);
            all.append(Axis(0), new).expect("the width was checked");
            all.into()
        }
        let (features, probabilities) = kept.map(|it| (it.features, it.probabilities)).unzip();
        Inputs {
            features: joined(features, self.features.view()),
            probabilities: joined(probabilities, self.probabilities.view()),
        }
    }

    pub(crate) fn is_blank(&self, row: usize) -> bool {
        !self.is_given() && self.features.row(row).iter().all(|&value| value == 0.0)
    }

    pub(crate) fn hash(&self, row: usize) -> u64 {
        match self.is_given() {
            true => derive_seed(0, self.probabilities.row(row).iter().map(|p| p.to_bits())),
            false => fingerprint(self.features.row(row)),
        }
    }
}

/// What one member says of some rows for one target, before any temperature.
#[derive(Clone, Debug)]
pub(crate) enum Output {
    Logits(Array2<f64>),
    /// Kept as they came, since a round trip through logarithms would change their ties.
    Given(Array2<f64>),
}

impl Output {
    pub fn probabilities(&self, temperature: f64) -> Array2<f64> {
        match self {
            Self::Given(p) if temperature == 1.0 => p.clone(),
            _ => probabilities(self.logits().view(), temperature),
        }
    }

    pub fn logits(&self) -> CowArray<'_, f64, Ix2> {
        /// A probability printed as 0 was only small.
        const SMALLEST: f64 = 1e-12;
        match self {
            Self::Logits(logits) => logits.view().into(),
            Self::Given(p) => p.mapv(|p| p.max(SMALLEST).ln()).into(),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Logits(logits) => Self::Logits(logits.select(Axis(0), rows)),
            Self::Given(p) => Self::Given(p.select(Axis(0), rows)),
        }
    }
}

impl Pipeline {
    /// Refuses inputs of the wrong sort or width, or with a value that cannot be.
    pub(crate) fn check_inputs(&self, inputs: &Inputs) -> Result<()> {
        match (self.is_given(), inputs.is_given()) {
            (false, false) => return Ok(self.classifier().check(inputs.features.view())?),
            (true, false) => return Err(ferulic_classifier::Error::NoNetwork.into()),
            (false, true) => {
                return Err(Error::Invalid(
                    "this model takes spectra, not probabilities".into(),
                ));
            }
            (true, true) => {}
        }
        let expected: usize = self
            .targets
            .iter()
            .map(|target| target.classes().len())
            .sum();
        if inputs.probabilities.ncols() != expected {
            return Err(Error::Invalid(format!(
                "the model takes the probabilities of {expected} classes, but there are {}",
                inputs.probabilities.ncols()
            )));
        }
        for p in self.given_by_target(inputs) {
            let known = (0..p.nrows()).filter(|&row| !p.row(row).iter().all(|p| p.is_nan()));
            check_probabilities(p.select(Axis(0), &Vec::from_iter(known)).view())?;
        }
        Ok(())
    }

    pub(crate) fn given_by_target<'a>(&self, inputs: &'a Inputs) -> Vec<ArrayView2<'a, f64>> {
        let mut end = 0;
        let own = self.targets.iter().map(|target| {
            end += target.classes().len();
            (inputs.probabilities).slice(s![.., end - target.classes().len()..end])
        });
        own.collect()
    }

    /// For each target, the output of each of these `members` on `rows`.
    pub(crate) fn outputs(
        &self,
        inputs: &Inputs,
        rows: &[usize],
        members: std::ops::Range<usize>,
    ) -> Result<Vec<Vec<Output>>> {
        if self.is_given() {
            let own = |p: ArrayView2<f64>| vec![Output::Given(p.select(Axis(0), rows))];
            return Ok(self.given_by_target(inputs).into_iter().map(own).collect());
        }
        let all =
            (self.targets.iter()).flat_map(|target| &target.classifier.members()[members.clone()]);
        let logits = logits_of_members(&Vec::from_iter(all), inputs.features.view(), Some(rows))?;
        let mut outputs = logits.into_iter().map(Output::Logits);
        Ok((self.targets.iter())
            .map(|_| outputs.by_ref().take(members.len()).collect())
            .collect())
    }
}
