//! Tells a file's title lines, its header and its first data row apart.

use super::cell::{is_value, null_marker};
use super::sample::Row;

const TITLE_LINES: u64 = 100;
/// Title lines that may fill most of the columns.
const LABEL_LINES: usize = 5;
/// Rows that show what a column holds.
const WITNESSES: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It has names above numbers or dates.
    Header,
    /// It and the rows below are all text, and such a file usually has a header.
    LikelyHeader,
    Data,
}

/// The rows of a sample, and what most of them have in common.
pub(super) struct Table<'a> {
    rows: &'a [Row],
    /// The usual number of fields.
    width: usize,
    /// The most fields that a row of that width uses.
    pub extent: usize,
    usual_filled: usize,
}

impl<'a> Table<'a> {
    pub fn new(rows: &'a [Row], width: usize) -> Self {
        let regular = || rows.iter().filter(|row| row.cells.len() == width);
        let mut filled: Vec<_> = regular().map(|row| row.filled().count()).collect();
        filled.sort_unstable();
        let usual_filled = filled.get(filled.len() / 2).copied().unwrap_or(1);
        Self { rows, width, extent: regular().map(Row::extent).max().unwrap_or(width), usual_filled }
    }

    /// The first row that is no title, and what it is.
    pub fn first_row(&self) -> (usize, Role) {
        let early = || (0..self.rows.len()).take_while(|&index| self.rows[index].line <= TITLE_LINES);
        let is_regular = |&index: &usize| self.fits(&self.rows[index]) && self.is_full(&self.rows[index]);
        let is_remark = |&index: &usize| self.rows[index].cells[0].starts_with('#');
        let regular = || early().filter(is_regular).filter(|index| !is_remark(index));
        // A line such as `Period:,January,` stops short of the last column, and the header below it does not.
        let first_whole = regular().take(LABEL_LINES + 1).find(|&index| self.rows[index].extent() >= self.extent);
        let is_all_names = |&index: &usize| !self.rows[index].filled().any(|(_, cell)| is_value(cell));
        let mut candidates = first_whole.filter(is_all_names).into_iter().chain(regular().next());
        if let Some(index) = candidates.find(|&index| self.role(index) == Role::Header) {
            return (index, Role::Header);
        }
        let index = early().find(|&index| self.is_full(&self.rows[index])).unwrap_or(0);
        // A row that is mostly empty can still be a header, or data.
        let is_title = |above: usize| {
            let row = &self.rows[above];
            let is_lone = row.filled().count() == 1 && row.filled().all(|(place, cell)| place == 0 && !is_value(cell));
            row.flaw.is_none() && is_lone && (row.cells.len() < self.width || self.typed_columns(index)[0])
        };
        match self.role(index) {
            Role::Data if index > 0 && !is_title(index - 1) && self.role(index - 1) == Role::Header => {
                (index - 1, Role::Header)
            }
            Role::Data => ((0..index).find(|&above| !is_title(above)).unwrap_or(index), Role::Data),
            // The true header may be a row whose quotes are broken.
            Role::LikelyHeader if self.rows[..index].iter().any(|row| row.flaw.is_some()) => (0, Role::Data),
            role => (index, role),
        }
    }

    /// Whether rows above this one begin with a number or a date, as data does and a title's labels do not.
    pub fn has_data_above(&self, index: usize) -> bool {
        let is_data = |row: &&Row| row.filled().count() > 1 && is_value(row.cells[0].trim());
        self.rows[..index].iter().filter(is_data).count() > 1
    }

    /// For each column, whether nearly all of its first cells from this row on are numbers, dates and the like.
    pub fn typed_columns(&self, from: usize) -> Vec<bool> {
        let mut counts = vec![(0, 0); self.width];
        for row in self.rows[from..].iter().filter(|row| self.fits(row)).take(WITNESSES) {
            for (place, cell) in row.filled().filter(|(_, cell)| null_marker(cell.as_bytes()).is_none()) {
                if is_value(cell) { counts[place].0 += 1 } else { counts[place].1 += 1 }
            }
        }
        counts.into_iter().map(|(values, texts)| values > texts).collect()
    }

    fn fits(&self, row: &Row) -> bool {
        row.cells.len() >= self.extent.max(1) && row.extent() <= self.width
    }

    /// A title fills few of the columns.
    fn is_full(&self, row: &Row) -> bool {
        let filled = row.filled().count();
        filled >= self.usual_filled.max(self.extent.min(2)) || filled > 1 && 2 * filled > self.extent
    }

    fn role(&self, index: usize) -> Role {
        let (row, below) = (&self.rows[index], &self.rows[index + 1..]);
        let typed = self.typed_columns(index + 1);
        let is_typed = |place: usize| typed.get(place) == Some(&true);
        let named = || row.filled().filter(|(_, cell)| null_marker(cell.as_bytes()).is_none());
        let names = named().filter(|&(place, cell)| is_typed(place) && !is_value(cell)).count();
        let values: Vec<_> = named().map(|(_, cell)| cell).filter(|cell| is_value(cell)).collect();
        if names > values.len() || are_years_in_turn(&values) && !below.first().is_some_and(has_adjacent_years) {
            return Role::Header;
        }
        let lacks_value = || (1..self.width).any(is_typed);
        let resembles_data = |(place, cell): (usize, &str)| {
            let column = below.iter().take(WITNESSES).filter(|other| other.cells != row.cells);
            let mut column = column.filter_map(|other| Some(other.cells.get(place)?.trim()));
            column.any(|other| is_alike(cell, other))
        };
        if !values.is_empty() || lacks_value() || row.filled().any(resembles_data) {
            Role::Data
        } else {
            Role::LikelyHeader
        }
    }
}

/// Equal but for their digits, or both e-mail addresses.
fn is_alike(cell: &str, other: &str) -> bool {
    let is_address = |text: &str| text.split_once('@').is_some_and(|(_, domain)| domain.contains('.'));
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let matches = |(a, b): (u8, u8)| a == b || digits > 1 && a.is_ascii_hexdigit() && b.is_ascii_hexdigit();
    cell.len() == other.len() && cell.bytes().zip(other.bytes()).all(matches) || is_address(cell) && is_address(other)
}

fn year(cell: &str) -> Option<u16> {
    cell.parse().ok().filter(|year| (1900..2100).contains(year))
}

/// As in `country,2019,2020,2021`.
fn are_years_in_turn(cells: &[&str]) -> bool {
    let years: Option<Vec<_>> = cells.iter().copied().map(year).collect();
    years.is_some_and(|years| years.len() > 1 && years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1))
}

fn has_adjacent_years(row: &Row) -> bool {
    let years: Vec<_> = row.filled().map(|(_, cell)| year(cell)).collect();
    years.windows(2).any(|pair| pair.iter().all(Option::is_some))
}
