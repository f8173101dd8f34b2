//! Time and stored size on simulated spectra of 6000 bins. The features take 2.4 GB.

use std::time::Instant;

use ferulic_novelty::{Novelty, Result};
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const BINS: usize = 6000;
const SCORED: usize = 5000;

fn main() -> Result<()> {
    // The cost does not depend on the values, so each row is a window on one run of noise.
    let random = &mut ChaCha8Rng::seed_from_u64(0);
    let noise: Vec<f32> = (0..100_000 + BINS).map(|_| random.random()).collect();
    let features = Array2::from_shape_fn((100_000, BINS), |(row, bin)| noise[row + bin]);
    let groups: Vec<usize> = (0..features.nrows()).collect();

    println!("spectra,classes,fit_s,microseconds_a_spectrum,stored_mb");
    for spectra in [5000, 100_000] {
        for classes in [2, 16, 1000] {
            let labels: Vec<_> = groups.iter().map(|row| row % classes).collect();
            let start = Instant::now();
            let novelty = Novelty::fit(features.view(), &groups[..spectra], &labels, &groups, 0)?
                .expect("many groups");
            let fit = start.elapsed().as_secs_f64();

            let start = Instant::now();
            std::hint::black_box(
                novelty.distances(features.slice_axis(Axis(0), (..SCORED).into())),
            );
            let scoring = start.elapsed().as_secs_f64() * 1e6 / SCORED as f64;

            let (singles, doubles) = novelty.to_arrays();
            let bytes = singles.iter().map(|(_, a)| a.len() * 4).sum::<usize>()
                + doubles.iter().map(|(_, a)| a.len() * 8).sum::<usize>();
            let stored = bytes as f64 / 1e6;
            println!("{spectra},{classes},{fit:.2},{scoring:.0},{stored:.1}");
        }
    }

    drop(features);
    let wide = Array2::from_shape_fn((20, 1_000_000), |(row, bin)| noise[(row + bin) % 100_000]);
    let start = Instant::now();
    Novelty::fit(
        wide.view(),
        &groups[..20],
        &[[0, 1]; 10].concat(),
        &groups[..20],
        0,
    )?;
    eprintln!("20 spectra of 1,000,000 bins: {:.2?}", start.elapsed());
    Ok(())
}
