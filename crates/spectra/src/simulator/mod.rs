//! Simulated linear-mode spectra whose truth is known, for demonstrations and tests.

mod site;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

pub use self::site::Site;
use crate::Spectrum;

const AXIS: (f64, f64) = (1960.0, 20_100.0);
const PEAK_RANGE: (f64, f64) = (2300.0, 15_000.0);
/// A peak's standard deviation as a share of its m/z: a resolving power of about 600.
const PEAK_WIDTH: f64 = 0.0007;
/// Standard deviations of a peak's log height between samples, and between their replicates.
const SAMPLE_VARIATION: f64 = 0.3;
const REPLICATE_VARIATION: f64 = 0.15;

/// Settings for simulated profile spectra.
///
/// All classes have the shared peaks, and each has its own besides. Classes come in related
/// pairs (the first two, the next two, and so on), and some samples lie between the two of a pair.
///
/// ```
/// let mut simulator = ferulic_spectra::Simulator::default();
/// simulator.samples_per_class = 2;
/// let simulation = simulator.simulate(0);
/// assert_eq!(simulation.spectra.len(), 4 * 2 * 2);
/// assert_eq!(simulation.labels[0], "sim_1");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulator {
    /// The number of classes; 4 by default.
    pub classes: usize,
    /// Isolates in each class; 60.
    pub samples_per_class: usize,
    /// Spectra of each isolate; 2.
    pub replicates: usize,
    /// Peaks that all classes have; 30.
    pub shared_peaks: usize,
    /// Peaks planted in each class alone; 8.
    pub class_peaks: usize,
    /// The share of samples that are about as like the related class as their own; 0.3.
    /// No classifier can be right on much more than half of those.
    pub overlap: f64,
    /// The standard deviation of a spectrum's m/z shift, in parts per million; 200.
    /// The axis also tilts and bends, by a third as much.
    pub drift_ppm: f64,
    /// Detector noise, as a multiple of the noise of counting ions; 1.
    pub noise: f64,
    /// Points in a spectrum, from m/z 1960 to 20100; 10,000.
    pub points: usize,
}

impl Default for Simulator {
    fn default() -> Self {
        Self {
            classes: 4,
            samples_per_class: 60,
            replicates: 2,
            shared_peaks: 30,
            class_peaks: 8,
            overlap: 0.3,
            drift_ppm: 200.0,
            noise: 1.0,
            points: 10_000,
        }
    }
}

/// Simulated spectra with their truth, and the means to draw more.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulation {
    /// The spectra; a sample's replicates are adjacent.
    pub spectra: Vec<Spectrum>,
    /// Each spectrum's id.
    pub ids: Vec<String>,
    /// Each spectrum's class.
    pub labels: Vec<String>,
    /// Each spectrum's sample.
    pub samples: Vec<String>,
    /// The names of the classes: `sim_1`, `sim_2` and so on.
    pub classes: Vec<String>,
    /// For each class, the m/z of the peaks that set it apart, ascending.
    pub planted_peaks: Vec<Vec<f64>>,
    population: Population,
}

/// What each class looks like before anything varies.
#[derive(Clone, Debug, PartialEq)]
struct Population {
    settings: Simulator,
    shared: Vec<Peak>,
    by_class: Vec<Vec<Peak>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Peak {
    mz: f64,
    height: f64,
}

/// Each use of a seed has its own stream of random numbers.
#[derive(Clone, Copy)]
enum Stream {
    Population,
    Drawn,
    Sample(usize),
}

impl Stream {
    fn open(self, seed: u64) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(match self {
            Self::Population => 0,
            Self::Drawn => 1,
            Self::Sample(sample) => 2 + sample as u64,
        });
        random
    }
}

impl Simulator {
    /// Draws the classes and their spectra. The same seed gives the same result.
    pub fn simulate(&self, seed: u64) -> Simulation {
        let population = Population::new(self, &mut Stream::Population.open(seed));
        let samples = 0..self.classes * self.samples_per_class;
        let spectra = samples.clone().into_par_iter().flat_map_iter(|sample| {
            population.replicates(
                sample % self.classes,
                &mut Stream::Sample(sample).open(seed),
            )
        });
        let mut simulation = Simulation {
            spectra: spectra.collect(),
            ids: Vec::new(),
            labels: Vec::new(),
            samples: Vec::new(),
            classes: (1..=self.classes)
                .map(|class| format!("sim_{class}"))
                .collect(),
            planted_peaks: population
                .by_class
                .iter()
                .map(|peaks| peaks.iter().map(|peak| peak.mz).collect())
                .collect(),
            population,
        };
        for sample in samples {
            let name = format!("simulated_{:04}", sample + 1);
            for replicate in 1..=self.replicates {
                simulation.ids.push(format!("{name}_{replicate}"));
                simulation
                    .labels
                    .push(simulation.classes[sample % self.classes].clone());
                simulation.samples.push(name.clone());
            }
        }
        simulation
    }
}

impl Simulation {
    /// A new spectrum that is typical of one class.
    ///
    /// # Panics
    /// If `class` is not an index into [`classes`](Self::classes).
    pub fn sure(&self, class: usize, seed: u64) -> Spectrum {
        self.ambiguous(class, class, seed)
    }

    /// A new spectrum midway between two classes. Classes 0 and 1 overlap in the training data too.
    ///
    /// # Panics
    /// If either is not an index into [`classes`](Self::classes).
    pub fn ambiguous(&self, first: usize, second: usize, seed: u64) -> Spectrum {
        self.population.measure(
            &self.population.blend(first, second, 0.5),
            &mut Stream::Drawn.open(seed),
        )
    }

    /// A spectrum of an organism that is unrelated to every class.
    pub fn unfamiliar(&self, seed: u64) -> Spectrum {
        let random = &mut Stream::Drawn.open(seed);
        let settings = &self.population.settings;
        self.population.measure(
            &scatter_peaks(settings.shared_peaks + settings.class_peaks, random),
            random,
        )
    }
}

impl Population {
    fn new(settings: &Simulator, random: &mut ChaCha8Rng) -> Self {
        let mut shared = scatter_peaks(
            settings.shared_peaks + settings.classes * settings.class_peaks,
            random,
        );
        let mut take_peaks = |_| {
            let mut peaks: Vec<Peak> = (0..settings.class_peaks)
                .map(|_| shared.remove(random.random_range(0..shared.len())))
                .collect();
            peaks.sort_by(|a, b| a.mz.total_cmp(&b.mz));
            peaks
        };
        let by_class = (0..settings.classes).map(&mut take_peaks).collect();
        Self {
            settings: settings.clone(),
            shared,
            by_class,
        }
    }

    /// The peaks of an organism that lies `share` of the way from one class to another.
    fn blend(&self, class: usize, other: usize, share: f64) -> Vec<Peak> {
        let share = if class == other { 0.0 } else { share };
        let scaled = |class: usize, factor: f64| {
            self.by_class[class].iter().map(move |peak| Peak {
                height: factor * peak.height,
                ..*peak
            })
        };
        self.shared
            .iter()
            .copied()
            .chain(scaled(class, 1.0 - share))
            .chain(scaled(other, share))
            .collect()
    }

    /// The spectra of one new sample.
    fn replicates(&self, class: usize, random: &mut ChaCha8Rng) -> Vec<Spectrum> {
        let related = (class ^ 1).min(self.by_class.len() - 1);
        let between = random.random::<f64>() < self.settings.overlap;
        let share = if between {
            random.random_range(0.35..0.65)
        } else {
            0.0
        };
        let peaks = vary(&self.blend(class, related, share), SAMPLE_VARIATION, random);
        (0..self.settings.replicates)
            .map(|_| self.measure(&peaks, random))
            .collect()
    }

    /// One acquisition: peaks on a decaying baseline, with drift and noise, in whole counts.
    fn measure(&self, peaks: &[Peak], random: &mut ChaCha8Rng) -> Spectrum {
        // Flight time, which is sampled evenly, goes as the root of m/z.
        let points = self.settings.points.clamp(2, Spectrum::MAX_POINTS);
        let tick = (AXIS.1.sqrt() - AXIS.0.sqrt()) / (points - 1) as f64;
        let mz: Vec<f64> = (0..points)
            .map(|at| (AXIS.0.sqrt() + tick * at as f64).powi(2))
            .collect();

        let matrix = 600.0 * (0.3 * normal(random)).exp();
        let mut counts: Vec<f64> = mz
            .iter()
            .map(|mz| 40.0 + matrix * ((AXIS.0 - mz) / 3000.0).exp())
            .collect();
        let gain = (0.3 * normal(random)).exp();
        let [shift, tilt, bend] = [1.0, 1.0 / 3.0, 1.0 / 3.0]
            .map(|size| size * 1e-6 * self.settings.drift_ppm * normal(random));
        for peak in vary(peaks, REPLICATE_VARIATION, random) {
            let along = 2.0 * (peak.mz / AXIS.0).ln() / (AXIS.1 / AXIS.0).ln() - 1.0;
            let centre =
                peak.mz * (1.0 + shift + tilt * along + bend * (2.0 * along * along - 1.0));
            let width = PEAK_WIDTH * peak.mz;
            let [from, to] =
                [-5.0, 5.0].map(|reach| mz.partition_point(|&mz| mz < centre + reach * width));
            for at in from..to {
                counts[at] +=
                    gain * peak.height * (-0.5 * ((mz[at] - centre) / width).powi(2)).exp();
            }
        }
        for count in &mut counts {
            let noisy = *count + self.settings.noise * count.sqrt() * normal(random);
            // The detector saturates, and the cast also turns NaN into 0.
            *count = f64::from(noisy.round() as u32);
        }
        Spectrum::new(mz, counts).expect("the axis is fixed and the counts are finite")
    }
}

/// One peak in the middle part of each of `count` slots, so that no two coincide.
fn scatter_peaks(count: usize, random: &mut ChaCha8Rng) -> Vec<Peak> {
    let peak_in = |slot: usize| {
        let along = (slot as f64 + random.random_range(0.15..0.85)) / count as f64;
        Peak {
            mz: PEAK_RANGE.0 * (PEAK_RANGE.1 / PEAK_RANGE.0).powf(along),
            height: 2000.0 * (0.6 * normal(random)).exp(),
        }
    };
    (0..count).map(peak_in).collect()
}

fn vary(peaks: &[Peak], spread: f64, random: &mut ChaCha8Rng) -> Vec<Peak> {
    peaks
        .iter()
        .map(|peak| Peak {
            height: peak.height * (spread * normal(random)).exp(),
            ..*peak
        })
        .collect()
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(StandardNormal)
}

#[cfg(test)]
mod tests;
