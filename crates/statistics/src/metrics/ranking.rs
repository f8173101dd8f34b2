//! Metrics that depend on the order of the rows. Each sorts once, and is then read off for any
//! number of copies of each row, which is what makes the bootstrap quick.

fn copies_of(rows: &[usize], copies: &[u32]) -> f64 {
    f64::from(rows.iter().map(|&row| copies[row]).sum::<u32>())
}

/// Rows by falling score, cut at each score that a positive row has.
pub(super) struct Ranking {
    rows: Vec<usize>,
    /// Where the higher negatives, the tied negatives and the positives of each step end in `rows`.
    steps: Vec<[usize; 3]>,
}

/// The areas under the ROC and precision-recall curves.
#[derive(Clone, Copy)]
pub(super) struct Areas {
    pub(super) roc: f64,
    pub(super) precision_recall: f64,
}

impl Ranking {
    /// From each row's score and whether it is positive.
    pub(super) fn new(rows: impl Iterator<Item = (f64, bool)>) -> Self {
        // Adding zero turns -0 into +0, which sort apart but are a tie.
        let mut sorted: Vec<_> = rows
            .enumerate()
            .map(|(row, (score, positive))| (score + 0.0, positive, row))
            .collect();
        sorted.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let (mut steps, mut start) = (Vec::new(), 0);
        for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
            let negatives = tied.partition_point(|row| !row.1);
            if negatives < tied.len() {
                steps.push([start, start + negatives, start + tied.len()]);
            }
            start += tied.len();
        }
        // Negatives below every positive matter only through their number.
        sorted.truncate(steps.last().map_or(0, |step| step[2]));
        Self {
            rows: sorted.iter().map(|row| row.2).collect(),
            steps,
        }
    }

    /// `total` is the sum of `copies`. `None` without both a positive and a negative row.
    pub(super) fn areas(&self, copies: &[u32], total: f64) -> Option<Areas> {
        let (mut positives, mut negatives, mut misordered, mut precision) = (0.0, 0.0, 0.0, 0.0);
        let mut start = 0;
        for &[higher, tied, end] in &self.steps {
            negatives += copies_of(&self.rows[start..higher], copies);
            let tied_negatives = copies_of(&self.rows[higher..tied], copies);
            let found = copies_of(&self.rows[tied..end], copies);
            misordered += found * (negatives + tied_negatives / 2.0);
            negatives += tied_negatives;
            positives += found;
            precision += found * positives / f64::max(positives + negatives, 1.0);
            start = end;
        }
        (0.0 < positives && positives < total).then(|| Areas {
            roc: 1.0 - misordered / (positives * (total - positives)),
            precision_recall: precision / positives,
        })
    }
}

/// Rows by rising doubt, for the area under the risk-coverage curve.
pub(super) struct RiskCurve {
    /// Each row, whether it is an error, and whether it ends a run of equal doubt.
    rows: Vec<(usize, bool, bool)>,
}

impl RiskCurve {
    pub(super) fn new(doubt: &[f64], wrong: &[bool]) -> Self {
        let mut order: Vec<usize> = (0..doubt.len()).collect();
        order.sort_unstable_by(|&a, &b| doubt[a].total_cmp(&doubt[b]));
        let runs = order.chunk_by(|&a, &b| doubt[a] == doubt[b]);
        let rows = runs.flat_map(|run| {
            run.iter()
                .map(move |row| (*row, wrong[*row], run.last() == Some(row)))
        });
        Self {
            rows: rows.collect(),
        }
    }

    /// The mean over k of the error rate among the k most certain rows. Errors are spread evenly
    /// over a run of equal doubt, which is the mean over all its orders.
    pub(super) fn area(&self, copies: &[u32]) -> f64 {
        let (mut seen, mut errors, mut risks) = (0.0, 0.0, 0.0);
        let (mut run, mut run_errors) = (0, 0);
        for &(row, wrong, ends_run) in &self.rows {
            run += copies[row];
            run_errors += copies[row] * u32::from(wrong);
            if ends_run && run > 0 {
                let share = f64::from(run_errors) / f64::from(run);
                for _ in 0..run {
                    seen += 1.0;
                    errors += share;
                    risks += errors / seen;
                }
                (run, run_errors) = (0, 0);
            }
        }
        risks / seen
    }
}
