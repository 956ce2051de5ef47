//! Integers and decimals.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBuffer;

use super::builder::Reader;
use super::digits::{POWERS_OF_TEN, Scaled, ShortNumbers, read_scaled};
use super::number::{Number, NumberMarks};
use super::{Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Simd};
use crate::spec::ColumnType;

pub(super) fn integer_range(kind: ColumnType) -> Option<(i128, i128)> {
    Some(match kind {
        ColumnType::TinyInt => (0, u8::MAX.into()),
        ColumnType::SmallInt => (i16::MIN.into(), i16::MAX.into()),
        ColumnType::Int => (i32::MIN.into(), i32::MAX.into()),
        ColumnType::BigInt => (i64::MIN.into(), i64::MAX.into()),
        _ => return None,
    })
}

/// An integer type, made from a value that is known to fit.
pub(super) trait Narrow {
    fn narrow(value: i128) -> Self;
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            #[inline(always)]
            fn narrow(value: i128) -> Self {
                value as Self
            }
        }
    )*};
}
narrow!(u8, i16, i32, i64, i128);

pub(super) fn primitive_array<T: ArrowPrimitiveType>(
    values: Vec<T::Native>,
    nulls: Option<NullBuffer>,
    kind: ColumnType,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(kind.data_type()))
}

pub(super) struct ExactReader<'a, T> {
    marks: &'a NumberMarks,
    scale: usize,
    /// In units of the last decimal.
    range: (i128, i128),
    round: bool,
    /// By a short number's decimals, what it is multiplied by. Zero leaves it to the other readers.
    short_factors: [u32; 8],
    arrow_type: PhantomData<T>,
}

impl<'a, T: ArrowPrimitiveType<Native: Narrow>> ExactReader<'a, T> {
    pub fn new(kind: ColumnType, round: bool, marks: &'a NumberMarks) -> Self {
        let (precision, scale) =
            if let ColumnType::Decimal { precision, scale } = kind { (precision, scale) } else { (0, 0) };
        let greatest = 10i128.pow(precision.into()) - 1;
        let range = integer_range(kind).unwrap_or((-greatest, greatest));
        let short_factors = std::array::from_fn(|decimals| match usize::from(scale).checked_sub(decimals) {
            Some(shift @ ..=9) => POWERS_OF_TEN[shift] as u32,
            _ => 0,
        });
        Self { marks, scale: scale.into(), range, round, short_factors, arrow_type: PhantomData }
    }

    /// A constant for the integer types, which lets the compiler drop their scaling.
    #[inline(always)]
    fn scale(&self) -> usize {
        if size_of::<T::Native>() < size_of::<i128>() { 0 } else { self.scale }
    }

    fn magnitude(&self, number: &Number) -> Result<i128, Problem> {
        let shift = number.power() + self.scale as i64;
        let mut digits = number.digits().map(|digit| digit - b'0');
        let kept = digits.clone().count() as i64 + shift.min(0);
        let append = |sum: i128, digit: u8| sum.checked_mul(10)?.checked_add(digit.into());
        let mut magnitude =
            digits.by_ref().take(kept.max(0) as usize).try_fold(0, append).ok_or(Problem::OutOfRange)?;
        if magnitude != 0 {
            magnitude = (0..shift).try_fold(magnitude, |sum, _| append(sum, 0)).ok_or(Problem::OutOfRange)?;
        }
        if self.round {
            let rounds_up = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
            return Ok(magnitude.saturating_add(rounds_up.into()));
        }
        if digits.all(|digit| digit == 0) { Ok(magnitude) } else { Err(Problem::SurplusDecimals) }
    }

    /// Returns the cells that it has read.
    #[inline(always)]
    fn read_short<const POINT: bool>(
        &self,
        simd: impl Simd,
        cells: &Cells,
        wanted: u64,
        point: u8,
        values: &mut [T::Native; GROUP],
    ) -> u64 {
        let Some(numbers) = ShortNumbers::of::<POINT>(simd, cells, wanted, point) else { return 0 };
        let factors = if POINT { numbers.by_decimals(simd, self.short_factors) } else { [1; GROUP] };
        // Whole short numbers fit 32 bits, and a vector holds twice as many of those.
        let widest: i128 = if POINT { i64::MAX.into() } else { i32::MAX.into() };
        let (least, greatest) = (self.range.0.max(-widest) as i64, self.range.1.min(widest) as i64);
        let mut fits = [0; GROUP];
        for index in 0..GROUP {
            let unscaled = (numbers.digits[index] ^ numbers.signs[index]).wrapping_sub(numbers.signs[index]) as i32;
            let number = i64::from(unscaled) * i64::from(factors[index] as i32);
            fits[index] = u8::from(if POINT {
                (number >= least) & (number <= greatest) & (factors[index] != 0)
            } else {
                (unscaled >= least as i32) & (unscaled <= greatest as i32)
            });
            values[index] = Narrow::narrow(number.into());
        }
        numbers.read & simd.equal(&fits, 1)
    }
}

impl<T: ArrowPrimitiveType<Native: Narrow>> Reader for ExactReader<'_, T> {
    type Value = T::Native;

    fn read(&self, text: &[u8], spelling: &mut Spelling) -> Result<T::Native, Problem> {
        let number = self.marks.read(text, spelling)?;
        let value = self.magnitude(&number)? * if number.is_negative { -1 } else { 1 };
        if (self.range.0..=self.range.1).contains(&value) {
            Ok(Narrow::narrow(value))
        } else {
            Err(Problem::OutOfRange)
        }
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
        let marks = self.marks.fast(way);
        let wanted = wanted
            & !match self.scale() {
                0 => self.read_short::<false>(simd, cells, wanted, marks.point, values),
                _ => self.read_short::<true>(simd, cells, wanted, marks.point, values),
            };
        let (scale, limits) = (self.scale(), [self.range.1, -self.range.0].map(i128::cast_unsigned));
        read_scaled(
            simd,
            cells,
            wanted,
            marks,
            values,
            #[inline(always)]
            |Scaled { is_negative, digits, decimals }| {
                let magnitude = u128::from(digits) * u128::from(*POWERS_OF_TEN.get(scale.checked_sub(decimals)?)?);
                let sign = -i128::from(is_negative);
                (magnitude <= limits[usize::from(is_negative)])
                    .then_some(Narrow::narrow((magnitude.cast_signed() ^ sign).wrapping_sub(sign)))
            },
        )
    }

    fn is_conventional(&self, text: &[u8]) -> bool {
        self.marks.is_conventional(text)
    }

    fn array(&self, values: Vec<T::Native>, nulls: Option<NullBuffer>, kind: ColumnType) -> ArrayRef {
        primitive_array::<T>(values, nulls, kind)
    }
}
