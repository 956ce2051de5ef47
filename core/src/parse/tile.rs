//! Rows, and the places where their fields end, small enough to stay in cache while each column is converted.

use crate::source::push_quoted;

/// Bytes before the first field and after the last, so that whole words can be read around any field.
pub(super) const PADDING: usize = 64;

/// Follows an empty field that stands for one that its row lacks.
pub(super) const ABSENT: u8 = 0;

/// Field `f` of row `r` lies between `bounds[r * stride + f]` and the next bound. A bound is where a field
/// ends. The next begins `gap` bytes on, or one byte on if it is a row's first.
///
/// A field that begins with the quote also ends with it, and quotes within are doubled. The bytes of all fields are
/// valid UTF-8. Outside this folder a tile is always sealed.
pub(crate) struct Tile {
    pub(super) bytes: Vec<u8>,
    pub(super) bounds: Vec<u32>,
    pub(super) stride: usize,
    pub(super) gap: usize,
    pub(super) rows: usize,
    pub(super) quote: Option<u8>,
    pub(super) has_quotes: bool,
    pub(super) has_doubled_quotes: bool,
    /// Whether some row's last field still has the CR of a CRLF.
    pub(super) has_returns: bool,
}

impl Tile {
    pub fn new(stride: usize, quote: Option<u8>) -> Self {
        Self {
            bytes: vec![0; PADDING],
            bounds: vec![PADDING as u32 - 1],
            stride,
            gap: 1,
            rows: 0,
            quote,
            has_quotes: false,
            has_doubled_quotes: false,
            has_returns: false,
        }
    }

    /// A tile of one column that holds these texts, each as if quoted, and NULL as an empty field.
    pub fn of_texts<'a>(texts: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let mut tile = Self::new(1, Some(b'"'));
        for text in texts {
            if let Some(text) = text {
                tile.push_field(text.as_bytes(), true);
            }
            tile.end_row();
        }
        tile.seal();
        tile
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn clear(&mut self) {
        self.bytes.truncate(PADDING);
        self.bounds.truncate(1);
        self.rows = 0;
        (self.has_quotes, self.has_doubled_quotes, self.has_returns) = (false, false, false);
    }

    pub(super) fn push_field(&mut self, value: &[u8], quoted: bool) {
        match self.quote.filter(|quote| quoted || value.first() == Some(quote)) {
            None => self.bytes.extend_from_slice(value),
            Some(quote) => {
                self.has_quotes = true;
                self.has_doubled_quotes |= push_quoted(&mut self.bytes, value, quote);
            }
        }
        self.end_field(b',');
    }

    fn end_field(&mut self, filler: u8) {
        self.bounds.push(self.bytes.len() as u32);
        self.bytes.push(filler);
        if self.gap > 1 && !(self.bounds.len() - 1).is_multiple_of(self.stride) {
            self.bytes.resize(self.bytes.len() + self.gap - 1, filler);
        }
    }

    /// Fields that the row still lacks are empty.
    pub(super) fn end_row(&mut self) {
        self.rows += 1;
        while self.bounds.len() <= self.rows * self.stride {
            self.end_field(ABSENT);
        }
    }

    /// No more rows come: the cells can be read.
    pub(super) fn seal(&mut self) {
        self.bytes.extend_from_slice(&[0; PADDING]);
    }
}
