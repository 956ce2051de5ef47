//! The types that a column can have, and how each is held in Arrow.

use std::borrow::Cow;
use std::str::FromStr;

use arrow_schema::extension::Uuid;
use arrow_schema::{DataType, Field, TimeUnit};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::suggest::unknown;

/// A column's type. T-SQL spellings map onto these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum ColumnType {
    /// True or false.
    Boolean,
    /// 0 to 255.
    TinyInt,
    /// A 16-bit integer.
    SmallInt,
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    BigInt,
    /// A 32-bit float.
    Real,
    /// A 64-bit float.
    Double,
    /// An exact number.
    Decimal {
        /// Digits in all, 1 to 38.
        precision: u8,
        /// Digits after the point, at most `precision`.
        scale: u8,
    },
    /// Text of any length.
    #[default]
    Text,
    /// Text of at most this many code points.
    Varchar(u32),
    /// A day of the years 1 to 9999.
    Date,
    /// A time of day, to the microsecond.
    Time,
    /// A date and time without a zone, to the microsecond.
    Timestamp,
    /// An instant, to the microsecond.
    TimestampTz,
    /// A UUID.
    Uuid,
    /// Bytes, written in hex.
    Binary,
}

impl ColumnType {
    /// Whether values are text.
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Varchar(_))
    }

    /// Whether values are whole numbers.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// Whether values are numbers of any kind.
    pub fn is_number(self) -> bool {
        self.is_integer() || matches!(self, Self::Real | Self::Double | Self::Decimal { .. })
    }

    /// Whether values are dates, times or both.
    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp | Self::TimestampTz)
    }

    /// The Arrow type that holds this type's values.
    pub fn data_type(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::UInt8,
            Self::SmallInt => DataType::Int16,
            Self::Int => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Real => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale.cast_signed()),
            Self::Text | Self::Varchar(_) => DataType::Utf8,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Time64(TimeUnit::Microsecond),
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Self::Uuid => DataType::FixedSizeBinary(16),
            Self::Binary => DataType::Binary,
        }
    }

    /// A nullable Arrow field of this type.
    pub fn field(self, name: &str) -> Field {
        let field = Field::new(name, self.data_type(), true);
        if self == Self::Uuid { field.with_extension_type(Uuid) } else { field }
    }
}

impl std::fmt::Display for ColumnType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Decimal { precision, scale } => return write!(f, "decimal({precision},{scale})"),
            Self::Varchar(length) => return write!(f, "varchar({length})"),
            Self::Boolean => "boolean",
            Self::TinyInt => "tinyint",
            Self::SmallInt => "smallint",
            Self::Int => "int",
            Self::BigInt => "bigint",
            Self::Real => "real",
            Self::Double => "double",
            Self::Text => "text",
            Self::Date => "date",
            Self::Time => "time",
            Self::Timestamp => "timestamp",
            Self::TimestampTz => "timestamptz",
            Self::Uuid => "uuid",
            Self::Binary => "binary",
        })
    }
}

const NAMES: [&str; 16] = [
    "boolean",
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "real",
    "double",
    "decimal(18,2)",
    "text",
    "varchar(50)",
    "date",
    "time",
    "timestamp",
    "timestamptz",
    "uuid",
    "binary",
];

impl FromStr for ColumnType {
    type Err = String;

    fn from_str(spelling: &str) -> Result<Self, String> {
        let bare: String = spelling.to_ascii_lowercase().split_whitespace().collect();
        let (name, sizes) = bare.strip_suffix(')').and_then(|rest| rest.split_once('(')).unwrap_or((&bare, ""));
        let size = sizes.parse::<u32>().ok();
        let bare_or_fraction = sizes.is_empty() || matches!(size, Some(0..=7));
        Ok(match (name, sizes) {
            ("boolean" | "bool" | "bit", "") => Self::Boolean,
            ("tinyint", "") => Self::TinyInt,
            ("smallint", "") => Self::SmallInt,
            ("int" | "integer", "") => Self::Int,
            ("bigint", "") => Self::BigInt,
            ("real", "") => Self::Real,
            ("double" | "doubleprecision" | "float", "") => Self::Double,
            ("float", _) if matches!(size, Some(1..=24)) => Self::Real,
            ("float", _) if matches!(size, Some(25..=53)) => Self::Double,
            ("money", "") => Self::Decimal { precision: 19, scale: 4 },
            ("smallmoney", "") => Self::Decimal { precision: 10, scale: 4 },
            ("decimal" | "numeric", _) => {
                decimal(sizes).ok_or("expected decimal(p,s): 1 to 38 digits in all, s of them after the point")?
            }
            ("text" | "ntext", "") | ("varchar" | "nvarchar", "max") => Self::Text,
            ("varchar" | "nvarchar" | "char" | "nchar", _) => Self::Varchar(
                size.filter(|&length| length > 0).ok_or("expected a length from 1, as in varchar(50); or use text")?,
            ),
            ("date", "") => Self::Date,
            ("time", _) if bare_or_fraction => Self::Time,
            ("timestamp" | "datetime" | "datetime2" | "smalldatetime", _) if bare_or_fraction => Self::Timestamp,
            ("timestamptz" | "datetimeoffset", _) if bare_or_fraction => Self::TimestampTz,
            ("uuid" | "uniqueidentifier", "") => Self::Uuid,
            ("binary" | "varbinary", "" | "max") => Self::Binary,
            ("binary" | "varbinary", _) if size.is_some() => Self::Binary,
            _ => return Err(unknown("type", spelling, &NAMES)),
        })
    }
}

fn decimal(sizes: &str) -> Option<ColumnType> {
    let (precision, scale) = sizes.split_once(',').unwrap_or((sizes, "0"));
    let (precision, scale) = (precision.parse().ok()?, scale.parse().ok()?);
    ((1..=38).contains(&precision) && scale <= precision).then_some(ColumnType::Decimal { precision, scale })
}

impl TryFrom<String> for ColumnType {
    type Error = String;

    fn try_from(spelling: String) -> Result<Self, String> {
        spelling.parse()
    }
}

impl From<ColumnType> for String {
    fn from(kind: ColumnType) -> Self {
        kind.to_string()
    }
}

impl JsonSchema for ColumnType {
    fn schema_name() -> Cow<'static, str> {
        "ColumnType".into()
    }

    // Any text may be a type; the list is there for editors to offer.
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "enum": NAMES }, { "type": "string" }] })
    }
}
