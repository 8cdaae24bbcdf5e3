//! Runs a job on a pool of threads, while the calling thread lets other Python threads run and listens for Ctrl-C.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::Result;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// By process and size. Starting threads costs more than predicting a row, and a forked child has none of its parent's.
static POOLS: Mutex<BTreeMap<(u32, usize), Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());

/// Set once the caller has been interrupted.
#[derive(Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn flow(&self) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn check(&self) -> Result<()> {
        anyhow::ensure!(self.flow().is_continue(), "the job was stopped");
        Ok(())
    }
}

/// Runs `job` on `threads` threads; 0 means all cores. The job should look at [`Stop`] about every second.
pub fn run<T: Send>(py: Python<'_>, threads: usize, job: impl FnOnce(&Stop) -> Result<T> + Send) -> PyResult<T> {
    let (pool, stop, mut outcome) = (pool(threads).map_err(raise)?, Stop::default(), None);
    py.detach(|| {
        pool.in_place_scope(|scope| {
            // The channel closes when the job ends, by a panic too.
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                outcome = Some(job(&stop));
                drop(running);
            });
            while ended.recv_timeout(SIGNAL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| stop.0.store(true, Ordering::Relaxed))?;
            }
            PyResult::Ok(())
        })
    })?;
    outcome.expect("the scope waits for the job").map_err(raise)
}

/// An `OSError` of the right kind if the system refused, else a `ValueError`.
pub fn raise(error: anyhow::Error) -> PyErr {
    match error.chain().find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(cause) => io::Error::new(cause.kind(), format!("{error:#}")).into(),
        None => PyValueError::new_err(format!("{error:#}")),
    }
}

fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    let (key, mut pools) = ((std::process::id(), threads), POOLS.lock().expect("no thread panics with the lock"));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(threads).build()?);
    Ok(pools.entry(key).or_insert(pool).clone())
}
