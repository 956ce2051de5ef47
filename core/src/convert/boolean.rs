//! Booleans.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::builder::{Reader, read_each};
use super::{Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Simd};
use crate::spec::ColumnType;

const WORDS: [(&str, bool); 10] = [
    ("true", true),
    ("t", true),
    ("yes", true),
    ("y", true),
    ("1", true),
    ("false", false),
    ("f", false),
    ("no", false),
    ("n", false),
    ("0", false),
];

/// The words by their first letter and whether more follow: each one's bytes with its length on top, and its value.
static TABLE: [(u64, u8); 64] = {
    let mut table = [(u64::MAX, 0); 64];
    let mut index = 0;
    while index < WORDS.len() {
        let word = WORDS[index].0.as_bytes();
        let mut bytes = [0, 0, 0, 0, 0, 0, 0, word.len() as u8];
        bytes.split_at_mut(word.len()).0.copy_from_slice(word);
        assert!(table[slot(word[0], word.len())].0 == u64::MAX);
        table[slot(word[0], word.len())] = (u64::from_le_bytes(bytes), WORDS[index].1 as u8);
        index += 1;
    }
    table
};

const fn slot(first: u8, length: usize) -> usize {
    (first as usize & 31) + 32 * (length > 1) as usize
}

pub(super) struct BooleanReader;

impl Reader for BooleanReader {
    type Value = u8;

    fn read(&self, text: &[u8], _: &mut Spelling) -> Result<u8, Problem> {
        let word = WORDS.iter().find(|(word, _)| word.as_bytes().eq_ignore_ascii_case(text));
        word.map(|&(_, value)| value.into()).ok_or(Problem::Unreadable)
    }

    #[inline(always)]
    fn read_fast<S: Simd>(&self, _: S, cells: &Cells, wanted: u64, _: Option<Way>, values: &mut [u8; GROUP]) -> u64 {
        read_each(
            cells,
            wanted,
            values,
            #[inline(always)]
            |cell| {
                let length = cell.len().min(7);
                let word = cell.word(0) & !(u64::MAX << (8 * length));
                let lower_case = word | (word & 0x4040_4040_4040_4040) >> 1;
                let (expected, value) = TABLE[slot(word as u8, length)];
                (lower_case | (length as u64) << 56 == expected).then_some(value)
            },
        )
    }

    fn array(&self, values: Vec<u8>, nulls: Option<NullBuffer>, _: ColumnType) -> ArrayRef {
        Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row] != 0), nulls))
    }
}
