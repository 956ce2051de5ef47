//! Days and microseconds since 1970, for the years 1 to 9999.

use std::ops::RangeInclusive;

pub(super) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 86_400 * SECOND;
pub(super) const DAYS: RangeInclusive<i32> = -719_162..=2_932_896;

/// A date, a time of day, or both, as written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Moment {
    pub days: i32,
    /// Since midnight.
    pub micros: i64,
    /// Whether a digit past the microseconds was not zero.
    pub is_finer: bool,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

/// `None` if the calendar has no such day. The year has at most four digits, and the others two.
/// It has no branch and no table, so that a loop over it becomes vector code.
#[inline(always)]
pub(super) fn days_since_1970(year: u32, month: u32, day: u32) -> Option<i32> {
    let hundreds = |year: u32| year.wrapping_mul(5243) >> 19;
    let is_leap = year & if hundreds(year) * 100 == year { 15 } else { 3 } == 0;
    let length = if month == 2 { 28 + u32::from(is_leap) } else { 30 | month ^ month >> 3 };
    let is_valid = (year != 0) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < length);
    // Years that begin in March have their leap day last.
    let (year, month) = if month <= 2 { (year.wrapping_sub(1), month + 12) } else { (year, month) };
    let days_before = (979 * month - 2919) / 32;
    let whole_years = (year.wrapping_mul(1461) / 4).wrapping_sub(hundreds(year)).wrapping_add(hundreds(year) / 4);
    is_valid.then_some(whole_years.wrapping_add(days_before + day).cast_signed().wrapping_sub(719_469))
}

/// `None` if the clock has no such time.
#[inline(always)]
pub(super) fn micros_since_midnight(hour: u32, minute: u32, second: u32) -> Option<i64> {
    ((hour < 24) & (minute < 60) & (second < 60)).then_some(i64::from((hour * 60 + minute) * 60 + second) * SECOND)
}

#[inline(always)]
pub(super) fn hour_of_day(hour: u32, is_afternoon: bool) -> Option<u32> {
    (1..=12).contains(&hour).then_some(hour % 12 + 12 * u32::from(is_afternoon))
}

#[inline(always)]
pub(super) fn offset_seconds(is_west: bool, hours: u32, minutes: u32) -> Option<i32> {
    (hours < 24 && minutes < 60).then_some(((hours * 60 + minutes) * 60).cast_signed() * if is_west { -1 } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_jiff_at_both_ends_of_every_month() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for year in 1..=9999 {
            for (month, day) in (0..=13).flat_map(|month| [0, 1, 28, 29, 30, 31, 32].map(|day| (month, day))) {
                let expected = jiff::civil::Date::new(year, month, day)
                    .ok()
                    .map(|date| date.duration_since(epoch).as_hours() / 24);
                assert_eq!(days_since_1970(year as u32, month as u32, day as u32).map(i64::from), expected);
            }
        }
        assert_eq!((days_since_1970(1, 1, 1), days_since_1970(9999, 12, 31)), (Some(*DAYS.start()), Some(*DAYS.end())));
    }
}
