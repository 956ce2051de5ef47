//! The fast paths' reading of dates and times, at fixed offsets.

use std::ops::RangeInclusive;

use super::Way;
use super::builder::{each, read_each};
use super::calendar::{Moment, days_since_1970, hour_of_day, micros_since_midnight, offset_seconds};
use super::digits::{POWERS_OF_TEN, ZEROS, few_digits};
use crate::parse::{Cell, Cells, GROUP, Simd, non_digits};

/// One common way to write a date and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    order: Order,
    separator: u8,
    /// What a stated format allows after the date. `None`: any common clock, or none.
    clock: Option<StatedClock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    YearFirst,
    Packed,
    YearLast(Way),
    NoDate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct StatedClock {
    joiner: u8,
    /// The least and most bytes after the date. No other clock that is read here has a length between them.
    lengths: (usize, usize),
    is_twelve_hour: bool,
}

impl Pattern {
    pub const TIME: Self = Self { order: Order::NoDate, separator: 0, clock: None };

    /// The pattern that this cell seems to have.
    #[inline(always)]
    pub fn like(cell: Cell, way: Option<Way>) -> Option<Self> {
        let is_separator = |byte: &u8| matches!(byte, b'-' | b'/' | b'.');
        let (order, separator) = match cell.block::<5>() {
            [_, mark, ..] | [_, _, mark, ..] if is_separator(mark) => (Order::YearLast(way?), *mark),
            [.., mark] if is_separator(mark) => (Order::YearFirst, *mark),
            _ => (Order::Packed, 0),
        };
        Some(Self { order, separator, clock: None })
    }

    /// The pattern that reads no more than this `format` does, if there is one.
    pub fn of_format(format: &str) -> Option<Self> {
        let format = format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S");
        let (order, separator, rest) = match *format.as_bytes() {
            [b'%', b'Y', b'%', b'm', b'%', b'd', ref rest @ ..] => (Order::Packed, 0, rest),
            [b'%', first, mark @ (b'-' | b'/' | b'.'), b'%', second, again, b'%', third, ref rest @ ..]
                if mark == again =>
            {
                let order = match &[first, second, third] {
                    b"Ymd" => Order::YearFirst,
                    b"mdY" => Order::YearLast(Way::American),
                    b"dmY" => Order::YearLast(Way::European),
                    _ => return None,
                };
                (order, mark, rest)
            }
            _ => return None,
        };
        let (joiner, lengths) = match rest.split_first() {
            None => (0, (0, 0)),
            Some((&joiner @ (b' ' | b'T'), clock)) => match clock {
                b"%H:%M" => (joiner, (5, 6)),
                b"%H:%M:%S" => (joiner, (8, 9)),
                b"%H:%M:%S%.f" => (joiner, (8, 16)),
                b"%H:%M:%S.%f" => (joiner, (10, 16)),
                b"%I:%M %p" => (joiner, (8, 9)),
                b"%I:%M:%S %p" => (joiner, (11, 12)),
                _ => return None,
            },
            Some(_) => return None,
        };
        Some(Self {
            order,
            separator,
            clock: Some(StatedClock { joiner, lengths, is_twelve_hour: rest.ends_with(b"%p") }),
        })
    }

    /// Returns the cells that it declines.
    #[inline(always)]
    pub fn read_all<V>(
        self,
        simd: impl Simd,
        cells: &Cells,
        wanted: u64,
        values: &mut [V; GROUP],
        finish: impl Fn(Moment) -> Option<V>,
    ) -> u64 {
        let Some(dates) = Dates::of(simd, cells, self.order, self.separator) else {
            return read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(read_clock(cell, None)?),
            );
        };
        let dated = wanted & dates.read;
        let allows_bare = self.clock.is_none_or(|stated| stated.lengths.0 == 0);
        let bare = if allows_bare { dated & dates.followed_by(simd, cells, 0..=0) } else { 0 };
        let moment = |index: usize| Moment { days: dates.days[index], ..Moment::default() };
        let mut declined = each(
            bare,
            values,
            #[inline(always)]
            |index| finish(moment(index)),
        );
        let mut left = dated & !bare;
        if left & dates.followed_by(simd, cells, 9..=10) != 0 {
            let clocks = FullClocks::of(simd, cells, &dates, self.clock);
            declined |= each(
                left & clocks.read,
                values,
                #[inline(always)]
                |index| {
                    let offset = (clocks.in_utc >> index & 1 == 1).then_some(0);
                    finish(Moment { micros: clocks.micros[index], offset, ..moment(index) })
                },
            );
            left &= !clocks.read;
        }
        declined |= each(
            left,
            values,
            #[inline(always)]
            |index| finish(self.add_clock(dates.days[index], cells.get(index).skip(dates.lengths[index] as usize))?),
        );
        declined | wanted & !dated
    }

    #[inline(always)]
    fn add_clock(self, days: i32, rest: Cell) -> Option<Moment> {
        let is_allowed = match self.clock {
            None => matches!(rest.first_byte(), b' ' | b'T'),
            Some(StatedClock { joiner, lengths, .. }) => {
                rest.first_byte() == joiner && (lengths.0..=lengths.1).contains(&rest.len())
            }
        };
        Some(Moment { days, ..read_clock(rest.skip(1), self.clock).filter(|_| is_allowed)? })
    }
}

/// The dates that a group's cells begin with, read all at once in loops that have no branches.
struct Dates {
    /// The cells that begin with one.
    read: u64,
    days: [i32; GROUP],
    lengths: [u32; GROUP],
}

impl Dates {
    #[inline(always)]
    fn of(simd: impl Simd, cells: &Cells, order: Order, mark: u8) -> Option<Self> {
        let mut starts = [[0; 2]; GROUP];
        for index in 0..GROUP {
            starts[index] = cells.get(index).first_words();
        }
        let (mut digits, mut lengths) = ([0; GROUP], [0; GROUP]);
        match order {
            Order::YearFirst => {
                for index in 0..GROUP {
                    (digits[index], lengths[index]) = year_first(starts[index], mark);
                }
            }
            Order::Packed => {
                for index in 0..GROUP {
                    (digits[index], lengths[index]) = (starts[index][0] ^ ZEROS, 8);
                }
            }
            Order::YearLast(way) => {
                for index in 0..GROUP {
                    (digits[index], lengths[index]) = year_last(starts[index], mark, way);
                }
            }
            Order::NoDate => return None,
        }
        let (mut days, mut valid) = ([0; GROUP], [0; GROUP]);
        for index in 0..GROUP {
            let (year, month_and_day) = (digit_pairs(digits[index] as u32), digit_pairs((digits[index] >> 32) as u32));
            let found = days_since_1970(year.0 * 100 + year.1, month_and_day.0, month_and_day.1);
            days[index] = found.unwrap_or(0);
            let is_whole = cells.length(index) >= lengths[index];
            valid[index] = u8::from(found.is_some() & is_whole & (non_digits(digits[index]) == 0));
        }
        Some(Self { read: simd.equal(&valid, 1), days, lengths })
    }

    /// The cells that have this many bytes after their date.
    #[inline(always)]
    fn followed_by(&self, simd: impl Simd, cells: &Cells, bytes: RangeInclusive<u32>) -> u64 {
        let mut passes = [0; GROUP];
        for index in 0..GROUP {
            let rest = cells.length(index).wrapping_sub(self.lengths[index]);
            passes[index] = u8::from((rest >= *bytes.start()) & (rest <= *bytes.end()));
        }
        simd.equal(&passes, 1)
    }
}

/// The commonest clock, `14:30:05` with or without a `Z`, read for a whole group as its dates are.
struct FullClocks {
    read: u64,
    in_utc: u64,
    micros: [i64; GROUP],
}

impl FullClocks {
    #[inline(always)]
    fn of(simd: impl Simd, cells: &Cells, dates: &Dates, stated: Option<StatedClock>) -> Self {
        let mut ends = [[0; 2]; GROUP];
        for index in 0..GROUP {
            ends[index] = cells.get(index).last_words();
        }
        let joiners = stated.map_or(*b" T", |stated| [stated.joiner; 2]).map(u64::from);
        let (mut micros, mut valid, mut in_utc) = ([0; GROUP], [0; GROUP], [0; GROUP]);
        for index in 0..GROUP {
            let [before, last] = ends[index];
            let is_utc = last >> 56 == u64::from(b'Z');
            let (joiner, clock) =
                if is_utc { (before >> 48 & 0xFF, last << 8 | before >> 56) } else { (before >> 56, last) };
            let fields = pairs(clock, *b"00:00:00", 8);
            let [_, hour, _, _, minute, _, _, second] = fields.unwrap_or([u8::MAX.into(); 8]);
            let found = micros_since_midnight(hour, minute, second);
            micros[index] = found.unwrap_or(0);
            let is_whole = cells.length(index) == dates.lengths[index] + 9 + u32::from(is_utc);
            valid[index] = u8::from(found.is_some() & is_whole & ((joiner == joiners[0]) | (joiner == joiners[1])));
            in_utc[index] = u8::from(is_utc);
        }
        let in_utc = simd.equal(&in_utc, 1);
        let allowed = match stated {
            None => u64::MAX,
            Some(StatedClock { lengths: (..=9, 9..), is_twelve_hour: false, .. }) => !in_utc,
            Some(_) => 0,
        };
        Self { read: simd.equal(&valid, 1) & allowed, in_utc, micros }
    }
}

/// The two numbers that four digits make, if that is what they are.
#[inline(always)]
fn digit_pairs(digits: u32) -> (u32, u32) {
    let sums = digits.wrapping_mul(10 << 8 | 1);
    (sums >> 8 & 0xFF, sums >> 24)
}

/// Each byte's digit, plus ten times the digit before it. `None` unless `word` is like `pattern` in the bytes of
/// `used`: a digit where the pattern has `0`, and the same byte elsewhere.
#[inline(always)]
fn pairs(word: u64, pattern: [u8; 8], used: usize) -> Option<[u32; 8]> {
    let pattern = u64::from_le_bytes(pattern);
    let marks = (non_digits(pattern ^ ZEROS) >> 7) * 0xFF;
    let digits = (word ^ pattern) & u64::MAX >> (64 - 8 * used);
    let sums = digits.wrapping_mul(10 << 8 | 1);
    let at = |place: u32| (sums >> (8 * place)) as u32 & 0xFF;
    (non_digits(digits) | digits & marks == 0).then_some([at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)])
}

/// No digits at all, unless `marks` is zero.
#[inline(always)]
fn spoiled_by(marks: u64, digits: u64) -> u64 {
    digits | u64::from(marks != 0).wrapping_neg()
}

/// A date's digits in the order `YYYYMMDD`, and its length.
#[inline(always)]
fn year_first([low, high]: [u64; 2], mark: u8) -> (u64, u32) {
    let start = low ^ u64::from_le_bytes([b'0', b'0', b'0', b'0', mark, b'0', b'0', mark]);
    let digits = start & 0xFFFF_FFFF | start >> 8 & 0xFFFF << 32 | (high ^ ZEROS) << 48;
    (spoiled_by(start & 0xFF00_00FF << 32, digits), 10)
}

/// As `year_first`.
#[inline(always)]
fn year_last([low, high]: [u64; 2], mark: u8, way: Way) -> (u64, u32) {
    let pattern = u64::from_le_bytes([b'0', b'0', mark, b'0', b'0', b'0', b'0', b'0']);
    let (start, first_short) = pad_number(low, mark);
    let passed = 8 * (3 - first_short);
    let (rest, second_short) = pad_number(low >> passed | high << (64 - passed), mark);
    let (start, rest) = (start ^ pattern, rest ^ pattern);
    let (month, day) = if way == Way::American { (start, rest) } else { (rest, start) };
    let digits = rest >> 24 & 0xFFFF_FFFF | (month & 0xFFFF) << 32 | day << 48;
    (spoiled_by((start | rest) & 0xFF << 16, digits), (10 - first_short - second_short) as u32)
}

/// Puts a zero before a word that begins with one digit and the mark. Returns how many bytes that added.
#[inline(always)]
fn pad_number(word: u64, mark: u8) -> (u64, usize) {
    let is_short = (word >> 8) as u8 == mark;
    (std::hint::select_unpredictable(is_short, word << 8 | u64::from(b'0'), word), is_short.into())
}

#[inline(always)]
fn read_clock(mut cell: Cell, stated: Option<StatedClock>) -> Option<Moment> {
    let (mut offset, mut is_afternoon) = (None, None);
    let ending = cell.word_before(0);
    let suffix = match ending.to_le_bytes() {
        [.., b'Z'] => (offset = Some(0), 1).1,
        [.., b' ', half, b'M'] if (half == b'A') | (half == b'P') => (is_afternoon = Some(half == b'P'), 3).1,
        [_, _, sign, _, _, b':', _, _] if cell.len() > 10 && (sign == b'+') | (sign == b'-') => {
            let [_, hours, _, _, minutes, ..] = pairs(ending >> 24, *b"00:00000", 5)?;
            (offset = Some(offset_seconds(sign == b'-', hours, minutes)?), 6).1
        }
        _ => 0,
    };
    if stated.is_some_and(|stated| offset.is_some() || stated.is_twelve_hour != is_afternoon.is_some()) {
        return None;
    }
    cell = cell.take(cell.len().checked_sub(suffix)?);
    let (word, added) = pad_number(cell.word(0), b':');
    let ([_, hour, _, _, minute, _, _, second], fraction) = match cell.len() + added {
        5 => (pairs(word, *b"00:00:00", 5)?, 0),
        8 => (pairs(word, *b"00:00:00", 8)?, 0),
        10..=15 if cell.skip(8 - added).first_byte() == b'.' => {
            let digits = cell.skip(9 - added);
            (pairs(word, *b"00:00:00", 8)?, few_digits(digits)? * POWERS_OF_TEN[6 - digits.len()])
        }
        _ => return None,
    };
    let hour = is_afternoon.map_or(Some(hour), |is_afternoon| hour_of_day(hour, is_afternoon))?;
    Some(Moment {
        days: 0,
        micros: micros_since_midnight(hour, minute, second)? + fraction as i64,
        is_finer: false,
        offset,
    })
}
