use ferulic_decompose::{Ensemble, MemberOptions, Options, Resampled, Summary, Units};
use ferulic_statistics::{Decomposition, EntropyAccumulator};
use ndarray::{Array3, Axis, s};
use serde_json::Value;

use crate::arrays::simulated;
use crate::files::{Case, assert_near};

fn ensemble<'a>(members: &'a Array3<f64>, options: &Options) -> Ensemble<'a> {
    Ensemble::from_array(members.view(), &MemberOptions::default(), options).unwrap()
}

fn summarise(members: &Array3<f64>) -> Summary {
    ensemble(members, &Options::default())
        .decompose()
        .unwrap()
        .1
}

fn reference(members: &Array3<f64>, weights: &[f64]) -> Decomposition {
    let mut accumulator = EntropyAccumulator::new(members.dim().1, members.dim().2);
    members
        .outer_iter()
        .zip(weights)
        .for_each(|(member, &weight)| accumulator.add(member, weight));
    accumulator.finish()
}

#[test]
fn shared_ambiguity_and_flat_disagreement_are_one_bit_each() {
    let mut case = Case::of(&["x,y\n0.5,0.5\n1,0\n", "x,y\n0.5,0.5\n0,1\n"]);
    for (units, bit) in [
        (Units::Bits, 1.0),
        (Units::Normalised, 1.0),
        (Units::Nats, 2.0_f64.ln()),
    ] {
        case.options.units = units;
        let found = case.run();
        found.assert_column("total", &[bit, bit]);
        found.assert_column("within", &[bit, 0.0]);
        found.assert_column("between", &[0.0, bit]);
    }
}

#[test]
fn every_statistic_equals_its_plain_definition() {
    // Enough samples for several blocks.
    let members = simulated(4, 2500, 15);
    let weights = [0.1, 0.2, 0.3, 0.4];
    let mut options = Options::default();
    (options.weights, options.units) = (Some(weights.map(|w| 10.0 * w).to_vec()), Units::Nats);
    let (rows, summary) = ensemble(&members, &options).decompose().unwrap();
    let expected = reference(&members, &weights);
    for (sample, row) in rows.iter().enumerate() {
        let scores = row.as_ref().unwrap();
        assert_near(scores.within, expected.within[sample], 1e-12);
        assert_near(scores.between, expected.between[sample], 1e-12);
        let (label, p) = (
            sample % 15,
            members.slice(s![.., sample, sample % 15]).to_vec(),
        );
        let mean = expected.mean[[sample, label]];
        let variance: f64 = p
            .iter()
            .zip(weights)
            .map(|(p, w)| w * (p - mean).powi(2))
            .sum();
        let widest = p
            .iter()
            .flat_map(|a| p.iter().map(move |b| a - b))
            .fold(0.0, f64::max);
        assert_near(scores.mean[label], mean, 1e-12);
        assert_near(scores.sd[label], variance.sqrt(), 1e-12);
        assert_near(scores.range[label], widest, 1e-12);
    }

    let mean = |values: &[f64]| values.iter().sum::<f64>() / 2500.0;
    assert_near(summary.between, mean(&expected.between), 1e-12);
    for (index, member) in summary.members.iter().enumerate() {
        let (mut without, mut alone) = (weights, [0.0; 4]);
        (without[index], alone[index]) = (0.0, 1.0);
        let drop = summary.between - mean(&reference(&members, &without).between);
        assert_near(member.between_drop.unwrap(), drop, 1e-12);
        assert_near(
            member.mean_entropy.unwrap(),
            mean(&reference(&members, &alone).total),
            1e-12,
        );
    }
    let mut order: Vec<usize> = (0..2500).collect();
    order.sort_by(|&a, &b| expected.between[b].total_cmp(&expected.between[a]));
    let disputed: Vec<usize> = summary
        .disputed
        .iter()
        .map(|sample| sample.id.parse().unwrap())
        .collect();
    assert_eq!(disputed, order[..20]);
    assert_near(
        summary.disputed[0].probabilities[2][3],
        members[[2, order[0], 3]],
        1e-12,
    );
    assert_eq!(summary.points.len(), 1250);
}

#[test]
fn the_vote_can_differ_from_the_mean_and_agreement_can_hide_unequal_confidence() {
    let weak = "x,y,z\n0.4,0.6,0\n0.55,0.45,0\n0.9,0.1,0\n";
    let found = Case::of(&["x,y,z\n1,0,0\n1,0,0\n0.95,0.05,0\n", weak, weak]).run();
    assert_eq!(found.texts("prediction"), ["x", "x", "x"]);
    assert_eq!(found.texts("vote"), ["y", "x", "x"]);
    found.assert_column("vote_share", &[2.0 / 3.0, 1.0, 1.0]);
    found.assert_column("margin", &[0.2, 0.4, 2.5 / 3.0]);
    assert_eq!(found.texts("flags"), ["", "confidence_only", ""]);
    assert_eq!(
        (found.summary.unanimous, found.summary.confidence_only),
        (2, 1)
    );
}

#[test]
fn leaving_members_out_exposes_one_failed_fit() {
    let mut members = simulated(5, 200, 4);
    members.index_axis_mut(Axis(0), 3).fill(0.25);
    assert_eq!(summarise(&members).driver.as_deref(), Some("member3"));
    assert_eq!(summarise(&simulated(2, 200, 4)).driver, None);
}

#[test]
fn near_duplicates_must_be_near_in_every_block() {
    let mut members = simulated(3, 3000, 15);
    let copy = members
        .index_axis(Axis(0), 0)
        .mapv(|p| 0.999 * p + 0.001 / 15.0);
    members.index_axis_mut(Axis(0), 2).assign(&copy);
    let pairs = summarise(&members).near_duplicates;
    assert_eq!(pairs.len(), 1);
    assert_eq!(pairs[0].members, ["member0", "member2"]);
    members.slice_mut(s![2, 2999, ..]).fill(1.0 / 15.0);
    assert!(summarise(&members).near_duplicates.is_empty());
}

#[test]
fn untrained_classes_and_provenance_are_recorded() {
    let mut case = Case::of(&["x,y,z\n0.5,0.5,0\n", "x,y,z\n0.2,0.2,0.6\n"]);
    case.options.provenance.resampled = Some(Resampled::Groups);
    case.options.provenance.not_converged = vec!["m1".into()];
    case.options.provenance.untrained_classes = vec![("m1".into(), "x".into())];
    let found = case.run();
    assert_eq!(found.summary.resampled, Some(Resampled::Groups));
    found.assert_warns("m0 seems not to have been trained on \"z\"");
    found.assert_warns("m1 seems not to have been trained on \"x\"");
    found.assert_warns("m1 did not converge");
    case.options.provenance.not_converged = vec!["m2".into()];
    case.assert_refused(&["no member is called \"m2\""]);
}

#[test]
fn weights_are_checked_and_zero_leaves_a_member_out() {
    let mut case = Case::of(&["x,y\n1,0\n", "x,y\n0,1\n", "x,y\n0.5,0.5\n"]);
    for weights in [
        vec![1.0, 1.0],
        vec![1.0, -1.0, 1.0],
        vec![0.0; 3],
        vec![1.0, f64::NAN, 1.0],
    ] {
        case.options.weights = Some(weights);
        case.assert_refused(&["weights"]);
    }
    case.options.weights = Some(vec![3.0, 0.0, 1.0]);
    let found = case.run();
    found.assert_column("p_x", &[0.875]);
    found.assert_column("range_x", &[0.5]);
}

#[test]
fn json_holds_the_rows_of_the_table_and_the_summary() {
    let mut members = simulated(2, 3, 2);
    members[[1, 1, 0]] = f64::NAN;
    let ensemble = ensemble(&members, &Options::default());
    let mut text = Vec::new();
    ensemble.write_json(&mut text, |_| ()).unwrap();
    let json: Value = serde_json::from_slice(&text).unwrap();
    let (rows, summary) = ensemble.decompose().unwrap();
    assert_eq!(
        json["rows"][2]["between"],
        rows[2].as_ref().unwrap().between
    );
    assert_eq!(json["rows"][1]["status"], "missing values in member1");
    assert_eq!(json["rows"][1]["p_0"], Value::Null);
    assert_eq!(json["summary"], serde_json::to_value(summary).unwrap());
}

#[test]
fn the_thread_count_changes_nothing() {
    let members = simulated(3, 5000, 15);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| summarise(&members))
    };
    assert_eq!(on(1), on(3));
}
