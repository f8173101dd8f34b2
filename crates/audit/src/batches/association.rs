//! How far a batch fixes the label, beyond what chance gives to a table of that size.

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Beating every one of these is a test at the 0.5% level, of which there are two.
const SHUFFLES: usize = 199;
/// Two equal batches reach this when each has 79% of one of two classes.
const STRONG: f64 = 0.25;
/// The chance, at the most, that any class is said to be absent from a batch where it is so by chance.
const ABSENCE_LEVEL: f64 = 0.01;

/// For each batch, the class of each of its independent units.
pub(super) struct Contingency {
    labels: Vec<usize>,
    batch_sizes: Vec<usize>,
    class_sizes: Vec<usize>,
    /// n ln n, for every count.
    weighted_logs: Vec<f64>,
}

/// What the batch says of the label.
pub(super) struct Association {
    /// The share of the entropy of the labels, or of the batches if that is less, that they have in
    /// common, less what chance gives (Vinh, Epps and Bailey 2010).
    pub share: f64,
    /// Whether that is strong, and beyond chance.
    pub is_strong: bool,
    /// The classes of which the same holds, each against the rest.
    pub classes: Vec<usize>,
}

impl Contingency {
    pub fn new(batches: &[Vec<usize>], classes: usize) -> Self {
        let (labels, mut class_sizes) = (batches.concat(), vec![0; classes]);
        labels.iter().for_each(|&label| class_sizes[label] += 1);
        let counts = (0..=labels.len()).map(|count| count as f64);
        Self {
            weighted_logs: counts.map(|count| count * count.max(1.0).ln()).collect(),
            batch_sizes: batches.iter().map(Vec::len).collect(),
            labels,
            class_sizes,
        }
    }

    /// In nats, times the count, as are all below.
    fn entropy(&self, sizes: &[usize]) -> f64 {
        let parts = sizes.iter().map(|&size| self.weighted_logs[size]);
        self.weighted_logs[sizes.iter().sum::<usize>()] - parts.sum::<f64>()
    }

    fn entropy_of_class(&self, class: usize) -> f64 {
        let size = self.class_sizes[class];
        self.entropy(&[size, self.labels.len() - size])
    }

    /// What the batches have in common with each class against the rest, and last with all of `labels`.
    fn information(&self, labels: &[usize]) -> Vec<f64> {
        let classes = self.class_sizes.len();
        let mut shared = Vec::from_iter((0..classes).map(|class| self.entropy_of_class(class)));
        shared.push(self.entropy(&self.class_sizes));
        let (mut counts, mut rest) = (vec![0; classes], labels);
        for &size in &self.batch_sizes {
            let batch;
            (batch, rest) = rest.split_at(size);
            batch.iter().for_each(|&label| counts[label] += 1);
            shared[classes] -= self.weighted_logs[size];
            for &label in batch {
                if let count @ 1.. = std::mem::take(&mut counts[label]) {
                    shared[label] -= self.entropy(&[count, size - count]);
                    shared[classes] += self.weighted_logs[count];
                }
            }
        }
        shared
    }

    pub fn association(&self, random: &mut ChaCha8Rng) -> Association {
        let (classes, mut labels) = (self.class_sizes.len(), self.labels.clone());
        let seen = self.information(&labels);
        let shuffled = Vec::from_iter((0..SHUFFLES).map(|_| {
            labels.shuffle(random);
            self.information(&labels)
        }));
        let mean = |at: usize| shuffled.iter().map(|own| own[at]).sum::<f64>() / SHUFFLES as f64;
        let chance = Vec::from_iter((0..=classes).map(mean));
        // The largest gain over chance in any shuffle, and for any of these (Westfall and Young 1993).
        let record = |among: std::ops::Range<usize>| {
            let gains = among.flat_map(|at| shuffled.iter().map(move |own| (own[at], at)));
            gains
                .map(|(value, at)| value - chance[at])
                .fold(0.0, f64::max)
        };
        // Sums of this size differ by more than this only if their tables do.
        let rounding = 1e-9 * self.labels.len() as f64;
        let share = |at: usize, entropy: f64| match entropy - chance[at] {
            room if room > rounding => ((seen[at] - chance[at]) / room).clamp(0.0, 1.0),
            _ => 0.0,
        };
        let is_strong = |at: usize, entropy: f64, record: f64| {
            share(at, entropy) >= STRONG && seen[at] - chance[at] > record + rounding
        };
        let least = self
            .entropy(&self.class_sizes)
            .min(self.entropy(&self.batch_sizes));
        let of_classes = record(0..classes);
        let is_confined =
            |&class: &usize| is_strong(class, self.entropy_of_class(class), of_classes);
        Association {
            share: share(classes, least),
            is_strong: is_strong(classes, least, record(classes..classes + 1)),
            classes: (0..classes).filter(is_confined).collect(),
        }
    }

    /// Each batch and class that never meet although chance would have them meet, and the units to expect.
    pub fn absences(&self) -> Vec<(usize, usize, f64)> {
        let total = self.labels.len();
        let mut commonest = Vec::from_iter(0..self.class_sizes.len());
        commonest.sort_by_key(|&class| std::cmp::Reverse(self.class_sizes[class]));
        let level = ABSENCE_LEVEL / (commonest.len() * self.batch_sizes.len()) as f64;
        let log_factorials = Vec::from_iter((0..=total).scan(0.0, |sum, count| {
            *sum += (count.max(1) as f64).ln();
            Some(*sum)
        }));
        let (mut absences, mut rest) = (Vec::new(), &self.labels[..]);
        for (place, &size) in self.batch_sizes.iter().enumerate() {
            let batch;
            (batch, rest) = rest.split_at(size);
            // The hypergeometric chance of drawing none of a class.
            let is_expected = |&&class: &&usize| {
                let others = total - self.class_sizes[class];
                let ways = |from: usize| log_factorials[from] - log_factorials[from - size];
                others < size || ways(others) - ways(total) < level.ln()
            };
            let expected = commonest.iter().take_while(is_expected);
            let mean = |class: usize| (size * self.class_sizes[class]) as f64 / total as f64;
            let absent = expected.filter(|class| !batch.contains(class));
            absences.extend(absent.map(|&class| (place, class, mean(class))));
        }
        absences
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn information_is_that_of_the_textbook() {
        let table = [[5, 0, 2], [1, 4, 0], [0, 3, 3], [1, 0, 0]];
        let units = |row: [usize; 3]| {
            (0..3)
                .flat_map(move |class| vec![class; row[class]])
                .collect()
        };
        let contingency = Contingency::new(&table.map(units), 3);
        let plain = |table: Vec<Vec<usize>>| {
            let column = |at: usize| table.iter().map(|row| row[at]).sum::<usize>();
            let cells = table
                .iter()
                .flat_map(|row| (0..row.len()).map(move |at| (row, at)));
            let term = |(row, at): (&Vec<usize>, usize)| {
                let expected = (row.iter().sum::<usize>() * column(at)) as f64 / 19.0;
                row[at] as f64 * (row[at] as f64 / expected).ln()
            };
            cells
                .filter(|(row, at)| row[*at] > 0)
                .map(term)
                .sum::<f64>()
        };
        let against_rest =
            |at: usize| table.map(|row| vec![row[at], row.iter().sum::<usize>() - row[at]]);
        let tables = (0..3).map(against_rest).chain([table.map(Vec::from)]);
        for (found, table) in contingency
            .information(&contingency.labels)
            .iter()
            .zip(tables)
        {
            assert!((found - plain(table.into())).abs() < 1e-9);
        }
    }
}
