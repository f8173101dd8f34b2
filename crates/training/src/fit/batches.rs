//! From rows to the inputs and weighted targets of one step.

use ferulic_classifier::{Stream, Transform, append_row, generator};
use ferulic_kernels::BlendedRows;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::Beta;

use super::Task;
use super::augmentation::{Noise, distort};
use super::loss::loss_weights;
use crate::Augmentation;
use crate::plan::MemberRows;

/// Training rows are transformed once, not at every epoch, if they are at most these 128 MB.
const MOST_KEPT_VALUES: usize = 1 << 25;
/// Fewer epochs do not repay the fresh memory.
const FEWEST_EPOCHS_TO_KEEP: usize = 16;

/// One step's data.
pub(super) struct Batch<'a> {
    /// Transformed, and not yet blended.
    pub rows: Vec<&'a [f32]>,
    /// With mixup, what each row keeps of itself. The rows are shuffled, so the next one is a random
    /// partner.
    pub own_shares: Option<Vec<f32>>,
    /// `[rows, classes]`: each row's blended distribution of labels, times its weight.
    pub shares: Vec<f32>,
}

impl Batch<'_> {
    pub fn inputs(&self) -> BlendedRows<'_> {
        BlendedRows {
            rows: &self.rows,
            own_shares: self.own_shares.as_deref(),
        }
    }
}

/// Makes one member's batches.
pub(super) struct Batcher<'a, 'data> {
    task: &'a Task<'data>,
    transform: &'a Transform,
    /// For each target and every row of the data set.
    weights: Vec<Vec<f32>>,
    noise: Option<Noise>,
    random: ChaCha8Rng,
    /// Transformed rows: those in `kept`, or else the last batch's.
    transformed: Vec<f32>,
    /// The distinct training rows in order, if they are all kept.
    kept: Option<Vec<usize>>,
}

impl<'a, 'data> Batcher<'a, 'data> {
    pub fn new(
        task: &'a Task<'data>,
        transform: &'a Transform,
        rows: &MemberRows,
        epochs: usize,
    ) -> Self {
        let (augmentation, width) = (&task.settings.augmentation, task.features.ncols());
        let mut random = generator(rows.seed, Stream::Augmentation);
        let noise =
            (augmentation.noise > 0.0).then(|| Noise::new(augmentation.noise, width, &mut random));
        let mut batcher = Self {
            task,
            transform,
            weights: loss_weights(task, &rows.training),
            noise,
            random,
            transformed: Vec::new(),
            kept: None,
        };
        let only_mixup = Augmentation {
            mixup: augmentation.mixup,
            ..Augmentation::default()
        };
        if *augmentation == only_mixup
            && epochs >= FEWEST_EPOCHS_TO_KEEP
            && rows.training.len() * width <= MOST_KEPT_VALUES
        {
            let mut distinct = rows.training.clone();
            distinct.sort_unstable();
            distinct.dedup();
            batcher.transform_rows(&distinct);
            batcher.kept = Some(distinct);
        }
        batcher
    }

    pub fn reseed(&mut self, seed: u64) {
        self.random = generator(seed, Stream::Augmentation);
    }

    pub fn batch(&mut self, rows: &[usize]) -> Batch<'_> {
        if self.kept.is_none() {
            self.transform_rows(rows);
        }
        // A parameter of 0 is no Beta distribution, and means no mixup.
        let mixup = self.task.settings.augmentation.mixup;
        let own_shares: Option<Vec<f32>> = Beta::new(mixup, mixup).ok().map(|blend| {
            let draws = rows.iter().map(|_| self.random.sample(blend) as f32);
            draws.collect()
        });
        let unblended = self.label_shares(rows);
        let shares = BlendedRows {
            rows: &unblended
                .chunks(unblended.len() / rows.len())
                .collect::<Vec<_>>(),
            own_shares: own_shares.as_deref(),
        };
        let width = self.task.features.ncols();
        let transformed = |(index, row): (usize, &usize)| {
            let place =
                (self.kept.as_ref()).map_or(index, |kept| kept.partition_point(|it| it < row));
            &self.transformed[place * width..][..width]
        };
        Batch {
            rows: rows.iter().enumerate().map(transformed).collect(),
            shares: shares.to_vec(),
            own_shares,
        }
    }

    fn transform_rows(&mut self, rows: &[usize]) {
        let (features, settings) = (self.task.features, self.task.settings);
        self.transformed.clear();
        self.transformed.reserve(rows.len() * features.ncols());
        for &row in rows {
            let start = self.transformed.len();
            append_row(&mut self.transformed, features.row(row));
            let spectrum = &mut self.transformed[start..];
            distort(spectrum, &settings.augmentation, &mut self.random);
            self.transform.apply(spectrum);
            if let Some(noise) = &self.noise {
                noise.add_to(spectrum, &mut self.random);
            }
        }
    }

    /// `[rows, classes]`: each row's smoothed labels, times their weights.
    fn label_shares(&self, rows: &[usize]) -> Vec<f32> {
        let (strata, smoothing) = (
            self.task.strata,
            self.task.settings.loss.label_smoothing as f32,
        );
        let mut shares = vec![0.0; rows.len() * strata.outputs()];
        for (shares, &row) in shares.chunks_mut(strata.outputs()).zip(rows) {
            for (target, columns) in strata.columns.iter().enumerate() {
                let Some(label) = strata.labels[target][row] else {
                    continue;
                };
                let own = &mut shares[columns.clone()];
                own.fill(smoothing / columns.len() as f32);
                own[label] += 1.0 - smoothing;
                own.iter_mut()
                    .for_each(|share| *share *= self.weights[target][row]);
            }
        }
        shares
    }
}
