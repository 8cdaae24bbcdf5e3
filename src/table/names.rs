//! Names of columns, levels and classes: tidying them and finding them.

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::formula::unguard;

/// The text without spaces around it or a formula's guard, and with its accents composed, so that equal-looking names
/// are equal.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let text = unguard(text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}')));
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}

/// Finds names in a list: as written, or else in another letter case where only one fits.
pub(crate) struct Lookup {
    exact: HashMap<String, usize>,
    /// `None` where several names share a lower case. Rarely needed, so built on first use.
    by_lower_case: OnceLock<HashMap<String, Option<usize>>>,
}

impl Lookup {
    pub fn new<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        Self { exact: names.into_iter().map(S::into).zip(0..).collect(), by_lower_case: OnceLock::new() }
    }

    pub fn find_exact(&self, name: &str) -> Option<usize> {
        self.exact.get(&*tidy(name)).copied()
    }

    /// The names in a list as it was typed: the whole of it if that is a name, or else its parts between commas.
    pub fn names_in<'a>(&self, list: &'a str) -> Vec<&'a str> {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        if self.find(list).is_some() { vec![list] } else { names.collect() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.find_exact(name).or_else(|| *self.by_lower_case().get(&tidy(name).to_lowercase())?)
    }

    fn by_lower_case(&self) -> &HashMap<String, Option<usize>> {
        self.by_lower_case.get_or_init(|| {
            let mut lower = HashMap::default();
            for (name, &index) in &self.exact {
                lower.entry(name.to_lowercase()).and_modify(|only| *only = None).or_insert(Some(index));
            }
            lower
        })
    }
}

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let slips_allowed = (name.chars().count() + 1) / 3;
    let slips = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        if name.len() >= 3 && candidate.starts_with(&name) {
            return slips_allowed.min(candidate.len() - name.len());
        }
        // The distance takes quadratic time, and cannot be small between texts of very different lengths.
        if candidate.len() > 4 * name.len() + 4 { usize::MAX } else { strsim::osa_distance(&name, &candidate) }
    };
    let nearest = candidates.into_iter().map(|candidate| (slips(candidate), candidate)).min_by_key(|&(slips, _)| slips);
    nearest.filter(|&(slips, _)| slips <= slips_allowed).map(|(_, candidate)| candidate)
}

/// Whether a column is called what pandas or Dask call an index without a name when they store it.
pub(crate) fn is_stored_index(name: &str) -> bool {
    name == "__null_dask_index__" || (name.starts_with("__index_level_") && name.ends_with("__"))
}
