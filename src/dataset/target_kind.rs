//! The side of a schema that says what is predicted.

use serde::{Deserialize, Serialize};

use super::{Channels, Detail, Output, Schema, Target, TargetColumn, Task, TimeGrid};
use crate::read::limits;
use crate::table::quoted;

/// What a model predicts, beyond the name of a column and its classes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// That column.
    #[default]
    Single,
    /// No column.
    Absent,
    /// The time in that column.
    Survival {
        /// The column that says whether it ended in the event.
        event: String,
        /// The times at which the forest gives hazards.
        grid: TimeGrid,
    },
    /// These columns.
    Several(Vec<TargetColumn>),
}

/// A target column as training found it.
#[derive(Clone, Debug)]
pub struct NamedTarget {
    /// Its name.
    pub name: String,
    /// Each row's number, or the index of its class.
    pub values: Vec<f64>,
    /// Its classes, unless it is a number.
    pub classes: Option<Vec<String>>,
    /// The unit that its numbers were written with.
    pub unit: Option<String>,
}

impl TargetKind {
    pub(super) fn is_single(&self) -> bool {
        *self == Self::Single
    }
}

impl NamedTarget {
    pub(super) fn to_target(&self) -> Target {
        Target::new(self.values.clone(), Output::of_classes(self.classes.as_deref()))
    }
}

impl Schema {
    /// The same columns, to predict `targets`: none, one or several; or for `survival`, a time and an event.
    pub(super) fn predicting(self, targets: &[NamedTarget], survival: bool) -> Self {
        let (first, target_kind) = match targets {
            [] => return Self { target: "anomaly score".to_owned(), target_kind: TargetKind::Absent, ..self },
            [only] => (only, TargetKind::Single),
            [time, event] if survival => {
                let grid = TimeGrid::learn(&time.values, &event.values);
                (time, TargetKind::Survival { event: event.name.clone(), grid })
            }
            _ => {
                let target = Vec::from_iter(targets.iter().map(|own| own.name.as_str())).join(", ");
                return Self { target, target_kind: TargetKind::Several(target_columns(targets)), ..self };
            }
        };
        let NamedTarget { name, classes, unit, .. } = first;
        Self { target: name.clone(), classes: classes.clone(), target_unit: unit.clone(), target_kind, ..self }
    }

    /// The same columns, to predict one number or class.
    pub(crate) fn predicting_only(&self, name: &str, classes: Option<Vec<String>>, unit: Option<String>) -> Self {
        let target = NamedTarget { name: name.to_owned(), values: Vec::new(), classes, unit };
        self.clone().predicting(&[target], false)
    }

    /// What is predicted, beyond a name and classes.
    pub fn target_kind(&self) -> &TargetKind {
        &self.target_kind
    }

    /// Each of several targets; none if there are not several.
    pub fn several(&self) -> &[TargetColumn] {
        if let TargetKind::Several(targets) = &self.target_kind { targets } else { &[] }
    }

    /// For survival, the times at which the forest gives hazards.
    pub fn time_grid(&self) -> Option<&TimeGrid> {
        if let TargetKind::Survival { grid, .. } = &self.target_kind { Some(grid) } else { None }
    }

    /// The columns that hold the truth.
    pub fn target_columns(&self) -> Vec<&str> {
        match &self.target_kind {
            TargetKind::Single => vec![&self.target],
            TargetKind::Absent => Vec::new(),
            TargetKind::Survival { event, .. } => vec![&self.target, event],
            TargetKind::Several(targets) => targets.iter().map(|target| target.name.as_str()).collect(),
        }
    }

    /// What each of those holds: numbers, or so many classes.
    pub fn target_outputs(&self) -> Vec<Output> {
        match &self.target_kind {
            TargetKind::Single | TargetKind::Absent => vec![self.output()],
            TargetKind::Survival { .. } => vec![Output::Number, Output::Classes(2)],
            TargetKind::Several(targets) => targets.iter().map(TargetColumn::output).collect(),
        }
    }

    /// What is predicted.
    pub fn task(&self) -> Task {
        if self.target_kind == TargetKind::Absent { Task::Anomaly } else { self.output().task() }
    }

    /// What a model with this schema gives for each row.
    pub fn output(&self) -> Output {
        match &self.target_kind {
            TargetKind::Single | TargetKind::Absent => Output::of_classes(self.classes()),
            TargetKind::Survival { grid, .. } => Output::Hazards(grid.times.len()),
            TargetKind::Several(targets) => {
                let tasks = targets.iter().map(|target| target.output().task());
                let task = tasks.reduce(|one, other| if one == other { one } else { Task::Mixed });
                let width = targets.iter().map(|target| target.channels.width).sum();
                Output::Several { width, task: task.unwrap_or(Task::Mixed) }
            }
        }
    }

    /// The target that has these [columns](Target::columns), if they are of equal length and hold what the schema says.
    pub fn target_from(&self, mut columns: Vec<Vec<f64>>) -> Option<Target> {
        let (output, outputs, rows) = (self.output(), self.target_outputs(), columns.first()?.len());
        let holds = |(values, output): (&Vec<f64>, &Output)| values.len() == rows && output.holds(values);
        if columns.len() != outputs.len() || !columns.iter().zip(&outputs).all(holds) {
            return None;
        }
        let values = if self.several().is_empty() { columns.remove(0) } else { columns[0].clone() };
        let detail = match &self.target_kind {
            TargetKind::Single => Detail::Single,
            TargetKind::Absent => Detail::Absent,
            TargetKind::Survival { .. } if values.iter().any(|&time| time < 0.0) => return None,
            TargetKind::Survival { grid, .. } => Detail::Survival { events: columns.pop()?, grid: grid.clone() },
            TargetKind::Several(targets) => {
                let part = |(values, own): (_, &TargetColumn)| (Target::new(values, own.output()), own.channels);
                Detail::Several(columns.into_iter().zip(targets).map(part).collect())
            }
        };
        Some(Target { values, output, detail })
    }

    /// Checks this side of a schema that came from a file.
    pub(super) fn validate_targets(&self) -> Result<(), String> {
        for classes in self.several().iter().filter_map(|target| target.classes.as_ref()).chain(&self.classes) {
            super::schema::distinct("class", classes)?;
            if !(2..=limits::CLASSES).contains(&classes.len()) {
                return Err(format!("it must have 2 to {} classes, but has {}", limits::CLASSES, classes.len()));
            }
        }
        let mut end = 0;
        let follows = |target: &TargetColumn| {
            end += target.output().width();
            target.fits(end - target.output().width())
        };
        let fits = match &self.target_kind {
            TargetKind::Single => return Ok(()),
            TargetKind::Absent => true,
            TargetKind::Survival { grid, .. } => grid.is_valid(),
            TargetKind::Several(targets) => targets.len() > 1 && targets.iter().all(follows),
        };
        let misfit = || format!("what it says of the target {} does not fit together", quoted(&self.target));
        (fits && self.classes.is_none()).then_some(()).ok_or_else(misfit)
    }
}

fn target_columns(targets: &[NamedTarget]) -> Vec<TargetColumn> {
    let mut end = 0;
    let column = |own: &NamedTarget| {
        let target = own.to_target();
        let channels = Channels::learn(&target, end, targets.len());
        end += channels.width;
        let positive = (target.output == Output::Classes(2)).then(|| target.rarer_of_two());
        TargetColumn {
            name: own.name.clone(),
            classes: own.classes.clone(),
            positive,
            unit: own.unit.clone(),
            channels,
        }
    };
    targets.iter().map(column).collect()
}
