//! From the columns that a user calls increasing or decreasing to a direction for each feature.

use serde::{Deserialize, Serialize};

use crate::dataset::{ColumnKind, Schema};
use crate::table::{Lookup, did_you_mean, quoted};
use crate::train::{Direction, Error, Setting};

/// The columns with which the number, or the probability of the positive class, may move only one way. An entry is a
/// column's name, or else several names with commas between.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Monotone {
    /// The answer never falls as one of these grows.
    pub increasing: Vec<String>,
    /// The answer never rises as one of these grows.
    pub decreasing: Vec<String>,
}

impl Monotone {
    /// The setting to blame if it does not fit; `None` if no column is named.
    pub fn setting(&self) -> Option<Setting> {
        self.lists().into_iter().find(|(_, list)| !list.is_empty()).map(|(setting, _)| setting)
    }

    /// The same in the schema's own spelling and order, and each feature's direction. Trees go by the second class, so
    /// the directions are turned round if the first `is_positive`.
    pub(super) fn settled(&self, schema: &Schema, is_positive: bool) -> Result<(Self, Vec<Direction>), Error> {
        let Some(setting) = self.setting() else { return Ok(Default::default()) };
        if let Some(count @ 3..) = schema.classes().map(<[_]>::len) {
            return Err(Error::Invalid(setting, format!("is for a number or two classes, but the target has {count}")));
        }
        let (mut settled, mut directions) = (Self::default(), Vec::new());
        for (column, setting) in schema.columns().iter().zip(self.by_column(schema)?) {
            let (Some(setting), features) = (setting, column.kind.features()) else {
                directions.resize(directions.len() + column.kind.features(), Direction::Free);
                continue;
            };
            if !matches!(column.kind, ColumnKind::Number | ColumnKind::Date { .. }) {
                let problem =
                    format!("needs numbers or dates, but the values of {} have no order", quoted(&column.name));
                return Err(Error::Invalid(setting, problem));
            }
            let increases = setting == Setting::Increasing;
            if increases { &mut settled.increasing } else { &mut settled.decreasing }.push(column.name.clone());
            directions.push(if increases != is_positive { Direction::Increasing } else { Direction::Decreasing });
            // A date's first feature is its place in time. The others go round the calendar, so they must stay out.
            directions.resize(directions.len() + features - 1, Direction::Flat);
        }
        Ok((settled, directions))
    }

    /// For each column, the setting that names it.
    fn by_column(&self, schema: &Schema) -> Result<Vec<Option<Setting>>, Error> {
        let names = || schema.columns().iter().map(|column| column.name.as_str());
        let (lookup, mut named) = (Lookup::new(names()), vec![None; schema.columns().len()]);
        for (setting, lists) in self.lists() {
            let wanted: Vec<&str> = lists.iter().flat_map(|list| lookup.names_in(list)).collect();
            setting.require(wanted.len() >= lists.len().min(1), "names no column")?;
            for name in wanted {
                let Some(column) = lookup.find(name) else {
                    let hint = did_you_mean(name, names()).map(|near| format!("; did you mean {}?", quoted(near)));
                    let problem = format!("names {}, which is not among the features", quoted(name));
                    return Err(Error::Invalid(setting, problem + &hint.unwrap_or_default()));
                };
                let is_new = named[column].replace(setting).is_none_or(|earlier| earlier == setting);
                setting.require(is_new, &format!("names {}, which is also to be increasing", quoted(name)))?;
            }
        }
        Ok(named)
    }

    fn lists(&self) -> [(Setting, &[String]); 2] {
        [(Setting::Increasing, &self.increasing), (Setting::Decreasing, &self.decreasing)]
    }
}
