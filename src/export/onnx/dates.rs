//! The parts of a date, from its seconds since 1970 began. Every step is exact in doubles, and passes NaN on.
//!
//! The calendar is Neri and Schneider's ("Euclidean affine functions and their application to calendar algorithms",
//! 2023). Its years start on 1 March, so that a leap day comes last.

use super::graph::Builder;
use super::proto::Tensor;
use crate::table::DatePart;

/// From 1 March of the year 0 to 1 January 1970.
const DAYS_BEFORE_1970: f64 = 719_468.0;
const DAYS_IN_400_YEARS: f64 = 146_097.0;
const DAYS_IN_4_YEARS: f64 = 1461.0;
/// From March on, every five months have so many days.
const DAYS_IN_5_MONTHS: f64 = 153.0;

/// Adds the steps that give one part of `seconds`.
pub fn part(builder: &mut Builder, seconds: &str, part: DatePart, time_only: bool) -> String {
    let mut sums = Sums(builder);
    match part {
        DatePart::Time => seconds.to_owned(),
        // A time without a date may be 24:00.
        DatePart::Hour if time_only => sums.with("Div", seconds, 3600.0),
        DatePart::Hour => {
            let of_day = sums.remainder(seconds, 86_400.0);
            sums.with("Div", &of_day, 3600.0)
        }
        DatePart::Weekday => {
            // The first day was a Thursday.
            let days = sums.quotient(seconds, 86_400.0);
            sums.counted_from_one(&days, 3.0, 7.0)
        }
        DatePart::Month => {
            let fifths = sums.fifths_of_days(seconds);
            let since_march = sums.quotient(&fifths, DAYS_IN_5_MONTHS);
            sums.counted_from_one(&since_march, 2.0, 12.0)
        }
        DatePart::Day => {
            let fifths = sums.fifths_of_days(seconds);
            let of_month = sums.remainder(&fifths, DAYS_IN_5_MONTHS);
            let days = sums.quotient(&of_month, 5.0);
            sums.with("Add", &days, 1.0)
        }
    }
}

struct Sums<'a>(&'a mut Builder);

impl Sums<'_> {
    fn with(&mut self, operator: &str, value: &str, constant: f64) -> String {
        self.0.with(operator, value, Tensor::doubles(&[constant]), Vec::new())
    }

    fn affine(&mut self, value: &str, times: f64, plus: f64) -> String {
        let product = self.with("Mul", value, times);
        self.with("Add", &product, plus)
    }

    fn quotient(&mut self, value: &str, divisor: f64) -> String {
        let exact = self.with("Div", value, divisor);
        self.0.apply("Floor", &[exact], Vec::new())
    }

    /// Unlike that of the operator `Mod`, it is never negative.
    fn remainder(&mut self, value: &str, divisor: f64) -> String {
        let quotient = self.quotient(value, divisor);
        let whole = self.with("Mul", &quotient, divisor);
        self.0.apply("Sub", &[value, &whole], Vec::new())
    }

    /// The place in a cycle, from 1.
    fn counted_from_one(&mut self, value: &str, offset: f64, cycle: f64) -> String {
        let shifted = self.with("Add", value, offset);
        let place = self.remainder(&shifted, cycle);
        self.with("Add", &place, 1.0)
    }

    /// Five times the days since 1 March, plus two.
    fn fifths_of_days(&mut self, seconds: &str) -> String {
        let days = self.quotient(seconds, 86_400.0);
        let mut days = self.with("Add", &days, DAYS_BEFORE_1970);
        // First the day of the century, then that of the year.
        for cycle in [DAYS_IN_400_YEARS, DAYS_IN_4_YEARS] {
            let quarters = self.affine(&days, 4.0, 3.0);
            let of_cycle = self.remainder(&quarters, cycle);
            days = self.quotient(&of_cycle, 4.0);
        }
        self.affine(&days, 5.0, 2.0)
    }
}
