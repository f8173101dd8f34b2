//! Each answer's novelty, and what the test for drift needs of it.

use ferulic_answers::{Samples, Subject};
use ferulic_labels::lookalikes;
use ndarray::ArrayView2;

use super::Session;

/// More spectra that look alike are a pattern in the batch, not the replicates of one isolate.
const MOST_REPLICATES: usize = 12;

impl Session {
    /// Takes the scored answers so far as dependent where they share a name in `groups`.
    pub(crate) fn regroup(&mut self, groups: Vec<String>) {
        self.batch.units = groups;
    }

    /// Names each scored subject's sample, for the drift test. Where none is known, likely replicates
    /// share a name: counted singly, they would raise false alarms.
    pub(super) fn add_units(
        &mut self,
        scored: &[&Subject],
        features: ArrayView2<f32>,
        predictions: &[usize],
    ) {
        if self.model.novelty.is_none() {
            return;
        }
        let names: Vec<&str> = scored.iter().map(|it| it.sample_or_id()).collect();
        let mut units = names.clone();
        if scored.iter().all(|it| it.sample.is_none()) && names.len() == features.nrows() {
            let alike = Samples::by_name(lookalikes(features, predictions));
            for rows in alike.iter().filter(|rows| rows.len() <= MOST_REPLICATES) {
                rows.iter().for_each(|&row| units[row] = names[rows[0]]);
            }
        }
        self.batch.units.extend(units.into_iter().map(String::from));
    }

    /// A sample is as unfamiliar as its middle replicate, the further one of an even number.
    pub(super) fn novelty_p(
        &mut self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Option<Vec<f64>> {
        let novelty = self.model.novelty.as_ref()?;
        let of_spectra = novelty.distances(features);
        let middle = |rows: &[usize]| {
            let mut distances: Vec<f64> = rows.iter().map(|&row| of_spectra[row]).collect();
            *distances
                .select_nth_unstable_by(rows.len() / 2, f64::total_cmp)
                .1
        };
        let distances: Vec<f64> = samples.iter().map(middle).collect();
        self.batch.distances.extend(&distances);
        Some(
            distances
                .into_iter()
                .map(|distance| novelty.scale().p_value(distance))
                .collect(),
        )
    }
}
