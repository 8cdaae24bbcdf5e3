//! Encodes trees on all threads and writes them in order, holding only a few at a time.

use std::io;

use rayon::prelude::*;

use super::tree::StoredTree;
use crate::model::Model;

/// About how many nodes a thread encodes in a batch: enough that few threads idle at its end.
const NODES_PER_THREAD: usize = 1 << 19;

/// Each batch is written while the next is being encoded.
pub fn write_trees(
    Model { forest, quantiles, .. }: &Model,
    encode: impl Fn(&StoredTree) -> io::Result<Vec<u8>> + Sync,
    mut write: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let trees: Vec<usize> = (0..forest.trees.len()).collect();
    let leaves = |tree: usize| quantiles.as_ref()?.leaves.get(tree);
    let encode = |&tree: &usize| encode(&StoredTree::new(&forest.trees[tree], leaves(tree)));
    let per_thread = (NODES_PER_THREAD / forest.trees[0].shape.node_count()).clamp(1, 16);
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
