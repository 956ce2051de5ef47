//! What the command prints: results on standard output, and all else on standard error.

use std::io::{self, Write};

use console::style;
use serde::Serialize;

use super::diagnostic::{self, escape};
use super::table::Table;
use crate::{Error, Report, Result};

/// Faults after this many take one line each.
const FAULTS_SHOWN_IN_FULL: usize = 10;

pub(super) struct Output {
    pub is_json: bool,
}

impl Output {
    /// Prints a result, which must be escaped already. A reader that has gone, as `head` does, is no failure.
    pub fn print(&self, text: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match writeln!(stdout, "{}", text.trim_end_matches('\n')).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::target(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn json(&self, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value).expect("what is printed has only text keys");
        self.print(&diagnostic::escape_json(&text))
    }

    /// Prints the report of a call that did its work. Not being able to is no reason for a status that denies it.
    pub fn report(&self, report: &Report) {
        let printed = if self.is_json { self.json(report) } else { self.describe(report) };
        if let Err(error) = printed {
            warn(error.message());
        }
    }

    /// Prints a failure, and returns its exit status.
    pub fn failure(&self, error: &Error) -> u8 {
        let report = error.report();
        if self.is_json {
            self.report(&report);
        } else {
            findings(&report);
            note(&diagnostic::failure(error));
            if let Some(summary) = summary(&report) {
                _ = self.print(&summary);
            }
        }
        error.kind().exit_status()
    }

    fn describe(&self, report: &Report) -> Result<()> {
        findings(report);
        let mut lines = vec![escape(&report.message)];
        lines.extend(report.archived_to.iter().map(|path| format!("archived to {}", escape(path))));
        lines.extend(summary(report));
        self.print(&lines.join("\n"))
    }
}

/// Prints to standard error, which has nowhere to report its own failure. The text must be escaped already.
pub(super) fn note(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}

pub(super) fn warn(warning: &str) {
    note(&format!("{}: {}", style("warning").for_stderr().yellow().bold(), escape(warning)));
}

/// Prints a report's warnings and invalid rows.
pub(super) fn findings(report: &Report) {
    report.warnings.iter().for_each(|warning| warn(warning));
    // One with no line is a server's refusal, which is shown with the failure.
    for (index, fault) in report.errors.iter().filter(|fault| fault.line.is_some()).enumerate() {
        note(&if index < FAULTS_SHOWN_IN_FULL { diagnostic::in_full(fault) } else { diagnostic::in_brief(fault) });
    }
    let unlisted =
        report.problems.iter().map(|problem| problem.rows).sum::<u64>().saturating_sub(report.errors.len() as u64);
    if unlisted > 0 {
        note(&format!("... and {unlisted} more; --rejects FILE keeps every invalid row"));
    }
    for path in &report.rejects {
        note(&format!("invalid rows are in {}", escape(path)));
    }
}

/// All faults by column and reason.
fn summary(report: &Report) -> Option<String> {
    let mut table = Table::new(["rows", "column", "first at", "problem"]).right_aligned([0]);
    for problem in &report.problems {
        let first = format!("{}:{}", problem.first_file, problem.first_line);
        table.push([&problem.rows.to_string(), problem.column.as_deref().unwrap_or("(row)"), &first, &problem.reason]);
    }
    (!report.problems.is_empty()).then(|| format!("\n{table}"))
}
