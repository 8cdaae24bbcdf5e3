//! A table that is ready for a forest.

use super::{Dataset, Note, Schema};
use crate::read;
use crate::table::{Lookup, Numbers};

/// A dataset, and what became of the table behind it.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The numbers.
    pub dataset: Dataset,
    /// What the numbers stand for.
    pub schema: Schema,
    /// What a user should know, one note for each kind of thing.
    pub notes: Vec<Note>,
    /// The rows of the table that the dataset lacks, from 0 and rising.
    pub dropped_rows: Vec<usize>,
    /// The columns that play no part.
    pub left_out: Vec<String>,
    /// Those of them that may name subjects, with a code for each row. Only a file that is read for training has any.
    pub ids: Vec<(String, Numbers)>,
    /// Each row's value in the order column.
    pub order: Option<Vec<f64>>,
    /// A hash of the values of the features and the target, however they were saved.
    pub fingerprint: String,
}

impl Loaded {
    /// A dataset that has every row and column of its table, with nothing to note.
    pub(super) fn whole(dataset: Dataset, schema: Schema) -> Self {
        let fingerprint = super::fingerprint::fingerprint(&dataset);
        let (notes, dropped_rows, left_out, ids, order) = Default::default();
        Self { dataset, schema, notes, dropped_rows, left_out, ids, order, fingerprint }
    }

    /// For each row of the dataset, its row in the table, from 0.
    pub fn table_rows(&self) -> Vec<usize> {
        (0..).filter(|row| self.dropped_rows.binary_search(row).is_err()).take(self.dataset.rows()).collect()
    }

    /// The same columns with other rows, which belong to no file and have no order.
    pub fn with_dataset(&self, dataset: Dataset) -> Self {
        let (notes, dropped_rows, left_out, ids, order, fingerprint) = Default::default();
        Self { dataset, schema: self.schema.clone(), notes, dropped_rows, left_out, ids, order, fingerprint }
    }

    /// Completes the account with all the `names` in the source, and the reader's own notes.
    pub(super) fn with_source(mut self, mut names: Vec<String>, notes: Vec<read::Note>) -> Self {
        let Schema { columns, weight, group, .. } = &self.schema;
        let used = columns.iter().map(|column| &column.name).chain(weight).chain(group);
        let used = used.map(String::as_str).chain(self.schema.target_columns());
        let lookup = Lookup::new(&names);
        let mut is_used = vec![false; names.len()];
        used.filter_map(|name| lookup.find(name)).for_each(|column| is_used[column] = true);
        let mut is_used = is_used.into_iter();
        names.retain(|_| is_used.next() == Some(false));
        self.left_out = names;
        self.notes.splice(0..0, notes.into_iter().map(Note::Reading));
        self
    }
}
