//! Where bytes come from.

mod content;
mod input;
mod local;
mod locate;
mod names;
mod once;
#[cfg(feature = "remote")]
mod remote;
mod stamp;

pub(crate) use content::Content;
pub use content::Source;
pub(crate) use input::Input;
pub(crate) use locate::{is_url, locate, ping, waiting};
pub(crate) use names::companion;
#[cfg(feature = "remote")]
pub(crate) use remote::post_json;
pub(crate) use stamp::Stamp;
