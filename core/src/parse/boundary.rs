//! Where a chunk should begin. This is only a guess: a chunk counts if the one before it ends just there.

use memchr::memchr_iter;

use super::Dialect;

/// How far to look for a quote that tells inside from outside.
const SURVEY_BYTES: usize = 32 << 10;

/// The likely start of a row at or soon after `near`, or `near` itself in a row that runs on for long.
pub(crate) fn likely_row_start(dialect: &Dialect, text: &[u8], near: usize, reach: usize) -> usize {
    let text = &text[..text.len().min(near.saturating_add(reach))];
    let Some((_, next_line)) = dialect.line_end(text, near.min(text.len())) else { return near };
    let Some(quote) = dialect.quote.filter(|_| dialect.multiline) else { return next_line };
    let nearby = &text[..text.len().min(next_line + SURVEY_BYTES)];
    after_telling_quote(dialect, quote, nearby, next_line).unwrap_or(next_line)
}

/// A quote with a field's edge on one side and text on the other shows which side is quoted. From there on, parity
/// finds the end of the row.
fn after_telling_quote(dialect: &Dialect, quote: u8, text: &[u8], from: usize) -> Option<usize> {
    let is_edge = |byte: u8| {
        matches!(byte, b'\n' | b'\r')
            || dialect.delimiter.contains(&byte)
            || dialect.terminator.as_ref().is_some_and(|end| end.contains(&byte))
    };
    let is_text = |byte: u8| !is_edge(byte) && byte != quote && byte != b' ' && Some(byte) != dialect.escape;
    let mut quotes = memchr_iter(quote, &text[from..]).map(|at| from + at);
    let (mut at, mut inside) = quotes.by_ref().find_map(|at| {
        let (before, after) = (text[at - 1], *text.get(at + 1)?);
        (is_edge(before) && is_text(after) || is_text(before) && is_edge(after)).then_some((at, is_edge(before)))
    })?;
    loop {
        let next_quote = quotes.find(|&at| Some(text[at - 1]) != dialect.escape);
        if !inside && let Some((_, next)) = dialect.line_end(&text[..next_quote.unwrap_or(text.len())], at) {
            return Some(next);
        }
        (at, inside) = (next_quote?, !inside);
    }
}
