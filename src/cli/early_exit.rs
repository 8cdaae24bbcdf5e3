//! Ends the program in the middle of its work, on a signal or for want of memory, and leaves no temporary file.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use crate::atomic_file;
use crate::memory::{self, Limit, Need, Shortage};

/// What to do about a need that was known in advance.
pub fn remedy(shortage: &Shortage) -> &'static str {
    match shortage.need {
        Need::Forest(_) => "use fewer --trees, or make them smaller with --min-leaf or --max-depth",
        _ => "train on fewer rows, or --ignore some columns",
    }
}

/// Reports that an allocation failed, and exits with status 1. It allocates nothing but the name of a very long path.
pub fn out_of_memory() {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    thread_local!(static REPORTING: Cell<bool> = const { Cell::new(false) });
    if REPORTING.replace(true) {
        process::exit(1);
    }
    if REPORTED.swap(true, Ordering::SeqCst) {
        // The first thread ends the process, unless it waits for a lock that this one holds.
        thread::sleep(Duration::from_secs(5));
        process::exit(1);
    }
    let _no_new_files = atomic_file::discard_unfinished(|_| true);
    let mut out = io::stderr().lock();
    match memory::address_cap() {
        Some(cap) => write!(out, "error: out of memory: {}; raise that limit, ", Limit::Cap(cap)),
        None => write!(out, "error: out of memory; close other programs, "),
    }
    .and_then(|()| {
        writeln!(out, "use fewer rows, columns or --threads, or train a smaller forest (--trees, --min-leaf)")
    })
    .ok();
    process::exit(1);
}

/// From now on, a signal to stop first removes the temporary files, and then has its usual effect.
#[cfg(unix)]
pub fn watch_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let heeded = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    let watch = move || {
        if let Some(signal) = signals.forever().next() {
            let _no_new_files = atomic_file::discard_unfinished(|_| true);
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// As under `nohup`, whose choice must stand.
#[cfg(unix)]
#[allow(unsafe_code, reason = "signal-hook cannot be asked this")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// From now on, Ctrl-C first removes the temporary files.
#[cfg(windows)]
pub fn watch_signals() -> io::Result<()> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;
    let stop = || {
        let _no_new_files = atomic_file::discard_unfinished(|_| true);
        process::exit(STATUS_CONTROL_C_EXIT as i32);
    };
    ctrlc::set_handler(stop).map_err(io::Error::other)
}
