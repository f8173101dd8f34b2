//! Agreement with MAPIE.

use ferulic_answers::Score;
use ndarray::Array2;

use crate::calibrating::settings;
use crate::recorded::{answers, field, fixture};
use crate::simulation::{Answers, assert_near};

/// For each alpha: the test rows, our sets and MAPIE's.
fn sets_beside_mapie(score: Score, name: &str) -> Vec<(Answers, Array2<bool>, Array2<bool>)> {
    let case = &fixture()["conformal"];
    let (calibration, test) = (answers(case).select(0..300), answers(case).select(300..600));
    let levels = field::<Vec<f64>>(case, "alphas")
        .into_iter()
        .zip(field::<Vec<Vec<u32>>>(case, name));
    levels
        .map(|(alpha, masks)| {
            let ours = test.sets(&calibration.calibrate(&settings(|s| {
                (s.alpha, s.score, s.randomised) = (alpha, score, true)
            })));
            let theirs =
                Array2::from_shape_fn(ours.dim(), |(row, class)| masks[row] >> class & 1 == 1);
            (test.clone(), ours, theirs)
        })
        .collect()
}

#[test]
fn lac_sets_equal_mapies() {
    for (_, ours, theirs) in sets_beside_mapie(Score::Lac, "lac") {
        assert_eq!(ours, theirs);
    }
}

#[test]
fn randomised_aps_agrees_with_mapies_in_coverage_and_set_size() {
    let size = |sets: &Array2<bool>| sets.mapv(f64::from).sum() / sets.nrows() as f64;
    // The two draw different random numbers, so they agree only within sampling error.
    for (test, ours, theirs) in sets_beside_mapie(Score::Aps, "randomised_aps") {
        assert_near(
            test.coverage(&ours, None),
            test.coverage(&theirs, None),
            0.04,
        );
        assert_near(size(&ours) / size(&theirs), 1.0, 0.08);
    }
}
