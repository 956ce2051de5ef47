//! Conversions between types that change no value.
//!
//! A float stands for the shortest decimal that reads back as it: the `real` 0.1 becomes the `double` 0.1.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BinaryArray, BooleanArray, PrimitiveArray};
use arrow_schema::DataType;

use super::text;
use crate::rules::plain_text::MICROS_PER_DAY;
use crate::spec::ColumnType::{self, *};

/// Whether some values of one type have an equal in the other.
pub(super) fn is_possible(from: ColumnType, to: ColumnType) -> bool {
    let counts = |kind: ColumnType| kind.is_number() || kind == Boolean;
    from == to
        || (to.is_text() && from != Binary)
        || (counts(from) && counts(to))
        || matches!((from, to), (Date, Timestamp) | (Timestamp, Date) | (Uuid, Binary))
}

/// Whether all do.
pub(super) fn is_certain(from: ColumnType, to: ColumnType) -> bool {
    from == to
        || to.is_text()
        || (to == BigInt && (from.is_integer() || from == Boolean))
        || (from, to) == (Real, Double)
}

/// The values in another type, with NULL for those that it has no equal of.
pub(super) fn convert(values: &ArrayRef, from: ColumnType, to: ColumnType) -> ArrayRef {
    match (from, to) {
        _ if from == to => values.clone(),
        (_, Text | Varchar(_)) => Arc::new(text::spell(values, from)),
        (Uuid, _) => Arc::new(values.as_fixed_size_binary().iter().collect::<BinaryArray>()),
        (Date, _) => from_units(units(values).map(|days| Some(days? * i128::from(MICROS_PER_DAY))), to),
        (Timestamp, _) => from_units(units(values).map(|micros| divide(micros?, MICROS_PER_DAY.into())), to),
        (TinyInt | SmallInt | Int, BigInt) => arrow_cast::cast(values, &DataType::Int64).expect("integers widen"),
        (_, Real) => to_floats::<Float32Type>(values, from),
        (_, Double) => to_floats::<Float64Type>(values, from),
        (Real | Double, _) => {
            let texts = text::spell(values, from);
            let rescaled = |text: Option<&str>| Number::parse(text?)?.at_scale(scale_of(to));
            from_units(texts.iter().map(rescaled), to)
        }
        _ => {
            let rescaled =
                |digits: Option<i128>| Number { digits: digits?, scale: scale_of(from) }.at_scale(scale_of(to));
            from_units(units(values).map(rescaled), to)
        }
    }
}

/// Each value as Arrow counts it: the integer, the unscaled decimal, days or microseconds.
pub(super) fn units(values: &dyn Array) -> Box<dyn Iterator<Item = Option<i128>> + '_> {
    fn widen<T: ArrowPrimitiveType<Native: Into<i128>>>(
        values: &dyn Array,
    ) -> Box<dyn Iterator<Item = Option<i128>> + '_> {
        Box::new(values.as_primitive::<T>().iter().map(|value| value.map(Into::into)))
    }
    match values.data_type() {
        DataType::Boolean => Box::new(values.as_boolean().iter().map(|value| value.map(Into::into))),
        DataType::UInt8 => widen::<UInt8Type>(values),
        DataType::Int16 => widen::<Int16Type>(values),
        DataType::Int32 => widen::<Int32Type>(values),
        DataType::Int64 => widen::<Int64Type>(values),
        DataType::Decimal128(..) => widen::<Decimal128Type>(values),
        DataType::Date32 => widen::<Date32Type>(values),
        DataType::Time64(_) => widen::<Time64MicrosecondType>(values),
        DataType::Timestamp(..) => widen::<TimestampMicrosecondType>(values),
        other => unreachable!("{other} is not counted in units"),
    }
}

fn from_units(units: impl Iterator<Item = Option<i128>>, to: ColumnType) -> ArrayRef {
    fn narrow<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(
        units: impl Iterator<Item = Option<i128>>,
        to: ColumnType,
    ) -> ArrayRef {
        let values: PrimitiveArray<T> = units.map(|unit| T::Native::try_from(unit?).ok()).collect();
        Arc::new(values.with_data_type(to.data_type()))
    }
    match to {
        Boolean => {
            let truth = |unit: Option<i128>| unit.filter(|unit| (0..=1).contains(unit)).map(|unit| unit == 1);
            Arc::new(units.map(truth).collect::<BooleanArray>())
        }
        TinyInt => narrow::<UInt8Type>(units, to),
        SmallInt => narrow::<Int16Type>(units, to),
        Int => narrow::<Int32Type>(units, to),
        BigInt => narrow::<Int64Type>(units, to),
        Decimal { precision, .. } => {
            let limit = 10_u128.pow(precision.into());
            narrow::<Decimal128Type>(units.map(|unit| unit.filter(|unit| unit.unsigned_abs() < limit)), to)
        }
        Date => narrow::<Date32Type>(units, to),
        Timestamp => narrow::<TimestampMicrosecondType>(units, to),
        other => unreachable!("nothing converts to {other}"),
    }
}

fn to_floats<T>(values: &ArrayRef, from: ColumnType) -> ArrayRef
where
    T: ArrowPrimitiveType<Native: FromStr + Display + Into<f64>>,
{
    let texts = match from {
        Boolean => text::spell(&convert(values, from, TinyInt), TinyInt),
        _ => text::spell(values, from),
    };
    Arc::new(texts.iter().map(|text| equal_float::<T::Native>(text?)).collect::<PrimitiveArray<T>>())
}

/// The float that reads back as this number, if there is one.
fn equal_float<F: FromStr + Into<f64> + Display + Copy>(text: &str) -> Option<F> {
    let float: F = text.parse().ok()?;
    let Some(number) = Number::parse(text) else {
        return Some(float); // NaN or infinity
    };
    let sure_digits = if size_of::<F>() == 4 { f32::DIGITS } else { f64::DIGITS };
    let is_short = number.digits.unsigned_abs() < 10_u128.pow(sure_digits) && number.scale.abs() < 30;
    let is_whole_float = || number.at_scale(0).is_some_and(|whole| whole == float.into() as i128);
    (is_short || Number::parse(&float.to_string()) == Some(number) || is_whole_float()).then_some(float)
}

fn scale_of(kind: ColumnType) -> i32 {
    if let Decimal { scale, .. } = kind { scale.into() } else { 0 }
}

fn divide(value: i128, by: i128) -> Option<i128> {
    (value % by == 0).then(|| value / by)
}

/// `digits` / 10^`scale`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Number {
    pub digits: i128,
    scale: i32,
}

impl Number {
    /// Reads a plain or scientific number, and drops its trailing zeros, so that equal numbers compare equal.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) =
            mantissa.trim_start_matches('-').split_once('.').unwrap_or((mantissa.trim_start_matches('-'), ""));
        let (mut digits, mut zeros) = (0_i128, 0);
        for character in whole.chars().chain(fraction.chars()) {
            match character.to_digit(10)? {
                0 => zeros += u32::from(digits != 0),
                digit => {
                    digits = digits.checked_mul(10_i128.checked_pow(zeros + 1)?)?.checked_add(digit.into())?;
                    zeros = 0;
                }
            }
        }
        let scale = if digits == 0 {
            0
        } else {
            fraction.len() as i32 - zeros as i32 - i32::from(exponent.parse::<i16>().ok()?)
        };
        Some(Self { digits: if text.starts_with('-') { -digits } else { digits }, scale })
    }

    fn at_scale(self, scale: i32) -> Option<i128> {
        let factor = 10_i128.checked_pow(scale.abs_diff(self.scale))?;
        if scale >= self.scale { self.digits.checked_mul(factor) } else { divide(self.digits, factor) }
    }
}
