//! The fast paths' reading of numbers: eight digits at a time in a `u64`, the first one in the lowest byte.

use super::builder::read_each;
use crate::parse::{Cell, Cells, GROUP, Simd, ones};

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

/// Not zero if any byte is above 9.
#[inline(always)]
pub(super) fn non_digits(digits: u64) -> u64 {
    (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// The number that the first four digits make, times `weight`, plus the number that the last four make.
#[inline(always)]
fn combine(digits: u64, weight: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(weight << 32 | 1) >> 32
}

/// The cell's `index`-th word from the end, XOR `pattern`, with zeros before the cell's start.
#[inline(always)]
fn last_word(cell: Cell, index: usize, pattern: u64) -> u64 {
    const KEPT: [u64; 41] = {
        let mut masks = [0; 41];
        let mut at = 17;
        while at < masks.len() {
            masks[at] = !u64::MAX.unbounded_shr(8 * (at as u32 - 16));
            at += 1;
        }
        masks
    };
    (cell.word_before(8 * index as isize) ^ pattern) & KEPT[cell.len().min(24) + 16 - 8 * index]
}

/// The value of a cell of up to 19 digits, or of none.
#[inline(always)]
pub(super) fn plain_digits(cell: Cell) -> Option<u64> {
    let low = last_word(cell, 0, ZEROS);
    if cell.len() <= 8 {
        return (non_digits(low) == 0).then_some(combine(low, 10_000));
    }
    let (middle, high) = (last_word(cell, 1, ZEROS), last_word(cell, 2, ZEROS));
    let is_valid = non_digits(low) | non_digits(middle) | non_digits(high) == 0 && cell.len() <= 19;
    let join = |sum: u64, word| sum.wrapping_mul(100_000_000).wrapping_add(combine(word, 10_000));
    is_valid.then_some(join(join(combine(high, 10_000), middle), low))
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
    is_valid.then_some(combine(high, 1000) * 1_000_000 + combine(low, 1000))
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

#[inline(always)]
fn scaled<const GROUPED: bool>(simd: impl Simd, cell: Cell, marks: FastMarks) -> Option<Scaled> {
    let is_negative = cell.first_byte() == b'-';
    let body = cell.skip(is_negative.into());
    let point = simd.equal(body.block(), marks.point).trailing_zeros() as usize;
    let (whole, fraction) = (body.take(point), body.skip(point + 1));
    if (whole.len() + fraction.len()).wrapping_sub(1) >= 19 {
        return None;
    }
    let units = if GROUPED { grouped_digits(whole, marks.thousands)? } else { plain_digits(whole)? };
    let decimals = fraction.len();
    Some(Scaled { is_negative, digits: units * POWERS_OF_TEN[decimals] + plain_digits(fraction)?, decimals })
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
    for cell in ones(wanted).take(4).map(|index| cells.get(index)) {
        is_grouped |= (simd.equal(cell.block(), marks.thousands).trailing_zeros() as usize) < cell.len();
    }
    for grouped in [is_grouped, !is_grouped] {
        if !grouped {
            wanted = read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(scaled::<false>(simd, cell, marks)?),
            );
        } else if marks.thousands != NO_MARK {
            wanted = read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(scaled::<true>(simd, cell, marks)?),
            );
        }
    }
    wanted
}

/// Reads all cells of up to eight bytes that have exactly `decimals` decimals (below 8), as if they had no point.
/// Returns those that lie within `range`. It has no branches, so the compiler takes several cells at once.
#[inline(always)]
pub(super) fn read_short(
    simd: impl Simd,
    cells: &Cells,
    point: u8,
    decimals: usize,
    range: (i32, i32),
    values: &mut [i32; GROUP],
) -> u64 {
    let point_shift = 8 * (7 - decimals);
    let (point_place, before_point) =
        if decimals == 0 { (0, 0) } else { (0xFF << point_shift, !(u64::MAX << point_shift)) };
    let point_pattern = u64::from_ne_bytes([point ^ b'0'; 8]) & point_place;
    let mut words = [0; GROUP];
    for (index, word) in words.iter_mut().enumerate() {
        *word = cells.get(index).word_before(0);
    }
    let mut accepted = [0; GROUP];
    for index in 0..GROUP {
        let (word, length) = (words[index] ^ ZEROS, cells.length(index));
        let unused = 64u32.wrapping_sub(8 * length);
        let is_negative = word.unbounded_shr(unused) & 0xFF == u64::from(b'-' ^ b'0');
        let unused = unused.wrapping_add(8 * u32::from(is_negative));
        let marked = word & u64::MAX.unbounded_shl(unused) ^ point_pattern;
        let digits = marked & !before_point | (marked & before_point) << 8;
        let (first, last) = (four_digits(digits as u32), four_digits((digits >> 32) as u32));
        let magnitude = first.wrapping_mul(10_000).wrapping_add(last).cast_signed();
        let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
        let is_number = (non_digits(marked) | marked & point_place == 0) & (unused < 64);
        values[index] = value;
        accepted[index] = u8::from(is_number & (value >= range.0) & (value <= range.1));
    }
    simd.equal(&accepted, 1)
}

#[inline(always)]
pub(super) fn four_digits(digits: u32) -> u32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF;
    pairs.wrapping_mul(100 << 16 | 1) >> 16
}
