//! The strongest peaks of each of many spectra, in bounded time.

use ferulic_classifier::Component;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::integral::{FIRST_STEPS, Path, direction};
use super::peaks::{Peak, strongest};
use super::shallow::Shallow;
use crate::{Error, Pipeline, Result};

/// Floating-point operations: a few seconds of one core. A count, unlike a clock, always stops at the same spectrum.
const BUDGET: f64 = 1.5e11;
/// What a feature's transform and sums, and setting up one path on the tape, cost in those terms.
const FEATURE_COST: f64 = 100.0;
const TAPE_COST: f64 = 1e8;
/// Of a path that is refined twice. With fewer, a CNN's peaks are off by a tenth.
const STEPS: usize = 3 * FIRST_STEPS;
/// Rows that share each reading of a network's weights.
const ROWS_TOGETHER: usize = 64;

/// What one spectrum costs. A gradient takes a pass each way.
fn cost(network: &Component, width: usize) -> f64 {
    let gradient = 2.0 * network.architecture().flops(width);
    match Shallow::suits(network) {
        true => gradient + FEATURE_COST * width as f64,
        false => gradient * STEPS as f64 + TAPE_COST,
    }
}

impl Pipeline {
    /// For each row of `features`, the `count` strongest peaks for or against its own one of `classes`,
    /// which are places among those of `target`. It stops after as many rows as take a few seconds: over
    /// a thousand for the default model, and fewer for deep networks.
    ///
    /// The peaks are those of [`explain`](Self::explain), without their spread across members. The
    /// integral is exact for networks with at most one plain hidden layer, and takes 54 steps for others.
    pub fn strongest_peaks(
        &self,
        target: usize,
        features: ArrayView2<f32>,
        classes: &[usize],
        count: usize,
    ) -> Result<Vec<Vec<Peak>>> {
        if self.is_given() {
            return Err(Error::NeedsNetwork("an explanation".into()));
        }
        let classifier = &self.targets[target].classifier;
        classifier.check(features)?;
        let (known, members, width) = (
            classifier.classes().len(),
            classifier.members(),
            features.ncols(),
        );
        if classes.len() != features.nrows() || classes.iter().any(|&class| class >= known) {
            return Err(Error::Invalid(
                "each spectrum to explain needs one of the model's classes".into(),
            ));
        }
        let each: f64 = classifier.components().map(|it| cost(it, width)).sum();
        let rows = classes.len().min(((BUDGET / each) as usize).max(1));
        let mut sums = [(); 2].map(|()| Array2::zeros((rows, width)));
        for member in members {
            let directions = Array2::from_shape_fn((rows, known), |(row, own)| {
                direction(own, classes[row], known, member.temperature())
            });
            for (network, weight) in member.components().iter().zip(member.weights()) {
                let [attributions, departures] = &mut sums;
                add(
                    network,
                    (weight / members.len() as f64) as f32,
                    features.slice(s![..rows, ..]),
                    directions.view(),
                    [attributions.view_mut(), departures.view_mut()],
                )?;
            }
        }
        let ([attributions, departures], mz) = (sums, self.space().mz());
        let rows = attributions.outer_iter().zip(departures.outer_iter());
        Ok(Vec::from_iter(rows.map(|(own, departures)| {
            strongest(own, departures, mz.as_deref(), count)
        })))
    }
}

/// Adds this `share` of one network's attributions, and of its transformed features.
fn add(
    network: &Component,
    share: f32,
    features: ArrayView2<f32>,
    directions: ArrayView2<f32>,
    [mut attributions, mut departures]: [ArrayViewMut2<f32>; 2],
) -> Result<()> {
    let shallow = Shallow::suits(network)
        .then(|| Shallow::new(network))
        .transpose()?;
    for start in (0..features.nrows()).step_by(ROWS_TOGETHER) {
        let rows = s![start..features.nrows().min(start + ROWS_TOGETHER), ..];
        let (features, directions) = (features.slice(rows), directions.slice(rows));
        let mut ends = features.as_standard_layout().into_owned();
        for mut end in ends.outer_iter_mut() {
            network
                .transform()
                .apply(end.as_slice_mut().expect("rows are contiguous"));
        }
        let own = match &shallow {
            Some(shallow) => shallow.mean_gradients(&ends, &directions.to_owned()) * &ends,
            None => {
                let mut own = Array2::zeros(ends.dim());
                for (row, spectrum) in features.outer_iter().enumerate() {
                    let mut path = Path::new(network, spectrum, directions.row(row).to_vec())?;
                    path.refine()?;
                    path.refine()?;
                    own.row_mut(row)
                        .assign(&path.attributions().mapv(|it| it as f32));
                }
                own
            }
        };
        attributions.slice_mut(rows).scaled_add(share, &own);
        departures.slice_mut(rows).scaled_add(share, &ends);
    }
    Ok(())
}
