//! Loads big, dirty delimited files into databases: fast, validated, all or nothing.

mod control;
mod error;
mod options;
mod report;
mod workers;

pub mod spec;

mod source;

mod rules;

mod db;

mod sink;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Excerpt, Location, Result};
pub use options::Options;
pub use report::{Problem, Report, RowError, Status};
pub use source::Source;
pub use spec::{Mode, Spec};
