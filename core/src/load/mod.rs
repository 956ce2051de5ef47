//! The one pipeline: plan, tolerance, rejects, commit, archive, notify, report.

mod intake;
mod notify;
mod rejects;
mod request;
mod rows;
mod tally;

pub(crate) use intake::{FileRead, Intake, Wants};
pub(crate) use request::Plan;
pub use request::{Load, check, read};
pub use rows::Rows;
