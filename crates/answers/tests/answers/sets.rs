use ferulic_answers::{Calibration, ConformalSettings, Score, SetRule};
use ferulic_statistics::softmax;
use ndarray::{Array2, Axis, array};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::calibrating::settings;
use crate::simulation::{Answers, assert_near, mean, names, seeded};

/// The coverage that each of `trials` calibration sets gives on new rows.
fn coverages(
    settings: &ConformalSettings,
    (trials, test_rows): (usize, usize),
    offsets: &[f64],
    calibration: impl Fn(&mut ChaCha8Rng) -> Answers,
) -> Vec<f64> {
    let mut random = seeded(1);
    let trial = |_| {
        let conformal = calibration(&mut random).calibrate(settings);
        let test = Answers::draw(&mut random, test_rows, offsets);
        test.coverage(&test.sets(&conformal), None)
    };
    (0..trials).map(trial).collect()
}

/// Rows of class 0 whose LAC scores are 1, 2, ... `rows` thousandths.
fn ladder(rows: usize) -> Answers {
    let p = |(row, class): (usize, usize)| [999 - row, row + 1][class] as f64 / 1000.0;
    Answers::new(Array2::from_shape_fn((rows, 2), p), vec![0; rows])
}

#[test]
fn every_score_covers_as_stated() {
    for score in [Score::Lac, Score::Aps, Score::Raps] {
        for randomised in [false, true] {
            let settings = settings(|s| (s.score, s.randomised) = (score, randomised));
            // With 19 rows coverage is exactly 0.9, and a rank too few would give 0.85.
            let found = coverages(&settings, (400, 40), &[0.0; 5], |random| {
                Answers::draw(random, 19, &[0.0; 5])
            });
            // Keeping the likeliest class adds to that.
            let most = if score == Score::Lac || randomised {
                0.915
            } else {
                0.97
            };
            let found = mean(found);
            assert!((0.885..most).contains(&found), "{score}: {found}");
        }
    }
}

#[test]
fn aps_with_ten_classes_covers_half_at_alpha_one_half() {
    for randomised in [true, false] {
        let settings =
            settings(|s| (s.score, s.randomised, s.alpha) = (Score::Aps, randomised, 0.5));
        // The rank is 11 of 20, so coverage is 11/21.
        let found = coverages(&settings, (400, 40), &[0.0; 10], |random| {
            Answers::draw(random, 20, &[0.0; 10])
        });
        let excess = mean(found) - 11.0 / 21.0;
        assert!(
            (-0.02..if randomised { 0.02 } else { 0.08 }).contains(&excess),
            "{excess}"
        );
    }
}

#[test]
fn aps_and_raps_scores_follow_their_definitions() {
    let one = Answers::new(array![[0.2, 0.5, 0.3]], vec![0]).calibration();
    let one = one.with_draws(vec![0.25]).unwrap();
    let score = |score, randomised| {
        SetRule::new(
            &one,
            &settings(|s| (s.score, s.randomised, s.alpha) = (score, randomised, 0.5)),
        )
        .unwrap()
        .thresholds()[0]
    };
    assert_near(score(Score::Lac, true), 0.8, 1e-12);
    assert_near(score(Score::Aps, false), 1.0, 1e-12);
    assert_near(score(Score::Aps, true), 0.85, 1e-12);
    assert_near(score(Score::Raps, true), 0.87, 1e-12);
}

#[test]
fn too_few_rows_give_full_sets_and_say_how_many_it_takes() {
    let six = ladder(6).calibrate(&ConformalSettings::default());
    assert_eq!(
        six.sets(&[array![[1.0, 0.0]].view()], &[]),
        array![[true, true]]
    );
    assert!(
        six.shortage()
            .unwrap()
            .to_string()
            .contains("at least 9 independent calibration samples, but there are 6")
    );

    let nine = ladder(9).calibrate(&ConformalSettings::default());
    assert_near(nine.thresholds()[0], 0.009, 1e-12);
    assert!(nine.shortage().is_none());
}

#[test]
fn the_rank_survives_rounding_for_every_whole_percentage() {
    for rows in [9, 19, 24, 49, 99, 100, 199] {
        for percent in 1..100 {
            let conformal = ladder(rows).calibrate(&settings(|s| s.alpha = percent as f64 / 100.0));
            let rank = ((rows + 1) * (100 - percent)).div_ceil(100);
            if rank > rows {
                assert_eq!(conformal.thresholds(), [f64::INFINITY]);
            } else {
                assert_near(conformal.thresholds()[0], rank as f64 / 1000.0, 1e-12);
                assert_near(conformal.coverage(), rank as f64 / rows as f64, 1e-12);
                assert_near(
                    ladder(rows).coverage(&ladder(rows).sets(&conformal), None),
                    conformal.coverage(),
                    1e-12,
                );
            }
        }
    }
}

#[test]
fn per_class_thresholds_cover_a_class_of_one_in_twenty() {
    let (offsets, mut random) = ([4.4, 0.0], seeded(2));
    let mut coverage = |per_class, class| {
        mean((0..60).map(|_| {
            let conformal = Answers::draw(&mut random, 800, &offsets)
                .calibrate(&settings(|s| s.per_class = per_class));
            let test = Answers::draw(&mut random, 800, &offsets);
            test.coverage(&test.sets(&conformal), Some(class))
        }))
    };
    assert!(coverage(false, 1) < 0.5);
    assert_near(coverage(true, 1), 0.91, 0.025);
    assert_near(coverage(true, 0), 0.9, 0.01);
}

#[test]
fn a_class_without_enough_rows_is_in_every_set() {
    let conformal = ladder(30).calibrate(&settings(|s| s.per_class = true));
    assert_eq!(
        conformal.sets(&[array![[1.0, 0.0], [0.1, 0.9]].view()], &[]),
        array![[true, true], [false, true]]
    );
    assert!(
        conformal
            .shortage()
            .unwrap()
            .to_string()
            .ends_with("every set holds \"c1 (has 0)\"")
    );
}

#[test]
fn replicates_break_ungrouped_calibration_but_not_grouped() {
    let coverage = |grouped: bool| {
        mean(coverages(
            &ConformalSettings::default(),
            (500, 40),
            &[0.0; 4],
            |random| {
                let rows: Vec<usize> = (0..10)
                    .flat_map(|isolate| vec![isolate; random.random_range(4..16)])
                    .collect();
                let mut answers = Answers::draw(random, 10, &[0.0; 4]).select(rows);
                if !grouped {
                    answers.groups = (0..answers.labels.len()).collect();
                }
                answers
            },
        ))
    };
    assert!(coverage(false) < 0.875);
    assert_near(coverage(true), 10.0 / 11.0, 0.015);
}

#[test]
fn a_group_shares_its_weight_among_its_rows() {
    // Three groups at alpha 0.5 need a weight of 2: all of the first group, and one more row.
    let mut answers = ladder(6);
    answers.groups = vec![7, 7, 7, 7, 3, 5];
    assert_near(
        answers.calibrate(&settings(|s| s.alpha = 0.5)).thresholds()[0],
        0.005,
        1e-12,
    );
}

#[test]
fn a_confidence_makes_coverage_hold_for_most_calibration_sets() {
    let share_short = |confidence, copies| {
        let settings = settings(|s| (s.confidence, s.alpha) = (confidence, 0.2));
        let calibration = |random: &mut _| Answers::draw(random, 50, &[0.0; 2]).replicated(copies);
        mean(
            coverages(&settings, (200, 1000), &[0.0; 2], calibration)
                .iter()
                .map(|&c| f64::from(c < 0.8)),
        )
    };
    assert!(share_short(None, 1) > 0.3);
    for copies in [1, 4] {
        let share = share_short(Some(0.9), copies);
        assert!((0.01..=0.1).contains(&share), "{share}");
    }
}

#[test]
fn the_rank_with_a_confidence_is_the_smallest_that_suffices() {
    // scipy.stats.beta.ppf(0.05, k, 101 - k) is 0.8977 at k = 95 and 0.9108 at k = 96.
    let conformal = ladder(100).calibrate(&settings(|s| s.confidence = Some(0.95)));
    assert_near(conformal.thresholds()[0], 0.096, 1e-12);
}

/// A nearest-centroid model on the probabilities of `training`, applied to those of `rows`.
fn fitted_on(training: &Answers, rows: &Answers) -> Array2<f64> {
    let mut centroids = Array2::<f64>::zeros((3, 3));
    for (features, &label) in training
        .probabilities
        .rows()
        .into_iter()
        .zip(&training.labels)
    {
        centroids.row_mut(label).scaled_add(0.3, &features);
    }
    let mut logits = Array2::from_shape_fn(rows.probabilities.dim(), |(row, class)| {
        rows.probabilities.row(row).dot(&centroids.row(class))
    });
    logits
        .axis_iter_mut(Axis(0))
        .for_each(|mut row| softmax(row.as_slice_mut().unwrap()));
    logits
}

#[test]
fn cross_conformal_follows_its_counting_rule_and_covers() {
    let mut random = seeded(3);
    let folds: Vec<usize> = (0..39).map(|row| row % 3).collect();
    let trial = |_| {
        let data = Answers::draw(&mut random, 39, &[0.0; 3]);
        let test = Answers::draw(&mut random, 30, &[0.0; 3]);
        let predict = |rows: &Answers| {
            [0, 1, 2].map(|fold| {
                fitted_on(
                    &data.select((0..39).filter(|&row| folds[row] != fold)),
                    rows,
                )
            })
        };
        let (known, new) = (predict(&data), predict(&test));
        let unseen = Array2::from_shape_fn((39, 3), |(row, class)| known[folds[row]][[row, class]]);
        let held_out = Answers::new(unseen.clone(), data.labels.clone()).calibration();
        let held_out = held_out.with_folds(folds.clone(), new.len()).unwrap();
        let conformal = SetRule::new(&held_out, &ConformalSettings::default()).unwrap();
        let sets = conformal.sets(&new.each_ref().map(|p| p.view()), &[]);
        for ((row, label), &kept) in sets.indexed_iter() {
            let as_bad =
                (0..39).filter(|&i| unseen[[i, data.labels[i]]] <= new[folds[i]][[row, label]]);
            assert_eq!(kept, 1 + as_bad.count() > 4);
        }
        test.coverage(&sets, None)
    };
    assert_near(mean((0..200).map(trial)), 0.91, 0.025);
}

#[test]
fn the_guarantee_claims_only_what_is_proven() {
    let sentence = |answers: &Answers, cross: bool, per_class: bool| {
        let mut calibration = answers.calibration();
        if cross {
            let folds = answers.groups.iter().map(|group| group % 2);
            calibration = calibration.with_folds(folds.collect(), 2).unwrap();
        }
        let conformal = SetRule::new(&calibration, &settings(|s| s.per_class = per_class));
        conformal.unwrap().guarantee().to_string()
    };
    let (plain, replicated) = (ladder(20), ladder(20).replicated(2));
    assert!(sentence(&plain, false, false).contains("at least 90%"));
    assert!(sentence(&replicated, false, true).contains("40 rows in 20 groups"));
    assert!(sentence(&plain, true, false).contains("proven is about 80%"));
    assert!(sentence(&plain, true, true).contains("empirical"));
    assert!(sentence(&replicated, true, false).contains("empirical"));
}

#[test]
fn bad_calibration_data_and_settings_are_refused() {
    let refusal = |p: Array2<f64>, label, fold| {
        Calibration::new(names(2), p, vec![label], 0)
            .and_then(|it| it.with_folds(vec![fold], 1))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(array![[f64::NAN, 0.5]], 0, 0).contains("a probability must be"));
    assert!(refusal(array![[0.2, 0.2]], 0, 0).contains("within 0.01 of 1"));
    assert!(refusal(array![[0.5, 0.5]], 2, 0).contains("class number 2"));
    assert!(refusal(array![[0.5, 0.5]], 0, usize::MAX).contains("fold number"));
    for alpha in [0.0, 1.0, f64::NAN] {
        assert!(settings(|s| s.alpha = alpha).validate().is_err());
    }
}

#[test]
fn aps_and_raps_keep_the_label_of_the_surest_answers() {
    let surest = array![[0.9999, 0.0001]];
    for score in [Score::Aps, Score::Raps] {
        let rule = ladder(100).calibrate(&settings(|s| s.score = score));
        assert!(rule.thresholds()[0] < surest[[0, 0]]);
        assert_eq!(rule.sets(&[surest.view()], &[]), array![[true, false]]);
    }
}
