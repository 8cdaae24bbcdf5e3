//! Joins the parts of a table, in order, into whole columns.

use rayon::prelude::*;

use super::file::Heading;
use super::part::{Part, Piece, Tail};
use super::{Error, ReadOptions};
use crate::table::{
    Cells, Column, Conventions, Decimal, Lines, Numbers, Place, Strings, Table, Texts, columns_per_task, numeral,
};

/// The parts of a table so far.
#[derive(Default)]
pub(super) struct Stitcher {
    /// By column, then by part.
    pieces: Vec<Vec<Piece>>,
    kept: Vec<Vec<Strings>>,
    lines: Lines,
    rows: usize,
    /// Empty rows that wait for a row to follow them.
    empty_rows: Option<(usize, Place)>,
    tail: Tail,
    /// Rows that cannot be read, counted from the start of their batch, until they are taken.
    pub bad_rows: Vec<(usize, Error)>,
}

/// The parts of a table, joined.
pub(super) struct Stitched {
    pub table: Table,
    pub kept: Vec<Strings>,
    /// Columns that hold text, but of which some parts were read as numbers and so lost their spelling.
    pub respelled: Vec<usize>,
}

impl Stitcher {
    pub fn new(columns: usize, kept: usize) -> Self {
        Self { pieces: (0..columns).map(|_| Vec::new()).collect(), kept: vec![Vec::new(); kept], ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn extend(&mut self, parts: Vec<Part>) -> Result<(), Error> {
        self.pieces.iter_mut().for_each(|pieces| pieces.reserve(parts.len()));
        for mut part in parts {
            self.tail.extend(std::mem::take(&mut part.tail))?;
            let trailing = part.empty_rows.take();
            if part.rows > 0 {
                self.admit_empty_rows();
                self.append(part);
            }
            if let Some((rows, place)) = trailing {
                self.empty_rows.get_or_insert((0, place)).0 += rows;
            }
        }
        Ok(())
    }

    pub fn has_empty_rows(&self) -> bool {
        self.empty_rows.is_some()
    }

    /// Counts the empty rows that were waiting.
    pub fn admit_empty_rows(&mut self) {
        if let Some((rows, place)) = self.empty_rows.take() {
            self.append(self.blank_part(rows, place));
        }
    }

    /// Lets a table without rows tell which file it came from.
    pub fn name_source(&mut self, file: &std::sync::Arc<str>) {
        self.lines.push(0, Place { file: Some(file.clone()), line: 1, in_text: true });
    }

    /// Drops the empty rows at the end of a file.
    pub fn end_file(&mut self) {
        (self.empty_rows, self.tail) = Default::default();
    }

    fn blank_part(&self, rows: usize, place: Place) -> Part {
        let blank = Texts::blank(rows);
        Part {
            rows,
            pieces: self.pieces.iter().map(|_| Piece::Texts(blank.clone())).collect(),
            kept: vec![std::iter::repeat_n("", rows).collect(); self.kept.len()],
            places: vec![(0, place)],
            empty_rows: None,
            tail: Tail::default(),
            bad_rows: Vec::new(),
        }
    }

    fn append(&mut self, part: Part) {
        self.pieces.iter_mut().zip(part.pieces).for_each(|(pieces, piece)| pieces.push(piece));
        self.kept.iter_mut().zip(part.kept).for_each(|(kept, cells)| kept.push(cells));
        part.places.into_iter().for_each(|(row, place)| self.lines.push(self.rows + row, place));
        self.bad_rows.extend(part.bad_rows.into_iter().map(|(row, error)| (self.rows + row, error)));
        self.rows += part.rows;
    }

    /// Joins the parts so far, and makes room for the next.
    pub fn finish(&mut self, headings: &[&Heading], options: &ReadOptions) -> Stitched {
        let (date_order, case) = (options.date_order, options.case.unwrap_or_default());
        let join_column = |(pieces, heading): (&mut Vec<Piece>, &&Heading)| {
            let (cells, respelled) = join(std::mem::take(pieces), Conventions { decimal: heading.decimal, date_order });
            (
                Column { name: heading.name.clone(), unnamed: heading.unnamed, declared: heading.declared, cells },
                respelled,
            )
        };
        let least = columns_per_task(self.rows);
        let (columns, respelled): (_, Vec<bool>) =
            self.pieces.par_iter_mut().zip(headings).with_min_len(least).map(join_column).unzip();
        let join_kept = |parts: &mut Vec<Strings>| std::mem::take(parts).iter().flat_map(Strings::iter).collect();
        Stitched {
            table: Table {
                columns,
                rows: std::mem::take(&mut self.rows),
                lines: std::mem::take(&mut self.lines),
                case,
            },
            kept: self.kept.par_iter_mut().with_min_len(least).map(join_kept).collect(),
            respelled: (0..respelled.len()).filter(|&column| respelled[column]).collect(),
        }
    }
}

/// The whole column, and whether any numbers had to be spelled anew.
fn join(pieces: Vec<Piece>, conventions: Conventions) -> (Cells, bool) {
    let has_numbers = pieces.iter().any(|piece| matches!(piece, Piece::Numbers(_)));
    let is_text =
        |piece: &Piece| matches!(piece, Piece::Texts(texts) if !texts.levels().iter().all(numeral::is_missing));
    if has_numbers && !pieces.iter().any(is_text) {
        let segments = pieces.into_iter().map(|piece| match piece {
            Piece::Numbers(segment) => segment,
            Piece::Texts(gaps) => crate::table::Segment::pack(&vec![f64::NAN; gaps.len()]),
        });
        return (Cells::Numbers(Numbers::join(segments)), false);
    }
    let spell = |piece| match piece {
        Piece::Numbers(segment) => {
            Texts::spelling(&Numbers::join([segment]).to_vec(), conventions.decimal.unwrap_or(Decimal::Point))
        }
        Piece::Texts(texts) => texts,
    };
    let mut texts = Texts::join(&pieces.into_iter().map(spell).collect::<Vec<_>>());
    texts.conventions = conventions;
    (Cells::Texts(texts), has_numbers)
}
