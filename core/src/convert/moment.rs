//! How dates and times are written where no `format` is stated. This is their general reader.

use super::calendar::{Moment, days_since_1970, hour_of_day, micros_since_midnight, offset_seconds};
use super::{Problem, Spelling, Way};

const MONTH_NAMES: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A date, and perhaps a time after it. Without a `spelling`, days and months may not be in doubt.
pub(super) fn read_date_time(text: &[u8], spelling: Option<&mut Spelling>) -> Result<Moment, Problem> {
    let mut cursor = Cursor(text);
    let date = cursor.date().ok_or(Problem::Unreadable)?;
    let clock_text = cursor.0;
    let clock =
        if clock_text.is_empty() { Moment::default() } else { cursor.clock_after_date().ok_or(Problem::Unreadable)? };
    let days = match date {
        Date::ShortYear => return Err(Problem::TwoDigitYear),
        Date::Plain { year: 0, .. } => return Err(Problem::OutOfRange),
        Date::Plain { year, month, day } => days_since_1970(year, month, day),
        Date::EitherOrder { first, second, year, .. } if first == second => days_since_1970(year, first, second),
        Date::EitherOrder { first, second, year, separator } => {
            let spelling = spelling.ok_or(Problem::Unreadable)?;
            let days =
                spelling.decide(days_since_1970(year, first, second), days_since_1970(year, second, first), false);
            if spelling.shown_at.is_some() && spelling.format.is_none() {
                spelling.format = spelling.way.map(|way| format_of(way, separator.into(), clock_text));
            }
            days
        }
    };
    Ok(Moment { days: days.ok_or(Problem::NoSuchDate)?, ..clock })
}

pub(super) fn read_time(text: &[u8]) -> Result<Moment, Problem> {
    Cursor(text).clock(false).ok_or(Problem::Unreadable)
}

/// In seconds east of UTC.
pub(super) fn read_offset(text: &[u8]) -> Option<i32> {
    let mut cursor = Cursor(text);
    cursor.offset().filter(|_| cursor.0.is_empty())
}

/// The `format` that reads a date of this way, followed by a clock like this one.
fn format_of(way: Way, separator: char, clock: &[u8]) -> String {
    let (first, second) = if way == Way::American { ("%m", "%d") } else { ("%d", "%m") };
    let mut format = format!("{first}{separator}{second}{separator}%Y");
    let is_twelve_hour = clock.iter().any(|byte| b"AaPp".contains(byte));
    let mut parts = [if is_twelve_hour { "%I" } else { "%H" }, "%M", "%S", "%f"].into_iter();
    for run in clock.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        match run[0] {
            b'+' | b'-' => return format + "%z",
            b'A' | b'P' | b'a' | b'p' => format += "%p",
            b'M' | b'm' if format.ends_with("%p") => {}
            b'0'..=b'9' => format += parts.next().unwrap_or_default(),
            other => format.push(other.into()),
        }
    }
    format
}

enum Date {
    Plain { year: u32, month: u32, day: u32 },
    EitherOrder { first: u32, second: u32, year: u32, separator: u8 },
    ShortYear,
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn date(&mut self) -> Option<Date> {
        if let Some(month) = self.month_name() {
            self.take(b"-/");
            self.spaces();
            let day = self.number(1..=2)?;
            self.take(b",-/");
            self.spaces();
            return self.year_then(|year| Date::Plain { year, month, day });
        }
        match self.digits_ahead() {
            8 | 12 | 14 => Some(Date::Plain { year: self.digits(4)?, month: self.digits(2)?, day: self.digits(2)? }),
            4 => {
                let (year, separator) = (self.digits(4)?, self.take(b"-/.")?);
                let month = self.month_name().or_else(|| self.number(1..=2))?;
                self.take(&[separator])?;
                Some(Date::Plain { year, month, day: self.number(1..=2)? })
            }
            _ => {
                let (first, separator) = (self.number(1..=2)?, self.take(b"-/. "));
                self.spaces();
                if let Some(month) = self.month_name() {
                    self.take(b"-/,");
                    self.spaces();
                    return self.year_then(|year| Date::Plain { year, month, day: first });
                }
                let (separator, second) = (separator.filter(|&separator| separator != b' ')?, self.number(1..=2)?);
                self.take(&[separator])?;
                self.year_then(|year| Date::EitherOrder { first, second, year, separator })
            }
        }
    }

    fn year_then(&mut self, date: impl FnOnce(u32) -> Date) -> Option<Date> {
        if self.digits_ahead() == 2 { self.digits(2).map(|_| Date::ShortYear) } else { self.number(4..=4).map(date) }
    }

    /// Three letters or more of an English name, and a full stop if there is one.
    fn month_name(&mut self) -> Option<u32> {
        let (name, rest) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let is_named =
            |month: &&str| month.as_bytes().get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let index = (name.len() >= 3).then(|| MONTH_NAMES.iter().position(is_named))??;
        self.0 = rest.strip_prefix(b".").unwrap_or(rest);
        Some(index as u32 + 1)
    }

    fn clock_after_date(&mut self) -> Option<Moment> {
        if self.digits_ahead() > 0 || self.take(b"Tt").is_some() {
            return self.clock(true);
        }
        self.take(b",");
        self.take(b" ")?;
        self.spaces();
        self.clock(self.digits_ahead() == 6)
    }

    /// All the rest of the text. A packed clock has no colons.
    fn clock(&mut self, may_be_packed: bool) -> Option<Moment> {
        let (mut hour, minute, second) = match self.digits_ahead() {
            4 | 6 if may_be_packed => (self.digits(2)?, self.digits(2), self.digits(2)),
            _ => (self.number(1..=2)?, self.after_colon()?, self.after_colon()?),
        };
        let mut fraction = &[][..];
        if second.is_some() && self.take(b".,").is_some() {
            (fraction, self.0) = self.0.split_at(Some(self.digits_ahead()).filter(|&count| count > 0)?);
        }
        self.spaces();
        match ["am", "pm"].iter().position(|word| self.word(word)) {
            Some(half) => hour = hour_of_day(hour, half == 1)?,
            None => minute.map(drop)?,
        }
        let micros =
            (0..6).fold(0, |sum, place| sum * 10 + fraction.get(place).map_or(0, |digit| i64::from(digit - b'0')));
        self.spaces();
        Some(Moment {
            days: 0,
            micros: micros_since_midnight(hour, minute.unwrap_or(0), second.unwrap_or(0))? + micros,
            is_finer: fraction.iter().skip(6).any(|&digit| digit != b'0'),
            offset: if self.0.is_empty() { None } else { Some(read_offset(self.0)?) },
        })
    }

    /// `None` if a colon is followed by anything but two digits.
    fn after_colon(&mut self) -> Option<Option<u32>> {
        if self.take(b":").is_some() { self.number(2..=2).map(Some) } else { Some(None) }
    }

    fn offset(&mut self) -> Option<i32> {
        if ["z", "utc", "gmt"].iter().any(|word| self.word(word)) {
            return Some(0);
        }
        let (sign, hours) = (self.take(b"+-")?, self.digits(2)?);
        let minutes = if self.0.is_empty() { 0 } else { self.after_colon()?.or_else(|| self.digits(2))? };
        offset_seconds(sign == b'-', hours, minutes)
    }

    fn digits_ahead(&self) -> usize {
        self.0.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// A whole run of digits, of one of these lengths.
    fn number(&mut self, lengths: std::ops::RangeInclusive<usize>) -> Option<u32> {
        self.digits(Some(self.digits_ahead()).filter(|count| lengths.contains(count))?)
    }

    fn digits(&mut self, count: usize) -> Option<u32> {
        let (digits, rest) = self.0.split_at_checked(count)?;
        let value = digits
            .iter()
            .try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + u32::from(digit - b'0')))?;
        self.0 = rest;
        Some(value)
    }

    fn take(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.iter().any(|byte| byte == *first))?;
        self.0 = rest;
        Some(first)
    }

    fn word(&mut self, word: &str) -> bool {
        let rest = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        rest.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// Newer locales put a narrow space before AM and PM.
    fn spaces(&mut self) {
        while let [b' ', rest @ ..] | [0xC2, 0xA0, rest @ ..] | [0xE2, 0x80, 0xAF, rest @ ..] = self.0 {
            self.0 = rest;
        }
    }
}
