//! A value as a quoted field.

/// Appends `value` between quotes, with those inside it doubled. Returns whether it held any.
pub(crate) fn push_quoted(row: &mut Vec<u8>, value: &[u8], quote: u8) -> bool {
    row.push(quote);
    let (mut copied, mut has_quotes) = (0, false);
    for at in memchr::memchr_iter(quote, value) {
        row.extend_from_slice(&value[copied..=at]);
        (copied, has_quotes) = (at, true);
    }
    row.extend_from_slice(&value[copied..]);
    row.push(quote);
    has_quotes
}
