//! The fitted score: a distance, and the scale that it is read against.

use std::collections::BTreeSet;

use ferulic_statistics::NoveltyScale;
use ndarray::ArrayView2;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::reference::Reference;
use crate::sampling::{FOLDS, HeldOutRow, Sampling};
use crate::shape::Folding;

/// A distance to the training data, with the distances of held-out familiar spectra.
#[derive(Debug, Clone)]
pub struct Novelty {
    pub(crate) folding: Folding,
    pub(crate) reference: Reference,
    pub(crate) scale: NoveltyScale,
}

impl Novelty {
    /// Fits on `rows` of `features`, and reads no other row.
    ///
    /// `labels` and `groups` hold a code for every row of `features`. Each distance of the scale
    /// comes from a fit that saw nothing of that spectrum's group.
    /// `None` with fewer than two groups, when none can be held out.
    pub fn fit(
        features: ArrayView2<f32>,
        rows: &[usize],
        labels: &[usize],
        groups: &[usize],
        seed: u64,
    ) -> Result<Option<Self>> {
        check(features, rows, labels, groups)?;
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let sampling = Sampling::new(rows, labels, groups, random);
        if sampling.group_count() < 2 {
            return Ok(None);
        }
        let classes: BTreeSet<_> = rows.iter().map(|&row| labels[row]).collect();
        let budget = Budget::new(features.ncols(), classes.len());
        let folding = Folding::new(features.ncols(), budget.columns, random);
        let samples = sampling.references(None, budget.class_rows);
        let mut known: BTreeSet<usize> = samples
            .iter()
            .flat_map(|sample| sample.rows.iter().copied())
            .collect();
        known.extend(
            (0..FOLDS)
                .flat_map(|fold| sampling.held_out(fold))
                .map(|held| held.row),
        );
        let folding = folding.bounded_by(features, &Vec::from_iter(known));
        let fit = |samples: &[_]| Reference::fit(features, &folding, samples, budget.directions);
        let reference = fit(&samples);

        // Groups that the reference did not need are scored by the reference itself. Each refit
        // has a small offset of its own, which a test on thousands of groups would take for drift.
        let sampled_rows = samples.iter().flat_map(|sample| &sample.rows);
        let sampled: BTreeSet<_> = sampled_rows.map(|&row| groups[row]).collect();
        let (mut distances, mut numbers) = (Vec::new(), Vec::new());
        let mut score = |reference: &Reference, held_out: Vec<HeldOutRow>| {
            let rows: Vec<_> = held_out.iter().map(|held| held.row).collect();
            distances.extend(reference.distances(features, &folding, &rows));
            numbers.extend(held_out.iter().map(|held| held.group));
        };
        for fold in 0..FOLDS {
            let (seen, unseen): (Vec<_>, _) = sampling
                .held_out(fold)
                .partition(|held| sampled.contains(&groups[held.row]));
            score(&reference, unseen);
            if !seen.is_empty() {
                let others = sampling.references(Some(fold), budget.class_rows);
                score(&fit(&others), seen);
            }
        }
        Ok(Some(Self {
            scale: NoveltyScale::new(distances, numbers)?,
            reference,
            folding,
        }))
    }

    /// Each row's distance to the training data, which does not depend on the other rows.
    ///
    /// It is near 0 for a typical spectrum, and negative for one that fits its class better than
    /// most. The largest, 1, also goes to a row that is flat or not finite, or far flatter or
    /// spikier than any training spectrum.
    ///
    /// # Panics
    /// If the number of columns is not [`width`](Self::width).
    pub fn distances(&self, features: ArrayView2<f32>) -> Vec<f64> {
        assert_eq!(features.ncols(), self.width(), "the number of features");
        let rows: Vec<_> = (0..features.nrows()).collect();
        self.reference.distances(features, &self.folding, &rows)
    }

    /// Turns distances into p-values, and tests a batch for drift.
    pub fn scale(&self) -> &NoveltyScale {
        &self.scale
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.folding.signs.len()
    }
}

fn check(
    features: ArrayView2<f32>,
    rows: &[usize],
    labels: &[usize],
    groups: &[usize],
) -> Result<()> {
    let (spectra, width) = features.dim();
    if width == 0 {
        return Err(Error::NoFeatures);
    }
    for (what, found) in [("labels", labels.len()), ("groups", groups.len())] {
        if found != spectra {
            return Err(Error::Length {
                what,
                expected: spectra,
                found,
            });
        }
    }
    if let Some(&row) = rows.iter().find(|&&row| row >= spectra) {
        return Err(Error::Row { row, rows: spectra });
    }
    // Without an early exit the loop is vectorised.
    let finite = |row| features.row(row).fold(true, |all, v| all & v.is_finite());
    match rows.par_iter().find_first(|&&row| !finite(row)) {
        Some(&row) => Err(Error::NotFinite { row }),
        None => Ok(()),
    }
}
