//! The seven modes, over any database.
//!
//! One transaction runs the hooks and writes or publishes the rows of every table. A new or replaced table is filled
//! under a staging name and then swapped in; all other rows go straight into their table, or through `keyed`.

use std::mem::take;
use std::sync::Arc;

use super::columns::{Columns, Runs};
use super::keyed::Keyed;
use super::locks::{is_empty, table_of};
use super::{Batches, Sink, Written, locks, parallel};
use crate::db::{self, Bulk, Database, Generated, Swap, Table, TableName, Target};
use crate::rules::Check;
use crate::workers::Workers;
use crate::{Control, Error, Mode, Result, Spec};

pub(crate) struct DatabaseSink {
    target: Target,
    control: Control,
    workers: Workers,
    db: Box<dyn Database>,
    /// Every load that will share the commit, in order.
    specs: Vec<Arc<Spec>>,
    in_transaction: bool,
    has_run_early_ddl: bool,
    is_partly_published: bool,
    loads_written: usize,
    prepared: Option<Prepared>,
    /// Staging tables that are committed, and so outlive a failure.
    staged: Vec<TableName>,
    /// Targets that were committed empty, ahead of the transaction.
    created: Vec<TableName>,
    /// Where DDL commits: the swaps that wait for all other work, and the specs whose `post_sql` follows them.
    waiting: Vec<(Swap, Arc<Spec>)>,
    warnings: Vec<String>,
}

struct Prepared {
    spec: Arc<Spec>,
    table: TableName,
    columns: Columns,
    exists: bool,
    /// The rows go into the table as it is defined, not into a new one.
    is_kept: bool,
    is_empty: bool,
}

impl DatabaseSink {
    /// Takes the locks of the specs' tables, and drops what killed loads left.
    pub fn open(
        mut db: Box<dyn Database>,
        target: &Target,
        specs: Vec<Arc<Spec>>,
        control: &Control,
        workers: &Workers,
    ) -> Result<Self> {
        let locked = locks::lock_tables(&mut *db, &specs, db::lock_wait())?;
        locks::sweep(&mut *db, &locked)?;
        let mut sink = Self {
            target: target.clone(),
            control: control.clone(),
            workers: workers.clone(),
            db,
            specs,
            in_transaction: false,
            has_run_early_ddl: false,
            is_partly_published: false,
            loads_written: 0,
            prepared: None,
            staged: Vec::new(),
            created: Vec::new(),
            waiting: Vec::new(),
            warnings: Vec::new(),
        };
        if !sink.db.dialect().ddl_commits() && sink.staging_connections() == 1 {
            sink.begin()?;
        }
        Ok(sink)
    }

    /// The connection that holds the locks.
    pub fn db(&mut self) -> &mut dyn Database {
        &mut *self.db
    }

    /// The connection, in the transaction that `publish` commits.
    pub fn transaction(&mut self) -> Result<&mut dyn Database> {
        self.begin()?;
        Ok(self.db())
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        take(&mut self.warnings)
    }

    /// Whether the table last written is published only by `swap_waiting`.
    pub fn awaits_swap(&self, spec: &Arc<Spec>) -> bool {
        self.waiting.iter().any(|(_, waiting)| Arc::ptr_eq(waiting, spec))
    }

    /// Where DDL commits, publishes the staged tables. That commits all work so far, and cannot be undone.
    pub fn swap_waiting(&mut self) -> Result<()> {
        let (swaps, specs): (Vec<_>, Vec<_>) = take(&mut self.waiting).into_iter().unzip();
        if !swaps.is_empty() {
            self.control.proceed()?;
            self.commit()?;
            self.is_partly_published = self.specs.len() > specs.len();
            self.db.swap(&swaps).map_err(|error| match self.db.query("SELECT 1", &[]) {
                Ok(_) => error,
                // No audit row commits with a swap, so nothing tells whether the server made it.
                Err(_) => error.within("the outcome is unknown, so look at the table; during the swap"),
            })?;
            self.is_partly_published = true;
            self.staged.retain(|staged| swaps.iter().all(|swap| swap.staging != *staged));
        }
        specs.iter().try_for_each(|spec| self.run_hook("post_sql", &spec.post_sql))
    }

    /// Whether a swap or a hook has made rows visible that `abort` cannot take back.
    pub fn is_partly_published(&self) -> bool {
        self.is_partly_published
    }

    /// Whether the table exists and holds a row.
    pub fn has_rows(&mut self, table: &TableName) -> Result<bool> {
        Ok(self.db.describe(table)?.is_some() && !is_empty(self.db(), table)?)
    }

    /// Whether nothing has to come before the rows, so that they can be staged outside the transaction.
    fn stages_alone(&self) -> bool {
        matches!(&*self.specs, [spec] if spec.pre_sql.is_empty())
    }

    fn staging_connections(&self) -> usize {
        if !self.stages_alone() {
            return 1;
        }
        parallel::connections(self.db.dialect(), !self.specs[0].key.is_empty(), &self.workers)
    }

    fn begin(&mut self) -> Result<()> {
        if !self.in_transaction {
            self.db.begin()?;
            self.in_transaction = true;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        if take(&mut self.in_transaction) {
            self.db.commit()?;
        }
        self.created.clear();
        Ok(())
    }

    fn run_hook(&mut self, key: &str, statements: &[String]) -> Result<()> {
        for (index, sql) in statements.iter().enumerate() {
            let explain = |error: Error| error.within(&format!("{key} statement {}", index + 1));
            let outcome = self.transaction()?.run_hook(sql);
            self.is_partly_published |= self.loads_written > 0 && self.db.has_hook_committed();
            outcome.map_err(explain)?;
        }
        Ok(())
    }

    /// Where DDL commits, creates the tables of all the loads before the transaction starts.
    fn run_early_ddl(&mut self) -> Result<()> {
        // A skipped load may have added its audit row already.
        self.commit()?;
        for spec in self.specs.clone() {
            let table = table_of(self.db(), &spec)?;
            let exists = self.db.describe(&table)?.is_some();
            // A swap commits before the audit row and `post_sql`: an append could then be repeated, and a job split.
            let may_swap = self.stages_alone() && spec.mode != Mode::Append && spec.post_sql.is_empty();
            if exists && spec.mode != Mode::Replace {
                continue;
            }
            let columns = Columns::declare(&*self.db, &spec, &table)?;
            if exists || may_swap {
                self.create_staging(&table, &columns, &spec)?;
            } else {
                self.db.execute(&self.db.dialect().create_table(&table, &columns.targets, &spec.key), &[])?;
                self.created.push(table);
            }
        }
        Ok(())
    }

    fn create_staging(&mut self, table: &TableName, columns: &Columns, spec: &Spec) -> Result<()> {
        let staging = locks::staging_table(table);
        if !self.staged.contains(&staging) {
            if !self.in_transaction {
                self.staged.push(staging.clone());
            }
            self.db.create_staging(&staging, &columns.targets, &spec.key)?;
        }
        Ok(())
    }

    /// Refuses a mode that would lose more than it is meant to.
    fn admit(&mut self, mode: Mode, table: &TableName, is_empty: bool) -> Result<()> {
        let refusal = match mode {
            Mode::Create if !is_empty => Some(format!(
                "table {table} already holds rows; choose a `mode`: replace, refill, append, append_new, merge or sync"
            )),
            Mode::Replace => listed(self.db.dependents(table)?).map(|dependents| {
                format!("replacing {table} would break or drop {dependents}; use mode `refill`, which keeps the table")
            }),
            Mode::Refill | Mode::Sync => {
                let mut reached = self.db.cascades(table)?;
                // Within the table, a cascade harms only a mode that keeps some rows.
                reached.retain(|name| mode == Mode::Sync || name != table);
                listed(reached).map(|tables| {
                    format!("deleting from {table} would cascade to {tables} through a foreign key; use mode `merge`")
                })
            }
            _ => None,
        };
        refusal.map_or(Ok(()), |message| Err(Error::spec(message)))
    }

    /// Refuses a load that could read or write a table whose swap is still waiting, and so meet its old rows.
    fn admit_before_swap(&mut self, spec: &Spec) -> Result<()> {
        let Some(replaced) = self.waiting.first().map(|(swap, _)| swap.target.clone()) else { return Ok(()) };
        let table = table_of(self.db(), spec)?;
        if self.waiting.iter().any(|(swap, _)| swap.target == table) {
            return Err(Error::spec(format!(
                "on this server a job cannot load {table} after replacing it; use `refill`"
            )));
        }
        // A staged table's own `post_sql` follows the swap.
        let is_staged = self.staged.contains(&locks::staging_table(&table));
        let early_sql = if !spec.pre_sql.is_empty() {
            Some("`pre_sql`".to_owned())
        } else if !spec.post_sql.is_empty() && !is_staged {
            Some("`post_sql`".to_owned())
        } else {
            self.db.dependents(&table)?.into_iter().find(|dependent| dependent.starts_with("trigger "))
        };
        early_sql.map_or(Ok(()), |sql| {
            Err(Error::spec(format!(
                "on this server a job replaces {replaced} only at its end, so {sql} of {table} would meet the old rows; \
                 use `refill`, or put the `replace` last"
            )))
        })
    }

    fn warn_of_unwritten(&mut self, existing: &Table, Prepared { spec, table, columns, .. }: &Prepared) {
        let overwrites = matches!(spec.mode, Mode::Merge | Mode::Sync);
        for column in &existing.columns {
            let name = &column.name;
            match columns.targets.iter().position(|target| target.name == *name) {
                None if !column.nullable && !column.has_default && column.generated.is_none() => {
                    self.warnings
                        .push(format!("column {name:?} of {table} is NOT NULL with no default, and the spec lacks it"));
                }
                Some(at)
                    if overwrites
                        && column.generated == Some(Generated::Identity)
                        && !spec.key_columns().contains(&at) =>
                {
                    self.warnings
                        .push(format!("column {name:?} of {table} is an identity, so rows already there keep theirs"));
                }
                _ => {}
            }
        }
    }

    fn write_new_table(&mut self, load: &Prepared, runs: &mut Runs<'_>) -> Result<()> {
        let Prepared { spec, table, columns, .. } = load;
        self.create_staging(table, columns, spec)?;
        let (staging, workers) = (locks::staging_table(table), self.workers.clone());
        let into =
            Bulk { table: &staging, columns: &columns.targets, is_staging: true, is_shared: false, workers: &workers };
        let mut next = columns.convert_all(&workers, || runs.next_in_any());
        let stored = if let connections @ 2.. = self.staging_connections() {
            parallel::fill(&mut *self.db, &|| db::connect(&self.target, &self.control), connections, into, &mut next)?
        } else {
            self.transaction()?.bulk_write(into, &mut next)?
        };
        drop(next);
        if stored != runs.rows {
            return Err(Error::target(format!("the server stored {stored} of the {} rows sent", runs.rows)));
        }
        if load.exists {
            // A view or a trigger may have been added while the rows were written.
            self.admit(Mode::Replace, table, false)?;
        }
        let swap = Swap { staging, target: table.clone(), replaces: load.exists, key: spec.key.clone() };
        if self.db.dialect().ddl_commits() {
            self.waiting.push((swap, spec.clone()));
            return Ok(());
        }
        self.transaction()?.swap(&[swap])
    }

    fn write_in_place(&mut self, load: &Prepared, runs: &mut Runs<'_>) -> Result<()> {
        self.begin()?;
        if load.spec.mode == Mode::Refill {
            self.db.clear(&load.table)?;
        }
        let mut stored = 0;
        while let Some(positions) = runs.start()? {
            let columns = load.columns.select(&positions);
            let into = Bulk {
                table: &load.table,
                columns: &columns.targets,
                is_staging: false,
                is_shared: false,
                workers: &self.workers,
            };
            stored += self.db.bulk_write(into, &mut columns.convert_all(&self.workers, || runs.next_in_run()))?;
        }
        if stored < runs.rows {
            let (table, sent) = (&load.table, runs.rows);
            self.warnings
                .push(format!("{table} stored {stored} of the {sent} rows sent; its triggers or rules took the rest"));
        }
        Ok(())
    }
}

impl Sink for DatabaseSink {
    fn prepare(&mut self, spec: &Arc<Spec>) -> Result<Vec<Box<dyn Check>>> {
        if self.db.dialect().ddl_commits() && !std::mem::replace(&mut self.has_run_early_ddl, true) {
            self.run_early_ddl()?;
        }
        self.admit_before_swap(spec)?;
        self.run_hook("pre_sql", &spec.pre_sql)?;
        let table = table_of(self.db(), spec)?;
        let existing = self.db.describe(&table)?;
        // An unrecorded append does the same either way, and its login may have no right to read.
        let is_blind = spec.mode == Mode::Append && spec.audit == Some(false);
        let is_empty = existing.is_none() || (!is_blind && is_empty(self.db(), &table)?);
        let is_fresh = is_empty && self.created.contains(&table);
        if existing.is_some() && !is_fresh {
            self.admit(spec.mode, &table, is_empty)?;
        }
        let kept = existing.as_ref().filter(|_| spec.mode != Mode::Replace || is_fresh);
        let columns = match kept {
            Some(existing) => Columns::find(existing, spec, &table)?,
            None => Columns::declare(&*self.db, spec, &table)?,
        };
        let checks = columns.checks();
        let prepared = Prepared {
            spec: spec.clone(),
            table,
            columns,
            exists: existing.is_some(),
            is_kept: kept.is_some(),
            is_empty,
        };
        if let Some(existing) = kept {
            self.warn_of_unwritten(existing, &prepared);
        }
        self.prepared = Some(prepared);
        Ok(checks)
    }

    fn keeps_earlier_rows(&self) -> bool {
        self.prepared.as_ref().is_some_and(|load| !load.is_empty && !load.spec.mode.removes_rows())
    }

    fn write(&mut self, next: Batches<'_>) -> Result<Written> {
        let load = self.prepared.take().expect("a table is prepared before it is written");
        let Prepared { spec, table, columns, .. } = &load;
        let mut runs = Runs::new(next);
        self.loads_written += 1;
        let written = if spec.mode.is_keyed() && load.is_kept {
            self.begin()?;
            let (db, workers, number) = (&mut *self.db, &self.workers, self.loads_written);
            Written { is_new: load.is_empty, ..Keyed { db, workers, spec, table, columns, number }.write(&mut runs)? }
        } else {
            if load.is_kept {
                self.write_in_place(&load, &mut runs)?;
            } else {
                self.write_new_table(&load, &mut runs)?;
            }
            let count = |rows| spec.mode.is_keyed().then_some(rows);
            let is_new = load.is_empty || spec.mode.removes_rows();
            Written { rows: runs.rows, is_new, inserted: count(runs.rows), updated: count(0), deleted: count(0) }
        };
        if !self.awaits_swap(spec) {
            self.run_hook("post_sql", &spec.post_sql)?;
        }
        Ok(written)
    }

    fn publish(&mut self) -> Result<()> {
        self.commit()
    }

    /// The connection may be halfway through a message, so it is dropped, which rolls it back.
    fn abort(self) {
        drop(self.db);
        if !self.staged.is_empty() || !self.created.is_empty() {
            // What cannot be dropped now is by the next load.
            let db = db::connect_after_failure(&self.target, &self.control);
            db.and_then(|mut db| locks::drop_leftovers(&mut *db, &self.specs, &self.created)).ok();
        }
    }
}

fn listed(names: Vec<impl ToString>) -> Option<String> {
    (!names.is_empty()).then(|| names.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
