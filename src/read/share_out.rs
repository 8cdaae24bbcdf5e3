//! Shares the jobs of one file among threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::prelude::*;

use super::Error;
use super::file::File;
use super::part::{Part, Plan};

/// Reads on until about so many rows or bytes have gone by, or a pipe pauses. Of several faults, it gives the first.
pub(super) fn read_parts(
    file: &mut File,
    plan: &Arc<Plan>,
    most_rows: usize,
    most_bytes: usize,
) -> Result<Vec<Part>, Error> {
    let failed = AtomicBool::new(false);
    let (mut rows, mut bytes) = (0, 0);
    let jobs = std::iter::from_fn(|| {
        if rows >= most_rows || bytes >= most_bytes || failed.load(Ordering::Relaxed) {
            return None;
        }
        let is_quiet = if bytes > 0 { file.jobs.is_quiet(Duration::ZERO) } else { Ok(false) };
        let job =
            is_quiet.and_then(|is_quiet| if is_quiet { Ok(None) } else { file.jobs.next_job(plan) }).transpose()?;
        (rows, bytes) = job.as_ref().map_or((usize::MAX, usize::MAX), |job| (rows + job.rows, bytes + job.bytes));
        Some(job)
    });
    let mut jobs = jobs.fuse();
    let first = match (jobs.next(), jobs.next()) {
        // Waking other threads would take longer than a few rows from a pipe do.
        (only, None) => return only.into_iter().map(|job| (job?.run)()).collect(),
        (first, second) => first.into_iter().chain(second),
    };
    let mut parts: Vec<(usize, Result<Part, Error>)> = (first.chain(jobs).enumerate().par_bridge())
        .map(|(index, job)| (index, job.and_then(|job| (job.run)())))
        .inspect(|(_, part)| _ = failed.fetch_or(part.is_err(), Ordering::Relaxed))
        .collect();
    parts.sort_unstable_by_key(|(index, _)| *index);
    parts.into_iter().map(|(_, part)| part).collect()
}
