//! TOML or JSON text as one tree of values that remembers where each key stands.
//!
//! A number that is not a 64-bit integer is kept as text, so that no digit is lost to a float.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::deserializer::deserialize;
use crate::{Error, Excerpt, Location, Result};

const MAX_BYTES: usize = 1 << 20;

/// A spec or a job as written.
#[derive(Default)]
pub(crate) struct Document {
    name: String,
    pub(super) text: String,
    root: Value,
    /// By key, as in `columns.2.min`.
    spans: HashMap<String, Range<usize>>,
}

impl Document {
    /// Reads a TOML or JSON file, which is UTF-8 unless a BOM says otherwise.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        if name.contains("://") || (name.contains(';') && may_hold_password(&name)) {
            return Err(Error::spec("expected the path of a spec or a job, not a URL or a connection string"));
        }
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::spec(format!("cannot read {name}: {error}")))?;
        within_limit(&name, bytes.len())?;
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Self::from_text(&name, &text),
            _ => Err(Error::spec(format!("{name} is not UTF-8 text"))),
        }
    }

    /// TOML or JSON, told apart by the brace with which only JSON can start.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        let is_json = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('{');
        if is_json { Self::from_json(name, text) } else { Self::from_toml(name, text) }
    }

    pub fn from_toml(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut document = Self::unparsed(name, text)?;
        let table = DeTable::parse(text).map_err(|error| document.error_in(error.span(), error.message()))?;
        document.root = document.toml_value("", &DeValue::Table(table.into_inner()));
        Ok(document)
    }

    pub fn from_json(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut document = Self::unparsed(name, text)?;
        if let Err(error) = serde_json::from_str::<Value>(text) {
            let above: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let at = above + error.column().saturating_sub(1);
            return Err(document.error_in(Some(at..at + 1), &error.to_string()));
        }
        document.root = document.json_value("", &mut JsonTokens { text, last: 0..0 })?;
        Ok(document)
    }

    pub fn from_value(name: &str, root: Value) -> Result<Self> {
        within_limit(name, root.to_string().len())?;
        Ok(Self { name: name.into(), root, ..Self::default() })
    }

    fn unparsed(name: &str, text: &str) -> Result<Self> {
        within_limit(name, text.len())?;
        Ok(Self { name: name.into(), text: text.into(), ..Self::default() })
    }

    /// The content as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        deserialize(&self.root).map_err(|fault| self.error_at(&fault.key, &fault.message))
    }

    /// An error that points at a key, or else at the nearest section around it.
    pub fn error_at(&self, key: &str, message: &str) -> Error {
        let mut sections = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        let span = sections.find_map(|section| self.spans.get(section));
        match self.describe(key).as_str() {
            "" => self.error_in(span.cloned(), message),
            subject => self.error_in(span.cloned(), &format!("{subject}: {message}")),
        }
    }

    /// Calls a column by its name, which the user knows better than its position.
    fn describe(&self, key: &str) -> String {
        let named = || {
            let mut parts = key.strip_prefix("columns.")?.split('.');
            let name = self.root["columns"][parts.next()?.parse::<usize>().ok()?]["name"].as_str()?;
            Some(parts.fold(format!("column `{name}`"), |subject, part| format!("{subject}, {part}")))
        };
        named().unwrap_or_else(|| key.to_owned())
    }

    fn error_in(&self, span: Option<Range<usize>>, message: &str) -> Error {
        let Some(span) = span else { return Error::spec(format!("{}: {message}", self.name)) };
        let start = self.text.floor_char_boundary(span.start);
        let line_start = self.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = self.text[..line_start].matches('\n').count() as u64 + 1;
        let error = Error::spec(format!("{}:{line}: {message}", self.name));
        let text = self.text[line_start..].lines().next().unwrap_or_default();
        if may_hold_password(text) {
            return error;
        }
        let within = |offset: usize| text.ceil_char_boundary(offset - line_start);
        let excerpt = Excerpt { text: text.into(), marked: within(start)..within(span.end.max(start)) };
        error.with_location(Location { file: self.name.clone(), line, excerpt })
    }

    fn toml_value(&mut self, key: &str, value: &DeValue<'_>) -> Value {
        match value {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix())
                .map_or_else(|_| whole.to_string().into(), Value::from),
            DeValue::Float(digits) => digits.as_str().into(),
            DeValue::Datetime(moment) => moment.to_string().into(),
            DeValue::Array(items) => (items.iter().enumerate())
                .map(|(index, item)| self.toml_child(child_key(key, index), item.span(), item.get_ref()))
                .collect(),
            DeValue::Table(entries) => (entries.iter())
                .map(|(name, value)| {
                    let span = name.span().start.min(value.span().start)..value.span().end;
                    let name: &str = name.get_ref();
                    (name, self.toml_child(child_key(key, name), span, value.get_ref()))
                })
                .collect(),
        }
    }

    fn toml_child(&mut self, key: String, span: Range<usize>, value: &DeValue<'_>) -> Value {
        let value = self.toml_value(&key, value);
        self.spans.insert(key, span);
        value
    }

    fn json_value(&mut self, key: &str, tokens: &mut JsonTokens<'_>) -> Result<Value> {
        Ok(match tokens.next() {
            "[" => {
                let mut items = Vec::new();
                while let Some(start) = tokens.item_start() {
                    items.push(self.json_child(child_key(key, items.len()), start, tokens)?);
                }
                items.into()
            }
            "{" => {
                let mut entries = Map::new();
                while let Some(start) = tokens.item_start() {
                    let name: String = serde_json::from_str(tokens.next()).unwrap_or_default();
                    if entries.contains_key(&name) {
                        return Err(self.error_in(Some(tokens.last.clone()), &format!("duplicate key `{name}`")));
                    }
                    let value = self.json_child(child_key(key, &name), start, tokens)?;
                    entries.insert(name, value);
                }
                entries.into()
            }
            scalar => {
                serde_json::from_str(scalar).ok().filter(|value: &Value| !value.is_f64()).unwrap_or(scalar.into())
            }
        })
    }

    fn json_child(&mut self, key: String, start: usize, tokens: &mut JsonTokens<'_>) -> Result<Value> {
        let value = self.json_value(&key, tokens)?;
        self.spans.insert(key, start..tokens.last.end);
        Ok(value)
    }
}

/// The brackets and scalars of JSON that is known to be valid.
#[derive(Clone)]
struct JsonTokens<'a> {
    text: &'a str,
    last: Range<usize>,
}

impl<'a> JsonTokens<'a> {
    fn next(&mut self) -> &'a str {
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[\[\]{}]|[-+.0-9A-Za-z]+"#).expect("a valid regex"));
        self.last = TOKEN.find_at(self.text, self.last.end).expect("valid JSON closes what it opens").range();
        &self.text[self.last.clone()]
    }

    /// Where the next item of a list or an object starts. At their end it takes the closing bracket instead.
    fn item_start(&mut self) -> Option<usize> {
        let mut ahead = self.clone();
        if matches!(ahead.next(), "]" | "}") {
            *self = ahead;
            return None;
        }
        Some(ahead.last.start)
    }
}

/// Only the start of a long name is kept, since each key under it repeats it.
fn child_key(parent: &str, child: impl std::fmt::Display) -> String {
    if parent.is_empty() { format!("{child:.64}") } else { format!("{parent:.128}.{child:.64}") }
}

fn within_limit(name: &str, bytes: usize) -> Result<()> {
    if bytes > MAX_BYTES {
        Err(Error::spec(format!("{name} is larger than 1 MiB, the limit for a spec")))
    } else {
        Ok(())
    }
}

/// Any URL may: besides a password, it can hold a token in its path or query.
pub(crate) fn may_hold_password(line: &str) -> bool {
    let line = line.to_lowercase();
    ["://", "password", "pwd", "secret", "token"].iter().any(|sign| line.contains(sign))
}
