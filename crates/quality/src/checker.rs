//! Holding spectra to a model's standard.

use ferulic_spectra::{FeatureSpace, Quality};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::fault::Fault;
use crate::fence::rounded;
use crate::limits::Limits;
use crate::matching::Library;
use crate::peaks::{Axis, Measured, span};
use crate::replicates::compare;
use crate::standard::Standard;

/// One spectrum's figures, and the checks that it fails.
#[derive(Clone, Debug)]
pub struct Checked {
    pub(crate) measured: Measured,
    pub(crate) mass_error_ppm: Option<f64>,
    pub(crate) faults: Vec<Fault>,
    pub(crate) agreement: Option<f64>,
    pub(crate) least_agreement: f64,
}

impl Checked {
    /// With its mass error against the list that it matches best, and no verdict yet.
    pub(crate) fn new(axis: &Axis, library: &Library, features: ArrayView1<f32>) -> Self {
        let measured = axis.measure(features);
        let shift = library.shifts(&measured.strongest, 1, None).pop();
        Self {
            measured,
            mass_error_ppm: shift.map(|shift| rounded(shift.into(), 0)),
            faults: Vec::new(),
            agreement: None,
            least_agreement: 0.0,
        }
    }

    /// Its figures.
    pub fn quality(&self) -> Quality {
        Quality {
            peaks: self.measured.count,
            highest_mz: self.measured.highest_mz,
            range_covered: self.measured.range_covered,
            mass_error_ppm: self.mass_error_ppm,
            replicate_agreement: self.agreement,
        }
    }

    /// The checks that it fails. They never depend on its replicates.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// Whether it fails any.
    pub fn is_poor(&self) -> bool {
        !self.faults.is_empty()
    }

    pub(crate) fn disagrees(&self) -> bool {
        self.agreement.is_some_and(|it| it < self.least_agreement)
    }

    /// Why it is poor, if it is.
    pub fn cause(&self) -> Option<String> {
        let faults = Vec::from_iter(self.faults.iter().map(Fault::to_string));
        self.is_poor().then(|| faults.join(", "))
    }

    /// Why it is poor, or else that it disagrees with its replicates.
    pub fn note(&self) -> Option<String> {
        self.cause().or_else(|| {
            let (found, limit) = (
                self.agreement.filter(|_| self.disagrees())?,
                self.least_agreement,
            );
            Some(format!(
                "unlike its replicates (agreement {found}, limit {limit})"
            ))
        })
    }
}

/// Measures spectra, and holds them to limits.
#[derive(Clone, Debug)]
pub struct Checker {
    axis: Axis,
    library: Library,
    limits: Limits,
}

impl Checker {
    /// `None` unless a recipe makes the features, and the `standard` has limits.
    pub fn new(space: &FeatureSpace, standard: &Standard) -> Option<Self> {
        Some(Self {
            axis: Axis::of_recipe(space)?,
            limits: *standard.limits()?,
            library: standard.library(),
        })
    }

    /// For a model that has no standard: it checks only the range. `usual` is any row that is zero
    /// where the training spectra were, such as their mean. If it is all zero, the whole range is expected.
    pub fn of_range(space: &FeatureSpace, usual: &[f32]) -> Option<Self> {
        let axis = Axis::of_recipe(space)?;
        let covered = span(usual).map_or(1.0, |span| span.len() as f64 / usual.len() as f64);
        Some(Self {
            limits: Limits::untaught(axis.form, covered),
            library: Library::default(),
            axis,
        })
    }

    /// Its limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Each row's figures and faults, which do not depend on the other rows.
    ///
    /// # Panics
    /// If the rows are not as wide as its space.
    pub fn check(&self, features: ArrayView2<f32>) -> Vec<Checked> {
        let of_row = |row| {
            let mut checked = Checked::new(&self.axis, &self.library, features.row(row));
            checked.faults = self.limits.faults(&checked);
            checked.least_agreement = self.limits.replicate_agreement;
            checked
        };
        (0..features.nrows()).into_par_iter().map(of_row).collect()
    }

    /// Gives each spectrum its agreement with the others of its sample. `samples` has the rows of each.
    pub fn compare(&self, checked: &mut [Checked], samples: &[Vec<usize>]) {
        compare(checked, samples, self.axis.step());
    }
}
