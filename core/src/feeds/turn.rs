//! Taking turns with other watchers and workers. A turn ends with its process, however that ends.

use std::fs::{File, TryLockError};
use std::time::Duration;

use super::unattended::short_hash;
use crate::db::{Database, Target};
use crate::{Error, Result};

/// Does `work`, unless another process has the turn of this name. After a failure the connection must be dropped.
pub(super) fn if_free<T>(
    db: &mut dyn Database,
    target: &Target,
    name: &str,
    work: impl FnOnce(&mut dyn Database) -> Result<T>,
) -> Result<Option<T>> {
    // SQLite has no advisory locks, and one writer at a time in any case: a single file stands for every name.
    if let Target::Sqlite(database) = target {
        let mut path = database.canonicalize().unwrap_or_else(|_| database.clone()).into_os_string();
        path.push("-turn");
        let failed = |error| Error::target(format!("cannot lock {}: {error}", path.display()));
        let file = File::create(&path).map_err(failed)?;
        return match file.try_lock() {
            Ok(()) => work(db).map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        };
    }
    let lock = format!("turn_{}", short_hash(name));
    if !db.lock(&lock, Duration::ZERO)? {
        return Ok(None);
    }
    let done = work(db)?;
    db.unlock(&lock).map(|()| Some(done))
}
