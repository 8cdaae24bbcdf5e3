//! Every mistake gets a plain message and the right exit status, and costs the user nothing.

use crate::sandbox::*;

const PENGUINS: &str = "train data/penguins.csv --target species";

#[test]
fn bad_data_is_status_1_and_the_earlier_model_survives() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{PENGUINS} --trees 3"));
    let earlier = sandbox.read("model.json");
    sandbox.write("empty.csv", "");
    sandbox.write("header.csv", "x,y\n");
    sandbox.write("ragged.csv", repeated("x,z,y", &[("1,2,a", 9), ("1,b", 1), ("3,4,b", 9)]));
    sandbox.write("one.csv", repeated("x,y", &[("1,a", 5), ("2,a", 5)]));
    sandbox.write("dirty.csv", repeated("x,y", &[("1,a", 20), ("2,b", 20), ("3kg,b", 1)]));
    sandbox.write(
        "dates.csv",
        numbered(
            "day,y",
            56,
            |row| if row % 8 == 0 { "pending,a".into() } else { format!("2021-03-{:02},b", 1 + row / 2) },
        ),
    );
    sandbox.write("negative.csv", repeated("x,y", &[("1,-1.5", 5), ("2,3", 5)]));
    for (line, words) in [
        ("nowhere.csv --target y", "nowhere.csv"),
        ("data/penguins.csv --target speceis", "`species`"),
        ("empty.csv --target y", "empty.csv"),
        ("header.csv --target y", "header.csv"),
        ("ragged.csv --target y", "line 11"),
        ("one.csv --target y", "`a`"),
        ("dirty.csv --target y", "line 42"),
        ("negative.csv --target y --criterion poisson", "-1.5"),
        ("data/penguins.csv --target species -o no/folder.json", "no folder"),
        ("data/penguins.csv --target species -o data", "folder"),
        ("data/penguins.csv --target species -o new/", "folder"),
        ("dates.csv --target y", "--na day=pending"),
    ] {
        sandbox.fails(&format!("train {line}"), 1, words);
    }
    sandbox.fails(&format!("{PENGUINS} --oob model.previous.json"), 2, "same place");
    assert_eq!(sandbox.read("model.json"), earlier);
    assert!(!sandbox.path("model.previous.json").exists());
}

#[test]
fn bad_flags_are_status_2_and_name_the_flag() {
    let sandbox = Sandbox::new();
    for (flags, words) in [
        ("--trees 0", "--trees"),
        ("--trees many", "auto"),
        ("--trees -5", "--trees"),
        ("--tress 5", "--trees"),
        ("--max-features 0", "at least 1"),
        ("--max-features 8", "only 7"),
        ("--max-features 1.5", "fraction"),
        ("--max-features nan", "fraction"),
        ("--criterion best", "friedman_mse"),
        ("--criterion mse --task classification", "is for regression"),
        ("--min-split 1", "--min-split"),
        ("--min-leaf 0", "--min-leaf"),
        ("--max-leaves 1", "--max-leaves"),
        ("--min-gain -1", "--min-gain"),
        ("--sample-fraction 0", "--sample-fraction"),
        ("--sampling subsample --sample-fraction 2", "without replacement"),
        ("--sampling none --sample-fraction 0.5", "every row"),
        ("--sampling none --oob oob.csv", "--oob"),
        ("--sampling none --balance", "cannot be combined"),
        ("--no-oob --calibrate", "cannot be combined"),
        ("--no-oob --trees auto", "cannot be combined"),
        ("--balance --group island", "cannot be combined"),
        ("--balance --class-weight balanced", "choose one"),
        ("--class-weight Gento=2", "`Gentoo`"),
        ("--class-weight Gentoo", "fraud=20"),
        ("--aggregate median", "for regression"),
        ("--quantile-forest", "for regression"),
        ("--class-weight Gentoo=0,Adelie=0", "fewer than two classes"),
        ("--class-weight Gentoo=2,gentoo=3", "twice"),
        ("data/../data/penguins.csv", "given twice"),
        ("-o data/machines.csv", "is a table"),
        ("-o model.json.gz", "does not write"),
        ("--holdout 20", "between 0 and 1"),
        ("--threads 0", "all cores"),
        ("--oob model.json", "same place"),
    ] {
        sandbox.fails(&format!("{PENGUINS} {flags}"), 2, words);
    }
    assert!(!sandbox.path("model.json").exists());
}

#[test]
fn a_model_says_what_it_cannot_answer() {
    let sandbox = Sandbox::new();
    sandbox.fails("eval", 1, "rf train");
    sandbox.ok(&format!("{PENGUINS} --trees 5 -o classes.json"));
    sandbox.ok("train data/penguins.csv --target body_mass_g --trees 5 --no-oob -o numbers.json");
    for (model, flags, words) in [
        ("classes", "--threshold 0.3", "two classes"),
        ("classes", "--quantiles 0.5", "--proba"),
        ("classes", "--interval 90", "such as 0.9"),
        ("numbers", "--proba", "--interval"),
        ("numbers", "--interval 0.9", "--no-oob"),
        ("numbers", "--quantiles 0.5", "--quantile-forest"),
    ] {
        sandbox.fails(&format!("predict {model}.json data/penguins.csv {flags}"), 2, words);
    }
    sandbox.fails("predict data/penguins.csv classes.json", 1, "comes before");
}
