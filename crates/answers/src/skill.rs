//! Whether a model tells its classes apart at all.

use ferulic_statistics::{Groups, WeightedValues};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;

/// Standard errors above 0.5 that chance exceeds once in a hundred times.
const BEYOND_CHANCE: f64 = 2.33;
/// A handful of held-out groups can never be beyond chance, so a high score is not held against them.
const PLAINLY_GOOD: f64 = 0.9;

/// How well held-out probabilities rank each class's own rows above the others.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    /// The mean over groups of the AUROC of their class against the rest; 0.5 is guessing.
    pub auroc: f64,
    /// The held-out groups behind it.
    pub groups: usize,
    /// Whether guessing cannot explain it.
    pub beats_chance: bool,
}

impl Skill {
    /// `None` unless two classes occur. Rows whose class has probability 0, as one that the model
    /// never saw does, are left out.
    pub fn of(calibration: &Calibration) -> Option<Self> {
        let (p, labels) = (calibration.probabilities(), calibration.labels());
        let rows: Vec<usize> = (0..labels.len())
            .filter(|&row| p[[row, labels[row]]] > 0.0)
            .collect();
        let groups = Groups::new(rows.iter().map(|&row| calibration.groups()[row]));
        let weighted: Vec<(usize, f64)> = rows.into_iter().zip(groups.weights()).collect();
        let all = groups.count() as f64;
        let (mut auroc, mut deviation, mut variance) = (0.0, 0.0, 0.0);
        for class in 0..p.ncols() {
            let (own, others): (Vec<(usize, f64)>, Vec<_>) =
                weighted.iter().partition(|(row, _)| labels[*row] == class);
            if others.is_empty() {
                return None;
            }
            if own.is_empty() {
                continue;
            }
            let others = WeightedValues::new(
                others
                    .iter()
                    .map(|&(row, weight)| (p[[row, class]], weight)),
            );
            auroc += own
                .iter()
                .map(|&(row, weight)| weight * others.mid_rank(p[[row, class]]))
                .sum::<f64>()
                / all;
            // Mann and Whitney's variance under chance, times the square of the class's share.
            let count: f64 = own.iter().map(|(_, weight)| weight).sum();
            let term = (count / all).powi(2) * (1.0 / count + 1.0 / (all - count)) / 12.0;
            (deviation, variance) = (deviation + term.sqrt(), variance + term);
        }
        // Two classes' scores are one and the same; those of many are nearly independent.
        let error = f64::min(deviation, (2.0 * variance).sqrt());
        let beats_chance = auroc >= PLAINLY_GOOD.min(0.5 + BEYOND_CHANCE * error);
        Some(Self {
            auroc,
            groups: groups.count(),
            beats_chance,
        })
    }

    /// The sentence for a model that does not beat chance.
    pub fn alert(&self) -> Option<String> {
        (!self.beats_chance).then(|| {
            format!(
                "this model is no better than chance, as far as its {} held-out groups can show (AUROC {:.2}, where \
                 guessing gives 0.5); do not rely on it, and check the labels and their join to the spectra",
                self.groups, self.auroc
            )
        })
    }
}
