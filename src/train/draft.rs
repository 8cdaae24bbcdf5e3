//! A tree while it grows: nodes in the order of their making, with ranks where the finished tree has thresholds.

use std::ops::Range;

use super::Criterion;
use super::rows::Rows;
use super::split::{Choice, weighted_median};
use super::view::TreeView;
use crate::forest::{ClassWeight, Split, Tree};

#[derive(Default)]
pub struct Draft {
    nodes: Vec<DraftNode>,
    /// The weight of each leaf, and once the tree is finished of each split.
    weights: Vec<f32>,
    class_weights: Vec<ClassWeight>,
    queue: Vec<u32>,
}

#[derive(Clone)]
enum DraftNode {
    Split { feature: u32, left: u32, threshold: Threshold, missing_right: Option<bool> },
    Number(f64),
    Classes(Range<u32>),
}

#[derive(Clone, Copy)]
enum Threshold {
    /// The ranks on either side. Looking up their values misses the cache, so that is left until misses can overlap.
    Between([i32; 2]),
    At(f64),
}

impl Draft {
    /// Starts over with a root, which is node 0.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.weights.clear();
        self.class_weights.clear();
        self.nodes.push(DraftNode::Number(0.0));
        self.weights.push(0.0);
    }

    /// Makes `node` a split, and returns the index of its left child.
    #[inline(always)]
    pub fn split(&mut self, node: usize, choice: Choice, neighbours: [i32; 2]) -> usize {
        let left = self.nodes.len();
        self.nodes.extend([DraftNode::Number(0.0), DraftNode::Number(0.0)]);
        self.weights.extend([0.0; 2]);
        let threshold = match choice.threshold {
            _ if neighbours[1] == i32::MAX => Threshold::At(f64::MAX),
            Some(value) => Threshold::At(value),
            None => Threshold::Between(neighbours),
        };
        let missing_right = choice.saw_missing.then_some(choice.rule.missing_right);
        self.nodes[node] =
            DraftNode::Split { feature: choice.feature as u32, left: left as u32, threshold, missing_right };
        left
    }

    /// Makes `node` a leaf that holds `rows`.
    #[inline(always)]
    pub fn leaf(&mut self, node: usize, rows: &Rows, criterion: Criterion) {
        let (least, most) = rows.extremes();
        let (weight, moment) = rows
            .iter()
            .fold((0.0, 0.0), |(total, moment), (weight, target)| (total + weight, moment + weight * target));
        self.weights[node] = weight as f32;
        self.nodes[node] = match criterion {
            Criterion::Gini | Criterion::Entropy => {
                let start = self.class_weights.len() as u32;
                if least == most {
                    self.class_weights.push(ClassWeight { class: least as u32, weight: weight as f32 });
                } else {
                    self.weigh_classes(rows);
                }
                DraftNode::Classes(start..self.class_weights.len() as u32)
            }
            Criterion::Mae => DraftNode::Number(weighted_median(rows, weight)),
            // Clamping gives equal targets back exactly.
            _ => DraftNode::Number((moment / weight).max(least).min(most)),
        };
    }

    fn weigh_classes(&mut self, rows: &Rows) {
        let mut weights = rows.weights.iter().map(|&weight| f64::from(weight));
        for run in rows.targets[..rows.len].chunk_by(|a, b| a == b) {
            let weight: f64 = weights.by_ref().take(run.len()).sum();
            self.class_weights.push(ClassWeight { class: run[0] as u32, weight: weight as f32 });
        }
    }

    pub fn finish(&mut self, view: TreeView, features: usize) -> Tree {
        let mut used = vec![false; features];
        for node in (0..self.nodes.len()).rev() {
            if let DraftNode::Split { feature, left, threshold, .. } = &mut self.nodes[node] {
                used[*feature as usize] = true;
                self.weights[node] = self.weights[*left as usize] + self.weights[*left as usize + 1];
                if let Threshold::Between(ranks) = *threshold {
                    let [below, above] = ranks.map(|rank| view.values(*feature as usize)[rank as usize]);
                    *threshold = Threshold::At(threshold_between(below, above));
                }
            }
        }

        let mut tree = Tree::with_capacity(self.nodes.len(), view.into_orders(|feature| used[feature]));
        self.queue.clear();
        self.queue.push(0);
        for place in 0..self.nodes.len() {
            match self.nodes[self.queue[place] as usize] {
                DraftNode::Split { feature, left, threshold, missing_right } => {
                    let Threshold::At(threshold) = threshold else { unreachable!("the loop above settled it") };
                    let right_is_heavier = self.weights[left as usize + 1] > self.weights[left as usize];
                    let missing_right = missing_right.unwrap_or(right_is_heavier);
                    tree.push_split(Split { feature: feature as usize, threshold, missing_right });
                    self.queue.extend([left, left + 1]);
                }
                DraftNode::Number(value) => tree.push_number(value, self.weights[self.queue[place] as usize]),
                DraftNode::Classes(Range { start, end }) => {
                    tree.push_classes(&self.class_weights[start as usize..end as usize])
                }
            }
        }
        tree
    }
}

/// Halving first cannot overflow. Between adjacent floats the sum may round up, and would send `above` left.
#[inline(always)]
fn threshold_between(below: f64, above: f64) -> f64 {
    let middle = below / 2.0 + above / 2.0;
    if middle >= below && middle < above { middle } else { below }
}
