//! The features behind an answer, by integrated gradients (Sundararajan, Taly and Yan 2017).

mod each;
mod integral;
mod peaks;
mod shallow;

use ndarray::{Array2, ArrayView2, Axis};

pub use peaks::Peak;

use crate::{Error, Pipeline, Result};
use integral::{Path, direction};

/// The steps grow threefold from the first number, until the attributions are complete.
const MOST_REFINEMENTS: usize = 6;
const TOLERANCE: f64 = 0.01;

/// How much each feature moved one class's logit, for one spectrum or on average over several.
///
/// These are associations that the model uses, not mechanisms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The class that was explained.
    pub class: String,
    /// The number of spectra averaged.
    pub spectra: usize,
    /// Each member's attribution to each feature, `[members, features]`.
    pub attributions: Array2<f64>,
    /// Each member's logit at the spectrum less that at the baseline, which its attributions sum to.
    pub logit_changes: Vec<f64>,
    /// The most steps that any spectrum took.
    pub steps: usize,
    /// How many spectra's attributions still missed their change by over 1% at the most steps
    /// allowed. That happens where the change is next to nothing.
    pub incomplete: usize,
    /// Each feature of the network's input less the baseline's, on average.
    departures: Vec<f64>,
    mz: Option<Vec<f64>>,
}

impl Explanation {
    /// The members' mean change in the logit.
    pub fn logit_change(&self) -> f64 {
        mean(self.logit_changes.iter().copied())
    }

    /// The members' mean sum of attributions.
    pub fn attribution_sum(&self) -> f64 {
        mean(self.attributions.sum_axis(Axis(1)).into_iter())
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

/// Whether the ensemble's gap is within the tolerance, and so is each network's. One whose own
/// change is next to nothing is held to the ensemble's instead.
fn is_complete(paths: &[Path], shares: &[f64]) -> bool {
    let weighted = |value: fn(&Path) -> f64| {
        let terms = paths
            .iter()
            .zip(shares)
            .map(|(path, share)| share * value(path));
        terms.sum::<f64>().abs()
    };
    let change = weighted(|path| path.change);
    let is_close = |path: &Path| path.gap().abs() <= TOLERANCE * change.max(path.change.abs());
    weighted(|path| path.gap()) <= TOLERANCE * change && paths.iter().all(is_close)
}

impl Pipeline {
    /// Attributes the logit of `class` to the features, on average over the rows of `features`.
    ///
    /// The logit is the class's own less the mean of the others', over the temperature; with two
    /// classes, the log odds. The baseline is the origin of the network's input: the average
    /// training spectrum under a transform that centres its features, as the default does, and an
    /// empty spectrum under `none` and `log1p`. The path is straight in that input, since a root has
    /// no gradient at zero intensity. A member that mixes networks takes the weighted mean of theirs.
    /// Steps are added until attributions sum to the change within 1%.
    ///
    /// ```no_run
    /// # fn main() -> ferulic_pipeline::Result<()> {
    /// # let features = ndarray::Array2::<f32>::zeros((1, 6000));
    /// let model = ferulic_pipeline::Pipeline::load("oxacillin.ferulic")?;
    /// for peak in model.explain(features.view(), "R")?.peaks().iter().take(5) {
    ///     println!("{:?}: {:+.2}", peak.mz, peak.attribution);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn explain(&self, features: ArrayView2<f32>, class: &str) -> Result<Explanation> {
        self.explain_target(0, features, class)
    }

    /// As [`explain`](Self::explain), for the target at this place in a panel.
    pub fn explain_target(
        &self,
        target: usize,
        features: ArrayView2<f32>,
        class: &str,
    ) -> Result<Explanation> {
        if self.is_given() {
            return Err(Error::NeedsNetwork("an explanation".into()));
        }
        let classifier = &self.targets[target].classifier;
        classifier.check(features)?;
        let (index, members) = (classifier.encode(&[class])?[0], classifier.members());
        if features.nrows() == 0 {
            return Err(Error::Invalid("there are no spectra to explain".into()));
        }
        let mut explanation = Explanation {
            class: class.to_owned(),
            spectra: features.nrows(),
            attributions: Array2::zeros((members.len(), features.ncols())),
            logit_changes: vec![0.0; members.len()],
            steps: 0,
            incomplete: 0,
            departures: vec![0.0; features.ncols()],
            mz: self.space().mz(),
        };
        let share = 1.0 / features.nrows() as f64;
        // Each network, with its member's place and its weight there.
        let networks = members.iter().enumerate().flat_map(|(place, member)| {
            (member.components().iter().zip(member.weights()))
                .map(move |(it, &weight)| (it, place, weight))
        });
        let networks: Vec<_> = networks.collect();
        let shares = Vec::from_iter(
            networks
                .iter()
                .map(|&(.., weight)| weight / members.len() as f64),
        );
        for spectrum in features.rows() {
            let paths = networks.iter().map(|&(network, member, _)| {
                let (classes, temperature) =
                    (classifier.classes().len(), members[member].temperature());
                let weights = (0..classes).map(|own| direction(own, index, classes, temperature));
                Path::new(network, spectrum, weights.collect())
            });
            let mut paths = paths.collect::<Result<Vec<_>>>()?;
            for _ in 0..MOST_REFINEMENTS {
                paths.iter_mut().try_for_each(Path::refine)?;
                if is_complete(&paths, &shares) {
                    break;
                }
            }
            explanation.incomplete += usize::from(!is_complete(&paths, &shares));
            for (path, &(_, member, weight)) in paths.iter().zip(&networks) {
                let share = share * weight;
                explanation.steps = explanation.steps.max(path.steps);
                explanation.logit_changes[member] += share * path.change;
                (explanation.attributions.row_mut(member)).scaled_add(share, &path.attributions());
                for (departure, &value) in explanation.departures.iter_mut().zip(&path.end) {
                    *departure += share * f64::from(value) / members.len() as f64;
                }
            }
        }
        Ok(explanation)
    }
}
