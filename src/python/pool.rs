//! Threads that serve one call at a time, and what becomes of them when memory runs out.
//!
//! An allocator can neither unwind nor report, so a failure is met in two steps. First a reserve is given up and the job
//! is asked to stop, which frees all that it holds. If that is not enough, the thread stays in the allocator for good,
//! the pool's other threads are halted too, and the job's memory is lost to the process.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::atomic_file;
use crate::cli::allocator::{self, Allocator, Reserve};
use crate::cli::early_exit;

/// Large enough that the C library gives it straight back to the system.
const RESERVE_BYTES: usize = 33 << 20;
/// How long a thread that found no memory waits for the others to stop and free theirs.
const PATIENCE: Duration = Duration::from_millis(500);
/// A thread that has not halted by then waits for a lock that a halted one holds.
const LONGEST_HALT: Duration = Duration::from_secs(60);
const GLANCE: Duration = Duration::from_millis(10);

// Unit tests link a second copy of the library, whose allocator they use.
#[cfg_attr(not(test), global_allocator)]
#[cfg_attr(test, allow(dead_code))]
static ALLOCATOR: Allocator = Allocator(out_of_memory);

/// Starting threads costs more than predicting a row.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());
/// For a job to stop with.
static JOB_RESERVE: Mutex<Option<Reserve>> = Mutex::new(None);
/// For the interpreter to go on with, after a job that could not stop.
static LAST_RESERVE: Mutex<Option<Reserve>> = Mutex::new(None);

thread_local! {
    /// Set in a pool's threads. It needs no destructor, which the C library would have to allocate for.
    static STATE: OnceCell<&'static State> = const { OnceCell::new() };
}

/// What a pool's threads and their caller tell each other.
#[derive(Default)]
pub struct State {
    /// The job should end as soon as it can.
    pub stop: AtomicBool,
    /// What the caller should warn of once the job has ended.
    pub warning: Mutex<Option<String>>,
    /// When an allocation first failed.
    starved: Mutex<Option<Instant>>,
    /// How many threads will never run again.
    halted: AtomicUsize,
}

impl State {
    /// That of the pool that this thread belongs to.
    pub fn current() -> Option<&'static Self> {
        STATE.with(|state| state.get().copied())
    }

    pub fn is_starved(&self) -> bool {
        locked(&self.starved).is_some()
    }

    pub fn is_lost(&self) -> bool {
        self.halted.load(SeqCst) > 0
    }

    fn halt(&self) -> ! {
        self.halted.fetch_add(1, SeqCst);
        loop {
            thread::sleep(Duration::from_secs(86_400));
        }
    }
}

pub struct Pool {
    pub threads: ThreadPool,
    pub state: &'static State,
    ids: Arc<Mutex<Vec<ThreadId>>>,
    /// The process, since a forked child has none of its parent's threads, and the size that was asked for.
    key: (u32, usize),
}

impl Pool {
    /// A pool for the caller alone; 0 means all cores.
    pub fn take(size: usize) -> PyResult<Self> {
        let key = (std::process::id(), size);
        let idle = locked(&IDLE).extract_if(.., |pool| pool.key == key).next();
        let pool = idle.map_or_else(|| Self::start(key), Ok)?;
        for reserve in [&LAST_RESERVE, &JOB_RESERVE] {
            let mut reserve = locked(reserve);
            // Never out of the last of the memory, which the job may need.
            if reserve.is_none() && Reserve::new(2 * RESERVE_BYTES).is_some() {
                *reserve = Reserve::new(RESERVE_BYTES);
            }
        }
        Ok(pool)
    }

    fn start(key: (u32, usize)) -> PyResult<Self> {
        let size = if key.1 > 0 { key.1 } else { thread::available_parallelism().map_or(1, usize::from) };
        let refused = || PyMemoryError::new_err(format!("cannot start {size} threads; lower n_jobs, or free memory"));
        if !allocator::has_room_for_threads(size) {
            return Err(refused());
        }
        let (state, ids) = (&*Box::leak(Box::default()), Arc::new(Mutex::new(Vec::with_capacity(size))));
        let list = Arc::clone(&ids);
        let enlist = move |_| {
            locked(&list).push(thread::current().id());
            STATE.with(|own| own.set(state).ok());
        };
        let threads =
            ThreadPoolBuilder::new().num_threads(size).start_handler(enlist).build().map_err(|_| refused())?;
        Ok(Self { threads, state, ids, key })
    }

    /// Keeps the threads for the next call. Their job must have ended.
    pub fn give_back(self) {
        self.state.stop.store(false, SeqCst);
        *locked(&self.state.starved) = None;
        locked(&IDLE).push(self);
    }

    /// Returns only once none of the threads will ever run again.
    pub fn abandon(self) {
        let (state, start) = (self.state, Instant::now());
        // A thread takes this up as soon as it is idle, or waits for another.
        self.threads.spawn_broadcast(move |_| state.halt());
        while state.halted.load(SeqCst) < self.threads.current_num_threads() {
            if start.elapsed() > LONGEST_HALT {
                early_exit::out_of_memory();
            }
            thread::sleep(GLANCE);
        }
        locked(&LAST_RESERVE).take();
        atomic_file::discard_unfinished(|id| locked(&self.ids).contains(&id));
    }
}

/// Returns if the allocation is worth another try. No lock that it takes is ever held while allocating.
fn out_of_memory() {
    let Some(state) = State::current() else {
        // The interpreter's own thread cannot be given up. It allocates little, so a reserve nearly always serves.
        if [&JOB_RESERVE, &LAST_RESERVE].iter().all(|reserve| locked(reserve).take().is_none()) {
            early_exit::out_of_memory();
        }
        return;
    };
    let since = *locked(&state.starved).get_or_insert_with(Instant::now);
    state.stop.store(true, SeqCst);
    if locked(&JOB_RESERVE).take().is_none() {
        if since.elapsed() > PATIENCE {
            state.halt();
        }
        thread::sleep(GLANCE);
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
