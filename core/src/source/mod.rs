//! Where bytes come from.

mod content;
mod input;
mod local;
mod locate;
mod names;
mod once;
mod stamp;

pub(crate) use content::Content;
pub use content::Source;
pub(crate) use input::Input;
pub(crate) use locate::{is_url, locate};
pub(crate) use names::companion;
