//! Rows that would vouch for each other out of bag, and the groups that keep them together.
//!
//! The groups follow from the table and from what a model stores of this, so its bags can be drawn again.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{CautionKind, Subjects, copies};
use crate::dataset::{Dataset, Loaded, hash_features};

/// One value in more than a fifth of the rows stands for "none" or "unknown", and makes no group.
const PLACEHOLDER_PARTS: usize = 5;

/// The copies and subjects of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    /// How many rows copy an earlier one; 0 if they are few, or natural.
    pub copies: usize,
    /// The column that may name subjects.
    pub subjects: Option<Subjects>,
    /// Whether the copies, and subjects that are certain, are kept together.
    pub together: bool,
}

impl Repeats {
    /// Searches a table that has no groups of its own. It keeps together what it finds if it `may_group`.
    pub fn find(data @ Loaded { dataset, schema, .. }: &Loaded, may_group: bool) -> Self {
        if dataset.groups.is_some() || dataset.features.is_empty() {
            return Self::default();
        }
        let (copies, subjects) = rayon::join(|| copies::count(dataset, schema), || Subjects::find(data));
        let together = may_group && (copies > 0 || subjects.as_ref().is_some_and(|subjects| subjects.certain));
        Self { copies, subjects, together }
    }

    /// Whether a caution of this kind is about rows that surely vouch for each other, unless they are kept together.
    pub fn are_certain(&self, kind: CautionKind) -> bool {
        match kind {
            CautionKind::Copies => self.copies > 0,
            CautionKind::Subjects => self.subjects.as_ref().is_some_and(|subjects| subjects.certain),
            CautionKind::Leak | CautionKind::Time => false,
        }
    }

    /// Whether subjects are kept together.
    pub fn groups_subjects(&self) -> bool {
        self.together && self.are_certain(CautionKind::Subjects)
    }

    /// The dataset with these groups.
    pub fn grouped(&self, data @ Loaded { dataset, .. }: &Loaded) -> Dataset {
        if !self.together {
            return dataset.clone();
        }
        let subjects = self.subjects.as_ref().filter(|subjects| subjects.certain);
        let subjects = subjects.and_then(|subjects| subjects.of_rows(data));
        let hashes = (self.copies > 0).then(|| hash_features(&dataset.features, 0));
        let subject = |row: usize| Some(subjects.as_ref()?[row] + 0.0).filter(|id| !id.is_nan()).map(f64::to_bits);
        let keys = (0..dataset.rows()).map(|row| subject(row).or_else(|| Some(hashes.as_ref()?[row])));
        Dataset { groups: Some(number_groups(keys.collect())), ..dataset.clone() }
    }
}

/// A group is numbered by its first row. A row without a key is a group of its own.
pub(super) fn number_groups(keys: Vec<Option<u64>>) -> Vec<u32> {
    let mut groups: HashMap<u64, (u32, usize)> = HashMap::default();
    for (row, key) in (0..).zip(&keys).filter_map(|(row, key)| Some((row, (*key)?))) {
        groups.entry(key).or_insert((row, 0)).1 += 1;
    }
    let group = |(row, key): (u32, &Option<u64>)| match key.map(|key| groups[&key]) {
        Some((first, size)) if size * PLACEHOLDER_PARTS <= keys.len() => first,
        _ => row,
    };
    (0..).zip(&keys).map(group).collect()
}
