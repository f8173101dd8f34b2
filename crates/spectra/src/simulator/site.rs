//! A simulated laboratory's binned spectra with their antibiograms, for demonstrations and tests.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::{Dataset, Result, Target};

/// Of a peak's log height between isolates.
const VARIATION: f32 = 0.4;
const PEAKS_OF_A_SPECIES: usize = 12;
/// The peaks that a resistance raises. They differ between species.
const MARKERS: usize = 3;

/// Settings for a simulated site, in which each isolate has one spectrum.
///
/// Resistance runs in isolates, and its prevalence differs by species and drug. The first drug is always
/// tested, and the others more often where the first is resistant: cells are not missing at random.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Site {
    /// The number of species; 2 by default.
    pub species: usize,
    /// The number of drugs; 4.
    pub drugs: usize,
    /// Features in a spectrum; 100.
    pub bins: usize,
    /// About this share of the later drugs' cells is empty; 0.4.
    pub untested: f64,
    /// How far resistance raises each of its peaks, in their standard deviations; 2.
    pub signal: f32,
    /// Fixes the peaks and prevalences, so that isolates of any seed are from one site; 0.
    pub identity: u64,
}

impl Default for Site {
    fn default() -> Self {
        Self {
            species: 2,
            drugs: 4,
            bins: 100,
            untested: 0.4,
            signal: 2.0,
            identity: 0,
        }
    }
}

/// What a site's isolates of one species share.
struct Species {
    log_heights: Vec<f32>,
    /// For each drug, the log odds of resistance, and the bins that it raises.
    drugs: Vec<(f32, [usize; MARKERS])>,
}

impl Site {
    /// So many isolates, with the target `species` and then one for each drug, such as `drug_1`.
    pub fn simulate(&self, isolates: usize, seed: u64) -> Result<Dataset> {
        let random = &mut ChaCha8Rng::seed_from_u64(self.identity);
        let species: Vec<Species> = (0..self.species)
            .map(|_| self.draw_species(random))
            .collect();
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(1);
        let mut features = Array2::zeros((isolates, self.bins));
        let mut labels = vec![Vec::new(); 1 + self.drugs];
        for mut spectrum in features.rows_mut() {
            let number = random.random_range(0..self.species);
            let (own, tendency) = (&species[number], random.sample::<f32, _>(StandardNormal));
            labels[0].push(format!("sim_{}", number + 1));
            for (value, height) in spectrum.iter_mut().zip(&own.log_heights) {
                *value = height + VARIATION * random.sample::<f32, _>(StandardNormal);
            }
            let mut tested = 1.0;
            for (drug, (odds, markers)) in own.drugs.iter().enumerate() {
                let is_resistant = random.random::<f32>() * (1.0 + (-odds - tendency).exp()) < 1.0;
                for &bin in markers.iter().filter(|_| is_resistant) {
                    spectrum[bin] += self.signal * VARIATION;
                }
                let result = if is_resistant { "R" } else { "S" };
                labels[1 + drug].push(
                    if random.random_bool(tested) {
                        result
                    } else {
                        ""
                    }
                    .to_owned(),
                );
                if drug == 0 {
                    tested = ((1.0 - self.untested) * if is_resistant { 1.5 } else { 0.7 })
                        .clamp(0.0, 1.0);
                }
            }
            spectrum.mapv_inplace(f32::exp);
        }
        let target = |(place, labels): (usize, Vec<String>)| match place {
            0 => Target::new(Some("species".into()), labels),
            drug => Target::new(Some(format!("drug_{drug}")), labels)
                .with_classes(vec!["R".into(), "S".into()]),
        };
        let ids = (1..=isolates)
            .map(|number| format!("isolate_{seed}_{number}"))
            .collect();
        Dataset::from_features(
            features,
            labels.into_iter().enumerate().map(target).collect(),
        )?
        .with_ids(ids)
    }

    fn draw_species(&self, random: &mut ChaCha8Rng) -> Species {
        let mut log_heights = vec![0.0; self.bins];
        for _ in 0..PEAKS_OF_A_SPECIES {
            log_heights[random.random_range(0..self.bins)] = random.random_range(1.5..3.0);
        }
        let drug = |_| {
            (
                random.random_range(-1.2..0.0),
                std::array::from_fn(|_| random.random_range(0..self.bins)),
            )
        };
        Species {
            log_heights,
            drugs: (0..self.drugs).map(drug).collect(),
        }
    }
}
