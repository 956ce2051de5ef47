//! Settles a delimited file's delimiter, header and number of fields.

use std::cmp::Reverse;
use std::ops::Range;

use super::form::{is_workbook, line_after};
use super::head::{HEADER_SEARCH_LINES, Head, Opening, Unsettled, check_column_count};
use super::names::Wanted;
use crate::Error;
use crate::parse::{Dialect, Field, Parsed, PlainParser, Shape};
use crate::spec::{ExtraColumns, MissingColumns, ShortRows};

const DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];
/// Rows that show the delimiter of a file without a header.
const SAMPLE_ROWS: usize = 20;
/// A header or sample row that runs on for longer is taken for a stray quote, so that one costs little.
const MULTILINE_REACH: usize = 1 << 20;

/// A line that may be the header, as one dialect reads it.
struct Candidate {
    dialect: Dialect,
    names: Vec<String>,
    row: Range<usize>,
    score: usize,
}

impl Opening<'_> {
    pub fn delimited(&self) -> Result<Head, Unsettled> {
        let wanted = Wanted::new(self.spec);
        let start = self.skip_rows()?;
        let mut warnings = Vec::new();
        let (mut dialect, fields, count, header_spare, header) = if self.file.header.unwrap_or(true) {
            let Candidate { dialect, mut names, row, .. } = self.find_header(&wanted, start, &mut warnings)?;
            self.check_terminator(dialect.without_terminator(&self.text[row.clone()]))?;
            // A sheet's cell cannot slip into the next column, so one without a name is only an extra.
            let spare = names.iter().rev().take_while(|name| name.trim().is_empty() && !self.is_sheet()).count();
            names.truncate(names.len() - spare);
            (dialect, wanted.assign(self.name, &names, &mut warnings)?, names.len(), spare, row)
        } else {
            let start = self.skip_separator_line(start, &mut warnings)?;
            let (dialect, count) = self.find_delimiter(wanted.count, start)?;
            (dialect, wanted.by_position(self.name, count)?, count, 0, start..start)
        };
        let trimmed = self.spec.columns.iter().zip(&fields).filter(|(column, _)| column.trim == Some(true));
        dialect.trimmed_fields = trimmed.filter_map(|(_, field)| *field).collect();
        dialect.trimmed_fields.sort_unstable();
        let (first_row, end) = match self.next_row_line(&dialect, header.end)? {
            Some(line) => self.values(&mut PlainParser::new(&dialect), &line)?,
            None => (Vec::new(), header.end),
        };
        let first_end = if header.is_empty() { end } else { header.end };
        if dialect.terminator.as_deref() == Some(b"\n") && self.text[..first_end].ends_with(b"\r\n")
            || dialect.terminator.as_deref() == Some(b"\r") && self.text[first_end..].starts_with(b"\n")
        {
            return Err(Error::data(format!(
                "the rows of {} end in CRLF, which is not the stated `row_terminator`",
                self.name
            ))
            .into());
        }
        let surplus = first_row.get(count..).filter(|surplus| surplus.iter().all(|value| value.trim().is_empty()));
        let usual_spare = surplus.map_or(0, <[_]>::len);
        check_column_count(self.name, count + usual_spare)?;
        let shape = Shape::Delimited { spare: usual_spare.max(header_spare), usual_spare };
        Ok(Head { layout: self.layout(dialect, shape, count, &fields), fields, header, warnings })
    }

    /// Passes a first line such as `sep=;`, which is meant for spreadsheets.
    fn skip_separator_line(&self, start: usize, warnings: &mut Vec<String>) -> Result<usize, Unsettled> {
        let dialect = Dialect::new(self.file, "");
        let is_separator = |line: &Range<usize>| {
            let text = dialect.without_terminator(&self.text[line.clone()]);
            self.file.skip_rows.is_none() && matches!(text.strip_prefix(b"sep="), Some([_]))
        };
        let Some(line) = self.next_row_line(&dialect, start)?.filter(is_separator) else { return Ok(start) };
        warnings.push(format!("{}: the line that begins with `sep=` was skipped", self.name));
        Ok(line.end)
    }

    /// The values of the row on this line, and where the row ends. A row whose quotes are broken has none.
    fn values(&self, parser: &mut PlainParser, line: &Range<usize>) -> Result<(Vec<String>, usize), Unsettled> {
        let end = self.text.len().min(line.end + MULTILINE_REACH);
        match parser.row(&self.text[..end], line.start, self.is_final && end == self.text.len()) {
            Parsed::Row { next, .. } => {
                let values = parser
                    .fields
                    .iter()
                    .map(|field| String::from_utf8_lossy(&parser.value(self.text, field)).into_owned());
                Ok((values.collect(), next))
            }
            Parsed::Cut { .. } if end < line.end + MULTILINE_REACH => Err(Unsettled::NeedsMore(line.start)),
            Parsed::Cut { .. } | Parsed::Broken { .. } => Ok((Vec::new(), line.end)),
        }
    }

    /// The stated delimiter first, then the usual ones.
    fn dialects(&self) -> impl Iterator<Item = Dialect> {
        let stated = self.file.delimiter.as_deref();
        let usual = DELIMITERS.into_iter().filter(move |&delimiter| Some(delimiter) != stated);
        stated.into_iter().chain(usual).map(|delimiter| Dialect::new(self.file, delimiter))
    }

    fn find_header(&self, wanted: &Wanted, start: usize, warnings: &mut Vec<String>) -> Result<Candidate, Unsettled> {
        let mut best: Option<Candidate> = None;
        for (index, dialect) in self.dialects().enumerate() {
            let found = self.best_line(wanted, &dialect, start)?;
            let rank = |candidate: &Candidate| (candidate.score, Reverse(candidate.row.start));
            let Some(found) = found.filter(|found| best.as_ref().is_none_or(|best| rank(found) > rank(best))) else {
                continue;
            };
            if index > 0 && self.file.delimiter.is_some() {
                return Err(self.wrong_delimiter(&dialect).into());
            }
            // One name alone is matched under any delimiter that leaves it whole.
            let is_enough = match self.file.delimiter {
                Some(_) => found.score >= wanted.count.min(2),
                None => found.score == wanted.count && wanted.count > 1,
            };
            best = Some(found);
            if is_enough {
                break;
            }
        }
        let header = best.ok_or_else(|| self.no_header(wanted))?;
        let title = self.next_row_line(&header.dialect, start)?.filter(|line| line.start < header.row.start);
        warnings.extend(title.map(|_| self.title_warning(header.row.start)));
        Ok(header)
    }

    /// The first of the lines that match the most columns under this dialect.
    fn best_line(&self, wanted: &Wanted, dialect: &Dialect, mut start: usize) -> Result<Option<Candidate>, Unsettled> {
        let spaced = Dialect { spaced: true, ..dialect.clone() };
        let mut best: Option<Candidate> = None;
        let mut parsers = [PlainParser::new(&spaced), PlainParser::new(dialect)];
        // The rows below the best line that have as many fields.
        let mut rows_below = 0;
        for _ in 0..self.header_search_lines() {
            let Some(line) = self.next_row_line(dialect, start)? else { break };
            let follows_gap = line.start > start;
            start = line.end;
            let (mut names, mut end) = self.values(&mut parsers[0], &line)?;
            let last = names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
            let follows_space = |field: &Field| self.text[field.range.start - usize::from(field.quoted) - 1] == b' ';
            let is_spaced =
                last > 0 && !dialect.delimiter.ends_with(b" ") && parsers[0].fields[1..=last].iter().all(follows_space);
            if !is_spaced {
                (names, end) = self.values(&mut parsers[1], &line)?;
            }
            let score = wanted.score(&names);
            if score > best.as_ref().map_or(0, |best| best.score) {
                check_column_count(self.name, names.len())?;
                // A title may hold a summary of one row, set apart. More than that is a table, and would be lost.
                let heads_table =
                    |best: &Candidate| 2 * best.score > wanted.count && rows_below > usize::from(follows_gap);
                if let Some(earlier) = best.filter(heads_table) {
                    return Err(self.two_headers(earlier.row.start, line.start).into());
                }
                let dialect = if is_spaced { &spaced } else { dialect }.clone();
                (best, rows_below) = (Some(Candidate { dialect, names, row: line.start..end, score }), 0);
            } else if best.as_ref().is_some_and(|best| best.names.len() == names.len()) {
                rows_below += 1;
            }
            if score == wanted.count {
                break;
            }
        }
        Ok(best)
    }

    /// For a file without a header: the dialect under which most of the first rows fit, and their number of fields.
    fn find_delimiter(&self, columns: usize, start: usize) -> Result<(Dialect, usize), Unsettled> {
        let is_stated = self.file.delimiter.is_some();
        let mut ranked = Vec::new();
        for dialect in self.dialects() {
            let (fit, count) = self.fit(&dialect, columns, start)?;
            // One column fits under every delimiter that is absent, and the first is as good as any.
            if ranked.is_empty() && (is_stated && fit > 0 || columns == 1 && self.file.extra_columns.is_none()) {
                return Ok((dialect, count));
            }
            ranked.push((fit, dialect, count));
        }
        ranked.sort_by_key(|&(fit, ..)| Reverse(fit));
        let (fit, dialect, count) = ranked.remove(0);
        let name = self.name;
        let message = match ranked.first() {
            _ if is_stated && fit > 0 => return Err(self.wrong_delimiter(&dialect).into()),
            _ if is_stated || self.next_row_line(&dialect, start)?.is_none() => return Ok((dialect, count)),
            _ if fit == 0 => {
                format!(
                    "no usual delimiter cuts the rows of {name} into {columns} fields; state the `delimiter`, or `extra_columns` or `missing_columns` if they have more or fewer"
                )
            }
            Some((rival_fit, rival, _)) if *rival_fit == fit && count > 1 => {
                format!("the rows of {name} fit both {} and {}; state the `delimiter`", show(&dialect), show(rival))
            }
            _ => return Ok((dialect, count)),
        };
        Err(Error::data(message).into())
    }

    /// How well the first rows fit the spec's columns under a dialect, and how many fields a row then has.
    fn fit(&self, dialect: &Dialect, columns: usize, mut start: usize) -> Result<(usize, usize), Unsettled> {
        let allows_more = self.file.extra_columns == Some(ExtraColumns::Ignore);
        let allows_fewer = self.file.missing_columns == Some(MissingColumns::Null);
        let pads = allows_fewer || self.file.short_rows == ShortRows::Null;
        let (mut parser, mut fit, mut first_count) = (PlainParser::new(dialect), 0, None);
        for _ in 0..SAMPLE_ROWS {
            let Some(line) = self.next_row_line(dialect, start)? else { break };
            let values;
            (values, start) = self.values(&mut parser, &line)?;
            let filled = values.iter().rposition(|value| !value.trim().is_empty()).map_or(0, |last| last + 1);
            fit += match values.len() {
                0 => 0,
                1 => usize::from(columns == 1),
                count if count >= columns && filled <= columns => 3,
                count => 2 * usize::from(if count < columns { pads } else { allows_more }),
            };
            first_count = first_count.or(Some(values.len()).filter(|&count| count > 0));
        }
        Ok((
            fit,
            first_count.filter(|&count| if count < columns { allows_fewer } else { allows_more }).unwrap_or(columns),
        ))
    }

    fn wrong_delimiter(&self, fitting: &Dialect) -> Error {
        let stated = self.file.delimiter.as_deref().unwrap_or_default();
        Error::data(format!("the stated `delimiter` {stated:?} does not fit {}, but {} does", self.name, show(fitting)))
    }

    fn two_headers(&self, first: usize, second: usize) -> Error {
        let [first, second] = [first, second].map(|start| line_after(&self.text[..start], self.is_sheet()));
        Error::data(format!(
            "lines {first} and {second} of {} both look like a header, with rows between them; split the file, or state `skip_rows`",
            self.name
        ))
    }

    fn no_header(&self, wanted: &Wanted) -> Error {
        let place = match self.file.skip_rows {
            Some(skipped) => format!("the first row after `skip_rows = {skipped}`"),
            None => format!("the first {HEADER_SEARCH_LINES} lines"),
        };
        let start = &self.text[..self.text.len().min(1024)];
        let remedy = if is_workbook(start) {
            "it is a workbook or an archive, so unpack it, or state its `format`"
        } else if start.contains(&0) || str::from_utf8(start).is_err_and(|error| error.error_len().is_some()) {
            "it is not text in this encoding, so state its `encoding` or `format`"
        } else {
            "state the `delimiter`, `skip_rows` or each column's `source`, or `header = false` if there is none"
        };
        Error::data(format!("no header that names {} was found in {place} of {}; {remedy}", wanted.list(), self.name))
    }
}

fn show(dialect: &Dialect) -> String {
    format!("{:?}", String::from_utf8_lossy(&dialect.delimiter))
}
