//! The chart of a survival forest: what it expected of rows of low and high risk, beside what became of them.

use maud::{Markup, html};

use super::Findings;
use super::parts::figure;
use crate::dataset::TimeGrid;
use crate::metrics::{FollowUp, KaplanMeier, Outcomes};
use crate::report::chart::{Plot, Scale};
use crate::report::{colours, words};

/// Each with its place in the palette: green, blue, red.
const GROUPS: [(&str, usize); 3] = [("lowest", 2), ("middle", 0), ("highest", 1)];

pub fn by_risk(found: &Findings) -> Markup {
    let (outcomes, schema) = (&found.curve.outcomes, found.model.schema());
    let (Some(grid), rows) = (schema.time_grid(), outcomes.follow_ups()) else { return html! {} };
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| outcomes.points[a].total_cmp(&outcomes.points[b]));
    let end = grid.times[grid.times.len() - 1];
    let mut plot = Plot::new(
        Scale::new(schema.target_name(), [0.0, end], false),
        Scale::new("Still without the event", [0.0, 1.0], true),
    );
    for (index, (name, colour)) in GROUPS.into_iter().enumerate() {
        let members = &order[index * order.len() / GROUPS.len()..(index + 1) * order.len() / GROUPS.len()];
        let own = Vec::from_iter(members.iter().map(|&row| rows[row]));
        let Some(last) = own.iter().map(|row| row.time.min(end)).reduce(f64::max) else { continue };
        let colour = colours::of_class(colour);
        plot.patterned_line(
            expected(outcomes, members, &own, grid).take_while(|point| point.0 <= last),
            &colour,
            "2 4",
        );
        plot.line(stairs(&KaplanMeier::of_events(own), last), &colour, 2.5);
        plot.legend.entry(&colour, &format!("{name} risk ({})", words::counted(members.len(), "row")));
    }
    plot.legend.remark("Solid: what happened. Dotted: what the model expected.");
    figure(
        "What became of rows of low and high risk",
        plot.finish("Survival by risk group"),
        html! {
            "The rows are cut into thirds by their predicted risk. The further apart the solid lines (Kaplan–Meier curves), the better "
            "the model tells rows apart; the nearer each is to its dotted line, the more its chances can be trusted." (found.sampled())
        },
    )
}

/// The mean of the members' predicted curves.
fn expected(
    outcomes: &Outcomes,
    members: &[usize],
    rows: &[FollowUp],
    grid: &TimeGrid,
) -> impl Iterator<Item = (f64, f64)> {
    let (mut means, mut hazards) = (vec![0.0; grid.times.len()], vec![0.0; grid.times.len()]);
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    for (&member, row) in members.iter().zip(rows) {
        outcomes.probabilities.read(member, &mut hazards);
        means.iter_mut().zip(TimeGrid::curve(&hazards)).for_each(|(mean, own)| *mean += own * row.weight / total);
    }
    [(0.0, 1.0)].into_iter().chain(grid.times.iter().copied().zip(means))
}

/// The corners of a step function, up to `end`.
fn stairs(curve: &KaplanMeier, end: f64) -> Vec<(f64, f64)> {
    let mut corners = vec![(0.0, 1.0)];
    for &(time, value) in curve.0.iter().take_while(|step| step.0 <= end).chain([&(end, curve.at(end))]) {
        corners.extend([(time, corners[corners.len() - 1].1), (time, value)]);
    }
    corners
}
