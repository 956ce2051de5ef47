//! Dates and times under a stated `format`.

use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::Problem;
use super::calendar::{DAY, DAYS, Moment, days_since_1970, micros_since_midnight};
use super::moment::read_offset;

/// Reads by a strftime pattern, and refuses what the library would quietly make fit.
pub(super) fn read_formatted(format: &str, text: &[u8], needs_date: bool) -> Result<Moment, Problem> {
    let mut parsed = parse(format, text).ok_or(Problem::Unreadable)?;
    let holds = |part: String| memchr::memmem::find(text, part.as_bytes()).is_some();
    // It takes `13000`, which has lost a zero, for 13:00:00 under %H%M%S.
    if !packed_runs(format).all(|run| parsed.to_string(run).is_ok_and(holds)) {
        return Err(Problem::Unreadable);
    }
    if parsed.month().is_some() && parsed.day().is_none() && parsed.day_of_year().is_none() {
        parsed.set_day(Some(1)).map_err(|_| Problem::NoSuchDate)?;
    }
    let (date, time, offset) = match parsed.timestamp() {
        Some(instant) => {
            let utc = Offset::UTC.to_datetime(instant);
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

/// A last `%z` or `%:z` takes an offset in any spelling, as it does in Python and C.
fn parse(format: &str, text: &[u8]) -> Option<BrokenDownTime> {
    let Some(local) = format.strip_suffix("%z").or_else(|| format.strip_suffix("%:z")) else {
        return BrokenDownTime::parse(format, text).ok();
    };
    let (mut parsed, length) = BrokenDownTime::parse_prefix(local, text).ok()?;
    parsed.set_offset(Some(Offset::from_seconds(read_offset(&text[length..])?).ok()?));
    Some(parsed)
}

/// The parts of a format in which numbers follow one another with no mark between them.
fn packed_runs(format: &str) -> impl Iterator<Item = &str> {
    let is_number = |directive: &&[u8]| directive[0] == b'%' && b"YymdjHIMS".contains(&directive[1]);
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += format.as_bytes()[at..].iter().position(|&byte| byte == b'%')?;
            let (start, numbers) = (at, format.as_bytes()[at..].chunks_exact(2).take_while(is_number).count());
            at = format.len().min(at + 2 * numbers.max(1));
            if numbers > 1 {
                return Some(&format[start..at]);
            }
        }
    })
}

/// Reads a serial number of the 1900 system. Spreadsheets keep milliseconds, so the time is rounded to those.
pub(super) fn read_serial(text: &[u8], needs_date: bool) -> Result<Moment, Problem> {
    const DAY_ZERO: i64 = -25_569;
    /// 29 February 1900, which only spreadsheets have.
    const FALSE_LEAP_DAY: i64 = 60;
    // `45,322` is a day of 2024 with a thousands mark, or a moment of 1900.
    if let [b'1'..=b'9', b',', _, _, _] | [b'1'..=b'9', _, b',', _, _, _] = text {
        return Err(Problem::Unreadable);
    }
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
