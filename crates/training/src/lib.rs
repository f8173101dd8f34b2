//! Splits, fitting and cross-validation of Ferulic models.
