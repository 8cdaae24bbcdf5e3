//! Settles the type of a column from all of its cells.
//!
//! A column of numbers or dates never becomes text over a few stray cells: those are an error.

use rayon::prelude::*;

use super::numeral::{self, is_missing};
use super::{Cells, DateOrder, Dates, Decimal, Misfit, Numbers, Problem, Texts, is_date};

/// Stray cells are rare below one in this many.
const RARE: usize = 20;
/// The most steps of a scale such as 1, 2, 3, 4+. A column with more distinct numbers has many.
const SCALE_STEPS: usize = 12;

/// A column with its type.
#[derive(Clone, Debug)]
pub enum Typed {
    /// Nothing but missing values.
    Empty,
    /// Numbers.
    Numbers(Numbers),
    /// Dates, or times of day.
    Dates(Dates),
    /// Anything else.
    Texts {
        /// The cells.
        texts: Texts,
        /// Where most cells are numbers, with or without a unit, the first that is no plain number.
        number_like: Option<String>,
    },
}

/// The types of a table's columns. A column of dates that fit either order follows the others, if those agree.
pub fn infer_all(columns: &[&Cells]) -> Vec<Result<Typed, Misfit>> {
    let mut types: Vec<_> = columns.par_iter().map(|cells| infer(cells, None)).collect();
    let mut orders =
        types.iter().filter_map(|typed| if let Ok(Typed::Dates(dates)) = typed { dates.order() } else { None });
    let agreed = orders.next().filter(|&first| orders.all(|order| order == first));
    for (typed, cells) in types.iter_mut().zip(columns) {
        if agreed.is_some() && matches!(typed, Err(Misfit { problem: Problem::AmbiguousDate, .. })) {
            *typed = infer(cells, agreed);
        }
    }
    types
}

/// The type of a column. Dates that fit either order are read in `fallback_order`, and are an error without one.
pub fn infer(cells: &Cells, fallback_order: Option<DateOrder>) -> Result<Typed, Misfit> {
    let texts = match cells {
        Cells::Numbers(numbers) if numbers.is_all_missing() => return Ok(Typed::Empty),
        Cells::Numbers(numbers) => return Ok(Typed::Numbers(numbers.clone())),
        Cells::Texts(texts) => texts,
    };
    let (levels, counts) = (texts.levels(), texts.counts());
    let present = || (0..levels.len()).filter(|&level| !is_missing(&levels[level]));
    let cells_of = |levels: &mut dyn Iterator<Item = usize>| levels.map(|level| counts[level]).sum::<usize>();
    let cells = cells_of(&mut present());
    if cells == 0 {
        return Ok(Typed::Empty);
    }

    let numerals = Numerals::of(texts);
    let stray_cells = cells_of(&mut numerals.strays.iter().copied());
    let (spellings, distinct) = (numerals.strays.len(), present().count() - numerals.strays.len());
    let rare = stray_cells * RARE < cells;
    let is_wrong = (rare || few_among_many(spellings, distinct, cells - stray_cells)) && !numerals.is_scale(distinct);
    if is_wrong || numerals.strays_fit_other_mark() {
        return numerals.into_numbers().map(Typed::Numbers);
    }

    // Trying every format on every level of free text would be slow, so a few levels go first.
    let trial: Vec<bool> = present().take(40).map(|level| is_date(&levels[level])).collect();
    if 2 * trial.iter().filter(|&&is_date| is_date).count() >= trial.len() {
        let stray_dates = |read: &Result<Dates, Misfit>| match read {
            Err(Misfit { problem: Problem::NotDate { cells, spellings }, .. }) => (*cells, *spellings),
            _ => (0, 0),
        };
        let mut read = Dates::read(texts, fallback_order);
        if stray_dates(&read).0 > 0 {
            read = std::cmp::min_by_key(read, Dates::read_times(texts), stray_dates);
        }
        let (stray_cells, spellings) = stray_dates(&read);
        if stray_cells * RARE < cells || few_among_many(spellings, present().count() - spellings, cells - stray_cells) {
            return read.map(Typed::Dates);
        }
    }

    let measures = cells_of(&mut numerals.strays.iter().copied().filter(|&level| is_measure(&levels[level])));
    let example = numerals.stray_texts().next().map(String::from);
    let number_like = example.filter(|_| 2 * (cells - stray_cells + measures) >= cells);
    Ok(Typed::Texts { texts: texts.clone(), number_like })
}

/// Whether a few stray spellings lie among many distinct numbers. In a short column, numbers that hardly repeat
/// count as many.
fn few_among_many(spellings: usize, distinct: usize, number_cells: usize) -> bool {
    let most_spellings = if distinct > SCALE_STEPS {
        (distinct / 10).clamp(5, 20)
    } else if 2 * distinct > number_cells {
        distinct / 4
    } else {
        0
    };
    spellings <= most_spellings
}

/// Whether a text is a number and a unit, like `12 kg`.
fn is_measure(text: &str) -> bool {
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || matches!(c, '°' | '/'));
    numeral::is_number(number)
}

/// The levels of a column, read as numbers.
pub(super) struct Numerals<'a> {
    texts: &'a Texts,
    /// `None` where nothing settles it.
    decimal: Option<Decimal>,
    /// By level; NaN for the missing and the strays.
    values: Vec<f64>,
    /// The levels that are neither numbers nor missing.
    strays: Vec<usize>,
}

impl<'a> Numerals<'a> {
    pub fn of(texts: &'a Texts) -> Self {
        let levels = texts.levels();
        let decimal = texts.conventions.decimal.or_else(|| Decimal::shown_by(levels.iter()));
        let value = |level| numeral::parse(level, decimal.unwrap_or(Decimal::Point)).unwrap_or(f64::NAN);
        let values: Vec<f64> = levels.iter().map(value).collect();
        let strays = (0..levels.len()).filter(|&level| values[level].is_nan() && !is_missing(&levels[level])).collect();
        Self { texts, decimal, values, strays }
    }

    fn stray_texts(&self) -> impl Iterator<Item = &str> {
        self.strays.iter().map(|&level| &self.texts.levels()[level])
    }

    /// Whether the column is a few whole numbers with an open end, like `4+` or `>10`.
    fn is_scale(&self, distinct: usize) -> bool {
        let is_open_end = |text: &str| {
            text.trim_start_matches(['<', '>', '=', '≤', '≥']).trim_end_matches('+').parse::<u32>().is_ok()
        };
        distinct <= SCALE_STEPS
            && self.values.iter().all(|value| value.is_nan() || value.fract() == 0.0)
            && self.stray_texts().all(is_open_end)
    }

    /// Also true where there are no strays.
    fn strays_fit_other_mark(&self) -> bool {
        self.stray_texts().all(numeral::is_number)
    }

    pub fn into_numbers(self) -> Result<Numbers, Misfit> {
        let levels = self.texts.levels();
        if let Some(&first) = self.strays.first() {
            let counts = self.texts.counts();
            let cells = self.strays.iter().map(|&level| counts[level]).sum();
            let problem =
                if numeral::is_number(&levels[first]) { Problem::OtherDecimal } else { Problem::NotNumber { cells } };
            return Err(Misfit::at(self.texts, first, problem));
        }
        if self.decimal.is_none()
            && let Some(level) = levels.iter().position(|level| level.contains(','))
        {
            return Err(Misfit::at(self.texts, level, Problem::AmbiguousDecimal));
        }
        Ok(self.texts.map(&self.values))
    }
}
