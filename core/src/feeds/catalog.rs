//! Adding, listing and removing stored specs.

use std::path::Path;

use super::secrets;
use super::specs::{MAX_KEY_LENGTH, Stored, current, hint, is_key, newest, select};
use crate::db::{Database, Target};
use crate::{Error, Result, Spec};

/// The version of a spec that is in force, or the one asked for.
pub(super) fn get(db: &mut dyn Database, key: &str, version: Option<i64>) -> Result<Stored> {
    let found = match version {
        Some(version) => select(db, "spec_key = ? AND version = ?", &[key.into(), version.into()])?.pop(),
        None => newest(db, key)?,
    };
    match (found.filter(|stored| stored.text.is_some()), version) {
        (Some(stored), _) => Ok(stored),
        (None, Some(version)) => Err(Error::spec(format!("no stored spec `{key}` has a version {version}"))),
        (None, None) => unknown(db, key),
    }
}

fn unknown<T>(db: &mut dyn Database, key: &str) -> Result<T> {
    Err(Error::spec(format!("no stored spec has the key `{key}`{}", hint(key, &current(db)?))))
}

pub(crate) fn show(target: &Target, key: &str, version: Option<i64>) -> Result<Stored> {
    get(&mut *holding_specs(target)?, key, version)
}

pub(super) fn holding_specs(target: &Target) -> Result<Box<dyn Database>> {
    super::reader(target, "fastload_specs")?.ok_or_else(|| Error::spec(format!("{target} has no stored specs")))
}

/// The specs in force, or every version of one.
pub(crate) fn list(target: &Target, key: Option<&str>) -> Result<Vec<Stored>> {
    let Some(key) = key else {
        return super::reader(target, "fastload_specs")?.map_or(Ok(Vec::new()), |mut db| current(&mut *db));
    };
    let mut db = holding_specs(target)?;
    let versions = select(&mut *db, "spec_key = ?", &[key.into()])?;
    if versions.is_empty() { unknown(&mut *db, key) } else { Ok(versions) }
}

/// Stores a spec file under a key, unless that is the version in force already. Gives the version's number.
pub(crate) fn add(target: &Target, key: &str, file: &Path) -> Result<i64> {
    if !is_key(key) {
        return Err(Error::spec(format!(
            "a key is 1 to {MAX_KEY_LENGTH} letters, digits, `_`, `-` and `.`, and does not end in .toml or .json"
        )));
    }
    let spec = Spec::from_path(file)?;
    secrets::refuse_literal(&spec)?;
    let (text, folder) = (spec.text(), spec.folder().and_then(Path::to_str));
    let mut db = super::writer(target)?;
    match newest(&mut *db, key)? {
        Some(same) if same.text.as_deref() == text && same.folder.as_deref() == folder => Ok(same.version),
        last => append(&mut *db, key, last.map_or(1, |last| last.version + 1), text, folder),
    }
}

/// Takes a spec out of use. Its versions stay.
pub(crate) fn remove(target: &Target, key: &str) -> Result<()> {
    let mut db = holding_specs(target)?;
    let last = get(&mut *db, key, None)?;
    append(&mut *db, key, last.version + 1, None, None).map(drop)
}

fn append(db: &mut dyn Database, key: &str, version: i64, text: Option<&str>, folder: Option<&str>) -> Result<i64> {
    let sql = format!(
        "INSERT INTO fastload_specs (spec_key, version, body, folder, added_by, added_at) VALUES (?, ?, ?, ?, ?, {})",
        db.dialect().now()
    );
    db.execute(&sql, &[key.into(), version.into(), text.into(), folder.into(), whoami::username().ok().into()])?;
    Ok(version)
}
