//! MySQL's types, and what each holds.

use crate::db::{Generated, TableColumn, Value};
use crate::rules::{Capacity, Charset, Length, Takes, Tick};
use crate::spec::ColumnType;

const INDEX_BYTES: u32 = 3072;
/// An index holds three such texts.
const KEY_LENGTH: u32 = 255;
const INDEX_PREFIX: usize = 60;
/// A row holds 65,535 bytes, not counting `text` columns, so longer texts become those.
const MAX_VARCHAR: u32 = 1000;
/// The server's limit on a row and InnoDB's, less their own fields, and the most that any type but `varchar` takes.
const ROW_BYTES: u32 = 65_000;
const PAGE_ROW_BYTES: u32 = 8000;
const OTHER_COLUMN_BYTES: u32 = 42;
/// The comment that marks a `datetime` as holding instants. `timestamp` would end in 2038.
const UTC: &str = "UTC";
const TIMESTAMP_MICROS: std::ops::RangeInclusive<i128> = 1_000_000..=(1 << 31) * 1_000_000 - 1;

pub(super) const COLUMNS: &str = "
    SELECT column_name, column_type, data_type, character_maximum_length, numeric_precision, numeric_scale,
        datetime_precision, character_set_name, collation_name, is_nullable, column_default, extra, column_comment
    FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position";

/// The type of a new column. `exact` is the collation that tells all texts apart.
pub(super) fn declare(kind: ColumnType, in_key: bool, exact: &str) -> (String, Capacity) {
    let mut capacity = finite(kind);
    let declared = match kind {
        ColumnType::TinyInt => "tinyint unsigned".to_owned(),
        ColumnType::Real => "float".to_owned(),
        ColumnType::Varchar(length) if in_key && length <= 3 * KEY_LENGTH => format!("{kind} COLLATE {exact}"),
        ColumnType::Text | ColumnType::Varchar(_) if in_key => {
            capacity.length = Some(Length::Chars(KEY_LENGTH as usize));
            format!("varchar({KEY_LENGTH}) COLLATE {exact}")
        }
        ColumnType::Binary if in_key => {
            capacity.length = Some(Length::Bytes(KEY_LENGTH as usize));
            format!("varbinary({KEY_LENGTH})")
        }
        ColumnType::Varchar(..=MAX_VARCHAR) => kind.to_string(),
        ColumnType::Text | ColumnType::Varchar(_) => "longtext".to_owned(),
        ColumnType::Binary => "longblob".to_owned(),
        ColumnType::Time => "time(6)".to_owned(),
        ColumnType::Timestamp => "datetime(6)".to_owned(),
        ColumnType::TimestampTz => format!("datetime(6) COMMENT '{UTC}'"),
        ColumnType::Uuid => "char(36) CHARACTER SET ascii".to_owned(),
        _ => kind.to_string(),
    };
    (declared, capacity)
}

/// Fits a new table's texts into the limits on a key and on a row.
pub(super) fn fit_together(columns: &mut [TableColumn], key: &[String]) {
    fit_key(columns.iter_mut().filter(|column| key.contains(&column.name)).collect());
    fit_row(columns, key);
}

/// The length of a column that is declared `varchar`.
fn varchar_length(column: &TableColumn) -> Option<u32> {
    column.declared.strip_prefix("varchar(")?.split_once(')')?.0.parse().ok()
}

/// Shares an index among a key's texts, the shortest first. A value past its column's share is invalid.
fn fit_key(mut key: Vec<&mut TableColumn>) {
    let other_bytes = |column: &TableColumn| match column.capacity.length {
        Some(Length::Bytes(length)) => length as u32,
        _ => OTHER_COLUMN_BYTES,
    };
    let taken = key.extract_if(.., |column| varchar_length(column).is_none()).map(|column| other_bytes(column)).sum();
    let mut characters = INDEX_BYTES.saturating_sub(taken) / 4;
    key.sort_by_key(|column| varchar_length(column));
    for (waiting, column) in (1..=key.len() as u32).rev().zip(key) {
        let wanted = varchar_length(column).unwrap_or(0);
        let share = wanted.min(characters / waiting);
        if share < wanted {
            column.declared = column.declared.replacen(&wanted.to_string(), &share.to_string(), 1);
            column.capacity.length = Some(Length::Chars(share as usize));
        }
        characters -= share;
    }
}

/// Makes `text` of the `varchar` columns if full ones would overflow a row, since that is stored outside it.
fn fit_row(columns: &mut [TableColumn], key: &[String]) {
    let bytes = |column: &TableColumn| varchar_length(column).map_or(OTHER_COLUMN_BYTES, |length| 4 * length + 2);
    // InnoDB moves only the longer ones out of its page.
    let in_page = columns.iter().map(bytes).map(|bytes| if bytes > 255 { OTHER_COLUMN_BYTES } else { bytes });
    if columns.iter().map(bytes).sum::<u32>() > ROW_BYTES || in_page.sum::<u32>() > PAGE_ROW_BYTES {
        let movable = |column: &&mut TableColumn| bytes(column) > OTHER_COLUMN_BYTES && !key.contains(&column.name);
        columns.iter_mut().filter(movable).for_each(|column| column.declared = "text".to_owned());
    }
}

/// Reads a row of `COLUMNS`.
pub(super) fn column(row: &[Value]) -> TableColumn {
    let [name, full, base, length, precision, scale, places, charset, collation, nullable, default, extra, comment] =
        row
    else {
        unreachable!("the query has these columns")
    };
    let [name, full, base, extra] = [name, full, base, extra].map(|value| value.text().unwrap_or_default());
    let [length, precision, places] = [length, precision, places].map(|value| value.int().unwrap_or(0) as usize);
    let is_unsigned = full.contains("unsigned");
    let text = |length| Capacity { length, charset: charset.text().and_then(repertoire), ..finite(ColumnType::Text) };
    let bytes = |length| Capacity { length: Some(length), ..finite(ColumnType::Binary) };
    let clock =
        |kind| Capacity { tick: (places < 6).then(|| Tick::Micros(10_i64.pow(6 - places as u32))), ..finite(kind) };
    let capacity = match (base, scale.int().map(|scale| scale as usize)) {
        ("tinyint", _) => integer(8, is_unsigned),
        ("smallint", _) => integer(16, is_unsigned),
        ("mediumint", _) => integer(24, is_unsigned),
        ("int", _) => integer(32, is_unsigned),
        ("bigint", _) => integer(64, is_unsigned),
        ("bit", _) => integer(precision, true),
        ("year", _) => Capacity { range: Some(1901..=2155), ..finite(ColumnType::SmallInt) },
        ("float", None) => finite(ColumnType::Real),
        ("double", None) => finite(ColumnType::Double),
        // These round to their scale, and keep only so many digits.
        ("float", Some(scale)) => decimal(precision.min(scale.max(6)), scale, is_unsigned),
        ("double", Some(scale)) => decimal(precision.min(scale.max(15)), scale, is_unsigned),
        ("decimal", Some(scale)) => decimal(precision, scale, is_unsigned),
        ("date", _) => finite(ColumnType::Date),
        ("time", _) => clock(ColumnType::Time),
        ("datetime", _) if comment.text() == Some(UTC) => clock(ColumnType::TimestampTz),
        ("datetime", _) => clock(ColumnType::Timestamp),
        ("timestamp", _) => Capacity { range: Some(TIMESTAMP_MICROS), ..clock(ColumnType::TimestampTz) },
        ("char", _) => Capacity { refuses_trailing_space: true, ..text(Some(Length::Chars(length))) },
        ("varchar", _) => text(Some(Length::Chars(length))),
        ("tinytext" | "text" | "mediumtext" | "longtext", _) => text(Some(Length::Bytes(length))),
        ("enum", _) => Capacity { labels: Some(labels(full)), ..text(None) },
        ("json", _) => Capacity { needs_json: true, ..text(None) },
        ("set" | "inet4" | "inet6", _) => text(None),
        ("uuid", _) => finite(ColumnType::Uuid),
        ("binary", _) => bytes(Length::ExactBytes(length)),
        ("varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob", _) => bytes(Length::Bytes(length)),
        _ => Capacity::default(),
    };
    let generated = if extra.contains("auto_increment") {
        Some(Generated::Identity)
    } else {
        extra.contains(" GENERATED").then_some(Generated::Computed)
    };
    TableColumn {
        name: name.to_owned(),
        declared: collation.text().map_or_else(|| full.to_owned(), |collation| format!("{full} COLLATE {collation}")),
        capacity,
        nullable: nullable.text() == Some("YES"),
        has_default: default.text().is_some() || generated.is_some(),
        generated,
    }
}

/// A column as part of an index, which takes only the start of a long value.
pub(super) fn index_part(column: &TableColumn) -> String {
    let name = super::SQL.quote(&column.name);
    match column.capacity.length {
        Some(Length::Chars(length) | Length::Bytes(length)) if length > INDEX_PREFIX => {
            format!("{name}({INDEX_PREFIX})")
        }
        _ => name,
    }
}

fn finite(kind: ColumnType) -> Capacity {
    let is_float = matches!(kind, ColumnType::Real | ColumnType::Double);
    Capacity { refuses_nan: is_float, refuses_infinity: is_float, ..Capacity::of(kind) }
}

fn integer(bits: usize, is_unsigned: bool) -> Capacity {
    let range = if is_unsigned { 0..=(1 << bits) - 1 } else { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 };
    let kind = match bits + usize::from(is_unsigned) {
        ..=16 => ColumnType::SmallInt,
        17..=32 => ColumnType::Int,
        33..=64 => ColumnType::BigInt,
        _ => ColumnType::Decimal { precision: 20, scale: 0 },
    };
    Capacity { range: Some(range), ..Capacity::of(kind) }
}

fn decimal(precision: usize, scale: usize, is_unsigned: bool) -> Capacity {
    let takes = match precision {
        ..=38 => Takes::Type(ColumnType::Decimal { precision: precision as u8, scale: scale as u8 }),
        _ => Takes::WideDecimal { whole_digits: (precision - scale) as u32, scale: scale as u32 },
    };
    Capacity { takes, range: is_unsigned.then_some(0..=i128::MAX), ..Capacity::default() }
}

/// `None` for all of Unicode, and for a character set that only the server knows: it warns of what it cannot store.
fn repertoire(charset: &str) -> Option<Charset> {
    match charset {
        "ascii" => Some(Charset::Ascii),
        "utf8" | "utf8mb3" | "ucs2" => Some(Charset::BasicPlane),
        _ => encoding_rs::Encoding::for_label(charset.as_bytes()).map(Charset::CodePage),
    }
}

/// The labels in `enum('a','it''s')`.
fn labels(declared: &str) -> Vec<String> {
    let mut labels = Vec::new();
    let mut chars = declared.chars().peekable();
    while chars.any(|c| c == '\'') {
        let mut label = String::new();
        while let Some(c) = chars.next() {
            label.extend(match c {
                '\'' if chars.next_if_eq(&'\'').is_none() => break,
                '\\' => chars.next().map(unescape),
                _ => Some(c),
            });
        }
        labels.push(label);
    }
    labels
}

fn unescape(c: char) -> char {
    match c {
        '0' => '\0',
        'n' => '\n',
        'r' => '\r',
        _ => c,
    }
}
