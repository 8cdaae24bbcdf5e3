//! What a model keeps of each training row: a short hash, and what drawing the bags again takes.

use serde::{Deserialize, Serialize};

use super::Header;
use crate::dataset::{Dataset, Target, hash_rows};
use crate::train::Settings;

/// Even the smallest model keeps so many numbers, which measure an overlap to a few percent.
const LEAST_WORDS: usize = 2048;
/// A node takes about as much room as so many numbers in the compact form, and more in JSON.
const WORDS_PER_NODE: usize = 2;

/// The training rows, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownRows {
    /// Of each row's features and target.
    #[serde(with = "words")]
    pub(super) hashes: Vec<u32>,
    /// Each row's group; empty without groups.
    #[serde(with = "words", default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<u32>,
    /// Each row's class, if bags are balanced.
    #[serde(with = "words", default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<u32>,
    /// In a small model, only the hashes below this are kept. They measure an overlap, but no longer number the rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) below: Option<u32>,
}

impl KnownRows {
    pub(super) fn new(training: &Dataset, settings: &Settings) -> Self {
        let classes = training.target.values.iter().filter(|_| settings.balance).map(|&class| class as u32).collect();
        Self {
            hashes: short_hashes(training),
            groups: training.groups.clone().unwrap_or_default(),
            classes,
            below: None,
        }
    }

    /// Keeps no more than would outweigh a forest of so many nodes.
    pub(super) fn trim(&mut self, nodes: usize) {
        let most = (WORDS_PER_NODE * nodes).max(LEAST_WORDS);
        if self.hashes.len() + self.groups.len() + self.classes.len() <= most {
            return;
        }
        let mut sorted = self.hashes.clone();
        let below = if most < sorted.len() { *sorted.select_nth_unstable(most).1 } else { u32::MAX };
        self.hashes.retain(|&hash| hash < below);
        (self.groups, self.classes, self.below) = (Vec::new(), Vec::new(), Some(below));
    }

    /// A dataset without features, from which the same bags are drawn as from the training rows.
    pub(super) fn for_bags(&self, header: &Header) -> Dataset {
        let class = |row: usize| self.classes.get(row).map_or(0.0, |&class| class.into());
        let target = Target::new((0..self.hashes.len()).map(class).collect(), header.schema.output());
        Dataset { groups: Some(self.groups.clone()).filter(|all| !all.is_empty()), ..Dataset::new(Vec::new(), target) }
    }

    /// Whether rows from a file agree with the header around them.
    pub(super) fn fit(&self, header: &Header) -> bool {
        let (rows, balance) = (header.training.rows, header.recipe.settings.balance);
        if self.below.is_some() {
            return rows > 0 && self.hashes.len() <= rows;
        }
        rows > 0
            && self.hashes.len() == rows
            && (self.groups.is_empty() || self.groups.len() == rows && !balance)
            && self.classes.len() == if balance { rows } else { 0 }
            && self.classes.iter().all(|&class| (class as usize) < header.schema.output().width())
    }
}

pub(super) fn short_hashes(dataset: &Dataset) -> Vec<u32> {
    hash_rows(dataset).into_iter().map(|hash| (hash >> 32) as u32).collect()
}

/// Little-endian 32-bit numbers, as Base64.
mod words {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<[u8; 4]> = words.iter().map(|word| word.to_le_bytes()).collect();
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes.as_flattened()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        let (words, []) = bytes.as_chunks() else { return Err(D::Error::custom("its known rows are cut off")) };
        Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }
}
