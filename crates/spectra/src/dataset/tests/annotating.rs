use super::*;
use crate::{Annotator, Batch, FeatureSpace, LabelRules, Reader};

fn annotate(
    path: PathBuf,
    space: &FeatureSpace,
    options: &LabelOptions,
) -> Result<(Batch, Vec<String>)> {
    let rules = LabelRules {
        label: Some("y".into()),
        species: vec!["E. coli".into()],
        ..LabelRules::default()
    };
    let mut annotator = Annotator::new(options, &rules)?;
    let mut batch = annotator
        .open(&[path], space, &ReadOptions::default())?
        .next()
        .unwrap()?;
    annotator.annotate(&mut batch)?;
    Ok((batch, annotator.finish()?))
}

fn summary(batch: &Batch) -> Vec<(&str, Option<&str>)> {
    batch
        .rows
        .iter()
        .map(|row| (row.status.name(), row.identity.sample.as_deref()))
        .collect()
}

#[test]
fn a_sheet_gives_samples_and_marks_other_species() {
    let lab = Lab::with_spectra(&["a/x.txt", "a/y.txt", "b/x.txt", "c/x.txt", "d/x.txt"]);
    let space = Reader::open(&[lab.path("spectra")], &ReadOptions::default())
        .unwrap()
        .space()
        .clone();
    let options = lab.sheet("id,species\nb,S. aureus\na,e. coli\nc,\n");
    let (batch, notes) = annotate(lab.path("spectra"), &space, &options).unwrap();
    let expected = [
        ("ok", Some("a")),
        ("ok", Some("a")),
        ("not applicable", Some("b")),
        ("ok", Some("c")),
        ("ok", None),
    ];
    assert_eq!(summary(&batch), expected);
    assert_eq!(first_bins(batch.features.view()), [0, 1, 3, 4]);
    assert_noted(&notes, "no row in the sheet: \"d/x\"");
    assert_noted(&notes, "2 spectra were scored with no species known");
    assert_refused(
        annotate(lab.path("spectra"), &space, &lab.sheet("id,species\nz,x\n")),
        "no row of",
    );
}

#[test]
fn a_table_gives_its_own() {
    let lab = Lab::new();
    let table = lab.write(
        "t.csv",
        "a,b,c,y,isolate,species\n1,0,0,1,5,K. oxytoca\n0,1,0,0,6,E. coli\n",
    );
    let options = LabelOptions {
        sample: Some("isolate".into()),
        ..LabelOptions::default()
    };
    let (batch, _) = annotate(table, &FeatureSpace::unnamed(3), &options).unwrap();
    assert_eq!(
        summary(&batch),
        [("not applicable", Some("5")), ("ok", Some("6"))]
    );
    assert_eq!(batch.features, ndarray::array![[0.0, 1.0, 0.0]]);
}
