//! The flags that store a decision in a model.

use crate::model::Decision;
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Decision between two classes", allow_negative_numbers = true)]
pub struct DecisionFlags {
    /// The class that counts as the event [default: the rarer]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,
    /// Choose the positive class from this probability up; the model keeps the rule
    #[arg(long, value_name = "T")]
    threshold: Option<f64>,
    /// What a miss costs, in false alarms; it implies --calibrate and the threshold 1 / (1 + R)
    #[arg(long, value_name = "R")]
    cost: Option<f64>,
}

impl DecisionFlags {
    pub fn decision(&self) -> Decision {
        Decision { positive: self.positive.clone(), threshold: self.threshold, cost: self.cost }
    }
}
