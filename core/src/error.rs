//! The one error type.

use std::fmt;

use crate::{Excerpt, Report, RowError, Status};

/// The result of any fastload call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The data was refused.
    Data,
    /// The call or the spec is wrong.
    Spec,
    /// The input could not be read, or changed while it was read.
    Source,
    /// The target could not be reached or written.
    Target,
    /// The caller stopped the work.
    Cancelled,
}

impl ErrorKind {
    /// The command's exit status for this kind.
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Data => 1,
            Self::Spec => 2,
            Self::Source | Self::Target => 3,
            Self::Cancelled => 130,
        }
    }
}

/// A place in a spec's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The spec's path, or its key.
    pub file: String,
    /// The line, from 1.
    pub line: u64,
    /// That line.
    pub excerpt: Excerpt,
}

/// A failure. Its message holds no cell and no password, so it is safe to log.
#[derive(Clone)]
pub struct Error(Box<Failure>);

#[derive(Clone)]
struct Failure {
    kind: ErrorKind,
    message: String,
    detail: Option<String>,
    location: Option<Location>,
    report: Option<Report>,
    blames_rows: bool,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, blames_rows) = (message.into(), kind == ErrorKind::Data);
        Self(Box::new(Failure { kind, message, detail: None, location: None, report: None, blames_rows }))
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn spec(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Spec, message)
    }

    pub(crate) fn source(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Source, message)
    }

    pub(crate) fn unreadable(input: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::source(format!("cannot read {input}: {cause}"))
    }

    pub(crate) fn target(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Target, message)
    }

    /// Adds text that may quote cells, such as a server's own words.
    pub(crate) fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = Some(detail.into());
        self
    }

    /// Says whether a server refused the rows themselves, as a constraint or a trigger does.
    pub(crate) fn blaming_rows(mut self, blames_rows: bool) -> Self {
        self.0.blames_rows = blames_rows;
        self
    }

    /// Whether the same rows would be refused again, so that a retry is of no use.
    pub(crate) fn blames_rows(&self) -> bool {
        self.0.blames_rows
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn within(mut self, context: &str) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    pub(crate) fn with_location(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    /// Adds what the load had found by the time it failed.
    pub(crate) fn with_report(mut self, report: Report) -> Self {
        self.0.report = Some(report.failed(&self));
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, and what to change.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A server's own words. They may quote cells: show them to the caller, and keep them out of logs.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// Where in the spec the fault is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The report of the failed call.
    pub fn report(&self) -> Report {
        self.0.report.clone().unwrap_or_else(|| Report::default().failed(self))
    }
}

impl Report {
    pub(crate) fn failed(mut self, error: &Error) -> Self {
        self.status = Status::Failed;
        self.message = error.message().to_owned();
        // A server's words can quote cells, so they go where cells go.
        if let Some(detail) = error.detail()
            && self.errors.last().is_none_or(|last| last.value.as_deref() != Some(detail))
        {
            self.errors.push(RowError {
                file: self.files.last().cloned().unwrap_or_default(),
                line: None,
                column: None,
                value: Some(detail.to_owned()),
                reason: self.message.clone(),
                excerpt: None,
            });
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

// By hand, because `unwrap` prints this into logs, and the report holds cells.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {}", self.kind(), self.message())
    }
}

impl std::error::Error for Error {}
