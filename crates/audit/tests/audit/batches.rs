//! Labels and simulated features against batches.

use ferulic_audit::Batches;
use ferulic_spectra::Dataset;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::simulated::{Design, PLAIN, audit_by, normal};

fn by(dataset: Dataset, cells: Vec<String>) -> Batches {
    audit_by(&dataset.with_column("plate", cells).unwrap(), &["plate"])
        .batches
        .remove(0)
}

#[test]
fn a_batch_is_confounded_when_it_largely_fixes_the_label() {
    type Layout = fn(usize) -> usize;
    let cases: [(usize, usize, Layout, bool); 10] = [
        (2, 200, |row| row % 2, true),
        (2, 6, |row| row % 2, true),
        // Many plates, each of one class; then one spectrum in ten astray.
        (2, 200, |row| row % 20, true),
        (2, 200, |row| (row + usize::from(row % 20 < 2)) % 2, true),
        // Half of the species at each site; then one species by itself.
        (20, 200, |row| row % 20 / 10, true),
        (
            20,
            200,
            |row| if row % 20 == 0 { 99 } else { row / 20 },
            true,
        ),
        (2, 200, |row| row / 2 % 2, false),
        (20, 200, |row| row / 20, false),
        (2, 200, |row| row, false),
        // Sixty to forty is beyond chance here, but fixes little.
        (2, 2000, |row| (row + usize::from(row % 10 < 4)) % 2, false),
    ];
    for (case, (classes, isolates, layout, expected)) in cases.into_iter().enumerate() {
        let design = Design {
            classes,
            isolates,
            width: 10,
            ..PLAIN
        };
        let found = by(design.dataset(0), design.cells(layout));
        assert_eq!(
            found.confounded, expected,
            "case {case}: {}",
            found.targets[0].association
        );
    }
}

#[test]
fn batches_that_are_drawn_at_random_raise_hardly_any_alarm() {
    let (random, mut alarms) = (&mut ChaCha8Rng::seed_from_u64(0), 0);
    for (classes, isolates, plates) in [(2, 29, 2), (2, 29, 12), (3, 60, 6), (30, 90, 20)] {
        for seed in 0..25 {
            let design = Design {
                classes,
                isolates,
                replicates: 4,
                width: 10,
                separation: 3.0,
            };
            let plates = Vec::from_iter((0..isolates).map(|_| random.random_range(0..plates)));
            let found = by(design.dataset(seed), design.cells(|row| plates[row / 4]));
            let own = &found.targets[0];
            alarms += usize::from(found.confounded || own.falls || !own.absent.is_empty());
        }
    }
    println!("alarms {alarms}");
    assert!(alarms <= 4, "{alarms} of 100");
}

/// Two sites, each of which tells its classes by peaks of its own, if `differ`.
fn two_sites(design: Design, site: impl Fn(usize) -> usize, differ: bool) -> Batches {
    let mut features = design.features(0);
    let other = design.features(1) + &normal((1, design.width), 77);
    for row in (0..design.rows()).filter(|&row| differ && site(row) == 1) {
        features.row_mut(row).assign(&other.row(row));
    }
    by(
        design.dataset_of(features, design.labels()),
        design.cells(site),
    )
}

#[test]
fn a_signal_that_does_not_travel_falls_with_its_site_left_out() {
    let design = Design {
        separation: 4.0,
        ..PLAIN
    };
    // In the second, every isolate is measured at both sites.
    type SiteOfRow = fn(usize) -> usize;
    let sites: [(Design, SiteOfRow); 2] = [
        (design, |row| row / 100),
        (
            Design {
                replicates: 2,
                ..design
            },
            |row| row % 2,
        ),
    ];
    for (design, site) in sites {
        for differ in [true, false] {
            let found = two_sites(design, site, differ);
            let (own, giveaway) = (
                &found.targets[0],
                found.batch_from_spectra.as_ref().unwrap(),
            );
            let [usual, left_out] =
                [&own.random_folds, &own.left_out].map(|it| it.as_ref().unwrap());
            assert_eq!(
                (found.confounded, own.falls, giveaway.auroc > 0.7),
                (false, differ, differ)
            );
            assert!(
                usual.auroc > 0.85 && (left_out.auroc < 0.8) == differ,
                "{usual:?} {left_out:?}"
            );
            assert_eq!(left_out.spectra, design.rows());
        }
    }
}

#[test]
fn an_isolate_on_two_plates_does_not_teach_its_own_label() {
    let design = Design {
        isolates: 40,
        replicates: 2,
        width: 200,
        separation: 0.0,
        ..PLAIN
    };
    let found = by(design.dataset(0), design.cells(|row| row % 2));
    assert!(found.targets[0].left_out.as_ref().unwrap().auroc < 0.75);
}

#[test]
fn spectra_without_a_batch_are_counted_and_set_aside() {
    let found = by(
        PLAIN.dataset(0),
        PLAIN.cells(|row| ["10", "9", "NA", ""][row / 50]),
    );
    let names = Vec::from_iter(found.targets[0].counts.iter().map(|it| &it.batch[..]));
    assert_eq!((names, found.missing), (vec!["9", "10"], 100));
    assert_eq!(found.targets[0].left_out.as_ref().unwrap().spectra, 100);
}
