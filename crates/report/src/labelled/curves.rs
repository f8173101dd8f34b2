//! The points of each curve. Tests hold their areas to the metrics printed beside them.

use crate::plot::Point;

/// As in the expected calibration error.
const BINS: usize = 15;

/// How many rows, and how many marked rows, have been seen at the end of each run of equal score,
/// from the lowest score up.
fn running_counts(rows: impl Iterator<Item = (f64, bool)>) -> Vec<Point> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut seen, mut marked) = (0, 0);
    let runs = rows.chunk_by(|a, b| a.0 == b.0).map(|run| {
        seen += run.len();
        marked += run.iter().filter(|row| row.1).count();
        (seen as f64, marked as f64)
    });
    runs.collect()
}

pub(super) struct Discrimination {
    pub roc: Vec<Point>,
    pub precision_recall: Vec<Point>,
}

/// From each row's probability of a class and whether it is of it; `None` unless both kinds occur.
pub(super) fn discrimination(rows: impl Iterator<Item = (f64, bool)>) -> Option<Discrimination> {
    let counts = running_counts(rows.map(|(probability, is_positive)| (-probability, is_positive)));
    let &(all, positives) = counts
        .last()
        .filter(|(all, positives)| 0.0 < *positives && positives < all)?;
    let (mut roc, mut precision_recall, mut recall) = (vec![(0.0, 0.0)], Vec::new(), 0.0);
    for (seen, found) in counts {
        roc.push(((seen - found) / (all - positives), found / positives));
        if found / positives > recall {
            precision_recall.extend([(recall, found / seen), (found / positives, found / seen)]);
            recall = found / positives;
        }
    }
    Some(Discrimination {
        roc,
        precision_recall,
    })
}

/// The share of rows answered, the surest first, and the error rate among them.
pub(super) fn risk(doubt_and_error: impl Iterator<Item = (f64, bool)>) -> Vec<Point> {
    let counts = running_counts(doubt_and_error);
    let all = counts.last().map_or(1.0, |last| last.0);
    let first = counts.first().map(|(seen, errors)| (0.0, errors / seen));
    first
        .into_iter()
        .chain(
            counts
                .iter()
                .map(|(seen, errors)| (seen / all, errors / seen)),
        )
        .collect()
}

/// For each bin that has rows: their mean top probability and share right, and their count.
pub(super) fn reliability(rows: impl Iterator<Item = (f64, bool)>) -> Vec<(Point, f64)> {
    let mut bins = [[0.0; 3]; BINS];
    for (probability, is_right) in rows {
        let [count, stated, right] =
            &mut bins[((probability * BINS as f64).ceil() as usize).clamp(1, BINS) - 1];
        *count += 1.0;
        *stated += probability;
        *right += f64::from(is_right);
    }
    let filled = bins.into_iter().filter(|bin| bin[0] > 0.0);
    filled
        .map(|[count, stated, right]| ((stated / count, right / count), count))
        .collect()
}

#[cfg(test)]
mod tests {
    use ferulic_statistics::{Evaluation, Scored};
    use ndarray::Array2;

    use super::*;

    fn area(points: &[Point]) -> f64 {
        points
            .windows(2)
            .map(|pair| (pair[1].0 - pair[0].0) * (pair[0].1 + pair[1].1) / 2.0)
            .sum()
    }

    #[test]
    fn the_curves_give_back_the_metrics_even_with_ties() {
        let p = |row: usize| 0.03 + (row * 37 % 41) as f64 / 43.0;
        let labels: Vec<usize> = (0..600)
            .map(|row| usize::from(p(row) > (row * 53 % 97) as f64 / 97.0))
            .collect();
        let probabilities =
            Array2::from_shape_fn((600, 2), |(row, class)| [1.0 - p(row), p(row)][class]);
        let classes = ["S".to_owned(), "R".to_owned()];
        let mut scored = Scored::new(&classes, &labels, probabilities.view());
        scored.positive = Some(1);
        let metrics = Evaluation::new(&scored).unwrap();

        let curves = discrimination((0..600).map(|row| (p(row), labels[row] == 1))).unwrap();
        assert!((area(&curves.roc) - metrics.auroc.unwrap()).abs() < 1e-12);
        assert!((area(&curves.precision_recall) - metrics.auprc.unwrap()).abs() < 1e-12);

        let is_right = |row: usize| (p(row) > 0.5) == (labels[row] == 1);
        let bins = reliability((0..600).map(|row| (p(row).max(1.0 - p(row)), is_right(row))));
        let error: f64 = bins
            .iter()
            .map(|((stated, right), count)| (stated - right).abs() * count / 600.0)
            .sum();
        assert!((error - metrics.ece).abs() < 1e-12);

        let doubt = scored.doubt();
        let risks = risk((0..600).map(|row| (doubt[row], !is_right(row))));
        assert!((area(&risks) - metrics.aurc).abs() < 2e-3);
    }

    #[test]
    fn a_class_that_is_absent_or_alone_has_no_curve() {
        assert!(discrimination([(0.2, false), (0.7, false)].into_iter()).is_none());
        assert!(discrimination([(0.2, true)].into_iter()).is_none());
    }
}
