//! The reference parser: one row, a byte at a time. Every faster path must agree with it.

use std::borrow::Cow;
use std::ops::Range;

use super::{Dialect, Flaw};
use crate::spec::MAX_COLUMNS;

/// A field's place in the text, without its quotes.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub range: Range<usize>,
    pub quoted: bool,
    /// Whether it holds a doubled quote or an escape.
    pub escaped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parsed {
    /// A row that ends at `end`; the next begins at `next`.
    Row { end: usize, next: usize, is_multiline: bool },
    /// A line whose quoting is wrong at `at`.
    Broken { flaw: Flaw, at: usize, end: usize, next: usize },
    /// More text is needed. If it ran out inside quotes, `quoted_at` is where to go on looking for their end.
    Cut { quoted_at: Option<usize> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QuoteEnd {
    /// The field's text ends at `quote`, and a delimiter or the row's end stands at `next`.
    Closed { quote: usize, next: usize },
    /// Other text follows the quote at this place.
    Followed(usize),
    /// No closing quote comes before this place, and none may come after.
    Never(usize),
    /// The text ran out here.
    Cut(usize),
}

const ENDS_BARE: u8 = 1;
const ENDS_QUOTED: u8 = 2;

pub(crate) struct PlainParser<'a> {
    dialect: &'a Dialect,
    /// For each byte, the kinds of field in which it needs a closer look.
    stops: [u8; 256],
    /// The last row's fields. Past the limit on columns, one more stands for all the rest.
    pub fields: Vec<Field>,
    /// A quote that is open at a line end before this place is known never to close well. Without that knowledge,
    /// each line of a broken file could send the parser to the file's end.
    pub doomed_until: usize,
    saw_escape: bool,
    saw_terminator: bool,
}

impl<'a> PlainParser<'a> {
    pub fn new(dialect: &'a Dialect) -> Self {
        let mut stops = [0; 256];
        let terminators = dialect.terminator.as_ref().map_or(&b"\r\n"[..], |terminator| &terminator[..1]);
        for &byte in terminators.iter().chain(&dialect.escape) {
            stops[usize::from(byte)] = ENDS_BARE | ENDS_QUOTED;
        }
        for (byte, kind) in [(dialect.delimiter.first(), ENDS_BARE), (dialect.quote.as_ref(), ENDS_QUOTED)] {
            if let Some(&byte) = byte {
                stops[usize::from(byte)] |= kind;
            }
        }
        Self { dialect, stops, fields: Vec::new(), doomed_until: 0, saw_escape: false, saw_terminator: false }
    }

    /// Parses the row at `start`. `text` is final if nothing follows it.
    pub fn row(&mut self, text: &[u8], start: usize, is_final: bool) -> Parsed {
        self.fields.clear();
        self.saw_terminator = false;
        let mut at = start;
        loop {
            self.saw_escape = false;
            let trims = self.dialect.trim || self.dialect.trimmed_fields.binary_search(&self.fields.len()).is_ok();
            let opening = if trims { self.skip_spaces(text, at) } else { at };
            let quoted = self.dialect.quote.is_some() && text.get(opening) == self.dialect.quote.as_ref();
            let range;
            (range, at) = if quoted {
                match self.quote_end(text, opening + 1, is_final) {
                    QuoteEnd::Closed { quote, next } => (opening + 1..quote, next),
                    QuoteEnd::Cut(at) => return Parsed::Cut { quoted_at: Some(at) },
                    QuoteEnd::Followed(quote) if !self.saw_terminator => {
                        return self.broken(text, start, Flaw::TextAfterQuote, quote, is_final);
                    }
                    QuoteEnd::Followed(reached) | QuoteEnd::Never(reached) => {
                        self.doomed_until = self.doomed_until.max(reached);
                        return self.broken(text, start, Flaw::UnclosedQuote, opening, is_final);
                    }
                }
            } else {
                let end = self.bare_end(text, at);
                (at..end, end)
            };
            if self.fields.len() <= MAX_COLUMNS {
                self.fields.push(Field { range, quoted, escaped: self.saw_escape });
            }
            if let Some(length) = self.dialect.terminator_at(&text[at..]).or((at == text.len()).then_some(0)) {
                return if is_final || at + length < text.len() {
                    Parsed::Row { end: at, next: at + length, is_multiline: self.saw_terminator }
                } else {
                    Parsed::Cut { quoted_at: None }
                };
            }
            // Only text that changes underfoot has no delimiter here.
            at += self.dialect.delimiter_at(&text[at..]).unwrap_or(1);
        }
    }

    /// Looks for the end of a quoted field, from a place inside it.
    pub fn quote_end(&mut self, text: &[u8], mut at: usize, is_final: bool) -> QuoteEnd {
        let dialect = self.dialect;
        // So close to a cut, a mark may be only half there.
        let longest_mark = dialect.delimiter.len().max(dialect.terminator.as_ref().map_or(2, Vec::len));
        let is_near_cut = |at: usize| !is_final && at + longest_mark + 1 >= text.len();
        loop {
            at = self.next_stop(text, at, ENDS_QUOTED);
            if is_near_cut(at) {
                return QuoteEnd::Cut(at);
            }
            let Some(&byte) = text.get(at) else { return QuoteEnd::Never(at) };
            if Some(byte) == dialect.quote {
                if text.get(at + 1) == Some(&byte) {
                    self.saw_escape = true;
                    at += 2;
                    continue;
                }
                let next = self.skip_spaces(text, at + 1);
                return match next {
                    _ if self.ends_field(&text[next..]) && (is_final || next < text.len()) => {
                        QuoteEnd::Closed { quote: at, next }
                    }
                    _ if is_near_cut(next) => QuoteEnd::Cut(at),
                    _ => QuoteEnd::Followed(at),
                };
            }
            if dialect.terminator_at(&text[at..]).is_some() {
                if !dialect.multiline || at < self.doomed_until {
                    return QuoteEnd::Never(at);
                }
                self.saw_terminator = true;
            }
            at += self.step(&text[at..]);
        }
    }

    /// A field's text as the file meant it.
    pub fn value<'t>(&self, text: &'t [u8], field: &Field) -> Cow<'t, [u8]> {
        let mut rest = &text[field.range.clone()];
        if !field.escaped {
            return Cow::Borrowed(rest);
        }
        let mut value = Vec::with_capacity(rest.len());
        while let Some(&byte) = rest.first() {
            let doubled = field.quoted && Some(byte) == self.dialect.quote && rest.len() > 1;
            let literal = self.escaped_length(rest).or(doubled.then_some(1)).map_or(0..1, |length| 1..1 + length);
            value.extend_from_slice(&rest[literal.clone()]);
            rest = &rest[literal.end..];
        }
        Cow::Owned(value)
    }

    fn bare_end(&mut self, text: &[u8], mut at: usize) -> usize {
        loop {
            at = self.next_stop(text, at, ENDS_BARE);
            if self.ends_field(&text[at..]) {
                return at;
            }
            at += self.step(&text[at..]);
        }
    }

    /// Passes one byte, or an escape and what it makes literal.
    fn step(&mut self, text: &[u8]) -> usize {
        let Some(length) = self.escaped_length(text) else { return 1 };
        self.saw_escape = true;
        1 + length
    }

    /// The length of what the escape at the start of `text` makes literal.
    fn escaped_length(&self, text: &[u8]) -> Option<usize> {
        let dialect = self.dialect;
        let (&first, rest) = text.split_first()?;
        if Some(first) != dialect.escape {
            return None;
        }
        let next = Some(*rest.first()?);
        let delimiter = || dialect.delimiter_at(rest).map(|_| dialect.delimiter.len());
        (next == dialect.quote || next == dialect.escape)
            .then_some(1)
            .or_else(delimiter)
            .or_else(|| dialect.terminator_at(rest))
    }

    #[inline]
    fn next_stop(&self, text: &[u8], at: usize, kind: u8) -> usize {
        let found = text[at..].iter().position(|&byte| self.stops[usize::from(byte)] & kind != 0);
        found.map_or(text.len(), |offset| at + offset)
    }

    #[inline]
    fn ends_field(&self, text: &[u8]) -> bool {
        text.is_empty() || self.dialect.delimiter_at(text).is_some() || self.dialect.terminator_at(text).is_some()
    }

    fn skip_spaces(&self, text: &[u8], mut at: usize) -> usize {
        while text.get(at) == Some(&b' ') && !self.ends_field(&text[at..]) {
            at += 1;
        }
        at
    }

    /// Only the row's first line is lost, so that one broken row does not take its neighbours.
    fn broken(&self, text: &[u8], start: usize, flaw: Flaw, at: usize, is_final: bool) -> Parsed {
        match self.dialect.whole_line(text, start, is_final) {
            Some((end, next)) => Parsed::Broken { flaw, at: at.min(end), end, next },
            None => Parsed::Cut { quoted_at: None },
        }
    }
}
