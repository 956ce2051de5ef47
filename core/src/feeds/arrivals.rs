//! `fastload_arrivals`: what became of each version of each file that a watcher has met.
//!
//! A loaded file's row commits with its data. So a watcher can be killed at any moment, and the next one knows what is
//! done without reading any file again.

use jiff::Timestamp;

use super::unattended::short_hash;
use crate::Result;
use crate::db::{Database, Value};
use crate::source::Input;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Loaded,
    /// It gets another chance when the spec changes.
    Refused {
        by_this_spec: bool,
    },
    /// Loading it would have put older rows in the place of newer ones.
    Outdated,
}

impl Fate {
    fn name(self) -> &'static str {
        match self {
            Self::Loaded => "loaded",
            Self::Refused { .. } => "refused",
            Self::Outdated => "outdated",
        }
    }
}

/// One version of one file, bound for one table.
pub(super) struct Arrival<'a> {
    input: &'a Input,
    table_key: &'a str,
    file_key: String,
    modified: Option<Timestamp>,
    edition: &'a str,
}

impl<'a> Arrival<'a> {
    pub fn new(input: &'a Input, table_key: &'a str, edition: &'a str) -> Self {
        let stamp = input.stamp().cloned().unwrap_or_default();
        let version = serde_json::json!([input.identity(), stamp.size, stamp.modified, stamp.tag]);
        Self { input, table_key, file_key: short_hash(&version.to_string()), modified: stamp.modified, edition }
    }

    /// `None` if no watcher has met it.
    pub fn fate(&self, db: &mut dyn Database) -> Result<Option<Fate>> {
        let sql = "SELECT fate, spec_edition FROM fastload_arrivals WHERE table_key = ? AND file_key = ?";
        let Some(row) = db.query(sql, &self.key())?.pop() else { return Ok(None) };
        let refused = Fate::Refused { by_this_spec: row[1].text() == Some(self.edition) };
        Ok([Fate::Loaded, refused, Fate::Outdated].into_iter().find(|fate| row[0].text() == Some(fate.name())))
    }

    /// Whether the table has taken a newer file.
    pub fn is_outdated(&self, db: &mut dyn Database) -> Result<bool> {
        let sql = "SELECT MAX(modified_at) FROM fastload_arrivals WHERE table_key = ? AND fate = 'loaded'";
        let newest = db.query(sql, &[self.table_key.into()])?.pop().and_then(|row| row[0].time());
        Ok(self.modified.zip(newest).is_some_and(|(modified, newest)| modified < newest))
    }

    /// Fails if the file is on record as loaded, which rolls back a second load of it.
    pub fn record(&self, db: &mut dyn Database, fate: Fate, load_id: Option<&str>) -> Result<()> {
        db.execute(
            "DELETE FROM fastload_arrivals WHERE table_key = ? AND file_key = ? AND fate = 'refused'",
            &self.key(),
        )?;
        // One file dated in the future would make all later ones look outdated. Servers may round nanoseconds up.
        let modified = self.modified.map(|modified| modified.min(Timestamp::now()).as_microsecond());
        let modified = modified.and_then(|microsecond| Timestamp::from_microsecond(microsecond).ok());
        let facts =
            [self.input.name().into(), modified.into(), fate.name().into(), self.edition.into(), load_id.into()];
        let sql = "INSERT INTO fastload_arrivals (table_key, file_key, source, modified_at, fate, spec_edition, load_id) \
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        db.execute(sql, &[&self.key()[..], &facts].concat()).map(drop)
    }

    fn key(&self) -> [Value; 2] {
        [self.table_key.into(), self.file_key.as_str().into()]
    }
}
