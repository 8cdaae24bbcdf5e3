//! Scores agree with their definitions, and with figures from scikit-learn.

use proptest::prelude::*;
use rforest::internals::dataset::Output;
use rforest::internals::forest::Predictions;
use rforest::internals::metrics::{ClassScores, Confusion, NumberScores, Outcomes};

use crate::generated::*;

fn class_scores(values: Vec<f64>, classes: usize, actual: &[f64]) -> ClassScores {
    ClassScores::new(&outcomes(Predictions { values, ..Predictions::empty(Output::Classes(classes)) }, actual), classes)
}

fn number_scores(predicted: &[f64], actual: &[f64]) -> NumberScores {
    NumberScores::new(&outcomes(
        Predictions { values: predicted.to_vec(), ..Predictions::empty(Output::Number) },
        actual,
    ))
}

fn matrix(confusion: &Confusion) -> Vec<Vec<u64>> {
    (0..confusion.classes)
        .map(|actual| confusion.row(actual).into_iter().map(|rows| rows.rounded()).collect())
        .collect()
}

fn assert_close(found: impl Into<Option<f64>>, expected: f64) {
    let found = found.into().unwrap();
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn class_scores_match_scikit_learn() {
    let rows = [
        [0.7, 0.2, 0.1],
        [0.1, 0.6, 0.3],
        [0.2, 0.5, 0.3],
        [0.4, 0.1, 0.5],
        [0.0, 0.1, 0.9],
        [0.7, 0.2, 0.1],
        [0.5, 0.5, 0.0],
    ];
    let scores = class_scores(rows.concat(), 3, &[0.0, 1.0, 2.0, 0.0, 2.0, 1.0, 0.0]);
    assert_eq!(matrix(&scores.confusion), [[2, 0, 1], [1, 1, 0], [0, 1, 1]]);
    assert_close(scores.confusion.kappa(), 0.34375);
    assert_close(scores.confusion.balanced_accuracy(), 0.555555555556);
    assert_close(scores.log_loss, 0.770815673222);
    assert_close(scores.brier, 0.494285714286);
    assert_close(scores.roc_auc(None), 0.797222222222);
    assert_close(scores.average_precision(None), 0.696296296296);
    assert_close(scores.confusion.accuracy_interval()[0], 0.250458364528);
    assert_close(scores.confusion.accuracy_interval()[1], 0.841780144749);
    let first = scores.confusion.per_class()[0];
    assert_eq!(
        [first.precision, first.recall, first.specificity, first.f1],
        [2.0 / 3.0, 2.0 / 3.0, 0.75, 2.0 / 3.0].map(Some)
    );
}

#[test]
fn number_scores_match_their_definitions_at_any_scale() {
    for unit in [1.0, 1e-200, 1e130] {
        let scaled = |values: [f64; 4]| values.map(|value| value * unit);
        let scores = number_scores(&scaled([2.0, 2.0, 5.0, 4.0]), &scaled([1.0, 2.0, 3.0, 6.0]));
        assert_close(scores.rmse / unit, 1.5);
        assert_close(scores.mae / unit, 1.25);
        assert_close(scores.r2, 1.0 - 9.0 / 14.0);
    }
}

#[test]
fn undefined_figures_are_none() {
    assert_eq!(number_scores(&[0.1; 3], &[0.1; 3]).r2, None);
    let one_class = class_scores(vec![0.9, 0.1, 0.8, 0.2], 2, &[0.0, 0.0]);
    assert_eq!(
        [one_class.roc_auc(Some(1)), one_class.average_precision(Some(1)), one_class.confusion.kappa()],
        [None; 3]
    );
    assert_eq!(one_class.confusion.per_class()[1].precision, None);
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn a_whole_weight_scores_as_so_many_copies(seed: u64, has_classes: bool) {
        let (mut random, output) = (random(seed), if has_classes { Output::Classes(3) } else { Output::Number });
        let rows: Vec<([f64; 3], f64, usize)> = (0..30).map(|row| {
            let first = random.below(3) as f64 / 4.0;
            ([first, 0.4 * (1.0 - first), 0.6 * (1.0 - first)], f64::from(row % 3), 1 + random.below(4))
        }).collect();
        let figures = |rows: Vec<([f64; 3], f64, usize)>| {
            let values = rows.iter().flat_map(|row| &row.0[..output.width()]).copied().collect();
            let plain = outcomes(Predictions { values, ..Predictions::empty(output) }, &column(rows.len(), |row| rows[row].1));
            let weighted = Outcomes { weights: column(rows.len(), |row| rows[row].2 as f64), ..plain };
            if !has_classes {
                let scores = NumberScores::new(&weighted);
                return vec![scores.rmse, scores.mae, scores.baseline_rmse];
            }
            let scores = ClassScores::new(&weighted, 3);
            let others = [scores.roc_auc(None), scores.average_precision(None), scores.confusion.kappa()];
            [scores.brier, scores.log_loss, scores.confusion.error()].into_iter().chain(others.into_iter().flatten()).collect()
        };
        let copies = rows.iter().flat_map(|&(values, actual, times)| vec![(values, actual, 1); times]).collect();
        figures(copies).into_iter().zip(figures(rows)).for_each(|(copied, weighted)| assert_close(weighted, copied));
    }

    #[test]
    fn auc_counts_pairs_and_the_histogram_counts_rows(seed: u64, step in 0..=1000u32) {
        let mut random = random(seed);
        let p = column(60, |_| random.below(21) as f64 / 20.0);
        let actual = column(60, |row| f64::from(row == 0 || row > 1 && random.unit() < p[row]));
        let scores = class_scores(p.iter().flat_map(|&p| [1.0 - p, p]).collect(), 2, &actual);

        let of_class = |class: f64| p.iter().zip(&actual).filter(move |(_, actual)| **actual == class).map(|(p, _)| *p);
        let wins = of_class(1.0).flat_map(|own| of_class(0.0).map(move |other| f64::from(own > other) + f64::from(own == other) / 2.0));
        assert_close(scores.roc_auc(Some(1)), rforest::internals::metrics::mean(wins));

        for threshold in [f64::from(step) / 1000.0, p[5]] {
            let flagged = [0.0, 1.0].map(|class| of_class(class).filter(|&p| p >= threshold).count() as u64);
            let matrix = matrix(&scores.histograms[1].confusion_at(1, threshold));
            prop_assert_eq!([matrix[0][1], matrix[1][1]], flagged);
        }
    }
}
