//! The share of a new spectrum that its own class typically explains.
//!
//! Held-out shares come from fewer groups than the class has, and fall short by much when it has
//! few. Uncorrected, the cross-fitted distances would be too low, and too many spectra flagged.
//! So shares are converted through the similarity ρ between groups: k groups, all equally
//! similar, explain kρ² / (1 + λ + (k - 1)ρ) of another.

use crate::sampling::FOLDS;
use crate::subspace::{RIDGE, Subspace};

/// A class's similarity is drawn towards that of all classes, by this many spectra's worth.
const PRIOR_ROWS: f64 = 2.0;
/// Keeps distances finite where a class explains nothing of its own spectra.
pub(crate) const LEAST_TYPICAL_SHARE: f64 = 1e-3;

pub(crate) fn typical_shares(classes: &[Subspace]) -> Vec<f64> {
    let evidence: Vec<_> = classes.iter().map(evidence).collect();
    let total_rows: f64 = evidence.iter().map(|(rows, _)| rows).sum();
    let overall = match total_rows {
        0.0 => 1.0,
        _ => evidence.iter().map(|(_, sum)| sum).sum::<f64>() / total_rows,
    };
    let typical = |(class, (rows, sum)): (&Subspace, (f64, f64))| {
        let similarity = (sum + PRIOR_ROWS * overall) / (rows + PRIOR_ROWS);
        share(similarity, class.groups as f64, ridge(class)).clamp(LEAST_TYPICAL_SHARE, 1.0)
    };
    classes.iter().zip(evidence).map(typical).collect()
}

/// The number of held-out spectra, and that number times the similarity that they show.
fn evidence(class: &Subspace) -> (f64, f64) {
    if class.held_out_shares.is_empty() {
        return (0.0, 0.0);
    }
    let rows = class.held_out_shares.len() as f64;
    let mean_share = class.held_out_shares.iter().sum::<f64>() / rows;
    let kept_groups = class.groups as f64 * (1.0 - 1.0 / class.groups.min(FOLDS) as f64);
    (
        rows,
        rows * similarity(mean_share, kept_groups, ridge(class)),
    )
}

/// λ for a whole group, whose replicates share the penalty.
fn ridge(class: &Subspace) -> f64 {
    RIDGE * class.groups as f64 / class.rows as f64
}

fn share(similarity: f64, groups: f64, ridge: f64) -> f64 {
    groups * similarity.powi(2) / (1.0 + ridge + (groups - 1.0) * similarity)
}

/// The inverse of [`share`].
fn similarity(share: f64, groups: f64, ridge: f64) -> f64 {
    let half_slope = share * (groups - 1.0) / 2.0;
    (half_slope + (half_slope.powi(2) + groups * share * (1.0 + ridge)).sqrt()) / groups
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};

    use super::*;
    use crate::subspace::explained_share;

    #[test]
    fn the_typical_share_is_exact_for_equally_similar_groups() {
        for (groups, replicates) in [(2, 1), (3, 2), (10, 3)] {
            // One column in common and one for each group; the last group is the new one.
            let value = |(row, column): (usize, usize)| match column {
                0 => 0.6,
                _ => f32::from(column == 1 + row / replicates) * 0.8,
            };
            let rows = groups * replicates;
            let shapes = Array2::from_shape_fn((rows + 1, groups + 2), value);
            let (known, new) = shapes.view().split_at(Axis(0), rows);
            let codes: Vec<_> = (0..rows).map(|row| row / replicates).collect();
            let class = Subspace::fit(known, &codes, rows);
            let expected = explained_share(class.directions.dot(&new.row(0)).view());
            assert!((typical_shares(&[class])[0] - expected).abs() < 1e-6);
        }
    }
}
