//! Refuses work that is known not to fit in memory, before time is spent on it.
//!
//! Every need here is a lower bound, since a refusal must never cost a run that would have finished.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Below this, asking the system would take longer than the work.
const SMALL_BYTES: u64 = 16 << 20;
/// A row's target, its place in the sorted order, and its key while sorting.
const ROW_BYTES: u64 = 20;
/// A row's count of trees, and its sums.
const OOB_ROW_BYTES: u64 = 24;
/// A node's test and the place of its children.
const NODE_BYTES: u64 = 16;
/// A forest is judged by the smallest of so many trees, since one alone may be unusual.
const FIRST_TREES: usize = 3;

/// More memory is needed than there is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{need} needs at least {}, but {limit}", Bytes(*.bytes))]
pub struct Shortage {
    /// What needs it.
    pub need: Need,
    /// How much, at least.
    pub bytes: u64,
    /// How much there is.
    pub limit: Limit,
}

/// What memory is needed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// The ranks of so many rows and features, or the OOB sums that follow them.
    Table(usize, usize),
    /// So many trees.
    Forest(usize),
}

/// The most bytes that this process can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A cap on the process or its container.
    Cap(u64),
    /// The machine's memory and swap space.
    Machine(u64),
}

impl Limit {
    /// The tightest limit that the system tells of.
    pub fn current() -> Option<Self> {
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
        let with_swap = |memory: u64| (memory > 0).then(|| memory.saturating_add(system.total_swap()));
        let machine = with_swap(system.total_memory());
        let container = machine.and_then(|_| with_swap(system.cgroup_limits()?.total_memory));
        let limits = [machine.map(Self::Machine), container.map(Self::Cap), address_cap().map(Self::Cap)];
        limits.into_iter().flatten().min_by_key(|limit| limit.bytes())
    }

    /// The figure.
    pub fn bytes(self) -> u64 {
        let (Self::Cap(bytes) | Self::Machine(bytes)) = self;
        bytes
    }
}

/// The bytes that `ulimit -v` or `ulimit -d` allows. Asking allocates nothing.
pub fn address_cap() -> Option<u64> {
    #[cfg(unix)]
    return [rlimit::Resource::AS, rlimit::Resource::DATA]
        .into_iter()
        .filter_map(|resource| resource.get_soft().ok().filter(|&bytes| bytes != rlimit::INFINITY))
        .min();
    #[cfg(not(unix))]
    None
}

/// Checks that a table can be trained on. Each cell has a rank of a byte or more, kept by column and by row.
pub(crate) fn check_table(rows: usize, features: usize) -> Result<(), Shortage> {
    // The ranks may be freed before the OOB sums are made, so only the larger counts.
    let row_bytes = (ROW_BYTES + 2 * features as u64).max(OOB_ROW_BYTES);
    check(Need::Table(rows, features), row_bytes.saturating_mul(rows as u64))
}

/// Foresees a forest's size from its first trees.
pub(crate) struct ForestSize {
    trees: usize,
    grown: AtomicUsize,
    fewest_nodes: AtomicUsize,
}

impl ForestSize {
    pub fn new(trees: usize) -> Self {
        Self { trees, grown: AtomicUsize::new(0), fewest_nodes: AtomicUsize::new(usize::MAX) }
    }

    /// Counts a finished tree.
    pub fn add(&self, nodes: usize) -> Result<(), Shortage> {
        self.fewest_nodes.fetch_min(nodes, Ordering::SeqCst);
        if self.grown.fetch_add(1, Ordering::SeqCst) + 1 != FIRST_TREES {
            return Ok(());
        }
        let tree_bytes = self.fewest_nodes.load(Ordering::SeqCst) as u64 * NODE_BYTES;
        check(Need::Forest(self.trees), tree_bytes.saturating_mul(self.trees as u64))
    }
}

fn check(need: Need, bytes: u64) -> Result<(), Shortage> {
    let exceeded = (bytes > SMALL_BYTES).then(Limit::current).flatten().filter(|limit| bytes > limit.bytes());
    exceeded.map_or(Ok(()), |limit| Err(Shortage { need, bytes, limit }))
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::table::counted;
        match *self {
            Self::Table(rows, features) => {
                write!(f, "training on {} of {}", counted(rows, "row"), counted(features, "feature"))
            }
            Self::Forest(trees) => write!(f, "a forest of {} like its first ones", counted(trees, "tree")),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cap(bytes) => write!(f, "this process is limited to {}", Bytes(bytes)),
            Self::Machine(bytes) => write!(f, "this machine has {}", Bytes(bytes)),
        }
    }
}

/// Written without allocating, so that it serves when memory has run out.
struct Bytes(u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let megabytes = self.0 as f64 / 1e6;
        if megabytes < 1000.0 { write!(f, "{megabytes:.0} MB") } else { write!(f, "{:.1} GB", megabytes / 1000.0) }
    }
}
