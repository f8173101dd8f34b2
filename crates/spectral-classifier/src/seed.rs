//! Seeded streams. Burn's global generator is never used, so parallel fits stay reproducible.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// What random numbers are for. Each use has its own stream, so that changing one leaves the rest.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    /// Initial weights.
    Weights = 1,
    /// The order of rows in an epoch.
    Shuffle = 2,
    /// Dropout masks in training.
    TrainingDropout = 3,
    /// Dropout masks in MC dropout.
    SampledDropout = 4,
    /// Assignment of groups to parts and folds.
    Split = 5,
    /// Bootstrap resamples.
    Resample = 6,
    /// Augmentation and mixup.
    Augmentation = 7,
    /// Draws from the Laplace predictive.
    LaplaceDraws = 8,
    /// The uniform draw of randomised conformal scores.
    ConformalDraws = 9,
    /// The seed of each ensemble member.
    Member = 10,
}

/// A seed that depends on `seed` and on every step of `path`, by SplitMix64's finaliser.
pub fn derive_seed(seed: u64, path: impl IntoIterator<Item = u64>) -> u64 {
    path.into_iter()
        .fold(mix(seed), |state, step| mix(state ^ step))
}

/// The generator of one stream.
pub fn generator(seed: u64, stream: Stream) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(derive_seed(seed, [stream as u64]))
}

fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ (value >> 31)
}
