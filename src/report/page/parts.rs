//! The pieces that the page's sections are made of.

use maud::{Markup, html};

use crate::report::{colours, words};

/// A chart or a table with a heading, and how to read it.
pub fn figure(heading: &str, content: Markup, caption: Markup) -> Markup {
    html! { figure { h3 { (words::safe(heading)) } (content) figcaption { (caption) } } }
}

/// A table whose first column is text, and whose others are figures.
pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! { table { thead { tr { @for heading in headings { th { (heading) } } } } tbody { (rows) } } }
}

/// A user's name for something, set apart from the sentence around it.
pub fn name(text: &str) -> Markup {
    html! { code { (words::safe(text)) } }
}

/// A class's name, behind its colour.
pub fn class_name(classes: &[String], class: usize) -> Markup {
    html! { (colours::swatch(class)) (words::safe(&classes[class])) }
}

/// A message whose names are in backticks.
pub fn with_names(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { (name(part)) } @else { (words::safe(part)) } } }
}

/// A sentence that owns up to sampling, if there was any.
pub fn sampled(rows: usize, population: usize) -> String {
    if rows < population {
        format!(" From a random sample of {} of the {} rows.", words::count(rows), words::count(population))
    } else {
        String::new()
    }
}

/// A sentence that owns up to showing only some of the things, if that is so: `These are the top 12 of 80 columns.`
pub fn only(shown: usize, which: &str, all: usize, noun: &str) -> String {
    if shown < all {
        format!(" These are the {which} {} of {}.", words::count(shown), words::counted(all, noun))
    } else {
        String::new()
    }
}

/// A number of rows, which is not whole if they have weights.
pub fn rows(weight: f64) -> String {
    words::count(weight.round() as u64)
}
