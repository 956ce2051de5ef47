//! One cell as text.

use std::io::{self, Write};

use calamine::{Data, DataRef, ExcelDateTime};
use jiff::SignedDuration;

use crate::source::push_quoted;

/// The serial number that follows 31 December 9999.
const END_OF_DATES: f64 = 2_958_466.0;
const DAY_MILLIS: f64 = 86_400_000.0;

pub(super) fn push_cell(row: &mut Vec<u8>, cell: &DataRef) -> io::Result<()> {
    match cell {
        DataRef::Empty => {}
        DataRef::String(text) => push_text(row, text),
        DataRef::SharedString(text) => push_text(row, text),
        DataRef::Bool(value) => row.extend_from_slice(if *value { b"TRUE" } else { b"FALSE" }),
        DataRef::Int(number) => row.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
        DataRef::Float(number) => push_number(row, *number)?,
        DataRef::DateTime(serial) => push_serial(row, serial)?,
        DataRef::DateTimeIso(text) => push_bare(row, &text.trim_end_matches("T00:00:00").replacen('T', " ", 1)),
        DataRef::DurationIso(text) => match text.parse::<SignedDuration>() {
            Ok(duration) => push_clock(row, duration)?,
            Err(_) => push_text(row, text),
        },
        DataRef::Error(error) => push_bare(row, &format!("#{}", error.to_string().trim_start_matches('#'))),
    }
    Ok(())
}

pub(super) fn borrow(cell: &Data) -> DataRef<'_> {
    match cell {
        Data::Empty => DataRef::Empty,
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
    }
}

/// Spaces alone stay bare, so that a row of them is blank.
fn push_text(row: &mut Vec<u8>, text: &str) {
    if text.bytes().all(|byte| byte == b' ') {
        row.extend_from_slice(text.as_bytes());
    } else {
        push_quoted(row, text.as_bytes(), b'"');
    }
}

/// For text of the workbook's that should hold none of the marks of a row.
fn push_bare(row: &mut Vec<u8>, text: &str) {
    row.extend(text.bytes().map(|byte| if matches!(byte, b',' | b'"' | b'\r' | b'\n') { b'?' } else { byte }));
}

/// In the fewest digits that give the same number back.
fn push_number(row: &mut Vec<u8>, number: f64) -> io::Result<()> {
    if number.abs() < 1e15 && number as i64 as f64 == number {
        row.write_all(itoa::Buffer::new().format(number as i64).as_bytes())
    } else if (1e-9..1e21).contains(&number.abs()) {
        write!(row, "{number}")
    } else {
        write!(row, "{number:e}")
    }
}

fn push_serial(row: &mut Vec<u8>, serial: &ExcelDateTime) -> io::Result<()> {
    let days = serial.as_f64();
    if serial.is_duration() && days.abs() < END_OF_DATES || (0.0..1.0).contains(&days) {
        return push_clock(row, SignedDuration::from_millis((days * DAY_MILLIS).round() as i64));
    }
    if !(1.0..END_OF_DATES).contains(&days) {
        // As a spreadsheet shows it.
        return row.write_all(b"########");
    }
    let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
    write!(row, "{year:04}-{month:02}-{day:02}")?;
    let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
    let time = SignedDuration::from_millis(seconds * 1000 + i64::from(milli));
    if time.is_zero() {
        return Ok(());
    }
    row.push(b' ');
    push_clock(row, time)
}

/// A time of day, or a duration, whose hours may be many.
fn push_clock(row: &mut Vec<u8>, time: SignedDuration) -> io::Result<()> {
    let (sign, time) = (if time.is_negative() { "-" } else { "" }, time.unsigned_abs());
    let seconds = time.as_secs();
    write!(row, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match time.subsec_nanos() {
        0 => Ok(()),
        nanos => write!(row, ".{}", format!("{nanos:09}").trim_end_matches('0')),
    }
}
