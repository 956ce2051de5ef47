//! What follows a file's data: footer, trailer and a final Ctrl-Z.

use std::borrow::Cow;

use regex::bytes::Regex;

use super::form::has_odd_quotes;
use crate::parse::{Layout, Parsed, PlainParser};
use crate::spec::FileSpec;
use crate::{Error, Result, Spec};

/// A footer's row of several lines must begin this near the end of a text file, so that a stream holds little back.
const FOOTER_REACH: usize = 64 << 10;

/// Some writers pad a file with several, and editors add line ends.
pub(crate) fn without_control_z(text: &[u8]) -> &[u8] {
    let last = text.iter().rposition(|byte| !b"\x1A\r\n".contains(byte)).map_or(0, |last| last + 1);
    memchr::memchr(0x1A, &text[last..]).map_or(text, |first| &text[..last + first])
}

/// Where the row that ends with `text` begins. It is the last line, unless its quotes open at or after `earliest`.
fn last_row_start(layout: &Layout, text: &[u8], earliest: usize) -> usize {
    let dialect = &layout.dialect;
    let last_line = dialect.last_line_start(text);
    let (mut start, mut is_in_quotes) = (last_line, has_odd_quotes(dialect, &text[last_line..]));
    while is_in_quotes && start > earliest {
        let above = dialect.last_line_start(dialect.without_terminator(&text[..start]));
        is_in_quotes ^= has_odd_quotes(dialect, &text[above..start]);
        start = above;
    }
    let is_one_row =
        || matches!(PlainParser::new(dialect).row(text, start, true), Parsed::Row { end, .. } if end == text.len());
    let is_comment = !layout.numbers_rows && dialect.is_comment(&text[start..]);
    if (earliest..last_line).contains(&start) && !is_comment && is_one_row() { start } else { last_line }
}

/// A sheet's row without the quotes and padding that it was rendered with.
fn as_shown(row: &[u8]) -> Cow<'_, [u8]> {
    let end = row.iter().rposition(|&byte| byte != b',').map_or(0, |last| last + 1);
    row[..end].iter().copied().filter(|&byte| byte != b'"').collect()
}

pub(super) struct Tail {
    /// Rows at the end that are not data.
    rows: usize,
    trailer: Option<Regex>,
}

/// Where a text's data ends, and what comes after.
#[derive(Default)]
pub(super) struct Ending {
    pub data_end: usize,
    pub blank_rows: usize,
    last_row: Option<Vec<u8>>,
}

impl Tail {
    pub fn new(spec: &Spec, file: &FileSpec) -> Result<Self> {
        let trailer = file.trailer.as_deref().map(Regex::new).transpose();
        let trailer = trailer.map_err(|error| spec.error_at("file.trailer", &error.to_string()))?;
        Ok(Self { rows: file.skip_footer.max(trailer.is_some().into()), trailer })
    }

    /// Unless `text` is final, this holds back all that could yet turn out to be the file's end.
    pub fn find(&self, layout: &Layout, text: &[u8], is_final: bool) -> Ending {
        let text = without_control_z(text);
        let mut ending = Ending { data_end: text.len(), ..Ending::default() };
        if self.rows == 0 && !layout.keeps_empty_lines {
            return ending;
        }
        let mut earliest = if layout.numbers_rows { 0 } else { text.len().saturating_sub(FOOTER_REACH) };
        if !is_final {
            (ending.data_end, earliest) = (layout.dialect.last_line_start(&text[..earliest]), text.len());
        }
        // The last line so far may be cut short, and the one before it may be a Ctrl-Z.
        let mut rows_left = self.rows.saturating_add(if is_final { 0 } else { 2 });
        while ending.data_end > 0 {
            let line = layout.dialect.without_terminator(&text[..ending.data_end]);
            let start = last_row_start(layout, line, earliest);
            let line = &*if layout.numbers_rows { as_shown(&line[start..]) } else { Cow::Borrowed(&line[start..]) };
            let is_trailer =
                || self.trailer.as_ref().is_some_and(|trailer| ending.last_row.is_none() && trailer.is_match(line));
            if layout.dialect.is_blank(line) {
                ending.blank_rows += 1;
            } else if !layout.dialect.is_comment(&text[start..ending.data_end]) || is_trailer() {
                let Some(fewer) = rows_left.checked_sub(1) else { break };
                rows_left = fewer;
                ending.last_row.get_or_insert_with(|| line.to_vec());
            }
            ending.data_end = start;
        }
        ending
    }

    /// Checks the last row against `trailer`, and against the count of data rows if that is known yet.
    pub fn check(&self, name: &str, ending: &Ending, rows: Option<u64>) -> Result<()> {
        let Some(trailer) = &self.trailer else { return Ok(()) };
        let Some(found) = ending.last_row.as_deref().and_then(|row| trailer.captures(row)) else {
            return Err(Error::data(format!(
                "the last row of {name} does not match `trailer`; the file may be incomplete"
            )));
        };
        let (Some(stated), Some(rows)) = (found.name("rows"), rows) else { return Ok(()) };
        let digits: String =
            stated.as_bytes().iter().filter(|byte| byte.is_ascii_digit()).map(|&digit| char::from(digit)).collect();
        match digits.parse::<u64>() {
            Ok(stated) if stated == rows => Ok(()),
            Ok(stated) => {
                Err(Error::data(format!("the `trailer` of {name} counts {stated} rows, but the file has {rows}")))
            }
            Err(_) => Err(Error::data(format!("the group `rows` of `trailer` is not a number in {name}"))),
        }
    }
}
