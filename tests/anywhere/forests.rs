//! Whole forests join into one that predicts their mean.

use rforest::internals::dataset::load_like;
use rforest::internals::metrics::Scores;
use rforest::internals::model::Model;
use rforest::internals::read::{ReadOptions, Source};

use crate::sandbox::Run;
use crate::support::*;

/// Each row's number, or its probability of `class`, which a model may never have seen.
fn answers(folder: &Sandbox, model: &Model, class: Option<&str>) -> Vec<f64> {
    let data = load_like(&Source::new(folder.path("data.csv")), &ReadOptions::default(), model.schema()).unwrap();
    let output = class.map_or(Some(0), |class| model.schema().find_class(class));
    let predictions = model.predict(&data.dataset.features).predictions;
    predictions.rows().map(|row| output.map_or(0.0, |output| row[output])).collect()
}

#[track_caller]
fn assert_is_mean_of_equal_parts(folder: &Sandbox, class: Option<&str>) {
    let [a, b, both] = ["a.json", "b.json", "both.json"].map(|name| answers(folder, &folder.model(name), class));
    (0..both.len()).for_each(|row| assert!((a[row].midpoint(b[row]) - both[row]).abs() < 1e-12, "row {row}"));
}

#[test]
fn the_joint_oob_of_several_seeds_is_that_of_each_row_weighed_by_its_trees() {
    let folder = folder();
    let mut totals = vec![(0.0, 0.0); 300];
    for (seed, trees) in [(1, 7), (2, 4), (3, 9)] {
        let flags = format!("--group site --seed {seed} --trees {trees}");
        folder.ok(&format!("train data.csv --target amount {flags} -o {seed}.json --oob oob.csv"));
        for (line, (sum, count)) in folder.read("oob.csv").lines().skip(1).zip(&mut totals) {
            let [value, trees] = [0, 1].map(|at| line.split(',').nth(at).unwrap().parse().unwrap_or(0.0));
            (*sum, *count) = (*sum + value * trees, *count + trees);
        }
    }
    let notes = folder.run("merge 1.json 2.json -o first.rf").err;
    assert!(notes.contains("no OOB") && folder.model("first.rf").header.oob.is_none());

    folder.ok("merge first.rf 3.json --data data.csv -o all.json");
    let text = table(1, 300);
    let actual = text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
    let scored = totals.iter().zip(actual).filter(|((_, count), _)| *count > 0.0);
    let errors: Vec<f64> = scored.map(|((sum, count), actual)| (sum / count - actual).powi(2)).collect();
    let Scores::Regression(scores) = folder.model("all.json").header.oob.unwrap().scores else { panic!() };
    assert!((scores.rmse - (errors.iter().sum::<f64>() / errors.len() as f64).sqrt()).abs() < 1e-9);
    assert_refused(&folder, "merge all.json 2.json -o out.json", 1, "another --seed");
}

#[test]
fn forests_of_tables_that_lack_levels_still_answer_as_they_did() {
    let folder = folder();
    for (name, seed, absent) in [("a", 2, ",c0,"), ("b", 3, ",c3,")] {
        let text = table(seed, 300);
        let lines = text.split_inclusive('\n').filter(|line| !line.contains(absent));
        folder.write(&format!("{name}.csv"), lines.collect::<String>());
    }
    for (flags, classes) in [
        ("--target kind --ignore amount --min-leaf 5", &[Some("k0"), Some("k1"), Some("k2")][..]),
        ("--target amount --quantile-forest", &[None]),
    ] {
        ["a", "b"].iter().for_each(|name| _ = folder.ok(&format!("train {name}.csv {flags} --trees 5 -o {name}.json")));
        let Run { status, err: notes, .. } = folder.run("merge a.json b.json -o both.json");
        assert!(status == Some(0) && notes.contains("different data"), "{notes}");
        assert_eq!(folder.ok("merge b.json a.json -o -"), folder.read("both.json"), "the order matters");
        classes.iter().for_each(|&class| assert_is_mean_of_equal_parts(&folder, class));
    }
    let extremes = |name: &str| -> Vec<f64> {
        let text = folder.ok(&format!("predict {name}.json data.csv --quantiles 0"));
        text.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse().unwrap()).collect()
    };
    let least: Vec<f64> = extremes("a").into_iter().zip(extremes("b")).map(|(a, b)| a.min(b)).collect();
    assert_eq!(extremes("both"), least);
    assert_refused(&folder, "merge a.json b.json --data a.csv -o out.json", 1, "no joint OOB");
}

#[test]
fn forests_that_do_not_go_together_are_refused_with_the_cause() {
    let folder = folder();
    folder.write("other.csv", table(2, 300));
    for (first, second, data, reason) in [
        ("", "--ignore x", "", "feature 1 is the number `x` in one"),
        ("", "--max-depth 2", "", "max-depth is null and 2"),
        ("", "", "--data other.csv", "not the table"),
        ("--calibrate", "--calibrate", "", "--data"),
        ("--holdout 0.2", "--holdout 0.2", "", "different rows aside"),
    ] {
        folder.ok(&format!("train data.csv --target kind --trees 3 {first} -o a.json"));
        folder.ok(&format!("train data.csv --target kind --trees 3 {second} --seed 1 -o b.json"));
        assert_refused(&folder, &format!("merge a.json b.json {data} -o out.json"), 1, reason);
    }
    folder.write(
        "fewer.csv",
        table(2, 300).split_inclusive('\n').filter(|line| !line.contains(",k0,")).collect::<String>(),
    );
    folder.ok("train data.csv --target kind --trees 3 -o a.json");
    folder.ok("train fewer.csv --target kind --trees 3 -o b.json");
    assert_refused(&folder, "merge a.json b.json -o out.json", 1, "do not both know the classes `k0`");
    assert_refused(&folder, "merge a.json b.json -o a.json", 2, "would be overwritten");
}
