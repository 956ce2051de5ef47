//! One column of a tile, 64 rows at a time, so that a `u64` can say something of each.

use super::tile::{ABSENT, PADDING};
use super::{Simd, Tile};

pub(crate) const GROUP: usize = 64;

/// The places of the set bits, rising.
#[inline(always)]
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let place = (bits != 0).then(|| bits.trailing_zeros() as usize % GROUP);
            bits &= bits.wrapping_sub(1);
            place
        },
    )
}

/// Up to 64 cells of one column.
pub(crate) struct Cells<'a> {
    tile: &'a Tile,
    field: usize,
    /// Always `PADDING <= start <= end <= tile.bytes.len() - PADDING`, past `count` too.
    starts: [u32; GROUP],
    ends: [u32; GROUP],
    /// The tile's row of the first cell.
    pub first_row: usize,
    pub count: usize,
    /// The cells that `unquote` has taken quotes from.
    pub quoted: u64,
}

impl Tile {
    /// The cells of one field, before the first group: call `advance`.
    #[inline(always)]
    pub fn cells(&self, field: usize) -> Cells<'_> {
        assert!(field < self.stride && self.rows * self.stride < self.bounds.len());
        let empty = [PADDING as u32; GROUP];
        Cells { tile: self, field, starts: empty, ends: empty, first_row: 0, count: 0, quoted: 0 }
    }
}

impl<'a> Cells<'a> {
    /// Moves to the next group, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> bool {
        let tile = self.tile;
        self.first_row += self.count;
        self.count = (tile.rows - self.first_row).min(GROUP);
        let first = self.first_row * tile.stride + self.field;
        let gap = if self.field == 0 { 1 } else { tile.gap as u32 };
        let mut bounds = [[PADDING as u32 - gap, PADDING as u32]; GROUP];
        for row in 0..self.count {
            // SAFETY: the second bound is at most at `rows * stride`, which `Tile::cells` has checked.
            bounds[row] = unsafe { *tile.bounds.as_ptr().add(first + row * tile.stride).cast() };
        }
        for row in 0..GROUP {
            (self.starts[row], self.ends[row]) = (bounds[row][0] + gap, bounds[row][1]);
        }
        if tile.has_returns && self.field + 1 == tile.stride {
            for index in 0..self.count {
                let ends_in_return = self.get(index).word_before(-1) >> 48 == u64::from(u16::from_le_bytes(*b"\r\n"));
                self.ends[index] -= u32::from(ends_in_return & (self.ends[index] > self.starts[index]));
            }
        }
        self.quoted = 0;
        self.count > 0
    }

    /// Takes the quotes off the group's quoted cells. It may be called only once for a group.
    #[inline(always)]
    pub fn unquote(&mut self, simd: impl Simd) {
        let Some(quote) = self.tile.quote.filter(|_| self.tile.has_quotes) else { return };
        let mut firsts = [0; GROUP];
        for index in 0..GROUP {
            firsts[index] = self.get(index).first_byte();
        }
        self.quoted = simd.equal(&firsts, quote) & self.with_length(simd, |length| length >= 2);
        if self.quoted != 0 {
            for index in 0..GROUP {
                let is_quoted = u32::from((firsts[index] == quote) & (self.length(index) >= 2));
                self.starts[index] += is_quoted;
                self.ends[index] -= is_quoted;
            }
        }
    }

    /// A bit for each cell of the group.
    #[inline(always)]
    pub fn all(&self) -> u64 {
        u64::MAX.checked_shr((GROUP - self.count) as u32).unwrap_or(0)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Cell<'a> {
        Cell { padded: &self.tile.bytes, start: self.starts[index] as usize, end: self.ends[index] as usize }
    }

    /// The cells whose length in bytes passes a test.
    #[inline(always)]
    pub fn with_length(&self, simd: impl Simd, test: impl Fn(u32) -> bool) -> u64 {
        let mut passes = [0; GROUP];
        for index in 0..GROUP {
            passes[index] = u8::from(test(self.length(index)));
        }
        simd.equal(&passes, 1) & self.all()
    }

    #[inline(always)]
    pub fn length(&self, index: usize) -> u32 {
        self.ends[index] - self.starts[index]
    }

    /// The greatest length of a cell, and that of all together.
    #[inline(always)]
    pub fn longest_and_total(&self) -> (usize, usize) {
        let (mut longest, mut total) = (0, 0);
        for index in 0..GROUP {
            longest = self.length(index).max(longest);
            total += self.length(index);
        }
        (longest as usize, total as usize)
    }

    /// Those of the `empty` cells that their row did not have at all.
    pub fn absent(&self, empty: u64) -> u64 {
        ones(empty & !self.quoted)
            .fold(0, |mask, index| mask | u64::from(self.get(index).first_byte() == ABSENT) << index)
    }

    /// Makes these cells empty.
    #[inline(always)]
    pub fn clear(&mut self, cells: u64) {
        for index in ones(cells) {
            self.ends[index] = self.starts[index];
        }
    }

    /// Drops the spaces around each cell.
    #[inline(always)]
    pub fn trim(&mut self) {
        for index in 0..self.count {
            let cell = self.get(index).trimmed();
            (self.starts[index], self.ends[index]) = (cell.start as u32, cell.end as u32);
        }
    }

    /// The quote, if some quoted cell of the tile has it doubled inside.
    #[inline(always)]
    pub fn doubled_quote(&self) -> Option<u8> {
        self.tile.quote.filter(|_| self.tile.has_doubled_quotes && self.quoted != 0)
    }
}

/// A field's bytes, with readable bytes of no meaning on either side.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    /// Always `PADDING <= start <= end <= padded.len() - PADDING`.
    padded: &'a [u8],
    start: usize,
    end: usize,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: the range is within `padded`, as that field says.
        unsafe { self.padded.get_unchecked(self.start..self.end) }
    }

    /// Of no meaning in an empty cell.
    #[inline(always)]
    pub fn first_byte(self) -> u8 {
        self.block::<1>()[0]
    }

    /// The first `N` bytes, whatever the cell's length.
    #[inline(always)]
    pub fn block<const N: usize>(self) -> &'a [u8; N] {
        const { assert!(N <= PADDING) };
        // SAFETY: `PADDING` bytes follow even an empty cell.
        unsafe { &*self.padded.as_ptr().add(self.start).cast() }
    }

    /// The eight bytes from `offset`, the first one lowest.
    #[inline(always)]
    pub fn word(self, offset: usize) -> u64 {
        u64::from_le_bytes(*self.block::<PADDING>()[offset..].first_chunk().expect("the offset is a small constant"))
    }

    /// The eight bytes that end `back` bytes before the cell does, the last one highest.
    #[inline(always)]
    pub fn word_before(self, back: isize) -> u64 {
        assert!(back.unsigned_abs() <= PADDING - 8);
        // SAFETY: `PADDING` bytes stand on either side of the cell's end.
        u64::from_le_bytes(unsafe { *self.padded.as_ptr().add(self.end).offset(-back - 8).cast() })
    }

    /// The two words from the cell's start.
    #[inline(always)]
    pub fn first_words(self) -> [u64; 2] {
        [self.word(0), self.word(8)]
    }

    /// The two words that end where the cell does.
    #[inline(always)]
    pub fn last_words(self) -> [u64; 2] {
        [self.word_before(8), self.word_before(0)]
    }

    /// The four words that end `back` bytes before the cell does.
    #[inline(always)]
    pub fn words_before(self, back: isize) -> [u64; 4] {
        [self.word_before(back + 24), self.word_before(back + 16), self.word_before(back + 8), self.word_before(back)]
    }

    /// All but the first `count` bytes.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self { start: self.start + count.min(self.len()), ..self }
    }

    /// The first `count` bytes.
    #[inline(always)]
    pub fn take(self, count: usize) -> Self {
        Self { end: self.start + count.min(self.len()), ..self }
    }

    #[inline(always)]
    fn trimmed(mut self) -> Self {
        const SPACES: u64 = u64::from_ne_bytes([b' '; 8]);
        loop {
            let leading = (self.word(0) ^ SPACES).trailing_zeros() as usize / 8;
            self = self.skip(leading);
            let trailing = (self.word_before(0) ^ SPACES).leading_zeros() as usize / 8;
            self.end -= trailing.min(self.len());
            if (leading | trailing) < 8 || self.len() == 0 {
                return self;
            }
        }
    }
}
