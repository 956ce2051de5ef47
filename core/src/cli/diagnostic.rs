//! Faults shown as a compiler shows them. What comes from a file is escaped, so that it cannot steer the terminal.

use console::{measure_text_width, style};

use crate::printable::is_unprintable;
use crate::{Error, Excerpt, RowError};

/// Characters shown on each side of the marked part, and of that part.
const WINDOW: usize = 48;

pub(super) fn escape(text: &str) -> String {
    text.chars().map(|c| if is_unprintable(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// JSON has ASCII's control characters escaped already, and can hold the others only in its strings.
pub(super) fn escape_json(json: &str) -> String {
    let escaped = |c: char| if c > '~' && is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(escaped).collect()
}

/// The start of a long text.
pub(super) fn shorten(text: &str) -> String {
    text.char_indices().nth(WINDOW).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub(super) fn failure(error: &Error) -> String {
    let mut lines = vec![headline("error", error.message())];
    lines.extend(error.location().map(|location| quote(location.line, &location.excerpt)));
    lines.extend(error.detail().into_iter().flat_map(str::lines).map(|line| format!("  = {}", escape(line))));
    lines.join("\n")
}

pub(super) fn in_full(fault: &RowError) -> String {
    let (expected, help) = fault.reason.split_once("; ").map_or((&*fault.reason, None), |(a, b)| (a, Some(b)));
    let line = fault.line.unwrap_or_default();
    let margin = " ".repeat(line.to_string().len());
    let mut lines = vec![headline("invalid row", &format!("{}{expected}", column_prefix(fault)))];
    lines.push(format!("{margin}--> {}:{line}", escape(&fault.file)));
    match (&fault.excerpt, &fault.value) {
        (Some(excerpt), _) => lines.push(quote(line, excerpt)),
        (None, Some(value)) => lines.push(quote(line, &Excerpt { text: value.clone(), marked: 0..value.len() })),
        (None, None) => {}
    }
    lines.extend(help.map(|help| format!("{margin} = help: {}", escape(help))));
    lines.join("\n") + "\n"
}

pub(super) fn in_brief(fault: &RowError) -> String {
    let found = fault.value.as_ref().map(|value| format!(" (found \"{}\")", shorten(value))).unwrap_or_default();
    let line = fault.line.unwrap_or_default();
    escape(&format!("{}:{line}: {}{}{found}", fault.file, column_prefix(fault), fault.reason))
}

fn column_prefix(fault: &RowError) -> String {
    fault.column.as_ref().map(|column| format!("{column}: ")).unwrap_or_default()
}

fn headline(label: &str, message: &str) -> String {
    format!("{}: {}", style(label).for_stderr().red().bold(), style(escape(message)).for_stderr().bold())
}

/// The line, or a window on a long one, with carets under the marked part.
fn quote(line: u64, Excerpt { text, marked }: &Excerpt) -> String {
    let (before, rest) = text.split_at(text.floor_char_boundary(marked.start));
    let (inside, after) = rest.split_at(rest.ceil_char_boundary(marked.len()));
    let before = match before.char_indices().nth_back(WINDOW) {
        Some((cut, skipped)) => format!("…{}", &before[cut + skipped.len_utf8()..]),
        None => before.into(),
    };
    let (before, inside, after) = (escape(&before), escape(&shorten(inside)), escape(&shorten(after)));
    let margin = " ".repeat(line.to_string().len());
    let indent = " ".repeat(measure_text_width(&before));
    let carets = style("^".repeat(measure_text_width(&inside).max(1))).for_stderr().red().bold();
    format!("{margin} |\n{line} | {before}{inside}{after}\n{margin} | {indent}{carets}")
}
