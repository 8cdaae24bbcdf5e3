//! Writes a guess as its column writes its values: with their decimals, padding, separators, signs and units.

use std::ops::Range;

use super::Sorted;
use crate::table::{Decimal, numeral};

/// Whether a cell is a whole number with leading zeros.
pub(super) fn is_padded(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// The values of a column of numbers or dates, and how each is written.
pub(super) struct Speller<'a> {
    known: &'a [f64],
    written: Vec<&'a str>,
    sorted: Sorted<'a>,
    decimal: Decimal,
    /// The most decimals that a value needs; `None` if that is as many as a number can hold.
    decimals: Option<usize>,
    /// The fewest decimals that a cell shows.
    least_decimals: usize,
    /// The digits before the mark that cells are padded to.
    width: usize,
    /// Whether the cells are codes, so that nothing lies between two of them.
    are_codes: bool,
}

impl<'a> Speller<'a> {
    /// Some row must have a value.
    pub fn new(known: &'a [f64], written: Vec<&'a str>, decimal: Decimal) -> Self {
        let present = || known.iter().zip(&written).filter(|(value, _)| !value.is_nan());
        let parts = || present().filter_map(|(_, cell)| Some(split(&cell[digits(cell, decimal)?], decimal)));
        let fits = |&decimals: &usize| present().all(|(&value, _)| rounded(value, decimals) == value);
        let (decimals, least_decimals) = ((0..10).find(fits), parts().map(|(_, fraction)| fraction.len()).min());
        let width = parts().map(|(whole, _)| whole).filter(|whole| is_padded(whole)).map(str::len).min();
        let are_codes = decimals == Some(0) && present().any(|(_, cell)| is_padded(cell));
        let (least_decimals, width) = (least_decimals.unwrap_or(0), width.unwrap_or(0));
        Self { known, written, sorted: Sorted::new(known), decimal, decimals, least_decimals, width, are_codes }
    }

    /// The cell whose value is nearest to `guess`.
    pub fn nearest(&self, guess: f64) -> String {
        self.written[self.sorted.nearest(guess)].to_owned()
    }

    /// A number with no more decimals than the column has, so counts stay whole.
    pub fn number(&self, guess: f64) -> String {
        let guess = self.decimals.map_or(guess, |decimals| rounded(guess, decimals));
        // The neighbour further from zero has the guess's sign, and every separator that it needs.
        let pattern = self.sorted.around(guess)[usize::from(guess >= 0.0)];
        let (cell, value) = (self.written[pattern], self.known[pattern]);
        let plain = || self.decimal.spell(guess);
        match digits(cell, self.decimal) {
            _ if value == guess || self.are_codes => self.nearest(guess),
            Some(place) if numeral::parse(&cell[place.clone()], self.decimal) == Some(value.abs()) => {
                [&cell[..place.start], &self.digits_like(&cell[place.clone()], guess.abs()), &cell[place.end..]]
                    .concat()
            }
            _ if numeral::scientific(cell.replace(',', ".").as_bytes()).is_some() => plain(),
            // A spelling such as a duration's, which only the reader understands.
            _ => self.nearest(guess),
        }
    }

    fn digits_like(&self, pattern: &str, size: f64) -> String {
        let shortest = size.to_string();
        let (whole, fraction) = split(&shortest, Decimal::Point);
        let whole = format!("{whole:0>0$}", self.width);
        let (mut digits, mut backwards) = (whole.chars().rev().peekable(), Vec::new());
        for sign in split(pattern, self.decimal).0.chars().rev() {
            if sign.is_ascii_digit() {
                backwards.extend(digits.next());
            } else if digits.peek().is_some() {
                backwards.push(sign);
            }
        }
        let mut text: String = backwards.into_iter().chain(digits).collect::<Vec<_>>().into_iter().rev().collect();
        if !fraction.is_empty() || self.least_decimals > 0 {
            text.push(char::from(self.decimal.mark()));
            text += &format!("{fraction:0<0$}", self.least_decimals);
        }
        text
    }
}

fn rounded(value: f64, decimals: usize) -> f64 {
    let unit = f64::from(10_u32.pow(decimals as u32));
    (value * unit).round() / unit + 0.0
}

/// Where the first run of digits lies in a cell, with the marks among them.
fn digits(cell: &str, decimal: Decimal) -> Option<Range<usize>> {
    let first = cell.find(|c: char| c.is_ascii_digit())?;
    let is_mark = |c: char| matches!(c, '.' | ',' | '\'' | '’') || c.is_whitespace();
    let run = cell[first..].split(|c: char| !c.is_ascii_digit() && !is_mark(c)).next()?.trim_end_matches(is_mark);
    Some(first - usize::from(cell.as_bytes()[..first].ends_with(&[decimal.mark()]))..first + run.len())
}

/// The whole part and the fraction.
fn split(number: &str, decimal: Decimal) -> (&str, &str) {
    number.split_once(char::from(decimal.mark())).unwrap_or((number, ""))
}
