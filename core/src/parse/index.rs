//! The vector index: finds the field ends of a span of rows, and proves which rows are regular.
//!
//! Each 64 bytes become bit masks. A prefix XOR over the quotes masks what is quoted, which is right as long as every
//! opening quote follows a field's start and every closing quote precedes a field's end. Indexing stops at the first
//! byte where that fails. A row is then regular if its end is also the end of every `stride`-th field.

use std::ops::Range;

use super::places::Places;
use super::simd::{Kernel, Simd};
use super::tile::{ABSENT, PADDING, Tile};
use super::{Dialect, Layout, Origin, Split};

const LONGEST_DELIMITER: usize = 8;

/// What the index needs of a dialect, if it can read that dialect at all.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    /// The delimiter's first byte.
    delimiter: u8,
    pub delimiter_length: usize,
    /// Without one, a byte that valid text never holds.
    quote: u8,
    escape: Option<u8>,
    /// A row's last two bytes, masked with the first of these, must equal the second.
    row_ending: (u16, u16),
}

impl Marks {
    pub fn of(dialect: &Dialect) -> Option<Self> {
        let row_ending = match dialect.terminator.as_deref() {
            None => (0, 0),
            Some(b"\r\n") => (0xFFFF, u16::from_be_bytes(*b"\r\n")),
            Some(&[last @ (b'\n' | b'\r')]) => (0xFF, last.into()),
            Some(_) => return None,
        };
        let (&delimiter, delimiter_length) = (dialect.delimiter.first()?, dialect.delimiter.len());
        let is_odd = dialect.delimiter.iter().any(|byte| matches!(*byte, ABSENT | b'\n' | b'\r'));
        (!dialect.spaced && !is_odd && delimiter_length <= LONGEST_DELIMITER).then_some(Self {
            delimiter,
            delimiter_length,
            quote: dialect.quote.unwrap_or(0xFF),
            escape: dialect.escape,
            row_ending,
        })
    }
}

/// Lists that one span needs, kept for the next.
#[derive(Default)]
pub(super) struct Scratch {
    row_ends: Vec<u32>,
    quoted_breaks: Vec<u32>,
    /// In the last span.
    fields_per_block: f32,
}

/// Appends to the tile the regular rows that `span` begins with.
pub(super) struct Index<'a> {
    pub marks: Marks,
    pub layout: &'a Layout,
    /// Begins at a row's start.
    pub span: &'a [u8],
    /// The span's offset in its chunk.
    pub offset: usize,
    /// Rows that begin at or after this place in the span are left.
    pub stop: usize,
    pub tile: &'a mut Tile,
    pub split: &'a mut Split,
    pub scratch: &'a mut Scratch,
}

pub(super) struct Indexed {
    pub bytes: usize,
    /// Whether the next row is one for the plain parser, and not just cut off by the span's end.
    pub is_blocked: bool,
}

impl Kernel for Index<'_> {
    type Output = Indexed;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Indexed {
        let base = self.tile.bytes.len();
        self.tile.bytes.extend_from_slice(self.span);
        self.tile.bytes.extend_from_slice(&[0; 2 * PADDING]);
        // The last byte is only looked at, to tell CR from CRLF.
        let end = base + self.span.len().saturating_sub(1);
        let regular_end = match self.scratch.fields_per_block {
            _ if self.marks.delimiter_length > 1 => self.find_ends::<S, 64, true>(simd, base, end),
            _ if simd.bit_places(0).is_some() => self.find_ends::<S, 64, false>(simd, base, end),
            ..2.5 => self.find_ends::<S, 4, false>(simd, base, end),
            ..6.5 => self.find_ends::<S, 8, false>(simd, base, end),
            _ => self.find_ends::<S, 64, false>(simd, base, end),
        };
        let valid_end = base + self.layout.valid_length(&self.tile.bytes[base..regular_end]);
        let indexed = self.take_rows(simd, base, valid_end);
        self.tile.bytes.truncate(base + indexed.bytes);
        self.tile.bounds.truncate(self.tile.rows * self.tile.stride + 1);
        Indexed { is_blocked: indexed.is_blocked || valid_end + 4 < end, ..indexed }
    }
}

impl Index<'_> {
    /// Lists field ends, row ends and quoted line breaks. Returns how far the lists are right.
    /// `STEP` is how many field ends to expect in a block, and `LONG` whether the delimiter has several bytes.
    #[inline(always)]
    fn find_ends<S: Simd, const STEP: usize, const LONG: bool>(&mut self, simd: S, base: usize, end: usize) -> usize {
        let Marks { delimiter, quote, escape, .. } = self.marks;
        let Tile { bytes, bounds, .. } = &mut *self.tile;
        let first_bound = bounds.len();
        self.scratch.row_ends.clear();
        self.scratch.quoted_breaks.clear();
        let mut field_ends = Places::new(bounds, end - base);
        let mut row_ends = Places::new(&mut self.scratch.row_ends, end - base);
        let mut quoted_breaks = Places::new(&mut self.scratch.quoted_breaks, end - base);
        let forbidden_in_quotes = if self.layout.dialect.multiline { 0 } else { u64::MAX };
        // Carried from block to block: all ones inside quotes, and what the last byte allows of the next.
        let (mut was_inside, mut may_open, mut just_closed) = (0u64, 1u64, 0u64);
        let (mut all_quotes, mut all_doubled, mut all_returns, mut all_quoted_breaks) = (0, 0, 0, 0);
        let mut carried_end = 0;
        let (mut at, mut regular_end) = (base, end);
        let most_expected = (1.4 * self.scratch.fields_per_block) as usize;
        let next_span = self.span.as_ptr_range().end.wrapping_sub(base);
        while at < end {
            let ahead: &[u8; 65] = bytes[at..].first_chunk().expect("the span is padded");
            let block = ahead.first_chunk().expect("64 of 65 bytes");
            simd.prefetch(next_span.wrapping_add(at));
            // Where delimiters begin, and where they end.
            let (mut delimiters, delimiter_ends) = if LONG {
                long_delimiters(simd, &bytes[at..], &self.layout.dialect.delimiter, &mut carried_end)
            } else {
                (simd.equal(block, delimiter), simd.equal(block, delimiter))
            };
            let (feeds, returns) = (simd.equal(block, b'\n'), simd.equal(block, b'\r'));
            let mut breaks = feeds | returns & !(feeds >> 1 | u64::from(ahead[64] == b'\n') << 63);
            let mut irregular = match escape {
                Some(escape) => simd.equal(block, escape),
                None => 0,
            };
            all_returns |= returns;
            let quotes = simd.equal(block, quote);
            // Once there are quotes they are likely throughout, and skipping blocks would only mislead the processor.
            all_quotes |= quotes;
            let mut closing = 0;
            if all_quotes != 0 {
                let inside = simd.prefix_xor(quotes) ^ was_inside;
                let opening = quotes & inside;
                closing = quotes & !inside;
                let after_closing = closing << 1 | just_closed;
                irregular |= after_closing & !(delimiters | feeds | returns | quotes);
                all_quoted_breaks |= breaks & inside;
                if all_quoted_breaks != 0 {
                    irregular |= breaks & inside & forbidden_in_quotes;
                    quoted_breaks.push::<2>(at, breaks & inside);
                }
                delimiters &= !inside;
                breaks &= !inside;
                // A quoted delimiter is followed by no opening quote, so these ends need no masking.
                irregular |= opening & !((delimiter_ends | breaks | closing) << 1 | may_open);
                all_doubled |= opening & after_closing;
                (was_inside, just_closed) = ((inside.cast_signed() >> 63).cast_unsigned(), closing >> 63);
            }
            may_open = (delimiter_ends | breaks | closing) >> 63;
            if let Some(places) = simd.bit_places(delimiters | breaks) {
                field_ends.push_listed(at, places, (delimiters | breaks).count_ones() as usize, most_expected);
            } else if STEP == 64 {
                field_ends.push_many(at, delimiters | breaks);
            } else {
                field_ends.push::<STEP>(at, delimiters | breaks);
            }
            row_ends.push::<2>(at, breaks);
            if irregular != 0 {
                regular_end = end.min(at + irregular.trailing_zeros() as usize);
                break;
            }
            at += 64;
        }
        drop((field_ends, row_ends, quoted_breaks));
        self.scratch.fields_per_block = (bounds.len() - first_bound) as f32 / ((at - base) / 64 + 1) as f32;
        self.tile.has_quotes |= all_quotes != 0;
        self.tile.has_doubled_quotes |= all_doubled != 0;
        self.tile.has_returns |= all_returns != 0;
        regular_end
    }

    #[inline(always)]
    fn take_rows(&mut self, simd: impl Simd, base: usize, valid_end: usize) -> Indexed {
        let Self { tile, split, layout, marks, .. } = self;
        let (bytes, stride) = (tile.bytes.as_slice(), tile.stride);
        let spare = stride - layout.fields;
        let comment = layout.dialect.comment.as_ref().map_or(0, |prefix| prefix[0]);
        let keeps_return = layout.dialect.terminator.as_deref() == Some(b"\n");
        let mut quoted_breaks = self.scratch.quoted_breaks.as_slice();
        let mut rows = tile.bounds[tile.rows * stride + 1..].chunks_exact(stride);
        split.origins.reserve(self.scratch.row_ends.len());
        let (mut start, mut line, mut is_blocked) = (base, split.lines, false);
        for &end in &self.scratch.row_ends {
            let end = end as usize;
            if end >= valid_end || start - base >= self.stop {
                break;
            }
            let ending = u16::from_be_bytes([bytes[end - 1], bytes[end]]);
            let is_crlf = end > start && ending == u16::from_be_bytes(*b"\r\n");
            let is_regular = rows.next().is_some_and(|bounds| {
                bounds[stride - 1] as usize == end
                    && (spare == 0
                        || bounds[layout.fields - 1] as usize + spare * tile.gap + usize::from(is_crlf) == end)
            }) && ending & marks.row_ending.0 == marks.row_ending.1
                && !(is_crlf && keeps_return);
            let first = bytes[start];
            let may_be_no_row = first <= b' ' || first == marks.delimiter || first == comment;
            if !is_regular || may_be_no_row && layout.is_no_row(&bytes[start..=end]) {
                is_blocked = true;
                break;
            }
            let origin = Origin { offset: (self.offset + start - base) as u32, line };
            split.origins.push(origin);
            line += 1;
            if quoted_breaks.first().is_some_and(|&at| (at as usize) < end) {
                let count = quoted_breaks.iter().take_while(|&&at| (at as usize) < end).count();
                let last_line = quoted_breaks[count - 1] as usize + 1..end;
                quoted_breaks = &quoted_breaks[count..];
                line += if layout.numbers_rows { 0 } else { count as u32 };
                let may_be_row = layout.pads_short_rows || layout.dialect.terminator.is_some();
                if may_be_row || count_bytes(simd, bytes, last_line, marks.delimiter) + 1 >= layout.fields {
                    split.multiline_rows.push((origin, (end - start + 1) as u32));
                }
            }
            tile.rows += 1;
            start = end + 1;
        }
        split.lines = line;
        Indexed { bytes: start - base, is_blocked }
    }
}

/// The first and the last bytes of the delimiters in the block that `bytes` begins with. Of two that overlap, as in
/// `|||`, the earlier counts. `carried_end` holds the last byte of one that runs on into the next block.
#[inline(always)]
fn long_delimiters(simd: impl Simd, bytes: &[u8], delimiter: &[u8], carried_end: &mut u64) -> (u64, u64) {
    let mut starts = !(*carried_end << 1).saturating_sub(1);
    for (offset, &byte) in delimiter.iter().enumerate() {
        starts &= simd.equal(bytes[offset..].first_chunk().expect("the span is padded"), byte);
    }
    let inner_bytes = (1 << delimiter.len()) - 2;
    // The product has each delimiter's inner bytes. The first overlap shows in it, as no carry comes before that.
    if starts & starts.wrapping_mul(inner_bytes) != 0 {
        let mut rest = starts;
        while rest != 0 {
            let first = rest & rest.wrapping_neg();
            starts &= !first.wrapping_mul(inner_bytes);
            rest &= starts & !first;
        }
    }
    let ends = u128::from(starts) << (delimiter.len() - 1);
    (starts, ends as u64 | std::mem::replace(carried_end, (ends >> 64) as u64))
}

/// How often `byte` stands in this range of a padded tile.
#[inline(always)]
fn count_bytes(simd: impl Simd, bytes: &[u8], range: Range<usize>, byte: u8) -> usize {
    let mut count = 0;
    for at in range.clone().step_by(64) {
        let found = simd.equal(bytes[at..].first_chunk().expect("the span is padded"), byte);
        count += (found << 64usize.saturating_sub(range.end - at)).count_ones() as usize;
    }
    count
}
