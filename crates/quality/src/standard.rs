//! What a model keeps for quality: each class's reference peaks, and the limits.

use std::collections::{BTreeMap, BTreeSet};

use ferulic_spectra::{Dataset, FeatureSpace};
use rayon::prelude::*;

use crate::checker::Checked;
use crate::fence::{median, rounded, thinned};
use crate::limits::{Known, Limits};
use crate::matching::Library;
use crate::peaks::{Axis, MOST_KEPT, Peak};
use crate::reference::{GROUPS_TO_SHARE, reference};
use crate::replicates::{compare, replicates};

/// Limits come from about so many spectra at most, which leaves ten beyond each.
const MOST_MEASURED: usize = 4000;

/// Labelled spectra to learn from.
#[derive(Clone, Copy, Debug)]
pub struct Examples<'a> {
    /// The spectra, with their samples.
    pub dataset: &'a Dataset,
    /// Those to learn from. No other row is read.
    pub rows: &'a [usize],
    /// For each target, the class of each of the data set's rows that has one.
    pub labels: &'a [Vec<Option<usize>>],
    /// The number of classes of each target.
    pub classes: &'a [usize],
    /// The code of each row's group.
    pub groups: &'a [usize],
}

/// Each class's reference peaks and, where a recipe makes the features, the limits.
///
/// Classes are counted through one target after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Standard {
    references: Vec<Vec<Peak>>,
    limits: Option<Limits>,
}

/// Stored parts that are no standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its reference peaks do not fit its classes")]
pub struct InvalidStandard;

impl Standard {
    /// `None` if the features of `space` have no m/z.
    ///
    /// With an `earlier` standard of the same classes, the examples are a new site's. A class of
    /// which they have fewer than five groups keeps its peaks, moved to the site's calibration. No
    /// limit is then tightened, since that class may be the weakest.
    pub fn fit(space: &FeatureSpace, examples: &Examples, earlier: Option<&Self>) -> Option<Self> {
        let (axis, features) = (Axis::of(space)?, examples.dataset.features());
        let classes = examples.groups_by_class();
        let references = classes
            .par_iter()
            .map(|own| reference(&axis, features, own));
        let mut standard = Self {
            references: references.collect(),
            limits: None,
        };
        let earlier = earlier.filter(|it| it.references.len() == classes.len());
        let (rows, samples) = examples.measured();
        let measure = |standard: &Self| -> Vec<Checked> {
            let library = standard.library();
            let of_row = |&row: &usize| Checked::new(&axis, &library, features.row(row));
            rows.par_iter().map(of_row).collect()
        };
        let has_recipe = space.preprocessing().is_some();
        let is_small = |&class: &usize| classes[class].len() < GROUPS_TO_SHARE;
        let small = Vec::from_iter((0..classes.len()).filter(is_small));
        let earlier = earlier.filter(|_| !small.is_empty());
        if let Some(earlier) = earlier {
            let known = if has_recipe {
                measure(earlier)
            } else {
                Vec::new()
            };
            let mut errors = Vec::from_iter(known.iter().filter_map(|it| it.mass_error_ppm));
            let factor = (1e-6 * median(&mut errors).unwrap_or_default()).exp() as f32;
            for class in small
                .into_iter()
                .filter(|&it| !earlier.references[it].is_empty())
            {
                let own = &mut standard.references[class];
                own.clone_from(&earlier.references[class]);
                own.iter_mut().for_each(|peak| peak.mz *= factor);
            }
        }
        if has_recipe {
            let mut checked = measure(&standard);
            compare(&mut checked, &samples, axis.step());
            let known = checked.iter().zip(&rows).map(|(checked, &row)| Known {
                checked,
                class: examples.labels[0][row],
                group: examples.groups[row],
            });
            let limits = Limits::fit(axis.form, &Vec::from_iter(known), true);
            let before = earlier.and_then(Self::limits);
            standard.limits = Some(before.map_or(limits, |before| limits.loosened_to(before)));
        }
        Some(standard)
    }

    /// `None` for features that no recipe made.
    pub fn limits(&self) -> Option<&Limits> {
        self.limits.as_ref()
    }

    /// A class's peaks, as rising m/z and a height of up to 1; `None` if none are known. Those of a
    /// class with fewer than five groups all have the height 1.
    pub fn reference(&self, class: usize) -> Option<Vec<(f64, f32)>> {
        let peaks = self.references.get(class).filter(|own| !own.is_empty())?;
        let plain = |peak: &Peak| (rounded(peak.mz.into(), 2), peak.height);
        Some(peaks.iter().map(plain).collect())
    }

    /// The number of peaks of each class, and the m/z and height of one peak after another.
    pub fn to_arrays(&self) -> (Vec<usize>, Vec<f32>) {
        let peaks = self.references.iter().flatten();
        (
            self.references.iter().map(Vec::len).collect(),
            peaks.flat_map(|peak| [peak.mz, peak.height]).collect(),
        )
    }

    /// The reverse of [`to_arrays`](Self::to_arrays), for a model of so many `classes`.
    pub fn from_arrays(
        classes: usize,
        counts: &[usize],
        values: &[f32],
        limits: Option<Limits>,
    ) -> Result<Self, InvalidStandard> {
        let fits = counts.len() == classes
            && counts.iter().all(|&count| count <= MOST_KEPT)
            && 2 * counts.iter().sum::<usize>() == values.len();
        let mut peaks = (values.as_chunks().0.iter()).map(|&[mz, height]| Peak { mz, height });
        let take = |&count: &usize| Vec::from_iter(peaks.by_ref().take(count));
        let references = Vec::from_iter(counts.iter().map(take));
        let is_peak =
            |it: &Peak| (0.0..f32::MAX).contains(&it.mz) && (0.0..=1.0).contains(&it.height);
        let is_list = |own: &Vec<Peak>| own.iter().all(is_peak) && own.is_sorted_by_key(|it| it.mz);
        match fits && references.iter().all(is_list) {
            true => Ok(Self { references, limits }),
            false => Err(InvalidStandard),
        }
    }

    pub(crate) fn library(&self) -> Library {
        Library::new(self.references.iter().map(Vec::as_slice))
    }
}

impl Examples<'_> {
    /// For each class of one target after another, the rows of each of its groups.
    fn groups_by_class(&self) -> Vec<Vec<Vec<usize>>> {
        let of_target = |(labels, &count): (&Vec<Option<usize>>, &usize)| {
            let mut classes = vec![BTreeMap::<usize, Vec<usize>>::new(); count];
            for (class, row) in self
                .rows
                .iter()
                .filter_map(|&row| Some((labels[row]?, row)))
            {
                classes[class]
                    .entry(self.groups[row])
                    .or_default()
                    .push(row);
            }
            classes.into_iter().map(|own| own.into_values().collect())
        };
        self.labels
            .iter()
            .zip(self.classes)
            .flat_map(of_target)
            .collect()
    }

    /// The rows that limits are taken from, in whole samples, and each sample's places among them.
    fn measured(&self) -> (Vec<usize>, Vec<Vec<usize>>) {
        let rows = Vec::from_iter(BTreeSet::from_iter(self.rows.iter().copied()));
        let (samples, ids) = (self.dataset.samples(), self.dataset.ids());
        let all = replicates(
            rows.iter()
                .map(|&row| (Some(&samples[row][..]), &ids[row][..])),
        );
        let (mut chosen, mut places) = (Vec::new(), Vec::new());
        for sample in thinned(
            &all,
            (MOST_MEASURED * all.len()).div_ceil(rows.len().max(1)),
        ) {
            places.push(Vec::from_iter(chosen.len()..chosen.len() + sample.len()));
            chosen.extend(sample.iter().map(|&at| rows[at]));
        }
        (chosen, places)
    }
}
