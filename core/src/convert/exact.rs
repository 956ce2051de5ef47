//! Integers and decimals.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBuffer;

use super::builder::Reader;
use super::digits::{POWERS_OF_TEN, Scaled, read_scaled, read_short};
use super::number::{Number, NumberMarks};
use super::{Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Simd, ones};
use crate::spec::ColumnType;

/// With fewer short cells than this, reading them one by one beats reading the whole group at once.
const FEWEST_SHORT_CELLS: u32 = 20;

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
    arrow_type: PhantomData<T>,
}

impl<'a, T: ArrowPrimitiveType<Native: Narrow>> ExactReader<'a, T> {
    pub fn new(kind: ColumnType, round: bool, marks: &'a NumberMarks) -> Self {
        let (precision, scale) =
            if let ColumnType::Decimal { precision, scale } = kind { (precision, scale) } else { (0, 0) };
        let greatest = 10i128.pow(precision.into()) - 1;
        let range = integer_range(kind).unwrap_or((-greatest, greatest));
        Self { marks, scale: scale.into(), range, round, arrow_type: PhantomData }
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

    /// Takes the whole group at once, guessing that its cells have as many decimals as the first short one.
    #[inline(always)]
    fn read_short_cells<S: Simd>(
        &self,
        simd: S,
        cells: &Cells,
        wanted: u64,
        point: u8,
        values: &mut [T::Native; GROUP],
    ) -> u64 {
        let short = cells.with_length(simd, |length| length <= 8) & wanted;
        let Some(first) = ones(short).next().filter(|_| short.count_ones() >= FEWEST_SHORT_CELLS) else {
            return wanted;
        };
        let sample = cells.get(first);
        let after_point = sample.skip(simd.equal(sample.block(), point).trailing_zeros() as usize + 1);
        let decimals = after_point.len().min(self.scale());
        let Some(&factor) = POWERS_OF_TEN[..19].get(self.scale() - decimals) else { return wanted };
        let bound = |limit: i128| {
            (limit.clamp(-i128::from(i64::MAX), i64::MAX.into()) as i64 / factor as i64).clamp(-99_999_999, 99_999_999)
                as i32
        };
        let mut numbers = [0; GROUP];
        let accepted =
            read_short(simd, cells, point, decimals, (bound(self.range.0), bound(self.range.1)), &mut numbers);
        for (value, &number) in values.iter_mut().zip(&numbers) {
            *value = Narrow::narrow(i64::from(number).wrapping_mul(factor as i64).into());
        }
        wanted & !accepted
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
        let wanted = self.read_short_cells(simd, cells, wanted, marks.point, values);
        if wanted == 0 {
            return 0;
        }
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
