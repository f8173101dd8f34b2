//! What a member's numbers are, and whether they look it.

use ferulic_statistics::softmax;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use serde::Serialize;

use crate::member::Member;
use crate::{Fault, Result};

/// How far from 1 the sum of rounded probabilities may be. The excess lets 0.33 × 3 pass.
const SUM_TOLERANCE: f64 = 0.01 + 1e-6;
/// How far single precision can carry a score outside 0 to 1.
const ROUNDING: f64 = 1e-6;
/// A long member is judged on this many evenly spread runs of rows.
const RUNS: usize = 16;
const MOST_ROWS_IN_A_RUN: usize = 1024;
const MOST_NUMBERS_IN_A_RUN: usize = 1 << 20;

/// What a member holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Probabilities whose sum is within 0.01 of 1.
    Probabilities,
    /// An independent score from 0 to 1 for each label, as from CellTypist. They are divided by
    /// their sum, which is reported.
    OneVsRest,
    /// Logits or log-probabilities, which go through a softmax.
    Logits,
    /// One label for each sample, as from SingleR. It counts in the vote only.
    Labels,
}

impl Kind {
    /// Checks one row, and leaves scores in it that only need dividing by the sum returned.
    pub(crate) fn prepare(self, row: &mut [f64]) -> std::result::Result<f64, Fault> {
        if self == Self::Logits {
            softmax(row);
        }
        let sum: f64 = row.iter().sum();
        if !sum.is_finite() {
            return Err(Fault::Missing);
        }
        let highest = if self == Self::OneVsRest {
            1.0 + ROUNDING
        } else {
            1.0 + SUM_TOLERANCE
        };
        if !row
            .iter()
            .all(|score| (-ROUNDING..=highest).contains(score))
        {
            return Err(Fault::OutOfRange);
        }
        row.iter_mut().for_each(|score| *score = score.max(0.0));
        match row.iter().sum() {
            0.0 => Err(Fault::AllZero),
            sum if self == Self::Probabilities && !is_one(sum) => Err(Fault::WrongSum),
            sum => Ok(sum),
        }
    }
}

fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= SUM_TOLERANCE
}

/// Refuses a member whose numbers are not of its kind. A few odd rows only get a status later.
pub(crate) fn check(member: &Member) -> Result<()> {
    if member.values.len() == 0 {
        return Err(member.refusal("it holds no samples"));
    }
    if member.kind() == Kind::Labels {
        return Ok(());
    }
    if member.labels.len() < 2 {
        return Err(member.refusal(
            "it has one column of numbers, and a top score alone is no probability vector. Export a \
             column for each label; or if it is the probability of one of two classes, name it \
             with --column",
        ));
    }
    let sample = spread_rows(member)?;
    let (mut usable, mut odd) = (0, 0);
    for row in sample.rows() {
        match member.kind().prepare(&mut row.to_vec()) {
            Ok(_) => usable += 1,
            Err(Fault::OutOfRange | Fault::WrongSum) => odd += 1,
            Err(_) => {}
        }
    }
    let tolerated = if member.options.kind.is_some() {
        usable
    } else {
        (usable / 19).max(1)
    };
    if usable > 0 && odd <= tolerated {
        return Ok(());
    }
    let problem = match (odd, member.kind()) {
        (0, _) => "every row has missing values or only zeros".to_owned(),
        (_, kind) => {
            let wanted = if kind == Kind::OneVsRest {
                "scores from 0 to 1"
            } else {
                "probabilities that sum to 1"
            };
            format!(
                "{odd} of {} rows checked are not {wanted}. {}",
                usable + odd,
                guess(member, sample.view())
            )
        }
    };
    // A label's column that was left empty explains wrong sums better than any guess.
    let notes: String = member
        .warnings
        .iter()
        .map(|note| format!(". Note that {note}"))
        .collect();
    Err(member.refusal(problem + &notes))
}

fn spread_rows(member: &Member) -> Result<Array2<f64>> {
    let (rows, width) = (member.values.len(), member.labels.len());
    let run = (MOST_NUMBERS_IN_A_RUN / width).clamp(1, MOST_ROWS_IN_A_RUN);
    let mut sample = Array2::zeros((0, width));
    for start in (0..rows).step_by(rows.div_ceil(RUNS).max(run)) {
        let part = member.values.read(start..rows.min(start + run))?;
        sample
            .append(Axis(0), part.view())
            .expect("a member has one width");
    }
    Ok(sample)
}

/// What numbers that are not probabilities might be, and what to do about it.
fn guess(member: &Member, values: ArrayView2<f64>) -> String {
    let mostly = |axis: usize, holds: &dyn Fn(ArrayView1<f64>) -> bool| {
        let lanes = values.axis_iter(Axis(axis));
        2 * lanes.filter(|lane| holds(lane.view())).count() > values.len_of(Axis(axis))
    };
    let numbers = || values.iter().copied().filter(|value| !value.is_nan());
    let within = |low: f64, high: f64| numbers().all(|value| (low..=high).contains(&value));
    let is_whole = |column: ArrayView1<f64>| column.iter().all(|value| value.fract() == 0.0);
    let whole: Vec<usize> = (0..values.ncols())
        .filter(|&column| is_whole(values.column(column)))
        .collect();
    let sum_without_whole =
        |row: ArrayView1<f64>| row.sum() - whole.iter().map(|&column| row[column]).sum::<f64>();

    if member.options.column.is_some() {
        "If the column holds a logit, say --kind logits; if a percentage, divide it by 100"
            .to_owned()
    } else if values.nrows() > 1 && mostly(1, &|column| is_one(column.sum())) {
        let remedy = if member.options.transposed {
            "do not use"
        } else {
            "use"
        };
        format!(
            "They sum to 1 the other way, so samples and labels seem to be swapped: {remedy} --transpose"
        )
    } else if mostly(0, &|row| is_one(row.sum() / 100.0)) {
        "They look like percentages: divide them by 100".to_owned()
    } else if mostly(0, &|row| is_one(row.mapv(f64::exp).sum())) {
        "They look like log-probabilities: say --kind logits".to_owned()
    } else if let ([truth], 2) = (&whole[..], values.ncols()) {
        let other = &member.labels[1 - truth];
        format!("If {other:?} is the probability of one of two classes, say --column {other:?}")
    } else if !whole.is_empty() && mostly(0, &|row| is_one(sum_without_whole(row))) {
        let extra = ferulic_tables::name_some(whole.iter().map(|&column| &member.labels[column]));
        format!(
            "They do without {extra}: name such a column with --id or --group, or choose the labels with --classes or --prefix"
        )
    } else if within(0.0, 1.0) {
        "They look like an independent score for each label, as from CellTypist: if so, say --kind \
         one-vs-rest. Correlations, as from SingleR, are not probabilities: give its labels, with \
         --kind labels"
            .to_owned()
    } else if within(-1.0, 1.0) {
        "They look like correlations, which are not probabilities: give the method's labels, with \
         --kind labels. If they are logits, say --kind logits"
            .to_owned()
    } else if numbers().any(|value| value < 0.0) {
        "They look like logits: if so, say --kind logits".to_owned()
    } else {
        "They look like counts, or include columns that are not labels: divide each row by its \
         sum, or choose the labels with --classes or --prefix. If they are logits, say --kind logits"
            .to_owned()
    }
}
