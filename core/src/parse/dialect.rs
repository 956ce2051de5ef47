//! The marks that give a delimited file its structure.

use memchr::{memchr2, memchr2_iter, memmem, memrchr2};

use crate::spec::FileSpec;

#[derive(Clone, Debug)]
pub(crate) struct Dialect {
    /// Empty where a row is not delimited.
    pub delimiter: Vec<u8>,
    /// Whether a space after the delimiter belongs to it.
    pub spaced: bool,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    /// `None`: LF, CRLF and CR all end a row.
    pub terminator: Option<Vec<u8>>,
    pub multiline: bool,
    /// Whether a quote opens after spaces too.
    pub trim: bool,
    /// The fields in which it does so without `trim`, rising.
    pub trimmed_fields: Vec<usize>,
    pub comment: Option<Vec<u8>>,
}

impl Dialect {
    pub fn new(file: &FileSpec, delimiter: &str) -> Self {
        let bytes = |text: &Option<String>| text.clone().filter(|text| !text.is_empty()).map(String::into_bytes);
        let quote = file.quote.as_deref().unwrap_or("\"").bytes().next();
        Self {
            delimiter: delimiter.into(),
            spaced: false,
            quote,
            escape: bytes(&file.escape).map(|escape| escape[0]).filter(|&escape| Some(escape) != quote),
            terminator: bytes(&file.row_terminator),
            multiline: file.multiline.unwrap_or(true),
            trim: file.trim.unwrap_or(false),
            trimmed_fields: Vec::new(),
            comment: bytes(&file.comment),
        }
    }

    /// The length of the delimiter that `text` begins with.
    #[inline]
    pub fn delimiter_at(&self, text: &[u8]) -> Option<usize> {
        let length = self.delimiter.len();
        (length > 0 && begins_with(text, &self.delimiter))
            .then(|| length + usize::from(self.spaced && text.get(length) == Some(&b' ')))
    }

    /// The length of the row terminator that `text` begins with.
    #[inline]
    pub fn terminator_at(&self, text: &[u8]) -> Option<usize> {
        match (&self.terminator, text) {
            (Some(terminator), _) => begins_with(text, terminator).then_some(terminator.len()),
            (None, [b'\r', b'\n', ..]) => Some(2),
            (None, [b'\r' | b'\n', ..]) => Some(1),
            (None, _) => None,
        }
    }

    /// Where the line at `start` ends, and where the next begins. Quotes mean nothing here.
    pub fn line_end(&self, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let end = start
            + match &self.terminator {
                Some(terminator) => memmem::find(&text[start..], terminator)?,
                None => memchr2(b'\n', b'\r', &text[start..])?,
            };
        Some((end, end + self.terminator_at(&text[end..])?))
    }

    /// As `line_end`, for a line that is known to be all there. `text` is final if nothing follows it.
    pub fn whole_line(&self, text: &[u8], start: usize, is_final: bool) -> Option<(usize, usize)> {
        let (end, next) = self.line_end(text, start).unwrap_or((text.len(), text.len()));
        (is_final || next < text.len()).then_some((end, next))
    }

    /// Where the last line of `text` begins, taking it to have no terminator.
    pub fn last_line_start(&self, text: &[u8]) -> usize {
        match &self.terminator {
            Some(terminator) => memmem::rfind(text, terminator).map_or(0, |end| end + terminator.len()),
            None => memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1),
        }
    }

    pub fn without_terminator<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        match (&self.terminator, text) {
            (Some(terminator), _) => text.strip_suffix(terminator.as_slice()).unwrap_or(text),
            (None, [line @ .., b'\r', b'\n'] | [line @ .., b'\r' | b'\n'] | line) => line,
        }
    }

    /// Whether the row that `text` begins with is nothing but spaces and delimiters.
    pub fn is_blank(&self, mut text: &[u8]) -> bool {
        while !text.is_empty() && self.terminator_at(text).is_none() {
            let Some(length) = self.delimiter_at(text).or_else(|| text[0].is_ascii_whitespace().then_some(1)) else {
                return false;
            };
            text = &text[length..];
        }
        true
    }

    pub fn is_comment(&self, text: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|prefix| begins_with(text, prefix))
    }
}

/// For marks of a byte or two, where a call to `memcmp` would be most of the work.
#[inline]
fn begins_with(text: &[u8], mark: &[u8]) -> bool {
    text.len() >= mark.len() && mark.iter().zip(text).all(|(expected, found)| expected == found)
}

/// Physical line breaks: LF, CRLF or CR, whatever ends a row.
pub(crate) fn count_line_breaks(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n')).count()
}
