//! Random changes to a training spectrum, imitating what varies between measurements.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::Augmentation;

/// Applies those changes that come before the input transform.
pub(super) fn distort(spectrum: &mut [f32], settings: &Augmentation, random: &mut ChaCha8Rng) {
    if settings.peak_dropout > 0.0 {
        drop_peaks(spectrum, || random.random_bool(settings.peak_dropout));
    }
    if settings.shift > 0.0 {
        shift(
            spectrum,
            random.random_range(-settings.shift..=settings.shift),
        );
    }
    if settings.intensity > 0.0 {
        let factor = (settings.intensity * random.sample::<f64, _>(StandardNormal)).exp() as f32;
        spectrum.iter_mut().for_each(|value| *value *= factor);
    }
}

/// Zeroes peaks, each a rise and the fall that follows it.
fn drop_peaks(spectrum: &mut [f32], mut drops_next: impl FnMut() -> bool) {
    let (mut previous, mut falling, mut dropping) = (f32::NEG_INFINITY, true, false);
    for value in spectrum {
        if *value > previous && falling {
            dropping = drops_next();
        }
        if *value != previous {
            falling = *value < previous;
        }
        previous = *value;
        if dropping {
            *value = 0.0;
        }
    }
}

/// Moves the spectrum up by `bins`, interpolating linearly; zeros come in at the edge.
fn shift(spectrum: &mut [f32], bins: f64) {
    let original = spectrum.to_vec();
    let (whole, fraction) = (bins.floor() as isize, (bins - bins.floor()) as f32);
    let at = |index: isize| {
        usize::try_from(index)
            .ok()
            .and_then(|index| original.get(index))
            .copied()
            .unwrap_or(0.0)
    };
    for (index, value) in (0..).zip(spectrum) {
        *value = (1.0 - fraction) * at(index - whole) + fraction * at(index - whole - 1);
    }
}

/// Gaussian noise for whole batches.
///
/// Drawing a fresh value for every feature would cost more than the training step. So values are
/// drawn once, and each spectrum gets the scaled sum of two stretches of them, from random places.
pub(super) struct Noise {
    values: Vec<f32>,
}

impl Noise {
    const PLACES: usize = 1 << 16;

    pub fn new(deviation: f64, width: usize, random: &mut ChaCha8Rng) -> Self {
        let half = (deviation * std::f64::consts::FRAC_1_SQRT_2) as f32;
        Self {
            values: (0..Self::PLACES + width)
                .map(|_| half * random.sample::<f32, _>(StandardNormal))
                .collect(),
        }
    }

    pub fn add_to(&self, spectrum: &mut [f32], random: &mut ChaCha8Rng) {
        let [first, second] =
            [(); 2].map(|()| &self.values[random.random_range(0..Self::PLACES)..]);
        for ((value, first), second) in spectrum.iter_mut().zip(first).zip(second) {
            *value += first - second;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_fractional_shift_moves_a_peak_and_keeps_its_area() {
        let (mut up, mut down) = ([0.0, 0.0, 4.0, 0.0, 0.0], [0.0, 0.0, 4.0, 0.0, 0.0]);
        shift(&mut up, 1.25);
        shift(&mut down, -0.25);
        assert_eq!(
            (up, down),
            ([0.0, 0.0, 0.0, 3.0, 1.0], [0.0, 1.0, 3.0, 0.0, 0.0])
        );
    }

    #[test]
    fn peak_dropout_removes_whole_peaks() {
        let mut spectrum = [1.0, 5.0, 2.0, 0.0, 0.0, 3.0, 3.0, 9.0, 1.0, 4.0, 2.0];
        let mut choices = [false, true, false].into_iter();
        drop_peaks(&mut spectrum, || choices.next().unwrap());
        assert_eq!(
            spectrum,
            [1.0, 5.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0, 2.0]
        );
    }

    #[test]
    fn intensity_and_noise_have_the_spread_that_was_asked_for() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let settings = Augmentation {
            intensity: 0.3,
            ..Augmentation::default()
        };
        let noise = Noise::new(0.5, 1, random);
        let (mut factors, mut added) = (0.0, 0.0);
        for _ in 0..10_000 {
            let (mut scaled, mut noisy) = ([1.0, 2.0], [0.0]);
            distort(&mut scaled, &settings, random);
            noise.add_to(&mut noisy, random);
            assert_eq!(scaled[1], 2.0 * scaled[0]);
            factors += scaled[0].ln().powi(2) / 1e4;
            added += noisy[0].powi(2) / 1e4;
        }
        assert!(
            (factors.sqrt() - 0.3).abs() < 0.01 && (added.sqrt() - 0.5).abs() < 0.02,
            "{factors} {added}"
        );
    }
}
