//! Rows as text, for `COPY`, `LOAD DATA` and `INSERT`.

use std::io::Write;

use super::{Column, RowFormat, Values};
use crate::rules::plain_text::*;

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
            Values::TinyInt(values) => write_integer(out, values[row]),
            Values::SmallInt(values) => write_integer(out, values[row]),
            Values::Int(values) => write_integer(out, values[row]),
            Values::BigInt(values) => write_integer(out, values[row]),
            // Widened first: MySQL reads a double, and finds the largest float's shortest spelling out of range.
            Values::Real(values) => write_float(values[row].into(), out),
            Values::Double(values) => write_float(values[row], out),
            Values::Decimal { unscaled, scale } => write_decimal(out, unscaled[row], scale),
            Values::Text(values) => self.quoted(out, |out| self.write_escaped(values.value(row), out)),
            Values::Date(days) => self.quoted(out, |out| write_date(out, days[row])),
            Values::Time(micros) => self.quoted(out, |out| write_time(out, micros[row])),
            Values::Timestamp { micros, is_utc } => self.quoted(out, |out| {
                write_timestamp(out, micros[row]);
                if is_utc && self == Self::Copy {
                    out.push(b'Z');
                }
            }),
            Values::Uuid(values) => self.quoted(out, |out| write_uuid(out, values.value(row))),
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

fn write_float(value: f64, out: &mut Vec<u8>) {
    write!(out, "{value:e}").expect("a Vec takes any write");
}

fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend(bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|half| b"0123456789abcdef"[usize::from(half)]));
}
