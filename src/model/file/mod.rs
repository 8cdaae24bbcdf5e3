//! The one door for model files. The form is told from the bytes when reading, and from the name when writing.
//!
//! A file has types of its own, so the library's can change freely. An older format is migrated to the newest as it is read.

mod batches;
mod check;
mod compact;
mod digits;
mod excerpt;
mod format_1;
mod header;
mod json;
mod json_trees;
mod packed_tree;
mod packing;
mod paths;
mod tree;
mod unpacking;

use std::io::{self, Write};
use std::path::Path;

use super::{Model, ShardNumber};

/// The version of the model format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 2;

/// Why bytes are not a usable model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It is some other kind of file.
    #[error("it is not a model made by rf")]
    Foreign,
    /// It comes from a later release.
    #[error("it has format version {0}, and this rf reads up to {FORMAT_VERSION}; install a newer rf")]
    Newer(u64),
    /// It was cut off or changed.
    #[error("it is damaged: {0}; restore it from a copy, or train again")]
    Damaged(String),
    /// It is only part of a forest.
    #[error("it is only shard {0} of a forest")]
    Shard(ShardNumber),
}

fn check_version(version: u64) -> Result<u64, LoadError> {
    match version {
        1..=FORMAT_VERSION => Ok(version),
        0 | 256.. => Err(LoadError::Damaged(format!("its format version is {version}"))),
        _ => Err(LoadError::Newer(version)),
    }
}

/// A way to store a model. Both hold the same, to the last bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Text that any language can read.
    Json,
    /// Binary: smaller, faster to load, and guarded by checksums.
    Compact,
}

impl Form {
    /// Compact for a name that ends in `.rf`, else JSON.
    pub fn of(path: &Path) -> Self {
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("rf")) { Self::Compact } else { Self::Json }
    }
}

impl Model {
    /// Whether a file that starts with these bytes is one of our models, whole or not.
    pub fn is_ours(start: &[u8]) -> bool {
        start.starts_with(compact::MAGIC) || Self::is_json(start)
    }

    /// Reads and checks a model in either form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        let model = Self::part_from_bytes(bytes)?;
        match &model.header.training.shard {
            Some(shard) => Err(LoadError::Shard(shard.number)),
            None => Ok(model),
        }
    }

    /// As [`Self::from_bytes`], but a shard is welcome too.
    pub fn part_from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
        bytes.strip_prefix(compact::MAGIC).map_or_else(|| Self::from_json(bytes), compact::read)
    }

    /// Writes the model in the given form.
    pub fn write(&self, form: Form, out: &mut dyn Write) -> io::Result<()> {
        match form {
            Form::Json => self.write_json(out),
            Form::Compact => compact::write(self, out),
        }
    }
}
