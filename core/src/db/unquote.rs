//! Quoted parts of table names and connection strings.

/// Reads what follows an opening mark, up to the first `close` that is not doubled. Gives it, and the rest after that.
pub(super) fn unquote(mut text: &str, close: char) -> Option<(String, &str)> {
    let mut inside = String::new();
    loop {
        let (piece, after) = text.split_once(close)?;
        inside.push_str(piece);
        let Some(more) = after.strip_prefix(close) else { return Some((inside, after)) };
        inside.push(close);
        text = more;
    }
}

/// Splits a value off an ADO.NET string: bare up to the next `;`, or in `"…"`, `'…'` or `{…}`.
pub(super) fn split_ado_value(text: &str) -> Option<(String, &str)> {
    let text = text.trim_start();
    match text.chars().next() {
        Some('{') => unquote(&text[1..], '}'),
        Some(quote @ ('"' | '\'')) => unquote(&text[1..], quote),
        _ => {
            let (value, rest) = text.split_at(text.find(';').unwrap_or(text.len()));
            Some((value.trim_end().into(), rest))
        }
    }
}
