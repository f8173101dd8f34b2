use std::path::PathBuf;

/// What can go wrong in opening, calibrating or running a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// A file is not a whole Ferulic model.
    #[error(
        "{} is damaged, or is not a Ferulic model: {problem}. Copy it again from its source, or train anew",
        path.display()
    )]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What was found.
        problem: String,
    },
    /// A later release wrote the file.
    #[error(
        "{} has format version {found}, and this Ferulic reads up to {supported}; install a newer release",
        path.display()
    )]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: u64,
        /// The newest that can be read.
        supported: u64,
    },
    /// A MaldiDeepKit model cannot be carried over.
    #[error("cannot import {}: {problem}", path.display())]
    Import {
        /// The file at fault.
        path: PathBuf,
        /// Why not, and what to do.
        problem: String,
    },
    /// The model lacks the calibration that a method needs.
    #[error("the model is not calibrated for {}; calibrate it by that method on labelled spectra", .0.name())]
    NotCalibrated(ferulic_uncertainty::Method),
    /// The model only calibrates someone else's probabilities.
    #[error("{0} needs a network, and this model only calibrates probabilities that it is given")]
    NeedsNetwork(String),
    /// Spectra show that the model's promises do not hold for them, and cannot support new ones.
    #[error(
        "{evidence}, so the model's promises would have to be calibrated on these spectra too, but {cause}. \
         Nothing was changed; give more spectra, or first calibrate the sets with looser promises"
    )]
    PromisesAtStake {
        /// What shows it.
        evidence: String,
        /// Why they cannot.
        cause: String,
    },
    /// Spectra that shaped the model were offered as held-out ones.
    #[error(
        "{seen} of these {spectra} spectra, such as {example:?}, were used in training this model or its \
         temperature, so calibrating on them would promise too much; use spectra that it has never seen"
    )]
    SeenInTraining {
        /// How many were recognised.
        seen: usize,
        /// How many were given.
        spectra: usize,
        /// The id of one of them.
        example: String,
    },
    /// Two inputs do not go together.
    #[error("{0}")]
    Invalid(String),
    /// From the networks.
    #[error(transparent)]
    Classifier(#[from] ferulic_classifier::Error),
    /// From an estimator.
    #[error(transparent)]
    Uncertainty(#[from] ferulic_uncertainty::Error),
    /// From sets, bounds or metrics.
    #[error(transparent)]
    Answers(#[from] ferulic_answers::Error),
    /// From a journal.
    #[error(transparent)]
    Journal(#[from] ferulic_journal::Error),
    /// From a temperature.
    #[error(transparent)]
    Statistics(#[from] ferulic_statistics::Error),
    /// From the novelty score.
    #[error(transparent)]
    Novelty(#[from] ferulic_novelty::Error),
    /// From spectra, labels or preprocessing.
    #[error(transparent)]
    Spectra(#[from] ferulic_spectra::Error),
    /// From writing a file.
    #[error(transparent)]
    Write(#[from] ferulic_tables::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
