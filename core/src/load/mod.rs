//! The one pipeline: plan, tolerance, rejects, commit, archive, notify, report.

pub(crate) mod anomaly;
mod intake;
mod notify;
#[cfg(any(test, fuzzing))]
pub mod oracle;
pub(crate) mod past;
mod ping;
pub(crate) mod pipeline;
mod rejects;
mod request;
mod rows;
mod tally;
mod task;

pub(crate) use intake::{Intake, Wants};
pub use ping::ping;
pub(crate) use request::Plan;
pub use request::{Load, check, load, load_all, read};
pub use rows::Rows;
