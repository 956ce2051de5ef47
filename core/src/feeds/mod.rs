//! Unattended feeds: stored specs, job files, the watcher, the queue, and the history of loads.

mod arrivals;
pub(crate) mod catalog;
mod feed;
mod history;
mod job;
pub(crate) mod queue;
mod secrets;
mod specs;
mod turn;
pub(crate) mod unattended;
#[cfg(feature = "cli")]
pub(crate) mod watch;
pub(crate) mod worker;

pub use history::{HistoryQuery, history};
pub use job::Job;
pub use specs::open_spec;

use crate::db::{self, Database, Target, own_tables};
use crate::{Control, Result};

/// Connects in order to read one of fastload's tables, and creates nothing. `None` if the table is not there.
fn reader(target: &Target, table: &str) -> Result<Option<Box<dyn Database>>> {
    if matches!(target, Target::Sqlite(path) if !path.exists()) {
        return Ok(None);
    }
    let mut db = db::connect(target, &Control::default())?;
    Ok((own_tables::version(&mut *db)? > 0 && own_tables::exists(&mut *db, table)?).then_some(db))
}

/// Connects, and creates or migrates fastload's tables.
pub(crate) fn writer(target: &Target) -> Result<Box<dyn Database>> {
    let mut db = db::connect(target, &Control::default())?;
    own_tables::ensure(&mut *db)?;
    Ok(db)
}
