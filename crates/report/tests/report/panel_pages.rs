//! Reports on simulated panels and comparisons.

use ferulic_answers::{
    Answer, Assessment, Basis, Contrast, Decision, DecisionSettings, PanelMetrics, Promises,
    Referral, Subject, Tested,
};
use ferulic_report::{KindRow, PriceCurve, PricePoint, Report, Worklist};

use crate::pages::{answer, scatter};

pub fn classes() -> Vec<String> {
    vec!["R".into(), "S".into()]
}

/// A drug's answer that calls this class, unless it is referred.
pub fn called(id: &str, target: usize, class: usize, referral: Option<Referral>) -> Answer {
    let mut answer = answer(id, 2, class, 0.9);
    answer.estimate.as_mut().unwrap().call =
        Some([Decision::Resistant, Decision::Susceptible][class]);
    Answer {
        target,
        referral,
        ..answer
    }
}

/// R and S take turns, and the first `misses` are called wrongly. Each `referred`-th is referred.
pub fn drug(name: &str, ids: &[String], misses: usize, referred: usize) -> Assessment {
    let tested = |(row, id): (usize, &String)| {
        let referral = ((row + 1) % referred == 0).then_some(Referral::Ambiguous);
        Tested {
            answer: called(id, 0, (row + usize::from(row < misses)) % 2, referral),
            label: row % 2,
            group: row.to_string(),
            row,
        }
    };
    Assessment {
        target: Some(name.into()),
        classes: classes(),
        method: "softmax",
        promises: Some(Promises {
            bounds: Some(DecisionSettings::default()),
            ..Promises::default()
        }),
        basis: Basis::Bounds,
        resistant: Some(0),
        intermediate: None,
        taxonomy: None,
        tested: ids.iter().enumerate().map(tested).collect(),
    }
}

/// The first hundred rows are of a site named as the first id.
pub fn add_panel(report: &mut Report, drugs: &[Assessment]) {
    let ids = || {
        drugs[0]
            .tested
            .iter()
            .map(|one| one.answer.subject.id.as_str())
    };
    let site = |row| {
        if row < 100 {
            ids().next().unwrap()
        } else {
            "elsewhere"
        }
        .to_owned()
    };
    let sites = Vec::from_iter((0..ids().len()).map(site));
    report.add_panel(drugs, &PanelMetrics::new(drugs, Some(&sites)).unwrap());
}

/// Isolates with every kind of answer.
pub fn panel_worklist(targets: &[String], ids: &[String]) -> Worklist {
    use Referral::{Ambiguous, MembersDisagree, NoClassFits, Unfamiliar};
    let mut worklist = Worklist::for_panel(
        targets
            .iter()
            .map(|it| (it.clone(), classes(), Basis::Bounds))
            .collect(),
    );
    for (row, id) in ids.iter().enumerate() {
        let answer = |target: usize| {
            let chance = scatter(row * targets.len() + target);
            let reason = [Ambiguous, NoClassFits, MembersDisagree][(row + target / 4) % 3];
            let referral = match row % 7 {
                0 => Some(Unfamiliar),
                1 => None,
                _ => (chance < 0.25).then_some(reason),
            };
            match row % 23 {
                22 => {
                    let mut subject = Subject::new(id);
                    subject.status = ferulic_answers::Status::NoSignal;
                    Answer::unscored(subject, target)
                }
                _ => called(id, target, usize::from(chance < 0.75), referral),
            }
        };
        worklist.add_row(&Vec::from_iter((0..targets.len()).map(answer)), None);
    }
    worklist
}

pub fn price(target: Option<&str>, ease: f64) -> PriceCurve {
    let point = |bound: f64| PricePoint {
        bound,
        referred: (-ease * bound).exp(),
        very_major: Some(0.9 * bound),
        major: Some(0.8 * bound),
    };
    PriceCurve {
        target: target.map(String::from),
        points: [0.1, 0.01, 0.03, 0.05].map(point).into(),
    }
}

/// The last of three is dropped early.
pub fn kinds(target: Option<&str>, names: &[String]) -> Vec<KindRow> {
    let row = |(kind, (weight, nll, folds)): (&String, _)| KindRow {
        target: target.map(String::from),
        kind: kind.clone(),
        weight,
        nll,
        folds,
    };
    names
        .iter()
        .zip([(0.25, 0.35, 5), (0.75, 0.31, 5), (0.0, 0.62, 2)])
        .map(row)
        .collect()
}

/// Three tables, named as the first ids. The second is the best.
pub fn contrast(targets: &[Option<String>], ids: &[String]) -> Contrast {
    let table = |(name, misses): (&String, usize)| {
        let own = |target: &Option<String>| Assessment {
            target: target.clone(),
            ..drug("", ids, ids.len() * misses / 100, 5)
        };
        (name.clone(), targets.iter().map(own).collect())
    };
    Contrast::new(&Vec::from_iter(ids.iter().zip([20, 5, 21]).map(table))).unwrap()
}

/// Every section that a panel can have, with these names wherever a user's text can go.
pub fn everything_of_a_panel(targets: &[String], ids: &[String]) -> Report {
    let mut report = Report::new("Simulated panel", &ids[0]);
    let drugs = (0..)
        .zip(targets)
        .map(|(place, name)| drug(name, ids, [0, 4, 30][place % 3], [5, 3, 7, 1][place % 4]));
    add_panel(&mut report, &Vec::from_iter(drugs));
    report.add_worklist(panel_worklist(targets, ids));
    let curves = (1..)
        .zip(targets)
        .map(|(place, name)| price(Some(name), 40.0 * scatter(place)));
    report.add_price_of_bounds(&Vec::from_iter(curves));
    report.add_kinds(&Vec::from_iter(
        targets.iter().flat_map(|name| kinds(Some(name), ids)),
    ));
    report.add_contrast(&contrast(
        &Vec::from_iter(targets.iter().cloned().map(Some)),
        ids,
    ));
    report
}
