//! The values of a Parquet column, as the format's logical types define them.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::schema::types::ColumnDescriptor;

use crate::read::{Fault, limits};
use crate::table::Strings;

const DAY_NANOS: i128 = 86_400_000_000_000;

/// What the stored values of a column stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    /// Themselves: numbers or text.
    Plain,
    Unsigned,
    Truth,
    HalfFloat,
    Hexadecimal,
    /// Multiples of 10 to the minus this.
    Decimal(usize),
    Days,
    /// Steps of so many nanoseconds since midnight.
    Clock(i128),
    /// Steps of so many nanoseconds since 1970 began.
    Timestamp(i128),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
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

    fn spell(self, whole: i128) -> String {
        let moment = |nanos: i128| {
            let since = SignedDuration::try_from_nanos_i128(whole.checked_mul(nanos)?)?;
            DateTime::from(date(1970, 1, 1)).checked_add(since).ok()
        };
        let spelled = match self {
            Self::Truth => Some((whole != 0).to_string()),
            Self::Decimal(places @ 1..) => {
                let digits = format!("{:01$}", whole.unsigned_abs(), places + 1);
                let (before, after) = digits.split_at(digits.len() - places);
                Some(format!("{}{before}.{after}", if whole < 0 { "-" } else { "" }))
            }
            Self::Days => moment(DAY_NANOS).map(|moment| moment.date().to_string()),
            Self::Clock(nanos) => moment(nanos).map(|moment| moment.time().to_string()),
            Self::Timestamp(nanos) => moment(nanos).map(|moment| moment.to_string()),
            _ => None,
        };
        spelled.unwrap_or_else(|| whole.to_string())
    }

    fn spell_bytes(self, bytes: &[u8]) -> String {
        match (self, str::from_utf8(bytes)) {
            (Self::Plain, Ok(text)) => text.to_owned(),
            // Big-endian two's complement.
            (Self::Decimal(_), _) if (1..=16).contains(&bytes.len()) => self.spell(
                bytes[1..].iter().fold(i128::from(bytes[0] as i8), |whole, &byte| whole << 8 | i128::from(byte)),
            ),
            _ => bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

/// Some rows of one column; `None` is null.
pub(super) enum Values {
    Floats(Vec<Option<f64>>),
    Wholes(Vec<Option<i128>>, Meaning),
    Bytes(Vec<Option<ByteArray>>, Meaning),
}

impl Values {
    pub fn read(reader: &mut ColumnReader, meaning: Meaning, rows: usize) -> Result<Self, Fault> {
        use ColumnReader::*;
        let wholes = |values| Self::Wholes(values, meaning);
        let unsigned = meaning == Meaning::Unsigned;
        let values = match reader {
            BoolColumnReader(reader) => wholes(read(reader, rows, i128::from)?),
            Int32ColumnReader(reader) if unsigned => wholes(read(reader, rows, |bits| (bits as u32).into())?),
            Int64ColumnReader(reader) if unsigned => wholes(read(reader, rows, |bits| (bits as u64).into())?),
            Int32ColumnReader(reader) => wholes(read(reader, rows, i128::from)?),
            Int64ColumnReader(reader) => wholes(read(reader, rows, i128::from)?),
            Int96ColumnReader(reader) => wholes(read(reader, rows, |stamp| stamp.to_micros().into())?),
            FloatColumnReader(reader) => Self::Floats(read(reader, rows, f64::from)?),
            DoubleColumnReader(reader) => Self::Floats(read(reader, rows, f64::from)?),
            FixedLenByteArrayColumnReader(reader) if meaning == Meaning::HalfFloat => {
                let widen =
                    |bytes: &[u8]| bytes.try_into().map_or(f64::NAN, |bytes| half::f16::from_le_bytes(bytes).into());
                Self::Floats(read(reader, rows, |bytes| widen(bytes.data()))?)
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
        match self {
            Self::Floats(values) => {
                spell_all(values, |value| if value.is_nan() { String::new() } else { value.to_string() })
            }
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
