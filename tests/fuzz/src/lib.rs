//! Seeded damage to files, for the tests of Ferulic's parsers.
//!
//! A test runs a fixed number of cases. With `FUZZ_SECONDS` set it runs for that long instead, and
//! `FUZZ_FROM` sets the number of its first case.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Pieces that mean something to one parser or another.
#[rustfmt::skip]
const TOKENS: [&str; 28] = [
    "\n", "\r", ",", ";", "\t", " ", "\"", "'", "#", ".", "-", "e", "0", "<", ">", "/", "\\", "=", "é",
    "\0", "NaN", "inf", "e308", "e-320", "4294967296", "99999999999999999999", "\u{feff}", "bin_index ",
];
const MOST_FAILURES: usize = 10;

/// The random choices of one case.
pub struct Case(ChaCha8Rng);

impl Case {
    /// A number from 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    /// One of `choices`.
    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[self.below(choices.len())]
    }

    /// `original` after one to four edits.
    pub fn damage(&mut self, original: &[u8]) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for _ in 0..=self.below(4) {
            let at = self.below(bytes.len() + 1);
            let span = |length: usize| at..bytes.len().min(at + length);
            let (range, new) = match self.below(15) {
                0..3 => (span(1), vec![self.0.random()]),
                3..9 => (span(0), self.pick(&TOKENS).as_bytes().to_vec()),
                9..12 => (span(1 + self.below(20)), Vec::new()),
                12..14 => (span(0), bytes[span(1 + self.below(200))].to_vec()),
                _ => (span(bytes.len()), Vec::new()),
            };
            bytes.splice(range, new);
        }
        bytes
    }
}

/// Runs `check` on `cases` cases, and panics with the numbers of those on which it did.
pub fn run(cases: u64, check: impl Fn(&mut Case)) {
    let setting = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect(name));
    let (seconds, first) = (setting("FUZZ_SECONDS"), setting("FUZZ_FROM").unwrap_or(0));
    let (started, mut done, mut failed) = (Instant::now(), 0, Vec::new());
    while seconds.map_or(done < cases, |seconds| {
        started.elapsed().as_secs() < seconds
    }) && failed.len() < MOST_FAILURES
    {
        let mut case = Case(ChaCha8Rng::seed_from_u64(first + done));
        if catch_unwind(AssertUnwindSafe(|| check(&mut case))).is_err() {
            failed.push(first + done);
        }
        done += 1;
    }
    println!("{done} cases in {} s", started.elapsed().as_secs());
    assert!(failed.is_empty(), "cases {failed:?} failed");
}
