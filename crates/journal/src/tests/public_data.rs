//! Predictions for DRIAMS (Weis et al. 2022), from github.com/Richard-Y-W/background-matched-maldi-amr-review.

use ferulic_answers::{Layout, Subject};
use ferulic_tables::Sheet;

use super::adapting::watch;
use super::laboratory::{DRUG, Isolate, Laboratory, bounded};
use crate::Rule;

/// Run with `--nocapture` to see the figures.
#[test]
fn bounds_from_driams_a_adapt_to_driams_d() {
    let Some(path) = ferulic_shared_data::find("data/amr_predictions/predictions.csv.gz") else {
        return;
    };
    let sheet = Sheet::read(path).unwrap();
    let [id, model, drug, site, truth, p] =
        ["id", "model", "antibiotic", "site", "truth", "probability"]
            .map(|name| sheet.column(name).unwrap());
    for antibiotic in ["Ciprofloxacin", "Amoxicillin-Clavulanic acid"] {
        let [old, new] = ["DRIAMS-A", "DRIAMS-D"].map(|wanted| {
            let rows = (0..id.len()).filter(|&row| {
                [model[row], drug[row], site[row]] == ["lgbm_single", antibiotic, wanted]
            });
            Vec::from_iter(rows.map(|row| {
                let p: f64 = p[row].parse().unwrap();
                Isolate {
                    subject: Subject::new(id[row]),
                    probabilities: vec![vec![p, 1.0 - p]],
                    labels: vec![usize::from(truth[row] == "S")],
                }
            }))
        });
        let mut laboratory = Laboratory::new(
            &[("truth", DRUG)],
            Layout::Single,
            &old,
            &bounded(0.03, 0.03),
        );
        (laboratory.model.is_given, laboratory.options.adapt) = (true, true);
        let monitoring = laboratory.work_through(&new, 20, 20);
        let counts = monitoring.records[0].issued;
        for (rule, referred) in [
            (Rule::Unadapted, counts.referred_unadapted),
            (Rule::Issued, counts.referred),
        ] {
            let watches = ["coverage", "very_major_error_rate", "major_error_rate"]
                .map(|name| watch(&monitoring, name, rule));
            let figures = watches.map(|it| {
                format!(
                    "{} {:.4} of {} (alarm {:?})",
                    it.check.name, it.check.observed, it.n, it.alarm_after
                )
            });
            println!(
                "{antibiotic}, {}: {}, referred {:.3}",
                rule.name(),
                figures.join(", "),
                referred as f64 / new.len() as f64
            );
            for (watch, rate) in watches
                .iter()
                .zip([0.1, 0.03, 0.03])
                .filter(|_| rule == Rule::Issued)
            {
                assert!(
                    watch.misses as f64 <= rate * watch.n as f64 + 3.0,
                    "{watch}"
                );
            }
        }
    }
}
