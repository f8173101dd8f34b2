//! Tests of the statistical guarantees, on simulated answers.

mod decision;
mod intervals;
mod metrics;
mod novelty;
mod paired;
mod peers;
mod probabilities;
mod recorded;
mod simulation;
