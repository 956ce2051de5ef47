//! What all the cells of one column have shown. Profiles of any two runs of rows can be merged, in any order.

use arrow_array::{Array, StringArray};

use super::cell::null_marker;
use super::moments::Moments;
use super::numbers::Numbers;
use crate::spec::ColumnType;

/// In pairs.
const BOOLEANS: [&str; 8] = ["true", "false", "yes", "no", "y", "n", "t", "f"];

/// The cells of a run of rows that are neither empty nor a null marker, trimmed, with their lines.
pub(super) struct Values<'a> {
    pub texts: Vec<&'a str>,
    pub lines: Vec<u64>,
}

#[derive(Clone)]
pub(super) struct Profile {
    /// The type that the input itself gives.
    pub declared: Option<ColumnType>,
    /// In bytes.
    pub longest: usize,
    pub first_line: Option<u64>,
    /// A bit for each of `NULL_MARKERS`.
    pub markers: u16,
    /// A bit for each of `BOOLEANS`, until something else comes.
    booleans: Option<u8>,
    pub numbers: Numbers,
    pub moments: Moments,
}

impl Profile {
    pub fn new(is_sheet: bool) -> Self {
        let (numbers, moments) = (Numbers::new(is_sheet), Moments::default());
        Self { declared: None, longest: 0, first_line: None, markers: 0, booleans: Some(0), numbers, moments }
    }

    pub fn add(&mut self, cells: &StringArray, lines: &[u64]) {
        self.longest = cells.offsets().lengths().fold(self.longest, usize::max);
        if self.is_text() {
            return;
        }
        let mut values = Values { texts: Vec::with_capacity(cells.len()), lines: Vec::with_capacity(cells.len()) };
        for (row, &line) in lines.iter().enumerate() {
            let cell = without_spaces(cells.value(row));
            if let Some(marker) = null_marker(cell.as_bytes()) {
                self.markers |= 1 << marker;
            } else if !cell.is_empty() {
                values.texts.push(cell);
                values.lines.push(line);
            }
        }
        let Some(&first_line) = values.lines.first() else { return };
        self.first_line = earliest(self.first_line, Some(first_line));
        let with_word =
            |seen: u8, text: &&str| Some(seen | 1 << BOOLEANS.iter().position(|word| word.eq_ignore_ascii_case(text))?);
        self.booleans = self.booleans.and_then(|seen| values.texts.iter().try_fold(seen, with_word));
        self.numbers.add(&values);
        self.moments.add(&values);
    }

    pub fn merge(&mut self, other: Self) {
        self.declared.take_if(|kind| Some(*kind) != other.declared);
        self.longest = self.longest.max(other.longest);
        self.first_line = earliest(self.first_line, other.first_line);
        self.markers |= other.markers;
        self.booleans = self.booleans.zip(other.booleans).map(|(seen, others)| seen | others);
        self.numbers.merge(&other.numbers);
        self.moments.merge(other.moments);
    }

    /// One letter alone, as in a column of `F`, or `NO` alone, may stand for anything.
    pub fn is_boolean(&self) -> bool {
        matches!(self.booleans, Some(1..=0b0111 | 0b1001..=0b1111 | 0b11_0000 | 0b1100_0000))
    }

    fn is_text(&self) -> bool {
        self.booleans.is_none() && self.numbers.misfit_line().is_some() && self.moments.misfit_line().is_some()
    }
}

/// As the readers of every type but text take a cell.
#[inline]
fn without_spaces(cell: &str) -> &str {
    if cell.starts_with(' ') || cell.ends_with(' ') { cell.trim_matches(' ') } else { cell }
}

pub(super) fn earliest(line: Option<u64>, other: Option<u64>) -> Option<u64> {
    line.into_iter().chain(other).min()
}
