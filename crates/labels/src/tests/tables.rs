use super::*;
use crate::Intermediate;

/// A table with these labels, whose row `n` has the first feature `n + 1`.
fn table(labels: &str) -> Lab {
    let lab = Lab::new();
    let rows = labels
        .split('|')
        .zip(1..)
        .map(|(label, n)| format!("{n},0,0,\"{label}\"\n"));
    lab.write(
        "t.csv",
        format!("p1,p2,p3,result\n{}", rows.collect::<String>()),
    );
    lab
}

fn mapping(pairs: &[(&str, &str)]) -> LabelOptions {
    let map = pairs
        .iter()
        .map(|&(from, to)| (from.into(), to.into()))
        .collect();
    LabelOptions {
        map,
        ..labelled_by("result")
    }
}

#[test]
fn missing_labels_are_left_out_with_their_features() {
    let data = table("R||NA|-|R(1), S(1)|s|#N/A|MIX!E. coli")
        .load("t.csv", &labelled_by("Result"))
        .unwrap();
    assert_eq!(data.labels(), ["R", "S"]);
    assert_eq!(data.features().column(0).to_vec(), [1.0, 6.0]);
    assert_noted(&data.notes, "6 spectra with a missing label");
    assert_refused(
        table("|NA").load("t.csv", &labelled_by("result")),
        "no labelled spectrum is left",
    );
}

#[test]
fn the_user_must_say_what_intermediate_means() {
    let lab = table("R|I|S");
    assert_refused(lab.load("t.csv", &labelled_by("result")), "`intermediate`");
    use Intermediate::{Drop, Keep, Resistant, Susceptible};
    for (meaning, expected) in [
        (Resistant, "bad bad S"),
        (Susceptible, "bad S S"),
        (Drop, "bad S"),
        (Keep, "bad I S"),
    ] {
        let options = LabelOptions {
            intermediate: Some(meaning),
            ..mapping(&[("R", "bad")])
        };
        assert_eq!(
            lab.load("t.csv", &options).unwrap().labels(),
            strings(expected)
        );
    }
    assert_eq!(
        lab.load("t.csv", &mapping(&[("I", "R")])).unwrap().labels(),
        strings("R R S")
    );
    assert_eq!(
        table("I|II")
            .load("t.csv", &labelled_by("result"))
            .unwrap()
            .labels(),
        ["I", "II"]
    );
    let options = LabelOptions {
        intermediate: Some(Resistant),
        ..labelled_by("result")
    };
    let words = table("Intermediate|Intermediate|Resistant")
        .load("t.csv", &options)
        .unwrap();
    assert_eq!(words.labels(), ["Resistant"; 3]);
}

#[test]
fn a_stray_class_is_never_silent() {
    let once = table(&(["R|S"; 6].join("|") + "|TRM"));
    assert_noted(
        once.load("t.csv", &labelled_by("result")).unwrap().notes,
        "\"TRM\" (1)",
    );
    let lab = table(&["R|S|POS"; 6].join("|"));
    assert_noted(
        lab.load("t.csv", &labelled_by("result")).unwrap().notes,
        "\"POS\" (6)",
    );
    let data = lab
        .load("t.csv", &mapping(&[("pos", ""), ("TRM", "R")]))
        .unwrap();
    assert_eq!(data.len(), 12);
    assert_noted(&data.notes, "no label is \"TRM\"");
    let data = table("E. coli|e.  coli|E. coli|E. colli|1.0")
        .load("t.csv", &labelled_by("result"))
        .unwrap();
    assert_eq!(
        data.labels(),
        ["E. coli", "E. coli", "E. coli", "E. colli", "1"]
    );
    assert_noted(&data.notes, "\"E. colli\" (1)");
}

#[test]
fn named_columns_are_never_features_and_select_rows() {
    let lab = Lab::new();
    lab.write("t.csv", "id;a;b;y;mouse;fold;day\nq;1;0,5;1;7;0;02/01/1970\nr;2;0;0;7;1;13/01/1970\ns;3;0;1;8;1;01/02/1970\n");
    let options = LabelOptions {
        group: Some("mouse".into()),
        extra_columns: strings("fold"),
        filters: vec!["day<1970-02".parse().unwrap()],
        ..labelled_by("y")
    };
    let data = lab.load("t.csv", &options).unwrap();
    assert_eq!(data.features(), ndarray::array![[1.0, 0.5], [2.0, 0.0]]);
    assert_eq!(
        (data.groups(), data.column("FOLD").unwrap()),
        (&strings("7 7")[..], &strings("0 1")[..])
    );
    assert_eq!(data.dates("day").unwrap(), [1, 12]);
    assert_eq!(data.subset(&[0]).dates("day").unwrap(), [1]);
    let by_mouse = LabelOptions {
        sample: Some("mouse".into()),
        ..options
    };
    assert_refused(
        lab.load("t.csv", &by_mouse),
        "the sample \"7\" has two labels",
    );
}

#[test]
fn a_wrong_name_gets_the_nearest_right_one() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "p1,p2,p3,species,class\n1,0,0,E. coli,0\n0,1,0,S. aureus,1\n",
    );
    assert_refused(lab.load("t.csv", &LabelOptions::default()), "`label`");
    assert_refused(
        lab.load("t.csv", &labelled_by("clas")),
        "did you mean \"class\"?",
    );
    let species = LabelOptions {
        species: vec!["E coli".into()],
        ..labelled_by("class")
    };
    assert_refused(lab.load("t.csv", &species), "did you mean \"E. coli\"?");
    let filters = vec!["species=S. aureos".parse().unwrap()];
    assert_refused(
        lab.load(
            "t.csv",
            &LabelOptions {
                filters,
                ..labelled_by("class")
            },
        ),
        "did you mean \"S. aureus\"?",
    );
    assert_refused(
        Lab::with_spectra(&["a.txt"]).load("spectra", &labelled_by("class")),
        "`labels`",
    );
}

#[test]
fn later_tables_are_read_by_the_rules_of_the_model() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "p1,p2,p3,species,result\n1,0,0,a,R\n2,0,0,b,R\n3,0,0,A,I\n4,0,0,a,S\n",
    );
    let options = LabelOptions {
        species: strings("a"),
        intermediate: Some(Intermediate::Resistant),
        ..mapping(&[("S", "ok")])
    };
    let trained = lab.load("t.csv", &options).unwrap();
    assert_eq!(trained.labels(), strings("R R ok"));
    let again = |path| {
        let model = Some((trained.space(), &trained.rules));
        Labelled::load(
            &[path],
            &ReadOptions::default(),
            &LabelOptions::default(),
            model,
            &|_| (),
        )
        .unwrap()
    };
    assert_eq!(again(lab.path("t.csv")).features(), trained.features());
    let later = again(lab.write("u.csv", "result,p3,p2,p1\nI,0,0,1\nS,0,0,2\n"));
    assert_eq!(later.labels(), ["R", "ok"]);
    assert_noted(&later.notes, "no column \"species\"");
}

#[test]
fn one_result_is_one_class_in_any_spelling() {
    let labels = |cells| table(cells).load("t.csv", &labelled_by("result")).unwrap();
    assert_eq!(
        labels("Resistant|RESIST|r|Sensitive").labels(),
        strings("R R R S")
    );
    assert_eq!(
        labels("RESIST|SUSC|NOINTP|Resist|RESIST").labels(),
        strings("RESIST SUSC RESIST RESIST")
    );
    assert_eq!(labels("None|KPC|NA").labels(), ["None", "KPC"]);
    let later = labels("R|S")
        .spelled_as(&[strings("Resistant susceptible")])
        .unwrap();
    assert_eq!(later.labels(), ["Resistant", "susceptible"]);
}

#[test]
fn concentrations_are_pointed_out_and_cluster_numbers_are_not() {
    let is_noted = |cells| {
        let notes = table(cells)
            .load("t.csv", &labelled_by("result"))
            .unwrap()
            .notes;
        notes.concat().contains("MICs")
    };
    assert!(
        ["<=0.5|2|>16", "0,25|1|4", "≤8/4|16/4", "0.12|0.06"]
            .into_iter()
            .all(is_noted)
    );
    assert!(
        !["0|1", "1|2", "1|2|3|4", "ST8|ST16"]
            .into_iter()
            .any(is_noted)
    );
}

#[test]
fn a_result_beside_the_spectrum_is_no_feature() {
    let lab = Lab::new();
    lab.write(
        "t.csv",
        "MIC_24h,mic50,mz2410,mz3125,day1,vancomycin,result\n8,4,9,1,1,1,R\n1,1,1,9,2,0,S\n",
    );
    lab.write(
        "u.csv",
        "PSM,delta,oxa MIC,mic50,mic90,result\n9,1,8,4,8,R\n1,9,1,1,2,S\n",
    );
    let words = lab.load("u.csv", &labelled_by("result")).unwrap();
    assert_eq!(words.space().names(), ["PSM", "delta"]);
    let data = lab.load("t.csv", &labelled_by("result")).unwrap();
    assert_eq!(data.space().names(), ["mz2410", "mz3125"]);
    assert_noted(
        &data.notes,
        "not used as features: \"MIC_24h\", \"mic50\", \"day1\", \"vancomycin\"",
    );
}
