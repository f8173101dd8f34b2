//! Labelled spectra for the tests, and a small simulator of them.

use ferulic_novelty::Novelty;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Spectra {
    pub features: Array2<f32>,
    pub labels: Vec<usize>,
    pub groups: Vec<usize>,
}

impl Spectra {
    /// Simulated peak tables: strains differ from their class, and three replicates of each
    /// differ far less from one another. Strain i belongs to class i mod `classes`.
    pub fn simulated(classes: usize, strains: usize, bins: usize, seed: u64) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut vary = |peaks: &Array1<f32>, change: f64| {
            peaks.mapv(|height| match random.random_bool(change) {
                true => random.random_range(-4f32..1.0).max(0.0),
                false => height,
            })
        };
        let genus = vary(&Array1::zeros(bins), 1.0);
        let species: Vec<_> = (0..classes).map(|_| vary(&genus, 0.6)).collect();
        let mut features = Array2::zeros((0, bins));
        for strain in 0..strains {
            let peaks = vary(&species[strain % classes], 0.2);
            for _ in 0..3 {
                features.push_row(vary(&peaks, 0.03).view()).unwrap();
            }
        }
        let groups: Vec<_> = (0..features.nrows()).map(|row| row / 3).collect();
        Self {
            features,
            labels: groups.iter().map(|strain| strain % classes).collect(),
            groups,
        }
    }

    pub fn rows(&self, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.labels.len()).filter(|&row| wanted(row)).collect()
    }

    pub fn fit(&self, rows: &[usize], seed: u64) -> Novelty {
        let fitted = Novelty::fit(self.features.view(), rows, &self.labels, &self.groups, seed);
        fitted.unwrap().expect("enough groups")
    }

    pub fn for_site(&self, novelty: &Novelty, rows: &[usize], seed: u64) -> Novelty {
        let of_rows = |codes: &[usize]| Vec::from_iter(rows.iter().map(|&row| codes[row]));
        let features = self.features.select(Axis(0), rows);
        let site = novelty.for_site(
            features.view(),
            &of_rows(&self.labels),
            &of_rows(&self.groups),
            seed,
        );
        site.unwrap()
    }

    pub fn distances(&self, novelty: &Novelty, rows: &[usize]) -> Vec<f64> {
        novelty.distances(self.features.select(Axis(0), rows).view())
    }

    /// The share of `rows` with p < 0.05.
    pub fn flagged(&self, novelty: &Novelty, rows: &[usize]) -> f64 {
        flagged(novelty, self.features.select(Axis(0), rows).view())
    }

    pub fn drift_p(&self, novelty: &Novelty, rows: &[usize]) -> f64 {
        let groups: Vec<_> = rows.iter().map(|&row| self.groups[row]).collect();
        let distances = self.distances(novelty, rows);
        novelty.scale().drift(&distances, &groups).unwrap().p_value
    }
}

pub fn flagged(novelty: &Novelty, features: ArrayView2<f32>) -> f64 {
    let distances = novelty.distances(features).into_iter();
    mean(distances.map(|distance| f64::from(novelty.scale().p_value(distance) < 0.05)))
}

/// Simulated failed spots, ten of each kind: noise alone, noise on a level or a sloping baseline,
/// and a few random spikes.
pub fn failed_spots(bins: usize) -> Array2<f32> {
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    Array2::from_shape_fn((40, bins), |(row, bin)| {
        let noise: f32 = random.random();
        match row % 4 {
            0 => noise,
            1 => noise + 5.0,
            2 => noise * (3.0 - 2.0 * bin as f32 / bins as f32),
            _ => (noise - 0.95).max(0.0),
        }
    })
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}
