//! Values as the driver takes and gives them.
//!
//! The driver rounds or cuts a value that does not have its column's exact type and scale, so each is given just that.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int16Type, Int32Type, Int64Type, Time64MicrosecondType,
    TimestampMicrosecondType, UInt8Type,
};
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::DataType;
use jiff::{SignedDuration, Timestamp};
use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, Time};
use tiberius::{ColumnData, FixedLenType, TypeInfo, Uuid, VarLenType};

use super::session::unexpected;
use crate::Result;
use crate::db::Value;
use crate::rules::plain_text::MICROS_PER_DAY;

/// Days from 0001-01-01 and from 1900-01-01 to 1970-01-01.
const DAYS_FROM_YEAR_1: i64 = 719_162;
const DAYS_FROM_1900: i64 = 25_567;

/// Gives the value of one column in a row.
pub(super) type Cells<'a> = Box<dyn Fn(usize) -> ColumnData<'a> + 'a>;

/// Reads an array for a column of the type `wire`.
pub(super) fn cells<'a>(array: &'a dyn Array, wire: &TypeInfo) -> Cells<'a> {
    let (kind, scale) = match wire {
        TypeInfo::VarLenSized(sized) => (Some(sized.r#type()), sized.len() as u8),
        TypeInfo::FixedLen(FixedLenType::Datetime) => (Some(VarLenType::Datetimen), 0),
        _ => (None, 0),
    };
    match *array.data_type() {
        DataType::UInt8 => primitive::<UInt8Type>(array, ColumnData::U8),
        DataType::Int16 => primitive::<Int16Type>(array, ColumnData::I16),
        DataType::Int32 => primitive::<Int32Type>(array, ColumnData::I32),
        DataType::Int64 => primitive::<Int64Type>(array, ColumnData::I64),
        DataType::Float32 => primitive::<Float32Type>(array, ColumnData::F32),
        DataType::Float64 => primitive::<Float64Type>(array, ColumnData::F64),
        DataType::Decimal128(_, scale) if kind == Some(VarLenType::NVarchar) => {
            primitive::<Decimal128Type>(array, move |unscaled| {
                ColumnData::String(unscaled.map(|unscaled| decimal_text(unscaled, scale.cast_unsigned()).into()))
            })
        }
        DataType::Decimal128(_, scale) => primitive::<Decimal128Type>(array, move |unscaled| {
            ColumnData::Numeric(unscaled.map(|unscaled| Numeric::new_with_scale(unscaled, scale.cast_unsigned())))
        }),
        DataType::Date32 => primitive::<Date32Type>(array, |days| ColumnData::Date(days.map(|days| date(days.into())))),
        DataType::Time64(_) if kind == Some(VarLenType::NVarchar) => {
            primitive::<Time64MicrosecondType>(array, |micros| {
                ColumnData::String(micros.map(|micros| time_text(micros).into()))
            })
        }
        DataType::Time64(_) => primitive::<Time64MicrosecondType>(array, move |micros| {
            ColumnData::Time(micros.map(|micros| time(micros, scale)))
        }),
        DataType::Timestamp(..) => primitive::<TimestampMicrosecondType>(array, move |micros| match kind {
            Some(VarLenType::Datetimen) => ColumnData::DateTime(micros.map(datetime)),
            Some(VarLenType::Datetime2) => ColumnData::DateTime2(micros.map(|micros| datetime2(micros, scale))),
            _ => ColumnData::DateTimeOffset(micros.map(|micros| instant(micros, scale))),
        }),
        DataType::Boolean => {
            let array = array.as_boolean();
            Box::new(|row| ColumnData::Bit(array.is_valid(row).then(|| array.value(row))))
        }
        DataType::FixedSizeBinary(_) => {
            let array = array.as_fixed_size_binary();
            let uuid = |row| Uuid::from_slice(array.value(row)).expect("a UUID has 16 bytes");
            Box::new(move |row| ColumnData::Guid(array.is_valid(row).then(|| uuid(row))))
        }
        DataType::Binary => {
            let array = array.as_binary::<i32>();
            Box::new(|row| ColumnData::Binary(array.is_valid(row).then(|| Cow::Borrowed(array.value(row)))))
        }
        _ => {
            let array = array.as_string::<i32>();
            Box::new(|row| ColumnData::String(array.is_valid(row).then(|| Cow::Borrowed(array.value(row)))))
        }
    }
}

fn primitive<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    convert: impl Fn(Option<T::Native>) -> ColumnData<'a> + 'a,
) -> Cells<'a> {
    let array = array.as_primitive::<T>();
    Box::new(move |row| convert(array.is_valid(row).then(|| array.value(row))))
}

fn decimal_text(unscaled: i128, scale: u8) -> String {
    Numeric::new_with_scale(unscaled, scale).to_string()
}

fn time_text(micros: i64) -> String {
    (jiff::civil::Time::MIN + SignedDuration::from_micros(micros)).to_string()
}

fn date(days: i64) -> Date {
    Date::new((days + DAYS_FROM_YEAR_1) as u32)
}

fn time(micros: i64, scale: u8) -> Time {
    Time::new(micros.cast_unsigned() * 10_u64.pow(scale.into()) / 1_000_000, scale)
}

fn datetime2(micros: i64, scale: u8) -> DateTime2 {
    DateTime2::new(date(micros.div_euclid(MICROS_PER_DAY)), time(micros.rem_euclid(MICROS_PER_DAY), scale))
}

fn instant(micros: i64, scale: u8) -> DateTimeOffset {
    DateTimeOffset::new(datetime2(micros, scale), 0)
}

/// Counts 300ths of a second, to the nearest: `.003` is one, and `.007` two.
fn datetime(micros: i64) -> DateTime {
    let ticks = (micros.rem_euclid(MICROS_PER_DAY) * 3 + 5_000) / 10_000;
    DateTime::new((micros.div_euclid(MICROS_PER_DAY) + DAYS_FROM_1900) as i32, ticks as u32)
}

pub(super) fn parameter(value: &Value) -> Option<ColumnData<'_>> {
    Some(match value {
        Value::Null => return None,
        Value::Int(number) => ColumnData::I64(Some(*number)),
        Value::Float(number) => ColumnData::F64(Some(*number)),
        Value::Text(text) => ColumnData::String(Some(text.into())),
        Value::Time(moment) => ColumnData::DateTimeOffset(Some(instant(moment.as_microsecond(), 6))),
    })
}

pub(super) fn value(cell: ColumnData<'_>) -> Result<Value> {
    Ok(match cell {
        ColumnData::Bit(flag) => flag.map(i64::from).into(),
        ColumnData::U8(number) => number.map(i64::from).into(),
        ColumnData::I16(number) => number.map(i64::from).into(),
        ColumnData::I32(number) => number.map(i64::from).into(),
        ColumnData::I64(number) => number.into(),
        ColumnData::F32(number) => number.map(f64::from).into(),
        ColumnData::F64(number) => number.into(),
        ColumnData::Numeric(Some(number)) if number.dec_part() == 0 => Value::Int(number.int_part() as i64),
        ColumnData::Numeric(number) => number.map(f64::from).into(),
        ColumnData::String(text) => text.map(Cow::into_owned).into(),
        ColumnData::DateTimeOffset(moment) => moment.map(timestamp).transpose()?.into(),
        _ => return Err(unexpected()),
    })
}

/// The date and time are in UTC, whatever the offset.
fn timestamp(moment: DateTimeOffset) -> Result<Timestamp> {
    let (date, time) = (moment.datetime2().date(), moment.datetime2().time());
    let micros = (time.increments() * 1_000_000 / 10_u64.pow(time.scale().into())).cast_signed();
    Timestamp::from_microsecond((i64::from(date.days()) - DAYS_FROM_YEAR_1) * MICROS_PER_DAY + micros)
        .map_err(|_| unexpected())
}
