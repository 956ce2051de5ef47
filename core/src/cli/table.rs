//! Rows of text in aligned columns.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str};

use super::diagnostic::escape;

/// It escapes its cells.
pub(super) struct Table {
    rows: Vec<Vec<String>>,
    right_aligned: Vec<usize>,
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut table = Self { rows: Vec::new(), right_aligned: Vec::new() };
        table.push(headings);
        table
    }

    pub fn right_aligned(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { right_aligned: columns.into_iter().collect(), ..self }
    }

    /// The row must have a cell for each heading.
    pub fn push(&mut self, row: impl IntoIterator<Item: AsRef<str>>) {
        self.rows.push(row.into_iter().map(|cell| escape(cell.as_ref())).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = |column: usize| {
            let width = self.rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
            (width, if self.right_aligned.contains(&column) { Alignment::Right } else { Alignment::Left })
        };
        let layouts: Vec<_> = (0..self.rows[0].len()).map(layout).collect();
        self.rows.iter().try_for_each(|row| {
            let padded = row.iter().zip(&layouts).map(|(cell, &(width, side))| pad_str(cell, width, side, None));
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())
        })
    }
}
