//! The limits of a column within its type.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_schema::DataType;
use serde::de::IgnoredAny;

use super::exact::{self, Number};
use crate::rules::{Capacity, Charset, Length, Takes, Tick};
use crate::spec::ColumnType;

/// One way in which a column would change or refuse a value of its own type.
pub(super) enum Limit {
    Range(i128, i128),
    Tick(Tick),
    Length(Length, Option<Charset>),
    Charset(Charset),
    Labels(Vec<String>),
    Json,
    Nan,
    Infinity,
    Nul,
    TrailingSpace,
    /// SQLite would store the text as a number that reads back differently.
    NumberLikeText,
    /// SQLite would store the decimal as a float.
    FloatDigits,
}

impl Limit {
    /// The limits that values of the type `from` could break, once converted to `to`.
    pub fn all(capacity: &Capacity, from: ColumnType, to: ColumnType) -> Vec<Self> {
        let is_float = matches!(to, ColumnType::Real | ColumnType::Double);
        let is_numeric_affinity = capacity.takes == Takes::AnyStorageClass { numeric_affinity: true };
        let characters = match (from, to) {
            (ColumnType::Varchar(given), ColumnType::Varchar(held)) if given <= held => None,
            (_, ColumnType::Varchar(held)) => Some(Length::Chars(held as usize)),
            _ => None,
        };
        let limits = [
            capacity.range.as_ref().map(|range| Self::Range(*range.start(), *range.end())),
            capacity.tick.map(Self::Tick),
            capacity.charset.map(Self::Charset),
            capacity.length.map(|length| Self::Length(length, capacity.charset)),
            characters.map(|length| Self::Length(length, None)),
            capacity.labels.clone().map(Self::Labels),
            capacity.needs_json.then_some(Self::Json),
            (is_float && capacity.refuses_nan).then_some(Self::Nan),
            (is_float && capacity.refuses_infinity).then_some(Self::Infinity),
            (from.is_text() && capacity.refuses_nul).then_some(Self::Nul),
            (from.is_text() && capacity.refuses_trailing_space).then_some(Self::TrailingSpace),
            (from.is_text() && is_numeric_affinity).then_some(Self::NumberLikeText),
            (matches!(from, ColumnType::Decimal { .. }) && is_numeric_affinity).then_some(Self::FloatDigits),
        ];
        limits.into_iter().flatten().collect()
    }

    /// What the column does, to follow "the table's column".
    pub fn describe(&self) -> String {
        match self {
            Self::Range(..) => "cannot hold a value this far out of its range".into(),
            Self::Tick(_) => "would round this time".into(),
            Self::Length(Length::Chars(most), _) => format!("holds at most {most} characters"),
            Self::Length(Length::Utf16Units(most), _) => format!("holds at most {most} UTF-16 units"),
            Self::Length(Length::Bytes(most), _) => format!("holds at most {most} bytes"),
            Self::Length(Length::ExactBytes(size), _) => format!("holds exactly {size} bytes"),
            Self::Charset(_) => "lacks one of these characters in its character set".into(),
            Self::Labels(_) => "has no such label".into(),
            Self::Json => "holds only valid JSON".into(),
            Self::Nan => "cannot store NaN".into(),
            Self::Infinity => "cannot store infinity".into(),
            Self::Nul => "cannot store the NUL character".into(),
            Self::TrailingSpace => "would drop the spaces at the end".into(),
            Self::NumberLikeText => "would turn this text into a number; declare it TEXT".into(),
            Self::FloatDigits => "would keep only 15 digits; declare it TEXT".into(),
        }
    }

    /// Reports the rows that break it.
    pub fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize)) {
        let texts = || values.as_string::<i32>().iter();
        match self {
            Self::Range(least, most) => find(exact::units(values), broken, |unit| unit < *least || unit > *most),
            Self::Tick(Tick::Micros(step)) => find(exact::units(values), broken, |unit| unit as i64 % step != 0),
            Self::Tick(Tick::ThreeHundredths) => {
                find(exact::units(values), broken, |unit| !matches!((unit as i64).rem_euclid(10_000), 0 | 3000 | 7000));
            }
            Self::Length(length, charset) => match values.as_binary_opt::<i32>() {
                Some(bytes) => find(bytes.iter(), broken, |bytes| breaks_size(bytes.len(), *length)),
                None => find(texts(), broken, |text| is_too_long(text, *length, *charset)),
            },
            Self::Charset(charset) => find(texts(), broken, |text| !text.is_ascii() && !holds(*charset, text)),
            Self::Labels(labels) => find(texts(), broken, |text| labels.iter().all(|label| label != text)),
            Self::Json => find(texts(), broken, |text| serde_json::from_str::<IgnoredAny>(text).is_err()),
            Self::Nan => find_floats(values, broken, f64::is_nan),
            Self::Infinity => find_floats(values, broken, f64::is_infinite),
            Self::Nul if memchr::memchr(0, values.as_string::<i32>().value_data()).is_none() => {}
            Self::Nul => find(texts(), broken, |text| text.contains('\0')),
            Self::TrailingSpace => find(texts(), broken, |text| text.ends_with(' ')),
            Self::NumberLikeText => find(texts(), broken, changes_as_number),
            Self::FloatDigits => find(texts(), broken, |text| !survives_as_number(text)),
        }
    }
}

fn find<T>(values: impl Iterator<Item = Option<T>>, broken: &mut dyn FnMut(usize), breaks: impl Fn(T) -> bool) {
    for (row, value) in values.enumerate() {
        if value.is_some_and(&breaks) {
            broken(row);
        }
    }
}

fn find_floats(values: &dyn Array, broken: &mut dyn FnMut(usize), breaks: impl Fn(f64) -> bool) {
    match values.data_type() {
        DataType::Float32 => find(values.as_primitive::<Float32Type>().iter(), broken, |value| breaks(value.into())),
        _ => find(values.as_primitive::<Float64Type>().iter(), broken, breaks),
    }
}

fn breaks_size(size: usize, length: Length) -> bool {
    match length {
        Length::ExactBytes(exact) => size != exact,
        Length::Chars(most) | Length::Utf16Units(most) | Length::Bytes(most) => size > most,
    }
}

fn is_too_long(text: &str, length: Length, charset: Option<Charset>) -> bool {
    match (length, charset) {
        (Length::Chars(most), _) => text.len() > most && text.chars().count() > most,
        (Length::Utf16Units(most), _) => text.len() > most && text.encode_utf16().count() > most,
        (_, Some(Charset::CodePage(page))) => breaks_size(page.encode(text).0.len(), length),
        _ => breaks_size(text.len(), length),
    }
}

fn holds(charset: Charset, text: &str) -> bool {
    match charset {
        Charset::Ascii => text.is_ascii(),
        Charset::BasicPlane => text.chars().all(|character| character.len_utf16() == 1),
        // Some encoders map a character onto a look-alike, which only decoding shows.
        Charset::CodePage(page) => page.decode_without_bom_handling(&page.encode(text).0).0 == text,
    }
}

/// Whether a SQLite number keeps all the digits of this one.
fn survives_as_number(text: &str) -> bool {
    let is_short = |number: Number| number.digits.unsigned_abs() < 10_u128.pow(f64::DIGITS);
    // With a point it passes through a float, which rounds a large whole number even if it ends in zeros.
    let is_small = text.parse::<f64>().is_ok_and(|float| float.abs() < 1e15);
    text.parse::<i64>().is_ok() || (is_small && Number::parse(text).is_some_and(is_short))
}

fn changes_as_number(text: &str) -> bool {
    let trimmed = text.trim_matches(|character| matches!(character, ' ' | '\t'..='\r'));
    let read_back = match (trimmed.parse::<i64>(), trimmed.parse::<f64>()) {
        (Ok(integer), _) => integer.to_string(),
        (_, Ok(float)) if trimmed.contains(|character: char| character.is_ascii_digit()) => float.to_string(),
        _ => return false,
    };
    read_back != text || !survives_as_number(text)
}
