use super::*;
use crate::{Intermediate, LabelRules};

const TABLE: &str = "antibiotic,species,susceptible,resistant,method\nCipro,,0.25,0.5,\nAmox-Clav,,8,8,MIC\nPen,,0.06,0.125,mic\nOxa,,22,19,disk\nGen,,2,2,\nGen,Pseudomonas spp.,4,4,\nGen,Escherichia coli,1,1,\n";

fn read(table: &str, sheet: &str, options: LabelOptions) -> Result<Labelled> {
    let lab = six_spectra();
    let breakpoints = Some(lab.write("breakpoints.csv", table));
    with_sheet(
        &lab,
        sheet,
        &LabelOptions {
            breakpoints,
            ..options
        },
        None,
    )
}

/// The results of up to six `cells` of one drug, with a dot for a missing one.
fn results(drug: &str, cells: &str, intermediate: Intermediate) -> String {
    let rows = cells
        .split('|')
        .zip('a'..)
        .map(|(cell, id)| format!("{id};{cell};S\n"));
    let options = LabelOptions {
        labels: vec![drug.into(), "other".into()],
        intermediate: Some(intermediate),
        ..LabelOptions::default()
    };
    let data = read(
        TABLE,
        &format!("id;{drug};other\n{}", String::from_iter(rows)),
        options,
    );
    shown(&data.unwrap())[0][drug.len() + 1..].to_owned()
}

#[test]
fn measurements_are_read_as_laboratories_write_them() {
    for (drug, cells, expected) in [
        ("cipro", "0.25|0,5|0.38|1|r|0.125 mg/L", "SIIRRS"),
        ("cipro", "2.5E-01|<=6e-2|3.2E+01 mg/L", "SSR"),
        ("CIPRO", "<=0.25|≤0,25|< 0.25|>0.5|>=1|≥ 32", "SSSRRR"),
        (
            "Cipro MIC",
            ">0.25|<=0.5|>=0.5|<=1|=<0.06|<=1 (S)",
            "....SS",
        ),
        (
            "amox/clav",
            "8/4|16/2|>8/4|<=2/1|04/08/2024|4-Aug",
            "SRRS..",
        ),
        ("Pen", "0.064|0.0625|0.12|0.13|>0.12|0", "SSIIR."),
        ("oxa_zone", "22|21|19|18 mm|>=30|<=6", "SIIRSR"),
    ] {
        assert_eq!(results(drug, cells, Intermediate::Keep), expected, "{drug}");
    }
}

#[test]
fn a_censored_value_counts_if_all_its_categories_mean_the_same() {
    let with = |meaning| results("Cipro", ">0.25|<=0.5|<=1|1", meaning);
    assert_eq!(with(Intermediate::Resistant), "R..R");
    assert_eq!(with(Intermediate::Susceptible), ".S.R");
    assert_eq!(with(Intermediate::Drop), "...R");
    let data = read(
        TABLE,
        "id,Cipro\na,<=1\nb,<=1\nc,4\nd,0.1\ne,oops\n",
        labels("Cipro"),
    )
    .unwrap();
    assert_eq!(
        (data.labels(), data.rules.is_panel()),
        (&strings("R S")[..], false)
    );
    assert_noted(&data.notes, "2 censored values are missing");
    assert_noted(&data.notes, "\"Cipro: oops\"");
    assert_refused(
        read(TABLE, "id,Cipro\na,0.5\nb,4\n", labels("Cipro")),
        "has I among S and R",
    );
}

#[test]
fn the_closest_rule_for_a_species_applies() {
    let sheet = "id,species,drug,result\na,E. coli,gen,2\nb,Pseudomonas aeruginosa,gen,4\nc,K. oxytoca,gen,2\nd,,gen,4\n";
    assert_eq!(shown(&read(TABLE, sheet, long()).unwrap()), ["gen=RSSR"]);
    assert_refused(
        read(TABLE, "id,Gen\na,2\n", labels("Gen")),
        "depend on the species",
    );
    let own = "antibiotic,species,susceptible,resistant\ngen,Escherichia coli,1,1\n";
    assert_noted(
        read(own, sheet, long()).unwrap().notes,
        "\"gen in K. oxytoca\"",
    );
    assert_noted(
        read(own, "id,gen\na,2\n", labels("gen")).unwrap().notes,
        "apply to every row",
    );
    assert_refused(
        read(own, "id,species,gen\na,x,2\n", labels("gen")),
        "no rule for it is of",
    );
}

#[test]
fn the_method_is_never_guessed() {
    let both = format!("{TABLE}Cipro,,25,22,disk\n");
    let sheet = "id,drug,result,method\na,Cipro,32,Etest\nb,Cipro,32,Disc\nc,Cipro,32 mm,\n";
    assert_eq!(shown(&read(&both, sheet, long()).unwrap()), ["Cipro=RSS"]);
    assert_eq!(shown(&read(TABLE, sheet, long()).unwrap()), ["Cipro=R"]);
    assert_refused(
        read(&both, "id,Cipro\na,32\n", labels("Cipro")),
        "may be either",
    );
}

#[test]
fn numbers_need_a_rule() {
    let sheet = "id,Cipro,Mero,toxin,age\na,4,<=0.5,0,41\nb,0.1,8,1,77\n";
    assert_refused(
        read(TABLE, sheet, labels("Cipro Mero")),
        "\"Mero\" has measurements",
    );
    let data = read(
        TABLE,
        sheet,
        LabelOptions {
            labels: strings("toxin"),
            ..panel()
        },
    )
    .unwrap();
    assert_eq!(shown(&data), ["toxin=01", "Cipro=RS"]);
    assert_noted(&data.notes, "no rule for them: \"Mero\"");
    let tests = "id,drug,result\na,Cipro,4\na,Mero,4\n";
    assert_refused(read(TABLE, tests, long()), "no rule for it");
    let data = read(
        TABLE,
        tests,
        LabelOptions {
            panel: true,
            ..long()
        },
    )
    .unwrap();
    assert_noted(&data.notes, "no rule among the breakpoints: \"Mero\"");
}

#[test]
fn a_bad_rule_is_named() {
    for (row, words) in [
        ("X,,4,2,", "is above that for R"),
        ("X,,18,22,disk", "is below that for R"),
        (
            "X,,IE,2,",
            "\"IE\" in column \"susceptible\" is not a number",
        ),
        ("X,,1,>=4,", "another sign"),
        ("X,,0,2,", "not above 0"),
        (",,1,2,", "no name"),
        ("X,,1,2,guess", "neither mic nor disk"),
        ("cipro,,1,2,", "line 2 gives other limits"),
    ] {
        let read = || read(&format!("{TABLE}{row}\n"), "id,Cipro\na,4\n", panel());
        assert_refused(read(), words);
        assert_refused(read(), "breakpoints.csv, line 9");
    }
    let typed = "EUCAST v14;;\n\nAntibiotic;Susceptible;Resistant\ncipro;≤0,25;>0,5\n";
    assert_eq!(
        shown(&read(typed, "id,Cipro\na,4\n", panel()).unwrap()),
        ["Cipro=R"]
    );
}

#[test]
fn a_model_keeps_its_breakpoints_and_measurements_are_no_features() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "id,height,area,Cipro,Oxa\na,1,2,4,30\nb,2,1,0.25,6\n",
    );
    let breakpoints = Some(lab.write("breakpoints.csv", TABLE));
    let mut model = lab
        .load(
            "t.csv",
            &LabelOptions {
                breakpoints,
                ..panel()
            },
        )
        .unwrap();
    assert_eq!(
        (shown(&model), model.space().width()),
        (strings("Cipro=RS Oxa=SR"), 2)
    );
    let stored = serde_json::to_string(&model.rules).unwrap();
    model.rules = serde_json::from_str(&stored).unwrap();
    let later = with_sheet(
        &lab,
        "id,oxa\na,12\n",
        &LabelOptions::default(),
        Some(&model),
    );
    assert_eq!(shown(&later.unwrap()), ["Cipro=.", "Oxa=R"]);
    let damaged: LabelRules = serde_json::from_str(&stored.replace("0.25", "9.0")).unwrap();
    assert!(damaged.validate().is_err());
}
