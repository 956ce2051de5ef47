//! The fast paths' reading of dates and times, at fixed offsets.

use super::Way;
use super::builder::read_each;
use super::calendar::{Moment, days_since_1970, hour_of_day, micros_since_midnight, offset_seconds};
use super::digits::{POWERS_OF_TEN, ZEROS, few_digits};
use crate::parse::{Cell, Cells, GROUP, non_digits};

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

    /// Returns the cells that it declines. Each order has a loop of its own, and bare dates one more.
    #[inline(always)]
    pub fn read_all<V>(
        self,
        cells: &Cells,
        wanted: u64,
        values: &mut [V; GROUP],
        finish: impl Fn(Moment) -> Option<V>,
    ) -> u64 {
        match self.order {
            Order::YearFirst => self.read_dated(
                cells,
                wanted,
                values,
                finish,
                #[inline(always)]
                |cell| year_first(cell, self.separator),
            ),
            Order::Packed => self.read_dated(
                cells,
                wanted,
                values,
                finish,
                #[inline(always)]
                |cell| packed(cell),
            ),
            Order::YearLast(way) => self.read_dated(
                cells,
                wanted,
                values,
                finish,
                #[inline(always)]
                |cell| year_last(cell, self.separator, way),
            ),
            Order::NoDate => read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(read_clock(cell, None)?),
            ),
        }
    }

    #[inline(always)]
    fn read_dated<V>(
        self,
        cells: &Cells,
        wanted: u64,
        values: &mut [V; GROUP],
        finish: impl Fn(Moment) -> Option<V>,
        date: impl for<'a> Fn(Cell<'a>) -> Option<(i32, Cell<'a>)>,
    ) -> u64 {
        let has_clocks = cells.length(wanted.trailing_zeros() as usize % GROUP) > 10;
        if has_clocks || self.clock.is_some_and(|stated| stated.lengths.0 > 0) {
            return read_each(
                cells,
                wanted,
                values,
                #[inline(always)]
                |cell| finish(self.add_clock(date(cell)?)?),
            );
        }
        read_each(
            cells,
            wanted,
            values,
            #[inline(always)]
            |cell| match date(cell)? {
                (days, rest) if rest.len() == 0 => finish(Moment { days, ..Moment::default() }),
                _ => None,
            },
        )
    }

    #[inline(always)]
    fn add_clock(self, (days, rest): (i32, Cell)) -> Option<Moment> {
        if rest.len() == 0 {
            return self
                .clock
                .is_none_or(|stated| stated.lengths.0 == 0)
                .then_some(Moment { days, ..Moment::default() });
        }
        let is_allowed = match self.clock {
            None => matches!(rest.first_byte(), b' ' | b'T'),
            Some(StatedClock { joiner, lengths, .. }) => {
                rest.first_byte() == joiner && (lengths.0..=lengths.1).contains(&rest.len())
            }
        };
        Some(Moment { days, ..read_clock(rest.skip(1), self.clock).filter(|_| is_allowed)? })
    }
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

#[inline(always)]
fn year_first(cell: Cell<'_>, mark: u8) -> Option<(i32, Cell<'_>)> {
    let [_, century, _, year, _, _, month, _] =
        pairs(cell.word(0), [b'0', b'0', b'0', b'0', mark, b'0', b'0', mark], 8)?;
    let day = pairs(cell.word(8), [b'0'; 8], 2).filter(|_| cell.len() >= 10)?[1];
    Some((days_since_1970(century * 100 + year, month, day)?, cell.skip(10)))
}

#[inline(always)]
fn packed(cell: Cell<'_>) -> Option<(i32, Cell<'_>)> {
    let [_, century, _, year, _, month, _, day] = pairs(cell.word(0), [b'0'; 8], 8).filter(|_| cell.len() >= 8)?;
    Some((days_since_1970(century * 100 + year, month, day)?, cell.skip(8)))
}

#[inline(always)]
fn year_last(cell: Cell<'_>, mark: u8, way: Way) -> Option<(i32, Cell<'_>)> {
    let (start, first_short) = pad_number(cell.word(0), mark);
    let rest = cell.skip(3 - first_short);
    let (rest_word, second_short) = pad_number(rest.word(0), mark);
    let first = pairs(start, [b'0', b'0', mark, 0, 0, 0, 0, 0], 3)?[1];
    let [_, second, _, _, century, _, year, _] = pairs(rest_word, [b'0', b'0', mark, b'0', b'0', b'0', b'0', 0], 7)?;
    let (month, day) = if way == Way::American { (first, second) } else { (second, first) };
    let length = 7 - second_short;
    Some((days_since_1970(century * 100 + year, month, day).filter(|_| rest.len() >= length)?, rest.skip(length)))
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
