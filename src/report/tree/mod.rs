//! One tree in the user's own terms, as rules, as DOT or as a picture. All three are drawn from one [`Outline`].

mod condition;
mod draw;

use serde::Serialize;

use super::labels::abridge;
use super::words;
use crate::forest::{Combine, Node, Tree};
use crate::model::Model;
use condition::Conditions;

/// The top of a tree, or all of it.
#[derive(Clone, Debug, Serialize)]
pub struct Outline {
    /// The nodes, depth first and left before right.
    pub nodes: Vec<Branch>,
}

/// A node, and the condition that leads to it.
#[derive(Clone, Debug, Serialize)]
pub struct Branch {
    /// The position of its parent in the outline.
    pub parent: Option<usize>,
    /// How many splits lie above it.
    pub depth: usize,
    /// Which of the parent's rows come here.
    pub condition: String,
    /// Whether those with a missing value, or a level that the tree never saw, come here too.
    pub missing: bool,
    /// The total weight of the training rows that did.
    pub weight: f64,
    /// Their commonest class.
    pub class: Option<String>,
    /// The share of that class, or the mean of the leaves below.
    pub value: f64,
    /// Whether the tree ends here.
    pub leaf: bool,
    /// How many nodes below it are not shown.
    pub hidden: usize,
    #[serde(skip)]
    class_index: usize,
}

impl Outline {
    /// The nodes of one of the model's trees, down to `most_depth` splits.
    pub fn new(model: &Model, tree: &Tree, most_depth: Option<usize>) -> Self {
        let (conditions, classes) = (Conditions::new(model.schema(), &tree.shape), model.schema().classes());
        let mut nodes: Vec<Branch> = Vec::new();
        // The nodes from the root to the current one, each with the sums of the leaves below it that have been met.
        let mut open: Vec<Open> = Vec::new();
        let mut waiting = vec![(0, 0)];
        let close = |open: &mut Vec<Open>, nodes: &mut Vec<Branch>, depth: usize| {
            while let Some(Open { place, weight, sums, .. }) = (open.len() > depth).then(|| open.pop()).flatten() {
                let class = model.forest.output.truth(model.forest.output.point(&sums)).0;
                let node = &mut nodes[place];
                (node.weight, node.value, node.class_index) = (weight, sums[class] / weight, class);
                node.class = classes.map(|classes| classes[class].clone());
                if let Some(parent) = open.last_mut() {
                    parent.weight += weight;
                    parent.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        };
        while let Some((index, depth)) = waiting.pop() {
            let node = tree.shape.node(index);
            let shown = most_depth.is_none_or(|most| depth <= most);
            if shown {
                close(&mut open, &mut nodes, depth);
                let (condition, missing) = conditions.of(open.iter().map(|above| above.index), index);
                let (parent, leaf) = (open.last().map(|parent| parent.place), matches!(node, Node::Leaf(_)));
                let sums = vec![0.0; classes.map_or(1, <[_]>::len)];
                open.push(Open { index, place: nodes.len(), weight: 0.0, sums });
                let (weight, value) = (0.0, 0.0);
                nodes.push(Branch {
                    parent,
                    depth,
                    condition,
                    missing,
                    weight,
                    class: None,
                    value,
                    leaf,
                    hidden: 0,
                    class_index: 0,
                });
            }
            let last = open.last_mut().expect("the root is always shown");
            nodes[last.place].hidden += usize::from(!shown);
            match node {
                Node::Split { left, .. } => waiting.extend([(left + 1, depth + 1), (left, depth + 1)]),
                Node::Leaf(leaf) => {
                    let weight = tree.leaves.weight(leaf);
                    last.weight += weight;
                    Combine::Mean.outputs(tree.leaves.get(leaf), |output, value| last.sums[output] += weight * value);
                }
            }
        }
        close(&mut open, &mut nodes, 0);
        Self { nodes }
    }
}

struct Open {
    index: usize,
    place: usize,
    weight: f64,
    sums: Vec<f64>,
}

impl Branch {
    /// The condition, in at most `most` characters, and where missing values go.
    fn rule(&self, most: usize) -> String {
        abridge(&words::safe(&self.condition), most as f64, |_| 1.0) + if self.missing { ", or missing" } else { "" }
    }

    /// `Adelie (97.0% of 130)`, or `4,207 (from 130)`. The class takes at most `most` characters.
    fn answer(&self, most: usize) -> String {
        let weight =
            if self.weight.fract() == 0.0 { words::count(self.weight as u64) } else { words::figure(self.weight) };
        match &self.class {
            Some(class) => {
                format!(
                    "{} ({} of {weight})",
                    abridge(&words::safe(class), most as f64, |_| 1.0),
                    words::percent(self.value)
                )
            }
            None => format!("{} (from {weight})", words::figure(self.value)),
        }
    }
}
