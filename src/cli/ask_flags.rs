//! The flags that `predict` and `eval` share: where to draw the line between two classes, and intervals.

use crate::model::{Ask, Model};
use clap::Args;

use super::terminal::Terminal;

#[derive(Args)]
pub struct AskFlags {
    /// Of two classes, the one that counts as the event [default: as in training]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Choose the positive class from this probability up [default: the model's own rule]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    threshold: Option<f64>,
    #[command(flatten)]
    interval: IntervalFlag,
}

#[derive(Args)]
pub struct IntervalFlag {
    /// Intervals, or sets of classes, that hold the truth this often, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    interval: Option<f64>,
}

impl AskFlags {
    pub fn ask(&self, model: &Model, terminal: Terminal) -> Ask {
        let rows = model.header.oob.as_ref().map(|oob| oob.scores.rows() as f64);
        if let Some((level, rows)) =
            self.interval.interval.zip(rows).filter(|&(level, rows)| level < 1.0 && level * (rows + 1.0) > rows)
        {
            terminal.note(format!(
                "{rows} out-of-bag rows are too few to vouch for {level}; intervals cover their largest error."
            ));
        }
        Ask { positive: self.positive.clone(), threshold: self.threshold, ..self.interval.plain() }
    }
}

impl IntervalFlag {
    /// The question alone, for when there is no model yet.
    pub fn plain(&self) -> Ask {
        Ask { interval: self.interval, ..Ask::default() }
    }
}
