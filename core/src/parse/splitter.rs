//! Fills tiles from a chunk of text, and notes every row that cannot go into one.

use std::ops::Range;

use super::index::{Index, Marks, Scratch};
use super::tile::PADDING;
use super::{Dialect, FixedWidth, GROUP, Isa, Parsed, PlainParser, Tile, count_line_breaks};

/// A tile is about this size, unless its rows are so long that it would hold fewer than two groups of them.
const TILE_BYTES: usize = 24 << 10;
const LARGEST_TILE_BYTES: usize = 256 << 10;
/// After an irregular row the index takes small spans, so that little of its work is lost to the next one.
const SHORTEST_SPAN: usize = 1 << 10;

/// All that is needed to cut one file's rows into fields.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub dialect: Dialect,
    pub shape: Shape,
    /// Fields in a row.
    pub fields: usize,
    pub pads_short_rows: bool,
    /// In a file of one column, an empty line can be a NULL.
    pub keeps_empty_lines: bool,
    pub ascii_only: bool,
    /// Whether `line` counts rows, as in a sheet.
    pub numbers_rows: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// A row may end in up to `spare` empty fields, and is expected to have `usual_spare` of them.
    Delimited {
        spare: usize,
        usual_spare: usize,
    },
    FixedWidth(FixedWidth),
}

/// What is wrong with a row as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Flaw {
    UnclosedQuote,
    TextAfterQuote,
    FieldCount(u16),
    Encoding,
    ShortLine,
    LongLine,
}

/// Where a row begins, counted from the start of its chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin {
    pub offset: u32,
    pub line: u32,
}

/// What a chunk holds besides its fields.
#[derive(Default)]
pub(crate) struct Split {
    /// Of each row that went into a tile.
    pub origins: Vec<Origin>,
    pub flawed: Vec<(Origin, Flaw)>,
    pub blank: Vec<Origin>,
    /// Rows of several lines, of which the last may be a row by itself, with their length in bytes. The caller empties it.
    pub multiline_rows: Vec<(Origin, u32)>,
    /// Line breaks passed.
    pub lines: u32,
}

impl Layout {
    pub fn new_tile(&self) -> Tile {
        match self.shape {
            Shape::Delimited { usual_spare, .. } => Tile {
                gap: Marks::of(&self.dialect).map_or(1, |marks| marks.delimiter_length),
                ..Tile::new(self.fields + usual_spare, self.dialect.quote)
            },
            Shape::FixedWidth(_) => Tile::new(2 * self.fields, None),
        }
    }

    /// Where a tile holds one of the file's fields.
    pub fn tile_field(&self, field: usize) -> usize {
        match self.shape {
            Shape::Delimited { .. } => field,
            Shape::FixedWidth(_) => FixedWidth::tile_field(field),
        }
    }

    /// How many of these bytes are valid in the file's encoding.
    pub fn valid_length(&self, text: &[u8]) -> usize {
        if self.ascii_only {
            encoding_rs::Encoding::ascii_valid_up_to(text)
        } else {
            simdutf8::compat::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len)
        }
    }

    fn is_valid(&self, text: &[u8]) -> bool {
        text.is_ascii() || self.valid_length(text) == text.len()
    }

    /// Whether `text` begins with a blank row or a comment.
    pub fn is_no_row(&self, text: &[u8]) -> bool {
        self.dialect.is_comment(text) || self.dialect.is_blank(text)
    }

    /// The line breaks by which this text moves `line` on.
    pub fn lines_in(&self, row: &[u8]) -> usize {
        if self.numbers_rows { 1 } else { count_line_breaks(row) }
    }
}

pub(crate) struct Splitter<'a> {
    layout: &'a Layout,
    text: &'a [u8],
    is_final: bool,
    /// The rows that begin here are split.
    chunk: Range<usize>,
    vector: Option<(Isa, Marks)>,
    /// The most that the index takes at once.
    span: usize,
    /// Bytes in the average row so far.
    row_bytes: f32,
    scratch: Scratch,
    character_starts: Vec<usize>,
    pub plain: PlainParser<'a>,
    /// The start of the next row.
    pub position: usize,
    /// Set if the text ran out in the next row, as in [`Parsed::Cut`].
    pub cut: Option<Option<usize>>,
    pub split: Split,
}

impl<'a> Splitter<'a> {
    /// Without an `isa` the plain parser takes every row. `text` is final if nothing follows it.
    pub fn new(layout: &'a Layout, text: &'a [u8], is_final: bool, chunk: Range<usize>, isa: Option<Isa>) -> Self {
        Self {
            layout,
            text,
            is_final,
            position: chunk.start,
            chunk: chunk.start..chunk.end.min(text.len()),
            vector: isa.zip(Marks::of(&layout.dialect)),
            span: TILE_BYTES,
            row_bytes: 0.0,
            scratch: Scratch::default(),
            character_starts: Vec::new(),
            plain: PlainParser::new(&layout.dialect),
            cut: None,
            split: Split::default(),
        }
    }

    /// Puts the next rows in the tile. Returns false once there are none.
    pub fn fill(&mut self, tile: &mut Tile) -> bool {
        tile.clear();
        // Columns are converted in whole groups, so a tile aims at just short of a whole number of those.
        let groups = (TILE_BYTES as f32 / (GROUP as f32 * self.row_bytes)).round().max(2.0);
        let aim = if self.row_bytes > 0.0 { (groups * GROUP as f32 - 3.0) * self.row_bytes } else { TILE_BYTES as f32 };
        let (aim, slack) = ((aim as usize).min(LARGEST_TILE_BYTES), (4.0 * self.row_bytes) as usize);
        while self.position < self.chunk.end && self.cut.is_none() {
            let room = aim.saturating_sub(tile.bytes.len() - PADDING);
            if tile.rows > 0 && room <= slack.max(aim / 32) {
                break;
            }
            if self.index_rows(tile, room) {
                self.parse_row(tile);
            }
        }
        if tile.rows > 0 {
            let (weight, average) =
                (if self.row_bytes > 0.0 { 0.25 } else { 1.0 }, (tile.bytes.len() - PADDING) as f32 / tile.rows as f32);
            self.row_bytes += weight * (average - self.row_bytes);
        }
        tile.seal();
        tile.rows > 0
    }

    /// Returns whether the next row is one for the plain parser.
    fn index_rows(&mut self, tile: &mut Tile, room: usize) -> bool {
        let Some((isa, marks)) = self.vector else { return true };
        let (rest, stop) = (&self.text[self.position..], self.chunk.end - self.position);
        let (layout, offset) = (self.layout, self.position - self.chunk.start);
        let mut length = self.span.min(room).max(1);
        loop {
            let (span, split, scratch) = (&rest[..rest.len().min(length)], &mut self.split, &mut self.scratch);
            let indexed = isa.run(Index { marks, layout, span, offset, stop, tile, split, scratch });
            self.position += indexed.bytes;
            self.span = if indexed.is_blocked { 2 * indexed.bytes } else { 2 * self.span }
                .clamp(SHORTEST_SPAN, LARGEST_TILE_BYTES);
            if indexed.is_blocked || indexed.bytes > 0 {
                return indexed.is_blocked && self.position < self.chunk.end;
            }
            if length >= rest.len().min(LARGEST_TILE_BYTES) {
                return true;
            }
            length *= 4;
        }
    }

    fn parse_row(&mut self, tile: &mut Tile) {
        let (layout, text, start) = (self.layout, self.text, self.position);
        let origin = Origin { offset: (start - self.chunk.start) as u32, line: self.split.lines };
        let is_no_row = layout.is_no_row(&text[start..]);
        let parsed = if is_no_row || matches!(layout.shape, Shape::FixedWidth(_)) {
            let line = layout.dialect.whole_line(text, start, self.is_final);
            line.map_or(Parsed::Cut { quoted_at: None }, |(end, next)| Parsed::Row { end, next, is_multiline: false })
        } else {
            self.plain.row(text, start, self.is_final)
        };
        let (next, outcome) = match parsed {
            Parsed::Cut { quoted_at } => return self.cut = Some(quoted_at),
            Parsed::Broken { flaw, next, .. } => (next, Err(flaw)),
            Parsed::Row { end, next, .. } if is_no_row && end == start && layout.keeps_empty_lines => {
                tile.end_row();
                (next, Ok(true))
            }
            Parsed::Row { next, .. } if is_no_row => (next, Ok(false)),
            Parsed::Row { end, next, is_multiline } => {
                if is_multiline {
                    self.split.multiline_rows.push((origin, (next - start) as u32));
                }
                (next, self.push_row(start..end, tile).map(|()| true))
            }
        };
        match outcome {
            Ok(true) => self.split.origins.push(origin),
            Ok(false) if layout.dialect.is_comment(&text[start..]) => {}
            Ok(false) => self.split.blank.push(origin),
            Err(flaw) => self.split.flawed.push((origin, flaw)),
        }
        // A stated CR that ends a row makes one break with the LF that begins the next.
        let splits_break = text[next - 1] == b'\r' && text.get(next) == Some(&b'\n');
        self.split.lines += layout.lines_in(&text[start..next]).saturating_sub(splits_break.into()) as u32;
        self.position = next;
    }

    fn push_row(&mut self, row: Range<usize>, tile: &mut Tile) -> Result<(), Flaw> {
        let (layout, text) = (self.layout, self.text);
        let (bytes_before, bounds_before) = (tile.bytes.len(), tile.bounds.len());
        if !layout.is_valid(&text[row.clone()]) {
            return Err(Flaw::Encoding);
        }
        match &layout.shape {
            Shape::FixedWidth(fixed) => {
                fixed.push_row(&text[row], layout.pads_short_rows, tile, &mut self.character_starts)?
            }
            Shape::Delimited { spare, .. } => {
                let fields = &self.plain.fields;
                let (wanted, surplus) = fields.split_at(layout.fields.min(fields.len()));
                let is_empty = |field: &super::Field| text[field.range.clone()].trim_ascii().is_empty();
                if wanted.len() < layout.fields && !layout.pads_short_rows
                    || surplus.len() > *spare
                    || !surplus.iter().all(is_empty)
                {
                    return Err(Flaw::FieldCount(fields.len() as u16));
                }
                for field in wanted {
                    // An escape makes text literal as quotes do, so `\\N` is not the NULL that `\N` is.
                    tile.push_field(&self.plain.value(text, field), field.quoted || field.escaped);
                }
                tile.end_row();
            }
        }
        // A mapped file can change between the check and the copy, and only the copy is relied on.
        if !layout.is_valid(&tile.bytes[bytes_before..]) {
            tile.bytes.truncate(bytes_before);
            tile.bounds.truncate(bounds_before);
            tile.rows -= 1;
            return Err(Flaw::Encoding);
        }
        Ok(())
    }
}
