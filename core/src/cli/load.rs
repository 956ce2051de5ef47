//! `load` and `run`, and the arguments that other subcommands share with them.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::output::Output;
use super::progress::attend;
use crate::{Job, Load, Mode, Options, Report, Result, Status, open_spec};

/// A spec and the files that it describes.
#[derive(Args)]
pub(super) struct Inputs {
    /// A TOML or JSON spec, or the key of a stored one
    spec: String,
    /// Files, folders, globs, URLs, or - for standard input [default: the spec's `path`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Inputs {
    pub fn into_load(self, options: Options) -> Result<Load> {
        let load = Load::new(open_spec(&self.spec, &options)?).options(options);
        Ok(self.paths.into_iter().fold(load, Load::source))
    }
}

/// The options of every subcommand that reads under a spec.
#[derive(Args)]
pub(super) struct ReadOptions {
    /// A database URL, or a .db, .sqlite, .parquet or .arrow file [default: the spec's, then FASTLOAD_TARGET, then
    /// ./fastload.db]
    #[arg(long, value_name = "TARGET")]
    to: Option<String>,
    /// The value of ${NAME} in the spec
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    vars: Vec<(String, String)>,
    /// Threads that parse and encode [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

impl From<ReadOptions> for Options {
    fn from(ReadOptions { to, vars, threads }: ReadOptions) -> Self {
        Self { to, vars: vars.into_iter().collect(), threads, ..Self::default() }
    }
}

/// The options that decide whether an input passes.
#[derive(Args)]
pub(super) struct CheckOptions {
    #[command(flatten)]
    read: ReadOptions,
    /// create, replace, refill, append, append_new, merge or sync [default: the spec's, then create]
    #[arg(long)]
    mode: Option<Mode>,
    /// The columns that identify a row
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    key: Option<Vec<String>>,
    /// How many invalid rows are passed over [default: the spec's, then 0]
    #[arg(long, value_name = "N")]
    max_invalid_rows: Option<u64>,
    /// Write the invalid rows here, and their reasons to FILE.errors.jsonl
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// The input is a corrected rejects file, whose rows are added to the table
    #[arg(long)]
    mended: bool,
}

impl From<CheckOptions> for Options {
    fn from(CheckOptions { read, mode, key, max_invalid_rows, rejects, mended }: CheckOptions) -> Self {
        Self { mode, key, max_invalid_rows, rejects, mended, ..read.into() }
    }
}

/// All the options of a load.
#[derive(Args)]
pub(super) struct LoadOptions {
    #[command(flatten)]
    check: CheckOptions,
    /// The table [default: the spec's, then the spec file's stem]
    #[arg(long)]
    table: Option<String>,
    /// Move the input here after the commit
    #[arg(long, value_name = "DIR")]
    archive_dir: Option<String>,
    /// Append a file even though the table has already taken it
    #[arg(long)]
    force: bool,
}

impl From<LoadOptions> for Options {
    fn from(LoadOptions { check, table, archive_dir, force }: LoadOptions) -> Self {
        Self { table, archive_dir, force, ..check.into() }
    }
}

#[derive(Args)]
pub(super) struct LoadCommand {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: LoadOptions,
}

impl LoadCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        let load = self.inputs.into_load(self.options.into())?;
        output.report(&attend(|control| load.control(control).run())?);
        Ok(())
    }
}

#[derive(Args)]
pub(super) struct Run {
    /// A TOML or JSON file that lists the loads
    job: PathBuf,
    #[command(flatten)]
    options: ReadOptions,
    /// Append files even though their tables have already taken them
    #[arg(long)]
    force: bool,
}

/// One report, as any subcommand gives, with each load's own under `loads`.
#[derive(Serialize)]
struct JobReport {
    #[serde(flatten)]
    total: Report,
    loads: Vec<Report>,
}

impl Run {
    pub fn run(self, output: &Output) -> Result<()> {
        let job = Job::from_path(&self.job)?;
        let loads = attend(|control| job.run(Options { force: self.force, ..self.options.into() }, control))?;
        if output.is_json {
            return output.json(&JobReport { total: total(&loads), loads });
        }
        loads.iter().for_each(|report| output.report(report));
        Ok(())
    }
}

fn total(loads: &[Report]) -> Report {
    let sum = |count: fn(&Report) -> u64| loads.iter().map(count).sum();
    let all = |texts: fn(&Report) -> &[String]| loads.iter().flat_map(texts).cloned().collect();
    Report {
        status: if loads.iter().all(|load| load.status == Status::Skipped) { Status::Skipped } else { Status::Loaded },
        message: loads.iter().map(|load| load.message.as_str()).collect::<Vec<_>>().join("; "),
        target: loads.first().and_then(|load| load.target.clone()),
        files: all(|load| &load.files),
        rows_read: sum(|load| load.rows_read),
        rows_loaded: sum(|load| load.rows_loaded),
        rows_invalid: sum(|load| load.rows_invalid),
        rows_blank: sum(|load| load.rows_blank),
        errors: loads.iter().flat_map(|load| &load.errors).take(Report::MAX_ERRORS).cloned().collect(),
        problems: loads.iter().flat_map(|load| &load.problems).cloned().collect(),
        warnings: all(|load| &load.warnings),
        archived_to: all(|load| &load.archived_to),
        rejects: all(|load| &load.rejects),
        bytes: sum(|load| load.bytes),
        seconds: loads.iter().map(|load| load.seconds).fold(0.0, f64::max),
        ..Report::default()
    }
}
