//! Parameters and results of small statements.

use std::error::Error;
use std::fmt::Write;

use bytes::BytesMut;
use jiff::Timestamp;
use tokio_postgres::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};

use super::binary::{EPOCH_MICROS, NUMERIC_BASE, NUMERIC_NEGATIVE};
use crate::db::Value;

type Converted<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// Sent as text, which the server reads as whatever type it needs.
impl ToSql for Value {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => return Ok(IsNull::Yes),
            Self::Int(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value}"),
            Self::Text(text) => write!(out, "{text}"),
            Self::Time(time) => write!(out, "{time:.6}"),
        }?;
        Ok(IsNull::No)
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(kind: &Type, raw: &[u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::BOOL => Self::Int(bool::from_sql(kind, raw)?.into()),
            Type::INT2 => Self::Int(i16::from_sql(kind, raw)?.into()),
            Type::INT4 => Self::Int(i32::from_sql(kind, raw)?.into()),
            Type::INT8 => Self::Int(i64::from_sql(kind, raw)?),
            Type::FLOAT8 => Self::Float(f64::from_sql(kind, raw)?),
            Type::NUMERIC => numeric(raw).ok_or("a numeric is cut short")?,
            Type::TIMESTAMPTZ => {
                Self::Time(Timestamp::from_microsecond(i64::from_sql(kind, raw)?.saturating_add(EPOCH_MICROS))?)
            }
            _ => Self::Text(String::from_sql(kind, raw)?),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Sums and averages of counts, which a double holds well enough.
fn numeric(raw: &[u8]) -> Option<Value> {
    let words: Vec<_> = raw.as_chunks().0.iter().map(|&word| u16::from_be_bytes(word)).collect();
    let [_, power, sign, scale, ref digits @ ..] = words[..] else { return None };
    let weigh = |(&digit, index): (&u16, i32)| {
        f64::from(digit) * f64::from(NUMERIC_BASE).powi(i32::from(power.cast_signed()) - index)
    };
    let magnitude: f64 = digits.iter().zip(0..).map(weigh).sum();
    let value = if sign == NUMERIC_NEGATIVE { -magnitude } else { magnitude };
    Some(if scale == 0 { Value::Int(value as i64) } else { Value::Float(value) })
}
