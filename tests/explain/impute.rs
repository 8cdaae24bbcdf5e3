//! Filled cells are close to the truth, and look like their neighbours.

use crate::generated::random;
use crate::support::*;

#[test]
fn impute_fills_blanks_in_the_files_own_dialect_and_touches_nothing_else() {
    let row = |row: usize, blanks: bool| {
        let cells = [["007", "08"], ["1,50", "2,25"], ["  east", "west"], ["31/01/2024", "28/02/2024"]]
            .map(|pair| pair[row % 2]);
        let cell = |(column, cell): (usize, &'static str)| {
            if blanks && row == 10 + 2 * column + 1 { ["NA", "", "", ""][column] } else { cell }
        };
        format!("r{row};{}", cells.into_iter().enumerate().map(cell).collect::<Vec<_>>().join(";"))
    };
    let [gappy, whole] =
        [true, false].map(|blanks| numbered("name;code;size;side;when", 60, |index| row(index, blanks)));
    let folder = Sandbox::with(&gappy);
    assert_eq!(folder.ok("impute data.csv"), whole);
    assert_mentions(&folder.ok("impute data.csv --ignore size"), &["r13;08;;west"]);
    folder.fails("impute data.csv --ignore code,size,side", 1, "at least two columns");
    folder.fails("impute data.csv --ignore sise", 1, "`size`");
}

#[test]
fn a_missing_time_of_day_becomes_one_that_occurs() {
    let row = |row: usize| {
        format!("{},{}", row % 2, if row == 6 { "" } else { ["08:00", "17:30", "09:00", "18:00"][row % 4] })
    };
    let filled = Sandbox::with(&numbered("late,at", 40, row)).ok("impute data.csv");
    assert!(matches!(filled.lines().nth(7), Some("0,08:00" | "0,09:00")), "{filled}");
}

#[test]
fn impute_beats_the_median_where_columns_follow_each_other() {
    let mut random = random(9);
    let truth: Vec<[f64; 3]> = (0..400).map(|_| random.unit()).map(|x| [x, x * x, (3.0 * x).cos()]).collect();
    let cell =
        |row: usize, column: usize| if row % 10 == column { String::new() } else { truth[row][column].to_string() };
    let folder = Sandbox::with(&numbered("a,b,c", 400, |row| [0, 1, 2].map(|column| cell(row, column)).join(",")));
    let filled = folder.ok("impute data.csv --trees 20");
    let cells = filled.lines().skip(1).flat_map(|line| line.split(',')).map(|cell| cell.parse::<f64>().unwrap());
    let worst = cells.zip(truth.as_flattened()).map(|(cell, truth)| (cell - truth).abs()).fold(0.0, f64::max);
    assert!(worst > 0.0 && worst < 0.1, "{worst}");
}

/// The RMSE of `rf impute` over the cells of `truth` that it is not shown.
fn error_of_fills(truth: &[Vec<f64>], is_blank: impl Fn(usize, usize) -> bool) -> f64 {
    let width = truth[0].len();
    let line = |cell: &dyn Fn(usize) -> String| (0..width).map(cell).collect::<Vec<_>>().join(",");
    let row = |row| line(&|column| if is_blank(row, column) { String::new() } else { truth[row][column].to_string() });
    let table = numbered(&line(&|column| format!("c{column}")), truth.len(), row);
    let filled = Sandbox::with(&table).ok("impute data.csv --trees 20");
    let cells = filled.lines().skip(1).flat_map(|line| line.split(',')).zip(truth.concat()).enumerate();
    let blanks = cells.filter(|(index, _)| is_blank(index / width, index % width));
    let squares: Vec<f64> = blanks.map(|(_, (cell, truth))| (cell.parse::<f64>().unwrap() - truth).powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

#[test]
fn columns_that_go_blank_together_are_learned_from_those_that_stay() {
    // The answers say more of each other than the first column does, and are more than one forest takes.
    let mut random = random(2);
    let row = |_| {
        let (screen, mood) = (random.unit(), 0.3 * random.unit());
        [screen].into_iter().chain((0..20).map(|_| screen + mood + 0.02 * random.unit())).collect()
    };
    let truth: Vec<Vec<f64>> = (0..300).map(row).collect();
    // The mood leaves an error of 0.087 that nothing can remove, and the mean has 0.30.
    let error = error_of_fills(&truth, |row, column| column > 0 && (row % 3 == 0 || (row + column) % 17 == 0));
    assert!(error < 0.12, "{error}");
}

#[test]
fn in_a_wide_table_a_column_finds_the_one_that_it_curves_with() {
    let mut random = random(4);
    let row = |_| {
        let noise: Vec<f64> = (0..80).map(|_| 2.0 * random.unit() - 1.0).collect();
        [&[noise[60] * noise[60]], &noise[..]].concat()
    };
    let truth: Vec<Vec<f64>> = (0..300).map(row).collect();
    // The mean has 0.30.
    let error = error_of_fills(&truth, |row, column| column == 0 && row % 5 == 0);
    assert!(error < 0.12, "{error}");
}

#[test]
fn fills_are_written_as_their_column_is() {
    let styles: [fn(usize) -> String; 8] = [
        |n| format!("{n}%"),
        |n| format!("{n} min"),
        |n| format!("${},{:03}.{}0", n / 100 + 1, n * 10 % 1000, n % 10),
        |n| format!("({n}.50)"),
        |n| format!("-{n}.{}00", n % 10),
        |n| format!("{:04}.{}", n, n % 10),
        |n| format!("{:06}", n * 7),
        |n| format!("{n}:{:02}:00", n % 60),
    ];
    let shape = |cell: &str| cell.replace(|c: char| c.is_ascii_digit(), "0");
    for (index, style) in styles.into_iter().enumerate() {
        let cell = |row: usize| style(100 + row * 37 % 200 * 4);
        let row = |row: usize| format!("{}\t{}", row * 37 % 200, if row % 9 == 4 { String::new() } else { cell(row) });
        let filled = Sandbox::with(&numbered("x\tv", 200, row)).ok("impute data.csv --use x,v");
        let cells: Vec<&str> = filled.lines().skip(1).map(|line| line.split_once('\t').unwrap().1).collect();
        let is_new = |fill: &&str| !(0..200).any(|row| row % 9 != 4 && cell(row) == *fill);
        assert!(cells.iter().all(|fill| shape(fill) == shape(&cell(0))), "{cells:?}");
        // Codes and durations are taken from other rows.
        assert_eq!(cells.iter().any(is_new), index < 6, "{cells:?}");
    }
}

#[test]
fn a_code_is_filled_with_the_likeliest_and_not_with_the_mean() {
    let code = |row: usize| if row % 2 == 1 { "002002" } else { ["001001", "001001", "003003"][row % 3] };
    let row = |row: usize| format!("{},{}", row % 2, if row == 8 { "NA" } else { code(row) });
    let filled = Sandbox::with(&numbered("side,genotype", 90, row)).ok("impute data.csv");
    assert_eq!(filled.lines().nth(9), Some("0,001001"));
}

#[test]
fn na_in_text_is_a_blank_where_the_numbers_use_it_so() {
    let table = |blank: &'static str| {
        let row = |row: usize| {
            let size = if row == 3 { blank } else { ["1.5 kg", "7.5 kg"][row % 2] };
            format!("{size},{},{}", row % 2, if row == 6 { "NA" } else { ["low", "high"][row % 2] })
        };
        Sandbox::with(&numbered("size,side,kind", 40, row)).run("impute data.csv")
    };
    assert_eq!(table("NA").out.lines().nth(7), Some("1.5 kg,0,low"));
    let kept = table("");
    assert_eq!(kept.out.lines().nth(7), Some("1.5 kg,0,NA"));
    assert_mentions(&kept.err, &["`NA` in `kind`", "--na", "kind=NA"]);
}
