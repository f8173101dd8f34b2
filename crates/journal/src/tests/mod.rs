//! Journals of simulated laboratories, and of public predictions.

mod adapting;
mod alarm;
mod confirming;
mod laboratory;
mod monitoring;
mod public_data;
mod recording;
mod storage;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: crate::Result<T>, words: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[track_caller]
fn assert_says(notes: &[String], words: &str) {
    assert!(
        notes.iter().any(|note| note.contains(words)),
        "{words:?} in {notes:?}"
    );
}
