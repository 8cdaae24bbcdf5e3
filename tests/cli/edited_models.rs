//! A model that was edited is refused on loading, or else serves every command without a panic.

use rforest::internals::model::Model;
use rforest::internals::train::{Purpose, Random};
use serde_json::{Value, json};

use crate::sandbox::*;

const COMMANDS: [&str; 20] = [
    "predict edited.json data.csv --interval 0.5 --quantiles 0.5",
    "predict edited.json data.csv --interval 0.5 --proba",
    "predict edited.json data.csv --times 0,50",
    "eval edited.json --threshold 0.4 --thresholds",
    "eval edited.json data.csv --interval 0.5",
    "drift edited.json data.csv",
    "eval edited.json data.csv --by colour",
    "show edited.json",
    "show edited.json --tree 2 --format svg",
    "importance edited.json --method impurity",
    "importance edited.json data.csv",
    "importance edited.json data.csv --method shap",
    "explain edited.json data.csv --top 2",
    "effect edited.json data.csv --feature x",
    "similar edited.json data.csv data.csv",
    "outliers edited.json data.csv",
    "report edited.json data.csv -o -",
    "export edited.json --format onnx -o -",
    "merge edited.json other.json --data data.csv -o -",
    "importance edited.json data.csv --method corrected --rows 20",
];

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| pointers(value, format!("{here}/{key}"), all)),
        Value::Array(items) => {
            items.iter().take(2).enumerate().for_each(|(index, value)| pointers(value, format!("{here}/{index}"), all))
        }
        _ => {}
    }
    all.push(here);
}

#[test]
fn no_edit_makes_a_model_that_loads_and_then_panics() {
    let mut random = Random::new(1, Purpose::Explanation, 0);
    let sandbox = Sandbox::with(&numbered("x,colour,site,w,ended,kind,amount", 60, |row| {
        let x = random.below(100);
        format!(
            "{x},c{},s{},{},{},k{},{}.5",
            row % 4,
            row % 9,
            1 + row % 2,
            row % 3 > 0,
            usize::from(x > 60),
            x + 20 * (row % 4)
        )
    }));
    let values = json!([null, 0, 1, -1, 2, 0.5, u32::MAX, u64::MAX, 1e308, [], "x"]);
    let jobs = [
        "kind --balance",
        "kind --cost 3 --group site --class-weight balanced",
        "amount --quantile-forest --weight w",
        "amount --event ended",
    ];
    // Enough trees for a second stage, in the last jobs.
    let jobs = jobs
        .map(|job| format!("{job} --trees 2"))
        .into_iter()
        .chain(["amount --log-target --trees 40", "kind,amount --trees 40"].map(String::from));
    for job in jobs.map(|job| format!("--target {job}")).chain(["--task anomaly --trees 2".to_owned()]) {
        let train = format!("train data.csv {job} --max-depth 3");
        sandbox.ok(&format!("{train} --seed 1 -o other.json"));
        let (model, mut places): (Value, _) =
            (serde_json::from_str(&sandbox.ok(&format!("{train} -o -"))).unwrap(), Vec::new());
        pointers(&model, String::new(), &mut places);
        let mut loaded = 0;
        for place in &places {
            let flipped = model.pointer(place).unwrap().as_bool().map(|truth| json!(!truth));
            let edits =
                flipped.clone().map_or([0; 3].map(|_| values[random.below(11)].clone()).into(), |value| vec![value]);
            for value in edits {
                let mut edited = model.clone();
                *edited.pointer_mut(place).unwrap() = value.clone();
                if Model::from_bytes(edited.to_string().as_bytes()).is_err() {
                    continue;
                }
                sandbox.write("edited.json", edited.to_string());
                // A flipped switch meets every command, and any other edit a few in turn.
                let count = if flipped.is_some() { COMMANDS.len() } else { 3 };
                for command in COMMANDS.iter().cycle().skip(3 * loaded).take(count) {
                    let run = sandbox.command(command).output().unwrap();
                    let problem = String::from_utf8_lossy(&run.stderr);
                    assert!(matches!(run.status.code(), Some(0..=2)), "{job}: {place} = {value}; {command}: {problem}");
                }
                loaded += 1;
            }
        }
        assert!((30..2 * places.len()).contains(&loaded), "{loaded} of the edits loaded");
    }
}

#[test]
fn balanced_bags_of_groups_are_refused_on_loading() {
    let sandbox = Sandbox::new();
    sandbox.ok("train data/penguins.csv --target sex --group island --trees 3");
    sandbox.write("model.json", sandbox.read("model.json").replace("\"balance\":false", "\"balance\":true"));
    sandbox.fails("importance model.json data/penguins.csv", 1, "damaged");
}
