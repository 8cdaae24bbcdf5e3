//! The flags that store a decision in a model, and how the summary tells of it.

use clap::Args;
use rforest::model::{Decision, Header};
use rforest::table::quoted;

use super::words;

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

/// From which probability the label is the positive class, unless it is simply the likelier.
pub fn describe(header: &Header) -> Option<String> {
    let class = header.positive_class()?;
    let name = quoted(&header.schema.classes()?[class]);
    let Some((_, threshold)) = header.threshold() else {
        let threshold = words::figure(header.balanced_threshold(class)?);
        return Some(format!("the balanced vote says {name} from probability {threshold}"));
    };
    let why = |cost| format!(", since a miss costs {cost} times as much as a false alarm");
    Some(format!(
        "{name} from probability {}{}",
        probability(threshold),
        header.recipe.decision.cost.map_or(String::new(), why)
    ))
}

/// As it was typed, or to four digits if it was worked out.
pub fn probability(threshold: f64) -> String {
    Some(threshold.to_string()).filter(|text| text.len() <= 10).unwrap_or_else(|| words::figure(threshold))
}
