use ferulic_answers::{Calibration, Evidence, Promises, Referee, Referral, Skill};
use ferulic_statistics::argmax;
use ndarray::{Array2, array};
use rand::seq::SliceRandom;

use crate::simulation::{Answers, mean, seeded};

/// Twenty rows of class 0, which all got it this probability.
fn calibrated_at(probability: f64) -> Calibration {
    let p = Array2::from_shape_fn((20, 2), |(_, class)| {
        [probability, 1.0 - probability][class]
    });
    Answers::new(p, vec![0; 20]).calibration()
}

/// The set and referral of a row with this probability of class 0.
fn ruling(
    calibration: Option<&Calibration>,
    probability: f64,
    change: impl Fn(&mut Evidence),
) -> (Option<Vec<usize>>, Option<Referral>) {
    let p = array![[probability, 1.0 - probability]];
    let predictions = [argmax(&p)];
    let mut evidence = Evidence::new(p.view(), &predictions);
    change(&mut evidence);
    let ruling = Referee::new(calibration, &Promises::default(), 0.05)
        .unwrap()
        .rule(&evidence)
        .remove(0);
    (ruling.set, ruling.referral)
}

#[test]
fn the_first_reason_that_applies_is_given() {
    let (hard, easy) = (calibrated_at(0.3), calibrated_at(0.999));
    let split = |evidence: &mut Evidence| evidence.entropies = Some(&[[0.5, 0.5]]);
    let strange = |evidence: &mut Evidence| evidence.novelty_p = Some(&[0.01]);
    assert_eq!(ruling(Some(&hard), 0.8, split), (Some(vec![0]), None));
    assert_eq!(
        ruling(Some(&hard), 0.6, |_| ()),
        (Some(vec![0, 1]), Some(Referral::Ambiguous))
    );
    assert_eq!(
        ruling(Some(&hard), 0.6, split).1,
        Some(Referral::MembersDisagree)
    );
    assert_eq!(
        ruling(Some(&easy), 0.6, split),
        (Some(vec![]), Some(Referral::NoClassFits))
    );
    assert_eq!(
        ruling(Some(&easy), 0.6, strange).1,
        Some(Referral::Unfamiliar)
    );
    assert_eq!(
        ruling(Some(&hard), 0.8, strange).1,
        Some(Referral::Unfamiliar)
    );
}

#[test]
fn without_sets_the_rule_of_thumb_refers() {
    assert_eq!(ruling(None, 0.91, |_| ()), (None, None));
    assert_eq!(
        ruling(None, 0.89, |_| ()),
        (None, Some(Referral::Ambiguous))
    );
}

#[test]
fn a_sure_answer_keeps_its_label_on_easy_data() {
    assert_eq!(
        ruling(Some(&calibrated_at(0.999)), 0.95, |_| ()),
        (Some(vec![0]), None)
    );
}

#[test]
fn a_prediction_that_the_set_rules_out_is_never_reported() {
    let by_a_threshold = |evidence: &mut Evidence| evidence.predictions = &[1];
    assert_eq!(
        ruling(Some(&calibrated_at(0.3)), 0.8, by_a_threshold),
        (Some(vec![0, 1]), Some(Referral::Ambiguous))
    );
}

#[test]
fn shuffled_labels_are_no_better_than_chance_and_true_ones_are() {
    let random = &mut seeded(5);
    for (offsets, copies) in [(&[0.0, 0.0][..], 1), (&[2.0, 0.0], 4), (&[0.0; 12], 3)] {
        let mut beats_chance = |shuffled: bool| {
            mean((0..200).map(|_| {
                let mut answers = Answers::draw(random, 120, offsets);
                if shuffled {
                    answers.labels.shuffle(random);
                }
                f64::from(
                    Skill::of(&answers.replicated(copies).calibration())
                        .unwrap()
                        .beats_chance,
                )
            }))
        };
        assert!(beats_chance(true) <= 0.03 && beats_chance(false) >= 0.99);
    }
}
