//! Whether a member's numbers look like what they are said to be.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::Result;
use crate::kind::{Fault, Kind, is_one};
use crate::member::Member;

/// A long member is judged on this many evenly spread runs of rows.
const RUNS: usize = 16;
const MOST_ROWS_IN_A_RUN: usize = 1024;
const MOST_NUMBERS_IN_A_RUN: usize = 1 << 20;

/// Refuses a member whose numbers are not of its kind. A few odd rows only get a status later.
pub(crate) fn check(member: &Member) -> Result<()> {
    if member.values.len() == 0 {
        return Err(member.refusal("it holds no samples"));
    }
    if member.kind() == Kind::Labels {
        return Ok(());
    }
    if member.classes.len() < 2 {
        return Err(member.refusal(
            "it has one column of numbers, and a top score alone is no probability vector. Export a \
             column for each label; or if it is the probability of one of two classes, name it \
             with the option `column`",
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
    let (rows, width) = (member.values.len(), member.classes.len());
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
        "If the column holds a logit, use the option `kind` logits; if a percentage, divide it by 100"
            .to_owned()
    } else if values.nrows() > 1 && mostly(1, &|column| is_one(column.sum())) {
        let remedy = if member.options.transposed {
            "do not use"
        } else {
            "use"
        };
        format!(
            "They sum to 1 the other way, so samples and labels seem to be swapped: {remedy} the option `transpose`"
        )
    } else if mostly(0, &|row| is_one(row.sum() / 100.0)) {
        "They look like percentages: divide them by 100".to_owned()
    } else if mostly(0, &|row| is_one(row.mapv(f64::exp).sum())) {
        "They look like log-probabilities: use the option `kind` logits".to_owned()
    } else if let ([truth], 2) = (&whole[..], values.ncols()) {
        let other = &member.classes[1 - truth];
        format!(
            "If {other:?} is the probability of one of two classes, use the option `column` {other:?}"
        )
    } else if !whole.is_empty() && mostly(0, &|row| is_one(sum_without_whole(row))) {
        let extra = ferulic_tables::name_some(whole.iter().map(|&column| &member.classes[column]));
        format!(
            "They do without {extra}: name such a column with the option `id` or the option `group`, or choose the labels with the option `classes` or the option `prefix`"
        )
    } else if within(0.0, 1.0) {
        "They look like an independent score for each label, as from CellTypist: if so, use the option `kind` \
         one-vs-rest. Correlations, as from SingleR, are not probabilities: give its labels, with \
         the option `kind` labels"
            .to_owned()
    } else if within(-1.0, 1.0) {
        "They look like correlations, which are not probabilities: give the method's labels, with \
         the option `kind` labels. If they are logits, use the option `kind` logits"
            .to_owned()
    } else if numbers().any(|value| value < 0.0) {
        "They look like logits: if so, use the option `kind` logits".to_owned()
    } else {
        "They look like counts, or include columns that are not labels: divide each row by its \
         sum, or choose the labels with the option `classes` or the option `prefix`. If they are logits, use the option `kind` logits"
            .to_owned()
    }
}
