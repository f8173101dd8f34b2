//! What can be wrong with the input, and the checks that find it.

use ndarray::ArrayView2;

/// The result of a statistical routine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a statistic could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no rows.
    #[error("there are no {0}")]
    Empty(&'static str),
    /// Two inputs that go together differ in length.
    #[error("expected {expected} {what}, but found {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// How many there should be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A setting or an input value is outside its range.
    #[error("{what} must be {range}, but is {value}")]
    Range {
        /// The setting or input.
        what: &'static str,
        /// The values that it may take.
        range: &'static str,
        /// The rejected value.
        value: f64,
    },
    /// A class code names no column.
    #[error("class number {code} is out of range for {classes} classes")]
    ClassCode {
        /// The rejected code, from 0.
        code: usize,
        /// The number of classes.
        classes: usize,
    },
    /// Decisions were asked of something other than two classes, one of them the resistant one.
    #[error(
        "decisions need exactly two classes, one of them the resistant class {resistant:?}, \
         but the classes are {classes:?}; name one of them, or map the labels to two"
    )]
    ResistantClass {
        /// The class named as resistant.
        resistant: String,
        /// The classes there are.
        classes: Vec<String>,
    },
    /// An error bound is tighter than the calibration data can support.
    #[error(
        "the bound on {errors} errors takes at least {needed} calibration isolates of class \
         {class:?}, each from a different group, but there are {found}; add isolates or loosen \
         the bound"
    )]
    TooFewIsolates {
        /// "very major" or "major".
        errors: &'static str,
        /// The class that is short of isolates.
        class: String,
        /// How many independent isolates it takes.
        needed: usize,
        /// How many there are.
        found: usize,
    },
}

pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Length {
        what,
        expected,
        found,
    })
}

pub(crate) fn check_values(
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
pub(crate) fn check_fraction(what: &'static str, value: Option<f64>) -> Result<()> {
    check_values(what, "above 0 and below 1", value, |v| v > 0.0 && v < 1.0)
}

/// One class code for each row of `matrix`, which must have some.
pub(crate) fn check_codes(
    what: &'static str,
    codes: &[usize],
    matrix: ArrayView2<f64>,
) -> Result<()> {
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

pub(crate) fn check_probabilities(probabilities: ArrayView2<f64>) -> Result<()> {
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
