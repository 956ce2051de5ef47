//! Parameters and results of small statements. Times are in UTC.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use mysql_async::consts::ColumnType::MYSQL_TYPE_NEWDECIMAL;
use mysql_async::{Params, Value as Wire};

use crate::db::{Row, Value};

pub(super) fn params(values: &[Value]) -> Params {
    let convert = |value: &Value| match value {
        Value::Null => Wire::NULL,
        Value::Int(value) => Wire::Int(*value),
        Value::Float(value) => Wire::Double(*value),
        Value::Text(text) => text.into(),
        Value::Time(time) => time.strftime("%F %T%.6f").to_string().into(),
    };
    values.iter().map(convert).collect::<Vec<_>>().into()
}

pub(super) fn row(row: mysql_async::Row) -> Row {
    let columns = row.columns();
    let convert = |(value, column): (Wire, &mysql_async::Column)| match cell(value) {
        number if column.column_type() == MYSQL_TYPE_NEWDECIMAL => {
            number.int().map_or(number.float().into(), Value::Int)
        }
        other => other,
    };
    row.unwrap().into_iter().zip(columns.iter()).map(convert).collect()
}

fn cell(value: Wire) -> Value {
    match value {
        Wire::NULL => Value::Null,
        Wire::Int(value) => value.into(),
        Wire::UInt(value) => value.into(),
        Wire::Float(value) => f64::from(value).into(),
        Wire::Double(value) => value.into(),
        Wire::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        Wire::Date(..) | Wire::Time(..) => {
            let time = value.as_sql(true).trim_matches('\'').parse::<DateTime>();
            time.and_then(|time| Offset::UTC.to_timestamp(time)).ok().into()
        }
    }
}
