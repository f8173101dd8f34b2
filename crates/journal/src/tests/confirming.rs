use ferulic_answers::{Layout, Promises, Status};
use ferulic_labels::Intermediate;

use super::laboratory::{DRUG, Isolate, Laboratory, Site, bounded};
use super::{assert_refused, assert_says};
use crate::ConfirmOptions;

fn named(site: &mut Site, ids: &[&str]) -> Vec<Isolate> {
    let mut isolates = site.isolates(ids.len());
    isolates
        .iter_mut()
        .zip(ids)
        .for_each(|(isolate, id)| isolate.subject.id = id.to_string());
    isolates
}

fn with_answers(ids: &[&str]) -> (Laboratory, Site) {
    let (laboratory, mut site) = Laboratory::single(200, &bounded(0.1, 0.1), 0);
    laboratory.predict(&named(&mut site, ids));
    (laboratory, site)
}

/// The labels that count, in the order of their answers.
fn labels(laboratory: &Laboratory) -> String {
    let sql = "SELECT group_concat(coalesce((SELECT label FROM results WHERE answer = a.id ORDER BY confirmation DESC), '-'), ' ')
               FROM answers a";
    let db = rusqlite::Connection::open(&laboratory.journal).unwrap();
    db.query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn sheets_as_people_save_them_give_the_same_results() {
    type Choice = fn(&mut ConfirmOptions);
    let utf16 = "\u{feff}id\toxacillin\r\n007\tR\r\nisö_2\tS\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    let cases: [(Vec<u8>, Choice); 7] = [
        ("Week 12;;\r\n\r\nID;Ward;Oxacillin\r\n7;A;resistant\r\n ISÖ 2 ;B;s\r\nthird;B;NA\r\n;;\r\n".into(), |_| ()),
        (utf16.collect(), |_| ()),
        (b"id,oxacillin\n7.0,R\nis\xf6_2,S\n".into(), |it| it.encoding = "windows-1252".parse().unwrap()),
        ("ward,lab no,mecA\nA,007,POS\nA,isö_2,NEG\n".into(), |it| {
            (it.labels.id, it.labels.labels) = (Some("lab no".into()), vec!["mecA".into()]);
            it.labels.map = vec![("POS".into(), "R".into()), ("NEG".into(), "S".into())];
        }),
        ("id,oxacillin\n007,I\nisö_2,S\n".into(), |it| it.labels.intermediate = Some(Intermediate::Resistant)),
        ("id,drug,result\n007,Oxacillin,R\n007,Penicillin,S\nisö_2,Oxacillin,S\nthird,Penicillin,R\n".into(), |it| {
            (it.labels.target_column, it.labels.labels) = (Some("drug".into()), vec!["result".into()]);
        }),
        ("id,oxacillin\n007,>4\nisö_2,<=0.25\n".into(), |it| {
            let path = it.labels.sheet.as_ref().unwrap().with_file_name("breakpoints.csv");
            std::fs::write(&path, "antibiotic,susceptible,resistant\noxacillin,2,2\n").unwrap();
            it.labels.breakpoints = Some(path);
        }),
    ];
    for (case, (sheet, choose)) in cases.into_iter().enumerate() {
        let (laboratory, _) = with_answers(&["007", "isö_2", "third"]);
        laboratory.enter(sheet, choose).unwrap();
        assert_eq!(labels(&laboratory), "R S -", "case {case}");
    }
}

#[test]
fn a_sheet_that_cannot_be_trusted_enters_nothing() {
    let (laboratory, _) = with_answers(&["0", "1", "b"]);
    for (sheet, words) in [
        (
            "id,oxacillin\n0,R\n1,POS\n",
            "and not \"POS\"; the option `map`",
        ),
        ("id,oxacillin\n0,R\n1,I\n", "the option `intermediate`"),
        ("id,oxacillin\n0,R\nb,S\nb,R\n", "stands twice"),
        ("id,penicillin\n0,R\n", "oxacillin"),
        ("id,oxacillin\nx,R\n", "its ids are like \"x\""),
        ("id,oxacillin\n0,NA\n", "no result in the rows"),
        ("oxacillin\nR\nS\nS\n", "no column of ids"),
        ("peak,oxacillin\n0,R\n1,S\n0,R\n1,S\n", "no column of ids"),
    ] {
        assert_refused(laboratory.enter(sheet, |_| ()), &[words]);
        assert_eq!(labels(&laboratory), "- - -");
    }
}

#[test]
fn a_correction_is_a_further_row_and_a_result_can_be_withdrawn() {
    let (laboratory, _) = with_answers(&["a", "b"]);
    laboratory
        .enter("id,oxacillin\na,R\nb,R\n", |_| ())
        .unwrap();
    let entered = laboratory
        .enter("id,oxacillin\na,S\nb,R\n", |_| ())
        .unwrap();
    assert_eq!(
        (entered.confirmed, entered.unchanged, labels(&laboratory)),
        (0, 1, "S R".into())
    );
    assert_says(&entered.notes, "a: R to S");
    let json = laboratory.monitor().to_json();
    assert_eq!(
        (&json["n"], &json["per_class"][0]["n"]),
        (&2.into(), &1.into())
    );
    for changes in [1, 0] {
        assert_eq!(
            laboratory
                .enter("id,oxacillin\nb,R\n", |it| it.withdraw = true)
                .unwrap()
                .corrections
                .len(),
            changes
        );
        assert_eq!(laboratory.monitor().to_json()["n"], 1);
    }
    let db = rusqlite::Connection::open(&laboratory.journal).unwrap();
    assert_eq!(
        db.query_row("SELECT count(*) FROM results", [], |row| row
            .get::<_, i64>(0))
            .unwrap(),
        4
    );
}

#[test]
fn a_result_that_comes_before_its_answer_is_named_and_entered_the_next_time() {
    let (laboratory, mut site) = with_answers(&["a"]);
    let sheet = "id,oxacillin\na,R\nearly,S\n";
    let entered = laboratory.enter(sheet, |_| ()).unwrap();
    assert_eq!(
        (entered.confirmed, &entered.unmatched[..]),
        (1, &["early".to_owned()][..])
    );
    laboratory.predict(&named(&mut site, &["early"]));
    let entered = laboratory.enter(sheet, |_| ()).unwrap();
    assert_eq!(
        (entered.confirmed, entered.unchanged, labels(&laboratory)),
        (1, 1, "R S".into())
    );
}

/// Spots A1 and A2 on each of two days; the second A2 has no signal.
fn two_days() -> Laboratory {
    let (laboratory, mut site) = Laboratory::single(200, &Promises::default(), 0);
    for (day, plate) in [(4, "monday"), (5, "tuesday")] {
        let mut isolates = named(&mut site, &["A1", "A2"]);
        for Isolate { subject, .. } in &mut isolates {
            subject.run = Some(format!("plate{day}"));
            subject.acquired = Some(format!("2024-03-0{day}T09:00:00"));
            let folder = laboratory.folder.path().join(plate);
            std::fs::create_dir_all(&folder).unwrap();
            subject.sources = vec![folder.join(format!("{}.txt", subject.id))];
        }
        isolates[1].subject.status = if day == 5 {
            Status::NoSignal
        } else {
            Status::Ok
        };
        laboratory.predict(&isolates);
    }
    laboratory
}

#[test]
fn a_result_that_fits_several_answers_asks_for_the_run_or_date() {
    type Choice = fn(&mut ConfirmOptions);
    let sheet = "id,oxacillin\nA1,R\nA2,S\n";
    let rows = "id,plate,taken,oxacillin\nA1,plate4,04.03.2024,R\nA1,plate5,05.03.2024,S\nA2,plate4,04.03.2024,S\nA3,,25.03.2024,S\n";
    let cases: [(&str, Choice, &str); 7] = [
        (sheet, |it| it.run = Some("2".into()), "- - R -"),
        (sheet, |it| it.run = Some("Plate4".into()), "R S - -"),
        (sheet, |it| it.run = Some("tuesday".into()), "- - R -"),
        (sheet, |it| it.date = Some("2024-03-04".into()), "R S - -"),
        (sheet, |it| it.every_run = true, "R S R -"),
        (rows, |it| it.run_column = Some("plate".into()), "R S S -"),
        (rows, |it| it.date_column = Some("taken".into()), "R S S -"),
    ];
    for (case, (sheet, choose, expected)) in cases.into_iter().enumerate() {
        let laboratory = two_days();
        laboratory.enter(sheet, choose).unwrap();
        assert_eq!(labels(&laboratory), expected, "case {case}");
    }
    let laboratory = two_days();
    for sheet in [sheet, "id,oxacillin\nA2,S\n"] {
        assert_refused(
            laboratory.enter(sheet, |_| ()),
            &["line 2", "run 1", "run 2", "the option `date`"],
        );
    }
    assert_refused(
        laboratory.enter(sheet, |it| it.date = Some("2024-03".into())),
        &["fits several"],
    );
    assert_refused(
        laboratory.enter(sheet, |it| it.date = Some("4/3/24".into())),
        &["2024-03-25"],
    );
    assert_refused(
        laboratory.enter(sheet, |it| it.run = Some("9".into())),
        &["of that run or date"],
    );
    assert_eq!(labels(&laboratory), "- - - -");
}

#[test]
fn replicates_share_their_row_and_namesakes_do_not() {
    let (laboratory, mut site) = Laboratory::single(200, &Promises::default(), 0);
    let mut isolates = named(&mut site, &["iso7/a", "iso7/b", "iso8/a", "s9", "pooled"]);
    for Isolate { subject, .. } in &mut isolates {
        subject.sources = vec![laboratory.folder.path().join(format!("{}.txt", subject.id))];
        subject.aliases = vec![subject.id.rsplit('/').next().unwrap().into()];
    }
    isolates[3].subject.sample = Some("336".into());
    isolates[4].subject.aliases.push("24-0815".into());
    laboratory.predict(&isolates);
    assert_refused(
        laboratory.enter("id,oxacillin\na,R\n", |_| ()),
        &["iso7/a", "iso8/a", "full ids"],
    );
    laboratory
        .enter(
            "id,oxacillin\niso7,R\nD:\\old\\iso8\\a.txt,S\n336,S\n24-0815,R\n",
            |_| (),
        )
        .unwrap();
    assert_eq!(labels(&laboratory), "R R S S R");
    let json = laboratory.monitor().to_json();
    assert_eq!((&json["n"], &json["groups"]), (&5.into(), &4.into()));
}

#[test]
fn a_panel_takes_wide_and_long_sheets_as_its_tests_come_in() {
    let mut site = Site::new(&[2, 2], 0);
    let targets = [("Amoxicillin-Clavulanic acid", DRUG), ("Cipro", DRUG)];
    let laboratory = Laboratory::new(
        &targets,
        Layout::Panel,
        &site.isolates(200),
        &Promises::default(),
    );
    laboratory.predict(&named(&mut site, &["a", "b"]));
    laboratory
        .enter("id,cipro,ward\na,I,x\nb,,y\n", |_| ())
        .unwrap();
    assert_eq!(labels(&laboratory), "- R - -");
    let long =
        "id,test,result\na,amoxicillin/clavulanic acid,S\na,Cipro,R\nb,Cipro,S\nb,Colistin,R\n";
    let entered = laboratory.enter(long, |_| ()).unwrap();
    assert_eq!(
        (entered.confirmed, entered.unchanged, labels(&laboratory)),
        (2, 1, "S R - S".into())
    );
    assert_eq!(laboratory.monitor().to_json()["targets"]["Cipro"]["n"], 2);
}

#[test]
fn each_model_takes_only_the_column_that_is_its_own() {
    let (first, mut site) = with_answers(&["iso-a"]);
    let mut second = Laboratory::new(
        &[("cipro", DRUG)],
        Layout::Single,
        &site.isolates(200),
        &Promises::default(),
    );
    (second.journal, second.model.name) = (first.journal.clone(), Some("cipro.ferulic".into()));
    second.predict(&named(&mut site, &["iso-a"]));
    let sheet = "id,oxacillin,cipro,result\niso-a,R,S,R\n";
    first
        .enter(sheet, |it| it.labels.labels = vec!["Oxacillin".into()])
        .unwrap();
    assert_eq!(labels(&first), "R -");
    assert_refused(
        first.enter(sheet, |it| it.labels.labels = vec!["result".into()]),
        &["the option `model`"],
    );
    first.enter(sheet, |_| ()).unwrap();
    assert_eq!(labels(&first), "R S");
    first
        .enter(sheet, |it| {
            (it.labels.labels, it.model) =
                (vec!["result".into()], Some("models/cipro.ferulic".into()))
        })
        .unwrap();
    assert_eq!(labels(&first), "R R");
    assert_says(
        &first.enter("id,cipro\niso-a,R\n", |_| ()).unwrap().notes,
        "nothing was entered for the model m.ferulic",
    );
    assert_refused(
        first.enter(sheet, |it| it.model = Some("other".into())),
        &["no model \"other\"", "cipro.ferulic"],
    );
}

#[test]
fn a_spot_of_the_old_model_is_not_the_new_models_unless_it_is_the_same_spectrum() {
    let (old, mut site) = Laboratory::single(200, &Promises::default(), 0);
    let (mut new, _) = Laboratory::single(200, &Promises::default(), 1);
    new.journal = old.journal.clone();
    let mut isolates = named(&mut site, &["A1", "A2", "A2"]);
    old.predict(&isolates[..2]);
    isolates.remove(1);
    new.predict(&isolates);
    assert_eq!(
        old.enter("id,oxacillin\nA1,R\n", |_| ()).unwrap().confirmed,
        2
    );
    assert_refused(old.enter("id,oxacillin\nA2,R\n", |_| ()), &["fits several"]);
}

#[test]
fn a_species_that_the_model_lacks_is_a_miss() {
    let mut site = Site::new(&[3], 0);
    let laboratory = Laboratory::new(
        &[("species", &["a", "b", "c"])],
        Layout::Single,
        &site.isolates(200),
        &Promises::default(),
    );
    laboratory.predict(&named(&mut site, &["k", "l", "m", "n"]));
    assert_refused(
        laboratory.enter("id,species\nk,w\nl,x\nm,y\nn,z\n", |_| ()),
        &["the option `map`"],
    );
    assert_says(
        &laboratory
            .enter("id,species\nk,Candida auris\n", |_| ())
            .unwrap()
            .notes,
        "count as missed",
    );
    let json = laboratory.monitor().to_json();
    assert_eq!(
        (&json["coverage"], &json["accuracy"]),
        (&0.0.into(), &0.0.into())
    );
    assert_eq!(json["watches"][0]["misses"], 1);
}
