//! One side of a split in words.

use crate::dataset::Schema;
use crate::forest::{Node, Tree};
use crate::report::Speller;

pub struct Conditions<'a> {
    tree: &'a Tree,
    names: Vec<String>,
    spellers: Vec<Speller<'a>>,
}

impl<'a> Conditions<'a> {
    pub fn new(schema: &'a Schema, tree: &'a Tree) -> Self {
        Self { tree, names: schema.feature_names(), spellers: Speller::all(schema) }
    }

    /// The condition that leads to `node`, and whether missing values join it. `above` runs from the root to its parent.
    pub fn of(&self, above: impl DoubleEndedIterator<Item = usize>, node: usize) -> (String, bool) {
        let mut child = node;
        let mut turns = above.rev().filter_map(|parent| match self.tree.node(parent) {
            Node::Split { split, left } => Some((split, std::mem::replace(&mut child, parent) != left)),
            Node::Leaf(_) => None,
        });
        let Some((split, right)) = turns.next() else { return ("all rows".to_owned(), false) };
        let (name, speller) = (&self.names[split.feature], self.spellers[split.feature]);
        if split.threshold == f64::MAX && split.missing_right {
            return (format!("{name} is {}", if right { "missing" } else { "present" }), false);
        }
        let condition = match speller {
            Speller::Level(levels) => {
                // Levels that an earlier split sent elsewhere cannot arrive, so they are not named.
                let order = self.tree.order(split.feature);
                let mut places = 0..order.map_or(levels.len(), <[_]>::len);
                for (turn, right) in turns.filter(|(turn, _)| turn.feature == split.feature).chain([(split, right)]) {
                    let first_right = (turn.threshold + 1.0) as usize;
                    places = if right {
                        places.start.max(first_right)..places.end
                    } else {
                        places.start..places.end.min(first_right)
                    };
                }
                let mut chosen: Vec<usize> =
                    places.map(|place| order.map_or(place, |order| order[place] as usize)).collect();
                chosen.sort_unstable();
                match &chosen.into_iter().map(|level| levels[level].as_str()).collect::<Vec<_>>()[..] {
                    [only] => format!("{name} = {only}"),
                    several => format!("{name} in {{{}}}", several.join(", ")),
                }
            }
            _ => format!("{name} {} {}", if right { '>' } else { '≤' }, speller.threshold(split.threshold)),
        };
        (condition, right == split.missing_right)
    }
}
