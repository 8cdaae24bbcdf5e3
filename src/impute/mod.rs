//! Fills missing values with forests, in the manner of missForest (Stekhoven and Bühlmann 2012).
//!
//! Each column with gaps is learned from the columns closest to it, on the rows that have it. A forest takes missing
//! values as they are, so the first pass leaves blanks blank; later passes see the values that earlier ones filled in.

mod file;
mod predictors;
mod spelling;

pub use file::Filled;

use rayon::prelude::*;

use crate::dataset::{self, Dataset, Feature, Features, Output, Target, Task};
use crate::explain::{Columns, Progress};
use crate::train::{self, FeatureCount, Purpose, Random, Settings};
use predictors::Screen;

/// The fewest features that a split tries for a number, if there are so many.
const LEAST_TRIED: usize = 4;

/// Why blanks could not be filled.
#[derive(Debug, thiserror::Error)]
pub enum FillError {
    /// The table could not be read.
    #[error(transparent)]
    Reading(#[from] dataset::Error),
    /// It has one usable column.
    #[error("filling blanks takes at least two columns, to learn one from another")]
    OneColumn,
    /// Its columns could not be learned.
    #[error(transparent)]
    Training(#[from] train::Error),
}

/// How to fill gaps.
#[derive(Clone, Copy, Debug)]
pub struct Imputation {
    /// The trees in each forest.
    pub trees: usize,
    /// How often every column is learned.
    pub passes: usize,
    /// The source of all randomness.
    pub seed: u64,
}

impl Default for Imputation {
    fn default() -> Self {
        Self { trees: 50, passes: 3, seed: 0 }
    }
}

/// The features with every gap filled, but in free text and in columns that have no value. It takes at least two columns.
///
/// A column of several features is learned by its first, and a gap takes all of them from the row nearest in that one.
pub fn impute(
    features: &Features,
    columns: &Columns,
    how: Imputation,
    progress: Progress,
) -> Result<Features, FillError> {
    if columns.count() < 2 {
        return Err(FillError::OneColumn);
    }
    let screen = Screen::new(features, columns, how.seed);
    let plan = |column: usize| {
        let values = Some(&features[columns.features(column).start]).filter(|first| !first.is_text)?.values.to_vec();
        let gaps: Vec<u32> = (0..values.len() as u32).filter(|&row| values[row as usize].is_nan()).collect();
        (1..values.len()).contains(&gaps.len()).then(|| (column, screen.predictors(column, &gaps), gaps))
    };
    let plans: Vec<_> = (0..columns.count()).into_par_iter().filter_map(plan).collect();
    let is_gappy = |column: &usize| plans.binary_search_by_key(column, |plan| plan.0).is_ok();
    let mut filled = features.to_vec();
    for pass in 0..how.passes {
        for (column, predictors, gaps) in &plans {
            // With whole predictors, a second pass would learn from the very same values.
            if pass == 0 || predictors.iter().any(is_gappy) {
                let (own, source) = (columns.features(*column), if pass == 0 { &features[..] } else { &filled[..] });
                let others = predictors.iter().flat_map(|&other| &source[columns.features(other)]).cloned().collect();
                let parts = fill(&features[own.clone()], gaps, &Features::new(others), how)?;
                filled[own].clone_from_slice(&parts);
            }
            progress(1.0 / (how.passes * plans.len()) as f64);
        }
    }
    Ok(Features::new(filled))
}

fn fill(parts: &[Feature], gaps: &[u32], others: &Features, how: Imputation) -> Result<Vec<Feature>, train::Error> {
    let mut values = parts[0].values.to_vec();
    let rows = || 0..values.len() as u32;
    let known: Vec<u32> = rows().filter(|&row| values[row as usize].abs() <= train::MAX_TARGET).collect();
    if known.is_empty() {
        return Ok(parts.to_vec());
    }
    let asked = others.take(gaps);
    let target = Target::new(
        known.iter().map(|&row| values[row as usize]).collect(),
        parts[0].levels.map_or(Output::Number, Output::Classes),
    );
    let dataset = Dataset::new(blanked_like(&others.take(&known), &asked, how.seed), target);
    let mut settings = Settings { trees: how.trees, seed: how.seed, ..Settings::for_dataset(&dataset) };
    if dataset.target.task() == Task::Regression {
        // Columns tend to follow one or two others closely, and a split should seldom miss those.
        settings.max_features = FeatureCount::Count((others.len() / 2).max(LEAST_TRIED).min(others.len()));
    }
    let guesses = train::fit(&dataset, &settings)?.predict(&asked).points();

    if let [only] = parts {
        gaps.iter().zip(guesses).for_each(|(&row, guess)| values[row as usize] = guess);
        return Ok(vec![Feature { values: values.into(), ..*only }]);
    }
    let mut sources: Vec<u32> = rows().collect();
    let sorted = Sorted::new(&values);
    gaps.iter().zip(guesses).for_each(|(&row, guess)| sources[row as usize] = sorted.nearest(guess) as u32);
    Ok(Features::new(parts.to_vec()).take(&sources).to_vec())
}

/// Gives each row of `known` the blanks of a random row of `asked`. A forest then learns to do without what the rows in
/// question lack, and does not lean on a column that is blank whenever it is wanted.
fn blanked_like(known: &Features, asked: &Features, seed: u64) -> Vec<Feature> {
    let mut random = Random::new(seed, Purpose::Folds, 0);
    let twins: Vec<usize> = (0..known.rows()).map(|_| random.below(asked.rows())).collect();
    let blanked = |(known, asked): (&Feature, &Feature)| {
        let (values, pattern) = (known.values.to_vec(), asked.values.to_vec());
        let cells = values.into_iter().zip(&twins);
        let values = cells.map(|(value, &twin)| if pattern[twin].is_nan() { f64::NAN } else { value }).collect();
        Feature { values, ..*known }
    };
    known.iter().zip(asked.iter()).map(blanked).collect()
}

/// The rows that have a value, in its order. There must be one.
struct Sorted<'a> {
    values: &'a [f64],
    rows: Vec<usize>,
}

impl<'a> Sorted<'a> {
    fn new(values: &'a [f64]) -> Self {
        let mut rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        Self { values, rows }
    }

    /// The row just below a guess, and the one at or above it.
    fn around(&self, guess: f64) -> [usize; 2] {
        let above = self.rows.partition_point(|&row| self.values[row] < guess).min(self.rows.len() - 1);
        [self.rows[above.saturating_sub(1)], self.rows[above]]
    }

    fn nearest(&self, guess: f64) -> usize {
        let [below, above] = self.around(guess);
        if guess - self.values[below] < self.values[above] - guess { below } else { above }
    }
}
