//! Free text: left out unless it is asked for, and then one column like any other.

use std::collections::{BTreeMap, BTreeSet};

use rforest::internals::dataset::{Roles, load};
use rforest::internals::read::{ReadOptions, Source};
use rforest::internals::train::{Purpose, Random};
use rforest::{Data, Model, Options};

use crate::sandbox::*;

const TRAIN: &str = "train data/tickets.csv --target urgent --text message --trees 40";

/// Up to 30 words out of so many, of which the first are the commonest.
fn babble(random: &mut Random, words: usize) -> String {
    let count = random.below(30);
    let word = |_| {
        let most = 1 + random.below(words);
        format!("{}{}", ["w", "W"][random.below(2)], random.below(most))
    };
    Vec::from_iter((0..count).map(word)).join(" ")
}

#[test]
fn the_features_are_those_that_splitting_at_spaces_gives() {
    let mut random = Random::new(1, Purpose::Explanation, 0);
    let texts = Vec::from_iter((0..5000).map(|_| babble(&mut random, 3000)));
    let table = numbered("note,y", texts.len(), |row| format!("{},{}", texts[row], row % 7));
    let roles = Roles { targets: vec!["y".into()], text: vec!["note".into()], ..Roles::default() };
    let data = load(&[Source::from_bytes("data.csv", table.as_bytes())], &ReadOptions::default(), &roles).unwrap();

    let bag = |text: &String| BTreeSet::from_iter(text.split_whitespace().map(str::to_lowercase));
    let (bags, mut rows) = (Vec::from_iter(texts.iter().map(bag)), BTreeMap::new());
    bags.iter().flatten().for_each(|word| *rows.entry(word.clone()).or_insert(0) += 1);
    let mut words = Vec::from_iter(rows.keys().cloned());
    words.sort_by_key(|word| -rows[word]);
    words.truncate(2000);
    assert_eq!(data.schema.columns()[0].kind.words(), Some(&words[..]));
    for (text, count) in texts.iter().zip(data.dataset.features[0].values.to_vec()) {
        assert!(if text.is_empty() { count.is_nan() } else { count == text.split(' ').count() as f64 }, "{text}");
    }
    for (word, feature) in words.iter().zip(&data.dataset.features[1..]).step_by(13) {
        assert!(bags.iter().map(|bag| f64::from(bag.contains(word))).eq(feature.values.to_vec()), "{word}");
    }
}

#[test]
fn without_the_flag_sentences_are_left_out_however_the_rows_repeat() {
    let sandbox = Sandbox::new();
    let table = sandbox.read("data/tickets.csv");
    sandbox.write("data.csv", table.clone() + &table.split_once('\n').unwrap().1.repeat(4));
    let run = sandbox.run("train data.csv --target urgent --trees 5");
    assert!(run.err.contains("free text: `message`. --text") && run.out.contains("left out: `message`"), "{}", run.err);
    assert!(sandbox.ok("inspect data.csv").contains("text (for --text)"));
    assert!(sandbox.ok("train data.csv --target urgent --trees 5 --use message").contains("2 categories"));
    sandbox.fails("train data.csv --target urgent --ignore plan,seats", 1, "--text");
    sandbox.fails("train data.csv --target urgent --text message --categorical message", 2, "contradict");
    sandbox.fails("train data.csv --target urgent --text massage", 1, "Did you mean `message`?");
}

#[test]
fn words_do_not_crowd_the_other_columns_out() {
    let mut random = Random::new(2, Purpose::Explanation, 0);
    let table = numbered("x,note,y", 600, |_| {
        let x = random.unit();
        format!("{x},{},{}", babble(&mut random, 1500), x > 0.5)
    });
    let model = Sandbox::trained(&table, "--text note --plain --trees 200 --max-depth 1").model("model.json");
    let on_x = model.forest.trees.iter().filter(|tree| tree.shape.splits().any(|split| split.feature == 0)).count();
    // As one feature among a thousand, it would be drawn for six roots.
    assert!(on_x > 50, "{on_x}");
}

#[test]
fn text_without_spaces_is_learned_by_its_pairs_of_characters() {
    // Both kinds have the very same characters.
    let table = numbered("note,y", 80, |row| ["我去上海了,a", "我去海上了,b"][row % 2].to_owned());
    let sandbox = Sandbox::trained(&table, "--text note --trees 20 --no-group");
    sandbox.write("new.csv", "note\n他们去上海了\n他们去海上了\n");
    assert_eq!(sandbox.ok("predict model.json new.csv"), "prediction\na\nb\n");
}

#[test]
fn every_command_credits_the_words_to_their_column() {
    let sandbox = Sandbox::new();
    assert!(number(&sandbox.json(TRAIN)["oob"]["error"]) < 0.17);
    let first = |command: &str| sandbox.ok(command).lines().find(|line| line.contains("message")).is_some();
    assert!(first("importance model.json data/tickets.csv") && first("show model.json"));
    assert!(first("select data/tickets.csv --target urgent --text message --trees 20"));
    for row in sandbox.json_lines("explain model.json data/tickets.csv").iter().take(20) {
        let parts = ["base", "shap_plan", "shap_seats", "shap_message"].map(|name| number(&row[name]));
        assert!((parts.iter().sum::<f64>() - number(&row["explained"])).abs() < 1e-9);
    }
    assert!(sandbox.ok("explain model.json data/tickets.csv --top 1").contains("the wording of message raises"));

    let effect = |feature: &str, value: serde_json::Value| {
        let all = sandbox.json(&format!("effect model.json data/tickets.csv --feature '{feature}' --grid 8"));
        number(&all["points"].as_array().unwrap().iter().find(|point| point["value"] == value).unwrap()["effect"])
    };
    assert_eq!(effect("message", "down".into()), effect("message (down)", "present".into()));
    assert!(effect("message", "down".into()) > effect("message", ().into()) + 0.1);
    sandbox.ok("report model.json data/tickets.csv -o report.html");
    assert!(sandbox.read("report.html").contains("(as written)"));
    sandbox.fails("export model.json -o model.onnx", 1, "free text");

    let drifted = |file: &str| sandbox.json(&format!("drift model.json {file}"))["columns"][0].clone();
    sandbox.write("new.csv", sandbox.read("data/tickets.csv").replace(" is ", " was "));
    assert_eq!(drifted("data/tickets.csv")["shift"], 0.0);
    assert!(drifted("new.csv")["drifted"] == true && drifted("new.csv")["change"] == "with the word `is`");
}

#[test]
fn shards_folds_and_the_library_agree_with_one_run() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{TRAIN} --plain --weight seats --threads 1 -o whole.rf"));
    for shard in [1, 2] {
        sandbox.ok(&format!("{TRAIN} --weight seats --shard {shard}/2 -o part-{shard}.rf"));
    }
    sandbox.ok("merge part-1.rf part-2.rf -o merged.rf");
    let options = Options::new("urgent").text(&["message"]).trees(40).plain().weight("seats");
    let model = Model::train(&Data::from_file(sandbox.path("data/tickets.csv")), &options).unwrap();
    model.save(sandbox.path("library.rf")).unwrap();
    assert!(["merged.rf", "library.rf"].iter().all(|name| sandbox.bytes(name) == sandbox.bytes("whole.rf")));
    assert!(number(&sandbox.json(&TRAIN.replace("train", "cv"))["overall"]["error"]) < 0.17);
    sandbox.ok(&TRAIN.replace("train", "tune"));

    sandbox.write("other.csv", sandbox.read("data/tickets.csv").replace("slow", "laggy"));
    sandbox.ok("train other.csv --target urgent --text message --trees 40 --plain --weight seats --seed 1 -o other.rf");
    sandbox.fails("merge whole.rf other.rf -o both.rf", 1, "different words of `message`");
}

#[test]
fn blanks_are_filled_from_words_but_no_words_are_made_up() {
    let row = |row: usize| match row {
        0 => ",dog".to_owned(),
        1 => "it purrs at night,".to_owned(),
        _ => format!("it {} at {row},{}", ["barks", "purrs"][row % 2], ["dog", "cat"][row % 2]),
    };
    let filled = Sandbox::with(&numbered("note,pet", 60, row)).ok("impute data.csv --text note");
    assert!(filled.starts_with("note,pet\n,dog\nit purrs at night,cat\n"), "{filled}");
}
