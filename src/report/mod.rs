//! A model as people read it: words, pictures and a page.
//!
//! Names and labels come from the user's file, and stay text wherever they go. All markup is written through `maud`,
//! which escapes whatever it is given.

mod chart;
mod effect;
mod overview;
mod page;
mod svg;
mod tree;
mod values;
pub mod words;

pub use effect::Effect;
pub use overview::Overview;
pub use page::page;
pub use tree::{Branch, Outline};
pub use values::Speller;
