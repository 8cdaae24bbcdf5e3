//! The compact form, which docs/export.md specifies: the header as JSON, then each tree's arrays, packed.
//!
//! Each is a section with a checksum of its own, so trees are verified and unpacked in parallel, while in cache. A
//! general compressor would save a little more, but would take longer than all the rest of loading.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::check::Stored;
use super::header::StoredHeader;
use super::packed_tree::{PackedTree, pack};
use super::{FORMAT_VERSION, LoadError, batches};
use crate::model::Model;

/// The first byte is no text, and a transfer that rewrites line ends would change the last two.
pub const MAGIC: &[u8] = b"\x89rforest\r\n";
/// The bytes of a section's length and checksum.
pub const SECTION_HEAD: usize = 16;

#[derive(Serialize, Deserialize)]
struct Start<H, T> {
    header: H,
    quantile_targets: Option<T>,
}

/// Its checksum is seeded with its position, so that sections cannot change places unnoticed.
pub struct Section<'a> {
    position: u64,
    checksum: u64,
    bytes: &'a [u8],
}

pub fn write(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(MAGIC)?;
    out.write_all(&FORMAT_VERSION.to_le_bytes())?;
    let mut position = 0;
    let mut write_section = |bytes: &[u8]| {
        out.write_all(&(bytes.len() as u64).to_le_bytes())?;
        out.write_all(&xxh3_64_with_seed(bytes, position).to_le_bytes())?;
        position += 1;
        out.write_all(bytes)
    };
    let quantile_targets = model.quantiles.as_ref().map(|quantiles| &quantiles.targets);
    write_section(&serde_json::to_vec(&Start { header: StoredHeader::of(model), quantile_targets })?)?;
    batches::write_trees(model, |tree| Ok(pack(tree)), write_section)
}

/// Reads what follows the magic bytes.
pub fn read(mut rest: &[u8]) -> Result<Model, LoadError> {
    let cut_off = || LoadError::Damaged("it is cut off".to_owned());
    let version = super::check_version(take_word(&mut rest).ok_or_else(cut_off)?)?;
    let (header, quantile_targets) = parse_start(&Section::take(&mut rest, 0).ok_or_else(cut_off)?, version)?;

    let count = header.settings.trees as u64;
    let mut sections = |first: u64| {
        let take = |tree| Section::take(&mut rest, first + tree).ok_or_else(cut_off);
        (0..count).map(take).collect::<Result<Vec<_>, _>>()
    };
    let trees = sections(1)?;
    let copies = if version == 1 && quantile_targets.is_some() { sections(1 + count)? } else { Vec::new() };
    if !rest.is_empty() {
        return Err(LoadError::Damaged("it goes on after its last tree".to_owned()));
    }
    let decode = |section: &Section| {
        let tree = PackedTree::new(section.verified()?, version).and_then(|packed| packed.unpack());
        tree.ok_or_else(|| "the arrays are malformed".to_owned())
    };
    Stored { header, trees, quantile_targets, copies }.into_model(decode).map_err(LoadError::Damaged)
}

/// The header and the quantile targets, from the first section.
pub fn parse_start(start: &Section, version: u64) -> Result<(StoredHeader, Option<Vec<f64>>), LoadError> {
    let start = start.verified().map_err(|problem| LoadError::Damaged(format!("in its header, {problem}")))?;
    let damaged = |error: serde_json::Error| LoadError::Damaged(error.to_string());
    let Start::<&RawValue, Vec<f64>> { header, quantile_targets } = serde_json::from_slice(start).map_err(damaged)?;
    Ok((StoredHeader::parse(header.get().as_bytes(), version).map_err(damaged)?, quantile_targets))
}

impl<'a> Section<'a> {
    pub fn take(rest: &mut &'a [u8], position: u64) -> Option<Self> {
        let (length, checksum) = (take_word(rest)?, take_word(rest)?);
        Some(Self { position, checksum, bytes: rest.split_off(..usize::try_from(length).ok()?)? })
    }

    pub fn verified(&self) -> Result<&'a [u8], &'static str> {
        let matches = xxh3_64_with_seed(self.bytes, self.position) == self.checksum;
        if matches { Ok(self.bytes) } else { Err("the checksum does not match") }
    }
}

pub fn take_word(rest: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?))
}
