//! Reports on simulated answers.

use ferulic_answers::{
    Answer, Assessment, Basis, Estimate, Promises, Referral, Status, Subject, Tested,
};
use ferulic_decompose::{Ensemble, MemberOptions, Options};
use ferulic_report::{
    CoveragePoint, Labelled, MarkedPeak, MarkedSpectrum, Report, TrainingCurve, Worklist,
};
use ndarray::Array3;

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
pub fn scatter(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

/// An answer for one of so many classes, with a set of that one.
pub fn answer(id: &str, classes: usize, prediction: usize, top: f64) -> Answer {
    let mut probabilities = vec![(1.0 - top) / (classes - 1) as f64; classes];
    probabilities[prediction] = top;
    let estimate = Estimate {
        prediction,
        probabilities,
        uncertainty: 1.0 - top,
        set: Some(vec![prediction]),
        ..Estimate::default()
    };
    Answer {
        subject: Subject::new(id),
        target: 0,
        estimate: Some(estimate),
        referral: None,
    }
}

/// Classes take turns. The rows for which `misses` holds are wrong, with a set that lacks their class.
/// The first hundred rows are of a site named as the first id.
pub fn labelled(classes: &[String], ids: &[String], misses: impl Fn(usize) -> bool) -> Report {
    let count = classes.len();
    let tested = |(row, id): (usize, &String)| Tested {
        answer: answer(
            id,
            count,
            (row + usize::from(misses(row))) % count,
            0.55 + 0.44 * scatter(row),
        ),
        label: row % count,
        group: row.to_string(),
        row,
    };
    let assessment = Assessment {
        target: None,
        taxonomy: None,
        classes: classes.to_vec(),
        method: "softmax",
        promises: Some(Promises::default()),
        basis: Basis::Sets,
        resistant: (count == 2).then_some(0),
        intermediate: None,
        tested: ids.iter().enumerate().map(tested).collect(),
    };
    let sites: Vec<String> = (0..ids.len())
        .map(|row| if row < 100 { &ids[0] } else { "elsewhere" }.to_owned())
        .collect();
    let metrics = assessment.metrics(Some(&sites)).unwrap();
    let point = |alpha: f64| CoveragePoint {
        alpha,
        coverage: 1.0 - alpha,
        mean_set_size: 0.2 / alpha,
    };
    let labelled = Labelled {
        assessment: &assessment,
        metrics: &metrics,
        coverage_curve: &[0.05, 0.1, 0.3].map(point),
    };
    let mut report = Report::new("Simulated answers", &ids[0]);
    report.add_evaluation(&labelled);
    report.add_methods(std::slice::from_ref(&metrics));
    report.add_breakdown(&ids[0], &metrics.by);
    report.add_mistakes(&labelled);
    report
}

/// Answers with every kind of reason.
pub fn worklist(classes: &[String], ids: impl Iterator<Item = impl AsRef<str>>) -> Worklist {
    use Referral::{Ambiguous, MembersDisagree, NoClassFits, Unfamiliar};
    let mut worklist = Worklist::new(classes.to_vec(), Basis::Sets);
    for (row, id) in ids.enumerate() {
        let mut answer = answer(
            id.as_ref(),
            classes.len(),
            row % classes.len(),
            scatter(row),
        );
        let reasons = [
            None,
            Some(Unfamiliar),
            Some(Ambiguous),
            Some(NoClassFits),
            Some(MembersDisagree),
            None,
        ];
        answer.referral = reasons[row % 6];
        let estimate = answer.estimate.as_mut().unwrap();
        estimate.set = Some((0..classes.len().min([1, 1, 2, 0, 7, 1][row % 6])).collect());
        estimate.novelty_p = Some(scatter(7 * row));
        answer.subject.status = match row % 23 {
            21 => Status::Damaged(id.as_ref().into()),
            22 => Status::NotApplicable,
            _ => Status::Ok,
        };
        match answer.subject.status.is_ok() {
            true => worklist.add(&answer),
            false => worklist.add(&Answer::unscored(answer.subject, 0)),
        }
    }
    worklist
}

/// Every section there is, with these names wherever a user's text can go.
pub fn everything(classes: &[String], ids: &[String]) -> Report {
    let mut report = labelled(classes, ids, |row| row % 7 == 0);
    report.alert(&ids[0]);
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
