//! What kind of text an input is, and what that changes of the spec's `[file]`.

use crate::Spec;
use crate::parse::{Dialect, count_line_breaks};
use crate::spec::{FileSpec, Format};

/// The first line of a rejects file whose bare values are in ISO spelling, whatever the spec states. A spreadsheet
/// understands this line, and drops it when it saves the values in a spelling of its own.
const TYPED_MARK: &[u8] = b"sep=,\n";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// As the spec describes it.
    Written,
    /// A rendered sheet.
    Sheet,
    /// The rejects of a sheet or of Arrow rows.
    TypedRejects,
}

impl Form {
    pub const FIRST_BYTES: usize = TYPED_MARK.len();

    /// Whether a mended file that begins so is a workbook, and if not, its form.
    pub fn of_mended(first_bytes: &[u8]) -> Option<Self> {
        match first_bytes {
            _ if is_workbook(first_bytes) => None,
            b"sep=,\n" | b"sep=,\r" => Some(Self::TypedRejects),
            _ => Some(Self::Written),
        }
    }

    pub fn file(self, stated: &FileSpec, is_mended: bool) -> FileSpec {
        let mut file = stated.clone();
        if is_mended {
            let format = file.format.filter(|format| !format.is_workbook());
            file = FileSpec { format, skip_rows: None, skip_footer: 0, trailer: None, ..file };
        }
        if self == Self::Written {
            return file;
        }
        let is_sheet = self == Self::Sheet;
        FileSpec {
            format: Some(if is_sheet { Format::Xlsx } else { Format::Delimited }),
            delimiter: Some(",".into()),
            quote: None,
            escape: None,
            row_terminator: None,
            multiline: Some(true),
            encoding: None,
            skip_rows: if is_sheet { file.skip_rows } else { Some(1) },
            comment: file.comment.as_ref().map(|prefix| format!("\"{prefix}")),
            ..file
        }
    }
}

pub(super) fn is_workbook(first_bytes: &[u8]) -> bool {
    matches!(first_bytes, [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..])
}

/// What goes above the header in the rejects of typed rows: nothing, unless the spec would misread them.
pub(super) fn typed_mark(spec: &Spec) -> &'static [u8] {
    let FileSpec { delimiter, quote, escape, row_terminator, decimal, thousands, .. } = &spec.file;
    let columns = spec.columns.iter().flat_map(|column| [&column.format, &column.decimal, &column.thousands]);
    let mut spellings = [delimiter, quote, escape, row_terminator, decimal, thousands].into_iter().chain(columns);
    let is_special = spec.file.encoding.is_some() || spec.file.format == Some(Format::FixedWidth);
    if is_special || spellings.any(Option::is_some) { TYPED_MARK } else { b"" }
}

/// The line that follows `text`. In a sheet that is the row, whatever line breaks its cells hold.
pub(crate) fn line_after(text: &[u8], is_sheet: bool) -> u64 {
    let outside_quotes = || text.split(|&byte| byte == b'"').step_by(2).map(count_line_breaks).sum();
    1 + if is_sheet { outside_quotes() } else { count_line_breaks(text) } as u64
}

/// Whether a well quoted line begins or ends inside a field, but not both.
pub(super) fn has_odd_quotes(dialect: &Dialect, line: &[u8]) -> bool {
    dialect.quote.is_some_and(|quote| memchr::memchr_iter(quote, line).count() % 2 == 1)
}
