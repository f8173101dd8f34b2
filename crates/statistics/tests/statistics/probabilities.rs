use std::f64::consts::LN_2;

use ferulic_statistics::{
    EntropyAccumulator, entropy, fit_temperature, minimise, softmax, tune_threshold,
};
use ndarray::{Array2, array};

use crate::simulation::{Answers, assert_near, mean, seeded};

#[test]
fn ambiguity_and_disagreement_are_told_apart() {
    let mut accumulator = EntropyAccumulator::new(2, 2);
    accumulator.add(array![[0.5, 0.5], [1.0, 0.0]].view(), 3.0);
    accumulator.add(array![[0.5, 0.5], [0.0, 1.0]].view(), 3.0);
    let found = accumulator.finish();
    assert_eq!(found.mean, Array2::from_elem((2, 2), 0.5));
    assert_eq!(
        [found.total, found.within, found.between],
        [[LN_2, LN_2], [LN_2, 0.0], [0.0, LN_2]]
    );
}

#[test]
fn huge_logits_give_certainty_and_an_entropy_of_plus_zero() {
    let mut logits = [1e4, -1e4];
    softmax(&mut logits);
    assert_eq!(logits, [1.0, 0.0]);
    assert_eq!(entropy(&logits).to_bits(), 0);
}

#[test]
fn minimise_finds_inner_and_edge_minima_and_avoids_undefined_costs() {
    assert_near(minimise(|x| (x - 2.0).powi(2), -10.0, 10.0), 2.0, 1e-6);
    assert_near(minimise(|x| x, 1.0, 5.0), 1.0, 1e-6);
    assert_near(minimise(|x| x - x.ln(), -1.0, 3.0), 1.0, 1e-6);
}

#[test]
fn temperature_undoes_a_known_scaling_of_two_classes_or_more() {
    for (classes, scaling) in [(2, 3.0), (2, 0.5), (6, 2.0)] {
        let answers = Answers::draw(&mut seeded(7), 4000, &vec![0.0; classes]);
        let logits = answers.probabilities.mapv(|p| scaling * p.ln());
        assert_near(
            fit_temperature(logits.view(), &answers.labels).unwrap() / scaling,
            1.0,
            0.07,
        );
    }
}

#[test]
fn separable_rows_sharpen_only_as_far_as_their_number_justifies() {
    let fit = |margin: f64| {
        fit_temperature(
            Array2::from_shape_fn((18, 2), |(_, class)| [margin, 0.0][class]).view(),
            &[0; 18],
        )
        .unwrap()
    };
    // Odds of 19 to 1 are a probability of (18 + 1) / (18 + 2).
    assert_near(fit(1.0), 1.0 / 19.0_f64.ln(), 1e-6);
    assert_eq!(fit(30.0), 1.0);
    assert!(fit_temperature(array![[f64::NAN, 0.0]].view(), &[0]).is_err());
}

#[test]
fn the_tuned_threshold_does_as_well_as_trying_every_one() {
    for seed in 0..20 {
        let answers = Answers::draw(&mut seeded(seed), 80, &[1.5, 0.0]);
        let p: Vec<f64> = answers
            .probabilities
            .column(1)
            .iter()
            .map(|p| (p * 20.0).round() / 20.0)
            .collect();
        let balanced = |threshold: f64| {
            mean([0, 1].map(|class| {
                let of_class = p
                    .iter()
                    .zip(&answers.labels)
                    .filter(|&(_, &label)| label == class);
                mean(of_class.map(|(&p, _)| f64::from(usize::from(p >= threshold) == class)))
            }))
        };
        let best = p
            .iter()
            .map(|&threshold| balanced(threshold))
            .fold(0.0, f64::max);
        assert_near(balanced(tune_threshold(&p, &answers.labels)), best, 1e-12);
    }
    assert_eq!(tune_threshold(&[0.1, 0.6], &[0, 1]), 0.5);
    assert_eq!(tune_threshold(&[0.1, 0.2], &[1, 1]), 0.5);
}
