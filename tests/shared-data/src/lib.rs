//! Finds the public data sets that Ferulic's tests read in place.
//!
//! They belong to others, so they live in a folder `shared` beside the checkout.

use std::io::Write;
use std::path::{Path, PathBuf};

/// The path of `relative` in the shared folder, such as `data/mrsa/train.csv`.
///
/// Where it is absent the test should return: see [`skip`].
pub fn find(relative: &str) -> Option<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2)?;
    let path = checkout.with_file_name("shared").join(relative);
    if !path.exists() {
        skip(&format!("{} is absent", path.display()));
        return None;
    }
    Some(path)
}

/// Says that a test is skipped, and why.
///
/// # Panics
/// In CI, where every test must run.
pub fn skip(reason: &str) {
    assert!(
        std::env::var_os("CI").is_none(),
        "CI may not skip: {reason}"
    );
    // Unlike `eprintln!`, this is not captured by the test harness.
    let _ = writeln!(std::io::stderr(), "skipped: {reason}");
}
