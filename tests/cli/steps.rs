//! The default forest: its steps help where they should, claim nothing where they cannot, and serve every command.

use rforest::internals::train::{Purpose, Random};
use serde_json::{Value, json};

use crate::sandbox::*;

/// A smooth number, three classes cut from it, a number and two classes that are mostly noise, and pure noise.
fn tables(rows: usize) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::empty(), Random::new(5, Purpose::Explanation, 0));
    for name in ["data.csv", "test.csv"] {
        let row = |_| {
            let [a, b, c, d, e, f, g] = [(); 7].map(|()| random.unit());
            let (smooth, level) = (10.0 * (a + b * c), random.below(4));
            let (band, coin) = ((smooth / 5.0 + level as f64 / 4.0).min(2.0) as u8, u8::from(e < 0.2 + 0.3 * a));
            format!(
                "{a:.4},{b:.4},{c:.4},{d:.4},v{level},{smooth},k{band},{},{coin},{g},{}",
                a + 4.0 * f,
                u8::from(g < 0.3)
            )
        };
        sandbox.write(name, numbered("a,b,c,d,level,smooth,band,noisy,coin,noise,toss", rows, row));
    }
    sandbox
}

fn train(target: &str, flags: &str) -> String {
    format!("train data.csv --target {target} --features a,b,c,d,level --trees 80 {flags}")
}

fn loss(evaluation: &Value) -> f64 {
    evaluation["rmse"].as_f64().unwrap_or_else(|| number(&evaluation["brier"]).sqrt())
}

#[test]
fn smooth_targets_are_corrected_and_noisy_ones_get_larger_leaves() {
    let sandbox = tables(2000);
    for (target, is_smooth, most) in
        [("smooth", true, 0.7), ("band", true, 0.95), ("noisy", false, 0.99), ("coin", false, 0.99)]
    {
        assert!(sandbox.json(&train(target, "--plain"))["steps"].is_null());
        let plain = loss(&sandbox.json("eval test.csv")["test"]);
        let (summary, scores) = (sandbox.json(&train(target, "")), sandbox.json("eval test.csv --interval 0.9"));
        assert!(loss(&scores["test"]) < most * plain, "{target}: {} against {plain}", loss(&scores["test"]));
        assert!((0.96..1.4).contains(&(loss(&scores["oob"]) / loss(&scores["test"]))), "{target}: {scores}");
        assert!(number(&scores["test"]["coverage"]) > 0.88 && summary["trees"] == 80);
        let steps = &summary["steps"];
        assert!(
            if is_smooth { steps["correcting_trees"] == 40 } else { number(&steps["min_split"]) >= 30.0 },
            "{steps}"
        );
    }
}

#[test]
fn on_pure_noise_no_step_claims_a_gain_and_nothing_beats_guessing() {
    let sandbox = tables(600);
    for (target, seed) in ["noise", "toss"].into_iter().flat_map(|target| (0..3).map(move |seed| (target, seed))) {
        let summary = sandbox.json(&train(target, &format!("--seed {seed}")).replace("--trees 80", ""));
        for figure in ["correcting_trees", "leaf_size_gain", "correction_gain", "calibration_gain"] {
            assert_eq!(number(&summary["steps"][figure]), 0.0, "{target}: {figure}");
        }
        let oob = &summary["oob"];
        let guess = oob["baseline_rmse"].as_f64().unwrap_or_else(|| number(&oob["baseline_brier"]).sqrt());
        assert!((0.99..1.02).contains(&(loss(oob) / guess)), "{target}: {oob}");
    }
}

#[test]
fn a_forest_that_makes_no_mistake_is_not_corrected() {
    let sandbox = Sandbox::with(&repeated("x,y", &[("1,a", 9), ("2,b", 9), ("3,c", 9), ("4,d", 18)]));
    assert_eq!(sandbox.json("train data.csv --target y")["steps"]["correcting_trees"], 0);
    assert_eq!(sandbox.json("eval")["oob"]["error"], 0.0);
}

#[test]
fn a_step_never_overrides_what_was_asked_for() {
    let sandbox = tables(600);
    assert_eq!(sandbox.json(&train("noisy", "--min-split 5"))["steps"]["min_split"], json!(null));
    assert_eq!(sandbox.json(&train("smooth", "--max-depth 3"))["steps"]["correcting_trees"], 40);
    assert_eq!(sandbox.json("show")["depth"]["most"], 3);
    for (target, flags) in [
        ("band", "--vote hard"),
        ("coin", "--balance"),
        ("smooth", "--aggregate median"),
        ("smooth", "--criterion mae"),
        ("smooth", "--no-oob"),
        ("smooth", "--sampling none"),
        ("smooth", "--shard 1/1"),
    ] {
        let model = |more: &str| sandbox.ok(&train(target, &format!("{flags} {more} -o -")));
        assert!(model("") == model("--plain"), "{flags}");
    }
}

#[test]
fn shap_values_add_up_to_the_very_answer() {
    let sandbox = tables(500);
    for (target, flags) in
        [("smooth", ""), ("smooth", "--log-target"), ("band", ""), ("coin", ""), ("band", "--plain --calibrate")]
    {
        sandbox.ok(&train(target, flags));
        let predicted = sandbox
            .json_lines(&format!("predict model.json test.csv {}", if target == "smooth" { "" } else { "--proba" }));
        for (row, predicted) in sandbox.json_lines("explain model.json test.csv").iter().zip(predicted) {
            let answer =
                row["class"].as_str().map_or(&predicted["prediction"], |class| &predicted[format!("p_{class}")]);
            let parts = row.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("shap_") || *key == "base");
            assert!(
                (parts.map(|(_, part)| number(part)).sum::<f64>() - number(answer)).abs() < 1e-9,
                "{target}: {row}"
            );
        }
    }
}

#[test]
fn corrected_forests_are_the_same_everywhere_and_merge_into_their_mean() {
    let sandbox = tables(500);
    for (target, flags) in [("band", ""), ("smooth", "--quantile-forest")] {
        let model = |threads: usize, level: &str| {
            Run::of(sandbox.command(&train(target, &format!("{flags} --threads {threads} -o -"))).env("RF_SIMD", level))
                .out
        };
        sandbox.write("0.json", model(1, ""));
        assert!(sandbox.read("0.json") == model(3, "avx2") && sandbox.read("0.json") == model(2, "baseline"));
        sandbox.ok("export 0.json -o 0.rf");
        assert!(sandbox.model("0.rf") == sandbox.model("0.json") && sandbox.model("0.rf").forest.groups.len() == 2);

        sandbox.ok(&train(target, &format!("{flags} --seed 1 -o 1.json")));
        let alone = ["0", "1"].map(|seed| loss(&sandbox.json(&format!("eval {seed}.json test.csv"))["test"]));
        for data in ["", "--data data.csv"] {
            sandbox.ok(&format!("merge 1.json 0.rf {data} -o model.json"));
            assert!(
                loss(&sandbox.json("eval test.csv")["test"]) < 1.02 * alone[0].midpoint(alone[1]),
                "{target} {data}"
            );
        }
        let ranking = &sandbox.json("importance data.csv")["importance"];
        assert!(
            ranking[0]["feature"] == "a" && sandbox.json_lines("similar model.json data.csv test.csv").len() == 2500
        );
        sandbox.ok(&train(target, &format!("{flags} --plain --seed 2 -o 2.json")));
        sandbox.fails("merge 0.rf 2.json -o out.json", 1, "--plain");
    }
}

#[test]
fn a_log_target_is_a_forest_on_the_logarithms_that_answers_in_the_targets_units() {
    let sandbox = Sandbox::with(&numbered("x,y,log", 300, |row| {
        let y = f64::from(1 << (row / 20)) + (row % 7) as f64;
        format!("{}.5,{y},{}", row / 2, y.ln_1p())
    }));
    let answers = |flags: &str| {
        let rmse =
            number(&sandbox.json(&format!("train data.csv --features x --trees 30 --plain {flags}"))["oob"]["rmse"]);
        (rmse, sandbox.json_lines("predict model.json data.csv"))
    };
    let ((rmse, amounts), (_, logs)) = (answers("--target y --log-target"), answers("--target log"));
    let ratios = amounts
        .iter()
        .zip(logs)
        .map(|(amount, log)| number(&amount["prediction"]) / number(&log["prediction"]).exp_m1());
    assert!(rmse > 50.0 && ratios.into_iter().all(|ratio| (ratio - 1.0).abs() < 1e-9));
    sandbox.write("data.csv", repeated("x,y", &[("1,-1", 5), ("2,3.5", 5)]));
    sandbox.fails("train data.csv --target y --log-target", 1, "above -1");
}
