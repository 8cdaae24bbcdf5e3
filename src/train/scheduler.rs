//! Shares the growing of trees among threads: tree by tree, and within a large tree branch by branch. The search can
//! share a huge node too.
//!
//! Where a tree forks depends only on the data, and each branch carries its own random stream. So the threads decide
//! who grows a branch, never what it becomes.

use std::sync::Mutex;

use fearless_simd::dispatch;

use super::grow::{Branch, Grower};
use super::monotone::{Bounds, made_monotone};
use super::scratch_pool::{ScratchPool, lock};
use super::split::FeatureDraw;
use super::view::TreeView;
use super::{Purpose, Random, Response, Settings, Trainer};
use crate::forest::{Leaves, Tree, TreeBuilder};
use crate::simd;

pub struct TreeScheduler {
    growers: ScratchPool<Grower>,
    root_rows: ScratchPool<Vec<i32>>,
    threads_per_tree: usize,
}

/// The parts of one tree, numbered as they were forked, so that a part comes after the one that it hangs from.
type Parts = Mutex<Vec<Part>>;

#[derive(Default)]
struct Part {
    /// The part and the node that it replaces.
    hangs_from: (usize, usize),
    builder: TreeBuilder,
}

impl TreeScheduler {
    /// A scheduler for this many trees.
    pub fn new(trees: usize) -> Self {
        Self {
            growers: ScratchPool::default(),
            root_rows: ScratchPool::default(),
            threads_per_tree: rayon::current_num_threads().div_ceil(trees.max(1)),
        }
    }

    /// Grows tree number `number` on the bag `counts`.
    pub fn grow_tree(
        &self,
        trainer: &Trainer,
        settings: &Settings,
        response: Option<&dyn Response>,
        number: usize,
        counts: Vec<u16>,
    ) -> Tree {
        let labels = response.map(|response| response.labels(&mut Random::new(settings.seed, Purpose::Labels, number)));
        let bag = (settings.ccp_alpha > 0.0).then(|| counts.clone());
        let mut tree = self.root_rows.with(|rows| {
            let view =
                TreeView::new(trainer, settings, response.zip(labels.as_deref()), counts, self.threads_per_tree, rows);
            self.grow_from(view, number, trainer, rows)
        });
        if let (Some(response), Leaves::Distributions(members)) = (response, &tree.leaves) {
            tree.leaves = response.leaves(members);
        }
        if let Some(bag) = bag {
            tree = trainer.pruned(&tree, settings, &bag);
        }
        made_monotone(tree, &settings.monotone)
    }

    fn grow_from(&self, view: TreeView, number: usize, trainer: &Trainer, rows: &mut [i32]) -> Tree {
        let settings = view.settings;
        let mut random = Random::new(settings.seed, Purpose::Growth, number);
        let features = FeatureDraw::new(&trainer.dataset.features, trainer.has_text, settings, &mut random);

        let parts = Mutex::new(vec![Part::default()]);
        rayon::in_place_scope(|scope| {
            self.grow_part(scope, &view, &parts, 0, Branch { rows, depth: 0, bounds: Bounds::NONE, features, random })
        });
        let mut parts = std::mem::take(&mut *lock(&parts)).into_iter();
        let mut whole = parts.next().unwrap_or_default().builder;
        whole.reserve_for(parts.as_slice().iter().map(|part| &part.builder));
        let mut offsets = vec![0];
        for Part { hangs_from: (part, node), builder } in parts {
            offsets.push(whole.graft(offsets[part] + node, &builder));
        }
        whole.into_tree(view.into_places())
    }

    fn grow_part<'a>(
        &'a self,
        scope: &rayon::Scope<'a>,
        view: &'a TreeView,
        parts: &'a Parts,
        part: usize,
        branch: Branch<'a>,
    ) {
        let mut fork = |node: usize, branch: Branch<'a>| {
            let mut all = lock(parts);
            let next = all.len();
            all.push(Part { hangs_from: (part, node), builder: TreeBuilder::default() });
            scope.spawn(move |scope| self.grow_part(scope, view, parts, next, branch));
        };
        let builder =
            self.growers.with(|grower| dispatch!(simd::level(), simd => grower.grow(simd, view, branch, &mut fork)));
        lock(parts)[part].builder = builder;
    }
}
