//! The probability at which two classes are best told apart.

/// The threshold that maximises balanced accuracy when `p >= threshold` predicts label 1.
///
/// It lies midway between two observed probabilities, unless 0.5 does as well. Of equally good
/// thresholds the nearest to 0.5 wins, so data with one class give 0.5.
pub fn tune_threshold(p_positive: &[f64], labels: &[usize]) -> f64 {
    let mut rows: Vec<(f64, bool)> = p_positive
        .iter()
        .zip(labels)
        .map(|(&p, &label)| (p, label == 1))
        .collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let positives = rows.iter().filter(|row| row.1).count() as i64;
    let negatives = rows.len() as i64 - positives;

    // Youden's index times both class sizes: an integer, so that ties are exact.
    let mut youden = 0;
    let mut best = (0, 0.5_f64);
    for pair in rows.windows(2) {
        let ((below, is_positive), (above, _)) = (pair[0], pair[1]);
        youden += if is_positive { -negatives } else { positives };
        if below < above {
            let threshold = if below < 0.5 && 0.5 <= above {
                0.5
            } else {
                below.midpoint(above).max(below.next_up())
            };
            let nearer = (threshold - 0.5).abs() < (best.1 - 0.5).abs();
            if youden > best.0 || (youden == best.0 && nearer) {
                best = (youden, threshold);
            }
        }
    }
    best.1
}
