//! Loads big, dirty delimited files into databases: fast, validated, all or nothing.

mod control;
mod error;
mod options;
mod report;
mod workers;

pub mod spec;

mod source;

mod parse;

mod convert;

mod rules;

mod engine;

mod db;

mod sink;

mod load;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Excerpt, Location, Result};
pub use load::{Load, Rows, check, read};
pub use options::Options;
pub use report::{Problem, Report, RowError, Status};
pub use source::Source;
pub use spec::{Mode, Spec};
