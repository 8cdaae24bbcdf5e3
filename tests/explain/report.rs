//! What the report says, against what `rf eval` and `rf predict` give.

use serde_json::Value;

use crate::generated::random;
use crate::sandbox::number;
use crate::support::*;

/// Rows that are `yes` with a probability that follows `x`.
fn events(seed: u64, rows: usize, probability: fn(f64) -> f64) -> String {
    let mut random = random(seed);
    numbered("x,z,y", rows, |_| {
        let x = random.unit();
        format!("{x},{},{}", random.unit(), if random.unit() < probability(x) { "yes" } else { "no" })
    })
}

/// The page's text, with a bar after each cell of a table.
fn report(folder: &Sandbox, arguments: &str) -> String {
    let page = folder.ok(&format!("report model.json {arguments} -o -")).replace("</td>", "|");
    page.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect()
}

fn percent(share: &Value) -> String {
    format!("{:.1}%", 100.0 * number(share))
}

#[test]
fn the_verdict_claims_signal_and_not_noise() {
    let verdict = |table: String| report(&Sandbox::trained(&table, "--trees 40"), "data.csv");
    assert_mentions(&verdict(events(1, 300, |x| x)), &["The model beats guessing: it is right for", ", a lead of "]);
    assert_mentions(&verdict(events(1, 1500, |x| 0.25 * x * x * x)), &["beats guessing at ranking rows"]);
    assert_mentions(
        &verdict(numbered("x,y", 200, |row| format!("{},{}.5", row % 40, row % 40))),
        &["guessing the average, a cut of "],
    );
    for seed in 0..6 {
        let mut random = random(seed);
        let numbers = numbered("x,y", 80, |_| format!("{},{}", random.unit(), random.unit()));
        for noise in [events(seed, 80, |_| 0.5), numbers] {
            assert!(!verdict(noise).contains("The model beats guessing"), "{seed}");
        }
    }
}

#[test]
fn a_lead_on_a_few_rows_is_put_down_to_chance() {
    let folder = Sandbox::trained(&events(1, 200, f64::round), "--trees 20");
    folder.write("few.csv", "x,z,y\n0.1,0.5,no\n0.2,0.5,no\n0.9,0.5,yes\n");
    assert_mentions(
        &report(&folder, "few.csv"),
        &["does not clearly beat guessing: it is right for 100.0%", "chance could"],
    );
}

#[test]
fn rows_that_the_trees_saw_get_a_caution_and_no_verdict() {
    let table = events(2, 400, |x| x);
    let folder = Sandbox::trained(&table, "--trees 30 --plain");
    assert!(!report(&folder, "data.csv").contains("Caution."));
    folder.write("half.csv", table.lines().take(200).collect::<Vec<_>>().join("\n"));
    assert_mentions(&report(&folder, "half.csv"), &["trained on all of the 199 rows", "judged out of bag"]);
    let seen = report(&Sandbox::trained(&table, "--trees 5 --sampling none"), "data.csv");
    assert_mentions(&seen, &["cannot show whether", "Caution. Every tree has seen"]);
    folder.write("third.csv", events(3, 100, |x| x) + "0.5,0.5,maybe\n");
    assert_mentions(&report(&folder, "third.csv"), &["Caution. Training had no rows of maybe", "50% in use"]);
}

#[test]
fn thresholds_and_the_holdout_have_the_scores_that_other_commands_give() {
    let folder = Sandbox::with(&events(4, 600, |x| x * x));
    let trained = folder.json("train data.csv --target y --trees 30 --holdout 0.25");
    let holdout = format!("Holdout: {}", percent(&trained["holdout"]["accuracy"]));
    assert_mentions(&report(&folder, "data.csv"), &["150 rows that training set aside", &holdout, "50% in use"]);

    folder.write("new.csv", events(5, 400, |x| x * x));
    let page = report(&folder, "new.csv --threshold 0.25");
    assert!(!page.contains("Holdout: "));
    for (threshold, label) in [(0.25, "25% in use"), (0.7, "70%")] {
        let scores = &folder.json(&format!("eval new.csv --threshold {threshold}"))["test"];
        let [caught, right] = ["recall", "precision"].map(|key| percent(&scores["per_class"][1][key]));
        let (missed, alarms) = (&scores["confusion"][1][0], &scores["confusion"][0][1]);
        assert_mentions(&page, &[&format!("{label}|{caught}|{missed}|{alarms}|{right}|")]);
    }
}

#[test]
fn the_median_miss_is_that_of_the_predictions_and_the_noisy_level_is_named() {
    let prices = |seed, rows| {
        let mut random = random(seed);
        numbered("shop,y", rows, |row| {
            let (shop, price, noise) = [("calm", 10.0, 6.0), ("wild", 50.0, 30.0), ("quiet", 90.0, 6.0)][row % 3];
            format!("{shop},{}", price + noise * random.unit())
        })
    };
    // So few trees leave some rows without an OOB answer, and the others must keep their own levels.
    let folder = Sandbox::trained(&prices(1, 600), "--trees 3");
    assert_mentions(&report(&folder, "data.csv"), &["shop is wild|"]);
    folder.write("new.csv", prices(2, 101));
    let miss = |row: &Value| (number(&row["prediction"]) - row["y"].as_str().unwrap().parse::<f64>().unwrap()).abs();
    let mut misses: Vec<f64> = folder.json_lines("predict model.json new.csv --keep y").iter().map(miss).collect();
    misses.sort_by(f64::total_cmp);
    assert_mentions(&report(&folder, "new.csv"), &[&format!("{:.3}median miss", misses[50])]);
}

#[test]
fn the_commonest_mistake_comes_first() {
    let folder =
        Sandbox::trained(&numbered("x,y", 90, |row| format!("{},{}", row % 3, ["a", "b", "c"][row % 3])), "--trees 9");
    folder.write("new.csv", "x,y\n1,a\n0,c\n0,c\n0,c\n2,c\n");
    assert_mentions(&report(&folder, "new.csv"), &["Sharec taken for a|3|75.0%|a taken for b|1|100.0%|"]);
}

#[test]
fn levels_are_shown_in_full_or_counted() {
    let level = |number: usize| format!("the district that is numbered {number:02} in the plan of the town");
    let towns = |levels| numbered("place,y", 600, |row| format!("{},{}.5", level(row % levels), row % levels));
    let folder = Sandbox::trained(&towns(24), "--trees 9");
    let page = report(&folder, "data.csv");
    let (_, effects) = page.split_once("The effect of place").unwrap();
    let (effects, _) = effects.split_once("Inside the forest").unwrap();
    let all = folder.ok("effect model.json data.csv --feature place --grid 24");
    for name in (0..24).map(level) {
        assert_mentions(effects, &[&name]);
        assert_mentions(&all, &[&name]);
    }
    assert_mentions(&all, &["[24]"]);
    assert_mentions(&folder.run("effect model.json data.csv --feature place").err, &["20 of the 24 values of place"]);
    assert_mentions(&report(&Sandbox::trained(&towns(50), "--trees 9"), "data.csv"), &["40 of the 50 values of place"]);
}
