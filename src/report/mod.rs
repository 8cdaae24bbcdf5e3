//! A model as people read it: words, pictures and a page.
//!
//! Names and labels come from the user's file, and stay text wherever they go. All markup is written through `maud`,
//! which escapes whatever it is given.

mod overview;
mod svg;
mod tree;
mod values;
pub mod words;

pub use overview::Overview;
pub use tree::{Branch, Outline};
pub use values::Speller;
