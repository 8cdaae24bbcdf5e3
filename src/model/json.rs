//! The model as JSON, which docs/model-format.md describes. Trees are written and parsed in parallel.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::ser::{CompactFormatter, Formatter};

use super::check::Stored;
use super::stored_tree::StoredTree;
use super::{Header, Model, OobSummary, Recipe, Training, batches, json_trees};
use crate::dataset::Schema;
use crate::forest::Tree;
use crate::uncertainty::Calibration;

const FORMAT: &str = "rforest";
/// The version of the model format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

/// Why bytes are not a usable model.
#[derive(Debug, thiserror::Error)]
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
    #[error("it is only shard {0} of a forest; join all the shards with rf merge")]
    Shard(super::ShardNumber),
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    version: u64,
}

/// The file with its trees lifted out, and their numbers in their place.
#[derive(Deserialize)]
struct Outline {
    #[serde(flatten)]
    stamp: Stamp,
    schema: Schema,
    settings: Recipe,
    training: Training,
    oob: Option<OobSummary>,
    calibration: Option<Calibration>,
    trees: Vec<usize>,
    quantile_targets: Option<Vec<f64>>,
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
        let file: Outline = serde_json::from_slice(&outline).map_err(|error| explain(&outline, &error))?;
        let Outline {
            stamp,
            schema,
            settings: recipe,
            training,
            oob,
            calibration,
            trees,
            quantile_targets,
            quantile_trees,
        } = file;
        stamp.check()?;
        // A number that was in the file itself could name one large tree a million times.
        let mut numbers = [&trees[..], &quantile_trees].concat();
        numbers.sort_unstable();
        if !numbers.into_iter().eq(0..lifted.len()) {
            return Err(LoadError::Damaged("its list of trees holds something else".to_owned()));
        }
        let header = Header { schema, recipe, training, oob, calibration };
        let stored = Stored { header, trees, quantiles: quantile_targets.map(|targets| (targets, quantile_trees)) };
        stored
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
            header: &'a Header,
            #[serde(skip_serializing_if = "Option::is_none")]
            quantile_targets: Option<&'a [f64]>,
        }
        let stamp = Stamp { format: FORMAT.to_owned(), version: FORMAT_VERSION };
        let quantile_targets = self.quantiles.as_ref().map(|quantiles| &quantiles.targets[..]);
        let start = to_json(&Start { stamp, header: &self.header, quantile_targets })?;
        out.write_all(&start[..start.len() - 1])?;
        write_trees(out, "trees", &self.forest.trees)?;
        if let Some(quantiles) = &self.quantiles {
            write_trees(out, "quantile_trees", &quantiles.forest.trees)?;
        }
        out.write_all(b"}\n")
    }

    /// How many bytes `tree` takes in the JSON file.
    pub fn json_size(tree: &Tree) -> usize {
        to_json(&StoredTree::from(tree)).map_or(0, |text| text.len())
    }
}

impl Stamp {
    fn check(&self) -> Result<(), LoadError> {
        match self.version {
            _ if self.format != FORMAT => Err(LoadError::Foreign),
            0 => Err(LoadError::Damaged("its format version is 0".to_owned())),
            1..=FORMAT_VERSION => Ok(()),
            newer => Err(LoadError::Newer(newer)),
        }
    }
}

/// A newer or foreign file fails to parse too, and deserves its own message.
fn explain(bytes: &[u8], error: &serde_json::Error) -> LoadError {
    match serde_json::from_slice::<Stamp>(bytes).map(|stamp| stamp.check()) {
        Ok(Err(reason)) => reason,
        Err(_) if !Model::is_ours(bytes) => LoadError::Foreign,
        _ if error.is_eof() => LoadError::Damaged("it is cut off".to_owned()),
        _ => LoadError::Damaged(error.to_string()),
    }
}

fn write_trees(out: &mut dyn Write, key: &str, trees: &[Tree]) -> io::Result<()> {
    write!(out, ",\n\"{key}\":[")?;
    let mut separator = "\n";
    let write = |text: &[u8]| {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        out.write_all(text)
    };
    batches::write_trees(trees, |tree| to_json(&StoredTree::from(tree)), write)?;
    out.write_all(b"\n]")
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
