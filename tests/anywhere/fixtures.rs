//! Models that earlier releases saved still open, and predict the same. They are never trained again.

use std::fs;

use crate::support::*;

/// For each version of the format, a folder that holds its fixtures.
fn versions() -> impl Iterator<Item = Sandbox> {
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).map(|path| {
        let folder = Sandbox::empty();
        for entry in fs::read_dir(path).unwrap().map(Result::unwrap) {
            folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
        }
        folder
    })
}

#[test]
fn saved_models_of_each_form_and_task_predict_what_they_did() {
    for folder in versions() {
        for (task, flags) in [("classification", "--proba"), ("regression", "--quantiles 0.1,0.9")] {
            folder.ok(&format!("export {task}.json -o newest.rf"));
            for model in [format!("{task}.json"), format!("{task}.rf"), "newest.rf".to_owned()] {
                let predicted = folder.ok(&format!("predict {model} rows.csv --interval 0.9 {flags}"));
                assert_eq!(predicted, folder.read(&format!("{task}.csv")), "{model}");
                assert!(folder.model(&model) == folder.model("newest.rf"));
            }
            assert_eq!(folder.ok(&format!("explain {task}.json rows.csv")).lines().count(), 31);
        }
    }
}

#[test]
fn saved_models_draw_the_bags_that_they_did() {
    for folder in versions() {
        for bag in ["subsample", "balance", "group", "holdout", "class-weight"] {
            let nearest = folder.ok(&format!("similar bag-{bag}.rf table.csv table.csv --top 1"));
            let pair = |line: &str| line.split(',').step_by(2).take(2).collect::<Vec<_>>().join(",") + "\n";
            assert_eq!(nearest.lines().map(pair).collect::<String>(), folder.read(&format!("bag-{bag}.csv")), "{bag}");
        }
    }
}

#[test]
fn saved_shards_merge_into_the_model_that_they_did() {
    for folder in versions() {
        for task in ["classification", "regression"] {
            folder.ok(&format!("merge shard-{task}-2.rf shard-{task}-1.json -o whole.json"));
            let number = |cell: &str| cell.parse::<f64>().map_or(cell.to_owned(), |number| format!("{number:.9e}"));
            let cells = |text: String| text.split([',', '\n']).map(number).collect::<Vec<_>>();
            let predicted = folder.ok("predict whole.json rows.csv --interval 0.5");
            assert_eq!(cells(predicted), cells(folder.read(&format!("shard-{task}.csv"))), "{task}");
        }
    }
}
