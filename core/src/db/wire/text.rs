//! Rows as text, for `COPY`, `LOAD DATA` and `INSERT`.

use std::io::Write;

use jiff::SignedDuration;
use jiff::civil::date;

use super::{Column, RowFormat, Values};

const MICROS_PER_DAY: i64 = 86_400_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::db) enum Text {
    /// PostgreSQL's lines of fields between tabs.
    Copy,
    /// MySQL's, with bytes in bare hex.
    LoadData,
    /// MySQL's `(…),(…)`, for a session in which a backslash escapes.
    Tuples,
}

impl RowFormat for Text {
    fn write_row(self, columns: &[Column<'_>], row: usize, out: &mut Vec<u8>) {
        let (null, separator, end) = match self {
            Self::Copy | Self::LoadData => ("\\N", b'\t', b'\n'),
            Self::Tuples => {
                out.extend_from_slice(if out.is_empty() { b"(" } else { b",(" });
                ("NULL", b',', b')')
            }
        };
        for column in columns {
            if column.is_null(row) {
                out.extend_from_slice(null.as_bytes());
            } else {
                self.write_value(&column.values, row, out);
            }
            out.push(separator);
        }
        out.pop();
        out.push(end);
    }
}

impl Text {
    fn write_value(self, values: &Values<'_>, row: usize, out: &mut Vec<u8>) {
        match *values {
            Values::Boolean(values) => out.push(b'0' + u8::from(values.value(row))),
            Values::TinyInt(values) => write_integer(values[row], out),
            Values::SmallInt(values) => write_integer(values[row], out),
            Values::Int(values) => write_integer(values[row], out),
            Values::BigInt(values) => write_integer(values[row], out),
            // Widened first: MySQL reads a double, and finds the largest float's shortest spelling out of range.
            Values::Real(values) => write_float(values[row].into(), out),
            Values::Double(values) => write_float(values[row], out),
            Values::Decimal { unscaled, scale } => write_decimal(unscaled[row], scale.into(), out),
            Values::Text(values) => self.quoted(out, |out| self.write_escaped(values.value(row), out)),
            Values::Date(days) => self.quoted(out, |out| write_date(days[row].into(), out)),
            Values::Time(micros) => self.quoted(out, |out| write_time(micros[row], out)),
            Values::Timestamp { micros, is_utc } => self.quoted(out, |out| {
                write_date(micros[row].div_euclid(MICROS_PER_DAY), out);
                out.push(b' ');
                write_time(micros[row].rem_euclid(MICROS_PER_DAY), out);
                if is_utc && self == Self::Copy {
                    out.push(b'Z');
                }
            }),
            Values::Uuid(values) => self.quoted(out, |out| write_uuid(values.value(row), out)),
            Values::Binary(values) => {
                out.extend_from_slice(match self {
                    Self::Copy => br"\\x",
                    Self::LoadData => b"",
                    Self::Tuples => b"X",
                });
                self.quoted(out, |out| write_hex(values.value(row), out));
            }
        }
    }

    fn quoted(self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let quote = (self == Self::Tuples).then_some(b'\'');
        out.extend(quote);
        write(out);
        out.extend(quote);
    }

    fn write_escaped(self, text: &str, out: &mut Vec<u8>) {
        let mut rest = text.as_bytes();
        while let Some(at) = rest.iter().position(|&byte| byte <= b'\r' || byte == b'\\' || byte == b'\'') {
            out.extend_from_slice(&rest[..at]);
            out.extend_from_slice(match rest[at] {
                b'\0' => br"\0",
                b'\t' => br"\t",
                b'\n' => br"\n",
                b'\r' => br"\r",
                b'\\' => br"\\",
                b'\'' if self == Self::Tuples => b"''",
                _ => &rest[at..=at],
            });
            rest = &rest[at + 1..];
        }
        out.extend_from_slice(rest);
    }
}

fn write_integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

fn write_float(value: f64, out: &mut Vec<u8>) {
    write!(out, "{value:e}").expect("a Vec takes any write");
}

fn write_decimal(unscaled: i128, scale: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend((unscaled < 0).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

fn write_date(days: i64, out: &mut Vec<u8>) {
    let day = date(1970, 1, 1).saturating_add(SignedDuration::from_hours(24 * days));
    write_digits::<4>(day.year().into(), out);
    for part in [day.month(), day.day()] {
        out.push(b'-');
        write_digits::<2>(part.into(), out);
    }
}

fn write_time(micros: i64, out: &mut Vec<u8>) {
    let (seconds, fraction) = (micros / 1_000_000, micros % 1_000_000);
    write_digits::<2>(seconds / 3600, out);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(b':');
        write_digits::<2>(part, out);
    }
    if fraction > 0 {
        out.push(b'.');
        write_digits::<6>(fraction, out);
    }
}

fn write_digits<const WIDTH: usize>(mut value: i64, out: &mut Vec<u8>) {
    let mut digits = [0; WIDTH];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
    out.extend_from_slice(&digits);
}

fn write_uuid(bytes: &[u8], out: &mut Vec<u8>) {
    let uuid = uuid::Uuid::from_slice(bytes).expect("a UUID column is 16 bytes wide");
    out.extend_from_slice(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).as_bytes());
}

fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend(bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|half| b"0123456789abcdef"[usize::from(half)]));
}
