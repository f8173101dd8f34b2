/// What can go wrong in calibrating or running an estimator.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The classifier refused the input, or its device failed.
    #[error(transparent)]
    Classifier(#[from] ferulic_classifier::Error),
    /// A temperature cannot be fitted.
    #[error(transparent)]
    Statistics(#[from] ferulic_statistics::Error),
    /// The sets cannot be calibrated as asked.
    #[error(transparent)]
    Answers(#[from] ferulic_answers::Error),
    /// A setting is out of range, or two inputs do not go together.
    #[error("{0}")]
    Invalid(String),
    /// The curvature would take too much memory. Nothing was allocated.
    #[error(
        "this Laplace approximation needs {numbers} numbers ({:.1} GB), above the limit of {limit}; {remedy}",
        *numbers as f64 * 8e-9
    )]
    TooLarge {
        /// The f64 values that it would hold.
        numbers: u64,
        /// The most that are allowed.
        limit: u64,
        /// A cheaper choice.
        remedy: &'static str,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::Invalid(problem())),
    }
}

/// Calibration needs some spectra, and one label for each.
pub(crate) fn require_labelled(spectra: usize, labels: usize) -> Result<()> {
    require(spectra > 0, || {
        "there are no spectra to calibrate on".into()
    })?;
    require(spectra == labels, || {
        format!("there are {spectra} spectra but {labels} labels")
    })
}
