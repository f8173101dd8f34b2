//! How long a member trains, and at what learning rate.

use std::f64::consts::PI;

use crate::TrainingSettings;

/// A bound on steps never cuts a large data set below this.
const FEWEST_BOUNDED_EPOCHS: usize = 10;

/// A [`TrainingSettings`] worked out for one member's rows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timetable {
    pub epochs: usize,
    pub steps_per_epoch: usize,
    /// Of the largest batch.
    pub most_rows: usize,
    peak_rate: f64,
    warmup_steps: usize,
}

impl Timetable {
    pub fn new(schedule: &TrainingSettings, rows: usize, features: usize) -> Self {
        // BatchNorm needs two rows in every batch.
        let steps_per_epoch = rows.div_ceil(schedule.batch_size).min(rows / 2).max(1);
        let mut epochs = schedule
            .epochs
            .max(schedule.least_steps.div_ceil(steps_per_epoch));
        if schedule.most_steps > 0 {
            epochs = epochs.min((schedule.most_steps / steps_per_epoch).max(FEWEST_BOUNDED_EPOCHS));
        }
        let width_factor = match schedule.learning_rate_bins {
            0 => 1.0,
            bins => (bins as f64 / features as f64).sqrt(),
        };
        Self {
            epochs,
            steps_per_epoch,
            most_rows: rows.div_ceil(steps_per_epoch),
            peak_rate: schedule.learning_rate * width_factor,
            warmup_steps: (schedule.warmup * (epochs * steps_per_epoch) as f64).round() as usize,
        }
    }

    pub fn steps(&self) -> usize {
        self.epochs * self.steps_per_epoch
    }

    /// The epoch's batches, as even in size as can be.
    pub fn batches<'a>(&self, rows: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
        let count = self.steps_per_epoch;
        (0..count)
            .map(move |batch| &rows[batch * rows.len() / count..(batch + 1) * rows.len() / count])
    }

    /// A linear rise, then half a cosine down to 0; `step` counts from 0.
    pub fn learning_rate(&self, step: usize) -> f64 {
        match step.checked_sub(self.warmup_steps) {
            None => self.peak_rate * (step + 1) as f64 / self.warmup_steps as f64,
            Some(decayed) => {
                self.peak_rate
                    * 0.5
                    * (1.0
                        + (PI * decayed as f64 / (self.steps() - self.warmup_steps) as f64).cos())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_warms_up_then_follows_a_cosine() {
        let timetable = Timetable::new(
            &TrainingSettings {
                epochs: 10,
                warmup: 0.2,
                learning_rate: 1.0,
                ..TrainingSettings::default()
            },
            320,
            5,
        );
        let rates = [0, 9, 19, 20, 60].map(|step| timetable.learning_rate(step));
        assert_eq!(rates, [0.05, 0.5, 1.0, 1.0, 0.5]);
        assert!(timetable.learning_rate(99) < 1e-3);
    }

    #[test]
    fn bounds_on_steps_adapt_the_epochs_and_no_batch_has_one_row() {
        let schedule = TrainingSettings {
            epochs: 40,
            least_steps: 100,
            most_steps: 4000,
            ..TrainingSettings::default()
        };
        assert_eq!(
            [33, 640, 6400, 640_000].map(|rows| Timetable::new(&schedule, rows, 5).epochs),
            [50, 40, 20, 10]
        );
        let rows: Vec<usize> = (0..33).collect();
        assert_eq!(
            Timetable::new(&schedule, 33, 5)
                .batches(&rows)
                .map(<[usize]>::len)
                .collect::<Vec<_>>(),
            [16, 17]
        );
    }
}
