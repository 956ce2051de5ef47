//! Days and microseconds since 1970, for the years 1 to 9999.

use std::ops::RangeInclusive;

pub(super) const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;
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

/// For each month, the days from 1 March to its start, and its length in a common year.
const MONTHS: [(u32, u32); 12] = [
    (306, 31),
    (337, 28),
    (0, 31),
    (31, 30),
    (61, 31),
    (92, 30),
    (122, 31),
    (153, 31),
    (184, 30),
    (214, 31),
    (245, 30),
    (275, 31),
];

/// `None` if the calendar has no such day. The year has at most four digits.
#[inline(always)]
pub(super) fn days_since_1970(year: u32, month: u32, day: u32) -> Option<i32> {
    let &(days_before, length) = MONTHS.get(month.wrapping_sub(1) as usize)?;
    let is_leap_day = || (month, day) == (2, 29) && year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    if year == 0 || day.wrapping_sub(1) >= length && !is_leap_day() {
        return None;
    }
    // Years that begin in March have their leap day last.
    let year = year - u32::from(month <= 2);
    let century = year / 100;
    Some((year * 1461 / 4 - century + century / 4 + days_before + day).cast_signed() - 719_469)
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
    fn agrees_with_jiff_on_every_day_of_some_years() {
        let epoch = jiff::civil::date(1970, 1, 1);
        for year in [1, 4, 100, 400, 1582, 1900, 1970, 2000, 2023, 2024, 2100, 9999] {
            for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let expected = jiff::civil::Date::new(year, month, day)
                    .ok()
                    .map(|date| date.duration_since(epoch).as_hours() / 24);
                assert_eq!(days_since_1970(year as u32, month as u32, day as u32).map(i64::from), expected);
            }
        }
        assert_eq!((days_since_1970(1, 1, 1), days_since_1970(9999, 12, 31)), (Some(*DAYS.start()), Some(*DAYS.end())));
    }
}
