//! What each class's rows weigh, on top of their own weights.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::dataset::Schema;
use crate::table::quoted;
use crate::train::{Error, Setting};

/// What each class's rows weigh.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClassWeights {
    /// In inverse proportion to the class's size, so that all classes weigh the same.
    Balanced,
    /// The same, by the class's size in each tree's own bag.
    BalancedSubsample,
    /// By name. A class that is not named weighs 1.
    Named(Vec<(String, f64)>),
}

pub(super) fn weights_by_class(named: &[(String, f64)], schema: &Schema) -> Result<Vec<f64>, Error> {
    let refuse = |problem: String| Error::Invalid(Setting::ClassWeight, problem);
    let mut weights = vec![None; schema.classes().map_or(0, <[_]>::len)];
    for (name, weight) in named {
        if weights[super::find_class(schema, name).map_err(refuse)?].replace(*weight).is_some() {
            return Err(refuse(format!("names {} twice", quoted(name))));
        }
    }
    Ok(weights.into_iter().map(|weight| weight.unwrap_or(1.0)).collect())
}

impl FromStr for ClassWeights {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Ok(named) = serde_plain::from_str(&text.replace('-', "_")) {
            return Ok(named);
        }
        // A label may hold commas and equals signs, so a pair ends only where a number follows the last sign.
        let (mut named, mut start) = (Vec::new(), 0);
        for end in text.match_indices(',').map(|(at, _)| at).chain([text.len()]) {
            let pair = text[start..end].rsplit_once('=');
            if let Some((name, Ok(weight))) = pair.map(|(name, weight)| (name, weight.trim().parse::<f64>())) {
                named.push((name.trim().to_owned(), weight));
                start = end + 1;
            }
        }
        if start <= text.len() || !named.iter().all(|(_, weight)| *weight >= 0.0 && weight.is_finite()) {
            return Err(
                "use balanced, balanced_subsample, or classes with weights of 0 or more, such as fraud=20,ok=1"
                    .to_owned(),
            );
        }
        Ok(Self::Named(named))
    }
}

impl std::fmt::Display for ClassWeights {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Balanced => f.write_str("balanced"),
            Self::BalancedSubsample => f.write_str("balanced_subsample"),
            Self::Named(named) => f.write_str(
                &named.iter().map(|(name, weight)| format!("{name}={weight}")).collect::<Vec<_>>().join(","),
            ),
        }
    }
}
