//! Puts a model together from stored parts. A file may be damaged or edited, so after these checks nothing may panic.

use rayon::prelude::*;

use super::format_1;
use super::header::StoredHeader;
use super::tree::{Expected, StoredTree, require};
use crate::dataset::Task;
use crate::forest::{Combine, Forest, TreeGroup};
use crate::model::{Header, Model};
use crate::uncertainty::{Link, Quantiles};

/// A model's parts as a file holds them, with each tree still in the file's own form `T`.
pub struct Stored<T> {
    pub header: StoredHeader,
    pub trees: Vec<T>,
    /// The distinct training targets, if quantiles are kept.
    pub quantile_targets: Option<Vec<f64>>,
    /// In format 1, the copy of each tree that holds its quantiles.
    pub copies: Vec<T>,
}

impl<T: Sync> Stored<T> {
    /// Decodes the trees in parallel, and checks everything.
    pub fn into_model(self, decode: impl Fn(&T) -> Result<StoredTree, String> + Sync) -> Result<Model, String> {
        let Self { header, trees, quantile_targets, copies } = self;
        let (header, groups) = header.into_parts();
        header.check(&groups)?;
        let (levels, output, settings) =
            (header.schema.feature_levels(), header.schema.output(), &header.recipe.settings);
        if trees.len() != settings.trees {
            return Err(format!("it should have {} trees, but has {}", settings.trees, trees.len()));
        }
        require(quantile_targets.is_some() == header.recipe.quantile_forest, "its quantiles do not fit its settings")?;
        require(
            quantile_targets.iter().all(|all| all.is_sorted_by(|a, b| a < b)),
            "its quantile targets are out of order",
        )?;

        let first_stage: usize = groups.iter().filter(|group| !group.corrects).map(|group| group.trees).sum();
        let build = |(position, tree): (usize, &T)| {
            let (mut tree, corrects) = (decode(tree)?, position >= first_stage);
            if let Some(copy) = copies.get(position) {
                tree = format_1::with_quantiles(tree, decode(copy)?);
            }
            let quantile_targets = quantile_targets.as_ref().filter(|_| !corrects).map(Vec::len);
            Ok(tree.into_tree(Expected { levels: &levels, output, corrects, quantile_targets })?)
        };
        // Collecting every result first makes the error the same on any number of threads.
        let built: Vec<Result<_, String>> = trees.par_iter().enumerate().map(build).collect();
        let named =
            (1..).zip(built).map(|(number, tree)| tree.map_err(|problem| format!("in tree {number}, {problem}")));
        let (trees, leaves): (_, Vec<_>) = named.collect::<Result<_, _>>()?;
        let quantiles = quantile_targets.map(|targets| Quantiles::new(targets, leaves.into_iter().flatten().collect()));
        Ok(Model { forest: Forest { trees, groups, output, combine: settings.combine }, header, quantiles })
    }
}

impl Header {
    fn check(&self, groups: &[TreeGroup]) -> Result<(), String> {
        self.schema.validate()?;
        let (settings, has_groups) = (&self.recipe.settings, self.schema.group_name().is_some());
        self.recipe
            .check(&self.schema)
            .and(settings.check_groups(has_groups))
            .and(self.recipe.decision.class(&self.schema))
            .map_err(|problem| format!("in its settings, {problem}"))?;
        let fit = |holds: bool, part: &str| {
            require(holds, "do not fit the rest").map_err(|rest| format!("its {part} {rest}"))
        };
        let is_plain = groups == [TreeGroup::plain(settings.trees)];
        fit(
            groups
                .iter()
                .all(|group| (1..=settings.trees).contains(&group.trees) && (0.0..=16.0).contains(&group.weight))
                && groups.iter().map(|group| group.trees).sum::<usize>() == settings.trees
                && groups.is_sorted_by_key(|group| group.corrects)
                && (groups.iter().filter(|group| !group.corrects).map(|group| group.weight).sum::<f64>() - 1.0).abs()
                    < 1e-9
                && (is_plain || settings.combine == Combine::Mean && self.training.shard.is_none()),
            "groups of trees",
        )?;
        let classes = self.schema.classes().map(<[_]>::len);
        let counts = &self.training.class_rows;
        fit(
            counts.len() == classes.unwrap_or(0) && counts.iter().all(|&rows| rows <= self.training.rows),
            "class counts",
        )?;
        let to_calibrate = self.schema.several().iter().filter(|target| target.classes.is_some()).count();
        let can_be_corrected = self.schema.task() != Task::Survival && self.link.by_target.len() == to_calibrate;
        fit(can_be_corrected || groups.iter().all(|group| !group.corrects), "correcting trees")?;
        fit(self.training.rows <= crate::train::MAX_ROWS, "training rows")?;
        fit(self.profile.as_ref().is_none_or(|profile| profile.fits(&self.schema)), "summaries of the columns")?;
        fit(self.runs_fit(), "runs of trees")?;
        fit(self.training.shard.as_ref().is_none_or(|shard| shard.fits(self)), "shard's figures")?;
        fit(self.training.known.as_ref().is_none_or(|known| known.fit(self)), "known rows")?;
        fit(self.checks.fit(self), "checks")?;
        let Link { range, calibration, by_target, .. } = &self.link;
        // Corrected shares mean nothing until they are clamped and calibrated.
        let is_mapped = classes.is_none() || *range == Some([0.0, 1.0]) && calibration.is_some();
        let is_corrected = groups.iter().any(|group| group.corrects);
        fit(
            range.is_some() == (is_corrected && self.schema.output().is_single())
                && range.is_none_or(|[least, most]| least <= most && is_mapped),
            "range's ends",
        )?;
        let of_several = by_target.iter().map(|(channels, calibration)| (calibration, Some(channels.width)));
        for (calibration, classes) in calibration.iter().map(|calibration| (calibration, classes)).chain(of_several) {
            let moderate = calibration.offsets.iter().chain([&calibration.slope]).all(|number| number.abs() < 1e100);
            fit(moderate && Some(calibration.offsets.len()) == classes, "calibration's numbers")?;
        }
        let Some(oob) = &self.oob else { return Ok(()) };
        let fits = oob.scores.fit(&self.schema) && oob.conformal.is_some() == self.schema.output().is_single();
        fit(fits && oob.scores.rows() <= self.training.rows as u64, "out-of-bag scores")
    }
}
