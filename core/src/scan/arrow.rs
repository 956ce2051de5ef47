//! Arrow rows bring their own types.

use arrow_array::RecordBatchReader;
use arrow_schema::extension::Uuid;
use arrow_schema::{DataType, Field, Schema};

use super::draft::Draft;
use super::layout::Layout;
use super::profile::Profile;
use crate::convert::value_type;
use crate::spec::{ColumnType, FileSpec};
use crate::{Control, Error, Options, Result, Spec};

impl Spec {
    /// A spec whose columns hold the values of an Arrow schema's. It names no table.
    pub fn from_arrow(schema: &Schema) -> Result<Self> {
        let (layout, profiles) = describe(schema)?;
        let spec = Draft::new(layout, &profiles).spec;
        spec.resolve(&Options::default()).map(|_| spec)
    }
}

pub(super) fn describe(schema: &Schema) -> Result<(Layout, Vec<Profile>)> {
    let headings: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
    let header = Some(false).filter(|_| !super::layout::can_match_by_name(&headings));
    let profile = |field: &Field| {
        let mut profile = Profile::new(false);
        let refusal = || {
            Error::spec(format!(
                "no column type holds `{}`, a {}; cast it or leave it out",
                field.name(),
                field.data_type()
            ))
        };
        profile.declared = Some(column_type(field).ok_or_else(refusal)?);
        Ok(profile)
    };
    let profiles = schema.fields().iter().map(|field| profile(field)).collect::<Result<_>>()?;
    Ok((Layout { headings, file: FileSpec { header, ..FileSpec::default() }, ..Layout::default() }, profiles))
}

pub(super) fn count(batches: impl RecordBatchReader, control: &Control) -> Result<u64> {
    let rows = batches.map(|batch| {
        control.proceed()?;
        let batch =
            batch.map_err(|error| Error::source("cannot read the Arrow rows").with_detail(error.to_string()))?;
        Ok(batch.num_rows() as u64)
    });
    rows.sum()
}

fn column_type(field: &Field) -> Option<ColumnType> {
    use DataType as Arrow;
    Some(match *value_type(field.data_type()) {
        Arrow::Boolean => ColumnType::Boolean,
        Arrow::UInt8 => ColumnType::TinyInt,
        Arrow::Int8 | Arrow::Int16 => ColumnType::SmallInt,
        Arrow::UInt16 | Arrow::Int32 => ColumnType::Int,
        Arrow::UInt32 | Arrow::Int64 => ColumnType::BigInt,
        Arrow::UInt64 => ColumnType::Decimal { precision: 20, scale: 0 },
        Arrow::Float16 | Arrow::Float32 => ColumnType::Real,
        Arrow::Float64 => ColumnType::Double,
        Arrow::Decimal32(digits, scale)
        | Arrow::Decimal64(digits, scale)
        | Arrow::Decimal128(digits, scale)
        | Arrow::Decimal256(digits, scale) => {
            match (digits.saturating_add(scale.min(0).unsigned_abs()), scale.max(0).unsigned_abs()) {
                (precision @ ..=38, scale) => ColumnType::Decimal { precision, scale },
                _ => ColumnType::Text,
            }
        }
        Arrow::Date32 | Arrow::Date64 => ColumnType::Date,
        Arrow::Time32(_) | Arrow::Time64(_) => ColumnType::Time,
        Arrow::Timestamp(_, None) => ColumnType::Timestamp,
        Arrow::Timestamp(_, Some(_)) => ColumnType::TimestampTz,
        Arrow::FixedSizeBinary(16) if field.try_extension_type::<Uuid>().is_ok() => ColumnType::Uuid,
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView | Arrow::FixedSizeBinary(_) => ColumnType::Binary,
        ref nested if nested.is_nested() => return None,
        _ => ColumnType::Text,
    })
}
