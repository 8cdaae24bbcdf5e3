//! The model as JSON, which docs/model-format.md describes. Trees are written and parsed in parallel.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::ser::{CompactFormatter, Formatter};

use super::check::Stored;
use super::header::StoredHeader;
use super::tree::StoredTree;
use super::{FORMAT_VERSION, LoadError, batches, json_trees};
use crate::forest::Tree;
use crate::model::Model;

const FORMAT: &str = "rforest";

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    version: u64,
}

/// The file with its trees lifted out, and their numbers in their place.
#[derive(Deserialize)]
struct Outline {
    trees: Vec<usize>,
    quantile_targets: Option<Vec<f64>>,
    /// Only format 1 has these.
    #[serde(default)]
    quantile_trees: Vec<usize>,
}

impl Model {
    pub(super) fn is_json(start: &[u8]) -> bool {
        let start: String = String::from_utf8_lossy(&start[..start.len().min(256)]).split_whitespace().collect();
        start.contains(&format!("\"format\":\"{FORMAT}\""))
    }

    pub(super) fn from_json(bytes: &[u8]) -> Result<Self, LoadError> {
        let (outline, lifted) = json_trees::lift(bytes);
        // A number that is cut short, such as `0.`, is reported as bad syntax.
        let ends_in_number = matches!(outline.last(), Some(b'.' | b'-' | b'e'));
        let unreadable = |error: serde_json::Error| match error.is_eof() || error.is_syntax() && ends_in_number {
            _ if !Self::is_ours(&outline) && serde_json::from_slice::<Stamp>(&outline).is_err() => LoadError::Foreign,
            true => LoadError::Damaged("it is cut off".to_owned()),
            false => LoadError::Damaged(error.to_string()),
        };
        let Stamp { format, version } = serde_json::from_slice(&outline).map_err(unreadable)?;
        let version = if format == FORMAT { super::check_version(version)? } else { return Err(LoadError::Foreign) };
        let header = StoredHeader::parse(&outline, version).map_err(unreadable)?;
        let Outline { trees, quantile_targets, quantile_trees } =
            serde_json::from_slice(&outline).map_err(unreadable)?;
        // A number that was in the file itself could name one large tree a million times.
        let mut numbers = [&trees[..], &quantile_trees].concat();
        numbers.sort_unstable();
        if !numbers.into_iter().eq(0..lifted.len()) {
            return Err(LoadError::Damaged("its list of trees holds something else".to_owned()));
        }
        Stored { header, trees, quantile_targets, copies: quantile_trees }
            .into_model(|&tree| serde_json::from_slice(lifted[tree]).map_err(|error| error.to_string()))
            .map_err(LoadError::Damaged)
    }

    /// Writes the model as JSON, with one tree on each line.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Start<'a> {
            #[serde(flatten)]
            stamp: Stamp,
            #[serde(flatten)]
            header: StoredHeader,
            #[serde(skip_serializing_if = "Option::is_none")]
            quantile_targets: Option<&'a [f64]>,
        }
        let stamp = Stamp { format: FORMAT.to_owned(), version: FORMAT_VERSION };
        let quantile_targets = self.quantiles.as_ref().map(|quantiles| &quantiles.targets[..]);
        let start = to_json(&Start { stamp, header: StoredHeader::of(self), quantile_targets })?;
        out.write_all(&start[..start.len() - 1])?;
        let mut separator = ",\n\"trees\":[\n";
        batches::write_trees(self, to_json, |text| {
            out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            out.write_all(text)
        })?;
        out.write_all(b"\n]}\n")
    }

    /// All of the JSON model but its trees.
    pub fn header_json(&self) -> io::Result<Vec<u8>> {
        to_json(&StoredHeader::of(self))
    }

    /// How many bytes `tree` takes in the JSON file.
    pub fn json_size(tree: &Tree) -> usize {
        to_json(&StoredTree::new(tree, None)).map_or(0, |text| text.len())
    }
}

fn to_json(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut text, ShortNumbers))?;
    Ok(text)
}

/// Writes 3.0 as 3, which is shorter and faster. Most weights and many values are whole.
struct ShortNumbers;

impl Formatter for ShortNumbers {
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        match value as i32 {
            whole if f64::from(whole).to_bits() == value.to_bits() => CompactFormatter.write_i32(out, whole),
            _ => CompactFormatter.write_f64(out, value),
        }
    }

    fn write_f32<W: ?Sized + Write>(&mut self, out: &mut W, value: f32) -> io::Result<()> {
        if (value as i32) as f32 == value {
            self.write_f64(out, value.into())
        } else {
            CompactFormatter.write_f32(out, value)
        }
    }
}
