//! Reports on simulated answers.

use ferulic_decompose::{Ensemble, MemberOptions, Options};
use ferulic_report::{
    Answer, CoveragePoint, Labelled, MarkedPeak, MarkedSpectrum, Promise, Report, TrainingCurve,
    Worklist,
};
use ferulic_statistics::{Evaluation, Scored};
use ndarray::{Array2, Array3};

/// Names of 200 characters, with markup, quotes and accents, and then no place to break a line.
pub fn hostile_names(count: usize) -> Vec<String> {
    let name = |index| {
        format!(
            "{index}</td></script></style><img src=x onerror=\"alert('é')\"> Müller & 菌{}",
            "W".repeat(200)
        )
    };
    (0..count)
        .map(|index| name(index).chars().take(200).collect())
        .collect()
}

pub fn plain_names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("name{index}")).collect()
}

/// A number from 0 to 1 that looks random.
fn scatter(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

/// Classes take turns. The rows for which `misses` holds are wrong, with a set that lacks their class.
pub fn labelled(classes: &[String], ids: &[String], misses: impl Fn(usize) -> bool) -> Report {
    let shape = (ids.len(), classes.len());
    let labels: Vec<usize> = (0..shape.0).map(|row| row % shape.1).collect();
    let sets = Array2::from_shape_fn(shape, |(row, class)| {
        class == (row + usize::from(misses(row))) % shape.1
    });
    let probabilities = Array2::from_shape_fn(shape, |(row, class)| {
        let top = 0.55 + 0.44 * scatter(row);
        if sets[[row, class]] {
            top
        } else {
            (1.0 - top) / (shape.1 - 1) as f64
        }
    });
    let mut scored = Scored::new(classes, &labels, probabilities.view());
    scored.sets = Some(sets.view());
    scored.positive = (shape.1 == 2).then_some(0);
    let evaluation = Evaluation::new(&scored).unwrap();
    let point = |alpha: f64| CoveragePoint {
        alpha,
        coverage: 1.0 - alpha,
        mean_set_size: 0.2 / alpha,
    };
    let labelled = Labelled {
        scored,
        evaluation: &evaluation,
        ids,
        unit: "spectra",
        unfamiliar: None,
        promise: Some(Promise {
            target: 0.9,
            per_class: false,
        }),
        coverage_curve: &[0.05, 0.1, 0.3].map(point),
    };
    let mut report = Report::new("Simulated answers", &ids[0]);
    report.add_evaluation(&labelled);
    report.add_methods(&[("softmax", &evaluation)]);
    report.add_breakdown(&ids[0], &[(&ids[0], &evaluation)]);
    report.add_mistakes(&labelled);
    report
}

/// Answers with every kind of reason.
pub fn worklist(classes: &[String], ids: impl Iterator<Item = impl AsRef<str>>) -> Worklist {
    let mut worklist = Worklist::default();
    for (row, id) in ids.enumerate() {
        let answer = Answer {
            id: id.as_ref(),
            prediction: &classes[row % classes.len()],
            probability: scatter(row),
            uncertainty: scatter(row * row),
            entropies: (row % 5 > 0).then(|| [0.5, 0.3 * scatter(3 * row)]),
            set: Some(
                classes
                    .iter()
                    .take([1, 1, 2, 0, 7, 1][row % 6])
                    .map(String::as_str)
                    .collect(),
            ),
            decision: None,
            novelty_p: Some(scatter(7 * row)),
            is_unfamiliar: scatter(7 * row) < 0.05,
        };
        match row % 23 {
            21 => worklist.add_unreadable(answer.id, answer.id),
            22 => worklist.add_not_applicable(answer.id),
            _ => worklist.add(&answer),
        }
    }
    worklist
}

/// Every section there is, with these names wherever a user's text can go.
pub fn everything(classes: &[String], ids: &[String]) -> Report {
    let mut report = labelled(classes, ids, |row| row % 7 == 0);
    report.warn(&ids[0]);
    report.add_worklist(worklist(classes, ids.iter()));

    let members = Array3::from_shape_fn((3, ids.len(), classes.len()), |(member, row, class)| {
        let top = scatter(row * (member + 1));
        if class == row % classes.len() {
            top
        } else {
            (1.0 - top) / (classes.len() - 1) as f64
        }
    });
    let ensemble = Ensemble::from_array(
        members.view(),
        &MemberOptions::default(),
        &Options::default(),
    )
    .unwrap();
    let (_, mut summary) = ensemble.decompose().unwrap();
    summary.labels = classes.to_vec();
    summary.members[0].name.clone_from(&ids[0]);
    summary.disputed[0].id.clone_from(&ids[0]);
    summary.by_prediction[0].name.clone_from(&classes[0]);
    report.add_ensemble(&summary);
    report.add_members(&summary);
    report.add_ensemble_groups(&summary);

    let peak = |column| MarkedPeak {
        name: ids[0].clone(),
        column,
        attribution: scatter(column) - 0.3,
        ..Default::default()
    };
    report.add_peaks(&[MarkedSpectrum {
        subject: ids[0].clone(),
        class: classes[0].clone(),
        mz: None,
        intensity: (0..500)
            .map(|column| scatter(column).powi(30) as f32)
            .collect(),
        logit_change: 1.0,
        peaks: [0, 3, 4, 250, 498, 499].map(peak).into(),
    }]);
    report.add_training(&[TrainingCurve {
        training: vec![1.0, 0.5, f64::NAN],
        validation: vec![],
        kept_epoch: 2,
    }]);
    report.add_provenance(&[("Data", ids[0].clone())], Some(ids[0].clone()));
    report
}
