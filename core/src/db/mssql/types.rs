//! SQL Server's column types: which one a spec type gets, and what each holds.

use std::ops::RangeInclusive;

use encoding_rs::Encoding;

use super::session::Server;
use crate::rules::plain_text::MICROS_PER_DAY;
use crate::rules::{Capacity, Charset, Length, Takes, Tick};
use crate::spec::ColumnType;

/// The most that a clustered index takes.
const KEY_BYTES: usize = 900;
/// The driver declares a longer `nvarchar(n)` wrongly in a bulk copy.
pub(super) const SOUND_NVARCHAR_UNITS: usize = 2000;
const UTF8_CODE_PAGE: i64 = 65_001;

/// The type of a new column. The driver can bulk-copy into each of these, which is why times have seven decimals.
pub(super) fn declare(kind: ColumnType, in_key: bool, server: Server) -> (String, Capacity) {
    let mut capacity = capacity_of(kind, server);
    // A code point may take two UTF-16 units.
    let units = if let ColumnType::Varchar(length) = kind { (length as usize).saturating_mul(2) } else { usize::MAX };
    let declared = match kind {
        ColumnType::Text | ColumnType::Varchar(_) if in_key => {
            let units = units.min(KEY_BYTES / 2);
            capacity.length = Some(Length::Utf16Units(units));
            &format!("nvarchar({units}) COLLATE Latin1_General_100_BIN2")
        }
        ColumnType::Varchar(_) if units <= SOUND_NVARCHAR_UNITS => &format!("nvarchar({units})"),
        ColumnType::Text | ColumnType::Varchar(_) => "nvarchar(max)",
        ColumnType::Binary if in_key => {
            capacity.length = Some(Length::Bytes(KEY_BYTES));
            &format!("varbinary({KEY_BYTES})")
        }
        ColumnType::Binary => "varbinary(max)",
        ColumnType::Boolean => "bit",
        ColumnType::TinyInt => "tinyint",
        ColumnType::SmallInt => "smallint",
        ColumnType::Int => "int",
        ColumnType::BigInt => "bigint",
        ColumnType::Real => "real",
        ColumnType::Double => "float",
        ColumnType::Decimal { precision, scale } => &format!("decimal({precision},{scale})"),
        ColumnType::Date => "date",
        ColumnType::Time => "time(7)",
        ColumnType::Timestamp => "datetime2(6)",
        ColumnType::TimestampTz => "datetimeoffset(7)",
        ColumnType::Uuid => "uniqueidentifier",
    };
    (declared.to_owned(), capacity)
}

/// The type of an existing column, as `sys.columns` gives it.
pub(super) struct SqlType<'a> {
    pub name: &'a str,
    /// `None` for `(max)`.
    pub bytes: Option<usize>,
    pub precision: u8,
    pub scale: u8,
    pub collation: Option<&'a str>,
    pub code_page: Option<i64>,
    /// False where trailing spaces and zero bytes are trimmed.
    pub is_ansi_padded: bool,
}

impl SqlType<'_> {
    pub fn declared(&self) -> String {
        let Self { name, precision, scale, .. } = self;
        let length = |unit: usize| self.bytes.map_or("max".into(), |bytes| (bytes / unit).to_string());
        let collation = self.collation.map(|collation| format!(" COLLATE {collation}")).unwrap_or_default();
        match *name {
            "char" | "varchar" | "binary" | "varbinary" => format!("{name}({}){collation}", length(1)),
            "nchar" | "nvarchar" => format!("{name}({}){collation}", length(2)),
            "decimal" | "numeric" => format!("{name}({precision},{scale})"),
            "time" | "datetime2" | "datetimeoffset" => format!("{name}({scale})"),
            _ => format!("{name}{collation}"),
        }
    }

    pub fn capacity(&self, server: Server) -> Capacity {
        let of = |kind| capacity_of(kind, server);
        let decimal = |precision, scale| of(ColumnType::Decimal { precision, scale });
        let tick = (self.scale < 6).then(|| Tick::Micros(10_i64.pow(6 - u32::from(self.scale))));
        let charset = self.code_page.filter(|&page| page != UTF8_CODE_PAGE);
        let charset = charset.map(|page| code_page(page).map_or(Charset::Ascii, Charset::CodePage));
        let trims = !self.is_ansi_padded && self.bytes.is_some();
        match self.name {
            "bit" => of(ColumnType::Boolean),
            "tinyint" => of(ColumnType::TinyInt),
            "smallint" => of(ColumnType::SmallInt),
            "int" => of(ColumnType::Int),
            "bigint" => of(ColumnType::BigInt),
            "real" => of(ColumnType::Real),
            "float" => of(ColumnType::Double),
            "decimal" | "numeric" => decimal(self.precision, self.scale),
            "money" => Capacity { range: Some(i64::MIN.into()..=i64::MAX.into()), ..decimal(19, 4) },
            "smallmoney" => Capacity { range: Some(i32::MIN.into()..=i32::MAX.into()), ..decimal(10, 4) },
            "date" => of(ColumnType::Date),
            "time" => Capacity { tick, ..of(ColumnType::Time) },
            "datetime2" => Capacity { tick, ..of(ColumnType::Timestamp) },
            "datetimeoffset" => Capacity { tick, ..of(ColumnType::TimestampTz) },
            "datetime" => {
                Capacity { range: days(DATETIME_DAYS), tick: Some(Tick::ThreeHundredths), ..of(ColumnType::Timestamp) }
            }
            "smalldatetime" => Capacity {
                range: days(SMALLDATETIME_DAYS),
                tick: Some(Tick::Micros(60_000_000)),
                ..of(ColumnType::Timestamp)
            },
            "char" | "varchar" => Capacity {
                length: self.bytes.map(Length::Bytes),
                charset,
                refuses_trailing_space: trims,
                ..of(ColumnType::Text)
            },
            "nchar" | "nvarchar" | "sysname" => {
                Capacity { length: self.bytes.map(|bytes| Length::Utf16Units(bytes / 2)), ..of(ColumnType::Text) }
            }
            "text" => Capacity { charset, ..of(ColumnType::Text) },
            "ntext" | "xml" | "json" => of(ColumnType::Text),
            "uniqueidentifier" => of(ColumnType::Uuid),
            "binary" => Capacity { length: self.bytes.map(Length::ExactBytes), ..of(ColumnType::Binary) },
            "varbinary" if !trims => Capacity { length: self.bytes.map(Length::Bytes), ..of(ColumnType::Binary) },
            "image" => of(ColumnType::Binary),
            _ => Capacity { takes: Takes::Nothing, ..Capacity::default() },
        }
    }
}

/// 1753-01-01 to 9999-12-31, from 1970.
const DATETIME_DAYS: RangeInclusive<i64> = -79_257..=2_932_896;
/// 1900-01-01 to 2079-06-06, from 1970.
const SMALLDATETIME_DAYS: RangeInclusive<i64> = -25_567..=39_968;

/// Every microsecond of these days.
fn days(days: RangeInclusive<i64>) -> Option<RangeInclusive<i128>> {
    Some((days.start() * MICROS_PER_DAY).into()..=((days.end() + 1) * MICROS_PER_DAY - 1).into())
}

fn capacity_of(kind: ColumnType, server: Server) -> Capacity {
    let is_float = matches!(kind, ColumnType::Real | ColumnType::Double);
    let refuses_nul = server.is_babelfish && kind.is_text();
    Capacity { refuses_nan: is_float, refuses_infinity: is_float, refuses_nul, ..Capacity::of(kind) }
}

/// A Windows code page. The DOS pages 437 and 850 have no encoder.
pub(super) fn code_page(number: i64) -> Option<&'static Encoding> {
    match number {
        932 => Some(encoding_rs::SHIFT_JIS),
        936 => Some(encoding_rs::GBK),
        950 => Some(encoding_rs::BIG5),
        _ => Encoding::for_label(format!("windows-{number}").as_bytes()),
    }
}
