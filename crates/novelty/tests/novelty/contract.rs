//! Invariants, bad input and stored arrays.

use ferulic_novelty::{Error, NamedArrays, Novelty};
use ndarray::{Array2, Axis, ShapeBuilder};

use crate::spectra::Spectra;

fn fitted() -> (Spectra, Novelty) {
    let spectra = Spectra::simulated(3, 30, 80, 0);
    let novelty = spectra.fit(&spectra.rows(|row| row < 60), 0);
    (spectra, novelty)
}

#[test]
fn a_distance_depends_on_neither_the_other_rows_nor_the_layout_nor_the_unit() {
    let (spectra, novelty) = fitted();
    let together = novelty.distances(spectra.features.view());
    let mut by_column = Array2::zeros(spectra.features.dim().f());
    by_column.assign(&spectra.features);
    let alone = (0..90).flat_map(|row| spectra.distances(&novelty, &[row]));
    for others in [
        alone.collect(),
        novelty.distances(by_column.view()),
        novelty.distances((&spectra.features * 1e30).view()),
        novelty.distances((&spectra.features * 1e-30).view()),
    ] {
        assert_eq!(others.len(), 90);
        let mut differences = together.iter().zip(others).map(|(a, b)| (a - b).abs());
        assert!(differences.all(|difference| difference < 1e-5));
    }
    assert!(spectra.distances(&novelty, &[]).is_empty());
}

#[test]
fn a_fit_depends_on_its_seed_but_on_neither_other_rows_nor_threads() {
    let (mut spectra, novelty) = fitted();
    spectra
        .features
        .slice_axis_mut(Axis(0), (60..).into())
        .fill(f32::NAN);
    spectra.labels[60..].fill(usize::MAX);
    let rows = spectra.rows(|row| row < 60);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let again = pool.unwrap().install(|| spectra.fit(&rows, 0));
        assert_eq!(again.to_arrays(), novelty.to_arrays());
    }
    assert_ne!(spectra.fit(&rows, 1).to_arrays(), novelty.to_arrays());
}

#[test]
fn a_flat_or_broken_spectrum_is_the_farthest() {
    let (spectra, novelty) = fitted();
    let mut features = spectra
        .features
        .slice_axis(Axis(0), (..4).into())
        .to_owned();
    features.row_mut(0).fill(0.0);
    features.row_mut(1).fill(0.3);
    features[[2, 5]] = f32::NAN;
    features[[3, 0]] = f32::INFINITY;
    assert_eq!(novelty.distances(features.view()), [1.0; 4]);
}

#[test]
fn tiny_or_constant_data_gives_a_score_that_can_be_stored() {
    let rows = [0, 1, 2, 3];
    let ramp = Array2::from_shape_fn((4, 3), |(row, bin)| (row * bin % 5) as f32);
    for features in [
        ramp.view(),
        ramp.slice_axis(Axis(1), (1..2).into()),
        Array2::ones((4, 3)).view(),
    ] {
        for labels in [[0; 4], rows, [7, 9, 7, 9]] {
            let fit = |rows, groups| Novelty::fit(features, rows, &labels, groups, 0).unwrap();
            assert!(fit(&[], &rows).is_none() && fit(&rows, &[5; 4]).is_none());
            let novelty = fit(&rows, &[0, 0, 8, 8]).unwrap();
            assert_eq!(novelty.scale().smallest_p(), 1.0 / 3.0);
            assert!(novelty.distances(features).iter().all(|d| d.is_finite()));
            let (singles, doubles) = novelty.to_arrays();
            Novelty::from_arrays(features.ncols(), singles, doubles).unwrap();
        }
    }
}

#[test]
fn bad_training_data_is_refused() {
    let mut features = Array2::ones((3, 2));
    features[[2, 1]] = f32::NAN;
    let error = |columns: usize, rows, groups| {
        Novelty::fit(
            features.slice_axis(Axis(1), (..columns).into()),
            rows,
            &[0; 3],
            groups,
            0,
        )
        .unwrap_err()
    };
    assert_eq!(error(0, &[0, 1], &[0, 1, 2]), Error::NoFeatures);
    assert_eq!(
        error(2, &[0, 3], &[0, 1, 2]),
        Error::Row { row: 3, rows: 3 }
    );
    assert_eq!(error(2, &[0, 2], &[0, 1, 2]), Error::NotFinite { row: 2 });
    assert_eq!(
        error(2, &[0, 1], &[0, 1]).to_string(),
        "there are 2 groups for 3 spectra; give one for each"
    );
}

#[test]
fn stored_arrays_give_the_same_answers() {
    let (spectra, novelty) = fitted();
    let (mut singles, doubles) = novelty.to_arrays();
    singles.reverse();
    let loaded = Novelty::from_arrays(80, singles, doubles).unwrap();
    let features = spectra.features.view();
    assert_eq!(loaded.width(), 80);
    assert_eq!(loaded.distances(features), novelty.distances(features));
    assert_eq!(loaded.scale().distances(), novelty.scale().distances());
    assert_eq!(loaded.scale().groups(), novelty.scale().groups());
}

/// Copies of `arrays` with one array damaged in one way, each with that array's name.
fn damaged<T: Copy + From<f32>>(arrays: &NamedArrays<T>) -> Vec<(String, NamedArrays<T>)> {
    let mut copies = Vec::new();
    for (place, (name, array)) in arrays.iter().enumerate() {
        let mut damage = |change: &dyn Fn(&mut NamedArrays<T>)| {
            let mut copy = arrays.clone();
            change(&mut copy);
            copies.push((name.clone(), copy));
        };
        // Model format 1 has no origins.
        if name != "origins" {
            damage(&|copy| drop(copy.remove(place)));
        }
        damage(&|copy| copy.push(copy[place].clone()));
        damage(&|copy| copy[place].1 = array.slice_axis(Axis(0), (..0).into()).to_owned());
        damage(&|copy| copy[place].1 = array.t().to_owned());
        for value in [f32::NAN, f32::NEG_INFINITY, 1e30, 4.5] {
            for column in 0..2 {
                damage(&|copy| copy[place].1[[0, column]] = value.into());
            }
        }
    }
    copies
}

#[test]
fn damaged_arrays_are_refused_by_name() {
    let (singles, doubles) = fitted().1.to_arrays();
    let refused = |width, singles, doubles| match Novelty::from_arrays(width, singles, doubles) {
        Err(Error::Array { name, .. }) => name,
        other => panic!("{other:?}"),
    };
    for (name, singles) in damaged(&singles) {
        assert_eq!(refused(80, singles, doubles.clone()), name);
    }
    for (name, doubles) in damaged(&doubles) {
        assert_eq!(refused(80, singles.clone(), doubles), name);
    }
    for width in [0, 79, usize::MAX] {
        assert_eq!(refused(width, singles.clone(), doubles.clone()), "signs");
    }
    let mut miscounted = doubles;
    miscounted[0].1[[0, 0]] += 1.0;
    assert_eq!(refused(80, singles, miscounted), "classes");
}
