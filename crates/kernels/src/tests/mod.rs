//! Every routine against plain loops in double precision, on seeded cases of awkward sizes.

mod attention;
mod convolution;
mod dense;
mod learning;
mod normalisation;

use std::cell::Cell;
use std::fmt::Debug;
use std::sync::LazyLock;

use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    pub(crate) static INSTRUCTION_SET: Cell<Option<Arch>> = const { Cell::new(None) };
}

/// For each instruction set that this processor can run, pools of one and of three threads.
static POOLS: LazyLock<Vec<(String, [ThreadPool; 2])>> = LazyLock::new(|| {
    let sets = [
        Some(("scalar", Arch::Scalar)),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(|simd| ("AVX2", Arch::V3(simd))),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(|simd| ("AVX-512", Arch::V4(simd))),
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().map(|simd| ("NEON", Arch::Neon(simd))),
    ];
    let pool = |set, threads| {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        let builder = builder.start_handler(move |_| INSTRUCTION_SET.set(Some(set)));
        builder.build().unwrap()
    };
    let pools = |(name, set): (&str, Arch)| (name.into(), [1, 3].map(|threads| pool(set, threads)));
    sets.into_iter().flatten().map(pools).collect()
});

/// Checks that, on every instruction set, `run` gives the same bits with any number of threads, and
/// that each result is as expected, within `tolerance` times its largest value or 1.
fn check<const N: usize>(
    case: impl Debug,
    tolerance: f64,
    expected: [Vec<f64>; N],
    run: impl Fn() -> [Vec<f32>; N] + Sync,
) {
    for (set, [one, three]) in POOLS.iter() {
        let results = one.install(&run);
        assert!(
            results == three.install(&run),
            "{set}: threads matter in {case:?}"
        );
        for (index, (result, expected)) in results.iter().zip(&expected).enumerate() {
            assert_eq!(
                result.len(),
                expected.len(),
                "{set}: result {index} of {case:?}"
            );
            let scale = expected
                .iter()
                .fold(1.0f64, |scale, value| scale.max(value.abs()));
            for (at, (&found, expected)) in result.iter().zip(expected).enumerate() {
                assert!(
                    (f64::from(found) - expected).abs() <= tolerance * scale,
                    "{set}: value {at} of result {index} is {found}, not {expected}, in {case:?}"
                );
            }
        }
    }
}

struct Cases(ChaCha8Rng);

impl Cases {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// From 1 to `most`, small sizes more often.
    fn size(&mut self, most: usize) -> usize {
        let bound = self.0.random_range(1..=most);
        self.0.random_range(bound.div_ceil(4)..=bound)
    }

    fn flag(&mut self) -> bool {
        self.0.random()
    }

    fn values(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.0.random_range(-1.0..1.0)).collect()
    }
}

fn double(values: &[f32]) -> Vec<f64> {
    values.iter().copied().map(f64::from).collect()
}

/// The gradient of `Σ function(point) * weights` by central differences.
fn slopes(point: &[f32], weights: &[f32], function: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    const STEP: f64 = 1e-7;
    let moved = |index: usize, step: f64| {
        let mut point = double(point);
        point[index] += step;
        let values = function(&point);
        values
            .iter()
            .zip(double(weights))
            .map(|(value, weight)| value * weight)
            .sum::<f64>()
    };
    (0..point.len())
        .map(|index| (moved(index, STEP) - moved(index, -STEP)) / (2.0 * STEP))
        .collect()
}
