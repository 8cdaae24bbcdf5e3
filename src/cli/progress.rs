//! Progress bars. They appear only on a terminal, and leave nothing behind; a long job also says so in a note.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use crate::explain::Progress;
use crate::forest::Tree;
use crate::model::{Model, Recipe};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal::Terminal;
use super::words;

/// A model of this many bytes is worth a word about its size.
const LARGE_BYTES: usize = 75_000_000;

/// A job's pace is known after so long, and it gets a note if it has so long to go.
const KNOWN_AFTER: Duration = Duration::from_secs(3);
const LONG: Duration = Duration::from_secs(120);

/// The progress of one job.
pub struct Bar {
    line: ProgressBar,
    terminal: Terminal,
    doing: String,
    /// How many steps it has, at least roughly.
    steps: Option<u64>,
    is_noted: AtomicBool,
}

impl Bar {
    /// The same, for a job that can only guess how many steps it has.
    pub fn expecting(self, steps: usize) -> Self {
        Self { steps: Some(steps as u64), ..self }
    }

    pub fn add(&self, steps: u64) {
        self.line.inc(steps);
        let done = self.steps.map(|all| self.line.position() as f64 / all as f64);
        if let Some(minutes) = done.and_then(|done| minutes_left(self.line.elapsed(), done))
            && !self.is_noted.swap(true, Ordering::Relaxed)
        {
            self.note(format!(
                "{} will take about {} more at this pace.",
                self.doing,
                words::counted(minutes, "minute")
            ));
        }
    }

    fn note(&self, note: String) {
        self.line.suspend(|| self.terminal.note(note));
    }
}

/// The time that a job has left, if it is long, given the share that is `done`.
fn minutes_left(elapsed: Duration, done: f64) -> Option<u64> {
    let left = elapsed.as_secs_f64() * (1.0 - done) / done;
    (elapsed >= KNOWN_AFTER && done > 0.0 && left >= LONG.as_secs_f64()).then(|| (left / 60.0).round() as u64)
}

/// A bar that counts up to `total` things of the kind `noun`, or just counts if the total is unknown.
pub fn bar(terminal: Terminal, doing: &str, total: Option<usize>, noun: &str) -> Bar {
    let template = match total {
        Some(_) => format!("{doing} [{{bar:30}}] {{human_pos}} of {{human_len}} {noun}, {{eta}} left"),
        None => format!("{doing}: {{human_pos}} {noun}, {{elapsed}}"),
    };
    counting(terminal, doing, &template, total.map(|total| total as u64))
}

fn counting(terminal: Terminal, doing: &str, template: &str, total: Option<u64>) -> Bar {
    let line = shown(terminal, template);
    total.into_iter().for_each(|total| line.set_length(total));
    Bar { line, terminal, doing: doing.to_owned(), steps: total, is_noted: AtomicBool::new(false) }
}

/// A watcher that counts trees on `bar`.
pub fn count_trees(bar: &Bar) -> impl Fn(&Tree) -> ControlFlow<()> + Sync {
    |_| {
        bar.add(1);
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
    let bar = counting(terminal, doing, &format!("{doing} [{{bar:30}}] {{percent}}%, {{eta}} left"), Some(STEPS));
    job(&|share| bar.add((share * STEPS as f64) as u64))
}

fn shown(terminal: Terminal, template: &str) -> ProgressBar {
    if !terminal.shows_progress() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(template).expect("the templates above are valid").progress_chars("=> ");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    if super::allocator::has_room_for_threads(1) {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// Follows the growing of one forest, and says early how large a big one will be.
pub struct Growth {
    bar: Bar,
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
        Self { bar: bar(terminal, "Growing", trees, "trees"), trees, typical: 0, grown: AtomicUsize::new(0) }
    }

    pub fn watch(&self, tree: &Tree) -> ControlFlow<()> {
        if self.grown.fetch_add(1, Ordering::Relaxed) == self.typical {
            let size = self.trees.filter(|_| !self.bar.terminal.quiet).map(|trees| trees * Model::json_size(tree));
            if let Some(size) = size.filter(|&size| size >= LARGE_BYTES).map(|size| size as u64) {
                // Two digits, since one tree says no more.
                let unit = 10u64.pow(size.ilog10() - 1);
                let size = words::bytes((size + unit / 2) / unit * unit).replace(".00", "");
                let note =
                    format!("The model is heading for about {size}. --min-leaf 5 or fewer --trees would shrink it.");
                self.bar.note(note);
            }
        }
        count_trees(&self.bar)(tree)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_job_whose_pace_is_known_gets_a_forecast() {
        let cases = [(1, 0.001), (4, 0.0), (4, 0.5), (6, 0.01), (600, 0.9)];
        assert_eq!(
            cases.map(|(seconds, done)| minutes_left(Duration::from_secs(seconds), done)),
            [None, None, None, Some(10), None]
        );
    }
}
