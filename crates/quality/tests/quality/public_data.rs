//! Simulated faults in real spectra: Bryan R. Thoma's four species, from MALDIquantExamples.

use std::path::Path;
use std::process::Command;

use ferulic_quality::{Checked, faults_among, inspect};
use ferulic_shared_data::find;
use ferulic_spectra::{ReadOptions, Spectrum};

use crate::faults::*;

/// The library gives only features, and a fault must be put into the points.
fn raw_spectrum(folder: &Path) -> Spectrum {
    let acqu = std::fs::read(folder.join("acqu")).unwrap();
    let acqu = String::from_utf8_lossy(&acqu);
    let [ml1, ml2, ml3, delay, step] = ["ML1", "ML2", "ML3", "DELAY", "DW"].map(|key| {
        let rest = acqu.split_once(&format!("##${key}=")).unwrap().1;
        rest.split_whitespace()
            .next()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    });
    let mz = |point: usize| {
        let (b, c) = ((1e12 / ml1).sqrt(), ml2 - delay - step * point as f64);
        (2.0 * c / (b + (b * b - 4.0 * ml3 * c).sqrt())).powi(2)
    };
    let fid = std::fs::read(folder.join("fid")).unwrap();
    let words = fid.as_chunks().0.iter();
    let counts = Vec::from_iter(words.map(|&word| f64::from(i32::from_le_bytes(word))));
    Spectrum::new((0..counts.len()).map(mz).collect(), counts).unwrap()
}

#[test]
fn faults_are_caught_in_held_out_spots_of_real_plates() {
    let Some(folder) = find("data/bruker_species") else {
        return;
    };
    let unpacked = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bruker_species");
    std::fs::create_dir_all(&unpacked).unwrap();
    let mut tar = Command::new("tar");
    let tar = tar.arg("-xzf").arg(folder.join("spectra.tar.gz"));
    assert!(tar.current_dir(&unpacked).status().unwrap().success());
    let sheet = std::fs::read_to_string(folder.join("labels.csv")).unwrap();
    let mut rows = Vec::from_iter(
        sheet
            .lines()
            .skip(1)
            .map(|it| Vec::from_iter(it.split(','))),
    );
    rows.sort();
    let mut spectra = Vec::from_iter(rows.iter().map(|row| raw_spectrum(&unpacked.join(row[0]))));
    std::fs::remove_dir_all(unpacked).unwrap();
    let [species, spots] =
        [1, 2].map(|at| Vec::from_iter(rows.iter().map(|row| row[at].to_owned())));
    let data = dataset(&spectra, &species).with_samples(spots).unwrap();

    // Each spot has three spectra.
    let mut outcomes: [Vec<Checked>; 7] = Default::default();
    for fold in 0..4 {
        let (tested, known): (Vec<usize>, Vec<usize>) =
            (0..96).partition(|row| row / 3 % 4 == fold);
        let learned = standard(&data, &known, None);
        outcomes[0].extend(check(&learned, &data.subset(&tested)));
        let tested = Vec::from_iter(tested.iter().map(|&row| spectra[row].clone()));
        for (all, damage) in outcomes[1..].iter_mut().zip(DAMAGES) {
            all.extend(check(&learned, &damaged(&tested, damage)));
        }
    }
    assert_targets("bruker_species", outcomes);

    let planted = [5, 20, 35, 50, 65, 80];
    for (row, damage) in planted.into_iter().zip(DAMAGES) {
        spectra[row] = damage.done_to(&spectra[row], 0);
    }
    let faults = faults_among(&dataset(&spectra, &species));
    let found = Vec::from_iter((0..96).filter(|&row| faults[row].is_some()));
    assert_eq!(found, planted, "{faults:?}");
}

#[test]
fn a_real_archive_has_no_poor_spectrum_and_its_spots_agree() {
    let Some(archive) = find("data/bruker_species/spectra.tar.gz") else {
        return;
    };
    let (survey, inspected) = inspect(&[archive], &ReadOptions::default()).unwrap();
    assert_eq!((survey.usable, inspected.len()), (96, 96));
    for one in inspected {
        assert!(
            one.note.is_none() && one.quality.replicate_agreement > Some(0.9),
            "{one:?}"
        );
        assert!(one.quality.mass_error_ppm.unwrap().abs() < 500.0, "{one:?}");
    }
}
