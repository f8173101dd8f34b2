//! Labels that other groups' spectra speak against (after Northcutt et al. 2021).

use ferulic_statistics::{Groups, argmax};

use crate::finding::{Finding, Remark};
use crate::noise::probabilities;
use crate::probe::{Fitted, Fold, Probe};

/// A chance of one in three is worth a look at the sheet.
const LEAST_LOG_ODDS: f64 = -std::f64::consts::LN_2;

/// What one target's out-of-fold probabilities say of its labels.
pub(crate) struct Doubts {
    pub remarks: Vec<Remark>,
    /// Classes that half of their own groups do not fit, so that no single label can be blamed.
    pub unrecognised: Vec<String>,
}

/// A label that may well be wrong.
struct Doubt {
    place: usize,
    log_odds: f64,
    likeliest: usize,
    its_probability: f64,
}

/// `target` names the labels, in a panel.
pub(crate) fn doubts(
    probe: &Probe,
    folds: &[Fold],
    fitted: &Fitted,
    target: Option<&str>,
) -> Doubts {
    let log_priors = Vec::from_iter(probe.priors.iter().map(|prior| prior.ln()));
    let mut doubts = probe.visit_all(folds, fitted, |place, scores| {
        let label = Some(probe.labels[place]).filter(|&label| scores[label].is_finite())?;
        let mut p = vec![0.0; log_priors.len()];
        probabilities(scores, fitted.noise.factor, &log_priors, &mut p);
        let (log_odds, likeliest) = (
            fitted.noise.log_odds(p[label], probe.priors[label]),
            argmax(&p),
        );
        (log_odds > LEAST_LOG_ODDS && likeliest != label).then(|| Doubt {
            place,
            log_odds,
            likeliest,
            its_probability: p[likeliest],
        })
    });

    let weights = Vec::from_iter(Groups::new(probe.groups.iter().copied()).weights());
    // By class, the weight of its trusted labels less that of its doubted ones.
    let mut balance = vec![0.0; probe.classes.len()];
    (probe.labels.iter().zip(&weights)).for_each(|(&label, weight)| balance[label] += weight);
    for doubt in &doubts {
        balance[probe.labels[doubt.place]] -= 2.0 * weights[doubt.place];
    }
    let is_recognised = |class: usize| balance[class] > 1e-9;
    doubts.retain(|doubt| is_recognised(probe.labels[doubt.place]));

    let whose = target.map_or(String::new(), |name| format!(" for {name:?}"));
    let remark = |doubt: Doubt| Remark {
        row: probe.rows[doubt.place],
        finding: Finding::WrongLabel,
        strength: doubt.log_odds,
        detail: format!(
            "labelled {:?}{whose}, but it looks like {:?} ({})",
            probe.classes[probe.labels[doubt.place]],
            probe.classes[doubt.likeliest],
            percent(doubt.its_probability)
        ),
    };
    let unrecognised = (0..balance.len()).filter(|&class| !is_recognised(class));
    Doubts {
        remarks: doubts.into_iter().map(remark).collect(),
        unrecognised: unrecognised
            .map(|class| probe.classes[class].clone())
            .collect(),
    }
}

/// Never rounded to certainty.
fn percent(probability: f64) -> String {
    match probability {
        0.99.. => "over 99%".into(),
        _ => format!("{:.0}%", 100.0 * probability),
    }
}
