//! Divides rows by one column, so that each part can be scored alone.

use super::levels;
use super::matcher::Matcher;
use crate::table::{Case, Cells, DatePart, Texts, Typed, infer};

const QUARTERS: usize = 4;

/// Rows by their level, or by the quarter of a number or a date that they fall in.
#[derive(Clone, Debug, PartialEq)]
pub struct Segments {
    /// Each segment's name. The last is `None`, for the rows without a value.
    pub names: Vec<Option<String>>,
    /// Each row's segment.
    pub of_row: Vec<usize>,
}

impl Segments {
    /// Divides by levels if the cells are text or are said to be `categorical`, and otherwise into quarters.
    pub fn new(cells: &Cells, categorical: bool, case: Case) -> Self {
        let texts = cells.to_texts();
        match infer(cells, None) {
            _ if categorical => Self::of_levels(&texts, case),
            Ok(Typed::Numbers(numbers) | Typed::Measures { numbers, .. }) => {
                Self::of_quarters(&numbers.to_vec(), &texts)
            }
            Ok(Typed::Dates(dates)) => Self::of_quarters(&dates.part(DatePart::Time).to_vec(), &texts),
            _ => Self::of_levels(&texts, case),
        }
    }

    fn of_levels(texts: &Texts, case: Case) -> Self {
        let names = levels::of_category(texts, case).names;
        let codes = Matcher::new(&names, case).match_all(texts).0.to_vec();
        let of_row = codes.into_iter().map(|code| if code.is_nan() { names.len() } else { code as usize }).collect();
        Self { names: names.into_iter().map(Some).chain([None]).collect(), of_row }
    }

    /// Equal values stay together, and a column with no more values than quarters gets a segment for each.
    fn of_quarters(values: &[f64], texts: &Texts) -> Self {
        let mut rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let ties = || rows.chunk_by(|&a, &b| values[a] == values[b]);
        let (is_few, mut earlier) = (ties().count() <= QUARTERS, 0);
        let place = |(index, tie): (usize, &[usize])| {
            earlier += tie.len();
            let quarter = QUARTERS * (2 * earlier - tie.len()) / (2 * rows.len());
            (if is_few { index } else { quarter }, earlier - tie.len()..earlier)
        };
        let places: Vec<_> = ties().enumerate().map(place).collect();
        let parts: Vec<_> = places.chunk_by(|a, b| a.0 == b.0).collect();
        let (mut names, mut of_row) = (Vec::new(), vec![parts.len(); values.len()]);
        for part in parts {
            let (first, last) = (&part[0].1, &part[part.len() - 1].1);
            rows[first.start..last.end].iter().for_each(|&row| of_row[row] = names.len());
            let [from, to] = [first, last].map(|tie| texts.get(rows[tie.start]).unwrap_or_default());
            names.push(Some(if part.len() == 1 { from.to_owned() } else { format!("{from} to {to}") }));
        }
        names.push(None);
        Self { names, of_row }
    }
}
