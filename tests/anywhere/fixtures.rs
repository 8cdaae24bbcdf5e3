//! Models that earlier releases saved still open, and predict the same. They are never trained again.

use std::fs;

use crate::support::*;

#[test]
fn saved_models_of_each_form_and_task_predict_what_they_did() {
    let folder = folder();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1")).unwrap() {
        let entry = entry.unwrap();
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    for (task, flags) in [("classification", "--proba"), ("regression", "--quantiles 0.1,0.9")] {
        for form in ["json", "rf"] {
            let predicted = folder.ok(&format!("predict {task}.{form} rows.csv --interval 0.9 {flags}"));
            assert_eq!(predicted, folder.read(&format!("{task}.csv")), "{task}.{form}");
        }
        assert!(folder.model(&format!("{task}.json")) == folder.model(&format!("{task}.rf")));
    }
}
