//! Dates, times and timestamps: what each type takes of a moment as written.

use std::marker::PhantomData;

use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_buffer::NullBuffer;
use jiff::SignedDuration;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::builder::Reader;
use super::calendar::{DAY, DAYS, Moment, SECOND};
use super::exact::{Narrow, primitive_array};
use super::fast_moment::Pattern;
use super::moment::{read_date_time, read_time};
use super::stated_format::{read_formatted, read_serial};
use super::{Problem, Spelling, Way};
use crate::parse::{Cells, GROUP, Simd, ones};
use crate::spec::{Column, ColumnType};

pub(super) struct TemporalRules {
    kind: ColumnType,
    format: Option<String>,
    /// The fast path for that format.
    pattern: Option<Pattern>,
    zone: Option<TimeZone>,
    round: bool,
}

impl TemporalRules {
    pub fn new(column: &Column) -> Result<Self, String> {
        let zone = column.timezone.as_deref().map(TimeZone::get).transpose().map_err(|error| error.to_string())?;
        let pattern = column.format.as_deref().and_then(Pattern::of_format).filter(|_| column.kind != ColumnType::Time);
        Ok(Self { kind: column.kind, format: column.format.clone(), pattern, zone, round: column.round })
    }

    #[inline(always)]
    fn value(&self, kind: ColumnType, moment: Moment) -> Result<i64, Problem> {
        let local = i64::from(moment.days) * DAY + moment.micros;
        match kind {
            ColumnType::Date if moment.micros != 0 || moment.is_finer => Err(Problem::TimeOfDay),
            ColumnType::Date => Ok(moment.days.into()),
            _ if moment.is_finer && !self.round => Err(Problem::SurplusFraction),
            ColumnType::TimestampTz => {
                let offset = moment.offset.map_or_else(|| self.offset_at(local), Ok)?;
                let instant = local - i64::from(offset) * SECOND;
                let range = i64::from(*DAYS.start()) * DAY..i64::from(*DAYS.end() + 1) * DAY;
                if range.contains(&instant) { Ok(instant) } else { Err(Problem::OutOfRange) }
            }
            _ if moment.offset.is_some() => Err(Problem::Offset),
            _ => Ok(local),
        }
    }

    fn offset_at(&self, local: i64) -> Result<i32, Problem> {
        let zone = self.zone.as_ref().ok_or(Problem::NoOffset)?;
        let civil = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0).saturating_add(SignedDuration::from_micros(local));
        match zone.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } => Ok(offset.seconds()),
            AmbiguousOffset::Gap { .. } => Err(Problem::SkippedTime),
            AmbiguousOffset::Fold { .. } => Err(Problem::RepeatedTime),
        }
    }
}

pub(super) struct TemporalReader<'a, T> {
    rules: &'a TemporalRules,
    /// Typed values are in ISO spelling, whatever the column states.
    is_typed: bool,
    arrow_type: PhantomData<T>,
}

impl<'a, T> TemporalReader<'a, T> {
    pub fn new(rules: &'a TemporalRules, is_typed: bool) -> Self {
        Self { rules, is_typed, arrow_type: PhantomData }
    }

    fn format(&self) -> Option<&str> {
        self.rules.format.as_deref().filter(|_| !self.is_typed)
    }
}

impl<T: ArrowPrimitiveType<Native: Narrow>> Reader for TemporalReader<'_, T> {
    type Value = T::Native;

    fn read(&self, text: &[u8], spelling: &mut Spelling) -> Result<T::Native, Problem> {
        let needs_date = self.rules.kind != ColumnType::Time;
        let moment = match self.format() {
            Some("excel") => read_serial(text, needs_date),
            Some(format) => read_formatted(format, text, needs_date),
            None if needs_date => read_date_time(text, (!self.is_typed).then_some(spelling)),
            None => read_time(text),
        };
        self.rules.value(self.rules.kind, moment?).map(|value| Narrow::narrow(value.into()))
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
        // A constant for dates, which lets the compiler drop the other types' rules.
        let kind = if size_of::<T::Native>() == size_of::<i32>() { ColumnType::Date } else { self.rules.kind };
        let pattern = match self.format() {
            Some(_) => self.rules.pattern,
            None if kind == ColumnType::Time => Some(Pattern::TIME),
            None => {
                ones(wanted).next().and_then(|first| Pattern::like(cells.get(first), way.filter(|_| !self.is_typed)))
            }
        };
        let Some(pattern) = pattern else { return wanted };
        pattern.read_all(
            simd,
            cells,
            wanted,
            values,
            #[inline(always)]
            |moment| self.rules.value(kind, moment).ok().map(|value| Narrow::narrow(value.into())),
        )
    }

    fn array(&self, values: Vec<T::Native>, nulls: Option<NullBuffer>, kind: ColumnType) -> ArrayRef {
        primitive_array::<T>(values, nulls, kind)
    }
}
