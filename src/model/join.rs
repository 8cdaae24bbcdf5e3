//! Puts the trees of several models under one header. Each tree answers as it did, though levels and classes may get
//! new numbers.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::Model;
use super::stored_tree::{Shape, StoredTree};
use crate::dataset::{Renumbering, Schema};
use crate::forest::{Combine, Forest, LevelOrder};
use crate::train::Settings;
use crate::uncertainty::QuantileForest;

/// All the trees under one header, which has no OOB summary yet.
pub fn join(parts: Vec<Model>) -> Result<Model, String> {
    let mut header = parts[0].header.clone();
    let schemas: Vec<&Schema> = parts.iter().map(Model::schema).collect();
    let (schema, renumberings) = Schema::union(&schemas);
    schema.validate().map_err(|problem| format!("the joint model would not be valid: {problem}"))?;
    (header.schema, header.oob, header.calibration, header.training.shard) = (schema, None, None, None);
    header.recipe.auto_trees = false;
    if parts.iter().any(|part| part.header.training.fingerprint != header.training.fingerprint) {
        header.training.fingerprint.clear();
    }
    header.set_runs(parts.iter().flat_map(|part| part.header.runs()).collect());
    if header.recipe.settings.trees > Settings::MAX_TREES {
        return Err("a forest has at most 1,000,000 trees".to_owned());
    }
    let classes = header.schema.classes().map(<[_]>::len);
    let mut class_rows = vec![0; classes.unwrap_or(0)];
    for (&new, &rows) in renumberings[0].classes.iter().zip(&header.training.class_rows) {
        *class_rows.get_mut(new as usize).ok_or("a class has a name that no table could give")? = rows;
    }
    header.training.class_rows = class_rows;

    let mut targets: Vec<f64> =
        parts.iter().flat_map(|part| &part.quantiles).flat_map(|twin| &twin.targets).copied().collect();
    targets.sort_unstable_by(f64::total_cmp);
    targets.dedup();
    let empty = |classes, combine| Forest { trees: Vec::new(), classes, combine };
    let mut forest = empty(classes, header.recipe.settings.combine);
    let mut twin = empty(Some(targets.len()), Combine::Mean);
    let levels = header.schema.feature_levels();
    for (part, renumbering) in parts.into_iter().zip(renumberings) {
        if part.quantiles.is_some() == targets.is_empty() {
            return Err("only some of the forests keep quantiles".to_owned());
        }
        append(&mut forest, part.forest, &renumbering, &levels)?;
        if let Some(quantiles) = part.quantiles {
            let place = |value: &f64| targets.partition_point(|target| target < value) as u32;
            let renumbering = Renumbering { classes: quantiles.targets.iter().map(place).collect(), ..renumbering };
            append(&mut twin, quantiles.forest, &renumbering, &levels)?;
        }
    }
    let quantiles = (!targets.is_empty()).then_some(QuantileForest { targets, forest: twin });
    Ok(Model { header, forest, quantiles })
}

fn append(all: &mut Forest, part: Forest, new: &Renumbering, levels: &[Option<usize>]) -> Result<(), String> {
    if new.levels.is_empty() && new.classes.iter().zip(0..).all(|(&new, old)| new == old) {
        all.trees.extend(part.trees);
        return Ok(());
    }
    let shape = Shape { levels, classes: all.classes };
    let renumbered = part.trees.into_par_iter().map(|tree| StoredTree::from(&tree).renumbered(new).into_tree(shape));
    let trees: Result<Vec<_>, _> = renumbered.collect();
    all.trees.extend(trees.map_err(|problem| format!("a tree does not fit the joint columns: {problem}"))?);
    Ok(())
}

impl StoredTree {
    /// The same tree for a schema with more levels and classes. A level that is new to it counts as missing.
    fn renumbered(mut self, new: &Renumbering) -> Self {
        self.orders
            .iter_mut()
            .filter_map(|order| Some((new.levels.get(&order.feature)?, order)))
            .for_each(|(levels, order)| order.levels.iter_mut().for_each(|level| *level = levels[*level as usize]));
        let mut unordered: BTreeSet<usize> =
            self.feature.iter().filter_map(|&feature| usize::try_from(feature).ok()).collect();
        self.orders.iter().for_each(|order| _ = unordered.remove(&order.feature));
        let order = |feature| Some(LevelOrder { feature, levels: new.levels.get(&feature)?.clone() });
        self.orders.extend(unordered.into_iter().filter_map(order));
        self.orders.sort_by_key(|order| order.feature);

        if !self.class.is_empty() {
            let leaves =
                (0..).zip(&self.class_count).flat_map(|(leaf, &count)| std::iter::repeat_n(leaf, count as usize));
            let classes = self.class.iter().map(|&class| new.classes[class as usize]);
            let mut entries: Vec<((u32, u32), f32)> = leaves.zip(classes).zip(self.weight).collect();
            entries.sort_by_key(|&(place, _)| place);
            (self.class, self.weight) = entries.into_iter().map(|((_, class), weight)| (class, weight)).unzip();
        }
        self
    }
}
