//! For two classes: what each threshold would catch, and what it would cost.

use maud::{Markup, html};

use super::Findings;
use super::parts::{self, name, rows, table};
use crate::metrics::{ClassScores, Histogram, Ranking};
use crate::report::values::number;
use crate::report::words::percent;

/// The thresholds that are shown to people.
pub const THRESHOLDS: [f64; 9] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9];

pub fn figure(found: &Findings, scores: &ClassScores) -> Markup {
    let Some(class) = found.evaluation.positive else { return html! {} };
    let in_use = found.evaluation.threshold.or(found.model.header.balanced_threshold(class)).unwrap_or(0.5);
    // Scores keep no histogram if the table has a third class.
    let histogram = scores.histograms.get(class).cloned().unwrap_or_else(|| {
        Ranking::map_classes(&found.curve.outcomes, scores.confusion.classes, |ranking| Histogram::new(&ranking))
            .swap_remove(class)
    });
    let others = THRESHOLDS.into_iter().filter(|&threshold| threshold != in_use);
    let mut lines: Vec<_> =
        others.map(|threshold| (threshold, histogram.confusion_at(class, threshold).per_class()[class])).collect();
    lines.push((in_use, scores.confusion.per_class()[class]));
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));

    let lines = html! {
        @for (threshold, own) in lines {
            @let caught = own.recall.unwrap_or(0.0) * own.support.0;
            tr.marked[threshold == in_use] {
                td { (number((threshold * 1e4).round() / 100.0)) "%" @if threshold == in_use { " " span { "in use" } } }
                td { (percent(own.recall)) } td { (rows(own.support.0 - caught)) } td { (rows(own.predicted.0 - caught)) }
                td { (percent(own.precision)) }
            }
        }
    };
    let headings = ["Threshold", "Caught", "Missed", "False alarms", "Flags right"];
    let caption = html! {
        "A row is flagged as " (name(&found.evaluation.classes[class])) " when its probability reaches the threshold. "
        "A lower one catches more of those rows, and costs more false alarms."
        @if let (Some((missed, cost)), Some([paid, baseline])) = (found.evaluation.cost, found.evaluation.mean_costs()) {
            " The model was told that missing " (name(&found.evaluation.classes[missed])) " costs as much as " (number(cost))
            " false alarms. Its mistakes come to " (format!("{:.1}", 100.0 * paid)) " false alarms in 100 rows, against "
            (format!("{:.1}", 100.0 * baseline)) " for the cheaper of flagging all rows or none."
        }
        @if scores.histograms.is_empty() { (found.sampled()) }
    };
    parts::figure("What each threshold catches and costs", table(&headings, lines), caption)
}
