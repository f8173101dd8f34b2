use ferulic_given::Kind;
use ferulic_labels::Grouping;

use super::*;

#[test]
fn one_model_reads_alike_however_its_table_is_saved() {
    for table in [
        "id,y,p_R,p_S\na,R,0.8,0.2\nb,S,0.3,0.7\n",
        "id,y,S,R,uncertainty\na,R,0.2,0.8,0.5\nb,S,0.7,0.3,0.6\n",
        "Results of run 3;;;\n\nID;Y;P(resistant);fold\na;r;0,8;1\n\nb;Susceptible;0,3;2\n",
        ",y,prob_s,p_value\n0,R,0.2,0.01\n1,S,0.7,0.04\n",
        "y\tS_probability\nR\t0.2\nS\t0.7\n",
        "id,y,age,weight,probability\na,R,40,0.5,0.8\nb,S,51,1.5,0.3\n",
        "id,y,y_pred,lightgbm\na,R,1,0.8\nb,S,0,0.3\n",
        "id,y,p_y\na,R,0.8\nb,S,0.3\n",
        "id,y,.pred_S,.pred_R\na,R,0.2,0.8\nb,S,0.7,0.3\n",
    ] {
        assert_eq!(
            shown(Call::new("y").load(table)),
            "R S: 80 20|30 70",
            "{table}"
        );
    }
}

#[test]
fn probabilities_stay_exactly_as_they_are() {
    let table = "y,a,b,c\na,0.1,0.2,0.7\nb,0.33,0.33,0.33\nb,0.1,,0.9\n";
    let data = Call::new("y").load(table).unwrap();
    let p = data.dataset.probabilities().unwrap();
    assert_eq!(p.row(0).to_vec(), [0.1, 0.2, 0.7]);
    assert!((p.row(1).sum() - 1.0).abs() < 1e-15);
    assert_eq!((data.unusable, classes(&data)), (1, vec![strings("a b c")]));
    assert_noted(&data.notes, "left out 1 row without probabilities");
    let same = Call::new("y").load("y,p\nR,0.5\nR,0.5\nS,0.5\n").unwrap();
    let grouping = Grouping::of(&same.dataset);
    assert_eq!((grouping.codes(), grouping.note()), (&[0, 1, 2][..], None));
}

#[test]
fn a_lone_column_is_never_of_a_class_by_chance() {
    let lone = |heading: &str, labels: [&str; 2], classes: &str| {
        let call = Call::new("y")
            .with(|it| it.given.classes = Some(strings(classes)).filter(|it| !it.is_empty()));
        call.load(&format!(
            "y,{heading}\n{},0.8\n{},0.3\n",
            labels[0], labels[1]
        ))
    };
    assert_eq!(
        shown(lone("y_pred", ["1.0", "0.0"], "")),
        "0 1: 20 80|70 30"
    );
    assert_eq!(shown(lone("score", ["S", "S"], "")), "R S: 80 20|30 70");
    assert_eq!(
        shown(lone("p_cat", ["cat", "dog"], "")),
        "cat dog: 80 20|30 70"
    );
    assert_eq!(
        shown(lone("score", ["cat", "dog"], "dog cat")),
        "cat dog: 80 20|30 70"
    );
    assert_refused(
        lone("score", ["cat", "dog"], ""),
        "may be the probability of",
    );
    assert_refused(
        lone("score", ["cat", "cow"], "dog cat"),
        "no probabilities for the class \"cow\"",
    );
    assert_noted(
        lone("score", ["R", "S"], "R S").unwrap().notes,
        "head it p_S",
    );
    assert_refused(
        Call::new("y").load("y,score\na,0.1\nb,0.2\nc,0.3\n"),
        "only for two classes",
    );
    let two = "y,forest,boosted\nR,0.8,0.6\nS,0.3,0.1\n";
    assert_refused(Call::new("y").load(two), "the option `column`");
    let named = |name: &str| {
        Call::new("y")
            .with(|it| it.given.column = Some(name.into()))
            .load(two)
    };
    assert_eq!(shown(named("Boosted")), "R S: 60 40|10 90");
    assert_refused(named("bosted"), "did you mean");
}

#[test]
fn doubtful_scores_are_pointed_out() {
    let notes = |scores: [f64; 2]| {
        let rows = (0..20).map(|row| format!("{},{}\n", ["R", "S"][row % 2], scores[row % 2]));
        Call::new("y")
            .load(&format!("y,p\n{}", String::from_iter(rows)))
            .unwrap()
            .notes
    };
    assert_noted(notes([0.2, 0.7]), "look inverted");
    assert_noted(notes([1.0, 0.0]), "look like decisions");
    assert!(notes([0.7, 0.2]).is_empty());
}

#[test]
fn scores_that_are_not_probabilities_are_refused() {
    let load = |rows: &str| Call::new("y").load(&format!("y,p_R,p_S\n{rows}"));
    assert_refused(load("R,80,20\nS,30,70\n"), "percentages");
    assert_refused(load("R,2.5,-1\nS,-3,0.5\n"), "logits");
    assert_refused(
        load(&format!("{}S,0.5,0.7\n", "R,0.8,0.2\n".repeat(30))),
        "line 32",
    );
    assert_refused(
        Call::new("y").load("y,score\nR,2.5\nS,-1.5\n"),
        "the option `kind` logits",
    );
    assert_refused(
        Call::new("y").load("y,ward\nR,ICU\nS,A3\n"),
        "no probabilities",
    );
    assert_refused(Call::new("y").load("y,p\n"), "no samples");
    assert_refused(Call::new("y").load_files(&[]), "give a table");
    let votes = Call::new("y").with(|it| it.given.kind = Some(Kind::Labels));
    assert_refused(votes.load("y,p\nR,0.5\n"), "labels alone");
}

#[test]
fn rules_about_labels_apply_to_the_classes_of_columns() {
    let mapped = Call::new("y")
        .with(|it| it.options.map = vec![("1".into(), "R".into()), ("0".into(), "S".into())]);
    assert_eq!(
        shown(mapped.load("y,p_0,p_1\n1,0.2,0.8\n0,0.7,0.3\n")),
        "R S: 80 20|30 70"
    );
    let three = "y,p_S,p_I,p_R\nI,0.2,0.5,0.3\nS,0.7,0.2,0.1\n";
    assert_eq!(
        shown(Call::new("y").load(three)),
        "I R S: 50 30 20|20 10 70"
    );
    let merged = Call::new("y")
        .with(|it| it.options.intermediate = Some(ferulic_labels::Intermediate::Resistant));
    assert_eq!(shown(merged.load(three)), "R S: 80 20|30 70");
}

#[test]
fn a_model_remembers_how_its_table_was_read() {
    let call = Call::new("y").with(|it| {
        (it.given.column, it.given.kind) = (Some("margin".into()), Some(Kind::Logits));
        it.given.classes = Some(strings("dog cat"));
    });
    let model = call
        .load("y,margin,other\ncat,0,0.5\ndog,-9,0.25\n")
        .unwrap();
    let read = |table| {
        Call::new("")
            .read_for(&model, table)
            .map(|it| hundredths(it.probabilities.view()))
    };
    assert_eq!(
        read("id,other,Margin\na,0.5,0\nb,0.5,9\nc,0.5,\n").unwrap(),
        "50 50|100 0|. ."
    );
    assert_eq!(read("p_dog,p_cat\n0.1,0.9\n").unwrap(), "90 10");
    assert_refused(read("score\n0.1\n0.4\n"), "may be the probability of");
    assert_refused(
        read("p_dog,p_cat,p_cow\n0.1,0.8,0.1\n"),
        "the model's classes are",
    );
    let later = |table| Call::new("").load_for(&model, table);
    assert_eq!(shown(later("y,dog,cat\nCAT,0.1,0.9\n")), "cat dog: 90 10");
    assert_refused(
        later("y,dog,cat\ncow,0.1,0.9\n"),
        "none of the model's classes",
    );
}

#[test]
fn arrays_and_tables_without_headings_go_by_position() {
    let array = |call: &Call, width, values: &[f32]| {
        let path = call.write("p.npy", "");
        let mut writer =
            ferulic_tables::NpyWriter::new(std::fs::File::create(&path).unwrap(), width).unwrap();
        writer.write_rows(values).unwrap();
        writer.finish().unwrap();
        call.load_files(&[path])
    };
    let call = || Call::new("y").sheet("y\nR\nS\n");
    let named = || call().with(|it| it.given.classes = Some(strings("S R")));
    let (values, expected) = ([0.25, 0.75, 0.5, 0.5], "R S: 75 25|50 50");
    assert_eq!(shown(array(&named(), 2, &values)), expected);
    assert_eq!(shown(array(&call(), 1, &[0.75, 0.5])), expected);
    assert_eq!(shown(named().load("0.25,0.75\n0.5,0.5\n")), expected);
    assert_eq!(
        shown(named().load(",0,1\n0,0.25,0.75\n1,0.5,0.5\n")),
        expected
    );
    assert_refused(array(&call(), 2, &values), "the option `classes`");
    assert_refused(array(&named(), 2, &values[..2]), "make the counts agree");
    let beside = Call::new("y");
    beside.write("p.ids.csv", "id,y\nu,1\nv,0\n");
    assert_eq!(
        array(&beside, 2, &values).unwrap().dataset.ids(),
        ["u", "v"]
    );
}
