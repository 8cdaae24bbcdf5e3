//! The one door for input: files or standard input become a [`Table`](crate::table::Table).
//!
//! A file is cut into blocks of whole records, which threads turn into parts of columns. The table never depends on
//! where the cuts fall or on how many threads there are, and the text is never held whole.

mod archive;
mod arff;
mod error;
mod file;
mod folder;
pub mod limits;
mod missing;
mod note;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod part;
mod reader;
mod share_out;
mod source;
mod stitch;
mod text;
mod unpack;
#[cfg(feature = "xlsx")]
mod workbook;

pub use error::{Error, Fault};
pub(crate) use missing::Missing;
pub use missing::MissingTexts;
pub use note::Note;
pub use options::{Delimiter, Dialect, Encoding, Expected, ReadOptions};
pub use part::Want;
pub use reader::{Reader, Whole};
pub use source::{Source, expand};
