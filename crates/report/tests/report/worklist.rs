//! What the worklist tells a technician, and in what order.

use ferulic_answers::{Answer, Basis, Decision, Referral, Status, Subject, Taxon};
use ferulic_report::Worklist;

use crate::pages::{answer, hostile_names, plain_names, worklist};
use crate::panel_pages::{called, classes};
use crate::panels::{assert_says, rows};
use crate::plate_pages::{draw, features, page_of, placed, plates, spot};

fn listed(page: &str) -> Vec<String> {
    rows(page, "What to do")
        .into_iter()
        .take(page.matches("<tr data-id=").count())
        .collect()
}

fn page_with(answers: impl IntoIterator<Item = Answer>) -> String {
    let mut list = Worklist::new(plain_names(2), Basis::Sets);
    answers.into_iter().for_each(|answer| list.add(&answer));
    page_of(list)
}

fn referred(id: &str, top: f64, referral: Referral) -> Answer {
    Answer {
        referral: Some(referral),
        ..answer(id, 2, 0, top)
    }
}

#[test]
fn rows_lead_with_the_number_and_the_spot_in_plate_order_and_then_say_what_to_do() {
    let mut poor = referred("uuid-1", 0.9, Referral::PoorQuality);
    poor.subject.notes.push("only 7 peaks".into());
    let mut sure = answer("uuid-2", 2, 1, 0.95);
    sure.subject.notes.push("confirm this one".into());
    let page = page_with([
        placed(poor, "24-7", "Monday", &["B1"]),
        placed(
            referred("uuid-3", 0.6, Referral::Ambiguous),
            "24-8",
            "Monday",
            &["A10"],
        ),
        placed(sure, "24-9", "Monday", &["A2"]),
    ]);
    assert_eq!(
        listed(&page),
        [
            "24-9 | A2 | ✓ Report | name1 | confirm this one | 95.0% | 0.050 |",
            "24-8 | A10 | ? Test another way | | Ambiguous Could be: name0 (60.0%), name1 (40.0%) | | 0.400 |",
            "24-7 | B1 | ↻ Spot again | | Poor quality only 7 peaks | | 0.100 |",
        ]
    );
    for spot in [
        r#""A2: Report">✓"#,
        r#""A10: Test another way">?"#,
        r#""B1: Spot again">↻"#,
    ] {
        assert_eq!(page.matches(spot).count(), 1, "{spot}");
    }
}

#[test]
fn without_spots_there_is_no_plate_and_the_doubtful_come_first() {
    let mut blank = Subject::new("blank");
    blank.status = Status::NoSignal;
    let page = page_with([
        answer("sure", 2, 0, 0.95),
        referred("hesitant", 0.7, Referral::Ambiguous),
        referred("more hesitant", 0.6, Referral::Ambiguous),
        referred("split", 0.5, Referral::MembersDisagree),
        referred("nothing", 0.5, Referral::NoClassFits),
        referred("stranger", 0.95, Referral::Unfamiliar),
        Answer::unscored(blank, 0),
    ]);
    assert!(page.contains("6 of 7 need a second look") && !page.contains("class=\"plate\""));
    let expected = [
        "blank | ↻ Spot again | | Unreadable No signal |",
        "stranger | ? Test another way | | Unfamiliar Nearest: name0 |",
        "nothing | ? Test another way | | No class fits",
        "split | ? Test another way | | Members disagree",
        "more hesitant | ? Test another way | | Ambiguous",
        "hesitant | ? Test another way | | Ambiguous",
        "sure | ✓ Report | name0 |",
    ];
    assert_eq!(listed(&page).len(), expected.len());
    for (row, start) in listed(&page).iter().zip(expected) {
        assert!(row.starts_with(start), "{row}");
    }
}

#[test]
fn a_plate_has_the_shape_that_its_spots_need() {
    let full =
        |rows: usize, columns| Vec::from_iter((0..rows * columns).map(|it| spot(it, columns)));
    let few = |spots: &[&str]| Vec::from_iter(spots.iter().map(ToString::to_string));
    for (spots, rows, columns) in [
        (full(6, 8), 6, 8),
        (full(12, 4), 12, 4),
        (full(8, 12), 8, 12),
        (full(16, 24), 16, 24),
        (few(&["A1", "B2"]), 8, 12),
        (few(&["A13"]), 16, 24),
        (few(&["I1"]), 16, 24),
        (few(&["P48"]), 16, 48),
    ] {
        let page = page_with(
            spots
                .iter()
                .map(|it| placed(answer(it, 2, 0, 0.9), it, "p", &[it])),
        );
        let lines = Vec::from_iter(
            page.lines()
                .filter(|it| it.starts_with("<tr><th scope=\"row\">")),
        );
        assert_eq!(
            (lines.len(), lines[0].matches("<td>").count()),
            (rows, columns)
        );
        let (letter, number) = spots[spots.len() - 1].split_at(1);
        let mut cells = lines[usize::from(letter.as_bytes()[0] - b'A')].split("<td>");
        assert_says(
            cells.nth(number.parse().unwrap()).unwrap(),
            &[&format!("\"{letter}{number}\"")],
        );
    }
}

#[test]
fn plates_come_as_they_were_measured_and_a_position_that_fits_none_keeps_its_row() {
    let on = |number, plate, position, time: &str| {
        let mut answer = placed(answer("id", 2, 0, 0.9), number, plate, &[position]);
        answer.subject.acquired = Some(format!("2024-03-25T{time}:09"));
        answer
    };
    let strange =
        ["17", "", "é1", "Q1", "A0", "A49"].map(|position| on("odd", "a", position, "14:00"));
    let spots = [
        on("late", "a", "A1", "14:05"),
        on("second", "b", "C3", "09:10"),
        on("first", "b", "A1", "09:30"),
    ];
    let page = page_with(strange.into_iter().chain(spots));
    let names = Vec::from_iter(
        listed(&page)
            .iter()
            .map(|row| row.split(' ').next().unwrap().to_owned()),
    );
    assert_eq!(names[..4], ["first", "second", "late", "odd"]);
    assert_eq!(
        (names.len(), page.matches("class=\"plate\"").count()),
        (9, 2)
    );
    assert_says(
        &page,
        &[
            "2 of 96 spots, measured 2024-03-25 09:10 to 09:30",
            "<dd>2024-03-25 09:10 to 14:05</dd>",
        ],
    );
    assert!(listed(&page)[3].starts_with("odd id | 17 a |"));
}

#[test]
fn a_pooled_sample_marks_all_its_spots_and_a_shared_spot_shows_the_most_pressing() {
    let page = page_with([
        placed(answer("pool", 2, 0, 0.9), "pool", "p", &["A10", "A9"]),
        placed(
            referred("failed", 0.9, Referral::PoorQuality),
            "pool",
            "p",
            &["A11"],
        ),
        placed(answer("first", 2, 0, 0.9), "twice", "p", &["B1"]),
        placed(
            referred("second", 0.9, Referral::Unfamiliar),
            "twice",
            "p",
            &["B1"],
        ),
        placed(answer("third", 2, 0, 0.9), "twice", "p", &["B1"]),
    ]);
    assert_says(
        &page,
        &[
            "\"A9: Report\"",
            "\"A10: Report\"",
            "\"A11: Spot again\"",
            "\"B1: Test another way\"",
        ],
    );
    let rows = listed(&page);
    assert_says(&rows[0], &["pool | A9, A10 | ✓ Report |"]);
    assert_says(&rows[1], &["Spot again Replicate A9 has an answer"]);
    assert_says(&rows[3], &["Test another way A replicate has an answer"]);
    assert!(!page.contains("Replicates disagree"));
}

#[test]
fn replicates_that_may_each_be_reported_but_differ_are_named() {
    let page = page_with([
        placed(answer("a", 2, 0, 0.9), "mixed", "p", &["A1"]),
        placed(answer("b", 2, 1, 0.9), "mixed", "p", &["A2"]),
        placed(answer("c", 2, 1, 0.9), "pure", "p", &["A3"]),
    ]);
    assert_says(&page, &["replicates give different answers for mixed;"]);
    let marked = listed(&page)
        .into_iter()
        .map(|it| it.contains("Replicates disagree"));
    assert_eq!(Vec::from_iter(marked), [true, true, false]);
}

#[test]
fn under_bounds_the_answer_and_the_reference_are_the_call_and_not_the_likeliest_class() {
    let mut list = Worklist::new(classes(), Basis::Bounds).with_resistant([Some(0)]);
    let mut unlikely = answer("id", 2, 1, 0.7);
    unlikely.estimate.as_mut().unwrap().call = Some(Decision::Resistant);
    list.add_row(&[unlikely], Some(features(0)));
    assert_eq!(list.spectra().next().unwrap().1, 0);
    assert_eq!(
        listed(&page_of(list)),
        ["id | ✓ Report | Resistant | 30.0% | 0.300 |"]
    );
}

#[test]
fn an_isolates_drugs_are_one_row() {
    let targets =
        ["amikacin", "cefepime", "colistin"].map(|name| (name.into(), classes(), Basis::Bounds));
    let mut list = Worklist::for_panel(targets.into());
    let doubt = Some(Referral::Ambiguous);
    let other = |id, target| {
        let mut other = Subject::new(id);
        other.status = Status::NotApplicable;
        Answer::unscored(other, target)
    };
    let mut short = called("one", 2, 1, doubt);
    short.subject.notes.push("too few".into());
    for answers in [
        [
            called("clear", 0, 0, None),
            called("clear", 1, 1, None),
            other("clear", 2),
        ],
        [
            called("one", 0, 1, None),
            called("one", 1, 1, Some(Referral::NoClassFits)),
            short,
        ],
        [0, 1, 2].map(|target| called("none", target, 1, doubt)),
        [0, 1, 2].map(|target| other("yeast", target)),
    ] {
        list.add_row(&answers, None);
    }
    list.add_row(&[], None);
    let page = page_of(list);
    assert_says(
        &page,
        &["3 of 4 need a second look", "5 of 8 answers are referred"],
    );
    assert_eq!(
        listed(&page),
        [
            "yeast | ? Test another way | – | – | – | Not applicable |",
            "none | ? Test another way | ? | ? | ? | Ambiguous |",
            "one | ◐ Report in part Test 2 another way | S | ? | ? | No class fits Ambiguous: colistin colistin: too few |",
            "clear | ✓ Report | R | S | – | |",
        ]
    );
    assert_eq!(
        rows(&page, "Share referred")[2],
        "colistin | 2 | 2 | 100.0% |"
    );
}

#[test]
fn the_genus_is_offered_only_where_the_species_is_in_doubt() {
    let cases = [
        ("name0", "species", None),
        ("Klebsiella", "genus", Some(Referral::Ambiguous)),
        ("", Taxon::NO_RANK, Some(Referral::Unfamiliar)),
    ];
    let rows = listed(&page_with(cases.map(|(name, rank, referral)| {
        let mut answer = Answer {
            referral,
            ..answer("id", 2, 0, 0.6)
        };
        answer.estimate.as_mut().unwrap().taxon = Some(Taxon {
            name: name.into(),
            rank: rank.into(),
        });
        answer
    })));
    assert_says(&rows[0], &["? Test another way | | Unfamiliar"]);
    assert_says(
        &rows[1],
        &["Report in part", "| Klebsiella (genus only) | Ambiguous"],
    );
    assert_says(&rows[2], &["✓ Report | name0 |"]);
}

#[test]
fn a_long_worklist_keeps_the_most_doubtful_of_each_reason_and_says_so() {
    let mut list = Worklist::new(plain_names(2), Basis::Sets);
    for row in 0..9000 {
        let doubt = row * 1237 % 9000;
        let answer = answer(&format!("#{doubt}#"), 2, 0, 1.0 - f64::from(doubt) / 2e4);
        list.add_row(&[answer], Some(features(0)));
    }
    list.add_row(
        &[referred("last", 0.99, Referral::Ambiguous)],
        Some(features(1)),
    );
    assert_eq!(list.spectra().next(), Some((&features(1)[..], 0)));
    assert!((500..=1200).contains(&list.spectra().len()));
    draw(&mut list, "peak");
    let page = page_of(list);
    let rows = listed(&page);
    assert_says(&page, &[&format!("lists {} of 9001", rows.len())]);
    assert!(rows.len() > 3000 && rows[0].starts_with("last |"));
    for (row, doubt) in rows[1..].iter().zip((0..9000).rev()) {
        assert!(row.starts_with(&format!("#{doubt}#")), "{row}");
    }
}

#[test]
fn a_days_plates_are_whole_with_every_spectrum() {
    for (count, shape, drugs) in [(3, [16, 24], 0), (12, [8, 12], 0), (1, [16, 24], 40)] {
        let page = page_of(plates(
            &plain_names(count),
            shape,
            &plain_names(20),
            &plain_names(drugs),
        ));
        let spots = count * shape[0] * shape[1];
        assert_eq!(page.matches("<tr data-id=").count(), spots);
        assert_eq!(page.matches("<template data-class=").count(), spots - count);
        assert!(!page.contains("Warning:"));
    }
}

#[test]
fn no_batch_takes_five_megabytes() {
    // A quote grows the most when it is escaped.
    let quotes = |count| Vec::from_iter((0..count).map(|it| format!("{it}{}", "\"".repeat(400))));
    for names in [plain_names, hostile_names, quotes] {
        for (list, words) in [
            (
                worklist(&names(20), names(20).iter().cycle().take(20_000)),
                " of 20000 need",
            ),
            (
                plates(&names(20), [16, 24], &names(20), &[]),
                "room to draw only",
            ),
            (
                plates(&names(400), [1, 2], &names(2), &names(30)),
                "room to draw only",
            ),
        ] {
            // The ensemble's plots and the provenance take the rest.
            let page = page_of(list);
            assert!(
                page.contains(words) && page.len() < 4_600_000,
                "{words}: {}",
                page.len()
            );
        }
    }
}
