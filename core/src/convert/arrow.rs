//! An Arrow column to a column of the spec.
//!
//! The fast path passes a column on, or casts it, only if every value comes through unchanged and valid. Any other
//! column is printed, and the general readers decide and explain.

use std::fmt::Write;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Time64MicrosecondType, TimestampMicrosecondType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, StringArray, new_null_array};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType};

use super::calendar::{DAY, DAYS};
use super::{Converted, Converter, Spelling, Typing};
use crate::spec::{Column, ColumnType, FileSpec};

/// The type of an Arrow column's values, however they are encoded.
pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        plain => plain,
    }
}

/// Each value in ISO spelling, an instant in UTC, and bytes in hex.
pub(crate) fn printed(values: &dyn Array) -> Result<StringArray, ArrowError> {
    if value_type(values.data_type()).is_string() {
        return Ok(cast(values, &DataType::Utf8)?.as_string().clone());
    }
    let in_utc = match value_type(values.data_type()) {
        DataType::Timestamp(unit, Some(_)) => Some(cast(values, &DataType::Timestamp(*unit, Some("+00:00".into())))?),
        _ => None,
    };
    let formatter = ArrayFormatter::try_new(in_utc.as_deref().unwrap_or(values), &FormatOptions::new())?;
    let (nulls, mut texts) = (values.logical_nulls(), StringBuilder::new());
    for row in 0..values.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            texts.append_null();
            continue;
        }
        if formatter.value(row).write(&mut texts).is_err() {
            let _ = texts.write_str("(out of range)");
        }
        texts.append_value("");
    }
    Ok(texts.finish())
}

fn is_bytes(data_type: &DataType) -> bool {
    use DataType::{Binary, BinaryView, FixedSizeBinary, LargeBinary};
    matches!(data_type, Binary | LargeBinary | BinaryView | FixedSizeBinary(_))
}

impl Converter {
    /// For a column of this Arrow type. Errors are as in [`Converter::new`].
    pub fn for_arrow(
        column: &Column,
        file: &FileSpec,
        required: bool,
        data_type: &DataType,
    ) -> Result<Self, (&'static str, String)> {
        let from = value_type(data_type);
        let wants_bytes = matches!(column.kind, ColumnType::Binary | ColumnType::Uuid);
        // An instant's day depends on where one stands.
        let loses_zone = column.kind == ColumnType::Date && matches!(from, DataType::Timestamp(_, Some(_)));
        if loses_zone || from.is_nested() || !from.is_string() && !from.is_null() && is_bytes(from) != wants_bytes {
            return Err(("type", format!("{} cannot hold the input's {from}; cast that column first", column.kind)));
        }
        let mut converter =
            Self::new(column, file, required, if from.is_string() { Typing::None } else { Typing::All })?;
        // Arrow has a NULL of its own, so its empty text is text.
        converter.empty_is_null &= file.quoted_nulls;
        converter.quoted_nulls = true;
        Ok(converter)
    }

    pub fn convert_arrow(&self, values: &ArrayRef, spelling: Spelling) -> Result<Converted, ArrowError> {
        let values = cast(values, value_type(values.data_type()))?;
        if let Some(values) = self.cast_exactly(&values).filter(|values| self.are_all_valid(values)) {
            return Ok(Converted { values: self.fill_nulls(values), problems: Vec::new(), spelling });
        }
        Ok(self.convert(&printed(&values)?, spelling))
    }

    fn cast_exactly(&self, values: &ArrayRef) -> Option<ArrayRef> {
        use DataType::{Date32, Date64, Time32, Time64, Timestamp};
        let (from, to) = (values.data_type(), &self.kind.data_type());
        let is_akin = match (from, to) {
            _ if from == to => return Some(values.clone()),
            _ if from.is_null() => return Some(new_null_array(to, values.len())),
            _ if from.is_string() => return self.kind.is_text().then(|| cast(values, to).ok())?,
            (Timestamp(_, zone), Timestamp(_, wanted_zone)) => zone.is_some() == wanted_zone.is_some(),
            (Date64, Date32) | (Time32(_) | Time64(_), Time64(_)) => true,
            // Past 2^53 a float's own digits are not those that it is printed with.
            _ if from.is_floating() => to.is_floating(),
            _ => from.is_numeric() && to.is_numeric() || is_bytes(from),
        };
        let converted = is_akin.then(|| cast(values, to).ok())??;
        (cast(&converted, from).ok()?.to_data() == values.to_data()).then_some(converted)
    }

    /// Whether the general readers would take values of the column's own type just as they are.
    fn are_all_valid(&self, values: &ArrayRef) -> bool {
        fn all_in<T: ArrowPrimitiveType>(values: &ArrayRef, least: T::Native, greatest: T::Native) -> bool {
            let (values, is_in) =
                (values.as_primitive::<T>(), |value: T::Native| (least <= value) & (value <= greatest));
            values.values().iter().fold(true, |all, &value| all & is_in(value)) || values.iter().flatten().all(is_in)
        }
        let may_be_marked = !self.null_texts.is_empty() && !matches!(self.kind, ColumnType::Binary | ColumnType::Uuid);
        if may_be_marked || self.rejects_null && values.null_count() > 0 {
            return false;
        }
        match self.kind {
            ColumnType::Text | ColumnType::Varchar(_) => {
                let limit = if let ColumnType::Varchar(limit) = self.kind { limit as usize } else { usize::MAX };
                let takes_empty = !self.rejects_empty && !self.empty_is_null;
                let fits = |text: &str| {
                    (takes_empty || !text.is_empty()) && (text.len() <= limit || text.chars().count() <= limit)
                };
                !self.trim
                    && (takes_empty && limit == usize::MAX || values.as_string::<i32>().iter().flatten().all(fits))
            }
            ColumnType::Decimal { precision, .. } => {
                let greatest = 10i128.pow(precision.into()) - 1;
                all_in::<Decimal128Type>(values, -greatest, greatest)
            }
            ColumnType::Date => all_in::<Date32Type>(values, *DAYS.start(), *DAYS.end()),
            ColumnType::Time => all_in::<Time64MicrosecondType>(values, 0, DAY - 1),
            ColumnType::Timestamp | ColumnType::TimestampTz => {
                let (first, end) = (i64::from(*DAYS.start()) * DAY, i64::from(*DAYS.end() + 1) * DAY);
                all_in::<TimestampMicrosecondType>(values, first, end - 1)
            }
            _ => true,
        }
    }
}
