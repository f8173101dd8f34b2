//! Only one real raw file and one real sheet of DRIAMS are at hand; the trees here are built from them.

use std::fs;

use ferulic_shared_data::find;
use ferulic_spectra::Recipe;
use ferulic_tables::Sheet;

use super::*;
use crate::{DriamsStage, Intermediate};

const UUID: &str = "00000000-0000-0000-0000-000000000000";

fn antibiotic(name: &str) -> LabelOptions {
    LabelOptions {
        antibiotics: vec![name.into()],
        ..LabelOptions::default()
    }
}

fn binned(values: impl Iterator<Item = f32>) -> String {
    let rows = values
        .enumerate()
        .map(|(bin, value)| format!("{bin} {value}\n"));
    format!("bin_index binned_intensity\n{}", rows.collect::<String>())
}

/// Made-up sheets with the quirks of the real ones, and a binned file for each row.
fn made_up_site() -> Lab {
    let lab = Lab::new();
    let sheets = [
        (
            2017,
            format!(
                ",code,species,Cefuroxime,Cotrimoxazol,Cefuroxime\n0,{UUID}_MALDI1,E. coli,I,S,\n1,{UUID}_MALDI2,E. coli,,S,I\n2,c,E. coli,\"R(1), S(1)\",R,\n"
            ),
        ),
        (
            2018,
            "Unnamed: 0,code,species,Cefuroxime\n0,d,E. coli,S\n1,e,MIX!E. coli,R\n2,f,E. coli,-\n"
                .to_owned(),
        ),
    ];
    let mut bin = 0;
    for (year, sheet) in sheets {
        let sheet =
            Sheet::read(lab.write(&format!("DRIAMS-A/id/{year}/{year}_clean.csv"), sheet)).unwrap();
        for code in sheet.column("code").unwrap() {
            let values = (0..6000).map(|other| f32::from(other == bin));
            lab.write(
                &format!("DRIAMS-A/binned_6000/{year}/{code}.txt"),
                binned(values),
            );
            lab.write(
                &format!("DRIAMS-A/binned_6000/{year}/._{code}.txt"),
                [0, 5, 22, 7],
            );
            bin += 1;
        }
    }
    lab
}

#[test]
fn a_site_follows_the_published_rules() {
    let lab = made_up_site();
    let mut options = LabelOptions {
        species: vec!["E. coli".into()],
        extra_columns: strings("year site"),
        ..antibiotic("cefuroxime")
    };
    let data = lab.load("DRIAMS-A", &options).unwrap();
    assert_eq!(
        (data.labels(), first_bins(data.features())),
        (&strings("R R S")[..], vec![0, 1, 3])
    );
    assert_eq!(data.rules.intermediate, Some(Intermediate::Resistant));
    assert_eq!(data.column("year").unwrap(), ["2017", "2017", "2018"]);
    assert_eq!(data.column("site").unwrap(), ["DRIAMS-A"; 3]);
    assert!(data.samples()[0] != data.samples()[1] && data.groups()[0] == data.groups()[1]);
    assert_eq!(lab.load("", &options).unwrap().labels(), data.labels());

    let other_drug = lab.load("DRIAMS-A", &antibiotic("Cotrimoxazole")).unwrap();
    assert_eq!(other_drug.labels(), ["S", "S", "R"]);
    options.years = vec![2017];
    options.intermediate = Some(Intermediate::Susceptible);
    assert_eq!(lab.load("DRIAMS-A", &options).unwrap().labels(), ["S", "S"]);
}

#[test]
fn patients_come_from_the_second_sheet() {
    let lab = made_up_site();
    lab.write(
        "DRIAMS-A/id/2018/2018_strat.csv",
        "code,patient_no,workstation\ne,p1,Hygiene\nd,p2,Blood\n",
    );
    let options = LabelOptions {
        years: vec![2018],
        group: Some("patient_no".into()),
        filters: vec!["workstation!=Hygiene".parse().unwrap()],
        ..antibiotic("Cefuroxime")
    };
    assert_eq!(lab.load("DRIAMS-A", &options).unwrap().groups(), ["p2"]);
}

#[test]
fn what_a_site_lacks_is_named() {
    let lab = made_up_site();
    let usual = || antibiotic("Cefuroxime");
    assert_refused(
        lab.load("DRIAMS-A", &antibiotic("Cefuroxim")),
        "did you mean \"Cefuroxime\"?",
    );
    assert_refused(
        lab.load(
            "DRIAMS-A",
            &LabelOptions {
                years: vec![2015],
                ..usual()
            },
        ),
        "[2017, 2018]",
    );
    assert_refused(
        lab.load(
            "DRIAMS-A/binned_6000",
            &LabelOptions {
                years: vec![2018],
                ..usual()
            },
        ),
        "need a DRIAMS site",
    );
    assert_refused(
        lab.load(
            "DRIAMS-A",
            &LabelOptions {
                driams_stage: Some(DriamsStage::Raw),
                ..usual()
            },
        ),
        "absent",
    );
    let mut read = ReadOptions::default();
    read.recipe = Some(Recipe::resolve("maldiamrkit").unwrap());
    let options = LabelOptions {
        driams_stage: Some(DriamsStage::Binned),
        ..usual()
    };
    assert_refused(
        load_with(lab.path("DRIAMS-A"), &read, &options),
        "`driams_stage` raw",
    );
}

#[test]
fn the_real_sheet_and_file_give_the_same_data_at_every_stage() {
    let Some(folder) = find("data/formats/driams") else {
        return;
    };
    let lab = Lab::new();
    let sheet = lab.write(
        "DRIAMS-B/id/2018/2018_clean.csv",
        fs::read(folder.join("id_sheet_resaved.csv")).unwrap(),
    );
    let sheet = Sheet::read(sheet).unwrap();
    let [codes, species, results] =
        ["code", "species", "Ceftriaxone"].map(|name| sheet.column(name).unwrap());
    let with = |result| {
        (0..codes.len()).find(|&row| species[row] == "Escherichia coli" && results[row] == result)
    };
    let present = ["R", "S"].map(|result| codes[with(result).unwrap()]);
    let stage = |name: &str, contents: &[u8]| {
        for code in present {
            lab.write(&format!("DRIAMS-B/{name}/2018/{code}.txt"), contents);
        }
        let options = LabelOptions {
            species: vec!["Escherichia coli".into()],
            ..antibiotic("Ceftriaxone")
        };
        lab.load("DRIAMS-B", &options).unwrap()
    };

    // Each stage that is added is quicker than the last, and so becomes the default.
    let raw = stage("raw", &fs::read(folder.join("raw_spectrum.txt")).unwrap());
    let (first, second) = (present[0].min(present[1]), present[0] < present[1]);
    assert_eq!(
        (raw.ids()[0].as_str(), raw.labels()[0] == "R"),
        (first, second)
    );
    // Site B is reported to have 45 resistant and 168 susceptible isolates of this pair.
    assert_noted(
        &raw.notes,
        &format!("{} rows of the sheet have no spectrum", 45 + 168 - 2),
    );
    let features = raw.features().row(0).to_vec();
    let points = features
        .iter()
        .enumerate()
        .map(|(bin, value)| format!("{} {value}\n", 2001 + 3 * bin));
    let preprocessed = format!(
        "\"mass.spectra.\" \"intensity.spectra.\"\n{}",
        points.collect::<String>()
    );
    let preprocessed = stage("preprocessed", preprocessed.as_bytes());
    for data in [
        preprocessed,
        stage("binned_6000", binned(features.iter().copied()).as_bytes()),
    ] {
        assert_eq!((data.space(), data.labels()), (raw.space(), raw.labels()));
        assert!(
            (&data.features() - &raw.features())
                .iter()
                .all(|difference| difference.abs() < 1e-8)
        );
    }
}

#[test]
fn a_panel_takes_the_drugs_of_every_year() {
    let lab = made_up_site();
    let data = lab.load("DRIAMS-A", &panel()).unwrap();
    assert_eq!(shown(&data), ["Cefuroxime=RR.SR", "Cotrimoxazol=SSR.."]);
    let options = LabelOptions {
        antibiotics: strings("Cotrimoxazole Cefuroxime"),
        ..LabelOptions::default()
    };
    assert_eq!(
        shown(&lab.load("DRIAMS-A", &options).unwrap())[0],
        "Cotrimoxazole=SSR.."
    );
}
