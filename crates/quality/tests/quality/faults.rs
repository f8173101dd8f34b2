//! Simulated faults, which can be put into any spectrum, and the means to check spectra.

use ferulic_quality::{Checked, Checker, Examples, Standard};
use ferulic_spectra::{Dataset, Recipe, Simulation, Simulator, Spectrum};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    /// All but so many of the tallest peaks are replaced by the baseline and its noise.
    FewPeaks(usize),
    /// Noise of this multiple of the spectrum's own is added.
    Noise(f64),
    /// Only this range of m/z is left.
    Cut(f64, f64),
    /// By so many ppm.
    Shift(f64),
}

pub const DAMAGES: [Damage; 6] = [
    Damage::FewPeaks(8),
    Damage::Noise(10.0),
    Damage::Cut(0.0, 12_000.0),
    Damage::Cut(6000.0, 30_000.0),
    Damage::Shift(1000.0),
    Damage::Shift(-1000.0),
];

impl Damage {
    pub fn done_to(self, spectrum: &Spectrum, seed: u64) -> Spectrum {
        let (mut mz, mut counts) = (spectrum.mz().to_vec(), spectrum.intensity().to_vec());
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut normal = || 2.0 * (0..3).map(|_| random.random::<f64>() - 0.5).sum::<f64>();
        match self {
            Self::Shift(ppm) => mz.iter_mut().for_each(|mz| *mz *= 1.0 + 1e-6 * ppm),
            Self::Cut(from, to) => {
                let points = mz.into_iter().zip(counts);
                (mz, counts) = points.filter(|it| (from..to).contains(&it.0)).unzip();
            }
            Self::Noise(times) => {
                let background = background(&counts);
                for (count, (_, noise)) in counts.iter_mut().zip(background) {
                    *count += times * noise * normal();
                }
            }
            Self::FewPeaks(kept) => {
                let background = background(&counts);
                let mut spared = vec![false; mz.len()];
                for _ in 0..kept {
                    let height = |at: usize| counts[at] - background[at].0;
                    let free = (0..mz.len()).filter(|&at| !spared[at]);
                    let top = mz[free
                        .max_by(|&a, &b| height(a).total_cmp(&height(b)))
                        .unwrap()];
                    let [from, to] =
                        [0.997, 1.003].map(|edge| mz.partition_point(|&it| it < edge * top));
                    spared[from..to].fill(true);
                }
                for at in (0..mz.len()).filter(|&at| !spared[at]) {
                    counts[at] = background[at].0 + background[at].1 * normal();
                }
            }
        }
        Spectrum::new(mz, counts).unwrap()
    }
}

/// At each point, the baseline and the standard deviation of the noise, from medians over stretches.
fn background(counts: &[f64]) -> Vec<(f64, f64)> {
    const STRETCH: usize = 400;
    let median = |mut values: Vec<f64>| {
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    let knots = Vec::from_iter(counts.chunks_exact(STRETCH).map(|own| {
        let steps = own.windows(4).map(|it| (it[3] - it[0]).abs());
        (
            median(own.to_vec()),
            median(steps.collect()).max(1.0) / 0.954,
        )
    }));
    let at = |point: usize| {
        let place = (point as f64 / STRETCH as f64 - 0.5).clamp(0.0, knots.len() as f64 - 1.001);
        let (left, right, along) = (
            knots[place as usize],
            knots[place as usize + 1],
            place.fract(),
        );
        (
            left.0 + along * (right.0 - left.0),
            left.1 + along * (right.1 - left.1),
        )
    };
    (0..counts.len()).map(at).collect()
}

pub fn dataset(spectra: &[Spectrum], labels: &[String]) -> Dataset {
    let ids = (0..spectra.len()).map(|row| row.to_string()).collect();
    let recipe = Recipe::default_for(spectra[0].kind());
    Dataset::from_spectra(spectra, ids, labels.to_vec(), &recipe).unwrap()
}

pub fn damaged(spectra: &[Spectrum], damage: Damage) -> Dataset {
    let spectra =
        Vec::from_iter((spectra.iter().zip(0..)).map(|(it, seed)| damage.done_to(it, seed)));
    dataset(&spectra, &vec!["any".into(); spectra.len()])
}

/// From `rows` of `data`, with its classes and groups.
pub fn standard(data: &Dataset, rows: &[usize], earlier: Option<&Standard>) -> Standard {
    let (classes, groups) = (data.targets()[0].classes(), data.groups());
    let place = |names: &[String], name: &String| names.iter().position(|it| it == name);
    let examples = Examples {
        dataset: data,
        rows,
        labels: &[data.labels().iter().map(|it| place(classes, it)).collect()],
        classes: &[classes.len()],
        groups: &Vec::from_iter(groups.iter().flat_map(|it| place(groups, it))),
    };
    Standard::fit(data.space(), &examples, earlier).unwrap()
}

pub fn check(standard: &Standard, data: &Dataset) -> Vec<Checked> {
    Checker::new(data.space(), standard)
        .unwrap()
        .check(data.features())
}

pub fn share_poor(checked: &[Checked]) -> f64 {
    checked.iter().filter(|it| it.is_poor()).count() as f64 / checked.len() as f64
}

/// So many samples of each of the simulator's four classes, which go round in turn.
pub fn simulate(samples_per_class: usize, replicates: usize, seed: u64) -> Simulation {
    let mut simulator = Simulator::default();
    (simulator.samples_per_class, simulator.replicates) = (samples_per_class, replicates);
    simulator.simulate(seed)
}

pub fn binned(made: &Simulation) -> Dataset {
    let data = dataset(&made.spectra, &made.labels);
    data.with_samples(made.samples.clone()).unwrap()
}

pub fn first(rows: usize) -> Vec<usize> {
    (0..rows).collect()
}

/// Holds the shares that fail, of good spectra and then under each of [`DAMAGES`], to the targets.
pub fn assert_targets(what: &str, [good, each @ ..]: [Vec<Checked>; 7]) {
    println!(
        "{what}: {:.3} of {} good spectra fail",
        share_poor(&good),
        good.len()
    );
    for (damage, checked) in DAMAGES.iter().zip(&each) {
        println!(
            "  {damage:?}: {:.3} of {}",
            share_poor(checked),
            checked.len()
        );
    }
    assert!(share_poor(&good) <= 0.02);
    assert!(each.iter().all(|checked| share_poor(checked) >= 0.95));
}
