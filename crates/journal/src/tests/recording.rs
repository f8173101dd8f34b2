use ferulic_answers::{Jury, Layout, Promises, Status};
use rusqlite::Connection;

use super::laboratory::{Laboratory, bounded};
use super::{assert_refused, assert_says};

fn column<T: rusqlite::types::FromSql>(laboratory: &Laboratory, sql: &str) -> Vec<T> {
    let db = Connection::open(&laboratory.journal).unwrap();
    let mut query = db.prepare(sql).unwrap();
    query
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn running_each_command_twice_changes_no_byte() {
    let (laboratory, mut site) = Laboratory::single(200, &bounded(0.1, 0.1), 0);
    let mut isolates = site.isolates(30);
    isolates[3].subject.status = Status::Damaged("cut short".into());
    let (_, receipt) = laboratory.predict(&isolates);
    let entered = laboratory.confirm(&isolates);
    assert_eq!(
        (
            receipt.run,
            receipt.new,
            entered.confirmed,
            entered.unscored
        ),
        (Some(1), 30, 29, 1)
    );
    let bytes = std::fs::read(&laboratory.journal).unwrap();
    let (_, receipt) = laboratory.predict(&isolates);
    assert_eq!(
        (
            receipt.run,
            receipt.reissued,
            laboratory.confirm(&isolates).unchanged
        ),
        (None, 30, 29)
    );
    laboratory.monitor();
    assert!(std::fs::read(&laboratory.journal).unwrap() == bytes);
}

#[test]
fn a_spectrum_under_another_name_or_other_options_is_recorded_and_counts_once() {
    let (mut laboratory, mut site) = Laboratory::single(200, &Promises::default(), 1);
    let mut isolates = site.isolates(20);
    laboratory.predict(&isolates[..10]);
    laboratory.scoring.novelty_level = 0.01;
    assert_eq!(laboratory.predict(&isolates[..10]).1.repeated, 10);
    isolates
        .iter_mut()
        .for_each(|it| it.subject.id.insert_str(0, "moved-"));
    let (_, receipt) = laboratory.predict(&isolates);
    assert_eq!((receipt.new, receipt.repeated), (10, 10));
    assert_says(&receipt.notes, "only the first answers count");
    assert_eq!(
        column::<i64>(&laboratory, "SELECT count(*) FROM answers"),
        [40]
    );
    assert_eq!(laboratory.confirm(&isolates).confirmed, 20);
    assert_eq!(laboratory.monitor().records[0].issued.answers, 20);
}

#[test]
fn given_probabilities_are_the_same_only_under_the_same_id() {
    let (mut laboratory, mut site) = Laboratory::single(200, &Promises::default(), 2);
    laboratory.model.is_given = true;
    let mut isolates = site.isolates(5);
    laboratory.predict(&isolates);
    isolates[0].subject.id = "another".into();
    isolates[1].probabilities[0] = vec![0.5, 0.5];
    let (_, receipt) = laboratory.predict(&isolates);
    assert_eq!((receipt.new, receipt.reissued, receipt.repeated), (2, 3, 0));
}

#[test]
fn identical_rows_of_one_batch_each_count_once() {
    let (laboratory, mut site) = Laboratory::single(200, &Promises::default(), 3);
    let mut isolates = site.isolates(3);
    isolates[2].probabilities = isolates[0].probabilities.clone();
    assert_eq!(laboratory.predict(&isolates).1.new, 3);
    isolates.reverse();
    assert_eq!(laboratory.predict(&isolates).1.reissued, 3);
}

#[test]
fn each_file_is_hashed_once_and_an_archive_stands_for_its_members() {
    let (mut laboratory, mut site) = Laboratory::single(200, &Promises::default(), 4);
    let [archive, table] =
        ["plate.zip", "table.csv"].map(|name| laboratory.folder.path().join(name));
    std::fs::write(&archive, "abc").unwrap();
    std::fs::write(&table, "").unwrap();
    laboratory.options.source = Some(table);
    let mut isolates = site.isolates(3);
    isolates[0].subject.sources = vec![archive.join("a/1.txt"), archive.join("a/2.txt")];
    isolates[1].subject.sources = vec![archive.join("b.txt")];
    laboratory.predict(&isolates);
    // The published hashes of "abc" and of nothing.
    assert_eq!(
        column::<String>(&laboratory, "SELECT substr(sha256, 1, 8) FROM files"),
        ["ba7816bf", "e3b0c442"]
    );
    let sources = column::<String>(
        &laboratory,
        "SELECT subject || ' ' || file || ' ' || coalesce(member, '') FROM sources",
    );
    assert_eq!(sources, ["1 1 a/1.txt", "1 1 a/2.txt", "2 1 b.txt", "3 2 "]);
}

#[test]
fn replicates_are_marked_together_by_the_seed() {
    let marked = |seed: u64| {
        let (mut laboratory, mut site) = Laboratory::single(200, &Promises::default(), 5);
        (laboratory.options.confirm_share, laboratory.scoring.seed) = (Some(0.3), seed);
        let mut isolates = site.isolates(400);
        for (place, isolate) in isolates.iter_mut().enumerate() {
            isolate.subject.sample = Some((place / 2).to_string());
        }
        laboratory.predict(&isolates);
        column::<bool>(&laboratory, "SELECT is_drawn FROM subjects")
    };
    let first = marked(0);
    assert!(first == marked(0) && first != marked(1));
    assert!(first.chunks(2).all(|pair| pair[0] == pair[1]));
    assert!((80..160).contains(&first.iter().filter(|&&it| it).count()));
}

#[test]
fn a_model_without_a_calibration_is_recorded_and_cannot_adapt() {
    let (mut laboratory, mut site) = Laboratory::single(10, &Promises::default(), 6);
    laboratory.jury = Jury::new(&[(None, &Promises::default())], Layout::Single, 0.05).unwrap();
    laboratory.scoring.promises.clear();
    laboratory.options.adapt = true;
    assert_refused(laboratory.begin(), &["calibrate it"]);
    (laboratory.options.adapt, laboratory.options.confirm_share) = (false, Some(10.0));
    assert_refused(laboratory.begin(), &["from 0 to 1"]);
    assert!(!laboratory.journal.exists());
    laboratory.options.confirm_share = None;
    let monitoring = laboratory.work_through(&site.isolates(50), 50, 0);
    assert_says(&monitoring.warnings(), "no promise to watch");
    assert!(monitoring.to_json()["accuracy"].as_f64().unwrap() > 0.7);
}
