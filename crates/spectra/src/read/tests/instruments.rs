//! Real files, against MALDIquant 1.22.

use ferulic_shared_data::find;

use super::*;

fn read(path: PathBuf) -> All {
    All::of(Reader::open(&[path], &ReadOptions::default())).unwrap()
}

#[test]
fn features_match_maldiquant() {
    let Some((formats, reference)) =
        find("data/formats").zip(find("reference/driams_features.csv"))
    else {
        return;
    };
    let reference = fs::read_to_string(reference).unwrap();
    assert_eq!(reference.lines().count(), 13);
    for line in reference.lines() {
        let (name, values) = line.split_once(',').unwrap();
        let expected: Vec<f32> = values
            .split(',')
            .map(|value| value.parse().unwrap())
            .collect();
        let found = &read(formats.join(name.trim_matches('"'))).features[0];
        assert_eq!(found.len(), expected.len());
        let worst = found
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs())
            .fold(0.0, f32::max);
        let relative = worst / expected.into_iter().fold(0.0, f32::max);
        assert!(relative <= 1e-5, "{name}: {relative}");
    }
}

#[test]
fn every_instrument_file_is_read() {
    let Some(formats) = find("data/formats") else {
        return;
    };
    let survey = survey(&[formats], &ReadOptions::default()).unwrap();
    assert_eq!(survey.unusable, []);
    let formats = [("Bruker flex", 10), ("mzML", 2), ("mzXML", 2), ("text", 3)];
    assert_eq!(
        survey.formats,
        formats.map(|(name, count)| (name.into(), count)).into()
    );
    assert_eq!(survey.passed_over.len(), 1);
    assert!(survey.passed_over[0].path.ends_with("id_sheet_resaved.csv"));
}

#[test]
fn each_instrument_gives_its_spot() {
    let Some(formats) = find("data/formats") else {
        return;
    };
    for (name, spot) in [
        ("bruker/rki/Burkholderia_contaminans", "H10"),
        ("driams/raw_spectrum.txt", "D8"),
        ("mzml/bruker_export.mzml", "G10"),
        ("mzml/low_mass_64bit.mzML", "J1"),
        ("mzxml/hpc_zeros_dropped.mzXML", "A20"),
    ] {
        assert_eq!(read(formats.join(name)).positions(), [spot], "{name}");
    }
}

#[test]
fn each_instrument_gives_its_plate_and_time() {
    let Some(formats) = find("data/formats") else {
        return;
    };
    for (name, run, acquired) in [
        (
            "bruker/autoflex/0_A1",
            Some("T_0209513_0020253_98"),
            Some("2010-05-19T12:09:50"),
        ),
        (
            "bruker/rki/Burkholderia_contaminans",
            Some("T_0209520_0020378_1"),
            Some("2006-11-03T15:19:27"),
        ),
        ("mzml/bruker_export.mzml", None, Some("2022-02-02T18:12:53")),
        ("text/flexanalysis.txt", None, None),
    ] {
        let own = read(formats.join(name)).rows.remove(0).identity;
        assert_eq!(
            (own.run.as_deref(), own.acquired.as_deref()),
            (run, acquired),
            "{name}"
        );
    }
}

#[test]
fn a_real_archive_has_the_ids_of_its_sheet() {
    let Some(folder) = find("data/bruker_species") else {
        return;
    };
    let all = read(folder.join("spectra.tar.gz"));
    let sheet = ferulic_tables::Sheet::read(folder.join("labels.csv")).unwrap();
    let (mut found, mut expected) = (all.ids(), sheet.column("id").unwrap());
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!((found, all.features.len()), (expected, 96));
}

#[test]
fn real_tables_have_their_published_shapes() {
    for (name, rows, width) in [
        ("data/micromass/spectra.csv", 571, 1300),
        ("data/mouse_sepsis/spectra.npy", 303, 6000),
        ("data/mrsa/test.csv", 1520, 268),
    ] {
        let Some(path) = find(name) else {
            return;
        };
        let all = read(path);
        assert_eq!(
            (all.features.len(), all.reader.space().width()),
            (rows, width)
        );
        assert!(all.reader.table().unwrap().id_column.is_none());
    }
}
