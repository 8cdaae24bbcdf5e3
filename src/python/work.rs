//! Runs a job on a pool of threads, while the calling thread lets other Python threads run and listens for Ctrl-C.

use std::ffi::CString;
use std::io;
use std::iter::successors;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use pyo3::exceptions::{PyMemoryError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use super::pool::{Pool, State, locked};
use crate::atomic_file::WriteError;
use crate::memory::{Need, Shortage};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

const SMALLER_FOREST: &str = "lower n_estimators, or make the trees smaller with min_samples_leaf or max_depth";
const SMALLER_TABLE: &str = "use fewer rows or columns";

/// Tells a job that its caller has been interrupted, or that memory has run out.
pub struct Stop(&'static State);

impl Stop {
    pub fn flow(&self) -> ControlFlow<()> {
        if self.0.stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn check(&self) -> Result<()> {
        anyhow::ensure!(self.flow().is_continue(), "the job was stopped");
        Ok(())
    }
}

/// Runs `job` on `threads` threads; 0 means all cores. The job should look at [`Stop`] about every second.
///
/// It should own whatever it changes, since it may be halted midway if memory runs out.
pub fn run<T: Send>(py: Python<'_>, threads: usize, job: impl FnOnce(&Stop) -> Result<T> + Send) -> PyResult<T> {
    let (pool, (sender, receiver)) = (Pool::take(threads)?, mpsc::sync_channel(1));
    let state = pool.state;
    let task: Box<dyn FnOnce() + Send + '_> = Box::new(move || {
        sender.send(panic::catch_unwind(AssertUnwindSafe(|| job(&Stop(state))))).ok();
    });
    // SAFETY: only the lifetime changes. Nothing below returns or unwinds until the job has been consumed and has sent
    // its outcome, or every thread that could run a part of it is halted for good.
    #[allow(unsafe_code, reason = "a scope would wait for ever on a thread that is out of memory")]
    pool.threads.spawn(unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Box<dyn FnOnce() + Send>>(task) });

    let mut interruption = None;
    let signals = &mut interruption;
    let ended = py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(outcome) if !state.is_lost() => return Some((outcome, pool)),
                Err(RecvTimeoutError::Timeout) if !state.is_lost() => {}
                _ => {
                    pool.abandon();
                    return None;
                }
            }
            if signals.is_none()
                && let Some(Err(error)) = Python::try_attach(|py| py.check_signals())
            {
                state.stop.store(true, Ordering::Relaxed);
                *signals = Some(error);
            }
        }
    });

    let (is_starved, warning) = (state.is_starved(), locked(&state.warning).take());
    let outcome = ended.map(|(outcome, pool)| {
        pool.give_back();
        outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))
    });
    let value = match (interruption, outcome) {
        (Some(error), _) => return Err(error),
        (_, Some(Ok(value))) => value,
        (_, Some(Err(error))) if !is_starved => return Err(raise(error)),
        _ => return Err(PyMemoryError::new_err(format!("out of memory; {SMALLER_TABLE}, {SMALLER_FOREST}"))),
    };
    warning.iter().try_for_each(|text| warn_now(py, text))?;
    Ok(value)
}

/// Gives a `UserWarning`, at the line that called the package.
pub fn warn_now(py: Python<'_>, text: &str) -> PyResult<()> {
    let is_ours = |frame: &Bound<PyAny>| {
        let module = frame.getattr("f_globals").and_then(|globals| globals.get_item("__name__"));
        module.is_ok_and(|name| name.to_string().starts_with("rforest."))
    };
    let innermost = py.import("sys")?.call_method0("_getframe").ok();
    let level = 1 + successors(innermost, |frame| frame.getattr("f_back").ok()).take_while(is_ours).count();
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(text.replace('\0', ""))?, level as i32)
}

/// Has the caller of the job that this thread runs give a warning at its end, in place of any earlier one.
pub fn warn(text: String) {
    if let Some(state) = State::current() {
        *locked(&state.warning) = Some(text);
    }
}

/// A `MemoryError`, an `OSError` of the right kind if the system refused, or else a `ValueError`.
pub fn raise(error: anyhow::Error) -> PyErr {
    if let Some(shortage) = error.chain().find_map(|cause| cause.downcast_ref::<Shortage>()) {
        let remedy = if matches!(shortage.need, Need::Forest(_)) { SMALLER_FOREST } else { SMALLER_TABLE };
        return PyMemoryError::new_err(format!("{error:#}; {remedy}"));
    }
    let refusal = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(WriteError::Io(cause)) => Some(cause),
        _ => cause.downcast_ref::<io::Error>(),
    });
    match refusal {
        Some(cause) => io::Error::new(cause.kind(), format!("{error:#}")).into(),
        None => {
            let words = |cause| super::wording::message(cause).unwrap_or_else(|| cause.to_string());
            PyValueError::new_err(error.chain().map(words).collect::<Vec<_>>().join(": "))
        }
    }
}
