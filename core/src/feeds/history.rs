//! Past loads, filtered and judged.

use std::collections::HashMap;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::db::Target;
use crate::load::anomaly::{self, DEFAULT_DAYS, Level};
use crate::load::past::{self, PastLoad};
use crate::spec::Document;
use crate::{Error, Result};

const STATUSES: [&str; 3] = ["loaded", "skipped", "failed"];

/// Which past loads to list. Each filter that is set must hold.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HistoryQuery {
    /// The database; by default `FASTLOAD_TARGET`, else the embedded one.
    pub to: Option<String>,
    /// The spec's key, path or file name.
    pub spec: Option<String>,
    /// The table, with or without its schema.
    pub table: Option<String>,
    /// `loaded`, `skipped` or `failed`.
    pub status: Option<String>,
    /// A part of an input's name.
    pub file: Option<String>,
    /// How far back to list, and how far back each load is compared; 30 by default.
    pub days: Option<u32>,
    /// The most loads to list.
    pub limit: Option<usize>,
    /// How readily a load is flagged; medium by default.
    pub sensitivity: Option<Level>,
    /// Only the loads that are flagged.
    pub anomalies: bool,
}

impl HistoryQuery {
    /// Takes the filters as keys and values, with the same errors as a spec gives.
    pub fn from_value(value: serde_json::Value) -> Result<Self> {
        Document::from_value("history", value)?.parse()
    }

    fn admits(&self, load: &PastLoad) -> bool {
        // Either path may be the longer: a load records its spec as it was called.
        let is_spec = |name: &String| {
            load.spec.as_ref().is_some_and(|spec| Path::new(spec).ends_with(name) || Path::new(name).ends_with(spec))
        };
        let is_table =
            |name: &String| format!(".{}", load.table).to_lowercase().ends_with(&format!(".{name}").to_lowercase());
        self.spec.as_ref().is_none_or(is_spec)
            && self.table.as_ref().is_none_or(is_table)
            && self.status.as_ref().is_none_or(|status| *status == load.status)
            && self.file.as_ref().is_none_or(|part| load.files.iter().any(|file| file.contains(part)))
            && !(self.anomalies && load.anomalies.is_empty())
    }
}

/// The loads that a database has recorded, newest first.
pub fn history(query: &HistoryQuery) -> Result<Vec<PastLoad>> {
    if query.status.as_deref().is_some_and(|status| !STATUSES.contains(&status)) {
        return Err(Error::spec(format!("status: expected one of {}", STATUSES.join(", "))));
    }
    let target = Target::choose(query.to.as_deref(), false)?;
    let Some(mut db) = super::reader(&target, "fastload_loads")? else { return Ok(Vec::new()) };
    let days = query.days.unwrap_or(DEFAULT_DAYS);
    let since = days_ago(days.into());

    // The oldest loads listed are compared with the ones before them.
    let loads = past::read(&mut *db, "started_at >= ?", &[days_ago(2 * i64::from(days)).into()])?;
    let mut earlier: HashMap<String, Vec<PastLoad>> = HashMap::new();
    let mut listed = Vec::new();
    for mut load in loads {
        if load.status == "loaded" {
            let earlier = earlier.entry(load.table.clone()).or_default();
            load.anomalies = anomaly::find(&load, earlier, days, query.sensitivity.unwrap_or_default());
            earlier.push(load.clone());
        }
        if load.started_at >= since && query.admits(&load) {
            listed.push(load);
        }
    }
    Ok(listed.into_iter().rev().take(query.limit.unwrap_or(usize::MAX)).collect())
}

fn days_ago(days: i64) -> Timestamp {
    let then = Timestamp::now().checked_sub(SignedDuration::from_hours(24 * days));
    then.unwrap_or_default().max(Timestamp::UNIX_EPOCH)
}
