//! Checks of the inputs that statistics take.

use ndarray::ArrayView2;

use crate::error::{Error, Result};

/// Refuses a list of `what` that is not as long as expected.
pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Length {
        what,
        expected,
        found,
    })
}

/// Refuses the first value that is not `allowed`. `range` says in words which are.
pub fn check_values(
    what: &'static str,
    range: &'static str,
    values: impl IntoIterator<Item = f64>,
    allowed: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.into_iter().find(|&value| !allowed(value)) {
        Some(value) => Err(Error::Range { what, range, value }),
        None => Ok(()),
    }
}

/// For error rates and confidences, which mean nothing at 0 or 1.
pub fn check_fraction(what: &'static str, value: Option<f64>) -> Result<()> {
    check_values(what, "above 0 and below 1", value, |v| v > 0.0 && v < 1.0)
}

/// One class code for each row of `matrix`, which must have some.
pub fn check_codes(what: &'static str, codes: &[usize], matrix: ArrayView2<f64>) -> Result<()> {
    let (rows, classes) = matrix.dim();
    if rows == 0 {
        return Err(Error::Empty("labelled rows"));
    }
    check_length(what, rows, codes.len())?;
    match codes.iter().find(|&&code| code >= classes) {
        Some(&code) => Err(Error::ClassCode { code, classes }),
        None => Ok(()),
    }
}

/// Refuses rows that are not probabilities.
pub fn check_probabilities(probabilities: ArrayView2<f64>) -> Result<()> {
    // An average of single-precision probabilities can round to just above 1.
    let allowed = |p: f64| (0.0..=1.0 + 1e-6).contains(&p);
    check_values(
        "a probability",
        "from 0 to 1",
        probabilities.iter().copied(),
        allowed,
    )?;
    let sums = probabilities.rows().into_iter().map(|row| row.sum());
    check_values(
        "the sum of a row's probabilities",
        "within 0.01 of 1",
        sums,
        |sum| (sum - 1.0).abs() <= 0.01,
    )
}
