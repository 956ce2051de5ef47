//! The fast paths' reading of numbers: eight digits at a time in a `u64`, the first one in the lowest byte.

use super::builder::{each, read_each};
use crate::parse::{Cell, Cells, GROUP, Simd, combine_digits, non_digits, ones};

pub(super) const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);
/// A mark that no cell holds, as cells are UTF-8.
pub(super) const NO_MARK: u8 = 0xFF;

pub(super) const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// With fewer short cells than this, reading them one by one beats reading the whole group at once.
const FEWEST_SHORT_CELLS: u32 = 6;
const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// A mask for the last `count` of 32 bytes.
#[inline(always)]
fn last_bytes(count: usize) -> [u64; 4] {
    static RAMP: [[u8; 32]; 2] = [[0; 32], [0xFF; 32]];
    let (words, _) = RAMP.as_flattened()[count.min(32)..][..32].as_chunks();
    [
        u64::from_le_bytes(words[0]),
        u64::from_le_bytes(words[1]),
        u64::from_le_bytes(words[2]),
        u64::from_le_bytes(words[3]),
    ]
}

/// The cell's `index`-th word from the end, XOR `pattern`, with zeros before the cell's start.
#[inline(always)]
fn last_word(cell: Cell, index: usize, pattern: u64) -> u64 {
    (cell.word_before(8 * index as isize) ^ pattern) & last_bytes(cell.len())[3 - index]
}

/// The value of a cell of up to eight digits, or of none.
#[inline(always)]
pub(super) fn few_digits(cell: Cell) -> Option<u64> {
    let digits = last_word(cell, 0, ZEROS);
    (non_digits(digits) == 0 && cell.len() <= 8).then_some(combine_digits(digits, 10_000))
}

/// The value of up to twelve digits, with `mark` before every three.
#[inline(always)]
fn grouped_digits(cell: Cell, mark: u8) -> Option<u64> {
    let pattern = u64::from_le_bytes([mark, b'0', b'0', b'0', mark, b'0', b'0', b'0']);
    let (low, high) = (last_word(cell, 0, pattern), last_word(cell, 1, pattern));
    let is_valid = (non_digits(low) | non_digits(high) | (low | high) & 0x0000_00FF_0000_00FF == 0)
        & (cell.len() < 16)
        & !cell.len().is_multiple_of(4)
        & ((cell.len() < 4) | (cell.first_byte() != b'0'));
    is_valid.then_some(combine_digits(high, 1000) * 1_000_000 + combine_digits(low, 1000))
}

/// `digits / 10^decimals`, with fewer than 20 decimals.
#[derive(Clone, Copy)]
pub(super) struct Scaled {
    pub is_negative: bool,
    pub digits: u64,
    pub decimals: usize,
}

/// The marks of the fast paths, [`NO_MARK`] where there is none or it is not yet known.
#[derive(Clone, Copy)]
pub(super) struct FastMarks {
    pub point: u8,
    pub thousands: u8,
}

/// Where a number's sign, point and digits are, if it is one.
#[derive(Clone, Copy, Default)]
struct Parts {
    is_negative: bool,
    has_point: bool,
    decimals: u8,
    count: u8,
}

#[inline(always)]
fn parts(simd: impl Simd, cell: Cell, point: u8) -> Option<Parts> {
    let is_negative = cell.first_byte() == b'-';
    let point = simd.equal(cell.block(), point).trailing_zeros() as usize;
    let (has_point, decimals) = (point < cell.len(), cell.len().saturating_sub(point + 1));
    let count = cell.len() - usize::from(is_negative) - usize::from(has_point);
    ((count.wrapping_sub(1) < 24) & (decimals < 20)).then_some(Parts {
        is_negative,
        has_point,
        decimals: decimals as u8,
        count: count as u8,
    })
}

#[inline(always)]
fn digits(simd: impl Simd, cell: Cell, parts: Parts) -> Option<u64> {
    // The digits before the point are taken from one byte earlier, which closes its gap.
    let (late, early) = (cell.words_before(0), cell.words_before(parts.has_point.into()));
    let (after_point, used) = (last_bytes(parts.decimals.into()), last_bytes(parts.count.into()));
    let mut words = [0; 4];
    for index in 0..4 {
        words[index] = ((late[index] & after_point[index] | early[index] & !after_point[index]) ^ ZEROS) & used[index];
    }
    let ([_, high, middle, low], valid) = simd.numbers(words);
    ((valid == 0b1111) & (high < 1000))
        .then(|| u64::from(high) * POWERS_OF_TEN[16] + u64::from(middle) * POWERS_OF_TEN[8] + u64::from(low))
}

/// In three short loops, whose rounds the processor can overlap; one long one ran at half the speed.
#[inline(always)]
fn read_plain<V>(
    simd: impl Simd,
    cells: &Cells,
    wanted: u64,
    point: u8,
    values: &mut [V; GROUP],
    finish: impl Fn(Scaled) -> Option<V>,
) -> u64 {
    let (mut all_parts, mut all_digits) = ([Parts::default(); GROUP], [0; GROUP]);
    let mut declined = read_each(
        cells,
        wanted,
        &mut all_parts,
        #[inline(always)]
        |cell| parts(simd, cell, point),
    );
    declined |= each(
        wanted & !declined,
        &mut all_digits,
        #[inline(always)]
        |index| digits(simd, cells.get(index), all_parts[index]),
    );
    declined
        | each(
            wanted & !declined,
            values,
            #[inline(always)]
            |index| {
                let Parts { is_negative, decimals, .. } = all_parts[index];
                finish(Scaled { is_negative, digits: all_digits[index], decimals: decimals.into() })
            },
        )
}

#[inline(always)]
fn grouped_number(simd: impl Simd, cell: Cell, marks: FastMarks) -> Option<Scaled> {
    let is_negative = cell.first_byte() == b'-';
    let body = cell.skip(is_negative.into());
    let point = simd.equal(body.block(), marks.point).trailing_zeros() as usize;
    let (units, fraction) = (grouped_digits(body.take(point), marks.thousands)?, body.skip(point + 1));
    let decimals = fraction.len();
    Some(Scaled { is_negative, digits: units * POWERS_OF_TEN[..8].get(decimals)? + few_digits(fraction)?, decimals })
}

/// Reads numbers of up to 19 digits with an optional minus and marks. Returns the cells that it declines.
#[inline(always)]
pub(super) fn read_scaled<V>(
    simd: impl Simd,
    cells: &Cells,
    mut wanted: u64,
    marks: FastMarks,
    values: &mut [V; GROUP],
    finish: impl Fn(Scaled) -> Option<V>,
) -> u64 {
    let mut is_grouped = false;
    for index in ones(wanted).take(4) {
        let cell = cells.get(index);
        is_grouped |= (simd.equal(cell.block(), marks.thousands).trailing_zeros() as usize) < cell.len();
    }
    for grouped in [is_grouped, !is_grouped] {
        wanted = match grouped {
            _ if wanted == 0 => break,
            false => read_plain(
                simd,
                cells,
                wanted,
                marks.point,
                values,
                #[inline(always)]
                |scaled| finish(scaled),
            ),
            true if marks.thousands == NO_MARK => continue,
            true => read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(grouped_number(simd, cell, marks)?),
            ),
        };
    }
    wanted
}

/// A group's numbers of up to eight bytes, read all at once in loops that have no branches.
pub(super) struct ShortNumbers {
    /// The cells that were read.
    pub read: u64,
    /// Without their points.
    pub digits: [u32; GROUP],
    /// All ones for a negative number.
    pub signs: [u32; GROUP],
    decimals: [u32; GROUP],
}

impl ShortNumbers {
    /// `None` if too few of the `wanted` cells are short. Unless `POINT`, only whole numbers are read.
    #[inline(always)]
    pub fn of<const POINT: bool>(simd: impl Simd, cells: &Cells, wanted: u64, point: u8) -> Option<Self> {
        let short = cells.with_length(simd, |length| length <= 8) & wanted;
        if short.count_ones() < FEWEST_SHORT_CELLS {
            return None;
        }
        let (mut words, mut signs, mut decimals) = ([0; GROUP], [0; GROUP], [0; GROUP]);
        for index in 0..GROUP {
            words[index] = cells.get(index).word_before(0);
        }
        for index in 0..GROUP {
            let unused = u64::from(cells.length(index)).wrapping_mul(8).wrapping_neg() % 64;
            let word = words[index] ^ ZEROS;
            let sign = u64::from((word >> unused) & 0xFF == u64::from(b'-' ^ b'0')).wrapping_neg();
            signs[index] = sign as u32;
            let mut used = u64::MAX << unused & !((0xFF & sign) << unused);
            let mut digits = word & used;
            if POINT {
                let others = digits ^ (ONES * u64::from(point ^ b'0'));
                let found = (others.wrapping_sub(ONES) & !others) >> 7 & ONES;
                // One bit, in the first point's byte.
                let point = found & found.wrapping_neg();
                decimals[index] = point.leading_zeros() / 8;
                let through_point = (point << 8).wrapping_sub(point.min(1));
                digits = digits & !through_point | digits << 8 & through_point;
                used &= !(point << 8).wrapping_sub(point);
            }
            // A sign or a point alone is no number.
            words[index] = digits | u64::from(used == 0).wrapping_neg();
        }
        let (mut digits, mut valid) = ([0; GROUP], 0);
        for index in 0..GROUP / 4 {
            let (numbers, bits) = simd.numbers(words.as_chunks().0[index]);
            digits.as_chunks_mut().0[index] = numbers;
            valid |= u64::from(bits) << (4 * index);
        }
        Some(Self { read: short & valid, digits, signs, decimals })
    }

    /// For each number, the table's entry for its count of decimals.
    #[inline(always)]
    pub fn by_decimals(&self, simd: impl Simd, table: [u32; 8]) -> [u32; GROUP] {
        let mut entries = self.decimals;
        for part in entries.as_chunks_mut().0 {
            *part = simd.look_up(table, *part);
        }
        entries
    }
}
