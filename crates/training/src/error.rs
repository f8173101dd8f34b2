/// What can go wrong in training.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model's settings cannot be read, or are out of range.
    #[error("{0}")]
    Settings(String),
    /// The data cannot be trained on, or divided, as asked.
    #[error("{0}")]
    Data(String),
    /// The loss grew without bound.
    #[error(
        "training diverged in epoch {epoch}, so no model was made; lower the learning rate, or choose an input transform"
    )]
    Diverged {
        /// From 1.
        epoch: usize,
    },
    /// The job would not fit in memory. Nothing was trained.
    #[error("training needs about {:.1} GB of memory, which is more than there is; {remedy}", bytes * 1e-9)]
    TooLarge {
        /// The estimate.
        bytes: f64,
        /// What would make it smaller.
        remedy: &'static str,
    },
    /// The progress callback asked to stop.
    #[error("training was cancelled")]
    Cancelled,
    /// One fold of a cross-validation failed.
    #[error("fold {fold}: {cause}")]
    Fold {
        /// Its name.
        fold: String,
        /// Why.
        cause: Box<Error>,
    },
    /// From the networks.
    #[error(transparent)]
    Classifier(#[from] ferulic_classifier::Error),
    /// From an estimator.
    #[error(transparent)]
    Uncertainty(#[from] ferulic_uncertainty::Error),
    /// From sets, bounds or metrics.
    #[error(transparent)]
    Answers(#[from] ferulic_answers::Error),
    /// From the novelty score.
    #[error(transparent)]
    Novelty(#[from] ferulic_novelty::Error),
    /// From spectra, labels or alignment.
    #[error(transparent)]
    Spectra(#[from] ferulic_spectra::Error),
    /// From a model that is fine-tuned or put together.
    #[error(transparent)]
    Pipeline(#[from] ferulic_pipeline::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
