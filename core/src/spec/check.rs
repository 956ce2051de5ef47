//! Keys that make no sense alone or together.

use std::collections::HashSet;

use jiff::fmt::strtime;
use regex::Regex;

use super::{Column, ColumnType, FileSpec, Format, MAX_COLUMNS, MAX_ROW_BYTES, Sheet, Spec};
use crate::Result;

/// A key within its section, and what is wrong with it.
type Checked = Result<(), (&'static str, String)>;

fn refuse(is_wrong: bool, key: &'static str, reason: impl ToString) -> Checked {
    if is_wrong { Err((key, reason.to_string())) } else { Ok(()) }
}

impl Spec {
    pub(super) fn check(&self) -> Result<()> {
        check_top_level(self).map_err(|(key, reason)| self.error_at(key, &reason))?;
        check_file(&self.file).map_err(|(key, reason)| self.error_at(&format!("file.{key}"), &reason))?;
        let mut names = HashSet::new();
        for (index, column) in self.columns.iter().enumerate() {
            refuse(!names.insert(column.name.to_lowercase()), "name", "an earlier column has the same name")
                .and_then(|()| check_column(column, &self.file))
                .map_err(|(key, reason)| self.error_at(&format!("columns.{index}.{key}"), &reason))?;
        }
        Ok(())
    }
}

fn check_top_level(spec: &Spec) -> Checked {
    refuse(spec.columns.len() > MAX_COLUMNS, "columns", "more than 16,384 columns, which is the limit")?;
    let reads_nothing = spec.columns.iter().all(|column| column.value.is_some());
    refuse(reads_nothing, "columns", "expected at least one column that is read from the file")?;
    refuse(spec.batch_rows == Some(0), "batch_rows", "expected 1 or more")?;
    refuse(spec.min_rows.zip(spec.max_rows).is_some_and(|(min, max)| min > max), "min_rows", "is above `max_rows`")
}

fn check_file(file: &FileSpec) -> Checked {
    let (delimiter, terminator) = (file.delimiter.as_deref(), file.row_terminator.as_deref());
    refuse(delimiter == Some(""), "delimiter", "cannot be empty; leave it out to have it found")?;
    refuse(terminator == Some(""), "row_terminator", "cannot be empty; leave it out for LF, CRLF and CR")?;
    refuse(file.comment.as_deref() == Some(""), "comment", "cannot be empty: every line would be a comment")?;

    let ends_row = |text: &str| terminator.map_or(text.contains(['\n', '\r']), |terminator| text.contains(terminator));
    refuse(delimiter.is_some_and(ends_row), "delimiter", "clashes with what ends a row; see `row_terminator`")?;
    let quote = Some(file.quote.as_deref().unwrap_or("\"")).filter(|quote| !quote.is_empty());
    for (key, mark) in [("quote", quote), ("escape", file.escape.as_deref())] {
        let Some(mark) = mark else { continue };
        refuse(
            mark.len() != 1 || mark == "\n" || mark == "\r",
            key,
            "expected one ASCII character, and no line break",
        )?;
        for (other, text) in [("delimiter", delimiter), ("row_terminator", terminator)] {
            let reason = format_args!("holds the {key} character; choose another, or set {key} = \"\"");
            refuse(text.is_some_and(|text| text.contains(mark)), other, reason)?;
        }
    }

    let is_text = matches!(file.format, Some(Format::Delimited | Format::FixedWidth));
    refuse(is_text && file.sheet.is_some(), "sheet", "applies only to a workbook; see `format`")?;
    refuse(file.sheet == Some(Sheet::Number(0)), "sheet", "sheets are numbered from 1")?;
    let is_fixed = file.format == Some(Format::FixedWidth);
    refuse(is_fixed && delimiter.is_some(), "delimiter", "does not apply to a fixed-width file")?;
    check_regex("trailer", file.trailer.as_deref())?;
    check_marks(file.decimal.as_deref(), file.thousands.as_deref())
}

fn check_column(column: &Column, file: &FileSpec) -> Checked {
    refuse(column.name.trim().is_empty(), "name", "cannot be empty")?;
    refuse(column.name.contains('\0'), "name", "cannot hold a NUL character")?;
    check_keys_fit_type(column)?;
    check_position(column, file.format == Some(Format::FixedWidth))?;
    if column.value.is_some() {
        let for_reading = [("source", column.source.is_some()), ("start", column.start.is_some())];
        for (key, is_stated) in for_reading {
            refuse(is_stated, key, "does not go with `value`, which is not read from the file")?;
        }
    }
    if let Some(format) = column.format.as_deref().filter(|&format| format != "excel") {
        check_format(format, column.kind)?;
    }
    if let Some(zone) = &column.timezone {
        let reason = format_args!("unknown zone `{zone}`; expected an IANA name such as Europe/Berlin or UTC");
        refuse(jiff::tz::TimeZone::get(zone).is_err(), "timezone", reason)?;
    }
    refuse(column.values.as_ref().is_some_and(Vec::is_empty), "values", "cannot be empty: no value would be valid")?;
    check_regex("pattern", column.pattern.as_deref())?;
    check_marks(
        column.decimal.as_deref().or(file.decimal.as_deref()),
        column.thousands.as_deref().or(file.thousands.as_deref()),
    )
}

/// A pattern must read back what it writes, and tell all that the type needs.
fn check_format(format: &str, kind: ColumnType) -> Checked {
    refuse(!format.contains('%'), "format", "expected a strftime pattern such as %m/%d/%Y, or excel")?;
    let names_zone = ["%Z", "%Q", "%:Q"].iter().any(|directive| format.contains(directive));
    refuse(names_zone, "format", "a zone's name cannot be read; write it out and state `timezone`, or use %z")?;
    let afternoon = strtime::parse("%F %T%.f%z", "2024-11-22 13:44:55.123456+0000");
    let written = afternoon.and_then(|afternoon| afternoon.to_string(format));
    let Ok(read) = written.and_then(|written| strtime::parse(format, written)) else {
        return refuse(
            true,
            "format",
            "has a directive that cannot be read; use %Y %y %m %b %B %d %H %I %M %S %f %p %z",
        );
    };
    let has = |directives: [&str; 4]| directives.iter().any(|directive| format.contains(directive));
    let mixes_clocks = has(["%H", "%-H", "%T", "%R"]) && has(["%p", "%P", "%#p", "%^p"]);
    let loses_afternoon = read.hour().is_some_and(|hour| hour != 13);
    refuse(mixes_clocks || loses_afternoon, "format", "the hour is %I with %p, and %H without")?;
    let is_whole = match kind {
        _ if read.timestamp().is_some() => true,
        ColumnType::Time => read.hour().is_some(),
        _ => read.to_date().is_ok() || read.year().is_some() && read.month().is_some(),
    };
    let needed = if kind == ColumnType::Time { "the hour" } else { "the year and the month (%m, not %M)" };
    refuse(!is_whole, "format", format_args!("a {kind} needs {needed}"))
}

fn check_keys_fit_type(column: &Column) -> Checked {
    let kind = column.kind;
    let numbers = (kind.is_number(), "numbers");
    let ordered = (kind.is_number() || kind.is_temporal(), "numbers, dates and times");
    let keys = [
        ("format", column.format.is_some(), (kind.is_temporal(), "dates and times")),
        ("timezone", column.timezone.is_some(), (kind == ColumnType::TimestampTz, "timestamptz")),
        ("round", column.round, ordered),
        ("min", column.min.is_some(), ordered),
        ("max", column.max.is_some(), ordered),
        ("pattern", column.pattern.is_some(), (kind.is_text(), "text")),
        ("decimal", column.decimal.is_some(), numbers),
        ("thousands", column.thousands.is_some(), numbers),
    ];
    keys.into_iter().try_for_each(|(key, is_stated, (fits, types))| {
        refuse(is_stated && !fits, key, format_args!("applies only to {types}, and the column's type is {kind}"))
    })
}

fn check_position(column: &Column, is_fixed_width: bool) -> Checked {
    match (column.start, column.end) {
        (Some(start), Some(end)) => {
            refuse(!is_fixed_width, "start", "needs format = \"fixed_width\" under [file]")?;
            refuse(start == 0, "start", "positions count from 1")?;
            refuse(end < start, "end", "is before `start`")?;
            refuse(end > MAX_ROW_BYTES, "end", "is past 64 MiB, the limit for a row")
        }
        (Some(_), None) => refuse(true, "start", "needs `end` too"),
        (None, Some(_)) => refuse(true, "end", "needs `start` too"),
        (None, None) => {
            refuse(is_fixed_width && column.value.is_none(), "start", "a fixed-width column needs `start` and `end`")
        }
    }
}

fn check_marks(decimal: Option<&str>, thousands: Option<&str>) -> Checked {
    refuse(!matches!(decimal, None | Some("." | ",")), "decimal", "expected \".\" or \",\"")?;
    let Some(thousands) = thousands else { return Ok(()) };
    let in_numbers = |c: char| c.is_alphanumeric() || "+-()".contains(c);
    let is_unfit = thousands.chars().count() > 1 || thousands.contains(in_numbers);
    refuse(is_unfit, "thousands", "expected one mark such as \",\", \".\", \" \" or \"'\", or \"\" for none")?;
    refuse(decimal == Some(thousands), "thousands", "is the same as the decimal mark; state both, differently")
}

fn check_regex(key: &'static str, pattern: Option<&str>) -> Checked {
    let Some(Err(error)) = pattern.map(Regex::new) else { return Ok(()) };
    // The library draws the pattern above its last line, which names the cause.
    let error = error.to_string();
    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
    refuse(true, key, format_args!("not a valid regex: {cause}"))
}
