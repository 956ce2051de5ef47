//! Where bytes come from.

#[cfg(unix)]
mod bus_error;
mod compressed;
mod content;
mod decode;
mod digest;
mod input;
mod local;
mod locate;
mod mapped;
mod names;
mod once;
mod quoting;
#[cfg(feature = "remote")]
mod remote;
mod sheet;
mod stamp;
mod stream;
mod text;
mod window;

pub(crate) use content::Content;
pub use content::Source;
pub(crate) use decode::Charset;
pub(crate) use digest::{Digest, hash};
pub(crate) use input::Input;
pub(crate) use local::split_glob;
pub(crate) use locate::{is_url, locate, ping, waiting};
pub(crate) use names::{archived, companion, last_part, split_extensions};
pub(crate) use quoting::push_quoted;
#[cfg(feature = "remote")]
pub(crate) use remote::post_json;
pub(crate) use sheet::{RenderedSheet, render_sheet, workbook_format};
pub(crate) use stamp::Stamp;
pub(crate) use text::Text;
pub(crate) use window::Window;
