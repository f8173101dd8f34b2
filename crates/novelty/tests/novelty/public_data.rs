//! Public data: MicroMass (Mahé and Veyrieras), MRSA peaks (Chung et al. 2021), mouse plasma
//! (Maceira, Rearte et al.) and nasal swabs (Nachtigall et al. 2020, and others).
//! With `--nocapture` these tests print the figures of docs/novelty.md.

use std::collections::BTreeSet;
use std::{fs, io};

use ferulic_novelty::Novelty;
use ferulic_shared_data::find;
use flate2::read::GzDecoder;
use ndarray::Array2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::sharing::assert_shareable;
use crate::spectra::{Spectra, failed_spots, flagged, mean};

const SPLITS: u64 = 20;

type Table = Vec<Vec<String>>;

fn table(name: &str, header_lines: usize) -> Option<Table> {
    let text = fs::read_to_string(find(&format!("data/{name}"))?).unwrap();
    let cells = |line: &str| line.split([',', ';']).map(String::from).collect();
    Some(text.lines().skip(header_lines).map(cells).collect())
}

fn numbers(table: &Table, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((table.len(), columns), |(r, c)| {
        table[r][c].parse().unwrap()
    })
}

/// Each cell's place among its column's sorted values.
fn codes(table: &Table, column: usize) -> Vec<usize> {
    let cells = table.iter().map(|row| &row[column]);
    let values = Vec::from_iter(BTreeSet::from_iter(cells.clone()));
    cells
        .map(|cell| values.binary_search(&cell).unwrap())
        .collect()
}

/// Both sheets have the label first, the group second and the fold fourth.
fn labelled(features: Array2<f32>, sheet: &Table) -> (Spectra, Vec<usize>) {
    let spectra = Spectra {
        features,
        labels: codes(sheet, 0),
        groups: codes(sheet, 1),
    };
    (spectra, codes(sheet, 3))
}

/// The spectra, their folds and their genera.
fn micromass() -> Option<(Spectra, Vec<usize>, Vec<usize>)> {
    let sheet = table("micromass/labels.csv", 1)?;
    let (spectra, folds) = labelled(numbers(&table("micromass/spectra.csv", 0)?, 1300), &sheet);
    Some((spectra, folds, codes(&sheet, 2)))
}

fn mouse_sepsis() -> Option<(Spectra, Vec<usize>)> {
    let sheet = table("mouse_sepsis/labels.csv", 1)?;
    let file = fs::read(find("data/mouse_sepsis/spectra.npy")?).unwrap();
    let (values, _) = file[file.len() - sheet.len() * 6000 * 4..].as_chunks();
    let values = values.iter().copied().map(f32::from_le_bytes).collect();
    let features = Array2::from_shape_vec((sheet.len(), 6000), values).unwrap();
    Some(labelled(features, &sheet))
}

/// The rows of train.csv and then of test.csv, and the number of the former.
fn mrsa() -> Option<(Spectra, usize)> {
    let mut rows = table("mrsa/train.csv", 1)?;
    let training = rows.len();
    rows.extend(table("mrsa/test.csv", 1)?);
    let spectra = Spectra {
        features: numbers(&rows, 268),
        labels: codes(&rows, 268),
        groups: (0..rows.len()).collect(),
    };
    Some((spectra, training))
}

/// The swabs, and the laboratory of each: Argentina, Chile, Kazakhstan or Peru.
fn covid_swabs() -> Option<(Spectra, Vec<usize>)> {
    let sheet = table("covid_swabs/labels.csv", 1)?;
    let file = fs::File::open(find("data/covid_swabs/spectra.csv.gz")?).unwrap();
    let text = io::read_to_string(GzDecoder::new(file)).unwrap();
    let peaks = |line: &str| line.split(',').skip(1).map(String::from).collect();
    let spectra = Spectra {
        features: numbers(&text.lines().skip(1).map(peaks).collect(), 88),
        labels: codes(&sheet, 1),
        groups: codes(&sheet, 5),
    };
    Some((spectra, codes(&sheet, 3)))
}

fn auroc(familiar: &[f64], novel: &[f64]) -> f64 {
    let pairs = familiar
        .iter()
        .flat_map(|f| novel.iter().map(move |n| (f, n)));
    mean(pairs.map(|(f, n)| (f64::from(n > f) + f64::from(n >= f)) / 2.0))
}

/// Leaves out each taxon in turn, with fold 0 of the others as the familiar spectra.
fn mean_auroc(spectra: &Spectra, folds: &[usize], taxa: &[usize]) -> f64 {
    let (mut aurocs, mut flags) = (Vec::new(), Vec::new());
    for &taxon in BTreeSet::from_iter(taxa) {
        let novelty = spectra.fit(&spectra.rows(|r| taxa[r] != taxon && folds[r] != 0), 0);
        let familiar = spectra.rows(|r| taxa[r] != taxon && folds[r] == 0);
        let novel = spectra.rows(|r| taxa[r] == taxon);
        flags.push(spectra.flagged(&novelty, &novel));
        let [familiar, novel] = [familiar, novel].map(|rows| spectra.distances(&novelty, &rows));
        aurocs.push(auroc(&familiar, &novel));
    }
    let (taxa, auroc, flags) = (aurocs.len(), mean(aurocs), mean(flags));
    println!("micromass, {taxa} taxa: AUROC {auroc:.4}, unseen flagged {flags:.3}");
    auroc
}

/// The share of all spectra flagged when their fold is left out. Every failed spot must be.
fn false_flags(spectra: &Spectra, folds: &[usize]) -> f64 {
    let failed = failed_spots(spectra.features.ncols());
    let flags = (0..5).map(|fold| {
        let novelty = spectra.fit(&spectra.rows(|row| folds[row] != fold), 0);
        assert_eq!(flagged(&novelty, failed.view()), 1.0);
        let rows = spectra.rows(|row| folds[row] == fold);
        spectra.flagged(&novelty, &rows) * rows.len() as f64
    });
    flags.sum::<f64>() / folds.len() as f64
}

#[test]
fn micromass_unseen_genera_and_species_lie_farther_than_familiar_spectra() {
    let Some((spectra, folds, genera)) = micromass() else {
        return;
    };
    let [genus, species] =
        [&genera, &spectra.labels].map(|taxa| mean_auroc(&spectra, &folds, taxa));
    assert!(genus >= 0.99 && species >= 0.73, "{genus} {species}");
}

#[test]
fn micromass_familiar_spectra_are_seldom_flagged() {
    let Some((spectra, folds, _)) = micromass() else {
        return;
    };
    let flags = false_flags(&spectra, &folds);
    println!("micromass: familiar flagged {flags:.3}");
    assert!(flags <= 0.08, "{flags}");
}

#[test]
fn mouse_profiles_are_seldom_flagged() {
    let Some((spectra, folds)) = mouse_sepsis() else {
        return;
    };
    let flags = false_flags(&spectra, &folds);
    println!("mouse_sepsis: familiar flagged {flags:.3}");
    assert!(flags <= 0.08, "{flags}");
}

#[test]
fn mrsa_drifts_between_its_files_but_seldom_between_random_splits() {
    let Some((spectra, training)) = mrsa() else {
        return;
    };
    let mut rows = spectra.rows(|_| true);
    let novelty = spectra.fit(&rows[..training], 0);
    let p = spectra.drift_p(&novelty, &rows[training..]);
    let flags = spectra.flagged(&novelty, &rows[training..]);
    println!("mrsa test.csv: drift p {p:.1e}, flagged {flags:.3}");
    assert!(p < 1e-6, "{p}");
    assert_eq!(flagged(&novelty, failed_spots(268).view()), 1.0);

    let (mut flags, mut alarms) = (Vec::new(), 0);
    for seed in 0..SPLITS {
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let novelty = spectra.fit(&rows[..training], seed);
        flags.push(spectra.flagged(&novelty, &rows[training..]));
        alarms += u32::from(spectra.drift_p(&novelty, &rows[training..]) < 0.05);
    }
    let flags = mean(flags);
    println!("mrsa, {SPLITS} random splits: flagged {flags:.3}, drift alarms {alarms}");
    // At a true rate of 5%, more than 3 alarms in 20 have a chance of 1.6%.
    assert!((0.04..0.06).contains(&flags) && alarms <= 3);
}

#[test]
fn micromass_spectra_cannot_be_read_back() {
    let Some((spectra, folds, _)) = micromass() else {
        return;
    };
    // From one fold, every class is small.
    for folds_used in [1, 3, 5] {
        let rows = spectra.rows(|row| folds[row] < folds_used);
        assert_shareable(&spectra.fit(&rows, 0), &spectra, &rows);
    }
}

/// Brings `novelty` to random draws of `count` of a site's rows, and scores the site's other rows.
fn assert_at_home(
    name: &str,
    spectra: &Spectra,
    novelty: &Novelty,
    mut rows: Vec<usize>,
    count: usize,
) {
    let before = spectra.flagged(novelty, &rows);
    assert!(spectra.drift_p(novelty, &rows) < 0.001);
    let (mut flags, mut failed, mut alarms) = (Vec::new(), Vec::new(), 0);
    for seed in 0..SPLITS {
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let site = spectra.for_site(novelty, &rows[..count], seed);
        flags.push(spectra.flagged(&site, &rows[count..]));
        alarms += u32::from(spectra.drift_p(&site, &rows[count..]) < 0.05);
        failed.push(flagged(&site, failed_spots(site.width()).view()));
    }
    let (flags, failed) = (mean(flags), mean(failed));
    println!(
        "{name}, {count} spectra: flagged {before:.3} before and {flags:.3} after, \
         drift alarms {alarms} of {SPLITS}, failed spots flagged {failed:.3}"
    );
    assert!(flags < 0.08 && alarms <= 3 && failed > if count < 20 { 0.5 } else { 0.8 });
}

#[test]
fn mrsas_test_file_becomes_familiar_as_a_site() {
    let Some((spectra, training)) = mrsa() else {
        return;
    };
    let novelty = spectra.fit(&spectra.rows(|row| row < training), 0);
    for count in [40, 400] {
        assert_at_home(
            "mrsa test.csv",
            &spectra,
            &novelty,
            spectra.rows(|row| row >= training),
            count,
        );
    }
}

#[test]
fn another_laboratorys_swabs_become_familiar_as_a_site() {
    let Some((spectra, labs)) = covid_swabs() else {
        return;
    };
    for (name, from, to) in [
        ("Argentina to Kazakhstan", 0, 2),
        ("Kazakhstan to Argentina", 2, 0),
    ] {
        let novelty = spectra.fit(&spectra.rows(|row| labs[row] == from), 0);
        for count in [12, 40, 120] {
            assert_at_home(
                name,
                &spectra,
                &novelty,
                spectra.rows(|row| labs[row] == to),
                count,
            );
        }
    }
}
