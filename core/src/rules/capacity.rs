//! What a column of a target can hold without changing it.

use std::ops::RangeInclusive;

use crate::spec::ColumnType;

/// The values that a column stores exactly. A driver states it, and `fit` enforces it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Capacity {
    pub takes: Takes,
    /// Bounds narrower than the type's, in its Arrow unit: the integer, the unscaled decimal, days or microseconds.
    pub range: Option<RangeInclusive<i128>>,
    /// How finely times are kept, where that is coarser than a microsecond.
    pub tick: Option<Tick>,
    /// The longest text or binary value. `Varchar(n)` implies `Length::Chars(n)`.
    pub length: Option<Length>,
    /// The characters of a text column that cannot hold all of Unicode.
    pub charset: Option<Charset>,
    /// All the texts that an enumeration holds.
    pub labels: Option<Vec<String>>,
    /// Text must be a JSON value.
    pub needs_json: bool,
    pub refuses_nan: bool,
    pub refuses_infinity: bool,
    /// U+0000 cannot be stored.
    pub refuses_nul: bool,
    /// Spaces at the end of a text would be dropped.
    pub refuses_trailing_space: bool,
}

impl Capacity {
    /// Every value of a type.
    pub fn of(kind: ColumnType) -> Self {
        Self { takes: Takes::Type(kind), ..Self::default() }
    }
}

/// The type in which a column's writer wants its values. Other spec types are converted to it, or refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Takes {
    Type(ColumnType),
    /// A decimal of more than 38 digits, or of no stated size. Values come as `Decimal128` of any scale up to `scale`.
    WideDecimal {
        whole_digits: u32,
        scale: u32,
    },
    /// A SQLite column that stores an integer, a float, text or a blob alike. With `numeric_affinity`, it turns text that
    /// looks like a number into one.
    AnyStorageClass {
        numeric_affinity: bool,
    },
    /// No spec type fits, as with an array or a geometry. Such a column can only be left out.
    #[default]
    Nothing,
}

/// The step between the times that a column keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tick {
    Micros(i64),
    /// SQL Server's `datetime`: whole milliseconds that end in 0, 3 or 7.
    ThreeHundredths,
}

/// A limit on length, in the unit that the column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    Chars(usize),
    Utf16Units(usize),
    /// In the column's `charset`, else in UTF-8.
    Bytes(usize),
    /// A binary column that would pad a shorter value.
    ExactBytes(usize),
}

/// A part of Unicode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Charset {
    Ascii,
    /// Nothing above U+FFFF, as in MySQL's `utf8mb3`.
    BasicPlane,
    CodePage(&'static encoding_rs::Encoding),
}
