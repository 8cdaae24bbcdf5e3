//! Progress bars. They appear only on a terminal, and leave nothing behind.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::explain::Progress;
use crate::forest::Tree;
use crate::model::{Model, Recipe};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal::Terminal;
use super::words;

/// A model of this many bytes is worth a word about its size.
const LARGE_BYTES: usize = 75_000_000;

/// A bar that counts up to `total` things of the kind `noun`, or just counts if the total is unknown.
pub fn bar(terminal: Terminal, doing: &str, total: Option<usize>, noun: &str) -> ProgressBar {
    let template = match total {
        Some(_) => format!("{doing} [{{bar:30}}] {{human_pos}} of {{human_len}} {noun}, {{eta}} left"),
        None => format!("{doing}: {{human_pos}} {noun}, {{elapsed}}"),
    };
    let bar = shown(terminal, &template);
    total.into_iter().for_each(|total| bar.set_length(total as u64));
    bar
}

/// A watcher that counts trees on `bar`.
pub fn count_trees(bar: &ProgressBar) -> impl Fn(&Tree) -> ControlFlow<()> + Sync {
    |_| {
        bar.inc(1);
        ControlFlow::Continue(())
    }
}

/// Runs `job`, which cannot count its steps, under a line that says what it is.
pub fn during<T>(terminal: Terminal, doing: &str, job: impl FnOnce() -> T) -> T {
    let _line = shown(terminal, &format!("{doing} {{spinner}} {{elapsed}}"));
    job()
}

/// Runs `job`, which reports each share of itself that it has done, under a bar.
pub fn following<T>(terminal: Terminal, doing: &str, job: impl FnOnce(Progress) -> T) -> T {
    const STEPS: u64 = 1 << 48;
    let bar = shown(terminal, &format!("{doing} [{{bar:30}}] {{percent}}%, {{eta}} left"));
    bar.set_length(STEPS);
    job(&|share| bar.inc((share * STEPS as f64) as u64))
}

fn shown(terminal: Terminal, template: &str) -> ProgressBar {
    if !terminal.shows_progress() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the templates above are valid").progress_chars("=> ");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    if super::allocator::has_room_for_threads(1) {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    bar
}

/// Follows the growing of one forest, and says early how large a big one will be.
pub struct Growth {
    terminal: Terminal,
    bar: ProgressBar,
    trees: Option<usize>,
    /// The tree whose size speaks for the rest, and how many there have been.
    typical: usize,
    grown: AtomicUsize,
}

impl Growth {
    pub fn new(terminal: Terminal, recipe: &Recipe) -> Self {
        // The first trees of a forest that chooses the size of its leaves are larger than those that it keeps.
        let typical = if recipe.steps.leaf_size { recipe.settings.trees / 4 } else { 0 };
        Self { typical, ..Self::of(terminal, (!recipe.auto_trees).then_some(recipe.settings.trees)) }
    }

    /// Follows so many trees, or an unknown number.
    pub fn of(terminal: Terminal, trees: Option<usize>) -> Self {
        Self { terminal, bar: bar(terminal, "Growing", trees, "trees"), trees, typical: 0, grown: AtomicUsize::new(0) }
    }

    pub fn watch(&self, tree: &Tree) -> ControlFlow<()> {
        if self.grown.fetch_add(1, Ordering::Relaxed) == self.typical {
            let size = self.trees.filter(|_| !self.terminal.quiet).map(|trees| trees * Model::json_size(tree));
            if let Some(size) = size.filter(|&size| size >= LARGE_BYTES).map(|size| size as u64) {
                // Two digits, since one tree says no more.
                let unit = 10u64.pow(size.ilog10() - 1);
                let size = words::bytes((size + unit / 2) / unit * unit).replace(".00", "");
                let note =
                    format!("The model is heading for about {size}. --min-leaf 5 or fewer --trees would shrink it.");
                self.bar.suspend(|| self.terminal.note(note));
            }
        }
        count_trees(&self.bar)(tree)
    }
}
