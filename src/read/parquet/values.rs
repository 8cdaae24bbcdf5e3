//! The values of a Parquet column, as the format's logical types define them.

use half::f16;
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::schema::types::ColumnDescriptor;

use super::frame::Remarks;
use super::narrow::{widen_half, widen_single};
use crate::read::{Fault, limits};
use crate::table::{Declared, Strings};

/// The most bytes of a decimal: Arrow's widest has 32.
const DECIMAL_BYTES: usize = 64;
const DAY_NANOS: i128 = 86_400_000_000_000;

/// What the stored values of a column stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Themselves: numbers or text.
    Plain,
    Unsigned,
    Truth,
    /// A 16-bit float, bit for bit.
    HalfFloat,
    /// A float of 16 or 32 bits, which stands for the shortest number that rounds to it.
    ShortFloat,
    Hexadecimal,
    Uuid,
    /// Multiples of 10 to the minus this.
    Decimal(usize),
    Days,
    /// Steps of so many nanoseconds since midnight.
    Clock(i128),
    /// Steps of so many nanoseconds since 1970 began.
    Timestamp(i128),
    /// The same, shown on the clocks of a zone.
    Zoned(i128, TimeZone),
    /// Steps of so many nanoseconds, read as seconds.
    Duration(i128),
    /// Months, days and milliseconds, read as seconds.
    Interval,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor, remarks: &Remarks) -> Result<Self, Fault> {
        Ok(match (Self::as_stored(column), column.physical_type()) {
            (Self::Timestamp(nanos), _) => {
                remarks.zone()?.map_or(Self::Timestamp(nanos), |zone| Self::Zoned(nanos, zone))
            }
            (Self::Plain, Type::INT64) => remarks.step.map_or(Self::Plain, Self::Duration),
            (Self::Plain, Type::FLOAT) | (Self::HalfFloat, _) => Self::ShortFloat,
            (Self::Hexadecimal, _) if column.converted_type() == ConvertedType::INTERVAL => Self::Interval,
            (Self::Hexadecimal, _) => Self::Uuid,
            (meaning, _) => meaning,
        })
    }

    pub fn declared(&self, column: &ColumnDescriptor) -> Option<Declared> {
        match (self, column.physical_type()) {
            (Self::Duration(_) | Self::Interval, _) => Some(Declared::Duration),
            (Self::Plain, Type::BYTE_ARRAY) => Some(Declared::Text),
            _ => None,
        }
    }

    /// The meaning by Parquet's own types, with no regard to how a data frame would show the values.
    pub fn as_stored(column: &ColumnDescriptor) -> Self {
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        // Older writers give only the converted type; the reader derives it wherever a logical type has one.
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Timestamp(stamp)), ..) => Self::Timestamp(nanos(&stamp.unit)),
            (Some(LogicalType::Time(time)), ..) => Self::Clock(nanos(&time.unit)),
            (Some(LogicalType::Float16), ..) => Self::HalfFloat,
            (Some(LogicalType::Uuid), ..) | (_, ConvertedType::INTERVAL, _) => Self::Hexadecimal,
            (_, ConvertedType::DECIMAL, _) => Self::Decimal(column.type_scale().clamp(0, 400) as usize),
            (_, ConvertedType::DATE, _) => Self::Days,
            (_, ConvertedType::TIME_MILLIS, _) => Self::Clock(1_000_000),
            (_, ConvertedType::TIME_MICROS, _) => Self::Clock(1_000),
            (_, ConvertedType::TIMESTAMP_MILLIS, _) => Self::Timestamp(1_000_000),
            (_, ConvertedType::TIMESTAMP_MICROS, _) | (.., Type::INT96) => Self::Timestamp(1_000),
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Self::Unsigned,
            (.., Type::BOOLEAN) => Self::Truth,
            _ => Self::Plain,
        }
    }

    fn spell(&self, whole: i128) -> String {
        let moment = |nanos: i128| {
            let since = SignedDuration::try_from_nanos_i128(whole.checked_mul(nanos)?)?;
            DateTime::from(date(1970, 1, 1)).checked_add(since).ok()
        };
        let spelled = match *self {
            Self::Truth => Some((whole != 0).to_string()),
            Self::Decimal(places) => Some(with_point(&whole.to_string(), places)),
            Self::Days => moment(DAY_NANOS).map(|moment| moment.date().to_string()),
            Self::Clock(nanos) => moment(nanos).map(|moment| moment.time().to_string()),
            Self::Timestamp(nanos) => moment(nanos).map(|moment| moment.to_string()),
            Self::Zoned(nanos, ref zone) => {
                let instant = whole.checked_mul(nanos).and_then(SignedDuration::try_from_nanos_i128);
                let instant = instant.and_then(|since| Timestamp::from_duration(since).ok());
                instant.map(|instant| instant.display_with_offset(zone.to_offset(instant)).to_string())
            }
            _ => None,
        };
        spelled.unwrap_or_else(|| whole.to_string())
    }

    fn spell_bytes(&self, bytes: &[u8]) -> String {
        match (self, str::from_utf8(bytes)) {
            (Self::Plain, Ok(text)) => text.to_owned(),
            // Big-endian two's complement.
            (Self::Decimal(_), _) if (1..=16).contains(&bytes.len()) => self.spell(
                bytes[1..].iter().fold(i128::from(bytes[0] as i8), |whole, &byte| whole << 8 | i128::from(byte)),
            ),
            (Self::Decimal(places), _) if bytes.len() <= DECIMAL_BYTES => {
                with_point(&BigInt::from_signed_bytes_be(bytes).to_string(), *places)
            }
            (Self::Uuid, _) if bytes.len() == 16 => {
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-")
            }
            _ => hex(bytes),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A whole number divided by 10 to the `places`.
fn with_point(whole: &str, places: usize) -> String {
    let (sign, digits) = whole.split_at(usize::from(whole.starts_with('-')));
    let digits = format!("{digits:0>0$}", places + 1);
    let (before, after) = digits.split_at(digits.len() - places);
    format!("{sign}{before}{}{after}", if places > 0 { "." } else { "" })
}

/// The same length of time gives the same number, whatever steps it was stored in.
fn seconds(nanos: i128) -> f64 {
    (nanos / 1_000_000_000) as f64 + (nanos % 1_000_000_000) as f64 / 1e9
}

/// A month counts as 30 days, as it does in SQL.
fn interval(bytes: &[u8]) -> f64 {
    let &[months, days, millis] = bytes.as_chunks::<4>().0 else { return f64::NAN };
    let [months, days, millis] = [months, days, millis].map(|part| i128::from(u32::from_le_bytes(part)));
    seconds((30 * months + days) * DAY_NANOS + millis * 1_000_000)
}

/// Some rows of one column; `None` is null.
pub(super) enum Values {
    Floats(Vec<Option<f64>>),
    /// Widening them is left to a job, since reading is serial.
    Singles(Vec<Option<f32>>),
    Wholes(Vec<Option<i128>>, Meaning),
    Bytes(Vec<Option<ByteArray>>, Meaning),
}

impl Values {
    pub fn read(reader: &mut ColumnReader, meaning: Meaning, rows: usize) -> Result<Self, Fault> {
        use ColumnReader::*;
        let wholes = |values| Self::Wholes(values, meaning.clone());
        let unsigned = meaning == Meaning::Unsigned;
        let values = match reader {
            BoolColumnReader(reader) => wholes(read(reader, rows, i128::from)?),
            Int32ColumnReader(reader) if unsigned => wholes(read(reader, rows, |bits| (bits as u32).into())?),
            Int64ColumnReader(reader) if unsigned => wholes(read(reader, rows, |bits| (bits as u64).into())?),
            Int32ColumnReader(reader) => wholes(read(reader, rows, i128::from)?),
            Int64ColumnReader(reader) => match meaning {
                Meaning::Duration(nanos) => {
                    Self::Floats(read(reader, rows, |steps| seconds(i128::from(steps) * nanos))?)
                }
                _ => wholes(read(reader, rows, i128::from)?),
            },
            Int96ColumnReader(reader) => wholes(read(reader, rows, |stamp| stamp.to_micros().into())?),
            FloatColumnReader(reader) if meaning == Meaning::ShortFloat => {
                Self::Singles(read(reader, rows, f32::from)?)
            }
            FloatColumnReader(reader) => Self::Floats(read(reader, rows, f64::from)?),
            DoubleColumnReader(reader) => Self::Floats(read(reader, rows, f64::from)?),
            FixedLenByteArrayColumnReader(reader) if matches!(meaning, Meaning::HalfFloat | Meaning::ShortFloat) => {
                let widen = if meaning == Meaning::HalfFloat { f64::from } else { widen_half };
                let value = |bytes: &[u8]| bytes.try_into().map_or(f64::NAN, |bytes| widen(f16::from_le_bytes(bytes)));
                Self::Floats(read(reader, rows, |bytes| value(bytes.data()))?)
            }
            FixedLenByteArrayColumnReader(reader) if meaning == Meaning::Interval => {
                Self::Floats(read(reader, rows, |bytes| interval(bytes.data()))?)
            }
            FixedLenByteArrayColumnReader(reader) => Self::Bytes(read(reader, rows, ByteArray::from)?, meaning),
            ByteArrayColumnReader(reader) => Self::Bytes(read(reader, rows, ByteArray::from)?, meaning),
        };
        match &values {
            Self::Bytes(cells, _) if cells.iter().flatten().any(|cell| cell.len() > limits::FIELD_BYTES) => {
                Err(Fault::LongField)
            }
            _ => Ok(values),
        }
    }

    /// Roughly how much text these values would be.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Floats(values) => 8 * values.len(),
            Self::Singles(values) => 8 * values.len(),
            Self::Wholes(values, _) => 4 * values.len(),
            Self::Bytes(values, _) => values.iter().flatten().map(ByteArray::len).sum(),
        }
    }

    /// The values, if they are plain numbers. Minus zero becomes zero, as it does in text.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        match self {
            Self::Floats(values) => {
                Some(values.iter().map(|value| value.map_or(f64::NAN, |value| value + 0.0)).collect())
            }
            Self::Singles(values) => {
                Some(values.iter().map(|value| value.map_or(f64::NAN, |value| widen_single(value) + 0.0)).collect())
            }
            Self::Wholes(values, Meaning::Plain | Meaning::Unsigned) => {
                // The conversion from 64 bits is one instruction; from 128 it is a call.
                let widen = |whole: i128| i64::try_from(whole).map_or_else(|_| whole as f64, |whole| whole as f64);
                Some(values.iter().map(|value| value.map_or(f64::NAN, widen)).collect())
            }
            _ => None,
        }
    }

    pub fn texts(&self) -> Strings {
        fn spell_all<T>(values: &[Option<T>], spell: impl Fn(&T) -> String) -> Strings {
            values.iter().map(|value| value.as_ref().map_or_else(String::new, &spell)).collect()
        }
        let number = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
        match self {
            Self::Floats(values) => spell_all(values, |&value| number(value)),
            Self::Singles(values) => spell_all(values, |&value| number(widen_single(value))),
            Self::Wholes(values, meaning) => spell_all(values, |&whole| meaning.spell(whole)),
            Self::Bytes(values, meaning) => spell_all(values, |bytes| meaning.spell_bytes(bytes.data())),
        }
    }
}

fn read<T: DataType, V>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    convert: impl Fn(T::T) -> V,
) -> Result<Vec<Option<V>>, Fault> {
    let (mut defined, mut values) = (Vec::new(), Vec::new());
    let (records, ..) = reader.read_records(rows, Some(&mut defined), None, &mut values)?;
    if records != rows {
        return Err(Fault::damaged("Parquet", "a column is shorter than its row group"));
    }
    // A column that cannot hold nulls has no definition levels.
    defined.resize(rows, 1);
    let mut values = values.into_iter().map(convert);
    Ok(defined.into_iter().map(|level| if level > 0 { values.next() } else { None }).collect())
}
