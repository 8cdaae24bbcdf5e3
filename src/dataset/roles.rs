//! The part that each column plays: from names as a user typed them to positions in a table.

use super::{Error, Task};
use crate::read::Want;
use crate::table::{Lookup, did_you_mean, quoted, quoted_list};

/// What to learn from a table. An entry of a list is a column's name, or else several names with commas between.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The column to predict.
    pub target: String,
    /// The task, unless the target is to settle it.
    pub task: Option<Task>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The only columns to use; all of them if this is empty.
    pub features: Vec<String>,
    /// Columns to use although they seem only to name the row.
    pub use_anyway: Vec<String>,
    /// Columns whose values are levels, although they look like numbers or dates.
    pub categorical: Vec<String>,
    /// The column that says how much each row counts. It is no feature.
    pub weight: Option<String>,
    /// The column whose rows stay together in bags and folds. It is no feature.
    pub group: Option<String>,
    /// The column of numbers or dates that orders the rows in time. It stays a feature.
    pub order: Option<String>,
}

/// The names of a table's columns, for finding those that a user or a model asks for.
pub(super) struct Header<'a> {
    file: String,
    names: Vec<&'a str>,
    lookup: Lookup,
    /// Whether the names are just positions.
    numbered: bool,
}

impl<'a> Header<'a> {
    pub fn new(file: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.collect();
        let numbered = names.iter().zip(1_usize..).all(|(name, position)| name.parse() == Ok(position));
        Self { file: file.to_owned(), lookup: Lookup::new(names.iter().copied()), names, numbered }
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.lookup.find(name)
    }

    /// `purpose` says who asks, as in "named by --target".
    pub fn find(&self, name: &str, purpose: &str) -> Result<usize, Error> {
        self.get(name).ok_or_else(|| self.lacks(vec![name.to_owned()], purpose))
    }

    /// The columns in lists as they were typed after `flag`.
    pub fn find_listed(&self, lists: &[String], flag: &str) -> Result<Vec<usize>, Error> {
        let split = |list: &'_ String| -> Vec<String> {
            let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            if self.get(list).is_some() { vec![list.clone()] } else { names.map(String::from).collect() }
        };
        lists.iter().flat_map(split).map(|name| self.find(&name, &format!("named by {flag}"))).collect()
    }

    /// The columns that a model needs. One that has a name exactly cannot also stand in for that name in another case.
    pub fn find_needed(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        let mut taken = vec![false; self.names.len()];
        let exact: Vec<_> = names.iter().map(|name| self.lookup.find_exact(name.as_ref())).collect();
        exact.iter().flatten().for_each(|&column| taken[column] = true);
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for (name, exact) in names.iter().map(AsRef::as_ref).zip(exact) {
            match exact.or_else(|| self.get(name).filter(|&column| !std::mem::replace(&mut taken[column], true))) {
                Some(column) => found.push(column),
                None => absent.push(name.to_owned()),
            }
        }
        if absent.is_empty() { Ok(found) } else { Err(self.lacks(absent, "needed by the model")) }
    }

    fn lacks(&self, names: Vec<String>, purpose: &str) -> Error {
        let advice = match did_you_mean(&names[0], self.names.iter().copied()) {
            _ if self.numbered => format!(
                "No header was found, so its columns are named 1 to {}; --header says that it has one.",
                self.names.len()
            ),
            Some(near) => format!("Did you mean {}?", quoted(near)),
            None if self.names.len() == 1 => {
                format!("Its only column is {}; if it should have more, pass --delimiter.", quoted(self.names[0]))
            }
            None if names[0].parse::<usize>().is_ok() => {
                format!("Its columns are {}; if that row is data, pass --no-header.", quoted_list(&self.names))
            }
            None => format!("Its columns are {}.", quoted_list(&self.names)),
        };
        Error::NoColumn { file: self.file.clone(), names, purpose: purpose.to_owned(), advice }
    }
}

/// Roles by position.
#[derive(Clone, Debug, Default)]
pub(super) struct Cast {
    pub target: usize,
    pub task: Option<Task>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub order: Option<usize>,
    pub inputs: Vec<Input>,
}

/// A column that may become features.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub column: usize,
    /// Whether it was asked for by name, and so stays whatever it looks like.
    pub named: bool,
    pub categorical: bool,
}

impl Cast {
    pub fn new(header: &Header, roles: &Roles) -> Result<Self, Error> {
        let find = |name: Option<&String>, flag: &str| {
            name.map(|name| header.find(name, &format!("named by {flag}"))).transpose()
        };
        let target = header.find(&roles.target, "named by --target")?;
        let (weight, group) = (find(roles.weight.as_ref(), "--weight")?, find(roles.group.as_ref(), "--group")?);
        let order = find(roles.order.as_ref(), "--order")?;

        // For each column, the flags that name it.
        let mut flags: Vec<Vec<&'static str>> = vec![Vec::new(); header.names.len()];
        for (flag, column) in [("--target", Some(target)), ("--weight", weight), ("--group", group)] {
            column.into_iter().for_each(|column| flags[column].push(flag));
        }
        let lists = [&roles.ignore, &roles.features, &roles.use_anyway, &roles.categorical];
        for (flag, lists) in ["--ignore", "--features", "--use", "--categorical"].into_iter().zip(lists) {
            header.find_listed(lists, flag)?.into_iter().for_each(|column| flags[column].push(flag));
        }
        if roles.task == Some(Task::Regression) {
            flags[target].push("--task regression");
        }
        for (name, flags) in header.names.iter().zip(&flags).filter(|(_, flags)| flags.len() > 1) {
            let mut pairs =
                CONTRADICTIONS.iter().flat_map(|(first, others)| others.iter().map(move |second| (*first, *second)));
            if let Some((first, second)) = pairs.find(|(first, second)| flags.contains(first) && flags.contains(second))
            {
                return Err(Error::Contradiction { column: (*name).to_owned(), first, second });
            }
        }

        let has = |column: usize, wanted: &[&str]| flags[column].iter().any(|flag| wanted.contains(flag));
        let inputs = (0..flags.len())
            .filter(|&column| !has(column, &["--target", "--weight", "--group", "--ignore"]))
            .filter(|&column| roles.features.is_empty() || has(column, &["--features", "--use"]))
            .map(|column| Input {
                column,
                named: !flags[column].is_empty(),
                categorical: has(column, &["--categorical"]),
            })
            .collect();
        let task = roles.task.or(has(target, &["--categorical"]).then_some(Task::Classification));
        Ok(Self { target, task, weight, group, order, inputs })
    }

    /// The columns to read, and the same roles in a table of just those.
    pub fn narrowed(mut self) -> (Vec<(usize, Want)>, Self) {
        let mut wanted = Vec::new();
        let mut want = |column: &mut usize, want| {
            wanted.push((*column, want));
            *column = wanted.len() - 1;
        };
        self.inputs
            .iter_mut()
            .for_each(|input| want(&mut input.column, if input.categorical { Want::Text } else { Want::Any }));
        let target = match self.task {
            Some(Task::Classification) => Want::Text,
            Some(Task::Regression) => Want::Any,
            None => Want::Labels,
        };
        want(&mut self.target, target);
        for (column, form) in
            [(&mut self.weight, Want::Any), (&mut self.group, Want::Text), (&mut self.order, Want::Any)]
        {
            column.iter_mut().for_each(|column| want(column, form));
        }
        (wanted, self)
    }
}

/// Flags, and those that cannot name the same column.
const CONTRADICTIONS: [(&str, &[&str]); 5] = [
    ("--target", &["--weight", "--group", "--ignore", "--features", "--use"]),
    ("--weight", &["--group", "--features", "--use", "--categorical"]),
    ("--group", &["--features", "--use"]),
    ("--ignore", &["--features", "--use"]),
    ("--task regression", &["--categorical"]),
];
