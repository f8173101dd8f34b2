use std::process::{Command, Stdio};
use std::time::Duration;

use ferulic_answers::Promises;
use rusqlite::Connection;

use super::assert_refused;
use super::laboratory::{Laboratory, Site};
use crate::{ConfirmOptions, Journal};

const BATCH: usize = 500;
/// Makes a test the writer that it kills.
const VICTIMS_JOURNAL: &str = "FERULIC_JOURNAL_OF_THE_VICTIM";

fn laboratory() -> (Laboratory, Site) {
    Laboratory::single(100, &Promises::default(), 0)
}

#[track_caller]
fn assert_sound(laboratory: &Laboratory) {
    let db = Connection::open(&laboratory.journal).unwrap();
    assert_eq!(
        db.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0))
            .unwrap(),
        "ok"
    );
    assert!(
        !db.prepare("PRAGMA foreign_key_check")
            .unwrap()
            .exists([])
            .unwrap()
    );
}

#[test]
fn a_kill_in_the_middle_of_writing_leaves_whole_batches() {
    let (mut laboratory, mut site) = laboratory();
    if let Some(path) = std::env::var_os(VICTIMS_JOURNAL) {
        laboratory.journal = path.into();
        drop(std::fs::remove_dir(laboratory.folder.path()));
        for _ in 0..200 {
            let (run, jury) = laboratory.begin().unwrap();
            // With so small a cache, half a batch reaches the file itself.
            run.journal
                .connection
                .pragma_update(None, "cache_size", 1)
                .unwrap();
            let mut answers = laboratory.answer(&jury, &site.isolates(BATCH));
            run.record(answers.iter_mut().map(Vec::as_mut_slice))
                .unwrap();
        }
        return;
    }
    let side_file = laboratory.folder.path().join("journal.db-journal");
    let (mut interrupted, mut before) = (0, 0);
    for round in 0..8 {
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim
            .args(["a_kill_in_the_middle_of_writing"])
            .env(VICTIMS_JOURNAL, &laboratory.journal);
        let size = || laboratory.journal.metadata().map_or(0, |file| file.len());
        let (start, mut victim) = (size(), victim.stdout(Stdio::null()).spawn().unwrap());
        while !(side_file.exists() && size() >= start + round * 40_000) {
            assert!(
                victim.try_wait().unwrap().is_none(),
                "the writer ended by itself"
            );
            std::thread::sleep(Duration::from_micros(200));
        }
        victim.kill().unwrap();
        victim.wait().unwrap();
        interrupted += usize::from(side_file.exists());
        #[cfg(unix)]
        for file in [&laboratory.journal, &side_file]
            .into_iter()
            .filter_map(|path| path.metadata().ok())
        {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&file) & 0o777, 0o600);
        }
        let answers = laboratory
            .monitor()
            .records
            .first()
            .map_or(0, |it| it.issued.answers);
        assert!(
            answers.is_multiple_of(BATCH) && answers >= before,
            "{answers} after {before}"
        );
        before = answers;
        assert_sound(&laboratory);
    }
    assert!(
        interrupted > 0 && before > 0,
        "{interrupted} kills left {before} answers"
    );
    assert_eq!(laboratory.predict(&site.isolates(before + 7)).1.new, 7);
}

#[test]
fn a_full_disk_leaves_the_journal_as_it_was() {
    let (laboratory, mut site) = laboratory();
    let (old, new) = (site.isolates(2000), site.isolates(BATCH));
    laboratory.predict(&old);
    let bytes = std::fs::read(&laboratory.journal).unwrap();
    let leave_two_pages = |journal: &Journal| {
        let pages: i64 = journal
            .connection
            .pragma_query_value(None, "page_count", |row| row.get(0))
            .unwrap();
        journal
            .connection
            .pragma_update(None, "max_page_count", pages + 2)
            .unwrap();
    };
    let (run, jury) = laboratory.begin().unwrap();
    leave_two_pages(&run.journal);
    let mut answers = laboratory.answer(&jury, &new);
    assert_refused(
        run.record(answers.iter_mut().map(Vec::as_mut_slice)),
        &["journal.db", "disk is full"],
    );

    let (journal, mut options) = (
        Journal::open(&laboratory.journal).unwrap(),
        ConfirmOptions::default(),
    );
    let sheet = options
        .labels
        .sheet
        .insert(laboratory.folder.path().join("sheet.csv"));
    std::fs::write(sheet, laboratory.sheet(&old)).unwrap();
    leave_two_pages(&journal);
    assert_refused(journal.confirm(&options), &["disk is full"]);
    assert!(std::fs::read(&laboratory.journal).unwrap() == bytes);
    assert_eq!(
        (
            laboratory.predict(&new).1.new,
            laboratory.confirm(&old).confirmed
        ),
        (BATCH, 2000)
    );
}

#[test]
fn writers_at_once_lose_nothing_and_count_nothing_twice() {
    let (laboratory, mut site) = laboratory();
    let (shared, own) = (site.isolates(200), site.isolates(4 * 200));
    let start = std::sync::Barrier::new(4);
    std::thread::scope(|scope| {
        for own in own.chunks(200) {
            scope.spawn(|| {
                start.wait();
                for (shared, own) in shared.chunks(50).zip(own.chunks(50)) {
                    laboratory.predict(&[shared, own].concat());
                    assert!(
                        laboratory.monitor().records[0]
                            .issued
                            .answers
                            .is_multiple_of(50)
                    );
                }
            });
        }
    });
    assert_eq!(laboratory.monitor().records[0].issued.answers, 1000);
    assert_sound(&laboratory);
}

#[test]
fn a_file_that_is_no_journal_is_left_as_it_is() {
    let (laboratory, mut site) = laboratory();
    let path = &laboratory.journal;
    assert_refused(Journal::open(path), &["cannot open", "journal.db"]);
    assert!(!path.exists());
    Connection::open(path)
        .unwrap()
        .execute_batch("CREATE TABLE patients (name)")
        .unwrap();
    for content in [
        std::fs::read(path).unwrap(),
        "id,label\n".repeat(500).into(),
        b"\n".into(),
    ] {
        std::fs::write(path, &content).unwrap();
        assert_refused(
            laboratory.try_predict(&site.isolates(1)),
            &["journal.db is not a Ferulic journal"],
        );
        assert!(std::fs::read(path).unwrap() == content);
    }
    assert_refused(
        Journal::open_or_create(laboratory.folder.path()),
        &["is not a Ferulic journal"],
    );
    assert_refused(
        Journal::open_or_create(path.with_file_name("absent/journal.db")),
        &["cannot open"],
    );
}

#[test]
fn a_newer_journal_is_neither_read_nor_written() {
    let (laboratory, mut site) = laboratory();
    laboratory.predict(&site.isolates(1));
    Connection::open(&laboratory.journal)
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    assert_refused(
        Journal::open(&laboratory.journal),
        &["version 2", "newer release"],
    );
    assert_refused(laboratory.begin(), &["version 2"]);
}

#[test]
fn an_empty_file_becomes_a_journal_that_only_its_owner_reads() {
    let (laboratory, mut site) = laboratory();
    std::fs::write(&laboratory.journal, "").unwrap();
    assert_eq!(laboratory.monitor().to_json()["n"], 0);
    assert_refused(
        laboratory.enter("id,oxacillin\na,R\n", |_| ()),
        &["no answers yet"],
    );
    laboratory.predict(&site.isolates(1));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&laboratory.journal.metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn an_edited_or_truncated_journal_is_an_error_and_no_panic() {
    let (laboratory, mut site) = laboratory();
    laboratory.work_through(&site.isolates(300), 300, 0);
    let bytes = std::fs::read(&laboratory.journal).unwrap();
    let monitor = || Journal::open(&laboratory.journal)?.monitor(&Default::default());
    for edit in [
        "UPDATE answers SET prediction = 7",
        "UPDATE answers SET target = -1",
        "UPDATE answers SET prediction_set = '[5]'",
        "UPDATE answers SET probabilities = x'00'",
        "UPDATE answers SET referral = 'maybe'",
        "UPDATE commitments SET class = 2",
        "UPDATE terms SET promises = '{'",
        "UPDATE runs SET time = 'noon'",
        "DELETE FROM targets",
    ] {
        std::fs::write(&laboratory.journal, &bytes).unwrap();
        let edit = format!("PRAGMA foreign_keys = OFF; {edit}");
        Connection::open(&laboratory.journal)
            .unwrap()
            .execute_batch(&edit)
            .unwrap();
        assert_refused(monitor(), &["journal.db is damaged"]);
    }
    std::fs::write(&laboratory.journal, &bytes[..bytes.len() / 2]).unwrap();
    assert_refused(monitor(), &["journal.db is damaged"]);
}
