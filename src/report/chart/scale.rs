//! An axis: the range that it shows, and round values along it.

use maud::{Markup, html};

use crate::report::Speller;
use crate::report::colours::{MUTED, RULE};
use crate::report::svg::{self, Paragraph, px};
use crate::report::values::number;
use crate::table::DatePart;

const DAY: f64 = 86_400.0;

pub struct Scale {
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
    pub label: Paragraph,
}

impl Scale {
    /// An axis that holds the values, which are shares if `percent`.
    pub fn new(label: &str, values: impl IntoIterator<Item = f64>, percent: bool) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let spell = |tick: f64| match largest {
            _ if percent => number(tick * 100.0) + "%",
            1e6..1e12 if tick != 0.0 => number(tick / 1e6) + "M",
            1e4..1e6 if tick != 0.0 => number(tick / 1e3) + "k",
            _ => number(tick),
        };
        Self::spelled(label, values, 1.0, spell)
    }

    /// An axis for the values of a feature that are in order.
    pub fn of_feature(label: &str, values: &[f64], speller: Speller) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let span = finite().fold(f64::MIN, f64::max) - finite().fold(f64::MAX, f64::min);
        let unit = if speller == Speller::Date(DatePart::Time) && span > 4.0 * DAY { DAY } else { 1.0 };
        match speller {
            Speller::Date(_) => Self::spelled(label, finite(), unit, |tick| speller.value(tick)),
            _ => Self::new(label, finite(), false),
        }
    }

    /// Ticks are 1, 2 or 5 times a power of ten of `unit` apart.
    fn spelled(label: &str, values: impl IntoIterator<Item = f64>, unit: f64, spell: impl Fn(f64) -> String) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
        let (low, high) =
            finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let margin = if high - low > 1e-12 * size {
            0.03 * (high - low)
        } else if size > 0.0 {
            0.1 * size
        } else {
            1.0
        };
        let (low, high) = (low - margin, high + margin);
        let rough = (high - low) / unit / 6.0;
        let power = libm::exp10(libm::log10(rough).floor());
        let step = unit
            * [1.0, 2.0, 5.0]
                .map(|times| times * power)
                .into_iter()
                .find(|&step| step >= rough)
                .unwrap_or(10.0 * power);
        let ticks =
            (0..8).map(|index| ((low / step).ceil() + f64::from(index)) * step).take_while(|&tick| tick <= high);
        let label = Paragraph::new(label, super::WIDTH - 16.0);
        Self { low, high, ticks: ticks.map(|tick| (tick, spell(tick))).collect(), label }
    }

    /// Where a value falls, when the axis runs from one pixel to another.
    pub fn place(&self, value: f64, [from, to]: [f64; 2]) -> f64 {
        px(from + (to - from) * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0))
    }

    pub fn widest_tick(&self) -> f64 {
        self.ticks.iter().map(|(_, text)| svg::width_of(text)).fold(0.0, f64::max)
    }

    /// How much room [`Self::draw_below`] takes.
    pub fn depth(&self) -> f64 {
        25.0 + self.label.height()
    }

    /// Rules from `top` to `bottom`, and under them as many of the ticks' texts as fit.
    pub fn draw_below(&self, across: [f64; 2], [top, bottom]: [f64; 2]) -> Markup {
        let apart = if let [(a, _), (b, _), ..] = self.ticks[..] {
            self.place(b, across) - self.place(a, across)
        } else {
            f64::MAX
        };
        let every = ((self.widest_tick() + 12.0) / apart.max(1.0)).ceil().max(1.0) as usize;
        let zero = self.ticks.iter().position(|&(tick, _)| tick == 0.0).unwrap_or(0);
        html! {
            @for (index, (tick, text)) in self.ticks.iter().enumerate() {
                @let x = self.place(*tick, across);
                path d={ "M" (x) " " (px(top)) "V" (px(bottom)) } stroke=(RULE) {}
                @if index % every == zero % every {
                    text x=(px(inside(x, svg::width_of(text)))) y=(px(bottom + 15.0)) text-anchor="middle" fill=(MUTED) { (text) }
                }
            }
            g text-anchor="middle" { (self.label.draw(inside(across[0].midpoint(across[1]), self.label.width()), bottom + 21.0)) }
        }
    }
}

/// The place nearest to `middle` where a text of this width stays in the chart.
fn inside(middle: f64, width: f64) -> f64 {
    middle.min(super::WIDTH - width / 2.0).max(width / 2.0)
}
