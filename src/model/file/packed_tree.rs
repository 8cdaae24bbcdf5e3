//! One tree of the compact form: its arrays, packed, in the order that docs/export.md gives.

use super::packing::Packer;
use super::tree::{LEAF, StoredOrder, StoredPlaces, StoredQuantiles, StoredTree};
use super::unpacking::{Array, Floats, Unpacker};

/// Where each array of a [`StoredTree`] lies in a section.
pub struct PackedTree<'a> {
    /// For each node, 1 if it is a split, so that counting bits finds a node's place in the other arrays.
    pub is_split: Array<'a>,
    /// For each split. Format 1 has no `is_split`, and instead each node's feature plus one.
    pub feature: Array<'a>,
    pub threshold: Floats<'a>,
    pub missing_right: Array<'a>,
    pub value: Floats<'a>,
    pub class_count: Array<'a>,
    pub class: Array<'a>,
    pub weight: Array<'a>,
    pub change: Array<'a>,
    orders: ByFeature<'a>,
    places: ByFeature<'a>,
    /// `count`, `target` and `weight`.
    pub quantiles: Option<[Array<'a>; 3]>,
    version: u64,
}

type ByFeature<'a> = Vec<(usize, Array<'a>)>;

pub fn pack(tree: &StoredTree) -> Vec<u8> {
    let (mut packer, wide) = (Packer::default(), |&word: &u32| u64::from(word));
    let single = |value: &f32| u64::from(value.to_bits());
    packer.array(tree.feature.iter().map(|&feature| u64::from(feature != LEAF)));
    packer.array(tree.tested_features().into_iter().map(|feature| feature as u64));
    packer.floats(&tree.threshold);
    packer.array(tree.missing_right.iter().map(|&side| side.into()));
    packer.floats(&tree.value);
    packer.array(tree.class_count.iter().map(wide));
    packer.array(tree.class.iter().map(wide));
    packer.array(tree.weight.iter().map(single));
    packer.array(tree.orders.iter().map(|order| order.feature as u64));
    tree.orders.iter().for_each(|order| packer.array(order.levels.iter().map(wide)));
    packer.array(tree.change.iter().map(single));
    packer.array(tree.places.iter().map(|places| places.feature as u64));
    tree.places.iter().for_each(|places| packer.array(places.packed.iter().map(wide)));
    if let Some(StoredQuantiles { count, target, weight }) = &tree.quantiles {
        [count, target].into_iter().for_each(|words| packer.array(words.iter().map(wide)));
        packer.array(weight.iter().map(single));
    }
    packer.finish()
}

impl<'a> PackedTree<'a> {
    /// Finds the arrays, without reading them.
    pub fn new(bytes: &'a [u8], version: u64) -> Option<Self> {
        let by_feature = |rest: &mut Unpacker<'a>| -> Option<ByFeature<'a>> {
            rest.array()?
                .to_vec(|word| word as usize)?
                .into_iter()
                .map(|feature| Some((feature, rest.array()?)))
                .collect()
        };
        let mut rest = Unpacker::new(bytes);
        let tree = Self {
            is_split: if version > 1 { rest.array()? } else { Array::default() },
            feature: rest.array()?,
            threshold: rest.floats()?,
            missing_right: rest.array()?,
            value: rest.floats()?,
            class_count: rest.array()?,
            class: rest.array()?,
            weight: rest.array()?,
            orders: by_feature(&mut rest)?,
            change: if version > 1 { rest.array()? } else { Array::default() },
            places: if version > 1 { by_feature(&mut rest)? } else { Vec::new() },
            quantiles: if rest.is_finished() { None } else { Some([rest.array()?, rest.array()?, rest.array()?]) },
            version,
        };
        (rest.is_finished() && tree.is_split.holds_bits()).then_some(tree)
    }

    /// Numbers too wide for their field are cut short here. The tree is then checked like any other.
    pub fn unpack(&self) -> Option<StoredTree> {
        let quantiles = |[count, target, weight]: [Array; 3]| {
            Some(StoredQuantiles {
                count: count.to_vec(narrow)?,
                target: target.to_vec(narrow)?,
                weight: weight.to_vec(single)?,
            })
        };
        Some(StoredTree {
            feature: self.features_of_nodes()?,
            threshold: self.threshold.to_vec()?,
            missing_right: self.missing_right.to_vec(|side| side as u8)?,
            value: self.value.to_vec()?,
            class_count: self.class_count.to_vec(narrow)?,
            class: self.class.to_vec(narrow)?,
            change: self.change.to_vec(single)?,
            weight: self.weight.to_vec(single)?,
            quantiles: self.quantiles.map_or(Some(None), |arrays| quantiles(arrays).map(Some))?,
            ..self.categories()?
        })
    }

    /// A tree that has only the `orders` and the `places`.
    pub fn categories(&self) -> Option<StoredTree> {
        let order = |&(feature, levels): &(_, Array)| Some(StoredOrder { feature, levels: levels.to_vec(narrow)? });
        let places = |&(feature, packed): &(_, Array)| Some(StoredPlaces { feature, packed: packed.to_vec(narrow)? });
        Some(StoredTree {
            orders: self.orders.iter().map(order).collect::<Option<_>>()?,
            places: self.places.iter().map(places).collect::<Option<_>>()?,
            ..StoredTree::default()
        })
    }

    fn features_of_nodes(&self) -> Option<Vec<i32>> {
        if self.version == 1 {
            return self.feature.to_vec(|feature| (feature as i32).wrapping_sub(1));
        }
        let (tested, mut nodes) =
            (self.feature.to_vec(|feature| feature as i32)?, self.is_split.to_vec(|bit| bit as i32)?);
        let mut splits = 0;
        for node in &mut nodes {
            let (is_split, feature) = (*node != 0, tested.get(splits).copied().unwrap_or(LEAF));
            (*node, splits) =
                (std::hint::select_unpredictable(is_split, feature, LEAF), splits + usize::from(is_split));
        }
        (splits == tested.len()).then_some(nodes)
    }
}

pub fn narrow(word: u64) -> u32 {
    word as u32
}

pub fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}
