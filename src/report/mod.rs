//! A model as people read it: words, pictures and a page.
//!
//! Names and labels come from the user's file, and stay text wherever they go. All markup is written through `maud`,
//! which escapes whatever it is given.

mod caution_words;
mod cautions;
mod chart;
mod colours;
mod effect;
mod labels;
mod letter;
mod overview;
mod page;
mod svg;
mod tree;
mod values;
pub mod words;

pub use caution_words::{describe_caution, describe_overlap};
pub use cautions::is_below_chance;
pub use effect::Effect;
pub use labels::Labels;
pub use letter::Letter;
pub use overview::{Overview, describe_steps};
pub use page::{THRESHOLDS, page};
pub use tree::Outline;
pub use values::Speller;
