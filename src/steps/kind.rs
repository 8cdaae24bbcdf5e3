//! One kind of forest in a mix.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::train::{FeatureCount, Settings, Splitter};

/// The settings in which the forests of a mix differ. As text: `SHARE:SPLITTER:MAX-FEATURES:MIN-SPLIT:MIN-LEAF`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are those of the settings")]
pub struct Kind {
    /// Its part of the trees, in proportion to the other kinds'.
    pub share: u16,
    pub splitter: Splitter,
    pub max_features: FeatureCount,
    pub min_split: usize,
    pub min_leaf: usize,
}

impl Kind {
    /// The kind that `settings` are.
    pub fn of(share: u16, &Settings { splitter, max_features, min_split, min_leaf, .. }: &Settings) -> Self {
        Self { share, splitter, max_features, min_split, min_leaf }
    }

    /// `settings`, made of this kind.
    pub fn applied_to(&self, settings: &Settings) -> Settings {
        let Self { splitter, max_features, min_split, min_leaf, .. } = *self;
        Settings { splitter, max_features, min_split, min_leaf, ..settings.clone() }
    }

    /// The numbers of each kind's trees: one, and its share of the rest.
    pub(super) fn share_out(mix: &[Self], numbers: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let shares = |kinds: &[Self]| kinds.iter().map(|kind| usize::from(kind.share)).sum::<usize>();
        let spare = numbers.len().saturating_sub(mix.len());
        let boundary = move |kinds: usize| numbers.start + kinds + spare * shares(&mix[..kinds]) / shares(mix);
        (0..mix.len()).map(move |index| boundary(index)..boundary(index + 1))
    }
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |parts: &[&str]| {
            let [share, splitter, max_features, min_split, min_leaf] = parts else { return None };
            Some(Self {
                share: share.parse().ok().filter(|&share| share > 0)?,
                splitter: serde_plain::from_str(splitter).ok()?,
                max_features: max_features.parse().ok()?,
                min_split: min_split.parse().ok()?,
                min_leaf: min_leaf.parse().ok()?,
            })
        };
        parse(&text.split(':').collect::<Vec<_>>())
            .ok_or("use SHARE:SPLITTER:MAX-FEATURES:MIN-SPLIT:MIN-LEAF, such as 30:random:all:5:1")
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}:{}:{}", self.share, self.splitter, self.max_features, self.min_split, self.min_leaf)
    }
}

serde_plain::derive_serialize_from_display!(Kind);
serde_plain::derive_deserialize_from_fromstr!(Kind, "a kind of forest");
