use ferulic_shared_data::find;

use super::*;
use crate::{Annotator, Grouping, Intermediate, LabelRules};

const WIDE: &str = "id,species,cip,Gen,col,side,age\na,x,R,resistant,S,L,40\nb,x,s,,S,R,51\nc,y,I,Sensitive,,R,62\nd,y,-,NA,,L,73\ne,y,,I,s,R,84\n";

fn read(contents: &str, options: &LabelOptions) -> Result<Labelled> {
    with_sheet(&six_spectra(), contents, options, None)
}

#[test]
fn a_panel_takes_every_column_of_results_and_spells_them_alike() {
    let data = read(WIDE, &panel()).unwrap();
    assert_eq!(shown(&data), ["cip=RSR.", "Gen=R.SR", "col=SS.S"]);
    assert!(data.targets().iter().all(|it| it.classes() == ["R", "S"]));
    assert_eq!(data.subset(&[1]).targets()[0].classes(), ["R", "S"]);
    assert_eq!(data.rules.targets, ["cip", "Gen", "col"]);
    assert!(data.rules.is_panel() && data.rules.label.is_none());
    assert_noted(&data.notes, "I counts as R, in 2 results");
    assert_noted(&data.notes, "1 spectrum with a missing label: \"d\"");
    let stored = serde_json::to_string(&data.rules).unwrap();
    assert_eq!(
        serde_json::from_str::<LabelRules>(&stored).unwrap(),
        data.rules
    );

    let named = read(WIDE, &labels("col cip CIP")).unwrap();
    assert_eq!(shown(&named), ["col=SS.S", "cip=RSR."]);
    let grouped = LabelOptions {
        group: Some("col".into()),
        ..panel()
    };
    assert_eq!(read(WIDE, &grouped).unwrap().rules.targets, ["cip", "Gen"]);
    assert_refused(read("id,age\na,3\n", &panel()), "no column of S, I and R");
    assert_refused(read(WIDE, &labels("cip cipp")), "did you mean \"cip\"");
}

#[test]
fn intermediate_means_what_the_user_says() {
    let with = |meaning| {
        let options = LabelOptions {
            intermediate: Some(meaning),
            ..labels("cip col")
        };
        read(WIDE, &options).unwrap()
    };
    assert_eq!(shown(&with(Intermediate::Susceptible))[0], "cip=RSS.");
    assert_eq!(shown(&with(Intermediate::Drop))[0], "cip=RS.");
    let kept = with(Intermediate::Keep);
    assert_eq!(kept.targets()[0].classes(), ["I", "R", "S"]);
    assert_eq!(kept.targets()[1].classes(), ["R", "S"]);
    assert!(!kept.notes.iter().any(|note| note.contains("counts as R")));
}

#[test]
fn other_labels_among_results_are_missing_until_they_are_mapped() {
    let sheet = "id,fep,cip\na,S,S\nb,SDD,R\nc,R,S\nd,S,S\n";
    let data = read(sheet, &labels("fep cip")).unwrap();
    assert_eq!(shown(&data)[0], "fep=S.RS");
    assert_noted(&data.notes, "\"fep: SDD\"");
    assert_noted(
        read(sheet, &panel()).unwrap().notes,
        "many other labels among S and R: \"fep\"",
    );
    let mapped = LabelOptions {
        map: vec![("SDD".into(), "I".into())],
        ..panel()
    };
    assert_eq!(shown(&read(sheet, &mapped).unwrap())[0], "fep=SRRS");
}

#[test]
fn a_target_that_cannot_be_learned_is_left_out_with_its_rows() {
    let sheet = "id,x,one,none\na,0,1,\nb,,1,\nc,1.0,1,\nz,1,0,R\n";
    let data = read(sheet, &labels("x one none")).unwrap();
    assert_eq!(shown(&data), ["x=01"]);
    assert_eq!(data.features().column(0).to_vec(), [1.0, 3.0]);
    assert_noted(&data.notes, "a single class: \"one\"");
    assert_noted(&data.notes, "no spectrum has a label: \"none\"");
    assert!(data.rules.is_panel());
}

#[test]
fn replicates_share_their_labels_and_must_not_differ() {
    let options = LabelOptions {
        sample: Some("isolate".into()),
        ..panel()
    };
    let sheet = "id,isolate,cip,gen\na,1,,S\nb,1,R,\nc,1,,S\nd,2,S,\n";
    assert_eq!(
        shown(&read(sheet, &options).unwrap()),
        ["cip=RRRS", "gen=SSS."]
    );
    assert_refused(
        read(&sheet.replace("c,1,,S", "c,1,S,S"), &options),
        "two labels of \"cip\"",
    );
    assert_eq!(
        shown(&read("id,cip,gen\na,R,\na,,S\n", &panel()).unwrap()),
        ["cip=R", "gen=S"]
    );
}

#[test]
fn a_model_s_rules_give_its_targets_in_its_order() {
    let lab = six_spectra();
    let model = with_sheet(&lab, WIDE, &panel(), None).unwrap();
    let later = |sheet, options: &LabelOptions| with_sheet(&lab, sheet, options, Some(&model));
    for options in [LabelOptions::default(), panel(), labels("cip Gen col")] {
        let data = later("id,new,COL,Cip\na,R,I,S\nb,R,,\n", &options).unwrap();
        assert_eq!(shown(&data), ["cip=S", "Gen=.", "col=R"]);
        assert_noted(&data.notes, "no label here: \"Gen\"");
        let data = data.spelled_as(&vec![strings("R S"); 3]).unwrap();
        assert_eq!(data.targets()[1].classes(), ["R", "S"]);
    }
    assert_refused(
        later("id,new\na,R\n", &LabelOptions::default()),
        "none of the model's targets",
    );
    assert_refused(
        later("id,new,cip\na,R,S\n", &labels("new")),
        "no target \"new\"",
    );
    let single = with_sheet(&lab, WIDE, &labels("col"), None).unwrap();
    assert_refused(
        with_sheet(&lab, WIDE, &panel(), Some(&single)),
        "has one target",
    );
}

#[test]
fn results_in_a_table_of_spectra_never_become_features() {
    let lab = Lab::new();
    let rows = (0..70).map(|row| {
        let (rare, common) = (if row > 66 { "R" } else { "-" }, ["S", "R"][row % 2]);
        format!("s{row},{},1,{common},{rare},{}\n", row + 1, row % 2)
    });
    lab.write(
        "t.csv",
        format!("id,height,area,cip,col,toxin\n{}", String::from_iter(rows)),
    );
    let data = lab
        .load(
            "t.csv",
            &LabelOptions {
                labels: strings("toxin"),
                ..panel()
            },
        )
        .unwrap();
    assert_eq!(data.rules.targets, ["toxin", "cip", "col"]);
    assert_eq!(data.space().names(), ["height", "area"]);
    let model = Some((data.space(), &data.rules));
    let (read, options) = Default::default();
    let again = Labelled::load(&[lab.path("t.csv")], &read, &options, model, &|_| ()).unwrap();
    assert_eq!(again.targets(), data.targets());
}

#[test]
fn the_species_is_the_first_target_and_is_given_to_new_spectra() {
    let lab = six_spectra();
    let options = LabelOptions {
        by_species: Some("species".into()),
        ..labels("cip")
    };
    let model = with_sheet(&lab, WIDE, &options, None).unwrap();
    assert_eq!(shown(&model), ["species=xxyyy", "cip=RSR.."]);
    assert_eq!(model.rules.tests(), ["cip"]);
    let later = with_sheet(
        &lab,
        "id,cip\na,R\n",
        &LabelOptions::default(),
        Some(&model),
    );
    assert_eq!(shown(&later.unwrap()), ["species=.", "cip=R"]);

    let species = |sheet: Option<&str>| {
        let options = LabelOptions {
            sheet: sheet.map(|contents| lab.write("new.csv", contents)),
            ..LabelOptions::default()
        };
        let mut annotator = Annotator::new(&options, &model.rules)?;
        let mut reader =
            annotator.open(&[lab.path("t.csv")], model.space(), &ReadOptions::default())?;
        let found = annotator.annotate(&mut reader.next().unwrap()?)?;
        Ok::<_, crate::Error>(String::from_iter(
            found.iter().map(|it| it.as_deref().unwrap_or(".")),
        ))
    };
    assert_eq!(
        species(Some("id,Species\na,\na,y\nb,z\nc,no peaks found\n")).unwrap(),
        "yz...."
    );
    assert_eq!(species(Some("id,ward\na,ICU\n")).unwrap(), "......");
    assert_eq!(species(None).unwrap(), "......");
    assert_refused(species(Some("id,species\na,x\na,y\n")), "stands twice");

    let one = read("id,species,cip\na,x,R\nb,x,S\n", &options).unwrap();
    assert!(one.rules.by_species.is_none() && one.rules.targets == ["cip"]);
}

#[test]
fn identical_spectra_conflict_only_where_both_have_a_label() {
    let lab = Lab::new();
    let row = |id, first: u32, labels| {
        let peaks = (first..first + 12).map(|peak| format!("{peak},"));
        format!("{id},{}{labels}\n", String::from_iter(peaks))
    };
    let heads = String::from_iter((0..12).map(|peak| format!("mz{peak},")));
    let rows = [
        row("a", 1, "R,"),
        row("b", 1, ",S"),
        row("c", 9, "S,S"),
        row("d", 9, "S,R"),
    ];
    lab.write("t.csv", format!("id,{heads}cip,gen\n{}", rows.concat()));
    let data = lab.load("t.csv", &panel()).unwrap();
    assert_noted(
        &data.notes,
        "1 pair of identical spectra has different labels: \"c and d\"",
    );
    assert_eq!(Grouping::of(&data).codes(), [0, 0, 1, 1]);
}

#[test]
fn real_panels_load() {
    let (Some(drugs), Some(mixtures)) = (find("data/pseudomonas_panel"), find("data/mixtures"))
    else {
        return;
    };
    let of = |folder: &PathBuf, options| {
        let sheet = Some(folder.join("labels.csv"));
        load(
            folder.join("spectra.csv.gz"),
            &LabelOptions { sheet, ..options },
        )
        .unwrap()
    };
    let data = of(&drugs, panel());
    assert_eq!((data.len(), data.targets().len()), (30, 11));
    let data = of(&mixtures, labels("e_coli s_aureus v_mimicus"));
    assert_eq!(
        (data.len(), data.targets()[2].classes()),
        (582, &strings("0 1")[..])
    );
    let groups = Grouping::of(&data);
    for (row, &code) in groups.codes().iter().enumerate() {
        let first = groups.codes().iter().position(|&it| it == code).unwrap();
        assert!(
            data.targets()
                .iter()
                .all(|it| it.label(row) == it.label(first))
        );
    }
    assert!(groups.warning().is_some());
}

#[test]
fn a_numeral_is_not_intermediate() {
    let sheet = "id,cip,stage\na,I,I\nb,I,II\nc,I,I\n";
    assert_eq!(shown(&read(sheet, &panel()).unwrap()), ["cip=RRR"]);
    let data = read(sheet, &labels("cip stage")).unwrap();
    assert_eq!(data.targets()[1].classes(), ["I", "II"]);
}
