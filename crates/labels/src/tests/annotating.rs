use ferulic_spectra::{FeatureSpace, Reader};

use super::*;
use crate::{Annotator, LabelRules};

/// Each row's sample and species, and the notes.
fn annotate(
    path: PathBuf,
    space: &FeatureSpace,
    options: &LabelOptions,
) -> Result<(Vec<String>, Vec<String>)> {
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
    let species = annotator.annotate(&mut batch)?;
    let rows = batch.rows.into_iter().zip(species).map(|(row, species)| {
        let sample = row.identity.sample.unwrap_or(row.identity.id);
        format!("{sample}:{}", species.unwrap_or_default())
    });
    Ok((rows.collect(), annotator.finish()?))
}

#[test]
fn a_sheet_gives_samples_and_species() {
    let lab = Lab::with_spectra(&["a/x.txt", "a/y.txt", "b/x.txt", "c/x.txt", "d/x.txt"]);
    let space = Reader::open(&[lab.path("spectra")], &ReadOptions::default())
        .unwrap()
        .space()
        .clone();
    let options = lab.sheet("id,species\nb,S. aureus\na,e. coli\nc,\n");
    let (rows, notes) = annotate(lab.path("spectra"), &space, &options).unwrap();
    assert_eq!(
        rows,
        ["a:e. coli", "a:e. coli", "b:S. aureus", "c:", "d/x:"]
    );
    assert_noted(&notes, "no row in the sheet: \"d/x\"");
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
        "a,b,c,y,isolate,species\n1,0,0,1,5,K. oxytoca\n0,1,0,0,6,E. coli\n0,1,1,0,06,\n0,1,2,0,,\n",
    );
    let options = LabelOptions {
        sample: Some("isolate".into()),
        ..LabelOptions::default()
    };
    let (rows, _) = annotate(table, &FeatureSpace::unnamed(3), &options).unwrap();
    assert_eq!(rows, ["5:K. oxytoca", "6:E. coli", "6:", "id 3:"]);
}

#[test]
fn repeated_ids_and_unused_options_are_named() {
    let lab = Lab::new();
    let table = lab.write("t.csv", "id,p1,p2\nn1,1,0\nn2,0,1\nn1,1,1\n");
    let options = LabelOptions {
        group: Some("nosuch".into()),
        map: vec![("a".into(), "b".into())],
        ..LabelOptions::default()
    };
    let (_, notes) = annotate(table, &FeatureSpace::unnamed(2), &options).unwrap();
    assert_noted(
        &notes,
        "1 id stands twice or more, and such rows count as replicates of one sample: \"n1\"",
    );
    assert_noted(&notes, "the option `group`, the option `map`");
}
