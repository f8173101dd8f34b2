//! Entropy, conformal thresholds and metrics on any classifier's probabilities.
