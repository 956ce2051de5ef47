//! Tables: their names, and what the catalog says of them.

use std::fmt;

use super::Value;
use super::unquote::unquote;
use crate::rules::Capacity;
use crate::{Error, Result};

/// A table's name, unquoted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn bare(name: &str) -> Self {
        Self { schema: None, name: name.to_owned() }
    }

    /// Reads a row of a catalog that starts with a schema and a name.
    pub fn from_row(row: &[Value]) -> Self {
        Self { schema: row[0].text().map(str::to_owned), name: row[1].text().unwrap_or_default().to_owned() }
    }

    /// Reads `table` or `schema.table`. A part in `""`, `[]` or backticks may hold dots.
    pub fn parse(text: &str) -> Result<Self> {
        let mut parts = Vec::new();
        let mut rest = Some(text);
        while let Some(text) = rest {
            let (part, after) = quoted_part(text).unwrap_or_else(|| match text.split_once('.') {
                Some((part, after)) => (part.to_owned(), Some(after)),
                None => (text.to_owned(), None),
            });
            parts.push(part);
            rest = after;
        }
        let is_sound = parts.len() <= 2 && parts.iter().all(|part| !part.is_empty() && !part.contains('\0'));
        match parts.pop() {
            Some(name) if is_sound => Ok(Self { schema: parts.pop(), name }),
            _ => {
                Err(Error::spec(format!("table {text:?} must be `name` or `schema.name`; quote a part that has dots")))
            }
        }
    }

    /// A short, plain stand-in for a resolved name, in the names of locks and staging tables and in the audit table.
    pub fn key(&self) -> String {
        let name = format!("{}\0{}", self.schema.as_deref().unwrap_or_default(), self.name);
        format!("{:024x}", twox_hash::XxHash3_128::oneshot(name.as_bytes()) >> 32)
    }

    /// Another table of the same schema.
    pub fn sibling(&self, name: &str) -> Self {
        Self { schema: self.schema.clone(), name: name.to_owned() }
    }
}

/// The quoted name at the start of `text`, and what follows its dot.
fn quoted_part(text: &str) -> Option<(String, Option<&str>)> {
    let close = match text.chars().next()? {
        '[' => ']',
        quote @ ('"' | '`') => quote,
        _ => return None,
    };
    let (part, after) = unquote(&text[1..], close)?;
    Some((part, if after.is_empty() { None } else { Some(after.strip_prefix('.')?) }))
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.schema {
            Some(schema) => write!(f, "{schema}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// An existing table.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub columns: Vec<TableColumn>,
}

/// A column of an existing table, or of one to create.
#[derive(Clone, Debug, Default)]
pub(crate) struct TableColumn {
    pub name: String,
    /// Its SQL type, with any character set and collation: enough to declare a column that holds and compares alike.
    pub declared: String,
    pub capacity: Capacity,
    pub nullable: bool,
    pub has_default: bool,
    pub generated: Option<Generated>,
}

/// How the server fills a column by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Generated {
    /// It numbers the rows, unless a load gives the values.
    Identity,
    /// It cannot be written: an expression, or a row version.
    Computed,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_at_unquoted_dots() {
        for (text, schema, name) in [
            ("payments", None, "payments"),
            ("dbo.payments", Some("dbo"), "payments"),
            ("[my.schema].[a]]b]", Some("my.schema"), "a]b"),
            ("\"v1.2\"", None, "v1.2"),
            ("[draft] notes", None, "[draft] notes"),
            ("x\"; DROP TABLE y", None, "x\"; DROP TABLE y"),
        ] {
            let table = TableName::parse(text).unwrap();
            assert_eq!((table.schema.as_deref(), table.name.as_str()), (schema, name));
        }
        for text in ["", "a.", ".a", "a.b.c", "[]", "a\0"] {
            assert!(TableName::parse(text).is_err(), "{text}");
        }
    }
}
