//! A compact model, read for a few rows that are known beforehand. Every byte is still checked against its checksum,
//! but only one tree at a time is held, and only the rows' [paths](super::paths) are unpacked.
//!
//! Whatever goes wrong gives `None`. Loading the whole model then says what it was.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use rayon::prelude::*;

use super::FORMAT_VERSION;
use super::check::Stored;
use super::compact::{self, MAGIC, SECTION_HEAD, Section};
use super::packed_tree::PackedTree;
use super::tree::StoredTree;
use crate::dataset::{Features, Schema};
use crate::model::Model;

/// A file that is read section by section.
struct Sections {
    file: BufReader<File>,
    unread: u64,
}

impl Model {
    /// A model that answers as the one at `path` does, but only for the rows that `read` makes with its schema.
    pub fn load_excerpt(path: &Path, read: impl FnOnce(&Schema) -> Option<Features>) -> Option<Self> {
        let mut sections = Sections::open(path)?;
        let start = sections.next()?;
        let (header, quantile_targets) =
            compact::parse_start(&Section::take(&mut &start[..], 0)?, FORMAT_VERSION).ok()?;
        header.schema.validate().ok()?;
        let (rows, levels) = (read(&header.schema)?, header.schema.feature_levels());

        let reached = |(position, bytes): (u64, Vec<u8>)| {
            let bytes = Section::take(&mut &bytes[..], position)?.verified().ok()?;
            Some((position, PackedTree::new(bytes, FORMAT_VERSION)?.reached_by(&rows, &levels)?))
        };
        let mut trees: Vec<_> = (1..).zip(&mut sections).par_bridge().map(reached).collect::<Option<_>>()?;
        trees.sort_unstable_by_key(|(position, _)| *position);
        let stored = Stored { header, trees, quantile_targets, copies: Vec::new() };
        let model = stored.into_model(|(_, tree): &(_, StoredTree)| Ok(tree.clone())).ok()?;
        (sections.unread == 0 && model.header.training.shard.is_none()).then_some(model)
    }
}

impl Sections {
    /// Only a regular file, since it may have to be read again, and only of the newest format.
    fn open(path: &Path) -> Option<Self> {
        let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        let mut sections = Self { unread: file.metadata().ok()?.len(), file: BufReader::new(file) };
        let due = [MAGIC, &FORMAT_VERSION.to_le_bytes()].concat();
        let mut start = vec![0; due.len()];
        sections.file.read_exact(&mut start).ok()?;
        sections.unread = sections.unread.checked_sub(due.len() as u64)?;
        (start == due).then_some(sections)
    }
}

impl Iterator for Sections {
    /// A section, from its length on.
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        let mut head = [0; SECTION_HEAD];
        self.file.read_exact(&mut head).ok()?;
        let length = compact::take_word(&mut &head[..])?;
        let rest = self.unread.checked_sub(length)?.checked_sub(SECTION_HEAD as u64)?;
        let mut bytes = Vec::with_capacity(SECTION_HEAD + usize::try_from(length).ok()?);
        bytes.extend(head);
        (&mut self.file).take(length).read_to_end(&mut bytes).ok()?;
        self.unread = rest;
        Some(bytes)
    }
}
