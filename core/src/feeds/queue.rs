//! `fastload_queue`: requests for loads, which any SQL client can add.

use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::feed::Feed;
use super::{catalog, secrets};
use crate::db::{Database, Row, Target, Value, transaction};
use crate::{Error, Options, Result};

pub(super) const IS_OPEN: &str = "status IN ('waiting', 'running')";

#[derive(Serialize)]
pub(crate) struct Request {
    pub id: i64,
    pub spec: String,
    pub path: String,
    /// `waiting`, `running`, `done` or `failed`.
    pub status: String,
    pub attempts: i64,
    pub requested_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub worker: Option<String>,
    pub load_id: Option<String>,
    pub message: Option<String>,
}

/// Asks for a load of each file, and gives the requests.
pub(crate) fn add(target: &Target, key: &str, paths: &[String]) -> Result<Vec<Request>> {
    let mut db = catalog::holding_specs(target)?;
    // The workers may have variables and files that this machine lacks, so only they have the last word.
    let feed = Feed::new(
        catalog::get(&mut *db, key, None)?.parse()?,
        &Options { to: Some(target.to_string()), ..Options::default() },
    )
    .ok();
    let checked = |path: &String| match (Path::new(path).canonicalize(), &feed) {
        _ if secrets::holds_literal(path) => Err(Error::spec("a request holds no password; the spec's path logs in")),
        (Ok(whole), Some(feed)) => feed.requested(&whole.display().to_string()).map(|_| whole.display().to_string()),
        _ => Ok(path.clone()),
    };
    let paths = paths.iter().map(checked).collect::<Result<Vec<_>>>()?;
    transaction(&mut *db, |db| {
        let mut requests = Vec::new();
        for path in paths {
            let params = [key.into(), path.into()];
            db.execute("INSERT INTO fastload_queue (spec, path) VALUES (?, ?)", &params)?;
            requests.extend(select(
                db,
                "id = (SELECT MAX(id) FROM fastload_queue WHERE spec = ? AND path = ?)",
                &params,
            )?);
        }
        Ok(requests)
    })
}

/// The requests, oldest first.
pub(crate) fn list(target: &Target, status: Option<&str>) -> Result<Vec<Request>> {
    match (super::reader(target, "fastload_queue")?, status) {
        (None, _) => Ok(Vec::new()),
        (Some(mut db), None) => select(&mut *db, "1 = 1", &[]),
        (Some(mut db), Some(status)) => select(&mut *db, "status = ?", &[status.into()]),
    }
}

pub(super) fn select(db: &mut dyn Database, condition: &str, params: &[Value]) -> Result<Vec<Request>> {
    let sql = format!(
        "SELECT id, spec, path, status, attempts, requested_at, finished_at, worker, load_id, message \
         FROM fastload_queue WHERE {condition} ORDER BY id"
    );
    let read = |row: Row| {
        let text = |at: usize| row[at].text().map(str::to_owned);
        Request {
            id: row[0].int().unwrap_or_default(),
            spec: text(1).unwrap_or_default(),
            path: text(2).unwrap_or_default(),
            status: text(3).unwrap_or_default(),
            attempts: row[4].int().unwrap_or_default(),
            requested_at: row[5].time(),
            finished_at: row[6].time(),
            worker: text(7),
            load_id: text(8),
            message: text(9),
        }
    };
    Ok(db.query(&sql, params)?.into_iter().map(read).collect())
}
