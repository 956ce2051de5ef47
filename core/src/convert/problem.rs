//! Why a cell could not be read, and how to say so.

use crate::spec::{Column, ColumnType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Problem {
    /// It is not spelled as a value of the type.
    Unreadable,
    /// As `Unreadable`, but it is a word that often means NULL.
    NullWord,
    /// A sheet has an error such as `#DIV/0!` in place of a value.
    ErrorCell,
    Missing,
    TooLong,
    OutOfRange,
    SurplusDecimals,
    NoSuchDate,
    TwoDigitYear,
    TimeOfDay,
    Offset,
    NoOffset,
    SkippedTime,
    RepeatedTime,
    SurplusFraction,
}

impl Problem {
    pub(super) fn of_unreadable(text: &[u8]) -> Self {
        const NULL_WORDS: [&str; 10] = ["null", "(null)", "na", "n/a", "#n/a", "\\n", "none", "nil", "nan", "-"];
        if NULL_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text)) {
            Self::NullWord
        } else {
            Self::Unreadable
        }
    }

    /// What was expected and, after `"; "`, what to change.
    pub fn explain(self, column: &Column) -> String {
        let kind = column.kind;
        match self {
            Self::Unreadable => format!("expected {}; {}", expectation(column), remedy(column)),
            Self::NullWord => format!("expected {}; if this text means NULL, list it in `null`", expectation(column)),
            Self::ErrorCell => {
                "expected a value, not a spreadsheet's error; correct the cell, or list it in `null`".into()
            }
            Self::Missing => {
                "expected a value, as the column is required; fill it in, or give the column a `default`".into()
            }
            Self::TooLong => format!("expected text that fits {kind}; shorten it, or widen the column's `type`"),
            Self::OutOfRange if kind.is_temporal() => "expected a year from 1 to 9999; correct the value".into(),
            Self::OutOfRange => format!(
                "expected a number in the range of {kind}{}; correct it, or widen the column's `type`",
                range(kind)
            ),
            Self::SurplusDecimals => match kind {
                ColumnType::Decimal { scale, .. } => {
                    format!("expected at most {scale} decimals; widen the column's `type`, or set `round = true`")
                }
                _ => "expected a whole number; make the column's `type` a decimal, or set `round = true`".into(),
            },
            Self::NoSuchDate => "expected a day that the calendar has; correct the value".into(),
            Self::TwoDigitYear => "expected a year of four digits; to read two, state a `format` with %y".into(),
            Self::TimeOfDay => "expected a date with no time of day; make the column's `type` a timestamp".into(),
            Self::Offset if kind == ColumnType::Time => {
                "expected a time with no offset; make the column's `type` text".into()
            }
            Self::Offset => "expected a timestamp with no offset; make the column's `type` timestamptz".into(),
            Self::NoOffset => "expected an offset such as Z or +02:00; or state the column's `timezone`".into(),
            Self::SkippedTime => {
                "expected a time that exists, but daylight saving skips this one; write its offset".into()
            }
            Self::RepeatedTime => {
                "expected a time that comes once, but daylight saving repeats this one; write its offset".into()
            }
            Self::SurplusFraction => {
                "expected nothing finer than microseconds; set `round = true` to cut the rest".into()
            }
        }
    }
}

fn expectation(column: &Column) -> String {
    let kind = column.kind;
    let words = match (kind, column.format.as_deref()) {
        (_, Some("excel")) => return format!("a {kind} as a spreadsheet's serial number"),
        (_, Some(format)) => return format!("a {kind} written as {format}"),
        (ColumnType::Boolean, _) => "true/false, t/f, yes/no, y/n or 1/0",
        (ColumnType::Date, _) => "a date such as 2024-01-31",
        (ColumnType::Time, _) => "a time such as 14:30:00",
        (ColumnType::Timestamp, _) => "a timestamp such as 2024-01-31 14:30:00",
        (ColumnType::TimestampTz, _) => "a timestamp such as 2024-01-31T14:30:00Z",
        (ColumnType::Uuid, _) => "a UUID",
        (ColumnType::Binary, _) => "pairs of hex digits",
        _ if kind.is_integer() => "a whole number",
        _ => "a number",
    };
    words.into()
}

fn remedy(column: &Column) -> &'static str {
    match column.kind {
        kind if kind.is_temporal() => "correct the value, or the column's `format`",
        kind if kind.is_number() && !kind.is_integer() => {
            "correct the value, or the column's `type`, `decimal` or `thousands`"
        }
        _ => "correct the value, or the column's `type`",
    }
}

fn range(kind: ColumnType) -> String {
    super::exact::integer_range(kind).map(|(least, greatest)| format!(" ({least} to {greatest})")).unwrap_or_default()
}
