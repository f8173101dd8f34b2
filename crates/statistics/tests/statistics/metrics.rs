use ferulic_statistics::Decision::{Intermediate, Refer, Resistant, Susceptible};
use ferulic_statistics::{Evaluation, Scored};
use ndarray::{Array2, array};

use crate::simulation::{Answers, assert_near, mean, names, seeded};

fn evaluate(answers: &Answers) -> Evaluation {
    let classes = names(answers.probabilities.ncols());
    let mut scored = Scored::new(&classes, &answers.labels, answers.probabilities.view());
    scored.groups = Some(&answers.groups);
    Evaluation::new(&scored).unwrap()
}

/// Runs of rows with one probability of class 1 and one label.
fn runs(runs: &[(usize, f64, usize)]) -> Answers {
    let (p, labels): (Vec<f64>, Vec<usize>) = runs
        .iter()
        .flat_map(|&(rows, p, label)| vec![(p, label); rows])
        .unzip();
    Answers::new(
        Array2::from_shape_fn((p.len(), 2), |(row, class)| [1.0 - p[row], p[row]][class]),
        labels,
    )
}

#[test]
fn aurc_is_the_mean_risk_and_ties_do_not_depend_on_row_order() {
    let ordered = runs(&[(1, 0.9, 1), (1, 0.8, 0), (1, 0.7, 1)]);
    assert_near(
        evaluate(&ordered).aurc,
        mean([0.0, 1.0 / 2.0, 1.0 / 3.0]),
        1e-12,
    );
    for tied in [
        runs(&[(1, 0.9, 1), (1, 0.8, 0), (1, 0.8, 1)]),
        runs(&[(1, 0.8, 1), (1, 0.8, 0), (1, 0.9, 1)]),
    ] {
        assert_near(
            evaluate(&tied).aurc,
            mean([0.0, 0.5 / 2.0, 1.0 / 3.0]),
            1e-12,
        );
    }
}

#[test]
fn an_empty_set_ranks_as_the_most_doubtful() {
    let (classes, answers) = (names(2), runs(&[(2, 0.9, 1), (1, 0.9, 0)]));
    let sets = array![[false, true], [true, true], [false, false]];
    let mut scored = Scored::new(&classes, &answers.labels, answers.probabilities.view());
    scored.sets = Some(sets.view());
    scored.uncertainty = Some(&[0.5, 1.0, 0.0]);
    let found = Evaluation::new(&scored).unwrap();
    assert_near(found.aurc, 1.0 / 9.0, 1e-12);
    assert_eq!(found.error_detection_auroc, Some(1.0));
    assert_eq!(
        [found.coverage, found.mean_set_size, found.empty_set_rate],
        [2.0 / 3.0, 1.0, 1.0 / 3.0].map(Some)
    );
    assert_eq!(
        [found.per_class[0].coverage, found.per_class[1].coverage],
        [Some(0.0), Some(1.0)]
    );
}

#[test]
fn per_class_calibration_error_exposes_a_miscalibrated_rare_class() {
    // Class 0 is called at 0.98 and is right as often; class 1 at 0.9, but is right half the time.
    let found = evaluate(&runs(&[
        (98, 0.02, 0),
        (2, 0.02, 1),
        (2, 0.9, 1),
        (2, 0.9, 0),
    ]));
    assert_near(found.ece, 0.4 * 4.0 / 104.0, 1e-12);
    assert_near(found.per_class[0].ece.unwrap(), 0.0, 1e-12);
    assert_near(found.per_class[1].ece.unwrap(), 0.4, 1e-12);
}

#[test]
fn replicates_change_neither_the_values_nor_the_intervals_when_grouped() {
    let single = Answers::draw(&mut seeded(8), 150, &[0.0; 3]);
    let mut replicated = single.replicated(4);
    let (plain, grouped) = (evaluate(&single), evaluate(&replicated));
    assert_eq!((grouped.n, grouped.groups), (600, 150));
    for ((name, value, interval), (_, grouped_value, grouped_interval)) in
        plain.metrics().into_iter().zip(grouped.metrics())
    {
        // Both take a step for every row.
        let tolerance = if ["auprc", "aurc"].contains(&name) {
            0.02
        } else {
            1e-9
        };
        assert_near(grouped_value, value, tolerance);
        assert_near(
            grouped_interval.unwrap()[0],
            interval.unwrap()[0],
            tolerance,
        );
        assert_near(
            grouped_interval.unwrap()[1],
            interval.unwrap()[1],
            tolerance,
        );
    }
    replicated.groups = (0..600).collect();
    let width = |found: &Evaluation| found.intervals["nll"][1] - found.intervals["nll"][0];
    assert_near(width(&evaluate(&replicated)) / width(&grouped), 0.5, 0.08);
}

#[test]
fn no_errors_do_not_give_an_interval_of_no_width() {
    let perfect = runs(&[(10, 0.9, 1), (10, 0.1, 0)]);
    for found in [evaluate(&perfect), evaluate(&perfect.replicated(5))] {
        assert_near(
            found.intervals["accuracy"][0],
            0.025_f64.powf(1.0 / 20.0),
            1e-9,
        );
        assert_eq!(
            (found.calibration_slope, found.error_detection_auroc),
            (None, None)
        );
    }
}

#[test]
fn one_row_or_one_class_leaves_undefined_metrics_out() {
    let found = evaluate(&runs(&[(1, 1.0, 0)]));
    assert_eq!(
        (found.accuracy, found.auroc, found.coverage),
        (0.0, None, None)
    );
    assert!(found.metrics().iter().all(|metric| metric.1.is_finite()));
    assert_near(found.intervals["accuracy"][1], 0.975, 1e-9);
}

#[test]
fn inputs_of_different_lengths_are_refused() {
    let (classes, answers) = (names(2), runs(&[(3, 0.9, 1)]));
    let mut scored = Scored::new(&classes, &answers.labels, answers.probabilities.view());
    scored.groups = Some(&[0, 1]);
    assert_eq!(
        Evaluation::new(&scored).unwrap_err().to_string(),
        "expected 3 groups, but found 2"
    );
}

/// Classes 0, 1 and 2 are S, I and R. The mistakes are I as S, I as R and R as I.
const TRUTH: [usize; 12] = [0, 0, 0, 0, 1, 1, 2, 2, 2, 1, 1, 2];
const PREDICTED: [usize; 12] = [0, 0, 0, 0, 1, 1, 2, 2, 2, 0, 2, 1];

#[test]
fn errors_to_or_from_the_intermediate_class_are_minor() {
    let classes = names(3);
    let probabilities = Array2::from_shape_fn((12, 3), |(row, c)| f64::from(PREDICTED[row] == c));
    let mut scored = Scored::new(&classes, &TRUTH, probabilities.view());
    (scored.positive, scored.intermediate) = (Some(2), Some(1));
    let assert_all = |found: &[Option<f64>], expected: &[f64]| {
        for (found, &expected) in found.iter().zip(expected) {
            assert_near(found.unwrap(), expected, 1e-12);
        }
    };
    let errors = |e: &Evaluation| {
        [
            e.very_major_error_rate,
            e.major_error_rate,
            e.minor_error_rate,
            e.categorical_agreement,
        ]
    };
    let found = Evaluation::new(&scored).unwrap();
    assert_all(&errors(&found), &[0.0, 0.0, 0.25, 0.75]);
    assert_all(
        &[found.sensitivity, found.specificity, found.ppv, found.npv],
        &[0.75, 1.0, 0.75, 0.8],
    );

    let decisions = [
        [Susceptible, Resistant, Intermediate, Refer],
        [Intermediate, Refer, Resistant, Susceptible],
        [Refer, Susceptible, Resistant, Refer],
    ]
    .concat();
    scored.decisions = Some(&decisions);
    let found = Evaluation::new(&scored).unwrap();
    assert_all(&errors(&found), &[0.25, 0.25, 3.0 / 12.0, 3.0 / 8.0]);
    assert_all(
        &[
            found.referral_rate,
            found.very_major_among_called,
            found.major_among_called,
        ],
        &[4.0 / 12.0, 1.0 / 2.0, 1.0 / 3.0],
    );

    (scored.decisions, scored.intermediate) = (None, None);
    assert_eq!(Evaluation::new(&scored).unwrap().minor_error_rate, None);
    for (positive, intermediate) in [(None, 1), (Some(1), 1), (Some(2), 3)] {
        (scored.positive, scored.intermediate) = (positive, Some(intermediate));
        assert!(Evaluation::new(&scored).is_err());
    }
}

#[test]
fn a_long_ranking_has_the_area_of_its_pairs() {
    // Every other row is positive, and the scores rise: the k-th positive beats k negatives.
    let (half, classes) = (20_000, names(2));
    let order = Vec::from_iter((0..2 * half).map(|row| row * 7919 % (2 * half)));
    let labels = Vec::from_iter(order.iter().map(|rank| rank % 2));
    let p = ndarray::Array2::from_shape_fn((2 * half, 2), |(row, class)| {
        let score = order[row] as f64 / (2 * half) as f64;
        [1.0 - score, score][class]
    });
    let evaluation = Evaluation::new(&Scored::new(&classes, &labels, p.view())).unwrap();
    assert_near(evaluation.auroc.unwrap(), 0.5 + 0.5 / half as f64, 1e-12);
}
