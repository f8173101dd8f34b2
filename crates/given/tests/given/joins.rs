use super::*;

const MODELS: &str = "id,model,y,p,patient,fold\na,forest,R,0.8,p1,0\nb,forest,S,0.3,p1,1\na,net,R,0.6,p1,0\nb,net,S,0.1,p1,1\n";

#[test]
fn a_repeated_id_is_refused_with_the_column_that_tells_its_rows_apart() {
    assert_refused(
        Call::new("y").load(MODELS),
        "column \"model\" tells them apart",
    );
    assert_refused(
        Call::new("y").load("id,y,p\na,R,0.1\na,R,0.2\n"),
        "remove the repeats",
    );
    assert_refused(
        Call::new("y").load("id,y,p\na,R,0.1\n,R,0.2\n"),
        "line 3: there is no id",
    );
    let call = Call::new("y").only("model=net").with(|it| {
        (it.options.group, it.options.extra_columns) = (Some("patient".into()), strings("fold"));
    });
    let model = call.load(MODELS).unwrap();
    assert_eq!(model.dataset.groups(), ["p1", "p1"]);
    assert_eq!(model.dataset.column("fold").unwrap(), ["0", "1"]);
    assert_refused(
        Call::new("").read_for(&model, MODELS),
        "\"model\" tells them apart",
    );
    let call = Call::new("")
        .only("model=forest")
        .with(|it| it.options.sample = Some("patient".into()));
    let new = call.read_for(&model, MODELS).unwrap();
    assert_eq!(
        (hundredths(new.probabilities.view()), new.ids),
        ("80 20|30 70".into(), strings("a b"))
    );
    assert_eq!(new.samples[1].as_deref(), Some("p1"));
}

#[test]
fn a_sheet_is_joined_by_id_and_conditions_find_their_file() {
    let sheet = "id,result,ward\nB,S,ICU\nz,R,ICU\na,R,A3\n";
    let call = || Call::new("result").sheet(sheet).only("model=net");
    let model = call().load(MODELS).unwrap();
    assert_eq!(model.dataset.labels(), ["R", "S"]);
    assert_noted(&model.notes, "no spectrum: \"z\"");
    assert_eq!(shown(call().only("ward=ICU").load(MODELS)), "R S: 10 90");
    let new = Call::new("")
        .sheet(sheet)
        .only("model=net")
        .only("ward=ICU")
        .read_for(&model, MODELS);
    assert_eq!(new.unwrap().ids, ["b"]);
    assert_refused(
        Call::new("result")
            .sheet(sheet)
            .load("id,p\nu,0.1\nv,0.2\n"),
        "no row of",
    );
}

#[test]
fn row_order_serves_only_without_evidence_against_it() {
    let table = "y_true,y_pred\n1,0.8\n0,0.3\n1,0.6\n";
    let data = Call::new("result")
        .sheet("result\nR\nS\nR\n")
        .load(table)
        .unwrap();
    assert_noted(&data.notes, "taken in order");
    assert_refused(
        Call::new("result").sheet("result\nR\nR\nS\n").load(table),
        "disagrees with",
    );
}

#[test]
fn tables_are_read_end_to_end() {
    let call = Call::new("y");
    let first = call.write("1.csv", "id,y,p_R,p_S\na,R,0.8,0.2\n");
    let with = |second| call.load_files(&[first.clone(), call.write("2.csv", second)]);
    assert_eq!(
        shown(with("p_S;p_R;y;id\n0,7;0,3;S;b\n")),
        "R S: 80 20|30 70"
    );
    assert_refused(with("id,y,p_R\nb,S,0.3\n"), "it lacks \"p_S\"");
    assert_refused(with("id,y,p_R,p_S\na,S,0.3,0.7\n"), "2.csv, line 2");
}

#[test]
fn ferulic_s_own_answers_need_no_options() {
    let table = "id,prediction,uncertainty,epistemic,aleatoric,set,p_R,p_S,sample,status,decision,novelty_p,label,group,fold,referral,position,notes\n\
        run/a/1,R,0.7,0.1,0.6,R|S,0.8,0.2,a,ok,refer,0.5,R,g1,0,ambiguous,A1,\n\
        run/a/1,R,0.7,0.1,0.6,R,0.9,0.1,a,ok,,0.5,R,g1,0,,A2,\n\
        run/b/1,S,0.7,0.1,0.6,S,0.3,0.7,,ok,,0.5,S,g1,1,,A3,\n\
        run/c/1,,,,,,,,,damaged,,,S,g2,1,unreadable,,\n";
    for label in ["", "label"] {
        let data = Call::new(label).load(table).unwrap();
        assert_eq!(data.dataset.samples(), ["a", "a", "run/b/1"]);
        assert_eq!(data.dataset.groups(), ["g1"; 3]);
        assert_eq!(Call::new("").read_for(&data, table).unwrap().ids.len(), 4);
        assert_eq!(shown(Ok(data)), "R S: 80 20|90 10|30 70");
    }
    let sheet = Call::new("result")
        .sheet("id,result\nrun/b,R\n")
        .load(table);
    assert_eq!(shown(sheet), "R S: 30 70");

    let panel = "id,target,prediction,uncertainty,set,p_x,p_y,p_R,p_S,status,decision,label,group\n\
        a,species,x,0.1,x,0.9,0.1,,,ok,,x,a\na,cip,R,0.1,R,,,0.8,0.2,ok,,R,a\n\
        b,species,y,0.1,y,0.4,0.6,,,ok,,y,b\n";
    let model = Call::new("label").load(panel).unwrap();
    assert_eq!(model.rules.targets, ["cip", "species"]);
    let expected = "R S, x y: 80 20 90 10|. . 40 60";
    assert_eq!(shown(Call::new("").load_for(&model, panel)), expected);
    assert_eq!(shown(Ok(model)), expected);
}

#[test]
fn damaged_tables_never_panic() {
    let tables = [
        MODELS,
        "id,drug,y,p_R,p_S\na,x,R,0.8,0.2\na,z,S,0.3,0.7\nb,x,S,0.5,0.5\n",
    ];
    let calls = [Call::new("y").only("model=net"), Call::new("y").long()];
    for (table, call) in tables.into_iter().zip(calls) {
        let model = call.load(table).unwrap();
        let joined = Call::new("y").sheet(table);
        for at in 0..table.len() {
            for stray in ["", ",", "\n", "é", "-"] {
                let damaged = format!("{}{stray}{}", &table[..at], &table[at + 1..]);
                drop((call.load(&damaged), joined.load(&damaged)));
                drop((
                    call.load_for(&model, &damaged),
                    call.read_for(&model, &damaged),
                ));
            }
        }
    }
}
