//! PostgreSQL's types, and what each holds.

use crate::rules::{Capacity, Length, Takes, Tick};
use crate::spec::ColumnType;

/// The modifier of a type that has a length or a precision includes a header of this size.
const MODIFIER_HEADER: i64 = 4;
const MAX_VARCHAR: u32 = 10_485_760;

pub(super) fn declare(kind: ColumnType) -> (String, Capacity) {
    let declared = match kind {
        ColumnType::TinyInt => "smallint".to_owned(),
        ColumnType::Double => "double precision".to_owned(),
        ColumnType::Binary => "bytea".to_owned(),
        ColumnType::Varchar(length) if length > MAX_VARCHAR => "text".to_owned(),
        _ => kind.to_string(),
    };
    (declared, Capacity { refuses_nul: kind.is_text(), ..Capacity::of(kind) })
}

/// The capacity of a base type, given by its name in `pg_type` and its modifier, which is negative if there is none.
pub(super) fn capacity(name: &str, modifier: i64) -> Capacity {
    let text = |length| Capacity { length, refuses_nul: true, ..Capacity::of(ColumnType::Text) };
    let clock = |kind| {
        let tick = (0..6).contains(&modifier).then(|| Tick::Micros(10_i64.pow(6 - modifier as u32)));
        Capacity { tick, ..Capacity::of(kind) }
    };
    match name {
        "bool" => Capacity::of(ColumnType::Boolean),
        "int2" => Capacity::of(ColumnType::SmallInt),
        "int4" => Capacity::of(ColumnType::Int),
        "int8" => Capacity::of(ColumnType::BigInt),
        "float4" => Capacity::of(ColumnType::Real),
        "float8" => Capacity::of(ColumnType::Double),
        "numeric" => Capacity { takes: numeric(modifier), ..Capacity::default() },
        "money" => Capacity {
            range: Some(i64::MIN.into()..=i64::MAX.into()),
            ..Capacity::of(ColumnType::Decimal { precision: 19, scale: 2 })
        },
        "date" => Capacity::of(ColumnType::Date),
        "time" => clock(ColumnType::Time),
        "timestamp" => clock(ColumnType::Timestamp),
        "timestamptz" => clock(ColumnType::TimestampTz),
        "uuid" => Capacity::of(ColumnType::Uuid),
        "bytea" => Capacity::of(ColumnType::Binary),
        "varchar" | "bpchar" if modifier >= 0 => text(Some(Length::Chars((modifier - MODIFIER_HEADER) as usize))),
        "json" | "jsonb" => Capacity { needs_json: true, ..text(None) },
        "name" => text(Some(Length::Bytes(super::MAX_NAME_BYTES))),
        "char" => text(Some(Length::Bytes(1))),
        // These would round inside a text that only the server reads.
        "_numeric" | "_time" | "_timestamp" | "_timestamptz" | "timetz" | "interval" if modifier >= 0 => {
            Capacity::default()
        }
        _ => text(None),
    }
}

fn numeric(modifier: i64) -> Takes {
    if modifier < 0 {
        return Takes::WideDecimal { whole_digits: 131_072, scale: 16_383 };
    }
    let packed = (modifier - MODIFIER_HEADER) as u32;
    match (packed >> 16, packed & 0x7ff) {
        // A negative scale, which rounds to tens or more.
        (_, 0x400..) => Takes::Nothing,
        (precision @ ..=38, scale) if scale <= precision => {
            Takes::Type(ColumnType::Decimal { precision: precision as u8, scale: scale as u8 })
        }
        (precision, scale) => Takes::WideDecimal { whole_digits: precision.saturating_sub(scale), scale },
    }
}
