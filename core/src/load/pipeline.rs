//! The order of a load: validate, lock, write, commit, archive, notify. Several loads can share the commit.

use std::sync::Arc;
use std::time::Duration;

use super::Plan;
use super::task::Task;
use crate::db::{self, Database, Dialect, Target, audit, own_tables};
use crate::sink::file::FileSink;
use crate::sink::{self, DatabaseSink, Sink};
use crate::{Control, Error, Report, Result, Source, Spec};

/// How long to wait for the server to finish with a connection that was lost during its commit.
const LOST_COMMIT_WAIT: Duration = Duration::from_secs(20);

/// Statements of the caller's, which commit with the load or not at all.
pub(crate) type BeforeCommit<'a> = &'a mut dyn FnMut(&mut dyn Database, &mut Report) -> Result<()>;

/// What unattended work adds to a load.
#[derive(Default)]
pub(crate) struct Hooks<'a> {
    /// Runs in the load's transaction, for a skipped load too.
    pub before_commit: Option<BeforeCommit<'a>>,
    /// The load fails if it cannot be recorded.
    pub audit_required: bool,
}

/// Runs one load whose inputs are already found.
pub(crate) fn run_with(plan: Plan, hooks: Hooks<'_>) -> Result<Report> {
    Ok(run_all(vec![(plan, Vec::new())], hooks)?.remove(0))
}

/// Runs the loads in order, and commits all or none. An error carries the report of the load that failed.
pub(super) fn run_all(loads: Vec<(Plan, Vec<Source>)>, hooks: Hooks<'_>) -> Result<Vec<Report>> {
    let (plans, sources): (Vec<_>, Vec<_>) = loads.into_iter().unzip();
    let Some(first) = plans.first() else { return Ok(Vec::new()) };
    let (target, control) = (common_target(&plans)?, first.control.clone());
    let mut run = Run { target, control, tasks: Vec::new(), hooks, current: 0, is_unreachable: false };
    // An input that did not come is a failed load like any other: recorded, and sent to `notify`.
    let mut found = Ok(());
    for (mut plan, sources) in plans.into_iter().zip(sources) {
        if found.is_ok() {
            (run.current, found) = (run.tasks.len(), plan.locate(sources));
        }
        run.tasks.push(Task::new(plan, &run.target, run.hooks.audit_required));
    }
    let outcome = found.and_then(|()| run.load()).map_err(|error| run.fail(error));
    run.tasks.iter_mut().for_each(Task::finish);
    match outcome {
        Ok(()) => Ok(run.tasks.into_iter().map(|task| task.report).collect()),
        Err(error) => Err(error.with_report(run.tasks.swap_remove(run.current).report)),
    }
}

fn common_target(plans: &[Plan]) -> Result<Target> {
    let choose = |plan: &Plan| Target::choose(plan.spec.target.as_deref(), plan.spec.archive_dir.is_some());
    let target = choose(&plans[0])?;
    for plan in &plans[1..] {
        let other = choose(plan)?;
        if other != target {
            return Err(Error::spec(format!(
                "a job has one target, but its loads name {target} and {other}; give --to"
            )));
        }
    }
    Ok(target)
}

struct Run<'a> {
    target: Target,
    control: Control,
    tasks: Vec<Task>,
    hooks: Hooks<'a>,
    /// The task to which a failure belongs.
    current: usize,
    /// A login has failed. Trying it again would double the wait, and count towards a lockout.
    is_unreachable: bool,
}

impl Run<'_> {
    fn load(&mut self) -> Result<()> {
        let is_job = self.tasks.len() > 1;
        self.each(|task| if is_job || task.plan.spec.validate_first { task.validate() } else { Ok(()) })?;
        if self.target.is_database() { self.load_database() } else { self.load_file() }
    }

    fn each(&mut self, mut step: impl FnMut(&mut Task) -> Result<()>) -> Result<()> {
        for (index, task) in self.tasks.iter_mut().enumerate() {
            self.current = index;
            step(task)?;
        }
        Ok(())
    }

    fn specs(&self) -> Vec<Arc<Spec>> {
        self.tasks.iter().map(|task| task.plan.spec.clone()).collect()
    }

    fn load_file(&mut self) -> Result<()> {
        let mut sink = FileSink::new(&self.target, &self.tasks[0].plan.workers)?;
        let written = self.each(|task| task.write(&mut sink)).and_then(|()| self.control.proceed());
        if let Err(error) = written.and_then(|()| sink.publish()) {
            sink.abort();
            return Err(error);
        }
        self.tasks.iter_mut().for_each(|task| task.archive(None));
        Ok(())
    }

    fn load_database(&mut self) -> Result<()> {
        let mut db = db::connect(&self.target, &self.control).inspect_err(|_| self.is_unreachable = true)?;
        self.open_audit(&mut *db)?;
        let mut sink = DatabaseSink::open(db, &self.target, self.specs(), &self.control, &self.tasks[0].plan.workers)?;
        if let Err(error) = self.write_tables(&mut sink) {
            return Err(abort(sink, error));
        }
        let Err(error) = sink.publish() else {
            // The locks are still held, so that no other load takes up a file that is about to move.
            for task in &mut self.tasks {
                task.archive(Some(sink.db()));
                task.compare(sink.db());
            }
            return Ok(());
        };
        let has_answered = sink.db().rollback().and_then(|()| sink.db().query("SELECT 1", &[])).is_ok();
        let error = abort(sink, error);
        if has_answered { Err(error) } else { self.settle_lost_commit(error) }
    }

    /// Without the right to the audit table, loads go on unrecorded.
    fn open_audit(&mut self, db: &mut dyn Database) -> Result<()> {
        if !self.tasks.iter().any(|task| task.is_audited) {
            return Ok(());
        }
        let Err(error) = audit::open(db) else { return Ok(()) };
        self.control.proceed()?;
        // SQLite has no rights to lack: there the cause is a lock or the disk, and going on could append a file twice.
        if self.hooks.audit_required || db.dialect() == Dialect::Sqlite || own_tables::are_newer(db) {
            return Err(error);
        }
        self.tasks.iter_mut().filter(|task| task.is_audited).for_each(|task| task.go_unrecorded(&error));
        Ok(())
    }

    fn write_tables(&mut self, sink: &mut DatabaseSink) -> Result<()> {
        // Each load is recorded before the next begins, which may be for the same table and file.
        self.each(|task| {
            task.find_loaded_files(sink)?;
            let written = task.write(sink);
            sink.take_warnings().into_iter().for_each(|warning| task.warn(warning));
            written?;
            if sink.awaits_swap(&task.plan.spec) { Ok(()) } else { task.record(sink.transaction()?) }
        })?;
        let awaiting: Vec<_> = self.tasks.iter_mut().filter(|task| sink.awaits_swap(&task.plan.spec)).collect();
        sink.swap_waiting()?;
        for task in awaiting {
            task.record(sink.transaction()?)?;
        }
        if let Some(before_commit) = &mut self.hooks.before_commit {
            before_commit(sink.transaction()?, &mut self.tasks[0].report)?;
        }
        self.control.proceed()
    }

    /// The server may have committed before the connection went. The audit row tells, as it commits with the rows.
    fn settle_lost_commit(&mut self, error: Error) -> Result<()> {
        let look_up = || -> Result<Option<(Box<dyn Database>, bool)>> {
            let Some(task) = self.tasks.iter().rfind(|task| task.is_audited) else { return Ok(None) };
            let mut db = db::connect_after_failure(&self.target, &Control::default())?;
            sink::lock_tables(&mut *db, &self.specs(), LOST_COMMIT_WAIT)?;
            let has_committed = audit::has_load(&mut *db, &task.plan.load_id)?;
            Ok(Some((db, has_committed)))
        };
        match look_up() {
            Ok(Some((mut db, true))) => {
                for task in &mut self.tasks {
                    task.warn(
                        "the connection was lost during the commit; fastload_loads shows that it went through".into(),
                    );
                    task.archive(Some(&mut *db));
                }
                Ok(())
            }
            Ok(Some((_, false))) => Err(error.within("the commit did not go through")),
            Ok(None) | Err(_) => {
                self.tasks.iter_mut().for_each(|task| task.is_audited = false);
                Err(error
                    .within("the outcome is unknown, so look at the table before loading again; during the commit"))
            }
        }
    }

    /// Marks every load as failed, and records that where it can.
    fn fail(&mut self, error: Error) -> Error {
        let knock_on = Error::new(error.kind(), "nothing was loaded, as another load of the job failed");
        for (index, task) in self.tasks.iter_mut().enumerate() {
            task.fail(if index == self.current { &error } else { &knock_on });
        }
        // Input that fails before the target is touched makes no SQLite file.
        let is_absent = matches!(&self.target, Target::Sqlite(path) if !path.exists());
        if !is_absent && !self.is_unreachable && self.tasks.iter().any(|task| task.is_audited) {
            // The caller learns of the failure in any case, and it may be the server's.
            self.record_failure().ok();
        }
        error
    }

    fn record_failure(&mut self) -> Result<()> {
        let mut db = db::connect_after_failure(&self.target, &self.control)?;
        audit::open(&mut *db)?;
        self.tasks.iter_mut().try_for_each(|task| db::transaction(&mut *db, |db| task.record(db)))
    }
}

fn abort(sink: DatabaseSink, error: Error) -> Error {
    let is_partly_published = sink.is_partly_published();
    sink.abort();
    if is_partly_published {
        return error.within(
            "this server commits at a swap or at a hook's DDL, so the rows loaded until then stay; after that",
        );
    }
    error
}
