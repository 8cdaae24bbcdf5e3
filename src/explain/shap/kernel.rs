//! One pass over a tree's edges for up to 64 rows, a row to each lane. Lanes never mix, so a row's values depend neither
//! on its neighbours nor on the CPU.
//!
//! Going down, an edge replaces its column's factor in the product of the f. Coming up, it credits its column with the
//! change in g, times the sum of value × product over the leaves below. For a row an edge is one of three things: the row
//! stays on the path, strays from it here, or strayed at an earlier test of the column. So the divisions are done once
//! for all rows, and each row only chooses among the results.

use std::ops::Range;

use fearless_simd::{Simd, f64x8, mask64x8, prelude::*};
use fearless_simd_macros::simd;

use super::plan::{Edge, Plan};
use super::quadrature::Point;
use crate::dataset::Features;
use crate::forest::{Block, Tree};

const LANES: usize = 8;
/// The most vectors in a stack of products. A path over thousands of columns takes its points in several passes.
const MOST_VECTORS: usize = 1 << 16;

/// Rows, and the sums of their SHAP values over the trees so far.
pub struct ShapBlock<'a> {
    block: Block<'a>,
    len: usize,
    /// By column, then vector of rows.
    sums: Vec<[f64; LANES]>,
    /// What each output is worth: by output, then vector of rows.
    worths: Vec<[f64; LANES]>,
    /// For each column, a bit for each row that passes the current path's tests on it.
    passing: Vec<u64>,
}

/// An edge of the current path, and the rows that passed its column's tests before and after it.
#[derive(Clone, Copy)]
struct Open {
    column: usize,
    before: u64,
    after: u64,
}

/// What an edge does at one point, for a row that stays on the path and for one that strays here.
#[derive(Clone, Copy, Default)]
struct Change {
    factors: [f64; 2],
    credits: [f64; 2],
}

impl<'a> ShapBlock<'a> {
    /// The size of a block that would hold this many rows, as far as one can.
    pub fn size_for(rows: usize) -> usize {
        rows.next_multiple_of(LANES).min(u64::BITS as usize)
    }

    pub fn new(features: &'a Features, rows: Range<usize>, columns: usize, by_row: &[Vec<f64>]) -> Self {
        let lanes = |output: usize, rows: &[Vec<f64>]| {
            std::array::from_fn(|lane| rows.get(lane).map_or(0.0, |row| row[output]))
        };
        let worths =
            (0..by_row[0].len()).flat_map(|output| by_row.chunks(LANES).map(move |rows| lanes(output, rows))).collect();
        let sums = vec![[0.0; LANES]; columns * rows.len().div_ceil(LANES)];
        Self { len: rows.len(), block: Block::new(features, rows), sums, worths, passing: vec![u64::MAX; columns] }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn sum(&self, row: usize, column: usize) -> f64 {
        self.sums[column * self.len.div_ceil(LANES) + row / LANES][row % LANES]
    }

    /// Adds the values that `tree` gives.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, tree: &Tree, plan: &Plan) {
        let (router, mut rights) = (self.block.router(&tree.shape), vec![None; tree.shape.node_count()]);
        let following = |edge: &Edge| {
            let node = edge.parent as usize;
            let right = *rights[node].get_or_insert_with(|| router.rows_going_right(node));
            if edge.right { right } else { !right }
        };
        let following: Vec<u64> = plan.edges.iter().map(following).collect();
        for points in plan.points.chunks((MOST_VECTORS / LANES / (plan.depth + 1)).max(1)) {
            self.integrate(simd, plan, &following, points);
        }
    }

    /// Adds what some of the points give. `following` has, for each edge, a bit for each row that would take it.
    #[simd]
    fn integrate<S: Simd>(&mut self, simd: S, plan: &Plan, following: &[u64], at: &[Point]) {
        let (vectors, points) = (self.len.div_ceil(LANES), at.len());
        let (zero, level) = (f64x8::splat(simd, 0.0), vectors * points);
        // By depth, then vector of rows, then point. The root is at depth 0.
        let mut products = vec![f64x8::splat(simd, 1.0); (plan.depth + 1) * level];
        let mut totals = vec![zero; (plan.depth + 1) * level];
        let mut changes = vec![Change::default(); plan.depth * points];
        let mut path: Vec<Open> = Vec::with_capacity(plan.depth);
        let mask = |rows: u64, vector: usize| mask64x8::from_bitmask(simd, rows >> (vector * LANES) & 0xff);

        for next in plan.edges.iter().zip(following).map(Some).chain([None]) {
            while path.len() > next.map_or(0, |(edge, _)| edge.depth as usize) {
                let Some(Open { column, before, after }) = path.pop() else { break };
                let changes = &changes[path.len() * points..][..points];
                let (parents, own) = totals[path.len() * level..].split_at_mut(level);
                for (vector, sum) in self.sums[column * vectors..][..vectors].iter_mut().enumerate() {
                    let (stays, mut credit, start) = (mask(after, vector), zero, vector * points);
                    for ((parent, &total), change) in parents[start..].iter_mut().zip(&own[start..]).zip(changes) {
                        *parent += total;
                        credit += total * choose(simd, stays, change.credits);
                    }
                    (f64x8::load_array(simd, *sum) + mask(before, vector).select(credit, zero)).store_array(sum);
                }
                self.passing[column] = before;
            }

            let Some((edge, following)) = next else { break };
            let column = edge.column as usize;
            let (before, depth) = (self.passing[column], path.len());
            let after = before & following;
            self.passing[column] = after;
            path.push(Open { column, before, after });

            let changes = &mut changes[depth * points..][..points];
            changes.iter_mut().zip(at).for_each(|(change, &point)| *change = Change::new(edge, point));
            let (parents, own) = products[depth * level..].split_at_mut(level);
            let totals = &mut totals[(depth + 1) * level..];
            let (share, answers) = (f64x8::splat(simd, edge.share), plan.values.row(edge.child as usize));
            for vector in 0..vectors {
                let mut value = zero;
                for &(output, answer) in answers {
                    value += f64x8::load_array(simd, self.worths[output as usize * vectors + vector]) * answer;
                }
                let (came, stays, start) = (mask(before, vector), mask(after, vector), vector * points);
                let outputs = own[start..].iter_mut().zip(&mut totals[start..]);
                for (((product, total), &parent), change) in outputs.zip(&parents[start..]).zip(&*changes) {
                    *product = parent * came.select(choose(simd, stays, change.factors), share);
                    *total = *product * value;
                }
            }
        }
    }
}

impl Change {
    #[inline(always)]
    fn new(edge: &Edge, Point { at, weight }: Point) -> Self {
        let (before, after, rest) = (edge.passed, edge.passed * edge.share, 1.0 - at);
        let (undo, stays) = (1.0 / (before * rest + at), after * rest + at);
        let earlier = (1.0 - before) * undo;
        Self {
            factors: [stays * undo, after * rest * undo],
            credits: [weight * ((1.0 - after) / stays - earlier), weight * (-1.0 / rest - earlier)],
        }
    }
}

#[inline(always)]
fn choose<S: Simd>(simd: S, first: mask64x8<S>, options: [f64; 2]) -> f64x8<S> {
    first.select(f64x8::splat(simd, options[0]), f64x8::splat(simd, options[1]))
}
