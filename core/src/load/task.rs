//! One load on its way through the pipeline: its files, and the report and audit rows that it builds up.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Intake, Plan, Wants, anomaly, notify};
use crate::db::audit::{self, Entry, FileEntry, Past};
use crate::db::{self, Database, Target};
use crate::rules::Check;
use crate::sink::{self, DatabaseSink, Sink};
use crate::source::{self, Input};
use crate::{Error, ErrorKind, Mode, Report, Result, Status};

pub(super) struct Task {
    /// Once it is written, its inputs are those that were not passed over.
    pub plan: Plan,
    pub report: Report,
    pub is_audited: bool,
    files: Vec<File>,
    is_new_table: bool,
    error_kind: Option<ErrorKind>,
}

struct File {
    input: Input,
    entry: FileEntry,
    /// The earlier load that makes this one pass the file over.
    taken_by: Option<Past>,
}

impl Task {
    pub fn new(mut plan: Plan, target: &Target, audit_required: bool) -> Self {
        if plan.options.mended {
            // A few mended rows join the table; they must never stand in for it.
            let spec = Arc::make_mut(&mut plan.spec);
            spec.mode = if spec.mode.is_keyed() { Mode::Merge } else { Mode::Append };
        }
        let report = Report {
            load_id: plan.load_id.clone(),
            table: plan.spec.table.clone().filter(|_| target.is_database()),
            target: Some(target.to_string()),
            files: plan.inputs.iter().map(|input| input.name().to_owned()).collect(),
            ..Report::default()
        };
        let describe = |(number, input): (u64, &Input)| {
            // Two sheets of one workbook are not the same file twice.
            let sheet = plan.spec.file.sheet.as_ref().map(|sheet| format!(" [{sheet}]")).unwrap_or_default();
            let (name, source) = (format!("{}{sheet}", input.file_name()), input.name().to_owned());
            let entry = FileEntry { number, name, source, bytes: input.size().unwrap_or(0), ..FileEntry::default() };
            File { input: input.clone(), entry, taken_by: None }
        };
        let files = (1..).zip(&plan.inputs).map(describe).collect();
        let is_audited = target.is_database() && (audit_required || plan.spec.audit != Some(false));
        Self { plan, report, is_audited, files, is_new_table: false, error_kind: None }
    }

    pub fn warn(&mut self, warning: String) {
        self.report.warnings.push(warning);
    }

    /// Lets the load go on without the audit table.
    pub fn go_unrecorded(&mut self, cause: &Error) {
        self.is_audited = false;
        Arc::make_mut(&mut self.plan.spec).audit = Some(false);
        self.warn(format!(
            "this load is not recorded in fastload_loads, so its file will not be skipped next time: {cause}; \
             have the table's owner run `fastload init` and grant it, or set `audit = false`"
        ));
    }

    /// Reads the whole input, and writes nothing.
    pub fn validate(&mut self) -> Result<()> {
        self.plan.inputs.iter().try_for_each(|input| input.make_repeatable(&self.plan.control))?;
        let read_all = |rejects| -> Result<(Intake, Result<()>)> {
            let mut intake = self.intake(Vec::new(), false, rejects)?;
            let outcome = std::iter::from_fn(|| intake.next().transpose()).try_for_each(|batch| batch.map(drop));
            Ok((intake, outcome))
        };
        // The rejects come from the reading that ends the load: the one that writes, unless this one fails.
        let (intake, outcome) = match read_all(false)? {
            (_, Ok(())) => return Ok(()),
            (_, Err(error)) if error.kind() == ErrorKind::Data && self.plan.spec.rejects.is_some() => {
                (read_all(true)?.0, Err(error))
            }
            failed => failed,
        };
        self.absorb(&intake);
        outcome
    }

    fn intake(&self, target_checks: Vec<Box<dyn Check>>, hash: bool, rejects: bool) -> Result<Intake> {
        let invalid_keys = self.plan.spec.mode == Mode::Sync;
        Intake::new(&self.plan, Wants { target_checks, hash, invalid_keys, rejects })
    }

    /// Takes over what a reading found.
    fn absorb(&mut self, intake: &Intake) {
        let Report { table, target, files, mut warnings, .. } = std::mem::take(&mut self.report);
        let read = intake.report();
        warnings.extend_from_slice(&read.warnings);
        self.report = Report { table, target, files, warnings, ..read };

        let mut entries = self.files.iter_mut().filter(|file| file.taken_by.is_none()).map(|file| &mut file.entry);
        let (mut rows_read, mut rows_invalid) = (self.report.rows_read, self.report.rows_invalid);
        for (read, entry) in intake.files().iter().zip(&mut entries) {
            entry.hash = read.hash.clone();
            entry.bytes = if entry.bytes == 0 { read.bytes } else { entry.bytes };
            (entry.rows_read, entry.rows_loaded, entry.rows_invalid) =
                (read.rows_read, read.rows_valid, read.rows_invalid);
            rows_read -= read.rows_read;
            rows_invalid -= read.rows_invalid;
        }
        if let Some(unfinished) = entries.next() {
            (unfinished.rows_read, unfinished.rows_invalid) = (rows_read, rows_invalid);
        }
    }

    /// Marks the files that the table already has: any that it took, for `append`; in the other modes, those of its
    /// last load, if that was stopped between its commit and its archive.
    pub fn find_loaded_files(&mut self, sink: &mut DatabaseSink) -> Result<()> {
        let spec = self.plan.spec.clone();
        let appends = spec.mode == Mode::Append;
        if !self.is_audited || self.plan.options.force || !(appends || spec.archive_dir.is_some()) {
            return Ok(());
        }
        let table = sink::table_of(sink.db(), &spec)?;
        for File { input, entry, taken_by } in self.files.iter_mut().filter(|file| file.input.stamp().is_some()) {
            let mut alike = audit::taken(sink.db(), &table, &entry.name)?;
            alike.retain(|past| appends || (past.is_latest && past.awaits_archive && past.mode == Some(spec.mode)));
            alike.retain(|past| input.size().is_none_or(|size| size == past.bytes));
            if !alike.is_empty() && sink.has_rows(&table)? {
                entry.hash = Some(source::hash(input.open()?, &self.plan.control)?);
                *taken_by = alike.into_iter().find(|past| past.hash == entry.hash);
            }
        }
        Ok(())
    }

    /// Hands the input to the sink, which is yet to publish it.
    pub fn write(&mut self, sink: &mut dyn Sink) -> Result<()> {
        if self.files.iter().all(|file| file.taken_by.is_some()) {
            self.skip();
            return Ok(());
        }
        let checks = sink.prepare(&self.plan.spec)?;
        if !sink.keeps_earlier_rows() {
            // The mode or `pre_sql` removes what the earlier loads left.
            self.files.iter_mut().for_each(|file| file.taken_by = None);
        }
        self.report.warnings.extend(self.skip_notices());
        self.plan.inputs =
            self.files.iter().filter(|file| file.taken_by.is_none()).map(|file| file.input.clone()).collect();
        let mut intake = self.intake(checks, self.is_audited, true)?;
        let written = sink.write(&mut || intake.next());
        self.absorb(&intake);
        let written = written?;
        self.is_new_table = written.is_new;
        let report = &mut self.report;
        report.status = Status::Loaded;
        report.rows_loaded = written.rows;
        (report.rows_inserted, report.rows_updated, report.rows_deleted) =
            (written.inserted, written.updated, written.deleted);
        report.message = summary(report);
        Ok(())
    }

    fn skip(&mut self) {
        self.report.status = Status::Skipped;
        let mut notices = self.skip_notices();
        self.report.message = match notices.len() {
            1 => notices.remove(0),
            files => format!("skipped all {files} files, which were already loaded; --force loads them again"),
        };
        self.report.warnings.extend(notices);
    }

    fn skip_notices(&self) -> Vec<String> {
        let table = self.report.table.as_deref().unwrap_or_default();
        let notice = |file: &File| {
            let (name, load_id) = (file.input.name(), &file.taken_by.as_ref()?.load_id);
            Some(format!("skipped {name}: already loaded into {table} by load {load_id}; --force loads it again"))
        };
        self.files.iter().filter_map(notice).collect()
    }

    /// Adds the audit rows, as the report now stands.
    pub fn record(&mut self, db: &mut dyn Database) -> Result<()> {
        if !self.is_audited {
            return Ok(());
        }
        self.stop_clock();
        let spec = &self.plan.spec;
        let entry = Entry {
            report: &self.report,
            status: self.report.status,
            spec: spec.name(),
            table: &sink::table_of(db, spec)?,
            mode: spec.mode,
            is_new_table: self.is_new_table,
            started: self.plan.started,
            error_kind: self.error_kind,
            is_to_archive: spec.archive_dir.is_some(),
        };
        if self.files.is_empty() {
            return audit::record(db, &entry, &FileEntry { number: 1, ..FileEntry::default() });
        }
        for file in &self.files {
            let status = if file.taken_by.is_some() { Status::Skipped } else { entry.status };
            audit::record(db, &Entry { status, ..entry }, &file.entry)?;
        }
        Ok(())
    }

    pub fn fail(&mut self, error: &Error) {
        self.error_kind = Some(error.kind());
        self.is_new_table = false;
        self.files.iter_mut().for_each(|file| file.entry.rows_loaded = 0);
        let unloaded = Report {
            rows_loaded: 0,
            rows_inserted: None,
            rows_updated: None,
            rows_deleted: None,
            ..std::mem::take(&mut self.report)
        };
        self.report = unloaded.failed(error);
    }

    /// Moves the files, once their rows are committed. Nothing here can fail the load.
    pub fn archive(&mut self, db: Option<&mut dyn Database>) {
        let now = Timestamp::now();
        let mut moved = Vec::new();
        for File { input, entry, taken_by } in self.files.iter().filter(|file| file.input.stamp().is_some()) {
            let Some(dir) = self.plan.spec.archive_dir_for(input.path().is_some()) else { continue };
            match input.archive(dir, now) {
                Ok(place) => {
                    moved.push((&self.plan.load_id, entry.number, place.clone()));
                    let stopped = taken_by.as_ref().filter(|past| past.awaits_archive);
                    moved.extend(stopped.map(|past| (&past.load_id, past.file_number, place.clone())));
                    self.report.archived_to.push(place);
                }
                Err(error) => self.report.warnings.push(format!("{} was not archived: {error}", input.name())),
            }
        }
        if let Some(db) = db.filter(|_| self.is_audited && !moved.is_empty()) {
            let note = |db: &mut dyn Database| {
                moved.iter().try_for_each(|(load_id, number, place)| audit::record_archive(db, load_id, *number, place))
            };
            if let Err(error) = db::transaction(db, note) {
                self.report.warnings.push(format!("the archive is not recorded in fastload_loads: {error}"));
            }
        }
    }

    /// Warns if the committed load stands out from the table's recent ones. Mended rows are bound to.
    pub fn compare(&mut self, db: &mut dyn Database) {
        if self.is_audited && self.report.status == Status::Loaded && !self.plan.options.mended {
            let found =
                sink::table_of(db, &self.plan.spec).and_then(|table| anomaly::warnings(db, &table, &self.plan.load_id));
            let unknown = |error| vec![format!("the load was not compared with earlier ones: {error}")];
            self.report.warnings.extend(found.unwrap_or_else(unknown));
        }
    }

    /// Completes the report, and sends it to `notify`.
    pub fn finish(&mut self) {
        self.stop_clock();
        if let Some(url) = &self.plan.spec.notify
            && let Err(error) = notify::send(url, &self.report)
        {
            self.warn(format!("notify failed: {error}"));
        }
    }

    fn stop_clock(&mut self) {
        self.report.seconds = Timestamp::now().duration_since(self.plan.started).as_secs_f64().max(0.0);
    }
}

fn summary(report: &Report) -> String {
    let rows = |count: u64| format!("{count} {}", if count == 1 { "row" } else { "rows" });
    let place = report.table.as_ref().or(report.target.as_ref()).map_or("", String::as_str);
    let mut message = format!("loaded {} into {place}", rows(report.rows_loaded));
    if let (Some(inserted), Some(updated), Some(deleted)) =
        (report.rows_inserted, report.rows_updated, report.rows_deleted)
    {
        message += &format!(" ({inserted} inserted, {updated} updated, {deleted} deleted)");
    }
    if report.rows_invalid > 0 {
        message += &format!("; left out {} as invalid", rows(report.rows_invalid));
    }
    message
}
