//! UUIDs and binary values.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, FixedSizeBinaryArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use uuid::Uuid;

use super::builder::{Builder, Outcomes, Reader, bare_text, read_each, reserve};
use super::{Converted, Converter, Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Portable, Simd, Tile};
use crate::spec::ColumnType;

pub(super) struct UuidReader;

impl Reader for UuidReader {
    type Value = i128;

    fn read(&self, text: &[u8], _: &mut Spelling) -> Result<i128, Problem> {
        uuid(text).ok_or(Problem::Unreadable)
    }

    #[inline(always)]
    fn read_fast<S: Simd>(&self, _: S, cells: &Cells, wanted: u64, _: Option<Way>, values: &mut [i128; GROUP]) -> u64 {
        read_each(cells, wanted, values, |cell| uuid(cell.bytes()))
    }

    fn array(&self, values: Vec<i128>, nulls: Option<NullBuffer>, _: ColumnType) -> ArrayRef {
        Arc::new(FixedSizeBinaryArray::new(16, Buffer::from_vec(values), nulls))
    }
}

fn uuid(text: &[u8]) -> Option<i128> {
    Uuid::try_parse_ascii(text).ok().map(|uuid| i128::from_ne_bytes(uuid.into_bytes()))
}

pub(super) struct BinaryBuilder<'a> {
    column: &'a Converter,
    offsets: Vec<i32>,
    bytes: Vec<u8>,
    outcomes: Outcomes,
}

impl<'a> BinaryBuilder<'a> {
    pub fn new(column: &'a Converter) -> Self {
        Self { column, offsets: vec![0], bytes: Vec::new(), outcomes: Outcomes::default() }
    }

    fn push_hex(&mut self, text: &[u8]) -> bool {
        let ([b'0', b'x' | b'X', digits @ ..] | digits) = text;
        let (pairs, odd) = digits.as_chunks::<2>();
        let is_hex = odd.is_empty() && digits.iter().fold(true, |all, digit| all & digit.is_ascii_hexdigit());
        if is_hex {
            let nibble = |digit: u8| (digit & 0xF) + 9 * (digit >> 6);
            self.bytes.extend(pairs.iter().map(|&[high, low]| nibble(high) << 4 | nibble(low)));
        }
        is_hex
    }
}

impl Builder for BinaryBuilder<'_> {
    fn append(&mut self, tile: &Tile, field: usize) {
        let mut cells = tile.cells(field);
        while cells.advance() {
            cells.unquote(Portable);
            let (mut nulls, mut faulty) = (0, 0);
            for index in 0..cells.count {
                match bare_text(self.column, cells.get(index)) {
                    None => nulls |= 1 << index,
                    Some(text) if self.push_hex(text) => {}
                    Some(text) => {
                        faulty |= 1 << index;
                        self.outcomes.note(index, Problem::of_unreadable(text));
                    }
                }
                self.offsets.push(self.bytes.len() as i32);
            }
            self.outcomes.end_group(self.column, &cells, nulls, faulty);
        }
    }

    fn reserve(&mut self, factor: f32) {
        reserve(&mut self.offsets, factor);
        reserve(&mut self.bytes, factor);
    }

    fn finish(self: Box<Self>) -> Converted {
        let Self { column, offsets, bytes, outcomes } = *self;
        outcomes.finish(column, Spelling::default(), |nulls| {
            Arc::new(BinaryArray::new(OffsetBuffer::new(offsets.into()), bytes.into(), nulls))
        })
    }
}
