//! The fitted score: a distance, and the scale that it is read against.

use std::collections::BTreeSet;

use ferulic_statistics::NoveltyScale;
use ndarray::ArrayView2;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::budget;
use crate::error::{Error, Result};
use crate::fitting::Fitting;
use crate::prototype::Prototype;
use crate::reference::Reference;
use crate::sampling::{self, Classes, Fold, GROUPS_TO_FLAG};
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
        if distinct(rows.iter().map(|&row| groups[row])) < 2 {
            return Ok(None);
        }
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let classes = sampling::classes(rows, labels, groups);
        let folds = sampling::folds(&classes, labels, groups, random);
        let columns = budget::columns(features.ncols(), classes.len());
        let folding = Folding::new(features.ncols(), columns, random).bounded_by(features, rows);
        Self::cross_fit(features, folding, &classes, &folds, Vec::new()).map(Some)
    }

    /// The score for another site, from all rows of its labelled spectra: p-values and drift then
    /// refer to that site. The result never [reveals spectra](Self::reveals_spectra).
    ///
    /// `labels` are codes of the classes that this score was fitted on. A class of which the site
    /// has fewer than five groups, or none, also keeps what was known of it. With fewer than 20
    /// groups in all, the scale is [extrapolated](NoveltyScale::extrapolated). One group is an error.
    pub fn for_site(
        &self,
        features: ArrayView2<f32>,
        labels: &[usize],
        groups: &[usize],
        seed: u64,
    ) -> Result<Self> {
        if features.ncols() != self.width() {
            return Err(Error::Width {
                expected: self.width(),
                found: features.ncols(),
            });
        }
        let rows: Vec<_> = (0..features.nrows()).collect();
        check(features, &rows, labels, groups)?;
        let group_count = distinct(groups.iter().copied());
        if group_count < 2 {
            return Err(Error::TooFewGroups);
        }
        let classes = sampling::classes(&rows, labels, groups);
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let folds = sampling::folds(&classes, labels, groups, random);
        let earlier = self.reference.prototypes();
        let mut folding = self.folding.clone().bounded_by(features, &rows);
        if earlier.iter().any(|(p, _)| !classes.contains_key(&p.code)) {
            let ([least, most], known) = (folding.contrasts, self.folding.contrasts);
            folding.contrasts = [least.min(known[0]), most.max(known[1])];
        }
        let mut site = Self::cross_fit(features, folding, &classes, &folds, earlier)?;
        if group_count < GROUPS_TO_FLAG {
            site.scale = site.scale.extrapolated();
        }
        Ok(site)
    }

    fn cross_fit(
        features: ArrayView2<f32>,
        folding: Folding,
        classes: &Classes,
        folds: &[Fold],
        earlier: Vec<(Prototype, f64)>,
    ) -> Result<Self> {
        let fitting = Fitting::new(features, &folding, classes, earlier);
        let mut held_out = Vec::new();
        for fold in folds {
            let others = fitting.reference(&fold.groups);
            let distances = others.distances(features, &folding, &fold.rows);
            held_out.extend(distances.into_iter().zip(fold.numbers.iter().copied()));
        }
        // In the order of the folds, they would show which class each belongs to.
        held_out.sort_by_key(|&(_, number)| number);
        let (distances, numbers) = held_out.into_iter().unzip();
        Ok(Self {
            scale: NoveltyScale::new(distances, numbers)?,
            reference: fitting.reference(&BTreeSet::new()),
            folding,
        })
    }

    /// The codes of the classes that had fewer than five groups, in rising order. Of each, only
    /// where its strongest peaks lie is kept.
    pub fn sketched_classes(&self) -> Vec<usize> {
        let origins = self.reference.origins.iter().flatten();
        let sketches = origins.filter(|origin| origin.is_sketch);
        Vec::from_iter(BTreeSet::from_iter(sketches.map(|origin| origin.code)))
    }

    /// Whether training spectra can be read back from its arrays, as from those of model format 1.
    pub fn reveals_spectra(&self) -> bool {
        self.reference.origins.is_none()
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

fn distinct(codes: impl Iterator<Item = usize>) -> usize {
    BTreeSet::from_iter(codes).len()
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
