//! Specs kept in `fastload_specs`. Rows are only added: a change is a new version, and a removal is one with no text.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::db::{Database, Row, Target, Value};
use crate::spec::did_you_mean;
use crate::{Error, Options, Result, Spec};

pub(super) const MAX_KEY_LENGTH: usize = 200;
const IS_NEWEST: &str = "version = (SELECT MAX(version) FROM fastload_specs n WHERE n.spec_key = s.spec_key)";

/// One version of a stored spec.
#[derive(Serialize)]
pub(crate) struct Stored {
    pub key: String,
    pub version: i64,
    /// `None` marks a removal.
    pub text: Option<String>,
    /// What its relative paths start from: the folder of the file that it came from.
    pub folder: Option<String>,
    pub added_by: Option<String>,
    pub added_at: Option<Timestamp>,
}

impl Stored {
    pub fn parse(&self) -> Result<Spec> {
        let spec = Spec::stored(&self.key, self.text.as_deref().unwrap_or_default())?;
        Ok(spec.relative_to(self.folder.as_deref().map(Into::into)))
    }
}

/// Reads the spec file at a path, or else the stored spec of that key.
///
/// A key is looked up in the call's `to`, then in `FASTLOAD_TARGET` or the embedded database.
pub fn open_spec(path_or_key: &str, options: &Options) -> Result<Spec> {
    if !names_key(path_or_key) {
        return Spec::from_path(path_or_key);
    }
    let mut stores = vec![Target::choose(options.to.as_deref(), false)?];
    stores.extend(Target::choose(None, false).ok().filter(|usual| *usual != stores[0]));
    stores.retain(Target::is_database);
    let mut known = Vec::new();
    for store in &stores {
        let Some(mut db) = super::reader(store, "fastload_specs")? else { continue };
        match newest(&mut *db, path_or_key)?.filter(|stored| stored.text.is_some()) {
            Some(stored) => return stored.parse(),
            None => known.extend(current(&mut *db)?),
        }
    }
    let stores: Vec<_> = stores.iter().map(Target::to_string).collect();
    let (stores, hint) = (stores.join(" or "), hint(path_or_key, &known));
    Err(Error::spec(format!("`{path_or_key}` is neither a file nor the key of a spec in {stores}{hint}")))
}

/// Whether this is to be looked up in a database, rather than read as a file.
pub(super) fn names_key(path_or_key: &str) -> bool {
    is_key(path_or_key) && !Path::new(path_or_key).is_file()
}

pub(super) fn is_key(text: &str) -> bool {
    (1..=MAX_KEY_LENGTH).contains(&text.len())
        && text.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
        && ![".toml", ".json"].iter().any(|extension| text.to_ascii_lowercase().ends_with(extension))
}

pub(super) fn hint(key: &str, known: &[Stored]) -> String {
    did_you_mean(key, known.iter().map(|stored| stored.key.as_str())).unwrap_or_default()
}

/// The newest version of each spec that is not removed.
pub(super) fn current(db: &mut dyn Database) -> Result<Vec<Stored>> {
    select(db, &format!("body IS NOT NULL AND {IS_NEWEST}"), &[])
}

pub(super) fn newest(db: &mut dyn Database, key: &str) -> Result<Option<Stored>> {
    Ok(select(db, &format!("spec_key = ? AND {IS_NEWEST}"), &[key.into()])?.pop())
}

pub(super) fn select(db: &mut dyn Database, condition: &str, params: &[Value]) -> Result<Vec<Stored>> {
    let sql = format!(
        "SELECT spec_key, version, body, folder, added_by, added_at FROM fastload_specs s \
         WHERE {condition} ORDER BY spec_key, version"
    );
    let read = |row: Row| {
        let text = |at: usize| row[at].text().map(str::to_owned);
        let (key, version) = (text(0).unwrap_or_default(), row[1].int().unwrap_or_default());
        Stored { key, version, text: text(2), folder: text(3), added_by: text(4), added_at: row[5].time() }
    };
    Ok(db.query(&sql, params)?.into_iter().map(read).collect())
}
