//! Numbers and names as people like to read them.

use crate::dataset::{Output, Schema, Task};
use crate::metrics::Scores;
use crate::model::{Evaluation, Header};
pub use crate::table::{count, counted};
use crate::table::{quoted, quoted_list};

/// What stands for a figure that is undefined.
const UNDEFINED: &str = "n/a";

/// The text with control characters, those that reverse the direction of writing and those that XML forbids spelled out.
pub fn safe(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A user's name for something, cut to a length that keeps a table readable.
pub fn short(text: &str) -> String {
    match text.char_indices().nth(32) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// 12.3%, with more digits where that would hide a difference from none or all.
pub fn percent(share: impl Into<Option<f64>>) -> String {
    let Some(share) = share.into() else { return UNDEFINED.to_owned() };
    let (small, margin) = (share.abs() < 0.01, share.abs().min((1.0 - share).abs()));
    let needs_more = margin > 0.0 && (small || margin < 0.0005);
    let decimals = if needs_more { ((-margin.log10()).floor() as usize - usize::from(!small)).min(5) } else { 1 };
    format!("{:.decimals$}%", 100.0 * share)
}

/// 0.123, for a score of order 1.
pub fn score(value: impl Into<Option<f64>>) -> String {
    value.into().map_or(UNDEFINED.to_owned(), |value| format!("{value:.3}"))
}

/// Four significant digits, in the target's own units.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !size.is_finite() => UNDEFINED.to_owned(),
        size if !(1e-4..1e12).contains(&size) => format!("{value:.3e}"),
        size if size >= 1000.0 => format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as u64)),
        size => format!("{value:.*}", (3.0 - size.log10().floor()) as usize),
    }
}

/// 1.50 MB
pub fn bytes(size: u64) -> String {
    indicatif::DecimalBytes(size).to_string()
}

/// 12 ms; 3.4 s
pub fn seconds(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.0} ms", (seconds * 1000.0).max(1.0)) } else { format!("{seconds:.1} s") }
}

/// The name of an evaluation's main figure, and that figure beside the baseline's.
pub fn headline(evaluation: &Evaluation) -> (&'static str, String) {
    match &evaluation.scores {
        Scores::Classification(scores) => {
            let (commonest, baseline) = scores.confusion.baseline();
            let guess = quoted(&evaluation.classes[commonest]);
            (
                "error",
                format!(
                    "{}, against {} for always guessing {guess}",
                    percent(scores.confusion.error()),
                    percent(baseline)
                ),
            )
        }
        Scores::Regression(scores) => {
            let (rmse, baseline) = (figure(scores.rmse), figure(scores.baseline_rmse));
            ("RMSE", format!("{rmse}, against {baseline} for always guessing the mean (R² {})", score(scores.r2)))
        }
        Scores::Survival(scores) => {
            let [own, baseline] = [scores.integrated_brier, scores.baseline_integrated_brier].map(score);
            let concordance = score(scores.concordance);
            (
                "concordance",
                format!(
                    "{concordance}, against 0.5 by chance; integrated Brier score {own}, against {baseline} for one curve for all"
                ),
            )
        }
        Scores::Several(_) => {
            let explained = percent(evaluation.scores.unexplained().map(|left| 1.0 - left));
            ("scores", format!("{explained} of the variation is explained, on average over the targets"))
        }
    }
}

/// What a model is for, with the names of its targets.
pub fn task(schema: &Schema) -> String {
    match (schema.task(), &schema.target_columns()[..]) {
        (Task::Survival, [time, event]) => {
            format!("survival, with the time in {} and the event in {}", quoted(time), quoted(event))
        }
        (Task::Anomaly, _) => "anomalies".to_owned(),
        (Task::Mixed, names) => format!("regression and classification of {}", quoted_list(names)),
        (task, names) => format!("{task} of {}", quoted_list(names)),
    }
}

/// The name of the mean loss of a row.
pub fn squared_loss(output: Output) -> &'static str {
    match output {
        Output::Number => "mean squared error",
        Output::Classes(_) => "Brier score",
        Output::Several { .. } => "share of the variation left unexplained",
        Output::Hazards(_) => "integrated Brier score",
    }
}

/// From which probability the label is the positive class, unless it is simply the likelier.
pub fn threshold(header: &Header) -> Option<String> {
    let class = header.positive_class()?;
    let name = quoted(&header.schema.classes()?[class]);
    let Some((_, threshold)) = header.threshold() else {
        let threshold = figure(header.balanced_threshold(class)?);
        return Some(format!("the balanced vote says {name} from probability {threshold}"));
    };
    let why = |cost| format!(", since a miss costs {} times as much as a false alarm", super::values::number(cost));
    Some(format!(
        "{name} from probability {}{}",
        probability(threshold),
        header.recipe.decision.cost.map_or(String::new(), why)
    ))
}

/// Which way the answer moves with the columns whose effects are monotone, if there are any.
pub fn monotone(header: &Header) -> Option<String> {
    let (effects, classes) = (&header.recipe.effects, header.schema.classes());
    let class = header.positive_class().zip(classes).map(|(class, all)| quoted(&all[class]));
    let answer = class.map_or("the answer".to_owned(), |class| format!("the probability of {class}"));
    let ways = [("falls", &effects.increasing), ("rises", &effects.decreasing)].into_iter();
    let ways = ways.filter(|(_, columns)| !columns.is_empty());
    let ways =
        Vec::from_iter(ways.map(|(way, columns)| format!("never {way} with {}", crate::table::quoted_list(columns))));
    effects.setting().map(|_| format!("{answer} {}", ways.join(", and ")))
}

/// As it was typed, or to four digits if it was worked out.
pub fn probability(threshold: f64) -> String {
    Some(threshold.to_string()).filter(|text| text.len() <= 10).unwrap_or_else(|| figure(threshold))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_share_never_reads_as_none_nor_a_large_one_as_all() {
        let shown = [0.0, 0.00002, 0.004, 0.123, 0.9996, 1.0].map(percent);
        assert_eq!(shown, ["0.0%", "0.0020%", "0.40%", "12.3%", "99.96%", "100.0%"]);
    }

    #[test]
    fn figures_keep_four_digits_at_any_size() {
        let shown = [0.0, 1e-10, 0.012345, 7.24159, -999.0, -47917.4, 2e15].map(figure);
        assert_eq!(shown, ["0", "1.000e-10", "0.01235", "7.242", "-999.0", "-47,917", "2.000e15"]);
    }
}
