//! Fields at fixed character positions.

use std::ops::Range;

use super::tile::ABSENT;
use super::{Flaw, Tile};

#[derive(Clone, Debug)]
pub(crate) struct FixedWidth {
    /// Each field's characters, counted from 0.
    pub fields: Vec<Range<usize>>,
    /// The field that ends last.
    pub last: Range<usize>,
    pub last_is_text: bool,
    /// Whether text may follow the last field.
    pub allows_surplus: bool,
}

impl FixedWidth {
    /// In a tile each field has two bounds, since fields may touch, overlap or leave gaps.
    pub fn tile_field(field: usize) -> usize {
        2 * field + 1
    }

    /// The bytes of each field of a line of UTF-8.
    pub fn ranges(&self, line: &[u8]) -> Vec<Range<usize>> {
        let places = Places::of(line, &mut Vec::new(), self.last.end).to_owned();
        self.fields.iter().map(|field| Places(&places, line.len()).bytes(field)).collect()
    }

    pub fn has_surplus(&self, line: &[u8]) -> bool {
        let mut starts = Vec::new();
        let end = Places(Places::of(line, &mut starts, self.last.end), line.len()).bytes(&self.last).end;
        !line[end..].trim_ascii().is_empty()
    }

    /// `starts` is scratch space.
    pub(super) fn push_row(
        &self,
        line: &[u8],
        pads_short_rows: bool,
        tile: &mut Tile,
        starts: &mut Vec<usize>,
    ) -> Result<(), Flaw> {
        let places = Places(Places::of(line, starts, self.last.end), line.len());
        let last = places.bytes(&self.last);
        if !self.allows_surplus && !line[last.end..].trim_ascii().is_empty() {
            return Err(Flaw::LongLine);
        }
        // Editors drop trailing spaces, so the last value may stop early. A padded number that does was cut off.
        let is_short = places.bytes(&(self.last.end - 1..self.last.end)).is_empty();
        let is_cut = || line[last].first().is_none_or(|first| !self.last_is_text && matches!(first, b' ' | b'0'));
        if is_short && !pads_short_rows && is_cut() {
            return Err(Flaw::ShortLine);
        }
        let base = tile.bytes.len();
        tile.bytes.extend_from_slice(line);
        tile.bytes.push(ABSENT);
        tile.bounds.extend(self.fields.iter().flat_map(|field| {
            let bytes = places.bytes(field);
            [(base + bytes.start - 1) as u32, (base + bytes.end) as u32]
        }));
        tile.rows += 1;
        Ok(())
    }
}

/// Where each character of a line begins (nothing if it is ASCII), and the line's length.
struct Places<'a>(&'a [usize], usize);

impl Places<'_> {
    fn of<'a>(line: &[u8], starts: &'a mut Vec<usize>, width: usize) -> &'a [usize] {
        starts.clear();
        if !line.is_ascii() {
            starts.extend((0..line.len()).filter(|&at| line[at] & 0xC0 != 0x80).take(width.saturating_add(1)));
        }
        starts
    }

    #[inline]
    fn bytes(&self, characters: &Range<usize>) -> Range<usize> {
        let Self(starts, length) = *self;
        let byte =
            |at: usize| if starts.is_empty() { at.min(length) } else { starts.get(at).copied().unwrap_or(length) };
        byte(characters.start)..byte(characters.end)
    }
}
