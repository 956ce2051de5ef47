//! Tells a file's last rows from its data. In doubt a row is data, so that it loads or is reported.

use std::sync::LazyLock;

use regex::Regex;

use super::cell::{is_value, null_marker};
use super::layout::Layout;

/// No more rows than these are taken for a footer.
pub(super) const FOOTER_ROWS: usize = 8;

/// One of the last rows.
pub(super) struct LastRow {
    pub line: u64,
    /// Trimmed. A row that does not have the columns' fields is one cell.
    pub cells: Vec<String>,
    pub is_valid: bool,
    pub follows_blank: bool,
}

impl LastRow {
    fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, cell)| !cell.is_empty())
    }

    /// Its first letters, which the last row of a later file should have too.
    fn first_word(&self) -> Option<&str> {
        self.filled().flat_map(|(_, cell)| cell.split(|c: char| !c.is_alphabetic())).find(|word| !word.is_empty())
    }

    /// A regex for such a row, with its count if it ends by counting the data rows.
    fn trailer(&self, data_rows: u64) -> Option<String> {
        let (text, word) = (self.cells.join(","), regex::escape(self.first_word()?));
        let counting = format!(r"{word}\D*(?<rows>\d+)\W*$");
        let count = Regex::new(&counting).ok()?.captures(&text).and_then(|found| found["rows"].parse().ok());
        Some(if count == Some(data_rows) && !self.is_total() { counting } else { word })
    }

    fn is_total(&self) -> bool {
        static TOTAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(grand |sub)?totals?\b"));
        self.filled().next().is_some_and(|(_, label)| TOTAL.is_match(label))
    }
}

fn pattern(words: &str) -> Regex {
    Regex::new(&format!(r#"(?i-u)^[-"*#=(\[ ]*({words})"#)).expect("the pattern is valid")
}

/// Sets `skip_footer` if the last rows are no data. Returns how many of all the `rows` that is.
pub(super) fn settle_footer(layout: &mut Layout, last: &[LastRow], rows: u64) -> usize {
    let candidates = last.iter().enumerate().rev().take(FOOTER_ROWS);
    let footer = candidates.take_while(|&(index, row)| is_footer(layout, row, &last[..index])).count();
    let (data, skipped) = last.split_at(last.len() - footer);
    if let (Some(first), Some(last)) = (skipped.first(), skipped.last()) {
        layout.file.skip_footer = footer;
        // Without this, a later file that has no footer would lose its last rows.
        layout.file.trailer = last.trailer(rows - footer as u64);
        layout.notes.push(format!("what is on line {} and below is taken for a footer, and skipped", first.line));
    }
    if let Some(row) = data.last().filter(|row| row.is_valid && row.is_total()) {
        layout
            .notes
            .push(format!("line {} is read as data, but may be a total; `skip_footer` leaves it out", row.line));
    }
    footer
}

fn is_footer(layout: &Layout, row: &LastRow, above: &[LastRow]) -> bool {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"((grand |sub)?totals?|sum|trailer|trl|footer|eof|end|generated|printed|exported|report|source|notes?|page|",
            r"(record|row) ?count|rows|records|count)\b|\d[\d,]* (rows?|records?|row\(s\))"
        ))
    });
    let Some((place, label)) = row.filled().next() else { return false };
    if above.is_empty() || layout.headings.len() == 1 {
        return false;
    }
    let is_word = |cell: &str| !is_value(cell) && null_marker(cell.as_bytes()).is_none();
    let is_misplaced = layout.typed.get(place) == Some(&true) && is_word(label);
    let is_closing = CLOSING.is_match(label);
    let delimiter = layout.file.delimiter.as_deref().unwrap_or(",");
    let is_prose = label.split(' ').count() > 2
        && (row.is_valid || !label.replace(&format!("{delimiter} "), "").contains(delimiter));
    let is_remark = is_prose && !label.starts_with(|c: char| c.is_ascii_digit()) && row.filled().count() == 1;
    if !row.is_valid {
        // A file that was cut short ends in the start of a data row.
        let begins_as_data = above.iter().any(|other| other.is_valid && other.first_word() == row.first_word());
        let may_be_cell = !is_misplaced
            && !row.follows_blank
            && label.chars().all(char::is_alphabetic)
            && label.contains(char::is_lowercase);
        return is_closing && !begins_as_data && !may_be_cell || is_remark && (is_misplaced || row.follows_blank);
    }
    let is_always_filled =
        |column: usize| above.iter().filter(|other| other.is_valid).all(|other| !other.cells[column].is_empty());
    let lacks_cells = (0..row.cells.len()).any(|column| row.cells[column].is_empty() && is_always_filled(column));
    let is_bare_total = ["total", "totals", "total:"].iter().any(|word| label.eq_ignore_ascii_case(word));
    label.eq_ignore_ascii_case("grand total")
        || is_bare_total && lacks_cells
        || is_closing && (is_misplaced || row.follows_blank && lacks_cells)
        || is_remark && (is_misplaced || row.follows_blank && row.cells.len() > 2)
}
