//! The part that each column plays: from names as a user typed them to positions in a table.

use super::{Error, Instead, Task, TaskProblem};
use crate::read::Want;
use crate::table::{Lookup, did_you_mean};

/// What to learn from a table. An entry of a list is a column's name, or else several names with commas between.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// The columns to predict; none for anomalies.
    pub targets: Vec<String>,
    /// For survival, the column that says whether the target's time ended in the event.
    pub event: Option<String>,
    /// The task, unless the targets are to settle it.
    pub task: Option<Task>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// The only columns to use; all of them if this is empty.
    pub features: Vec<String>,
    /// Columns to use although they seem only to name the row.
    pub use_anyway: Vec<String>,
    /// Columns whose values are levels, although they look like numbers or dates.
    pub categorical: Vec<String>,
    /// Columns of free text, whose words are used.
    pub text: Vec<String>,
    /// The column that says how much each row counts. It is no feature.
    pub weight: Option<String>,
    /// The column whose rows stay together in bags and folds. It is no feature.
    pub group: Option<String>,
    /// The column of numbers or dates that orders the rows in time. It stays a feature.
    pub order: Option<String>,
}

impl Roles {
    /// To predict one column.
    #[cfg(feature = "internals")]
    pub fn of_target(name: &str) -> Self {
        Self { targets: vec![name.to_owned()], ..Self::default() }
    }

    /// The same, with the task that other settings imply, unless it is settled already.
    pub fn implying(self, task: Option<Task>) -> Self {
        Self { task: self.task.or(self.event.as_ref().map(|_| Task::Survival)).or(task), ..self }
    }

    /// Checks that the task, the event and so many targets go together.
    pub fn check_task(&self, targets: usize) -> Result<(), Error> {
        let problem = match (self.task, self.event.is_some(), targets) {
            (Some(Task::Anomaly), false, 0) | (None | Some(Task::Survival), true, 1) => return Ok(()),
            (Some(Task::Anomaly), ..) => TaskProblem::AnomalyWithTarget,
            (_, _, 0) => TaskProblem::NoTarget,
            (None | Some(Task::Survival), true, _) => TaskProblem::SeveralTimes,
            (Some(task), true, _) => TaskProblem::EventFor(task),
            (Some(Task::Survival), false, _) => TaskProblem::NoEvent,
            (_, false, _) => return Ok(()),
        };
        Err(Error::Task(problem))
    }
}

/// Why a column is asked for. All but the last three are fields of [`Roles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Role {
    #[error("the target")]
    Target,
    #[error("the target of a regression")]
    Amount,
    #[error("the event")]
    Event,
    #[error("ignored")]
    Ignored,
    #[error("a feature")]
    Feature,
    #[error("used although it names the row")]
    UsedAnyway,
    #[error("categorical")]
    Categorical,
    #[error("free text")]
    Text,
    #[error("the weight")]
    Weight,
    #[error("the group")]
    Group,
    #[error("the order in time")]
    Order,
    #[error("kept beside the predictions")]
    Kept,
    #[error("what the scores are divided by")]
    By,
    #[error("needed by the model")]
    Needed,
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

    pub fn find(&self, name: &str, role: Role) -> Result<usize, Error> {
        self.get(name).ok_or_else(|| self.lacks(vec![name.to_owned()], role))
    }

    /// The columns in lists as they were typed.
    pub fn find_listed(&self, lists: &[String], role: Role) -> Result<Vec<usize>, Error> {
        lists.iter().flat_map(|list| self.lookup.names_in(list)).map(|name| self.find(name, role)).collect()
    }

    /// The targets, each once. A name is taken for a list only if all its parts are columns.
    pub fn find_targets(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        let mut found = indexmap::IndexSet::new();
        for name in names {
            match self.find_listed(std::slice::from_ref(name), Role::Target) {
                Ok(columns) if !columns.is_empty() => found.extend(columns),
                _ => found.extend([self.find(name, Role::Target)?]),
            }
        }
        Ok(found.into_iter().collect())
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
        if absent.is_empty() { Ok(found) } else { Err(self.lacks(absent, Role::Needed)) }
    }

    fn lacks(&self, names: Vec<String>, role: Role) -> Error {
        let instead = match (did_you_mean(&names[0], self.names.iter().copied()), &self.names[..]) {
            _ if self.numbered => Instead::Positions(self.names.len()),
            (Some(near), _) => Instead::Near(near.to_owned()),
            (None, &[only]) => Instead::Only(only.to_owned()),
            (None, others) => Instead::Others(others.iter().map(|&name| name.to_owned()).collect()),
        };
        Error::NoColumn { file: self.file.clone(), names, role, instead }
    }
}

/// Roles by position.
#[derive(Clone, Debug, Default)]
pub(super) struct ResolvedRoles {
    /// The columns that hold the truth, each with its task if that is settled. For survival, the time and the event.
    pub targets: Vec<(usize, Option<Task>)>,
    pub survival: bool,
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
    /// Whether its cells are taken as they are spelled: as levels, unless it is free `text`.
    pub categorical: bool,
    pub text: bool,
}

impl ResolvedRoles {
    pub fn new(header: &Header, roles: &Roles) -> Result<Self, Error> {
        use Role::*;
        let find = |name: &Option<String>, role| name.as_ref().map(|name| header.find(name, role)).transpose();
        let (targets, event) = (header.find_targets(&roles.targets)?, find(&roles.event, Event)?);
        roles.check_task(targets.len())?;
        let (weight, group, order) =
            (find(&roles.weight, Weight)?, find(&roles.group, Group)?, find(&roles.order, Order)?);

        // For each column, the roles that it was given.
        let mut given: Vec<Vec<Role>> = vec![Vec::new(); header.names.len()];
        let task = event.map(|_| Task::Regression).or(roles.task).filter(|&task| task != Task::Mixed);
        let amount = (task == Some(Task::Regression)).then_some(Amount);
        targets.iter().for_each(|&target| given[target].extend([Target].into_iter().chain(amount)));
        for (role, column) in [(Event, event), (Weight, weight), (Group, group)] {
            column.into_iter().for_each(|column| given[column].push(role));
        }
        let lists = [&roles.ignore, &roles.features, &roles.use_anyway, &roles.categorical, &roles.text];
        for (role, lists) in [Ignored, Feature, UsedAnyway, Categorical, Text].into_iter().zip(lists) {
            header.find_listed(lists, role)?.into_iter().for_each(|column| given[column].push(role));
        }
        for (name, given) in header.names.iter().zip(&given).filter(|(_, given)| given.len() > 1) {
            let mut pairs =
                CONTRADICTIONS.iter().flat_map(|(first, others)| others.iter().map(move |second| (*first, *second)));
            if let Some((first, second)) = pairs.find(|(first, second)| given.contains(first) && given.contains(second))
            {
                return Err(Error::Contradiction { column: (*name).to_owned(), first, second });
            }
        }

        let has = |column: usize, wanted: &[Role]| given[column].iter().any(|role| wanted.contains(role));
        let inputs = (0..given.len())
            .filter(|&column| !has(column, &[Target, Event, Weight, Group, Ignored]))
            .filter(|&column| roles.features.is_empty() || has(column, &[Feature, UsedAnyway, Text]))
            .map(|column| Input {
                column,
                named: !given[column].is_empty(),
                categorical: has(column, &[Categorical, Text]),
                text: has(column, &[Text]),
            })
            .collect();
        let with_task = |target: usize| (target, task.or(has(target, &[Categorical]).then_some(Task::Classification)));
        let events = event.map(|event| (event, Some(Task::Classification)));
        let targets = targets.into_iter().map(with_task).chain(events).collect();
        Ok(Self { targets, survival: event.is_some(), weight, group, order, inputs })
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
        for (column, task) in &mut self.targets {
            let form = task.map(|task| if task == Task::Classification { Want::Text } else { Want::Any });
            want(column, form.unwrap_or(Want::Labels));
        }
        for (column, form) in
            [(&mut self.weight, Want::Any), (&mut self.group, Want::Text), (&mut self.order, Want::Any)]
        {
            column.iter_mut().for_each(|column| want(column, form));
        }
        (wanted, self)
    }
}

/// Roles, and those that the same column cannot have.
const CONTRADICTIONS: [(Role, &[Role]); 7] = [
    (Role::Target, &[Role::Event, Role::Weight, Role::Group, Role::Ignored, Role::Feature, Role::UsedAnyway]),
    (Role::Event, &[Role::Weight, Role::Group, Role::Ignored, Role::Feature, Role::UsedAnyway]),
    (Role::Weight, &[Role::Group, Role::Feature, Role::UsedAnyway, Role::Categorical]),
    (Role::Group, &[Role::Feature, Role::UsedAnyway]),
    (Role::Ignored, &[Role::Feature, Role::UsedAnyway]),
    (Role::Text, &[Role::Target, Role::Event, Role::Weight, Role::Group, Role::Ignored, Role::Categorical]),
    (Role::Amount, &[Role::Categorical]),
];
