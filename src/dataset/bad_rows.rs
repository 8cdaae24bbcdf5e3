//! Sets aside the rows of a batch that cannot be read, so that they neither end a stream nor count in its notes.

use super::encode::{Encoder, first_misfit};
use super::{Error, Features};
use crate::read;
use crate::table::{Misfit, Table};

/// The rows of a batch that have no features.
#[derive(Debug, Default)]
pub struct BadRows {
    /// Their positions, rising.
    pub rows: Vec<usize>,
    /// Why the first of them cannot be read.
    pub cause: Option<Error>,
}

impl BadRows {
    /// How many good rows come before a row. For a good one, that is its position among the features.
    pub fn good_before(&self, row: usize) -> usize {
        row - self.rows.partition_point(|&bad| bad < row)
    }

    /// The position of a row among the features, unless it is bad.
    pub fn place(&self, row: usize) -> Option<usize> {
        self.rows.binary_search(&row).err().map(|bad_before| row - bad_before)
    }
}

/// The features of the rows that fit the model's types and that the reader found no `faults` in, and the other rows.
pub(super) fn encode_the_rest(
    encoder: &mut Encoder,
    whole: &Table,
    faults: Vec<(usize, read::Error)>,
) -> (Features, BadRows) {
    let (positions, mut is_bad) = (Vec::from_iter(0..whole.columns.len()), vec![false; whole.rows]);
    faults.iter().for_each(|&(row, _)| is_bad[row] = true);
    let mut causes = Vec::from_iter(faults.into_iter().map(|(row, error)| (row, Error::from(error))));
    // A column shows one kind of fault at a time, and has few kinds.
    let features = loop {
        let good = Vec::from_iter((0..whole.rows as u32).filter(|&row| !is_bad[row as usize]));
        let table = if good.len() == whole.rows { whole.clone() } else { whole.take(&good) };
        let (read, mut first) = (encoder.read(&table, &positions), usize::MAX);
        for (column, typed) in table.columns.iter().zip(&read) {
            let Err(Misfit { row, levels, .. }) = typed else { continue };
            first = first.min(good[*row] as usize);
            for (&row, level) in good.iter().zip(column.cells.to_texts().codes()) {
                is_bad[row as usize] |= level.is_some_and(|level| levels.binary_search(&level).is_ok());
            }
        }
        match first_misfit(&table, read.into_iter().enumerate(), None) {
            Ok(columns) => break encoder.features(columns, table.rows),
            Err(error) => causes.push((first, error)),
        }
    };
    let cause = causes.into_iter().min_by_key(|(row, _)| *row).map(|(_, error)| error);
    (features, BadRows { rows: (0..whole.rows).filter(|&row| is_bad[row]).collect(), cause })
}
