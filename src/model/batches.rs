//! Encodes trees on all threads and writes them in order, holding only a few at a time.

use std::io;

use rayon::prelude::*;

use crate::forest::Tree;

/// About how many nodes a thread encodes in a batch: enough that few threads idle at its end.
const NODES_PER_THREAD: usize = 1 << 19;

/// Each batch is written while the next is being encoded.
pub fn write_trees(
    trees: &[Tree],
    encode: impl Fn(&Tree) -> io::Result<Vec<u8>> + Sync,
    mut write: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let per_thread = (NODES_PER_THREAD / trees[0].node_count()).clamp(1, 16);
    let mut ready: Vec<io::Result<Vec<u8>>> = Vec::new();
    for batch in trees.chunks(per_thread * rayon::current_num_threads()).chain([&[][..]]) {
        let mut next = Vec::new();
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| batch.par_iter().with_max_len(1).map(&encode).collect_into_vec(&mut next));
            ready.drain(..).try_for_each(|bytes| write(&bytes?))
        })?;
        ready = next;
    }
    Ok(())
}
