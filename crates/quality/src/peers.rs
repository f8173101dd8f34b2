//! Where there is no model, spectra are held to one another.

use std::collections::HashMap;
use std::path::PathBuf;

use ferulic_spectra::{Batch, Dataset, FeatureSpace, Quality, ReadOptions, Survey, survey_with};
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::Serialize;

use crate::checker::Checked;
use crate::fence::{median, rounded, thinned};
use crate::limits::{Known, Limits};
use crate::matching::Library;
use crate::peaks::Axis;
use crate::replicates::{compare, replicates};

/// So many spectra stand for all, and each spectrum's masses are compared with the likest of those.
const MOST_PEERS: usize = 200;
const LIKEST: usize = 30;
/// Among fewer, nothing shows what is usual.
const FEWEST_TO_JUDGE: usize = 5;

/// Gathers the peaks of spectra as they are read, in about 1 kB for each.
#[derive(Clone, Debug, Default)]
pub struct Peers {
    axis: Option<Axis>,
    checked: Vec<Checked>,
    /// Each one's sample and id.
    names: Vec<(Option<String>, String)>,
}

/// One usable spectrum, beside the others that were read with it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspected {
    /// The spectrum.
    pub id: String,
    /// Its figures. The mass error is against the spectra that are most like it.
    #[serde(flatten)]
    pub quality: Quality,
    /// Why it is poor, or else that it disagrees with its replicates.
    pub note: Option<String>,
}

impl Peers {
    /// Takes the usable spectra of a batch, if a recipe made the features of their `space`.
    pub fn add(&mut self, space: &FeatureSpace, batch: &Batch) {
        if self.measure(space, batch.features.view()) {
            let usable = batch.rows.iter().filter(|row| row.status.is_ok());
            let names = usable.map(|row| (row.identity.sample.clone(), row.identity.id.clone()));
            self.names.extend(names);
        }
    }

    /// One for each spectrum that was taken, in order.
    pub fn finish(mut self) -> Vec<Inspected> {
        let names = std::mem::take(&mut self.names);
        let samples = replicates(
            names
                .iter()
                .map(|(sample, id)| (sample.as_deref(), &id[..])),
        );
        let mut groups = vec![0; names.len()];
        for (rows, group) in samples.iter().zip(0..) {
            rows.iter().for_each(|&row| groups[row] = group);
        }
        let inspected = |(checked, (_, id)): (Checked, _)| Inspected {
            id,
            quality: checked.quality(),
            note: checked.note(),
        };
        let checked = self.judge(&[], &groups, &samples);
        checked.into_iter().zip(names).map(inspected).collect()
    }

    /// Whether such features can be measured.
    fn measure(&mut self, space: &FeatureSpace, features: ArrayView2<f32>) -> bool {
        self.axis = self.axis.take().or_else(|| Axis::of_recipe(space));
        if let Some(axis) = &self.axis {
            let of_row = |row| Checked::new(axis, &Library::default(), features.row(row));
            (self.checked).par_extend((0..features.nrows()).into_par_iter().map(of_row));
        }
        self.axis.is_some()
    }

    /// `classes` may be empty.
    fn judge(
        self,
        classes: &[Option<usize>],
        groups: &[usize],
        samples: &[Vec<usize>],
    ) -> Vec<Checked> {
        let (Some(axis), mut checked) = (self.axis, self.checked) else {
            return Vec::new();
        };
        let peers = Vec::from_iter(thinned(&Vec::from_iter(0..checked.len()), MOST_PEERS).copied());
        let library = Library::new(
            peers
                .iter()
                .map(|&row| &checked[row].measured.strongest[..]),
        );
        checked.par_iter_mut().enumerate().for_each(|(row, own)| {
            let itself = peers.binary_search(&row).ok();
            let mut shifts = library.shifts(&own.measured.strongest, LIKEST, itself);
            // With its own shift of 0, one shifted spectrum of three does not move the other two.
            if shifts.len() > 1 {
                shifts.push(0.0);
            }
            own.mass_error_ppm = median(&mut shifts).map(|shift| rounded(shift.into(), 0));
        });
        let fit = |checked: &[Checked]| {
            let known = checked.iter().enumerate().map(|(row, checked)| Known {
                checked,
                class: classes.get(row).copied().flatten(),
                group: groups[row],
            });
            Limits::fit(axis.form, &Vec::from_iter(known), false)
        };
        if checked.len() >= FEWEST_TO_JUDGE {
            let limits = fit(&checked);
            checked
                .iter_mut()
                .for_each(|own| own.faults = limits.faults(own));
        }
        compare(&mut checked, samples, axis.step());
        let limit = fit(&checked).replicate_agreement;
        checked
            .iter_mut()
            .for_each(|own| own.least_agreement = limit);
        checked
    }
}

/// A [survey](ferulic_spectra::survey), and each usable spectrum beside the others. There are none
/// of those for features that no recipe made.
pub fn inspect(
    paths: &[PathBuf],
    options: &ReadOptions,
) -> ferulic_spectra::Result<(Survey, Vec<Inspected>)> {
    let mut peers = Peers::default();
    let survey = survey_with(paths, options, |space, batch| peers.add(space, batch))?;
    Ok((survey, peers.finish()))
}

/// For each row, why it is poor beside the others. All are `None` for features that no recipe
/// made, and among fewer than five spectra. Replicates that disagree do not count as poor.
pub fn faults_among(dataset: &Dataset) -> Vec<Option<String>> {
    let mut peers = Peers::default();
    if !peers.measure(dataset.space(), dataset.features()) {
        return vec![None; dataset.len()];
    }
    let rows = || 0..dataset.len();
    let classes = codes(rows().map(|row| dataset.targets()[0].label(row)));
    let groups = codes(rows().map(|row| Some(&dataset.groups()[row][..])));
    let checked = peers.judge(&classes, &Vec::from_iter(groups.into_iter().flatten()), &[]);
    checked.iter().map(Checked::cause).collect()
}

fn codes<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Vec<Option<usize>> {
    let mut known = HashMap::new();
    let code = |name: Option<&'a str>| {
        let next = known.len();
        Some(*known.entry(name?).or_insert(next))
    };
    names.map(code).collect()
}
