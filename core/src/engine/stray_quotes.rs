//! Tells a value of several lines from two stray quotes with whole rows between them.

use super::chunk::FilePlan;
use crate::convert::{Spelling, Way};
use crate::parse::{Layout, Parsed, PlainParser, Shape, Splitter};

pub(super) struct StrayQuotes<'a> {
    plan: &'a FilePlan,
    /// The file's layout, with each line a row by itself.
    by_line: Option<Layout>,
}

impl<'a> StrayQuotes<'a> {
    pub fn new(plan: &'a FilePlan) -> Self {
        Self { plan, by_line: None }
    }

    /// Whether the row's first line, quote aside, has a whole row's fields, and each later line is a valid row.
    pub fn explain_better(&mut self, row: &[u8]) -> bool {
        let layout = &self.plan.layout;
        let dialect = &layout.dialect;
        let row = dialect.without_terminator(row);
        let may_be_whole = |line: &[u8]| memchr::memchr_iter(dialect.delimiter[0], line).count() + 1 >= layout.fields;
        if !layout.pads_short_rows && !may_be_whole(&row[dialect.last_line_start(row)..]) {
            return false;
        }
        let Some((end, next)) = dialect.line_end(row, 0).filter(|&(end, _)| may_be_whole(&row[..end])) else {
            return false;
        };
        self.has_whole_row_of_fields(&row[..end]) && self.are_valid_rows(&row[next..])
    }

    fn has_whole_row_of_fields(&self, line: &[u8]) -> bool {
        let layout = &self.plan.layout;
        let mut parser = PlainParser::new(&layout.dialect);
        let Parsed::Broken { at: quote, .. } = parser.row(line, 0, true) else { return false };
        let mut mended = line.to_vec();
        mended[quote] = b'?';
        let spare = if let Shape::Delimited { spare, .. } = layout.shape { spare } else { 0 };
        matches!(parser.row(&mended, 0, true), Parsed::Row { .. })
            && (layout.fields..=layout.fields + spare).contains(&parser.fields.len())
            && parser.fields[layout.fields..].iter().all(|surplus| surplus.range.is_empty())
    }

    fn are_valid_rows(&mut self, lines: &[u8]) -> bool {
        let plan = self.plan;
        let layout = self.by_line.get_or_insert_with(|| {
            let mut layout = plan.layout.clone();
            layout.dialect.multiline = false;
            layout
        });
        let mut splitter = Splitter::new(layout, lines, true, 0..lines.len(), None);
        let mut tile = layout.new_tile();
        while splitter.fill(&mut tile) && splitter.split.flawed.is_empty() {
            let converts = plan.columns.iter().flatten().all(|(field, converter)| {
                [Way::American, Way::European].into_iter().any(|way| {
                    let mut builder = converter.builder(Spelling::known(Some(way)), None);
                    builder.append(&tile, *field);
                    builder.finish().problems.is_empty()
                })
            });
            if !converts {
                return false;
            }
        }
        splitter.split.flawed.is_empty()
    }
}
