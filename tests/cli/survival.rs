//! Survival forests against the textbook's estimators, worked out slowly, and through every command.

use rforest::internals::train::{Purpose, Random};
use serde_json::Value;

use crate::sandbox::*;

const TRIAL: &str = "train data/trial.csv --target days --event relapse --trees 40";
const ONE_TREE: &str = "--trees 1 --sampling none --max-features all";

#[derive(Clone, Copy)]
struct Row {
    x: usize,
    time: f64,
    event: bool,
    weight: f64,
}

/// Rows with ties and weights, whose hazard rises with x. Times are rounded to one of `distinct`.
fn rows(count: usize, distinct: f64, seed: u64) -> Vec<Row> {
    let mut random = Random::new(seed, Purpose::Explanation, 0);
    let row = |_| {
        let x = random.below(6);
        let (until, followed) = (-random.unit().ln() / (1.0 + x as f64), random.unit());
        let weight = 1.0 + random.below(3) as f64;
        Row { x, time: (until.min(followed) * distinct).ceil(), event: until < followed, weight }
    };
    (0..count).map(row).collect()
}

fn table(rows: &[Row]) -> String {
    let line = |Row { x, time, event, weight }| format!("{x},{time},{},{weight}", u8::from(event));
    numbered("x,y,event,w", rows.len(), |row| line(rows[row]))
}

fn weight(rows: &[Row], counts: impl Fn(&Row) -> bool) -> f64 {
    rows.iter().filter(|row| counts(row)).map(|row| row.weight).sum()
}

/// The chance of lasting beyond a whole `time`: without the event, or else without being censored.
fn kaplan_meier(rows: &[Row], time: f64, of_events: bool) -> f64 {
    let step = |now: f64| {
        let at_risk = weight(rows, |row| row.time > now || row.time == now && (of_events || !row.event));
        1.0 - weight(rows, |row| row.time == now && row.event == of_events) / at_risk.max(f64::MIN_POSITIVE)
    };
    (1..=time as usize).map(|now| step(now as f64)).product()
}

fn times_flag(times: &[f64]) -> String {
    format!("--times {}", Vec::from_iter(times.iter().map(f64::to_string)).join(","))
}

#[test]
fn a_leaf_gives_its_rows_kaplan_meier_curve_and_their_median() {
    // The second table has too many times for the grid, which then only comes close.
    for (count, distinct, tolerance) in [(300, 40.0, 1e-6), (3000, 1000.0, 0.01)] {
        let rows = rows(count, distinct, 1);
        let sandbox = Sandbox::trained(&table(&rows), &format!("--event event --weight w {ONE_TREE} --min-split 2"));
        let times = [0.0, 0.05, 0.1, 0.2, 0.4].map(|share: f64| (share * distinct).round());
        let answers = sandbox.json_lines(&format!("predict model.json data.csv {}", times_flag(&times)));
        for (row, answer) in rows.iter().zip(&answers).take(20) {
            let alike = Vec::from_iter(rows.iter().copied().filter(|other| other.x == row.x));
            for time in times {
                let (ours, slow) = (number(&answer[format!("s_{time}")]), kaplan_meier(&alike, time, true));
                assert!((ours - slow).abs() < tolerance, "at {time}: {ours} against {slow}");
            }
            let median = (1..=distinct as usize).find(|&time| kaplan_meier(&alike, time as f64, true) <= 0.5 + 1e-9);
            let miss = answer["median_time"].as_f64().zip(median).map(|(ours, slow)| (ours - slow as f64).abs());
            assert!(miss.map_or(median.is_none(), |miss| miss <= 2.0 * tolerance * distinct), "{answer}");
        }
    }
}

#[test]
fn the_scores_are_those_of_all_pairs_and_of_the_weighted_squares() {
    for seed in 0..5 {
        let (training, test) = (rows(200, 25.0, seed), rows(150, 25.0, 100 + seed));
        let sandbox = Sandbox::trained(&table(&training), "--event event --weight w --trees 10 --no-group");
        sandbox.write("test.csv", table(&test));
        let grid = sandbox.model("model.json").schema().time_grid().unwrap().times.clone();
        let answers = sandbox.json_lines(&format!("predict model.json test.csv {}", times_flag(&grid)));
        let rows = || test.iter().zip(&answers);

        let (mut right, mut pairs) = (0.0, 0.0);
        for ((first, own), (second, other)) in rows().flat_map(|one| rows().map(move |other| (one, other))) {
            if first.event && (first.time < second.time || first.time == second.time && !second.event) {
                let order = number(&own["prediction"]).total_cmp(&number(&other["prediction"])) as i8;
                right += first.weight * second.weight * f64::from(order + 1) / 2.0;
                pairs += first.weight * second.weight;
            }
        }
        let followed = |time: f64| kaplan_meier(&test, time, false);
        let brier = |time: f64| {
            let error = |(row, answer): (&Row, &Value)| match number(&answer[format!("s_{time}")]) {
                lasting if row.time > time => row.weight * (1.0 - lasting).powi(2) / followed(time),
                lasting => row.weight * f64::from(row.event) * lasting.powi(2) / followed(row.time - 1.0),
            };
            rows().map(error).sum::<f64>() / weight(&test, |_| true)
        };
        let is_judged = |&time: &f64| followed(time) >= 0.05 && test.iter().any(|row| row.time > time);
        let times = Vec::from_iter(grid.into_iter().filter(is_judged));
        let area: f64 =
            times.windows(2).map(|ends| (ends[1] - ends[0]) * (brier(ends[0]) + brier(ends[1])) / 2.0).sum();

        let scores = &sandbox.json("eval model.json test.csv")["test"];
        assert!((number(&scores["concordance"]) - right / pairs).abs() < 1e-9, "{scores}");
        assert!((number(&scores["integrated_brier"]) - area / (times[times.len() - 1] - times[0])).abs() < 1e-9);
    }
}

#[test]
fn noise_is_at_chance_and_hazards_that_cross_are_told_apart() {
    let mut random = Random::new(2, Purpose::Explanation, 0);
    let sandbox = Sandbox::with(&numbered("kind,noise,other,y,event", 2000, |row| {
        // Both kinds have the median 1, but one has its events early or late, and the other about then.
        let until = (-random.unit().log2()).powf([2.0, 0.2][row % 2]);
        let (followed, [noise, other]) = (6.0 * random.unit(), [(); 2].map(|()| random.unit()));
        format!("k{},{noise},{other},{},{}", row % 2, until.min(followed), until < followed)
    }));
    let oob = &sandbox.json("train data.csv --target y --event event --trees 60 --ignore kind")["oob"];
    assert!((number(&oob["concordance"]) - 0.5).abs() < 0.03, "{oob}");
    assert!(number(&oob["integrated_brier"]) > number(&oob["baseline_integrated_brier"]));

    sandbox.ok("train data.csv --target y --event event --trees 60 --max-features all");
    let answers = sandbox.json_lines("predict model.json data.csv --times 0.5,1.5");
    let mean =
        |kind: usize, key| answers.iter().skip(kind).step_by(2).map(|row| number(&row[key])).sum::<f64>() / 1000.0;
    for (kind, key, truth) in [(0, "s_0.5", 0.61), (1, "s_0.5", 0.98), (0, "s_1.5", 0.43), (1, "s_1.5", 0.005)] {
        assert!((mean(kind, key) - truth).abs() < 0.07, "{key} of kind {kind} is {}", mean(kind, key));
    }
}

#[test]
fn it_is_saved_sharded_scored_and_explained_like_any_forest() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json(&format!("{TRIAL} --plain --oob oob.csv"));
    let concordance = number(&summary["oob"]["concordance"]);
    assert!(summary["task"] == "survival" && concordance > 0.68, "{summary}");
    assert!(sandbox.read("oob.csv").starts_with("prediction,trees\n"));
    (1..=2).for_each(|part| drop(sandbox.ok(&format!("{TRIAL} --shard {part}/2 --threads {part} -o {part}.rf"))));
    sandbox.ok("merge 1.rf 2.rf -o merged.json");
    assert!(sandbox.bytes("merged.json") == sandbox.bytes("model.json"));

    let folds = sandbox.json(&TRIAL.replace("train", "cv"));
    assert!((number(&folds["overall"]["concordance"]) - concordance).abs() < 0.03);
    sandbox.ok(&format!("{} -o tuned.json", TRIAL.replace("train", "tune")));
    for method in ["permutation", "impurity", "corrected", "shap"] {
        let ranking = sandbox.json(&format!("importance model.json data/trial.csv --method {method}"));
        assert!(["stage", "marker"].contains(&ranking["importance"][0]["feature"].as_str().unwrap()), "{ranking}");
    }
    let effect = sandbox.json("effect model.json data/trial.csv --feature marker --grid 5");
    assert!(number(&effect["points"][4]["effect"]) > 1.3 * number(&effect["points"][0]["effect"]), "{effect}");
    let risks = sandbox.json_lines("predict model.json data/trial.csv");
    for (row, answer) in sandbox.json_lines("explain model.json data/trial.csv").iter().zip(risks) {
        let parts = row.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("shap_") || *key == "base");
        assert!(
            (parts.map(|(_, value)| number(value)).sum::<f64>() / number(&answer["prediction"]) - 1.0).abs() < 1e-9
        );
    }
    sandbox.ok("report model.json data/trial.csv");
    assert!(sandbox.read("report.html").contains("highest risk (267 rows)"));
    assert!(sandbox.ok("similar model.json data/trial.csv data/trial.csv").contains("proximity,target,event\n"));
    sandbox.ok("show --tree 1");
    sandbox.ok("eval model.json data/trial.csv --by stage");
}

#[test]
fn events_may_be_spelled_in_any_usual_way_and_the_rest_is_refused() {
    let rows = rows(100, 20.0, 3);
    let spelled = |[yes, no]: [&str; 2]| {
        numbered("x,y,died", 100, |row| {
            format!("{},{},{}", rows[row].x, rows[row].time, if rows[row].event { yes } else { no })
        })
    };
    let answers = [["1", "0"], ["TRUE", "false"], ["Yes", "no"], ["1.0", "0.0"]]
        .map(|words| Sandbox::trained(&spelled(words), "--event died --trees 5").ok("predict model.json data.csv"));
    assert!(answers.iter().all(|own| *own == answers[0]));

    let train = "train data.csv --target y --event died";
    Sandbox::with(&spelled(["2", "1"])).fails(train, 1, "the event is `2`, but must be 1, true or yes");
    Sandbox::with(&spelled(["0", "0"])).fails(train, 1, "No row of data.csv has the event");
    Sandbox::with(&(spelled(["1", "0"]) + "1,-3,1\n")).fails(train, 1, "the time is -3");
    let sandbox = Sandbox::trained(&spelled(["1", "0"]), "--event died --trees 5");
    for flag in
        ["--trees auto", "--log-target", "--aggregate median", "--quantile-forest", "--criterion mae", "--balance"]
    {
        sandbox.fails(&format!("{train} {flag}"), 2, flag.split(' ').next().unwrap());
    }
    sandbox.fails("train data.csv --target y --task survival", 2, "Name it with --event");
    sandbox.fails("predict model.json data.csv --interval 0.9", 2, "not survival");
    sandbox.fails("predict model.json data.csv --times -1", 2, "must be 0 or more");
    assert!(sandbox.run("predict model.json data.csv --times 999").err.contains("no event after"));
}

#[test]
fn a_follow_up_time_beside_an_event_gets_a_hint() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("train data/trial.csv --target days --trees 5").err.contains("--event"));
    assert!(!sandbox.run("train data/trial.csv --target age --trees 5").err.contains("--event"));
    sandbox.fails("predict model.json data/trial.csv --times 1", 2, "--times is for survival");
}

#[test]
fn many_events_at_one_time_are_not_spread_before_it() {
    let row =
        |row: usize| Row { x: 0, time: if row < 300 { row as f64 + 1.0 } else { 365.0 }, event: true, weight: 1.0 };
    let table = table(&Vec::from_iter((0..600).map(row))).replacen("0,1,1,1", "1,1,1,1", 1);
    let sandbox = Sandbox::trained(&table, &format!("--event event --features x {ONE_TREE} --min-split 5000"));
    let answer = &sandbox.json_lines("predict model.json data.csv --times 330,364,365")[0];
    for (name, lasting) in [("s_330", 0.5), ("s_364", 0.5), ("s_365", 0.0)] {
        assert!((number(&answer[name]) - lasting).abs() < 0.01, "{answer}");
    }
}
