//! Where bytes come from.

mod content;

pub(crate) use content::Content;
pub use content::Source;
