//! Dates and times under a stated `format`.

use jiff::fmt::strtime::BrokenDownTime;

use super::Problem;
use super::calendar::{DAY, DAYS, Moment, days_since_1970, micros_since_midnight};

/// Reads by a strftime pattern, and refuses what the library would quietly make fit.
pub(super) fn read_formatted(format: &str, text: &[u8], needs_date: bool) -> Result<Moment, Problem> {
    let parsed = BrokenDownTime::parse(format, text).map_err(|_| Problem::Unreadable)?;
    let holds = |part: String| memchr::memmem::find(text, part.as_bytes()).is_some();
    let (date, time, offset) = match parsed.timestamp() {
        Some(instant) => {
            let utc = jiff::tz::Offset::UTC.to_datetime(instant);
            (Some(utc.date()), utc.time(), Some(0))
        }
        None => {
            let date = needs_date.then(|| parsed.to_date()).transpose().map_err(|_| Problem::NoSuchDate)?;
            let time = parsed.hour().map(|_| parsed.to_time()).transpose().map_err(|_| Problem::Unreadable)?;
            (date, time.unwrap_or_default(), parsed.offset().map(|offset| offset.seconds()))
        }
    };
    // It takes `24` for the year 24 under %Y.
    if date.is_some_and(|date| date.year() < 1000 && !holds(format!("{:04}", date.year()))) {
        return Err(Problem::TwoDigitYear);
    }
    // It takes a leap second for the second before.
    let holds_second = |second| [":", ".", ""].iter().any(|mark| holds(format!("{:02}{mark}{second}", time.minute())));
    if parsed.second() == Some(59)
        && memchr::memmem::find(text, b"60").is_some()
        && holds_second(60)
        && !holds_second(59)
    {
        return Err(Problem::Unreadable);
    }
    let days = date.map(|date| days_since_1970(date.year().max(0) as u32, date.month() as u32, date.day() as u32));
    let micros = micros_since_midnight(time.hour() as u32, time.minute() as u32, time.second() as u32);
    Ok(Moment {
        days: days.unwrap_or(Some(0)).ok_or(Problem::OutOfRange)?,
        micros: micros.ok_or(Problem::Unreadable)? + i64::from(time.subsec_nanosecond() / 1000),
        is_finer: time.nanosecond() != 0,
        offset,
    })
}

/// Reads a serial number of the 1900 system. Spreadsheets keep milliseconds, so the time is rounded to those.
pub(super) fn read_serial(text: &[u8], needs_date: bool) -> Result<Moment, Problem> {
    const DAY_ZERO: i64 = -25_569;
    /// 29 February 1900, which only spreadsheets have.
    const FALSE_LEAP_DAY: i64 = 60;
    let plain: Vec<u8> = text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
    let serial =
        fast_float2::parse::<f64, _>(plain).ok().filter(|serial| serial.is_finite()).ok_or(Problem::Unreadable)?;
    let micros = ((serial * (DAY / 1000) as f64).round() as i64).saturating_mul(1000);
    let days = match (micros.div_euclid(DAY), needs_date) {
        (0, false) => 0,
        (_, false) => return Err(Problem::Unreadable),
        (..=0 | FALSE_LEAP_DAY, true) => return Err(Problem::NoSuchDate),
        (days, true) => DAY_ZERO + days + i64::from(days < FALSE_LEAP_DAY),
    };
    let days = i32::try_from(days).ok().filter(|days| DAYS.contains(days)).ok_or(Problem::OutOfRange)?;
    Ok(Moment { days, micros: micros % DAY, ..Moment::default() })
}
