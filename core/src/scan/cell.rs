//! What a single cell looks like.

use std::sync::LazyLock;

use crate::convert::{Converter, Problem, Ruler, Spelling, Typing, Way};
use crate::spec::{Column, ColumnType, FileSpec};

/// Texts that mean NULL where the rest of the column has a type.
pub(super) const NULL_MARKERS: [&str; 12] =
    ["NULL", "\\N", "null", "Null", "(null)", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None"];

pub(super) fn null_marker(cell: &[u8]) -> Option<usize> {
    let may_be = cell.len() <= 6 && matches!(cell.first(), Some(b'N' | b'n' | b'\\' | b'#' | b'('));
    may_be.then(|| NULL_MARKERS.iter().position(|marker| marker.as_bytes() == cell))?
}

pub(super) fn converter(kind: ColumnType, format: Option<&str>) -> Converter {
    let column = Column { kind, format: format.map(str::to_owned), ..Column::default() };
    Converter::new(&column, &FileSpec::default(), false, Typing::None).expect("the column has no zone and no default")
}

pub(super) fn is_number(cell: &str) -> bool {
    static RULERS: LazyLock<[Ruler; 2]> = LazyLock::new(|| [Way::American, Way::European].map(Ruler::new));
    let digits = cell.trim_end_matches('%').as_bytes();
    RULERS.iter().any(|ruler| ruler.measure(digits).is_some())
}

/// Whether a cell is written as a date or a time, though perhaps not as one that can be read.
pub(super) fn is_moment(cell: &str) -> bool {
    static READERS: LazyLock<[Converter; 2]> =
        LazyLock::new(|| [ColumnType::Timestamp, ColumnType::Time].map(|kind| converter(kind, None)));
    let reads = |reader: &Converter| {
        let problems = reader.convert([Some(cell)], Spelling::default()).problems;
        !matches!(problems[..], [(_, Problem::Unreadable | Problem::NullWord)])
    };
    cell.len() < 64 && cell.bytes().any(|byte| byte.is_ascii_digit()) && READERS.iter().any(reads)
}

/// Whether a trimmed cell is something that a header or a title would not be.
pub(super) fn is_value(cell: &str) -> bool {
    is_number(cell) || is_moment(cell) || cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false")
}
