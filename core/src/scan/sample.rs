//! The first rows of a file, as one dialect reads them.

use crate::engine::{line_after, without_control_z};
use crate::parse::{Dialect, Flaw, Parsed, PlainParser};
use crate::source::Text;
use crate::spec::{FileSpec, Format, MAX_ROW_BYTES};
use crate::{Error, Result};

const SAMPLE_BYTES: usize = 512 << 10;
const SAMPLE_ROWS: usize = 1000;
/// However long they are.
const FEWEST_LINES: usize = 4;

/// Whole lines from the start of the text.
pub(super) fn first_lines(name: &str, text: &mut Text) -> Result<Vec<u8>> {
    let mut size = SAMPLE_BYTES;
    loop {
        if text.window().len() <= size {
            text.extend(0, size)?;
        }
        let start = &text.window()[..text.window().len().min(size)];
        let line_ends = || memchr::memchr2_iter(b'\n', b'\r', start);
        let end = match line_ends().next_back() {
            _ if text.is_whole() && start.len() == text.window().len() => start.len(),
            Some(last) if size > MAX_ROW_BYTES || line_ends().nth(2 * FEWEST_LINES).is_some() => last + 1,
            None if size > MAX_ROW_BYTES => {
                return Err(Error::data(format!("the first row of {name} is longer than 64 MiB, which is the limit")));
            }
            _ => {
                size = (4 * size).min(MAX_ROW_BYTES + 2);
                continue;
            }
        };
        let lines = start[..end].to_vec();
        return text.verify().map(|()| lines);
    }
}

/// A row that is not blank.
pub(super) struct Row {
    pub cells: Vec<String>,
    pub line: u64,
    pub next_line: u64,
    /// A row whose quotes are broken has no cells.
    pub flaw: Option<Flaw>,
    pub quoted_cells: usize,
}

impl Row {
    /// Each cell that holds something, trimmed, with its place.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.cells.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Fields up to the last one that holds something.
    pub fn extent(&self) -> usize {
        self.filled().next_back().map_or(0, |(last, _)| last + 1)
    }

    /// Whether a space follows every delimiter.
    pub fn is_spaced(&self) -> bool {
        self.extent() > 1 && self.cells[1..self.extent()].iter().all(|cell| cell.starts_with(' '))
    }
}

/// `file.delimiter` is the one to try.
pub(super) fn split_rows(text: &[u8], file: &FileSpec) -> Vec<Row> {
    let text = without_control_z(text);
    let dialect = Dialect::new(file, file.delimiter.as_deref().unwrap_or(","));
    let (mut parser, is_sheet) = (PlainParser::new(&dialect), file.format.is_some_and(Format::is_workbook));
    let (mut rows, mut start, mut line) = (Vec::new(), 0, 1);
    while start < text.len() && rows.len() < SAMPLE_ROWS {
        let rest = &text[start..];
        let is_skipped = line <= file.skip_rows.unwrap_or(0) || dialect.is_blank(rest) || dialect.is_comment(rest);
        let (next, flaw) = match parser.row(text, start, true) {
            _ if is_skipped && !is_sheet => (dialect.line_end(text, start).map_or(text.len(), |(_, next)| next), None),
            Parsed::Row { next, .. } => (next, None),
            Parsed::Broken { next, flaw, .. } => (next, Some(flaw)),
            Parsed::Cut { .. } => break,
        };
        let next_line = line + (line_after(&text[start..next], is_sheet) - 1).max(1);
        if !is_skipped {
            let fields = if flaw.is_some() { &[][..] } else { &parser.fields };
            let cells = fields.iter().map(|field| String::from_utf8_lossy(&parser.value(text, field)).into_owned());
            let quoted_cells = fields.iter().filter(|field| field.quoted).count();
            rows.push(Row { cells: cells.collect(), line, next_line, flaw, quoted_cells });
        }
        (start, line) = (next, next_line);
    }
    rows
}
