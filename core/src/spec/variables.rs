//! `${name}` in a spec. A variable's value is put in once and stays text.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::ValuePart;

const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where variables come from: the call, then the environment.
pub(crate) struct Variables<'a> {
    pub given: &'a BTreeMap<String, String>,
    pub environment_prefix: &'a str,
}

impl Variables<'_> {
    /// Fills in a table's name, a path, a URL or a connection string.
    pub fn fill(&self, template: &str) -> Result<String, String> {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, name, after)) = split(rest)? {
            filled.push_str(before);
            let value = escape_credential(&filled, self.get(name)?, after);
            filled.push_str(&value);
            rest = after;
        }
        Ok(filled + rest)
    }

    /// Fills in a column's `value`, all but what only the load knows.
    pub fn value_parts(&self, template: &str) -> Result<Vec<ValuePart>, String> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), template);
        while let Some((before, name, after)) = split(rest)? {
            text.push_str(before);
            rest = after;
            let part = match name {
                "file" => ValuePart::File,
                "line" => ValuePart::Line,
                "load_id" => ValuePart::LoadId,
                "loaded_at" => ValuePart::LoadedAt,
                _ => {
                    text.push_str(&self.get(name)?);
                    continue;
                }
            };
            if !text.is_empty() {
                parts.push(ValuePart::Text(std::mem::take(&mut text)));
            }
            parts.push(part);
        }
        text.push_str(rest);
        if !text.is_empty() || parts.is_empty() {
            parts.push(ValuePart::Text(text));
        }
        Ok(parts)
    }

    fn get(&self, name: &str) -> Result<String, String> {
        let in_environment = format!("{}{name}", self.environment_prefix);
        let value = self.given.get(name).cloned().or_else(|| std::env::var(&in_environment).ok());
        value.filter(|value| !value.is_empty()).ok_or_else(|| {
            format!(
                "${{{name}}} is unset or empty; pass `--var {name}=...`, or set {in_environment} in the environment"
            )
        })
    }
}

/// The text before the first `${name}`, the name, and the text after it.
fn split(template: &str) -> Result<Option<(&str, &str, &str)>, String> {
    let Some((before, rest)) = template.split_once("${") else { return Ok(None) };
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    match rest.split_once('}') {
        Some((name, after)) if is_name(name) => Ok(Some((before, name, after))),
        _ => Err("expected a variable's name and `}` after `${`".into()),
    }
}

/// Keeps a password with `@`, `/` or `;` in it from changing the rest of a URL or a connection string.
fn escape_credential(before: &str, value: String, after: &str) -> String {
    let ends_authority = ['/', '?', '#'];
    if let Some((_, user)) = before.split_once("://") {
        let host_follows = after.split(ends_authority).next().is_some_and(|rest| rest.contains('@'));
        if user.contains(':') && !user.contains(ends_authority) && host_follows {
            return utf8_percent_encode(&value, RESERVED_IN_URLS).to_string();
        }
    } else if before.contains(';')
        && before.ends_with('=')
        && (after.is_empty() || after.starts_with(';'))
        && value.contains([';', '"', '\'', '{', '}', '=', ' '])
    {
        return format!("\"{}\"", value.replace('"', "\"\""));
    }
    value
}
