//! Finds the delimiter and the quoting under which a file's first rows make the best table.

use std::cmp::Reverse;

use super::cell::{is_number, is_value};
use super::sample::{Row, split_rows};
use crate::parse::Flaw;
use crate::spec::FileSpec;

/// Of two that fit equally well the earlier wins: the comma is the likeliest to be only text.
const USUAL: [&str; 5] = ["\t", "||", "|", ";", ","];
const RARE: [&str; 6] = ["|~|", "~|~", "\u{1}", "\u{1F}", "~", "^"];

/// One way to read the sample.
pub(super) struct Reading {
    pub file: FileSpec,
    pub rows: Vec<Row>,
}

impl Reading {
    pub fn new(text: &[u8], file: FileSpec) -> Self {
        Self { rows: split_rows(text, &file), file }
    }

    /// Settles what `stated` leaves out.
    pub fn best(text: &[u8], stated: &FileSpec) -> Self {
        let with =
            |delimiter: &str| Self::quoted(text, FileSpec { delimiter: Some(delimiter.into()), ..stated.clone() });
        if let Some(delimiter) = &stated.delimiter {
            return with(delimiter);
        }
        let occurs = |delimiter: &&str| memchr::memmem::find(text, delimiter.as_bytes()).is_some();
        let usual = USUAL.into_iter().filter(occurs).map(with).filter(Self::is_table);
        let rare = RARE.into_iter().filter(occurs).map(with).filter(Self::has_plain_header);
        usual.chain(rare).min_by_key(Self::faults).unwrap_or_else(|| {
            let single = [",", "\t", "|", ";"].into_iter().find(|delimiter| !occurs(delimiter));
            with(single.unwrap_or("\u{1F}"))
        })
    }

    /// The usual quoting, unless the rows show another.
    fn quoted(text: &[u8], file: FileSpec) -> Self {
        let usual = Self::new(text, file);
        if usual.file.quote.is_some() || usual.file.escape.is_some() {
            return usual;
        }
        let with = |quote: Option<&str>, escape: Option<&str>| {
            let file = FileSpec { quote: quote.map(Into::into), escape: escape.map(Into::into), ..usual.file.clone() };
            Some(Self::new(text, file)).filter(|other| other.rows.iter().all(|row| row.flaw.is_none()))
        };
        let is_regular = |other: &Self| other.misfits() < usual.misfits();
        let is_trimmed = usual.file.trim.is_none() && usual.is_spaced() && text.contains(&b'"');
        let has_flaw = |flaw| usual.rows.iter().any(|row| row.flaw == Some(flaw));
        let other = if is_trimmed {
            Some(Self::new(text, FileSpec { trim: Some(true), ..usual.file.clone() }))
        } else if usual.misfits() > 0 && text.contains(&b'\\') {
            with(None, Some("\\")).filter(is_regular)
        } else {
            None
        };
        let without_quotes = || {
            // A quote that never closes may be a damaged row, which must not pass for text.
            let is_text = has_flaw(Flaw::TextAfterQuote) && !has_flaw(Flaw::UnclosedQuote);
            (is_text && usual.quoted_cells() == 0).then(|| with(Some(""), None))?.filter(|other| other.misfits() == 0)
        };
        let single_quotes = || {
            let is_habit =
                |other: &Self| other.quoted_cells() >= other.rows.len() && other.misfits() <= usual.misfits();
            (usual.quoted_cells() == 0 && text.contains(&b'\'')).then(|| with(Some("'"), None))?.filter(is_habit)
        };
        other.or_else(without_quotes).or_else(single_quotes).unwrap_or(usual)
    }

    /// The usual number of fields, in rows that have several.
    pub fn width(&self) -> usize {
        commonest(self.rows.iter().map(|row| row.cells.len()).filter(|&fields| fields > 1)).unwrap_or(1)
    }

    fn misfits(&self) -> usize {
        let width = self.width();
        self.rows.iter().filter(|row| row.cells.len() != width).count()
    }

    fn quoted_cells(&self) -> usize {
        self.rows.iter().map(|row| row.quoted_cells).sum()
    }

    /// Whether a space follows every delimiter of the first row that has any.
    fn is_spaced(&self) -> bool {
        self.rows.iter().find(|row| row.extent() > 1).is_some_and(Row::is_spaced)
    }

    /// Whether the delimiter is one, and not a mark in the values of a single column.
    fn is_table(&self) -> bool {
        let Some((first, rest)) = self.rows.split_first().filter(|_| self.width() > 1) else { return false };
        if first.cells.len() != 1 {
            return true;
        }
        let is_comma = self.file.delimiter.as_deref() == Some(",");
        let are_numbers = || rest.iter().all(|row| is_number(row.cells.join(",").trim()));
        let are_phrases = || {
            let is_phrase = |row: &Row| row.is_spaced() && !row.filled().any(|(_, cell)| is_value(cell));
            rest.iter().filter(|row| row.cells.len() > 1).all(is_phrase)
        };
        let titles = self.rows.iter().take_while(|row| row.cells.len() == 1).count();
        let fitting = self.rows.len() - self.misfits();
        fitting > 1 && 2 * fitting > self.rows.len() - titles && !(is_comma && (are_numbers() || are_phrases()))
    }

    fn has_plain_header(&self) -> bool {
        let first = self.rows.first().filter(|row| row.cells.len() > 1 && row.cells.len() == self.width());
        first.is_some() && 10 * self.misfits() <= self.rows.len()
    }

    /// Fewer is better: rows of another width, then cells that hold what looks like another delimiter.
    fn faults(&self) -> (usize, usize, Reverse<usize>) {
        let holds_delimiter = |cell: &&String| {
            let is_mark = |(at, mark): (usize, &str)| !cell[at + mark.len()..].starts_with(' ');
            cell.match_indices(['\t', '|', ';', ',']).any(is_mark) && !is_number(cell.trim())
        };
        let bare_rows = self.rows.iter().filter(|row| row.quoted_cells == 0).take(20);
        let untidy = bare_rows.flat_map(|row| &row.cells).filter(holds_delimiter).count();
        (100 * self.misfits() / self.rows.len(), untidy, Reverse(self.file.delimiter.as_ref().map_or(0, String::len)))
    }
}

/// The most usual item; of several, the greatest.
fn commonest(items: impl Iterator<Item = usize>) -> Option<usize> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0])
}
