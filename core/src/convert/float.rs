//! Floats, correctly rounded.

use std::marker::PhantomData;

use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_buffer::NullBuffer;
use fast_float2::FastFloat;

use super::builder::{Reader, read_each};
use super::digits::{POWERS_OF_TEN, Scaled, ShortNumbers, read_scaled};
use super::exact::primitive_array;
use super::number::NumberMarks;
use super::{Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Simd};
use crate::spec::ColumnType;

pub(super) trait Float: FastFloat + Into<f64> {
    /// Bits of the significand that are stored.
    const STORED_BITS: u32;
    const BIAS: u32;

    fn with_bits(bits: u64) -> Self;

    fn rounded(value: f64) -> Self;
}

impl Float for f32 {
    const STORED_BITS: u32 = 23;
    const BIAS: u32 = 127;

    #[inline(always)]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    const STORED_BITS: u32 = 52;
    const BIAS: u32 = 1023;

    #[inline(always)]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

/// For each power of ten, `2^(63 + shift) / power` rounded down, and the `shift` that sets that quotient's top bit.
const RECIPROCALS: [(u64, u32); 20] = {
    let mut table = [(0, 0); 20];
    let mut index = 0;
    while index < table.len() {
        let shift = 64 - (POWERS_OF_TEN[index] - 1).leading_zeros();
        table[index] = (((1u128 << (63 + shift)) / POWERS_OF_TEN[index] as u128) as u64, shift);
        index += 1;
    }
    table
};

/// Eisel and Lemire's method with one product. That product is up to four units short of the truth, so it declines
/// where the truth could lie on the other side of halfway.
#[inline(always)]
fn nearest<F: Float>(Scaled { is_negative, digits, decimals }: Scaled) -> Option<F> {
    let (reciprocal, shift) = RECIPROCALS[decimals];
    let zeros = digits.leading_zeros();
    let product = ((u128::from(digits.wrapping_shl(zeros)) * u128::from(reciprocal)) >> 64) as u64;
    let low_by = u32::from(product >> 63 == 0);
    let significand = product << low_by;
    let dropped = 63 - F::STORED_BITS;
    let (rest, half) = (significand & !(u64::MAX << dropped), 1u64 << (dropped - 1));
    if half.wrapping_sub(rest) < 4 {
        return None;
    }
    // One less than the exponent, since the significand's top bit is added to it.
    let exponent = (F::BIAS + 63).wrapping_sub(zeros + low_by + shift);
    let magnitude =
        (u64::from(exponent) << F::STORED_BITS).wrapping_add((significand >> dropped) + u64::from(rest > half));
    let sign = u64::from(is_negative) << (8 * size_of::<F>() - 1);
    Some(F::with_bits(sign | if digits == 0 { 0 } else { magnitude }))
}

/// A short number with decimals has at most seven digits. Both operands are then exact in either type, and a double
/// quotient rounded again to a real is still the nearest.
#[inline(always)]
fn quotient<F: Float>(digits: u32, divisor: u32, sign: u32) -> F {
    let magnitude = f64::from(digits as i32) / f64::from(divisor as i32);
    F::rounded(f64::from_bits(magnitude.to_bits() | u64::from(sign) << 63))
}

fn finite<F: Float>(text: &[u8]) -> Option<F> {
    fast_float2::parse::<F, _>(text).ok().filter(|&value| value.into().is_finite())
}

pub(super) struct FloatReader<'a, T> {
    marks: &'a NumberMarks,
    arrow_type: PhantomData<T>,
}

impl<'a, T> FloatReader<'a, T> {
    pub fn new(marks: &'a NumberMarks) -> Self {
        Self { marks, arrow_type: PhantomData }
    }
}

impl<T: ArrowPrimitiveType<Native: Float>> Reader for FloatReader<'_, T> {
    type Value = T::Native;

    fn read(&self, text: &[u8], spelling: &mut Spelling) -> Result<T::Native, Problem> {
        // NaN and infinity are the only spellings without a digit.
        if !text.iter().any(u8::is_ascii_digit) {
            return fast_float2::parse(text).map_err(|_| Problem::Unreadable);
        }
        let number = self.marks.read(text, spelling)?;
        let mut plain = Vec::with_capacity(text.len() + 16);
        plain.extend(number.is_negative.then_some(b'-').into_iter().chain(number.digits()).chain([b'e']));
        plain.extend_from_slice(itoa::Buffer::new().format(number.power()).as_bytes());
        finite(&plain).ok_or(Problem::OutOfRange)
    }

    #[inline(always)]
    fn read_fast<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        wanted: u64,
        way: Option<Way>,
        values: &mut [T::Native; GROUP],
    ) -> u64 {
        let (marks, mut wanted) = (self.marks.fast(way), wanted);
        if let Some(numbers) = ShortNumbers::of::<true>(simd, cells, wanted, marks.point) {
            let divisors = numbers.by_decimals(simd, std::array::from_fn(|decimals| POWERS_OF_TEN[decimals] as u32));
            for index in 0..GROUP {
                values[index] = quotient(numbers.digits[index], divisors[index], numbers.signs[index]);
            }
            wanted &= !numbers.read;
        }
        let declined = read_scaled(
            simd,
            cells,
            wanted,
            marks,
            values,
            #[inline(always)]
            |scaled| nearest(scaled),
        );
        if marks.point == b'.' { read_each(cells, declined, values, |cell| finite(cell.bytes())) } else { declined }
    }

    fn is_conventional(&self, text: &[u8]) -> bool {
        self.marks.is_conventional(text)
    }

    fn array(&self, values: Vec<T::Native>, nulls: Option<NullBuffer>, kind: ColumnType) -> ArrayRef {
        primitive_array::<T>(values, nulls, kind)
    }
}
