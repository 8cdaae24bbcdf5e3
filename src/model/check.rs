//! Puts a model together from stored parts. A file may be damaged or edited, so after these checks nothing may panic.

use rayon::prelude::*;

use super::stored_tree::{Shape, StoredTree};
use super::{Header, Model};
use crate::forest::{Combine, Forest};
use crate::metrics::Scores;
use crate::uncertainty::QuantileForest;

/// A model's parts as a file holds them, with each tree still in the file's own form `T`.
pub struct Stored<T> {
    pub header: Header,
    pub trees: Vec<T>,
    /// The distinct training targets, and the trees that weigh them.
    pub quantiles: Option<(Vec<f64>, Vec<T>)>,
}

impl<T: Sync> Stored<T> {
    /// Decodes the trees in parallel, and checks everything.
    pub fn into_model(self, decode: impl Fn(&T) -> Result<StoredTree, String> + Sync) -> Result<Model, String> {
        let Self { header, trees, quantiles } = self;
        header.check()?;
        let (levels, settings) = (header.schema.feature_levels(), &header.recipe.settings);
        let forest = |trees: &[T], classes: Option<usize>, combine: Combine| {
            if trees.len() != settings.trees {
                return Err(format!("it should have {} trees, but has {}", settings.trees, trees.len()));
            }
            let build = |tree| Ok(decode(tree)?.into_tree(Shape { levels: &levels, classes })?);
            // Collecting every result first makes the error the same on any number of threads.
            let built: Vec<Result<_, String>> = trees.par_iter().map(build).collect();
            let named =
                (1..).zip(built).map(|(number, tree)| tree.map_err(|problem| format!("in tree {number}, {problem}")));
            Ok(Forest { trees: named.collect::<Result<_, _>>()?, classes, combine })
        };
        let quantiles = match quantiles {
            Some((targets, _)) if !targets.is_sorted_by(|a, b| a < b) => {
                return Err("its quantile targets are out of order".to_owned());
            }
            Some((targets, trees)) => {
                Some(QuantileForest { forest: forest(&trees, Some(targets.len()), Combine::Mean)?, targets })
            }
            None => None,
        };
        let forest = forest(&trees, header.schema.classes().map(<[_]>::len), settings.combine)?;
        Ok(Model { header, forest, quantiles })
    }
}

impl Header {
    fn check(&self) -> Result<(), String> {
        self.schema.validate()?;
        let features = self.schema.feature_levels().len();
        self.recipe.check(self.schema.task(), features).map_err(|problem| format!("in its settings, {problem}"))?;
        let require =
            |holds: bool, part: &str| if holds { Ok(()) } else { Err(format!("its {part} do not fit the rest")) };
        let classes = self.schema.classes().map(<[_]>::len);
        let counts = &self.training.class_rows;
        require(
            counts.len() == classes.unwrap_or(0) && counts.iter().all(|&rows| rows <= self.training.rows),
            "class counts",
        )?;
        require(self.training.rows <= crate::train::MAX_ROWS, "training rows")?;
        require(self.runs_fit(), "runs of trees")?;
        require(self.training.shard.as_ref().is_none_or(|shard| shard.fits(self)), "shard's figures")?;
        if let Some(calibration) = &self.calibration {
            let moderate = calibration.offsets.iter().chain([&calibration.slope]).all(|number| number.abs() < 1e100);
            require(moderate && Some(calibration.offsets.len()) == classes, "calibration's numbers")?;
        }
        let Some(oob) = &self.oob else { return Ok(()) };
        let fits = match (&oob.scores, classes) {
            (Scores::Classification(scores), Some(classes)) => scores.is_consistent(classes),
            (Scores::Regression(_), None) => true,
            _ => false,
        };
        require(fits && oob.scores.rows() <= self.training.rows as u64, "out-of-bag scores")
    }
}
