//! The file of `rf train --oob`.

use crate::dataset::Loaded;
use crate::model::Trained;

use super::csv_out::CsvFlags;

/// One line for each row of the input. A row that was dropped, set aside or never left out has no prediction.
pub fn oob_csv(data: &Loaded, trained: &Trained, flags: CsvFlags) -> Vec<u8> {
    let (classes, table_rows) = (data.schema.classes().unwrap_or_default(), data.table_rows());
    let mut places = vec![None; data.dataset.rows() + data.dropped_rows.len()];
    for (place, &row) in trained.oob.iter().flat_map(|oob| &oob.rows).enumerate() {
        places[table_rows[trained.training_rows[row as usize] as usize]] = Some(place);
    }
    let probabilities: Vec<String> = classes.iter().map(|class| format!("p_{class}")).collect();
    let mut csv = flags.writer();
    csv.row(["prediction", "trees"].into_iter().chain(probabilities.iter().map(String::as_str)));
    for place in places {
        let answer = trained.oob.as_ref().zip(place);
        match answer.map(|(oob, place)| oob.outcomes.points[place]) {
            Some(point) if !classes.is_empty() => csv.text(&classes[point as usize]),
            point => csv.number(point.unwrap_or(f64::NAN)),
        }
        csv.number(answer.map_or(0, |(oob, place)| oob.trees[place]).into());
        for class in 0..classes.len() {
            csv.number(answer.map_or(f64::NAN, |(oob, place)| oob.outcomes.probabilities.get(place, class)));
        }
        csv.end_row();
    }
    csv.into_bytes()
}
