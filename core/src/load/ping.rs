//! Testing a target or a source, without changing it.

use std::path::Path;

use crate::db::{self, Dialect, Target};
use crate::{Control, Error, Result, source};

/// Reaches a target or a source, and says in one sentence what is there.
pub fn ping(url: &str) -> Result<String> {
    let target = match Target::parse(url) {
        Ok(target) => target,
        Err(_) if source::is_url(url) || !url.contains(['=', '@']) || Path::new(url).exists() => {
            return source::ping(url);
        }
        // It may be a mistyped connection string, which a source's error would quote.
        Err(error) => return Err(error),
    };
    match &target {
        Target::Sqlite(path) if path.exists() => ping_database(&target),
        Target::Sqlite(path) | Target::Parquet(path) | Target::Arrow(path) => {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            match tempfile::tempfile_in(folder) {
                Ok(_) => Ok(format!("{target} can be written")),
                Err(error) => Err(Error::target(format!("cannot write in {}: {error}", folder.display()))),
            }
        }
        _ => ping_database(&target),
    }
}

fn ping_database(target: &Target) -> Result<String> {
    let mut db = db::connect(target, &Control::default())?;
    let sql = match db.dialect() {
        Dialect::Sqlite => "SELECT 'SQLite ' || sqlite_version(), COUNT(*) FROM sqlite_schema",
        Dialect::Postgres | Dialect::MySql => "SELECT version()",
        Dialect::SqlServer => "SELECT @@VERSION",
    };
    let rows = db.query(sql, &[])?;
    let version = rows.first().and_then(|row| row[0].text()?.lines().next()).unwrap_or_default();
    Ok(format!("{target} can be reached: {}", version.trim()))
}
