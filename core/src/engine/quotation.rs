//! Finds an invalid row in the text again, to show it or to copy it.

use std::ops::Range;
use std::sync::Arc;

use super::chunk::FilePlan;
use super::piece::{Fault, Quotation, Why};
use crate::Excerpt;
use crate::parse::{Flaw, Parsed, PlainParser, Shape};
use crate::source::Window;
use crate::spec::MAX_COLUMNS;

/// Rows and cells can be huge, and a report holds a thousand.
const LONGEST_VALUE: usize = 1000;
const CONTEXT: usize = 200;

pub(super) struct TextQuotation {
    pub plan: Arc<FilePlan>,
    pub window: Window,
    /// The chunk.
    pub range: Range<usize>,
}

impl TextQuotation {
    /// The text from the row's start on, and what the parser makes of it.
    fn parse(&self, fault: &Fault) -> (&[u8], PlainParser<'_>, Parsed) {
        let text = &self.window[self.range.start + fault.origin.offset as usize..self.range.end];
        let mut parser = PlainParser::new(&self.plan.layout.dialect);
        if fault.why == Why::Row(Flaw::UnclosedQuote) {
            parser.doomed_until = usize::MAX;
        }
        let parsed = parser.row(text, 0, true);
        (text, parser, parsed)
    }
}

impl Quotation for TextQuotation {
    fn cells(&self, faults: &[Fault]) -> Vec<(Option<String>, Option<Excerpt>)> {
        let layout = &self.plan.layout;
        let (text, parser, parsed) = self.parse(&faults[0]);
        let (Parsed::Row { end, .. } | Parsed::Broken { end, .. }) = parsed else {
            return vec![(None, None); faults.len()];
        };
        let row = &text[..end];
        let fixed = if let Shape::FixedWidth(fixed) = &layout.shape { Some(fixed.ranges(row)) } else { None };
        let show = |fault: &Fault| {
            let Some(column) = fault.column else {
                let marked = match (&fault.why, parsed) {
                    (_, Parsed::Broken { at, .. }) => at..end.min(at + 1),
                    (Why::Row(Flaw::Encoding), _) => layout.valid_length(row)..end.min(layout.valid_length(row) + 1),
                    _ => parser.fields.get(layout.fields).map_or(end, |surplus| surplus.range.start)..end,
                };
                return (Some(shorten(row)), Some(excerpt(row, marked)));
            };
            let Some(&(field, _)) = self.plan.columns[column].as_ref() else { return (None, None) };
            match (&fixed, parser.fields.get(field)) {
                (Some(ranges), _) => {
                    (Some(shorten(row[ranges[field].clone()].trim_ascii())), Some(excerpt(row, ranges[field].clone())))
                }
                (None, Some(field)) => {
                    (Some(shorten(&parser.value(text, field))), Some(excerpt(row, field.range.clone())))
                }
                (None, None) => (None, Some(excerpt(row, end..end))),
            }
        };
        faults.iter().map(show).collect()
    }

    fn raw(&self, faults: &[Fault]) -> Vec<u8> {
        let (text, _, Parsed::Row { end, next, .. } | Parsed::Broken { end, next, .. }) = self.parse(&faults[0]) else {
            return Vec::new();
        };
        let mut raw = self.plan.charset.restore(&text[..next]);
        if next == end {
            raw.extend(self.plan.charset.restore(self.plan.layout.dialect.terminator.as_deref().unwrap_or(b"\n")));
        }
        raw
    }

    fn explain(&self, flaw: Flaw) -> String {
        let layout = &self.plan.layout;
        let (fields, encoding) = (layout.fields, self.plan.charset.name());
        let width = if let Shape::FixedWidth(fixed) = &layout.shape { fixed.last.end } else { 0 };
        match flaw {
            Flaw::UnclosedQuote => {
                "expected a closing quote; add it, or set `quote = \"\"` if quotes are text in this file".into()
            }
            Flaw::TextAfterQuote => {
                "expected a delimiter after the closing quote; double each quote inside a value, or state `escape`"
                    .into()
            }
            Flaw::FieldCount(found) if usize::from(found) > MAX_COLUMNS => {
                format!("expected {fields} fields, found more than 16,384; check `row_terminator`")
            }
            Flaw::FieldCount(found) if usize::from(found) < fields => {
                format!("expected {fields} fields, found {found}; add the missing ones, or set `short_rows = \"null\"`")
            }
            Flaw::FieldCount(found) if fields == 1 => format!(
                "expected 1 field, found {found}; put quotes around the value, or state a `delimiter` that no value holds"
            ),
            Flaw::FieldCount(found) => {
                format!("expected {fields} fields, found {found}; put quotes around a value that holds the delimiter")
            }
            Flaw::Encoding => {
                format!("expected text in {encoding}; state the file's `encoding`, such as \"windows-1252\"")
            }
            Flaw::ShortLine => {
                format!("expected a line of {width} characters; complete it, or set `short_rows = \"null\"`")
            }
            Flaw::LongLine => format!(
                "expected no text after position {width}; check the positions, or set `extra_columns = \"ignore\"`"
            ),
        }
    }
}

pub(super) fn shorten(value: &[u8]) -> String {
    let end = boundary(value, LONGEST_VALUE);
    String::from_utf8_lossy(&value[..end]).into_owned() + if end < value.len() { "…" } else { "" }
}

fn excerpt(row: &[u8], marked: Range<usize>) -> Excerpt {
    let start = boundary(row, marked.start.saturating_sub(CONTEXT));
    let marked_end =
        if marked.len() > LONGEST_VALUE { boundary(row, marked.start + LONGEST_VALUE) } else { marked.end };
    let end = boundary(row, marked_end + CONTEXT);
    let mut text = String::from(if start > 0 { "…" } else { "" });
    let [marked_start, marked_end, _] = [start..marked.start, marked.start..marked_end, marked_end..end].map(|part| {
        text += &String::from_utf8_lossy(row.get(part).unwrap_or_default());
        text.len()
    });
    Excerpt { text: text + if end < row.len() { "…" } else { "" }, marked: marked_start..marked_end }
}

/// `at`, or the start of the character that it is in.
fn boundary(text: &[u8], at: usize) -> usize {
    let at = at.min(text.len());
    (at.saturating_sub(3)..=at).rev().find(|&at| text.get(at).is_none_or(|byte| byte & 0xC0 != 0x80)).unwrap_or(at)
}
