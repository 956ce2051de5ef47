//! Fitting a spec's column to a table's: a value arrives exactly, or its row is invalid before it is sent.

mod exact;
mod limits;
#[cfg(test)]
mod tests;
mod text;

use arrow_array::{Array, ArrayRef, make_array};

use self::limits::Limit;
use super::{Capacity, Check, Reason, Takes};
use crate::spec::ColumnType;

const MAX_PRECISION: u8 = 38;

/// The checks and the conversion between one column of the spec and its column in the table.
pub(crate) struct Fit {
    column: usize,
    from: ColumnType,
    to: ColumnType,
    null: Option<Reason>,
    inexact: Option<Reason>,
    limits: Vec<(Limit, Reason)>,
}

impl Fit {
    /// `None` if the table's column, of the SQL type `declared`, takes no values of the type `from`.
    pub fn new(column: usize, from: ColumnType, capacity: &Capacity, declared: &str, nullable: bool) -> Option<Self> {
        let to = match capacity.takes {
            Takes::Type(kind) => kind,
            Takes::WideDecimal { whole_digits, scale } => narrow_decimal(from, whole_digits, scale),
            Takes::AnyStorageClass { .. } => storage_class(from),
            Takes::Nothing => return None,
        };
        if !exact::is_possible(from, to) {
            return None;
        }
        let reason = |what: &str| Reason::from(format!("the table's {declared} column {what}"));
        let explain = |limit: Limit| {
            let reason = reason(&limit.describe());
            (limit, reason)
        };
        Some(Self {
            column,
            from,
            to,
            null: (!nullable).then(|| reason("is NOT NULL; give the spec's column a `default`")),
            inexact: (!exact::is_certain(from, to)).then(|| reason("cannot hold this value exactly")),
            limits: Limit::all(capacity, from, to).into_iter().map(explain).collect(),
        })
    }

    /// Whether any value can fail.
    pub fn has_checks(&self) -> bool {
        self.null.is_some() || self.inexact.is_some() || !self.limits.is_empty()
    }

    /// Whether the table takes the values in another Arrow type.
    pub fn converts(&self) -> bool {
        self.from.data_type() != self.to.data_type()
    }

    /// Values that have passed the checks, in the type that the table takes.
    pub fn convert(&self, values: &ArrayRef) -> ArrayRef {
        exact::convert(values, self.from, self.to)
    }
}

impl Check for Fit {
    fn column(&self) -> usize {
        self.column
    }

    fn check(&self, values: &dyn Array, broken: &mut dyn FnMut(usize, &Reason)) {
        let mut faults = Vec::new();
        if let Some(reason) = &self.null
            && values.null_count() > 0
        {
            faults.extend((0..values.len()).filter(|&row| values.is_null(row)).map(|row| (row, reason)));
        }
        if self.inexact.is_some() || !self.limits.is_empty() {
            let converted = self.convert(&make_array(values.to_data()));
            if let Some(reason) = &self.inexact
                && converted.null_count() > values.null_count()
            {
                let is_lost = |&row: &usize| converted.is_null(row) && values.is_valid(row);
                faults.extend((0..values.len()).filter(is_lost).map(|row| (row, reason)));
            }
            for (limit, reason) in &self.limits {
                limit.check(&converted, &mut |row| faults.push((row, reason)));
            }
        }
        faults.sort_by_key(|&(row, _)| row);
        faults.dedup_by_key(|&mut (row, _)| row);
        faults.into_iter().for_each(|(row, reason)| broken(row, reason));
    }
}

/// The type in which SQLite keeps a value whole.
pub(crate) fn storage_class(kind: ColumnType) -> ColumnType {
    match kind {
        _ if kind.is_integer() => ColumnType::BigInt,
        ColumnType::Boolean => ColumnType::BigInt,
        ColumnType::Real | ColumnType::Double => ColumnType::Double,
        ColumnType::Binary => ColumnType::Binary,
        _ => ColumnType::Text,
    }
}

/// The 38-digit part of a wide decimal that suits values of the type `from`.
fn narrow_decimal(from: ColumnType, whole_digits: u32, most_scale: u32) -> ColumnType {
    let (wanted_precision, wanted_scale) = match from {
        ColumnType::Decimal { precision, scale } => (precision, scale),
        ColumnType::Real | ColumnType::Double => (MAX_PRECISION, 20),
        _ => (MAX_PRECISION, 0),
    };
    let scale = most_scale.min(wanted_scale.into());
    let precision = whole_digits.saturating_add(scale).clamp(1, wanted_precision.into());
    ColumnType::Decimal { precision: precision as u8, scale: scale as u8 }
}
