//! One side of a split in words.

use crate::dataset::Schema;
use crate::forest::{LevelPlaces, Node, Shape};
use crate::report::Speller;
use crate::report::words::count;

/// A longer list of levels is cut short.
const MOST_LEVELS: usize = 100;

pub struct Conditions<'a> {
    tree: &'a Shape,
    names: Vec<String>,
    spellers: Vec<Speller<'a>>,
}

impl<'a> Conditions<'a> {
    pub fn new(schema: &'a Schema, tree: &'a Shape) -> Self {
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
            // A blank text lacks every word, so no value is ever missing.
            Speller::Word { column, word } => {
                return (format!("{column} {} \"{word}\"", if right { "has" } else { "lacks" }), false);
            }
            Speller::Level(levels) => {
                // Levels that an earlier split sent elsewhere cannot arrive, so they are not named.
                let mut reach = [f64::NEG_INFINITY, f64::INFINITY];
                for (turn, right) in turns.filter(|(turn, _)| turn.feature == split.feature).chain([(split, right)]) {
                    let [above, up_to] = reach;
                    reach = if right { [above.max(turn.threshold), up_to] } else { [above, up_to.min(turn.threshold)] };
                }
                let places = self.tree.places(split.feature);
                let mut chosen = levels.iter().enumerate().filter_map(|(level, name)| {
                    let place = LevelPlaces::value(places, level);
                    (place > reach[0] && place <= reach[1]).then_some(name.as_str())
                });
                match (&chosen.by_ref().take(MOST_LEVELS).collect::<Vec<_>>()[..], chosen.count()) {
                    ([], _) => format!("{name} is no known level"),
                    ([only], _) => format!("{name} = {only}"),
                    (several, 0) => format!("{name} in {{{}}}", several.join(", ")),
                    (first, more) => format!("{name} in {{{}, and {} more}}", first.join(", "), count(more)),
                }
            }
            _ => format!("{name} {} {}", if right { '>' } else { '≤' }, speller.threshold(split.threshold)),
        };
        (condition, right == split.missing_right)
    }
}
