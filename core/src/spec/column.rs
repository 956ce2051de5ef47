//! The `[[columns]]` of a spec.

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::ColumnType;
use super::model::{TextOrList, is_default};

/// What one bad value in a column does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnInvalid {
    /// Its row is invalid, and counts against `max_invalid_rows`.
    #[default]
    Reject,
    /// The load stops, whatever the tolerance.
    Abort,
}

/// A value written in the spec, as text: `12.5`, `2024-01-31`, `true`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean"]))]
pub struct Literal(pub String);

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(scalar.to_string())),
            _ => Err(D::Error::custom("expected one value: a text, number, date or boolean")),
        }
    }
}

/// A name without its letter case, outer spaces, and choice of space, `_` or `-`.
pub(crate) fn loose(name: &str) -> String {
    let name = name.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
    name.to_lowercase().replace(|c: char| c.is_whitespace() || c == '-', "_")
}

/// A part of a column's `value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ValuePart {
    Text(String),
    File,
    Line,
    LoadId,
    LoadedAt,
}

/// One column of the table.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// Its name in the target.
    pub name: String,
    /// Its header text in the file, if that differs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<String>,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: ColumnType,
    /// NULL and empty text are invalid.
    #[serde(default, skip_serializing_if = "is_default")]
    pub required: bool,
    /// The value that replaces NULL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Literal>,
    /// A strftime pattern, or `excel` for 1900-system serial numbers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub format: Option<String>,
    /// The IANA zone of a `timestamptz` written without an offset.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timezone: Option<String>,
    /// Round surplus decimals half away from zero, and cut surplus fractions of a second.
    #[serde(default, skip_serializing_if = "is_default")]
    pub round: bool,
    /// The least valid value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<Literal>,
    /// The greatest valid value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<Literal>,
    /// A regex that the whole value must match.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pattern: Option<String>,
    /// All the valid values.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Option<Vec<Literal>>,
    /// Later repeats of a value are invalid.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique: bool,
    /// What one bad value does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_invalid: OnInvalid,
    /// Fixed width: the first character position, from 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Option<usize>,
    /// Fixed width: the last character position.
    #[serde(default, skip_serializing_if = "is_default")]
    pub end: Option<usize>,
    /// Not read from the file: a constant, `${name}`, or `${file}`, `${line}`, `${load_id}`, `${loaded_at}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Literal>,
    /// Overrides `[file]`'s `null`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "TextOrList")]
    pub null: Option<Vec<String>>,
    /// Overrides `[file]`'s `trim`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub trim: Option<bool>,
    /// Overrides `[file]`'s `decimal`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decimal: Option<String>,
    /// Overrides `[file]`'s `thousands`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub thousands: Option<String>,
    /// `value` once the spec is resolved. Its texts are final, whatever `${` a variable put in them.
    #[serde(skip)]
    pub(crate) value_parts: Vec<ValuePart>,
}
