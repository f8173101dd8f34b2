//! Telling the caller how far training has come, and letting it stop.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use ferulic_pipeline::Epoch;

use crate::{Error, Result};

/// Shares of the work are counted in these units, so that threads can add them up.
const WHOLE: f64 = (1u64 << 48) as f64;

pub(crate) type Callback = dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync;

/// The state of training after a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// From 0 to 1, over all members and folds. Stopping early makes it jump ahead.
    pub share_done: f64,
    /// The last finished epoch of the member that took the step.
    pub last_epoch: Option<Epoch>,
}

/// Reports on a share of all the work.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    callback: Option<&'a Callback>,
    done: &'a AtomicU64,
    share: f64,
}

impl<'a> Reporter<'a> {
    pub fn new(callback: Option<&'a Callback>, done: &'a AtomicU64) -> Self {
        Self {
            callback,
            done,
            share: 1.0,
        }
    }

    /// The reporter of each of `count` equal pieces of this work.
    pub fn divided(self, count: usize) -> Self {
        Self {
            share: self.share / count as f64,
            ..self
        }
    }

    /// Counts `share` of this work as done.
    pub fn advance(self, share: f64, last_epoch: Option<Epoch>) -> Result<()> {
        let units = (share * self.share * WHOLE) as u64;
        let share_done = (self.done.fetch_add(units, Ordering::Relaxed) + units) as f64 / WHOLE;
        match self.callback.map(|callback| {
            callback(&Progress {
                share_done,
                last_epoch,
            })
        }) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}
