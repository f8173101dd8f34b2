/// What can go wrong in building or running a network.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model only calibrates someone else's probabilities.
    #[error("this model has no network: it takes a table of probabilities, not spectra")]
    NoNetwork,
    /// A setting of the architecture is out of range, or does not suit the data.
    #[error("network setting `{name}`: {problem}")]
    Setting {
        /// The key in the model's TOML file.
        name: &'static str,
        /// What is wrong with its value.
        problem: String,
    },
    /// Stored weights do not belong to the architecture.
    #[error("the weights do not fit the network: {0}")]
    Weights(String),
    /// The parts of a classifier contradict each other.
    #[error("not a valid classifier: {0}")]
    Inconsistent(String),
    /// The features have another width than the training data had.
    #[error(
        "the spectra have {found} features but the model takes {expected}; \
         bin them as the training spectra were binned"
    )]
    Width {
        /// Features that the model takes.
        expected: usize,
        /// Features given.
        found: usize,
    },
    /// A feature is NaN or infinite.
    #[error("row {row}, feature {column} (both from 0) is not a finite number; fill or remove it")]
    NotFinite {
        /// The spectrum, from 0.
        row: usize,
        /// The feature, from 0.
        column: usize,
    },
    /// A label is none of the classes.
    #[error(
        "the label {label:?} is not one of the model's classes, {}; \
         map it to one of them, or leave those rows out",
        ferulic_tables::name_some(classes)
    )]
    UnknownLabel {
        /// The label given.
        label: String,
        /// The classes that the model knows.
        classes: Vec<String>,
    },
    /// Finite features gave an output that is not finite.
    #[error(
        "the network's output overflowed; are the intensities on the scale of the training data?"
    )]
    Overflow,
    /// The GPU was asked for and cannot be used.
    #[error(
        "no GPU can be used ({0}); install a Vulkan, Metal or DirectX 12 driver, or use the CPU"
    )]
    NoGpu(String),
    /// A GPU ran out of memory, or one tensor is larger than its buffers can be.
    #[error("the GPU has too little memory for this; use a smaller batch or network, or the CPU")]
    GpuMemory,
    /// The device failed during a computation.
    #[error("the device failed: {0}")]
    Device(String),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
