//! Running Rust beside the interpreter: without its lock, open to Ctrl-C, and with no panic escaping.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// That of a program's main thread.
const STACK_BYTES: usize = 8 << 20;

/// Why work ended without a result. Python sees a `ValueError`.
pub(crate) type Refusal = Box<dyn std::error::Error + Send + Sync>;

/// Tells work that nobody waits for it any more.
#[derive(Clone, Default)]
pub(crate) struct Interruption(Arc<AtomicBool>);

impl Interruption {
    pub fn check(&self) -> Result<(), Refusal> {
        match self.0.load(Ordering::Relaxed) {
            true => Err("interrupted".into()),
            false => Ok(()),
        }
    }
}

/// Waits for `work`. Ctrl-C returns at once, and the work ends at its next check.
///
/// Each call has threads of its own, since a shared pool would not survive a fork.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Interruption) -> Result<T, Refusal> + Send + 'static,
) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(thread_limit())
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
    let interruption = Interruption::default();
    let (sender, mut receiver) = mpsc::channel();
    let watched = interruption.clone();
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&watched))))));

    let outcome = loop {
        // Only a unique borrow of a receiver may leave the interpreter lock.
        let receiver = &mut receiver;
        if let Ok(outcome) = py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
            break outcome;
        }
        py.check_signals()
            .inspect_err(|_| interruption.0.store(true, Ordering::Relaxed))?;
    };
    match outcome {
        Ok(result) => result.map_err(|refusal| PyValueError::new_err(refusal.to_string())),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Err(PyRuntimeError::new_err(format!(
                "a fault in Ferulic itself, please report it: {}",
                text.unwrap_or("no message")
            )))
        }
    }
}

/// joblib shares out the cores among its workers through `OMP_NUM_THREADS`. 0 means all cores.
fn thread_limit() -> usize {
    ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse().ok())
        .unwrap_or(0)
}
