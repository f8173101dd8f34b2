//! From rows to the inputs and weighted targets of one step.

use ferulic_classifier::{Stream, Transform, append_row, generator};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::Beta;

use super::Task;
use super::augmentation::{Noise, distort};

/// Row-major values for the device.
pub(super) struct Batch {
    /// `[rows, features]`, transformed.
    pub inputs: Vec<f32>,
    /// `[rows, classes]`: each row's target distribution times its weight.
    pub targets: Vec<f32>,
}

/// Makes one member's batches. Rows are transformed as they are needed, so the data are held once.
pub(super) struct Batcher<'a, 'data> {
    task: &'a Task<'data>,
    transform: &'a Transform,
    /// For every row of the data set.
    weights: Vec<f32>,
    noise: Option<Noise>,
    random: ChaCha8Rng,
}

impl<'a, 'data> Batcher<'a, 'data> {
    pub fn new(
        task: &'a Task<'data>,
        transform: &'a Transform,
        weights: Vec<f32>,
        seed: u64,
    ) -> Self {
        let mut random = generator(seed, Stream::Augmentation);
        let deviation = task.settings.augmentation.noise;
        let noise =
            (deviation > 0.0).then(|| Noise::new(deviation, task.features.ncols(), &mut random));
        Self {
            task,
            transform,
            weights,
            noise,
            random,
        }
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = generator(seed, Stream::Augmentation);
    }

    pub fn batch(&mut self, rows: &[usize]) -> Batch {
        let Task {
            features,
            strata,
            settings,
            ..
        } = self.task;
        let smoothing = settings.loss.label_smoothing as f32;
        let mut inputs = Vec::with_capacity(rows.len() * features.ncols());
        let mut targets = Vec::with_capacity(rows.len() * strata.classes);
        for &row in rows {
            let start = inputs.len();
            append_row(&mut inputs, features.row(row));
            let spectrum = &mut inputs[start..];
            distort(spectrum, &settings.augmentation, &mut self.random);
            self.transform.apply(spectrum);
            if let Some(noise) = &self.noise {
                noise.add_to(spectrum, &mut self.random);
            }
            let share = |class| {
                smoothing / strata.classes as f32
                    + if class == strata.labels[row] {
                        1.0 - smoothing
                    } else {
                        0.0
                    }
            };
            targets.extend((0..strata.classes).map(|class| self.weights[row] * share(class)));
        }
        // A parameter of 0 is no Beta distribution, and means no mixup.
        if let Ok(blend) = Beta::new(settings.augmentation.mixup, settings.augmentation.mixup) {
            let own_shares: Vec<f32> = rows
                .iter()
                .map(|_| self.random.sample(blend) as f32)
                .collect();
            mix_with_next_row(&mut inputs, &own_shares);
            mix_with_next_row(&mut targets, &own_shares);
        }
        Batch { inputs, targets }
    }
}

/// The rows are already shuffled, so the next one is a random partner.
fn mix_with_next_row(values: &mut [f32], own_shares: &[f32]) {
    let width = values.len() / own_shares.len();
    let first = values[..width].to_vec();
    for (index, own_share) in own_shares.iter().enumerate() {
        let (row, later) = values[index * width..].split_at_mut(width);
        for (value, partner) in row.iter_mut().zip(later.get(..width).unwrap_or(&first)) {
            *value = own_share * *value + (1.0 - own_share) * partner;
        }
    }
}
