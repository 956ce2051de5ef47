//! A file's first lines, from which its layout is settled.

use std::ops::Range;

use super::form::{has_odd_quotes, line_after};
use super::names::Fields;
use super::tail::without_control_z;
use super::walk::{MARGIN, row_too_long};
use crate::parse::{Dialect, Layout, MAX_ROW_BYTES, Shape, count_line_breaks};
use crate::source::Text;
use crate::spec::{FileSpec, Format, MAX_COLUMNS, ShortRows};
use crate::{Error, Result, Spec};

pub(super) const HEADER_SEARCH_LINES: usize = 100;

pub(super) struct Head {
    pub layout: Layout,
    pub fields: Fields,
    /// With its terminator; empty if there is none. The data follows it.
    pub header: Range<usize>,
    pub warnings: Vec<String>,
}

impl Head {
    /// `file` is the spec's, as it applies to this input.
    pub fn read(spec: &Spec, file: &FileSpec, name: &str, text: &mut Text) -> Result<Self> {
        loop {
            let (window, is_final) = (text.window(), text.is_whole());
            let opening = Opening { spec, file, name, text: without_control_z(window), is_final };
            let start =
                match if file.format == Some(Format::FixedWidth) { opening.fixed_width() } else { opening.delimited() }
                {
                    Ok(head) => return Ok(head),
                    Err(Unsettled::Refused(error)) => return Err(error),
                    Err(Unsettled::NeedsMore(start)) => start,
                };
            let length = window.len();
            if is_final || length - start >= MAX_ROW_BYTES + MARGIN {
                return Err(row_too_long(name, 1 + count_line_breaks(&window[..start]) as u64));
            }
            if start > MAX_ROW_BYTES {
                text.spool(0)?
            } else {
                text.extend(0, (4 * length).min(start + MAX_ROW_BYTES + MARGIN))?
            }
        }
    }
}

pub(crate) fn check_column_count(name: &str, count: usize) -> Result<()> {
    if count > MAX_COLUMNS {
        return Err(Error::data(format!("{name} has more than 16,384 columns, which is the limit")));
    }
    Ok(())
}

pub(super) enum Unsettled {
    /// The window ends before the answer is known. The row that it cuts begins here.
    NeedsMore(usize),
    Refused(Error),
}

impl From<Error> for Unsettled {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// As much of the start of one input as is at hand.
pub(super) struct Opening<'a> {
    pub spec: &'a Spec,
    pub file: &'a FileSpec,
    pub name: &'a str,
    pub text: &'a [u8],
    pub is_final: bool,
}

impl Opening<'_> {
    pub fn is_sheet(&self) -> bool {
        self.file.format.is_some_and(Format::is_workbook)
    }

    pub fn layout(&self, dialect: Dialect, shape: Shape, count: usize, fields: &Fields) -> Layout {
        let is_optional = |(column, field): (_, &Option<usize>)| field.is_none() || !self.spec.requires(column);
        Layout {
            dialect,
            shape,
            fields: count,
            pads_short_rows: self.file.short_rows == ShortRows::Null,
            keeps_empty_lines: count == 1 && self.spec.columns.iter().zip(fields).all(is_optional),
            ascii_only: false,
            numbers_rows: self.is_sheet(),
        }
    }

    /// Passes the lines that `skip_rows` states, and refuses a file that has nothing in it.
    pub fn skip_rows(&self) -> Result<usize, Unsettled> {
        let dialect = Dialect::new(self.file, "");
        if self.next_row_line(&Dialect { comment: None, ..dialect.clone() }, 0)?.is_none() {
            return Err(Error::data(format!("{} is empty", self.name)).into());
        }
        let first_line = &self.text[self.line(&dialect, 0)?.unwrap_or_default()];
        if dialect.without_terminator(first_line).len() == self.text.len() {
            self.check_terminator(first_line)?;
        }
        let mut start = 0;
        for _ in 0..self.file.skip_rows.unwrap_or(0) {
            let Some(line) = self.line(&dialect, start)? else { break };
            start = line.end;
        }
        Ok(start)
    }

    /// Refuses a stated `row_terminator` under which several lines make one `row`: the header, or the whole file.
    pub fn check_terminator(&self, row: &[u8]) -> Result<()> {
        let quote = Dialect::new(self.file, "").quote;
        let mut unquoted = row.trim_ascii().split(|&byte| Some(byte) == quote).step_by(2);
        match &self.file.row_terminator {
            Some(stated) if unquoted.any(|text| count_line_breaks(text) > 0) => Err(Error::data(format!(
                "the lines of {} do not end in the stated `row_terminator` {stated:?}",
                self.name
            ))),
            _ => Ok(()),
        }
    }

    /// The next line that is neither blank nor a comment.
    pub fn next_row_line(&self, dialect: &Dialect, mut start: usize) -> Result<Option<Range<usize>>, Unsettled> {
        while let Some(line) = self.line(dialect, start)? {
            if !dialect.is_comment(&self.text[line.clone()]) && !dialect.is_blank(&self.text[line.clone()]) {
                return Ok(Some(line));
            }
            start = line.end;
        }
        Ok(None)
    }

    pub fn header_search_lines(&self) -> usize {
        if self.file.skip_rows.is_some() { 1 } else { HEADER_SEARCH_LINES }
    }

    pub fn title_warning(&self, header_start: usize) -> String {
        let line = line_after(&self.text[..header_start], self.is_sheet());
        format!("{}: the header is on line {line}, and the lines above it were skipped", self.name)
    }

    /// The line at `start` with its terminator, unless the file has ended.
    fn line(&self, dialect: &Dialect, start: usize) -> Result<Option<Range<usize>>, Unsettled> {
        if self.is_final && start == self.text.len() {
            return Ok(None);
        }
        let limit = self.text.len().min(start + MAX_ROW_BYTES + MARGIN);
        let (mut end, mut is_in_cell) = (start, false);
        while end == start || is_in_cell && end < limit {
            let line = dialect.whole_line(&self.text[..limit], end, self.is_final && limit == self.text.len());
            let (_, next) = line.ok_or(Unsettled::NeedsMore(start))?;
            is_in_cell ^= self.is_sheet() && has_odd_quotes(dialect, &self.text[end..next]);
            end = next;
        }
        Ok(Some(start..end))
    }
}
