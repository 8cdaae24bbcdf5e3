//! Fills missing values with forests, in the manner of missForest (Stekhoven and Bühlmann 2012).
//!
//! Each column with gaps is learned from the others, on the rows that have it. A forest takes missing values as they are,
//! so the first pass needs no guesses to start from; later passes see the values that earlier ones filled in.

mod file;

pub use file::{FillError, Filled};

use crate::dataset::{Dataset, Feature, Features, Target, Task};
use crate::explain::{Columns, Progress};
use crate::train::{self, FeatureCount, Settings};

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

/// The features with every gap filled, but in columns that have no value at all. It takes at least two columns.
///
/// A column of several features is learned by its first, and a gap takes all of them from the row nearest in that one.
pub fn impute(
    features: &Features,
    columns: &Columns,
    how: Imputation,
    progress: Progress,
) -> Result<Features, train::Error> {
    if columns.count() < 2 {
        return Err(train::Error::Data(
            "filling blanks takes at least two columns, to learn one from another; a column that only names the row does not count unless --use says so".to_owned(),
        ));
    }
    let has_gaps =
        |&column: &usize| (1..features.rows()).contains(&features[columns.features(column).start].values.missing());
    let gappy: Vec<usize> = (0..columns.count()).filter(has_gaps).collect();
    // With one such column, a second pass would learn from the very same values.
    let passes = if gappy.len() > 1 { how.passes } else { 1 };
    let mut filled = features.to_vec();
    for &column in gappy.iter().cycle().take(passes * gappy.len()) {
        let own = columns.features(column);
        let others = Features::new([&filled[..own.start], &filled[own.end..]].concat());
        filled[own.clone()].clone_from_slice(&fill(&features[own], &others, how)?);
        progress(1.0 / (passes * gappy.len()) as f64);
    }
    Ok(Features::new(filled))
}

fn fill(parts: &[Feature], others: &Features, how: Imputation) -> Result<Vec<Feature>, train::Error> {
    let mut values = parts[0].values.to_vec();
    let rows = || 0..values.len() as u32;
    let gaps: Vec<u32> = rows().filter(|&row| values[row as usize].is_nan()).collect();
    let known: Vec<u32> = rows().filter(|&row| values[row as usize].abs() <= train::MAX_TARGET).collect();
    if known.is_empty() {
        return Ok(parts.to_vec());
    }
    let target = Target { values: known.iter().map(|&row| values[row as usize]).collect(), classes: parts[0].levels };
    let dataset = Dataset::new(others.take(&known).to_vec(), target);
    let mut settings = Settings { trees: how.trees, seed: how.seed, ..Settings::for_dataset(&dataset) };
    if dataset.target.task() == Task::Regression {
        // Columns tend to follow one or two others closely, and a split should seldom miss those.
        settings.max_features = FeatureCount::Fraction(0.5);
    }
    let guesses = train::fit(&dataset, &settings)?.predict(&others.take(&gaps)).points();

    if let [only] = parts {
        gaps.iter().zip(guesses).for_each(|(&row, guess)| values[row as usize] = guess);
        return Ok(vec![Feature { values: values.into(), ..*only }]);
    }
    let mut sources: Vec<u32> = rows().collect();
    let nearest = nearest_rows(&values);
    gaps.iter().zip(guesses).for_each(|(&row, guess)| sources[row as usize] = nearest(guess) as u32);
    Ok(Features::new(parts.to_vec()).take(&sources).to_vec())
}

/// Finds the row whose value is nearest to a guess. Some row must have a value.
fn nearest_rows(values: &[f64]) -> impl Fn(f64) -> usize {
    let mut rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    move |guess| {
        let above = rows.partition_point(|&row| values[row] < guess).min(rows.len() - 1);
        let [below, above] = [rows[above.saturating_sub(1)], rows[above]];
        if guess - values[below] < values[above] - guess { below } else { above }
    }
}
