//! The names at the crate's root give what the program gives, and errors instead of panics.

use rforest::{Data, ErrorKind, FeatureCount, Model, Options};

use crate::support::*;

#[test]
fn the_library_trains_and_tunes_the_programs_own_models() {
    let folder = folder();
    let (data, options) =
        (Data::from_file(folder.path("data.csv")), Options::new("amount").trees(40).ignore(&["kind"]));
    for (command, model) in [("train", Model::train(&data, &options)), ("tune", Model::tune(&data, &options))] {
        model.unwrap().save(folder.path("ours.rf")).unwrap();
        folder.ok(&format!("{command} data.csv --target amount --trees 40 --ignore kind -o theirs.rf"));
        assert!(folder.bytes("ours.rf") == folder.bytes("theirs.rf"), "{command}");
    }
    let (model, lines) = (
        Model::load(folder.path("theirs.rf")).unwrap(),
        folder.json_lines("predict theirs.rf data.csv --interval 0.8"),
    );
    let answers = model.predict_interval(&data, 0.8).unwrap();
    assert!(lines[7]["prediction"] == answers.numbers[7] && lines[299]["upper"] == answers.intervals[299][1]);
    let why = &model.explain(&data).unwrap()[7];
    assert!((why.base + why.values.iter().sum::<f64>() - answers.numbers[7]).abs() < 1e-9);
    assert_eq!(model.evaluate(&data).ok(), model.oob_scores());
    assert_eq!(model.importance(&data).unwrap()[0].0, "colour");
    let by_folds = Model::cross_validate(&data, &options, 3).unwrap().loss;
    assert_eq!(
        folder.json("cv data.csv --target amount --trees 40 --ignore kind --folds 3")["overall"]["rmse"],
        by_folds
    );
}

#[test]
fn a_matrix_must_have_the_models_width() {
    let values: Vec<f64> = (0..60).flat_map(|row| [f64::from(row), f64::from(row % 3)]).collect();
    let labels = (0..60).map(|row| if row < 30 { "early" } else { "late" });
    let data = Data::from_matrix(&values, 2).and_then(|data| data.with_texts("when", labels)).unwrap();
    let model = Model::train(&data, &Options::new("when")).unwrap();
    let predict = |values: &[f64], columns| model.predict(&Data::from_matrix(values, columns)?);
    assert_eq!(predict(&[3.0, f64::NAN, 55.0, 1.0], 2).unwrap().labels, ["early", "late"]);
    for (values, columns) in [(&[3.0][..], 1), (&[3.0, 1.0, 2.0], 3), (&[3.0, 1.0, 2.0], 2), (&[], 0), (&[1.0], 0)] {
        assert_eq!(predict(values, columns).unwrap_err().kind(), ErrorKind::Data);
    }
    let error = Model::train(&data, &Options::new("when").max_features(FeatureCount::Count(3))).unwrap_err();
    assert!(error.kind() == ErrorKind::Options && error.to_string().starts_with("max features is 3"));
    assert_eq!(data.with_numbers("short", [1.0]).unwrap_err().kind(), ErrorKind::Data);
    assert_eq!(model.predict(&Data::empty()).unwrap_err().kind(), ErrorKind::Data);
    assert_eq!(Model::load("nowhere.json").unwrap_err().kind(), ErrorKind::ModelFile);
}

#[test]
fn survival_and_several_targets_answer_as_in_the_program() {
    let folder = folder();
    let (data, options) = (Data::from_file(folder.path("data.csv")), Options::several(&["kind", "amount"]).trees(40));
    let model = Model::train(&data, &options).unwrap();
    folder.ok("train data.csv --target kind --target amount --trees 40");
    let (answers, line) = (model.predict(&data).unwrap(), &folder.json_lines("predict model.json data.csv")[7]);
    assert!(
        line["prediction_kind"] == *answers.targets[0].labels[7]
            && line["prediction_amount"] == answers.targets[1].numbers[7]
    );
    assert_eq!(answers.targets[0].probabilities[7].len(), model.classes_of("kind").unwrap().len());
    assert!((model.explain_target(&data, "amount").unwrap()[7].answer - answers.targets[1].numbers[7]).abs() < 1e-9);
    assert!(model.oob_scores().unwrap().targets[0].accuracy.is_some() && model.to_onnx().is_err());

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/trial.csv");
    let model = Model::train(&Data::from_file(path), &Options::new("days").event("relapse").trees(20)).unwrap();
    model.save(folder.path("trial.rf")).unwrap();
    std::fs::copy(path, folder.path("trial.csv")).unwrap();
    let answers = model.predict_survival(&Data::from_file(path), &[365.0]).unwrap();
    for (row, line) in folder.json_lines("predict trial.rf trial.csv --times 365").iter().enumerate() {
        assert!(line["s_365"] == answers.survival[row][0] && line["median_time"].as_f64() == answers.median_times[row]);
    }
    assert!(model.oob_scores().unwrap().concordance > Some(0.65));
}
