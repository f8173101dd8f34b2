use super::*;

const LONG: &str = "id,patient,drug,result\nb,p2,Pip/Tazo,R\na,,Cip,S\na,p1,pip-tazo,I\nB,,CIP,R\nb,p2,Cip,resistant\nc,p3,Cip,\nd,p1,Pip/Tazo,S\nz,p9,Cip,S\nz,p9,Pip/Tazo,S\n";

fn read(contents: &str, options: &LabelOptions) -> Result<Labelled> {
    with_sheet(&six_spectra(), contents, options, None)
}

#[test]
fn each_test_is_a_target_however_it_is_typed() {
    let options = LabelOptions {
        group: Some("patient".into()),
        ..long()
    };
    for sheet in [
        LONG.to_owned(),
        format!("Export of 2024;;;\n\n{}", LONG.replace(',', ";")),
    ] {
        let data = read(&sheet, &options).unwrap();
        assert_eq!(shown(&data), ["Cip=SR.", "Pip/Tazo=RRS"]);
        assert_eq!(data.groups(), ["p1", "p2", "p1"]);
        assert_noted(&data.notes, "1 id of the sheet has no spectrum: \"z\"");
        assert_eq!(data.rules.label.as_deref(), Some("result"));
    }
    let one = read(
        LONG,
        &LabelOptions {
            antibiotics: strings("pip_tazo"),
            ..long()
        },
    )
    .unwrap();
    assert!(one.rules.is_panel() && shown(&one) == ["Pip/Tazo=RRS"]);
    assert_refused(
        read(
            LONG,
            &LabelOptions {
                antibiotics: strings("Cipp"),
                ..long()
            },
        ),
        "did you mean",
    );
    assert_refused(
        read(
            LONG,
            &LabelOptions {
                labels: Vec::new(),
                ..long()
            },
        ),
        "one column of results",
    );
    assert_refused(
        read(&LONG.replace(",I", ",R"), &labels("result")),
        "stands twice",
    );
}

#[test]
fn repeats_of_a_test_must_agree() {
    let sheet = format!("{LONG}a,p1,Pip/Tazo,S\n");
    assert_refused(
        read(&sheet, &long()),
        "the labels \"R\" and \"S\" for \"Pip/Tazo\"",
    );
    assert_refused(read(&sheet, &long()), "line 4; ");
    let grouped = LabelOptions {
        group: Some("patient".into()),
        ..long()
    };
    assert_refused(
        read(&format!("{LONG}d,p7,Cip,S\n"), &grouped),
        "in column \"patient\"",
    );
    let dated = LabelOptions {
        extra_columns: strings("patient"),
        ..long()
    };
    assert_noted(
        read(&format!("{LONG}d,p7,Cip,S\n"), &dated).unwrap().notes,
        "differ in column",
    );
}

#[test]
fn a_panel_leaves_out_tests_of_other_kinds() {
    let sheet = format!("{LONG}a,p1,ESBL,pos\nb,p2,ESBL,neg\nb,p2,,R\n");
    let data = read(&sheet, &long()).unwrap();
    assert_eq!(shown(&data)[1], "ESBL=posneg.");
    assert_noted(&data.notes, "1 result with nothing in column \"drug\"");
    let data = read(
        &sheet,
        &LabelOptions {
            panel: true,
            ..long()
        },
    )
    .unwrap();
    assert_eq!(data.rules.targets, ["Cip", "Pip/Tazo"]);
    assert_noted(&data.notes, "not S, I and R: \"ESBL\"");
}

#[test]
fn a_model_reads_a_sheet_of_either_shape() {
    let (lab, none) = (six_spectra(), LabelOptions::default());
    let wide = "id,Cip,Pip/Tazo\na,S,R\nb,R,R\nd,,S\n";
    let renamed = LONG.replace("drug,result", "agent,sir");
    for (trained_on, options) in [(LONG, long()), (wide, panel())] {
        let model = with_sheet(&lab, trained_on, &options, None).unwrap();
        for sheet in [LONG, wide, &renamed, &wide.replace("Pip/Tazo", "pip_tazo")] {
            let data = with_sheet(&lab, sheet, &none, Some(&model)).unwrap();
            assert_eq!(
                (data.targets(), &data.rules),
                (model.targets(), &model.rules)
            );
        }
        let once = "isolate,agent,sir\na,Amp,R\na,Cip,S\nb,Amp,S\n";
        assert_eq!(
            shown(&with_sheet(&lab, once, &none, Some(&model)).unwrap())[0],
            "Cip=S"
        );
        let two = "id,drug,old,new\na,Cip,S,R\nb,Cip,R,R\n";
        assert_refused(
            with_sheet(&lab, two, &none, Some(&model)),
            "one column of results",
        );
        let data = with_sheet(&lab, two, &labels("new"), Some(&model)).unwrap();
        assert_eq!(shown(&data), ["Cip=RR", "Pip/Tazo=.."]);
    }
    let single = with_sheet(&lab, wide, &labels("Cip"), None).unwrap();
    let data = with_sheet(&lab, LONG, &long(), Some(&single)).unwrap();
    assert_eq!(
        (shown(&data), data.rules.is_panel()),
        (strings("Cip=SR"), false)
    );
}
