//! Boruta (Kursa and Rudnicki 2010): finds every column that is more use to a forest than the luckiest of the shadows.
//!
//! Each round grows a forest on the columns and on new shadows. A column that beats them all scores a hit, and a
//! binomial test on its hits settles it. Rejected columns leave, but their shadows stay: otherwise the last few columns
//! of noise, which are the luckiest of many, would only have to beat the luckiest of a few.

use serde::Serialize;

use super::shadows::Shadowed;
use super::{Columns, Importance, Progress, UNFOLLOWED, permutation_importance};
use crate::dataset::Dataset;
use crate::train::{self, Bags, Sampling, Settings};

/// The chance of a wrong decision in one round, shared among the columns.
const RISK: f64 = 0.01;
/// With fewer shadows, beating them all means little.
const LEAST_SHADOWS: usize = 10;

/// What was decided about a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It beats noise.
    Confirmed,
    /// The rounds ran out first.
    Tentative,
    /// It does not.
    Rejected,
}

/// A decision, and the evidence for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// The decision.
    pub decision: Decision,
    /// In how many rounds the column beat every shadow.
    pub hits: usize,
    /// How many rounds it took part in.
    pub rounds: usize,
    /// The mean, over those, of its permutation importance in standard errors.
    pub score: f64,
}

/// A verdict on each column, after at most `most_rounds` forests.
pub fn boruta(
    dataset: &Dataset,
    columns: &Columns,
    settings: &Settings,
    most_rounds: usize,
    progress: Progress,
) -> Result<Vec<Verdict>, train::Error> {
    settings.check(dataset.target.task(), dataset.features.len())?;
    if settings.sampling == Sampling::None {
        return Err(train::Error::Invalid(
            train::Setting::NoSampling,
            "leaves no out-of-bag rows for selection to work from".to_owned(),
        ));
    }
    let count = columns.count();
    let mut verdicts = vec![Verdict { decision: Decision::Tentative, hits: 0, rounds: 0, score: 0.0 }; count];
    for round in 0..most_rounds {
        let real: Vec<usize> = (0..count).filter(|&column| verdicts[column].decision != Decision::Rejected).collect();
        let scores = scores(dataset, columns, &real, settings, round)?;
        let luckiest = scores[real.len()..].iter().copied().fold(0.0, f64::max);
        for (&column, &score) in real.iter().zip(&scores) {
            verdicts[column].record(score, score > luckiest, RISK / count as f64);
        }
        progress(1.0 / most_rounds as f64);
        if verdicts.iter().all(|verdict| verdict.decision != Decision::Tentative) {
            break;
        }
    }
    Ok(verdicts)
}

/// One round's scores of the real columns, then of the shadows.
fn scores(
    dataset: &Dataset,
    columns: &Columns,
    real: &[usize],
    settings: &Settings,
    round: usize,
) -> Result<Vec<f64>, train::Error> {
    let sets = LEAST_SHADOWS.div_ceil(columns.count());
    let Shadowed { dataset, columns, settings } = Shadowed::new(dataset, columns, real, sets, settings, round);
    let (forest, bags) = (train::fit(&dataset, &settings)?, Bags::new(&dataset, &settings));
    let left_out = bags.all_left_out(0..settings.trees);
    let importance = permutation_importance(
        (&forest, &Default::default()),
        &dataset,
        &columns,
        Some(&left_out),
        settings.seed,
        UNFOLLOWED,
    );
    let score = |column: Importance| {
        column.standard_error.filter(|&error| error > 0.0).map_or(0.0, |error| column.value / error)
    };
    Ok(importance.into_iter().map(score).collect())
}

impl Verdict {
    fn record(&mut self, score: f64, hit: bool, risk: f64) {
        self.rounds += 1;
        self.hits += usize::from(hit);
        self.score += (score - self.score) / self.rounds as f64;
        if self.decision == Decision::Tentative {
            if at_most_heads(self.rounds - self.hits, self.rounds) < risk {
                self.decision = Decision::Confirmed;
            } else if at_most_heads(self.hits, self.rounds) < risk {
                self.decision = Decision::Rejected;
            }
        }
    }
}

/// The chance of at most `heads` in so many tosses of a fair coin.
fn at_most_heads(heads: usize, tosses: usize) -> f64 {
    let log_factorial = |count: usize| libm::lgamma(count as f64 + 1.0);
    let log_ways = |heads| log_factorial(tosses) - log_factorial(heads) - log_factorial(tosses - heads);
    (0..=heads).map(|heads| libm::exp(log_ways(heads) - tosses as f64 * std::f64::consts::LN_2)).sum()
}
