//! What data frame libraries say of their columns in a file's metadata, since Parquet's own types cannot: time zones,
//! durations, and which columns are an index.

use base64::Engine;
use foldhash::HashMap;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::{self, ReadAsRoot};
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde_json::Value;

use crate::read::Fault;

/// What is said of one column.
#[derive(Clone, Default)]
pub(super) struct Remarks {
    zone: Option<String>,
    /// For a duration, the nanoseconds in one step.
    pub step: Option<i128>,
    pub is_index: bool,
}

impl Remarks {
    /// By the name of the column.
    pub fn all(file: &FileMetaData) -> Result<HashMap<String, Self>, Fault> {
        let entry = |key| file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref();
        let mut all = HashMap::default();
        if let Some(pandas) = entry("pandas").and_then(|json| serde_json::from_str(json).ok()) {
            from_pandas(&pandas, &mut all);
        }
        if let Some(schema) = entry("ARROW:schema") {
            let bytes =
                base64::prelude::BASE64_STANDARD.decode(schema).map_err(|error| Fault::damaged("Parquet", error))?;
            from_arrow(&bytes, &mut all).map_err(|error| Fault::damaged("Parquet", error))?;
        }
        Ok(all)
    }

    /// `None` for UTC.
    pub fn zone(&self) -> Result<Option<TimeZone>, Fault> {
        let name = self.zone.as_ref().filter(|name| !matches!(name.as_str(), "" | "UTC" | "Z"));
        let parse =
            |name: &String| DateTimeParser::new().parse_time_zone(name).map_err(|_| Fault::UnknownZone(name.clone()));
        name.map(parse).transpose()
    }
}

fn from_pandas(pandas: &Value, all: &mut HashMap<String, Remarks>) {
    let list = |key: &str| pandas[key].as_array().into_iter().flatten();
    for name in list("index_columns").filter_map(Value::as_str) {
        all.entry(name.to_owned()).or_default().is_index = true;
    }
    for column in list("columns") {
        if let (Some(name), Some(zone)) = (column["field_name"].as_str(), column["metadata"]["timezone"].as_str()) {
            all.entry(name.to_owned()).or_default().zone = Some(zone.to_owned());
        }
    }
}

fn from_arrow(bytes: &[u8], all: &mut HashMap<String, Remarks>) -> planus::Result<()> {
    // An IPC message follows its length, and in all but the oldest files a marker before that.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(bytes).get(4..).unwrap_or_default();
    let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()? else { return Ok(()) };
    for field in schema.fields()?.into_iter().flatten() {
        let field = field?;
        let remarks = all.entry(field.name()?.unwrap_or_default().to_owned()).or_default();
        match field.type_()? {
            Some(TypeRef::Timestamp(stamp)) => remarks.zone = stamp.timezone()?.map(String::from),
            Some(TypeRef::Duration(duration)) => {
                remarks.step = Some(match duration.unit()? {
                    TimeUnit::Second => 1_000_000_000,
                    TimeUnit::Millisecond => 1_000_000,
                    TimeUnit::Microsecond => 1_000,
                    TimeUnit::Nanosecond => 1,
                });
            }
            _ => {}
        }
    }
    Ok(())
}
