//! The subcommands that need no spec: `scan`, `import` and `count`.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use super::diagnostic::escape;
use super::inspect::typed_table;
use super::load::LoadOptions;
use super::output::{Output, note, warn};
use super::progress::{attend, attend_quietly};
use crate::spec::{Encoding, FileSpec, Format, Sheet, ShortRows};
use crate::{Error, ErrorKind, Load, Options, Report, Result, Scan, Scanned, Spec, Status, open_spec};

const PREVIEW_ROWS: usize = 5;

/// Files, and what the user knows of their layout.
#[derive(Args)]
struct Files {
    /// Files, folders, globs, URLs, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Such as windows-1252 or utf-16 [default: a BOM's, then utf-8]
    #[arg(long, value_name = "LABEL", value_parser = |label: &str| Encoding::try_from(label.to_owned()))]
    encoding: Option<Encoding>,
    /// One or more characters, or \t [default: found]
    #[arg(long)]
    delimiter: Option<String>,
    /// delimited, xlsx, xls or ods [default: from the extension]
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Format>(name.into()))]
    format: Option<Format>,
    /// A workbook's sheet: its name, or its number from 1 [default: the first]
    #[arg(long)]
    sheet: Option<String>,
    /// Lines to ignore at the top [default: found]
    #[arg(long, value_name = "N")]
    skip_rows: Option<u64>,
    /// The first row names the columns [default: found]
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// A row that omits its last fields has NULLs there, and is not invalid
    #[arg(long)]
    pad_short_rows: bool,
}

impl From<Files> for Scan {
    fn from(files: Files) -> Self {
        let Files { paths, encoding, delimiter, format, sheet, skip_rows, header, no_header, pad_short_rows } = files;
        let short_rows = if pad_short_rows { ShortRows::Null } else { ShortRows::Invalid };
        let sheet = sheet.map(|sheet| sheet.parse().map_or(Sheet::Name(sheet), Sheet::Number));
        let header = (header || no_header).then_some(header);
        let file =
            FileSpec { encoding, delimiter, format, sheet, skip_rows, header, short_rows, ..FileSpec::default() };
        paths.into_iter().fold(Self::default().file(file), Self::source)
    }
}

#[derive(Args)]
pub(super) struct ScanCommand {
    #[command(flatten)]
    files: Files,
    /// Threads that parse [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
}

#[derive(Serialize)]
struct ScanReport<'a> {
    #[serde(flatten)]
    report: Report,
    spec: &'a Spec,
    text: &'a str,
}

impl ScanCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        let scan = Scan::from(self.files).options(Options { threads: self.threads, ..Options::default() });
        let Scanned { spec, text, warnings, .. } = attend(|control| scan.control(control).run())?;
        if !output.is_json {
            return output.print(&text);
        }
        let message = format!("found {} columns", spec.columns.len());
        let report = Report { status: Status::Valid, message, warnings, ..Report::default() };
        output.json(&ScanReport { report, spec: &spec, text: &text })
    }
}

#[derive(Args)]
pub(super) struct Count {
    #[command(flatten)]
    files: Files,
    /// Take the layout from this spec [default: found]
    #[arg(long, conflicts_with_all = ["encoding", "delimiter", "format", "sheet", "skip_rows", "header", "no_header"])]
    spec: Option<String>,
}

impl Count {
    pub fn run(self, output: &Output) -> Result<()> {
        let spec = self.spec.map(|spec| open_spec(&spec, &Options::default())).transpose()?;
        let rows_read = attend(|control| Scan::from(self.files).control(control).count(spec.as_ref()))?;
        if output.is_json {
            return output.json(&Report {
                status: Status::Valid,
                message: format!("{rows_read} rows"),
                rows_read,
                ..Report::default()
            });
        }
        output.print(&format!("{rows_read}\n"))
    }
}

#[derive(Args)]
pub(super) struct Import {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    options: LoadOptions,
    /// On a terminal, load without showing the columns and asking
    #[arg(long, short)]
    yes: bool,
}

impl Import {
    pub fn run(self, output: &Output) -> Result<()> {
        let options = Options::from(self.options);
        if options.mended {
            return Err(Error::spec("--mended needs the spec of the first load: use `fastload load`"));
        }
        let has_user = io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
        let mut scanned = attend(|control| Scan::from(self.files).options(options.clone()).control(control).run())?;
        if has_user && !self.yes && !output.is_json {
            std::mem::take(&mut scanned.warnings).iter().for_each(|warning| warn(warning));
            confirm(&scanned, &options, output)?;
        }
        let outcome = attend(|control| Load::from(&scanned).options(options).control(control).run());
        let with_warnings =
            |report: Report| Report { warnings: [&scanned.warnings[..], &report.warnings].concat(), ..report };
        let report = outcome.map_err(|error| {
            let report = with_warnings(error.report());
            error.with_report(report)
        })?;
        output.report(&with_warnings(report));
        Ok(())
    }
}

fn confirm(scanned: &Scanned, options: &Options, output: &Output) -> Result<()> {
    let (rows, _) =
        attend(|control| Load::from(scanned).options(options.clone()).control(control).preview(PREVIEW_ROWS))?;
    output.print(&typed_table(&scanned.spec.columns, &rows).to_string())?;
    let table = scanned.spec.table.as_deref().unwrap_or_default();
    let loads = ask(&format!("Load into the table {table}, in mode {}?", scanned.spec.mode), true)?;
    let path = format!("{}.toml", table.replace(std::path::is_separator, "_"));
    if !Path::new(&path).exists() && ask(&format!("Save the spec as {path}?"), false)? {
        let saved = File::create_new(&path).and_then(|mut file| file.write_all(scanned.text.as_bytes()));
        saved.map_err(|error| Error::target(format!("cannot write {path}: {error}")))?;
        note(&format!("Saved {}", escape(&path)));
    }
    if loads { Ok(()) } else { Err(declined()) }
}

/// Ctrl-C and Ctrl-D end the command.
fn ask(question: &str, default: bool) -> Result<bool> {
    let _ = write!(io::stderr(), "{} {} ", escape(question), if default { "[Y/n]" } else { "[y/N]" });
    let (sender, answers) = mpsc::channel();
    thread::spawn(move || sender.send(io::stdin().lines().next()));
    let answer = attend_quietly(|control| {
        let wait = || (!control.is_cancelled()).then(|| answers.recv_timeout(Duration::from_millis(50)).ok());
        std::iter::from_fn(wait).flatten().next()??.ok()
    });
    let answer = answer.ok_or_else(declined)?.trim().to_lowercase();
    Ok(if answer.is_empty() { default } else { answer == "y" || answer == "yes" })
}

fn declined() -> Error {
    Error::new(ErrorKind::Cancelled, "nothing was loaded")
}
