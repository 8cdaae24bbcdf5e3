//! Settles the type of a column from all of its cells.
//!
//! A column of numbers or dates never becomes text over a few stray cells: those are an error.

use rayon::prelude::*;

use super::numeral::{self, is_missing};
use super::{Cells, DateOrder, Dates, Decimal, Misfit, Numbers, Problem, Strings, Texts, is_date, unit};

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
    /// Numbers that were written with one unit, or durations, whose unit is `s`.
    Measures {
        /// The numbers.
        numbers: Numbers,
        /// The unit, in the singular.
        unit: String,
    },
    /// Dates, or times of day.
    Dates(Dates),
    /// Free text whose words are wanted. It is never inferred.
    Words(Texts),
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

    let numerals = Numerals::of(texts, None);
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
            // Hours that run past 24 are no strays among times of day.
            let durations = || measures(texts, cells, 0).filter(|_| stray_cells > 0);
            return read.map(Typed::Dates).or_else(|misfit| durations().filter(Result::is_ok).unwrap_or(Err(misfit)));
        }
    }
    if let Some(measures) = measures(texts, cells, SCALE_STEPS) {
        return measures;
    }

    let measures = cells_of(&mut numerals.strays.iter().copied().filter(|&level| unit::is_measure(&levels[level])));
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

/// The column as numbers with one unit, if most of its `cells` have that. `few` numbers may as well be codes.
fn measures(texts: &Texts, cells: usize, few: usize) -> Option<Result<Typed, Misfit>> {
    let unit = unit::shared(texts, cells, few)?;
    let (numerals, counts) = (Numerals::of(texts, Some(&unit)), texts.counts());
    let is_bare = |level: &str| numeral::is_number(level) && level != "0";
    if unit::is_multiplier(&unit) && texts.levels().iter().any(is_bare) {
        return None;
    }
    let stray_cells: usize = numerals.strays.iter().map(|&level| counts[level]).sum();
    let has_many = texts.levels().len() - numerals.strays.len() > SCALE_STEPS;
    let is_one_column = stray_cells == 0 || (has_many && stray_cells * RARE < cells);
    is_one_column.then(|| numerals.into_numbers().map(|numbers| Typed::Measures { numbers, unit }))
}

/// The levels of a column, read as numbers.
pub(super) struct Numerals<'a> {
    texts: &'a Texts,
    /// The levels with a comma, where nothing settles the decimal mark.
    doubts: Vec<usize>,
    /// By level; NaN for the missing and the strays.
    values: Vec<f64>,
    /// The levels that are neither numbers nor missing.
    strays: Vec<usize>,
}

impl<'a> Numerals<'a> {
    pub fn of(texts: &'a Texts, unit: Option<&str>) -> Self {
        let levels = texts.levels();
        let bare = unit.map(|unit| {
            let decimal = texts.conventions.decimal.unwrap_or(Decimal::Point);
            levels.iter().map(|level| unit::without(level, unit, decimal)).collect::<Strings>()
        });
        let bare = bare.as_ref().unwrap_or(levels);
        // A column with units shows its mark only here, so it may overrule the file's.
        let shown = || Decimal::shown_by(bare.iter());
        let decimal = unit.and_then(|_| shown()).or(texts.conventions.decimal).or_else(shown);
        let value = |level| numeral::parse(level, decimal.unwrap_or(Decimal::Point)).unwrap_or(f64::NAN);
        let values: Vec<f64> = bare.iter().map(value).collect();
        let strays = (0..levels.len()).filter(|&level| values[level].is_nan() && !is_missing(&levels[level])).collect();
        let doubts = (0..bare.len()).filter(|&level| decimal.is_none() && bare[level].contains(',')).collect();
        Self { texts, doubts, values, strays }
    }

    /// Takes `true` and `false` for 1 and 0, unless the column has other numbers.
    pub fn or_truths(mut self) -> Self {
        let levels = self.texts.levels();
        if self.values.iter().all(|&value| value.is_nan() || value == 0.0 || value == 1.0) {
            let truth = |level: usize| numeral::boolean(&levels[level]).map(f64::from);
            self.strays.retain(|&level| truth(level).inspect(|&value| self.values[level] = value).is_none());
        }
        self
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
            return Err(Misfit::at(self.texts, self.strays, problem));
        }
        if !self.doubts.is_empty() {
            return Err(Misfit::at(self.texts, self.doubts, Problem::AmbiguousDecimal));
        }
        Ok(self.texts.map(&self.values))
    }
}
