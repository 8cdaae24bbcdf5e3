//! A column of dates or times, all read in one style that the whole column settles.

use rayon::prelude::*;

use super::date::{Moment, Parser, Style};
use super::numeral::is_missing;
use super::{DateOrder, DatePart, Misfit, Numbers, Problem, Texts};

/// A column of dates, or of times of day.
#[derive(Clone, Debug)]
pub struct Dates {
    texts: Texts,
    /// By level.
    moments: Vec<Option<Moment>>,
    order: Option<DateOrder>,
    time_only: bool,
}

impl Dates {
    /// Reads dates. Where neither the cells nor their conventions settle the order, `fallback` does.
    pub fn read(texts: &Texts, fallback: Option<DateOrder>) -> Result<Self, Misfit> {
        let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst];
        let by_day = Self::in_style(texts, Style::Calendar(day_first));
        let starts_with_year = |level: &str| level.bytes().take_while(u8::is_ascii_digit).count() == 4;
        if texts.levels().iter().all(|level| starts_with_year(level) || is_missing(level)) {
            return Self { order: None, ..by_day }.checked();
        }
        let by_month = Self::in_style(texts, Style::Calendar(month_first));
        let differs = |level: &usize| by_day.moments[*level] != by_month.moments[*level];
        let all_differing = Vec::from_iter((0..texts.levels().len()).filter(differs));
        let Some(&differing) = all_differing.first() else {
            return Self { order: None, ..by_day }.checked();
        };
        let (day_strays, month_strays) = (by_day.strays().count(), by_month.strays().count());
        let shown =
            (day_strays != month_strays).then_some(if day_strays < month_strays { day_first } else { month_first });
        // Nobody writes month.day.year.
        let dotted = texts.levels()[differing].bytes().take(3).any(|byte| byte == b'.').then_some(day_first);
        let (chosen, other) = match texts.conventions.date_order.or(shown).or(fallback).or(dotted) {
            Some(DateOrder::MonthFirst) => (by_month, by_day),
            None if day_strays == 0 => return Err(Misfit::at(texts, all_differing, Problem::AmbiguousDate)),
            _ => (by_day, by_month),
        };
        if chosen.strays().all(|level| other.moments[level].is_some()) && chosen.strays().next().is_some() {
            return Err(Misfit::at(texts, chosen.strays().collect(), Problem::OtherDateOrder));
        }
        chosen.checked()
    }

    /// Reads times of day.
    pub fn read_times(texts: &Texts) -> Result<Self, Misfit> {
        Self::in_style(texts, Style::Clock).checked()
    }

    fn in_style(texts: &Texts, style: Style) -> Self {
        let levels = texts.levels();
        let indices = (0..levels.len()).into_par_iter().with_min_len(1024);
        let moments = indices.map_init(|| Parser::new(style), |parser, level| parser.parse(&levels[level])).collect();
        let order = if let Style::Calendar(order) = style { Some(order) } else { None };
        Self { texts: texts.clone(), moments, order, time_only: style == Style::Clock }
    }

    /// The levels that are neither dates nor missing.
    fn strays(&self) -> impl Iterator<Item = usize> {
        (0..self.moments.len())
            .filter(|&level| self.moments[level].is_none() && !is_missing(&self.texts.levels()[level]))
    }

    fn checked(self) -> Result<Self, Misfit> {
        let strays = Vec::from_iter(self.strays());
        if strays.is_empty() {
            return Ok(self);
        }
        let counts = self.texts.counts();
        let problem =
            Problem::NotDate { cells: strays.iter().map(|&level| counts[level]).sum(), spellings: strays.len() };
        Err(Misfit::at(&self.texts, strays, problem))
    }

    /// The order in which day and month were read; `None` where it made no difference.
    pub fn order(&self) -> Option<DateOrder> {
        self.order
    }

    /// Whether these are times of day without a date.
    pub fn time_only(&self) -> bool {
        self.time_only
    }

    /// The parts worth learning from: the order in time, and those parts of the calendar that vary.
    pub fn useful_parts(&self) -> Vec<DatePart> {
        if self.time_only {
            return vec![DatePart::Hour];
        }
        let varies = |part| {
            let mut values = self.moments.iter().flatten().map(|moment| moment.part(part));
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let calendar = [DatePart::Month, DatePart::Day, DatePart::Weekday, DatePart::Hour];
        [DatePart::Time].into_iter().chain(calendar.into_iter().filter(|&part| varies(part))).collect()
    }

    /// One part of every row's date.
    pub fn part(&self, part: DatePart) -> Numbers {
        let is_alone = self.time_only && part == DatePart::Hour;
        let value = |moment: Moment| if is_alone { moment.hours_alone() } else { moment.part(part) };
        let by_level = self.moments.iter().map(|moment| moment.map_or(f64::NAN, value));
        self.texts.map(&by_level.collect::<Vec<_>>())
    }
}
