//! What takes several spectra: replicates, plates, and peers.

use ferulic_quality::{Checker, Plates, faults_among, pool, replicates};
use ferulic_spectra::{Dataset, FeatureSpace};
use ndarray::Array2;

use crate::faults::*;

#[test]
fn a_pool_lacks_the_poor_and_the_outvoted_unless_that_leaves_no_majority() {
    let made = simulate(6, 3, 1);
    let data = binned(&made);
    let checker = Checker::new(data.space(), &standard(&data, &first(72), None)).unwrap();
    let (good, cut) = (&made.spectra[..3], Damage::Cut(0.0, 8000.0));
    let spectra = [
        good[0].clone(),
        good[1].clone(),
        made.unfamiliar(0),
        cut.done_to(&good[2], 0),
        cut.done_to(&good[0], 0),
    ];
    let alone = checker.check(dataset(&spectra, &made.labels[..5]).features());
    for (rows, kept, noted) in [
        (&[0, 1][..], &[0, 1][..], &[][..]),
        (&[0, 1, 2, 3], &[0, 1], &[2, 3]),
        (&[0, 3, 4], &[0], &[3, 4]),
        (&[0, 2], &[0, 2], &[0, 2]),
        (&[3, 4], &[3, 4], &[3, 4]),
    ] {
        let mut checked = alone.clone();
        checker.compare(&mut checked, &[rows.to_vec()]);
        assert_eq!(pool(&checked, rows), kept);
        let has_note = |row: &usize| checked[*row].note().is_some();
        assert_eq!(Vec::from_iter(rows.iter().copied().filter(has_note)), noted);
        assert!(
            checked
                .iter()
                .zip(&alone)
                .all(|(a, b)| a.faults() == b.faults())
        );
    }
}

#[test]
fn replicates_share_a_sample_or_else_a_bruker_spot() {
    let rows = [
        (None, "p/0_A1/1/1SLin"),
        (Some("7"), "p/0_A2/1/1SLin"),
        (None, "p/0_A1/2/1SLin"),
        (Some("7"), "p/0_A3/1/1SLin"),
        (None, "1_monday/a"),
        (None, "1_monday/b"),
    ];
    assert_eq!(replicates(rows), [vec![0, 2], vec![1, 3], vec![4], vec![5]]);
}

#[test]
fn only_a_shift_that_most_of_a_plate_shares_is_the_instruments() {
    let data = binned(&simulate(5, 1, 2));
    let mut limits = *standard(&data, &first(20), None).limits().unwrap();
    limits.mass_error_ppm = 500.0;
    let mut plates = Plates::default();
    for (run, errors) in [
        ("ordinary", &[150.0, 250.0, 200.0, 310.0, 90.0][..]),
        ("some spots", &[900.0, 950.0, 1000.0, 10.0, -20.0]),
        ("off", &[-420.0, -380.0, -510.0, -400.0, -30.0]),
        ("small", &[700.0, 800.0, 900.0]),
        ("small too", &[750.0, 850.0]),
    ] {
        errors.iter().for_each(|&ppm| plates.add(Some(run), ppm));
    }
    let shifts = plates.shifts(&limits);
    let found = Vec::from_iter(
        shifts
            .iter()
            .map(|it| (it.run.as_deref(), it.ppm, it.spectra)),
    );
    assert_eq!(found, [(Some("off"), -400.0, 5), (None, 800.0, 5)]);
}

#[test]
fn poor_spectra_stand_out_even_where_a_fifth_are_poor() {
    let mut made = simulate(30, 1, 3);
    for (row, damage) in (0..120).step_by(5).zip(DAMAGES.iter().cycle()) {
        made.spectra[row] = damage.done_to(&made.spectra[row], row as u64);
    }
    let faults = faults_among(&binned(&made));
    let (poor, good): (Vec<usize>, Vec<usize>) = (0..120).partition(|row| row % 5 == 0);
    let [poor, good] =
        [poor, good].map(|rows| rows.iter().filter(|&&it| faults[it].is_some()).count());
    assert!(poor >= 23 && good <= 2, "{poor} of 24, and {good} of 96");
}

#[test]
fn nothing_is_known_of_a_table_and_odd_rows_do_no_harm() {
    let labels = vec!["a".to_owned(); 8];
    let table = Dataset::new(Array2::from_elem((8, 3), 1.0), labels).unwrap();
    let space = FeatureSpace::named(["2000", "3000", "4000"].map(String::from).into());
    assert_eq!(
        faults_among(&table.with_space(space).unwrap()),
        vec![None; 8]
    );

    let data = binned(&simulate(2, 1, 4));
    let checker = Checker::new(data.space(), &standard(&data, &first(8), None)).unwrap();
    let value = |(row, bin): (usize, usize)| match row {
        0 => 0.0,
        1 => 1.0,
        2 => -((bin % 7) as f32),
        3 => f32::MAX * (bin % 2) as f32,
        4 => f32::MIN + f32::MAX * (bin % 3) as f32,
        _ => f32::from(bin == 5999),
    };
    assert_eq!(
        share_poor(&checker.check(Array2::from_shape_fn((6, 6000), value).view())),
        1.0
    );
}
