//! Tests of the promises, on simulated answers.

mod assessment;
mod bounds;
mod calibrating;
mod contrast;
mod jury;
mod mapie;
mod panel;
#[path = "../../../statistics/tests/statistics/recorded.rs"]
mod recorded;
mod referral;
mod sets;
#[path = "../../../statistics/tests/statistics/simulation.rs"]
mod simulation;
mod taxonomy;
