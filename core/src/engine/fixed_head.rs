//! Settles a fixed-width file's layout.

use std::ops::Range;

use super::head::{Head, Opening, Unsettled};
use super::names::Wanted;
use crate::Error;
use crate::parse::{Dialect, FixedWidth, Shape};
use crate::spec::ExtraColumns;

impl Opening<'_> {
    pub fn fixed_width(&self) -> Result<Head, Unsettled> {
        let wanted = Wanted::new(self.spec);
        let dialect = Dialect { quote: None, escape: None, ..Dialect::new(self.file, "") };
        let ranges: Vec<_> =
            wanted.columns().map(|column| column.start.unwrap_or(1) - 1..column.end.unwrap_or(1)).collect();
        let last = ranges.iter().zip(wanted.columns()).max_by_key(|(range, _)| range.end);
        let (last, last_is_text) = last.map_or((0..1, true), |(range, column)| (range.clone(), column.kind.is_text()));
        let mut fixed = FixedWidth { fields: ranges, last, last_is_text, allows_surplus: true };

        let mut warnings = Vec::new();
        let header = self.fixed_header(&wanted, &dialect, &fixed, &mut warnings)?;
        let first_row = self.next_row_line(&dialect, header.end)?;
        let first_row = first_row.map_or(&[][..], |line| dialect.without_terminator(&self.text[line]));
        let has_surplus = fixed.has_surplus(first_row);
        fixed.allows_surplus = self.file.extra_columns.map_or(has_surplus, |rule| rule == ExtraColumns::Ignore);
        if has_surplus && self.file.extra_columns.is_none() {
            let (name, width) = (self.name, fixed.last.end);
            let is_all_one_line = first_row.len() == self.text.len();
            if is_all_one_line && String::from_utf8_lossy(first_row).chars().count().is_multiple_of(width) {
                return Err(Error::data(format!(
                    "{name} seems to hold rows of {width} characters with no line ends; add them, or set `extra_columns = \"ignore\"` if it is one row"
                ))
                .into());
            }
            warnings.push(format!("{name} has text after position {width}, which the spec does not read"));
        }
        let fields = wanted.by_position(self.name, wanted.count)?;
        let layout = self.layout(dialect, Shape::FixedWidth(fixed), wanted.count, &fields);
        Ok(Head { layout, fields, header, warnings })
    }

    /// Positions say which column is which, so a header is only passed over. It is an early line in which most fields
    /// are names of columns, or else the first line if the spec says that there is one.
    fn fixed_header(
        &self,
        wanted: &Wanted,
        dialect: &Dialect,
        fixed: &FixedWidth,
        warnings: &mut Vec<String>,
    ) -> Result<Range<usize>, Unsettled> {
        let start = self.skip_rows()?;
        let first = self.next_row_line(dialect, start)?.filter(|_| self.file.header != Some(false));
        let mut line = first.clone();
        for skipped in 0..self.header_search_lines() {
            let Some(range) = line else { break };
            let text = dialect.without_terminator(&self.text[range.clone()]);
            let names: Vec<_> = fixed
                .ranges(text)
                .into_iter()
                .map(|field| String::from_utf8_lossy(&text[field]).into_owned())
                .collect();
            if 2 * wanted.score(&names) > wanted.count {
                warnings.extend((skipped > 0).then(|| self.title_warning(range.start)));
                return Ok(range);
            }
            line = self.next_row_line(dialect, range.end)?;
        }
        Ok(first.filter(|_| self.file.header == Some(true)).unwrap_or(start..start))
    }
}
