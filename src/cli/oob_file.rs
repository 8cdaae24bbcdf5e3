//! The file of `rf train --oob`.

use crate::dataset::Loaded;
use crate::model::Trained;

use super::csv_out::CsvFlags;
use super::prediction_rows;

/// One line for each row of the input. A row that was dropped, set aside or never left out has no prediction.
pub fn oob_csv(data: &Loaded, trained: &Trained, flags: CsvFlags) -> Vec<u8> {
    let (targets, table_rows) = (prediction_rows::targets(&data.schema), data.table_rows());
    let mut places = vec![None; data.dataset.rows() + data.dropped_rows.len()];
    for (place, &row) in trained.oob.iter().flat_map(|oob| &oob.rows).enumerate() {
        places[table_rows[trained.training_rows[row as usize] as usize]] = Some(place);
    }
    let several = Vec::from_iter(trained.oob.iter().flat_map(|oob| oob.outcomes.of_targets()));
    let answer = |target: usize, place: Option<usize>| {
        Some((several.get(target).map_or(&trained.oob.as_ref()?.outcomes, |(own, _)| own), place?))
    };
    let classes = |target: usize| targets[target].1.unwrap_or_default();
    let mut names = Vec::from_iter(targets.iter().map(|(suffix, _)| format!("prediction{suffix}")));
    names.push("trees".to_owned());
    for (target, (suffix, _)) in targets.iter().enumerate() {
        names.extend(classes(target).iter().map(|class| format!("p{suffix}_{class}")));
    }
    let mut csv = flags.writer();
    csv.row(names.iter().map(String::as_str));
    for place in places {
        for target in 0..targets.len() {
            match answer(target, place).map(|(outcomes, place)| outcomes.points[place]) {
                Some(point) if !classes(target).is_empty() => csv.text(&classes(target)[point as usize]),
                point => csv.number(point.unwrap_or(f64::NAN)),
            }
        }
        csv.number(trained.oob.as_ref().zip(place).map_or(0, |(oob, place)| oob.trees[place]).into());
        for (target, class) in
            (0..targets.len()).flat_map(|target| (0..classes(target).len()).map(move |class| (target, class)))
        {
            csv.number(
                answer(target, place).map_or(f64::NAN, |(outcomes, place)| outcomes.probabilities.get(place, class)),
            );
        }
        csv.end_row();
    }
    csv.into_bytes()
}
