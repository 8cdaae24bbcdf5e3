//! Orders a category's levels for one tree by how common they are, so that a cut sets the rarer ones apart.

use crate::dataset::Feature;

/// The place of a level that the tree's rows lack. The others follow it, from the rarest to the commonest.
pub const UNSEEN: f64 = 0.0;

pub struct Rarity {
    /// By level, and last for a blank. A level that training never saw is read as a blank.
    places: Vec<u32>,
}

impl Rarity {
    /// Equally common levels keep the order in which `sample` first has them, which is random.
    pub fn new(feature: &Feature, levels: usize, sample: &[u32]) -> Self {
        let (mut own, mut met) = (Self { places: vec![0; levels + 1] }, Vec::new());
        for &row in sample {
            let level = own.index(feature.values.get(row as usize));
            met.extend((own.places[level] == 0).then_some(level));
            own.places[level] += 1;
        }
        met.sort_by_key(|&level| own.places[level]);
        (1..).zip(met).for_each(|(place, level)| own.places[level] = place);
        own
    }

    /// The place of a level, or of NaN.
    #[inline]
    pub fn place(&self, level: f64) -> f64 {
        self.places[self.index(level)].into()
    }

    /// Each level's place.
    pub fn into_places(mut self) -> Vec<u32> {
        self.places.pop();
        self.places
    }

    #[inline]
    fn index(&self, level: f64) -> usize {
        level.min((self.places.len() - 1) as f64) as usize
    }
}
