//! Neighbours, outliers and the error by tree count, against what training and prediction say.

use rforest::internals::explain::{EvalSet, LearningCurve, Neighbour, Proximity, UNFOLLOWED};
use rforest::internals::forest::Combine;
use rforest::internals::model::{Model, Recipe};
use rforest::internals::train::{Settings, UNWATCHED};

use crate::generated::random;
use crate::support::*;

fn weighted_table() -> String {
    let mut random = random(2);
    numbered("x,kind,w,y", 200, |row| {
        let x = random.unit();
        format!("{x},{},{},{}", ["a", "b", "c", ""][row % 4], 1 + row % 3, x + (row % 4) as f64 + random.unit())
    })
}

#[test]
fn proximities_weigh_the_training_targets_into_the_prediction() {
    let data = loaded(&weighted_table(), Some("w"));
    let recipe =
        Recipe { holdout: Some(0.2), ..Recipe::new(Settings { trees: 40, ..Settings::for_dataset(&data.dataset) }) };
    let trained = Model::train(&data, &recipe, UNWATCHED).unwrap();
    let training = trained.model.training_set(&data).unwrap().unwrap();
    let proximity = Proximity::new(&trained.model.forest, &training);
    let weigh = |found: &[Neighbour]| {
        found.iter().map(|one| one.proximity * training.dataset.target.values[one.row]).sum::<f64>()
    };

    let new_rows = &training.holdout.as_ref().unwrap().features;
    let out_of_bag = (proximity.training_neighbours(usize::MAX, UNFOLLOWED), trained.oob.unwrap().outcomes.points);
    let held_out = (proximity.neighbours(new_rows, usize::MAX, UNFOLLOWED), trained.model.predict(new_rows).points);
    for (neighbours, predictions) in [&out_of_bag, &held_out] {
        assert_eq!(neighbours.len(), predictions.len());
        neighbours
            .iter()
            .zip(predictions)
            .for_each(|(found, predicted)| assert!((weigh(found) - predicted).abs() < 1e-6));
    }
    assert_eq!(proximity.neighbours(new_rows, 3, UNFOLLOWED)[0], held_out.0[0][..3]);
}

#[test]
fn a_wrong_target_has_the_highest_outlier_score_under_its_number_in_the_file() {
    for targets in [["a", "b"], ["0.5", "9.5"]] {
        let mut random = random(4);
        // Row 3 has no target, and row 77 the wrong one.
        let row = |row: usize| {
            let target = if row == 2 { "" } else { targets[(row + usize::from(row == 76)) % 2] };
            format!("{},{},{target}", 3.0 * (row % 2) as f64 + random.unit(), 3.0 * (row % 2) as f64 + random.unit())
        };
        let top =
            Sandbox::trained(&numbered("u,v,y", 600, row), "--trees 60").json("outliers model.json data.csv --top 1");
        assert_eq!(top["row"], 77);
        assert!(top["score"].as_f64().unwrap() > 10.0);
    }
}

#[test]
fn the_error_by_tree_count_is_the_oob_error_of_a_forest_of_that_many() {
    let data = loaded(&weighted_table(), Some("w"));
    for combine in [Combine::Mean, Combine::Median] {
        let settings = |trees| Settings { trees, combine, ..Settings::for_dataset(&data.dataset) };
        let train = |trees| Model::train(&data, &Recipe::new(settings(trees)), UNWATCHED).unwrap().model;
        let model = train(12);
        let eval_set = EvalSet::new(&model, &data, usize::MAX, 0).unwrap();
        let errors = LearningCurve::new(&model, &eval_set.dataset, eval_set.left_out.as_deref()).errors;
        assert_eq!(errors.last().unwrap().0, 12);
        errors
            .into_iter()
            .for_each(|(trees, error)| assert!((train(trees).header.oob.unwrap().scores.loss() - error).abs() < 1e-9));
    }
}
