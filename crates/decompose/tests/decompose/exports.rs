//! Tables laid out as the common cell-type annotators export them.

use ferulic_decompose::Kind;

use crate::files::Case;

const SCANVI: &str = ",B,NK_CD56bright\nc1,0.9,0.1\nc2,0.2,0.8\nc3,0.6,0.4\n";
const SEURAT: &str = r#""","predicted.id","prediction.score.NK_CD56bright","prediction.score.B","prediction.score.max"
"c2","NK_CD56bright",0.8,0.2,0.8
"c1","B",0.1,0.9,0.9
"c3","B",0.4,0.6,0.6
"#;
const AZIMUTH: &str =
    "\"\",\"c3\",\"c1\",\"c2\"\n\"B\",0.6,0.9,0.2\n\"NK-CD56bright\",0.4,0.1,0.8\n";
const AZIMUTH_METADATA: &str = "cell\tpredicted.l2\tpredicted.l2.score\tmapping.score\n\
    c1\tB\t0.9\t0.1\nc2\tB\t0.8\t0.2\nc3\tB\t0.6\t0.4\n";
const CELLTYPIST: &str = ",B,NK_CD56bright\nc1,0.03,0.01\nc2,0.9,0.9\nc3,0.6,0.2\n";
const SINGLER: &str = ",scores.B,scores.NK_CD56bright,labels,delta.next,pruned.labels\n\
    c1,0.51,0.49,NK_CD56bright,0.02,NA\nc2,0.3,0.7,NK_CD56bright,0.4,NK_CD56bright\nc3,0.6,0.4,B,0.2,B\n";

#[test]
fn seurat_columns_are_chosen_by_prefix() {
    let expected = Case::of(&[SCANVI, SCANVI]).run().csv;
    assert_eq!(Case::of(&[SCANVI, SEURAT]).run().csv, expected);

    let mut case = Case::of(&[
        SCANVI,
        "id,umis,p_B,p_NK_CD56bright\nc1,900,0.9,0.1\nc2,80,0.2,0.8\nc3,7,0.6,0.4\n",
    ]);
    case.assert_refused(&["without \"umis\"", "the option `prefix`"]);
    case.files
        .iter_mut()
        .for_each(|file| file.options.prefix = Some("p_".into()));
    assert_eq!(case.run().csv, expected);
}

#[test]
fn azimuth_is_transposed_on_request_and_its_near_match_suggested() {
    let mut case = Case::of(&[SCANVI, AZIMUTH]);
    case.assert_refused(&["m1.csv", "use the option `transpose`"]);
    case.files[1].options.transposed = true;
    case.assert_refused(&[
        "m0.csv",
        "m1.csv",
        "the option `map` \"NK-CD56bright=NK_CD56bright\"",
    ]);
    case.files[1]
        .options
        .label_map
        .push(("NK-CD56bright".into(), "NK_CD56bright".into()));
    assert_eq!(case.run().csv, Case::of(&[SCANVI, SCANVI]).run().csv);
}

#[test]
fn a_top_score_is_never_taken_for_a_two_class_probability() {
    let mut case = Case::of(&[SCANVI, AZIMUTH_METADATA]);
    case.assert_refused(&["only the score of the top label"]);
    case.files[1].options.column = Some("predicted.l2.score".into());
    case.assert_refused(&["only the score of the top label"]);
    (case.files[1].options.column, case.files[1].options.kind) = (None, Some(Kind::Labels));
    case.run().assert_column("vote_share", &[1.0, 0.5, 1.0]);

    Case::of(&[SCANVI, "id,score\nc1,0.9\nc2,0.8\nc3,0.6\n"])
        .assert_refused(&["a top score alone"]);
}

#[test]
fn one_vs_rest_scores_are_normalised_flagged_and_their_sum_kept() {
    let mut case = Case::of(&[SCANVI, CELLTYPIST]);
    case.assert_refused(&["m1.csv", "the option `kind` one-vs-rest"]);
    case.files[1].options.kind = Some(Kind::OneVsRest);
    let found = case.run();
    found.assert_column("p_B", &[0.825, 0.35, 0.675]);
    found.assert_column("sum_m1", &[0.04, 1.8, 0.8]);
    assert_eq!(found.texts("flags"), ["none_fits", "several_fit", ""]);
}

#[test]
fn singler_scores_are_refused_and_its_labels_only_vote() {
    let mut case = Case::of(&[SCANVI, SEURAT, SINGLER]);
    for kind in [None, Some(Kind::OneVsRest), Some(Kind::Logits)] {
        case.files[2].options.kind = kind;
        case.assert_refused(&["correlations", "the option `kind` labels"]);
    }
    case.files[2].options.kind = Some(Kind::Labels);
    let found = case.run();
    found.assert_column("p_B", &[0.9, 0.2, 0.6]);
    found.assert_column("between", &[0.0; 3]);
    found.assert_column("vote_share", &[2.0 / 3.0, 1.0, 1.0]);
    let singler = &found.summary.members[2];
    assert_eq!(
        (singler.agreement, singler.mean_entropy),
        (Some(2.0 / 3.0), None)
    );

    // A pruned label is an abstention.
    case.files[2].options.column = Some("pruned.labels".into());
    case.run().assert_column("vote_share", &[1.0; 3]);
}

#[test]
fn a_vote_for_an_unknown_label_is_refused() {
    let mut case = Case::of(&[SCANVI, "id,type\nc1,B\nc2,NK.CD56bright\nc3,B\n"]);
    case.files[1].options.kind = Some(Kind::Labels);
    case.assert_refused(&["lacks \"NK.CD56bright\"", "NK_CD56bright"]);
    case.files[0] = case.files[1].clone();
    case.assert_refused(&["labels alone have no entropy"]);
}

#[test]
fn other_numbers_are_refused_with_a_guess() {
    for (rows, guess) in [
        ("90,10\n20,80\n", "percentages"),
        ("-0.105,-2.303\n-0.693,-0.693\n", "log-probabilities"),
        ("2.5,-1.5\n-3.5,0.5\n", "look like logits"),
        ("0.5,-0.1\n0.3,0.2\n", "look like correlations"),
        ("7,3\n2,8\n", "counts"),
    ] {
        let table = format!("x,y\n{rows}");
        Case::of(&[&table, &table]).assert_refused(&["2 of 2 rows", guess]);
    }
}

#[test]
fn logits_go_through_a_softmax() {
    let mut case = Case::of(&["x,y\n1000,1000\n0,-inf\n", "z\n-1.0986122886681098\n-800\n"]);
    case.files
        .iter_mut()
        .for_each(|file| file.options.kind = Some(Kind::Logits));
    case.files[1].options.column = Some("z".into());
    case.options.classes = Some(vec!["x".into(), "y".into()]);
    case.run().assert_column("p_x", &[0.625, 1.0]);
}

#[test]
fn a_refusal_mentions_a_label_whose_column_is_empty() {
    let table = "x,y,z\n0.5,,0.2\n0.1,,0.3\n";
    Case::of(&[table, table]).assert_refused(&["2 of 2 rows", "passed over: \"y\""]);
}
