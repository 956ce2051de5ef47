//! Text columns.

use std::sync::Arc;

use arrow_array::StringArray;
use arrow_buffer::OffsetBuffer;

use super::builder::{Append, Builder, Outcomes, prefetch_after, reserve};
use super::{Converted, Converter, Problem, Spelling, Typing};
use crate::parse::{Cells, GROUP, Isa, Kernel, Simd, Tile, ones};
use crate::spec::ColumnType;

/// The most that one step of a copy writes, and so the most that it can write past a value's end.
const BLOCK: usize = 64;

pub(super) struct TextBuilder<'a> {
    column: &'a Converter,
    isa: Isa,
    offsets: Vec<i32>,
    bytes: Vec<u8>,
    outcomes: Outcomes,
}

impl<'a> TextBuilder<'a> {
    pub fn new(column: &'a Converter, isa: Option<Isa>) -> Self {
        Self {
            column,
            isa: isa.unwrap_or(Isa::PORTABLE),
            offsets: vec![0],
            bytes: Vec::new(),
            outcomes: Outcomes::default(),
        }
    }

    #[inline(always)]
    fn append_group<S: Simd>(&mut self, simd: S, cells: &mut Cells) {
        let column = self.column;
        cells.unquote(simd);
        if column.trim {
            cells.trim();
        }
        let empty = cells.with_length(simd, |length| length == 0);
        let may_be_null = if column.quoted_nulls { u64::MAX } else { !cells.quoted };
        let marked = column.null_cells(simd, cells) & may_be_null;
        let nulls = marked | if column.empty_is_null { empty & may_be_null } else { cells.absent(empty) };
        cells.clear(marked);
        let first = self.offsets.len() - 1;
        let (longest, total) = cells.longest_and_total();
        match cells.doubled_quote() {
            Some(quote) => self.copy_undoubling(simd, cells, quote),
            None => match longest {
                ..=16 => self.copy::<16, false>(cells),
                17..=32 => self.copy::<32, false>(cells),
                _ => self.copy::<BLOCK, true>(cells),
            },
        }
        prefetch_after(simd, &self.offsets, GROUP);
        prefetch_after(simd, &self.bytes, total.min(2048));
        let mut faulty = if column.rejects_empty { empty & !nulls } else { 0 };
        ones(faulty).for_each(|index| self.outcomes.note(index, Problem::Missing));
        if column.typing == Typing::Unquoted {
            for index in ones(cells.all() & !(cells.quoted | empty | marked))
                .filter(|&index| cells.get(index).first_byte() == b'#')
            {
                faulty |= 1 << index;
                self.outcomes.note(index, Problem::ErrorCell);
            }
        }
        if let ColumnType::Varchar(limit) = column.kind
            && longest > limit as usize
        {
            for index in ones(cells.with_length(simd, |length| length > limit)) {
                let value = &self.bytes[self.offsets[first + index] as usize..self.offsets[first + index + 1] as usize];
                if value.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() > limit as usize {
                    faulty |= 1 << index;
                    self.outcomes.note(index, Problem::TooLong);
                }
            }
        }
        self.outcomes.end_group(column, cells, nulls, faulty);
    }

    /// Copies `N` bytes at a time, whatever a cell's length. Unless `LONG`, no cell is longer than that.
    #[inline(always)]
    fn copy<const N: usize, const LONG: bool>(&mut self, cells: &Cells) {
        // SAFETY: each step writes `N <= BLOCK` bytes at or before the end of the value, and all of the value is written.
        unsafe {
            self.append_values(
                cells,
                #[inline(always)]
                |index, target| {
                    let cell = cells.get(index);
                    target.cast::<[u8; N]>().write(*cell.block());
                    let mut copied = N;
                    while LONG && copied < cell.len() {
                        target.add(copied).cast::<[u8; N]>().write(*cell.skip(copied).block());
                        copied += N;
                    }
                    cell.len()
                },
            );
        }
    }

    #[inline(always)]
    fn copy_undoubling<S: Simd>(&mut self, simd: S, cells: &Cells, quote: u8) {
        // SAFETY: each step writes `BLOCK` bytes at the end of what is copied, which is never more than was read.
        unsafe {
            self.append_values(
                cells,
                #[inline(always)]
                |index, target| {
                    let (mut rest, mut copied) = (cells.get(index), 0);
                    let in_quotes = (cells.quoted >> index & 1).wrapping_neg();
                    loop {
                        target.add(copied).cast::<[u8; BLOCK]>().write(*rest.block());
                        let plain = (simd.equal(rest.block(), quote) & in_quotes).trailing_zeros() as usize;
                        if plain >= rest.len() {
                            return copied + rest.len();
                        }
                        let at_quote = usize::from(plain < BLOCK);
                        copied += plain + at_quote;
                        rest = rest.skip(plain + 2 * at_quote);
                    }
                },
            );
        }
    }

    /// # Safety
    /// `write` must put a cell's value at the pointer and return its length, which is at most the cell's. It may
    /// write up to `BLOCK` bytes past that.
    #[inline(always)]
    unsafe fn append_values(&mut self, cells: &Cells, write: impl Fn(usize, *mut u8) -> usize) {
        self.bytes.reserve(cells.longest_and_total().1 + BLOCK);
        let (base, mut length) = (self.bytes.as_mut_ptr(), self.bytes.len());
        self.offsets.reserve(GROUP);
        let (ends, count) = (&mut self.offsets.spare_capacity_mut()[..GROUP], cells.count.min(GROUP));
        for index in 0..count {
            length += write(index, base.wrapping_add(length));
            ends[index].write(length as i32);
        }
        // SAFETY: that much of each was reserved, and the loop has filled it.
        unsafe {
            self.bytes.set_len(length);
            self.offsets.set_len(self.offsets.len() + count);
        }
    }
}

impl Kernel for Append<'_, TextBuilder<'_>> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut cells = self.tile.cells(self.field);
        self.builder.offsets.reserve(self.tile.rows() + GROUP);
        while cells.advance() {
            self.builder.append_group(simd, &mut cells);
        }
    }
}

impl Builder for TextBuilder<'_> {
    fn append(&mut self, tile: &Tile, field: usize) {
        self.isa.run(Append { builder: self, tile, field });
    }

    fn reserve(&mut self, factor: f32) {
        reserve(&mut self.offsets, factor);
        reserve(&mut self.bytes, factor * 1.05);
    }

    fn finish(self: Box<Self>) -> Converted {
        let Self { column, offsets, bytes, outcomes, .. } = *self;
        assert!(i32::try_from(bytes.len()).is_ok(), "a chunk is far smaller than 2 GiB");
        debug_assert!(
            str::from_utf8(&bytes).is_ok_and(|text| offsets.iter().all(|&at| text.is_char_boundary(at as usize)))
        );
        outcomes.finish(column, Spelling::default(), |nulls| {
            // SAFETY: the offsets rise from 0 to the length of the bytes. Each value is a tile's field, which is valid
            // UTF-8, less some ASCII quotes and spaces.
            Arc::new(unsafe {
                StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes.into(), nulls)
            })
        })
    }
}
