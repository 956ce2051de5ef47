//! A user's statements, on a server where many kinds of them commit.

use super::MySql;
use crate::db::Database;
use crate::db::database::hook_ends_transaction;
use crate::{Error, Result};

/// Counts ROLLBACK statements, those in procedures too.
const ROLLBACKS: &str = "Com_rollback";

impl MySql {
    /// A commit cannot be prevented here, only noticed: the savepoint ends with its transaction.
    pub(super) fn run_watched(&mut self, sql: &str) -> Result<()> {
        self.has_hook_committed = false;
        let mut verbs = sql.split(';').filter_map(|statement| statement.split_whitespace().next());
        if verbs.any(|verb| verb.eq_ignore_ascii_case("truncate")) {
            return Err(Error::spec(
                "TRUNCATE commits on this server, so a failed load could not undo it; use DELETE, or mode `refill`",
            ));
        }
        let rollbacks = self.counter(ROLLBACKS)?;
        self.run("SAVEPOINT fastload_hook")?;
        let outcome = self.run(sql);
        if self.run("RELEASE SAVEPOINT fastload_hook").is_ok() {
            return outcome;
        }
        match self.counter(ROLLBACKS) {
            Ok(now) if now == rollbacks => self.has_hook_committed = true,
            Ok(_) => return Err(hook_ends_transaction()),
            Err(lost) => return outcome.and(Err(lost)),
        }
        // The hook may have turned autocommit on.
        outcome.and_then(|()| self.begin())
    }
}
