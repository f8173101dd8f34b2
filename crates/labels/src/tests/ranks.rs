use super::*;
use crate::lineages;

const SHEET: &str = "id,name,family\na,Klebsiella oxytoca,\nb,Klebsiella oxytoca,Entero\nc,klebsiella_aerogenes,entero\nd,JNH.ZIJ,NA\n";

fn ranked(ranks: &str) -> LabelOptions {
    LabelOptions {
        ranks: strings(ranks),
        ..labels("name")
    }
}

#[test]
fn each_class_has_a_name_or_none_at_each_rank() {
    let lab = six_spectra();
    let data = with_sheet(&lab, SHEET, &ranked("name genus family"), None).unwrap();
    let (ranks, found) = lineages(&data, &data.rules).unwrap().unwrap();
    assert_eq!(ranks, ["name", "genus", "family"]);
    let expected = [
        ["JNH.ZIJ", "JNH", ""],
        ["Klebsiella oxytoca", "Klebsiella", "Entero"],
        ["klebsiella_aerogenes", "Klebsiella", "Entero"],
    ];
    assert_eq!(found, expected);
    assert_eq!(data.column("genus").unwrap()[3], "JNH");
    let later = with_sheet(
        &lab,
        "id,name\na,JNH.ZIJ\n",
        &LabelOptions::default(),
        Some(&data),
    );
    assert_eq!(later.unwrap().rules.ranks, ["genus", "family"]);
    assert!(lineages(&data, &Default::default()).unwrap().is_none());
}

#[test]
fn ranks_must_be_there_and_make_a_tree() {
    let read = |sheet: &str, ranks| with_sheet(&six_spectra(), sheet, &ranked(ranks), None);
    assert_refused(
        read(&format!("{SHEET}e,Klebsiella oxytoca,Other\n"), "family"),
        "two parents",
    );
    assert_refused(read(SHEET, "order"), "no column \"order\"");
    assert_refused(read(SHEET, "family family"), "named twice");
    assert_noted(
        read("id,name\na,E. coli\nb,E. faecalis\n", "genus")
            .unwrap()
            .notes,
        "one letter",
    );
    let own = read("id,name,Genus\na,E. coli,Escherichia\n", "genus").unwrap();
    assert_eq!(own.column("genus").unwrap(), ["Escherichia"]);
}
