//! Shadows must be as lucky as the columns of noise: in grouped rows, and in very wide tables.

use rforest::internals::dataset::{Dataset, Feature};
use rforest::internals::explain::{self, Columns, Decision, UNFOLLOWED};
use rforest::internals::train::Settings;

use crate::generated::{column, numbers, random};
use crate::support::*;

/// Forty subjects, each with a level of its own in the target. Two columns matter: a subject's trait, and the number of
/// the visit. Then come six of noise that are fixed for a subject, and six that vary around a subject's own level.
fn subjects(seed: u64, size: fn(usize) -> usize) -> Dataset {
    let mut random = random(seed);
    // Visit after visit, so that a subject's rows do not lie together.
    let visits = (0..40).flat_map(|visit| (0..40).map(move |subject| (subject, visit)));
    let rows: Vec<(usize, usize)> = visits.filter(|&(subject, visit)| visit < size(subject)).collect();
    let mut draw = |spread: f64| {
        let levels = column(40, |_| random.unit());
        column(rows.len(), |row| levels[rows[row].0] + spread * random.unit())
    };
    let (own, fixed, visit) = (draw(0.2), draw(0.0), column(rows.len(), |row| rows[row].1 as f64));
    let target = column(rows.len(), |row| own[row] + 1.5 * fixed[row] + 0.2 * visit[row].min(6.0));
    let features = [fixed, visit].into_iter().chain([0.0, 0.2].repeat(6).into_iter().map(draw));
    let groups = Some(rows.iter().map(|&(subject, _)| subject as u32).collect());
    Dataset { groups, ..Dataset::new(features.map(Feature::number).collect(), numbers(target)) }
}

#[test]
fn in_grouped_rows_noise_is_seldom_significant_and_real_columns_are() {
    let sizes: [fn(usize) -> usize; 2] = [|_| 10, |subject| 1 + subject * subject / 50];
    for size in sizes {
        let (mut alarms, mut confirmed) = (0, 0);
        for seed in 0..5 {
            let (dataset, columns) = (subjects(seed, size), Columns::plain(14));
            let settings = Settings { trees: 40, ..Settings::for_dataset(&dataset) };
            let importance = explain::corrected_importance(&dataset, &columns, &settings, UNFOLLOWED).unwrap();
            let significant: Vec<bool> = importance.iter().map(|column| column.p_value.unwrap() < 0.05).collect();
            assert_eq!(significant[..2], [true; 2], "{importance:?}");
            alarms += significant[2..].iter().filter(|&&is| is).count();

            let verdicts = explain::boruta(&dataset, &columns, &settings, 15, UNFOLLOWED).unwrap();
            assert!(verdicts[..2].iter().all(|verdict| verdict.decision == Decision::Confirmed), "{verdicts:?}");
            confirmed += verdicts[2..].iter().filter(|verdict| verdict.decision == Decision::Confirmed).count();
        }
        assert!(alarms <= 6 && confirmed <= 6, "of 60 columns of noise, {alarms} and {confirmed}");
    }
}

#[test]
fn one_real_column_among_thousands_is_found_by_default() {
    let (mut random, names) = (random(1), Vec::from_iter((0..4000).map(|column| format!("g{column}"))));
    let row = |row: usize| {
        let cell = |column| format!("{:.3},", random.unit() + if column == 7 { 0.6 * (row % 2) as f64 } else { 0.0 });
        (0..names.len()).map(cell).collect::<String>() + ["a", "b"][row % 2]
    };
    let folder = Sandbox::trained(&numbered(&(names.join(",") + ",y"), 60, row), "");
    let first = &folder.json("importance data.csv --method corrected")["importance"][0];
    assert!(first["feature"] == "g7" && first["p_value"].as_f64().unwrap() < 0.001, "{first}");
    assert_eq!(folder.json("select data.csv --target y --rounds 20")["confirmed"][0], "g7");
}
