use super::*;

const LONG: &str =
    "id,species,drug,y,probability\na,x,Gen,S,0.1\na,x,Cip,R,0.8\nb,y,cip,I,0.6\nc,y,Gen,,0.5\n";
const WIDE: &str = "id,Cip,Gen,p_cip,p_Gen_S,p_Gen_R\na,R,S,0.8,0.9,0.1\nb,R,,0.6,,\n";
const EXPECTED: &str = "R S, R S: 80 20 10 90|60 40 . .";

fn panel() -> Call {
    Call::new("").with(|call| call.options.panel = true)
}

#[test]
fn long_and_wide_tables_and_sheets_give_the_same_panel() {
    let (wide_sheet, long_sheet) = (
        "id,Cip,Gen\na,R,S\nb,R,\n",
        "id,drug,y\na,Gen,S\na,Cip,R\nb,Cip,R\n",
    );
    let calls = [
        (Call::new("y").long(), LONG),
        (panel(), WIDE),
        (Call::new("Cip Gen"), WIDE),
        (Call::new("").long().sheet(wide_sheet), LONG),
        (Call::new("y").long().sheet(long_sheet), LONG),
        (
            Call::new("y").long().sheet(long_sheet),
            "id,gen,cip\na,0.1,0.8\nb,,0.6\n",
        ),
    ];
    for (call, table) in calls {
        let model = call.load(table).unwrap();
        assert_eq!(model.rules.targets, ["Cip", "Gen"]);
        assert_eq!(shown(Call::new("").load_for(&model, WIDE)), EXPECTED);
        assert_eq!(shown(Call::new("").load_for(&model, LONG)), EXPECTED);
        let new = Call::new("").read_for(&model, LONG).unwrap();
        assert_eq!(
            hundredths(new.probabilities.view()),
            "80 20 10 90|60 40 . .|. . 50 50"
        );
        assert!(new.warnings.is_empty(), "{:?}", new.warnings);
        assert_eq!(shown(Ok(model)), EXPECTED);
    }
}

#[test]
fn a_target_without_probabilities_does_not_stop_the_others() {
    let table = "id,cef,cef_avi,p_cef_avi\na,R,S,0.1\n";
    let data = panel().load(table).unwrap();
    assert_eq!(data.rules.targets, ["cef_avi"]);
    assert_noted(&data.notes, "were left out: \"cef\"");
    assert_refused(panel().load("id,cip,gen,p\na,R,S,0.1\n"), "p_<target>");
    let model = panel().load(WIDE).unwrap();
    let new = Call::new("").read_for(&model, "id,p_gen\nz,0.3\n").unwrap();
    assert_eq!(hundredths(new.probabilities.view()), ". . 30 70");
    assert_noted(new.warnings, "no probabilities: \"Cip\"");
}

#[test]
fn a_panel_of_one_takes_only_its_own_rows() {
    let model = Call::new("y").long().only("drug=Cip").load(LONG).unwrap();
    let new = Call::new("").read_for(&model, LONG).unwrap();
    assert_eq!(
        (hundredths(new.probabilities.view()), new.ids),
        ("80 20|60 40".into(), strings("a b"))
    );
    assert_eq!(
        shown(Call::new("truth").load_for(&model, "truth,p\nS,0.3\n")),
        "R S: 30 70"
    );
    assert_refused(
        Call::new("y").load(LONG.replace(",I,", ",R,").as_str()),
        "`target_column`",
    );
}

#[test]
fn a_species_that_is_stated_is_certain() {
    let call = Call::new("y")
        .long()
        .with(|it| it.options.by_species = Some("species".into()));
    let model = call.load(LONG).unwrap();
    let new = Call::new("")
        .read_for(&model, &LONG.replace("c,y", "c,z"))
        .unwrap();
    assert_eq!(new.species[2].as_deref(), Some("z"));
    assert_eq!(
        hundredths(new.probabilities.slice(ndarray::s![.., ..2])),
        "100 0|0 100|. ."
    );
    assert_eq!(
        shown(Ok(model)),
        "x y, R S, R S: 100 0 80 20 10 90|0 100 60 40 . ."
    );
}
