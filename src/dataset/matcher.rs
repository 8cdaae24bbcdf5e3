//! How a cell finds its level again.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::levels::{canonical, value};
use crate::table::case::{folded, is_word, usual_width};
use crate::table::{Case, Decimal, Numbers, Texts, numeral, tidy};

/// A way in which a cell may equal a level. They are tried from the strictest on.
#[derive(Clone, Copy)]
enum Likeness {
    Exact,
    Width,
    Word,
    Folded,
    LowerCase,
}

impl Likeness {
    fn allowed(case: Case) -> &'static [Self] {
        match case {
            Case::Words => &[Self::Exact, Self::Width, Self::Word, Self::LowerCase],
            Case::Fold => &[Self::Exact, Self::Folded],
            Case::Keep => &[Self::Exact],
            Case::AsGiven => &[Self::Exact, Self::LowerCase],
        }
    }

    fn key(self, text: &str) -> Option<String> {
        match self {
            Self::Exact => Some(text.to_owned()),
            Self::Width => Some(usual_width(text).into_owned()),
            Self::Word => is_word(text).then(|| folded(text)),
            Self::Folded => Some(folded(text)),
            Self::LowerCase => Some(text.to_lowercase()),
        }
    }
}

/// Finds a cell among known levels: as written, else by a near-identical spelling where only one fits, else by value,
/// else by what it says of yes and no.
pub(super) struct Matcher {
    levels: Vec<String>,
    case: Case,
    /// For each likeness, the level that has a key; `None` where several do. Each is built on first use.
    by_key: [OnceLock<HashMap<String, Option<usize>>>; 5],
    by_value: OnceLock<HashMap<u64, usize>>,
    by_truth: OnceLock<[Option<usize>; 2]>,
}

impl Matcher {
    pub fn new(levels: &[String], case: Case) -> Self {
        Self {
            levels: levels.to_vec(),
            case,
            by_key: Default::default(),
            by_value: OnceLock::new(),
            by_truth: OnceLock::new(),
        }
    }

    pub fn find(&self, cell: &str, decimal: Option<Decimal>) -> Option<usize> {
        let cell = tidy(cell);
        let spelling = canonical(&cell, self.case);
        let alike = |&likeness: &Likeness| *self.by_key(likeness).get(&likeness.key(spelling)?)?;
        let by_value = || {
            let levels = self.levels.iter().enumerate().rev();
            levels.filter_map(|(index, level)| Some((value(level, decimal)?.to_bits(), index))).collect()
        };
        let equal = || {
            let value = value(&cell, decimal)?;
            self.by_value.get_or_init(by_value).get(&value.to_bits()).copied()
        };
        Likeness::allowed(self.case).iter().find_map(alike).or_else(equal).or_else(|| self.find_truth(spelling))
    }

    fn by_key(&self, likeness: Likeness) -> &HashMap<String, Option<usize>> {
        self.by_key[likeness as usize].get_or_init(|| {
            let mut map = HashMap::default();
            for (index, level) in self.levels.iter().enumerate() {
                let Some(key) = likeness.key(canonical(level, self.case)) else { continue };
                let shared = matches!(likeness, Likeness::Exact).then_some(index);
                map.entry(key).and_modify(|only| *only = shared).or_insert(Some(index));
            }
            map
        })
    }

    /// A boolean matches any other way to say yes or no, on either side.
    fn find_truth(&self, cell: &str) -> Option<usize> {
        let by_truth = || {
            // `F` and `1` say yes or no only if all the levels do.
            let are_all = self.levels.iter().all(|level| truth(level).is_some() || numeral::is_missing(level));
            let says = |level: &str, wanted| truth(level) == Some(wanted) && (are_all || is_word(level));
            [false, true].map(|wanted| {
                let mut levels = (0..self.levels.len()).filter(|&index| says(&self.levels[index], wanted));
                levels.next().filter(|_| levels.next().is_none())
            })
        };
        let wanted = usize::from(truth(cell)?);
        let level = self.by_truth.get_or_init(by_truth)[wanted]?;
        numeral::boolean(cell).or(numeral::boolean(&self.levels[level])).map(|_| level)
    }

    /// The known level for each of a column's own.
    pub fn match_levels(&self, texts: &Texts) -> Vec<Option<usize>> {
        texts.levels().iter().map(|level| self.find(level, texts.conventions.decimal)).collect()
    }

    /// Each row's known level, or NaN; and how many rows hold text that matches none and does not say "missing".
    pub fn match_all(&self, texts: &Texts) -> (Numbers, usize) {
        let matched = self.match_levels(texts);
        let is_unseen = |&level: &usize| matched[level].is_none() && !numeral::is_missing(&texts.levels()[level]);
        let counts = texts.counts();
        let unseen = (0..counts.len()).filter(is_unseen).map(|level| counts[level]).sum();
        let codes: Vec<f64> = matched.iter().map(|level| level.map_or(f64::NAN, |level| level as f64)).collect();
        (texts.map(&codes), unseen)
    }
}

fn truth(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 6]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_true = is_among(["true", "t", "yes", "y", "1", "1.0"]);
    (is_true || is_among(["false", "f", "no", "n", "0", "0.0"])).then_some(is_true)
}
