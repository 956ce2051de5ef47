//! What the user declares about a file and its table, and what one call changes of that.

mod check;
mod column;
mod column_type;
mod deserializer;
mod document;
mod file;
mod model;
mod options;
mod parse;
mod resolve;
mod suggest;
mod target_file;
mod variables;

#[cfg(test)]
mod tests;

pub use column::{Column, Literal, OnInvalid};
pub(crate) use column::{ValuePart, loose};
pub use column_type::ColumnType;
pub(crate) use document::{Document, may_hold_password};
pub use file::{Encoding, ExtraColumns, FileSpec, Format, MissingColumns, Sheet, ShortRows};
pub(crate) use model::MAX_ROW_BYTES;
pub use model::{MAX_COLUMNS, Mode, Spec};
pub use options::Options;
pub(crate) use resolve::{anchor_input, anchor_target};
pub(crate) use suggest::did_you_mean;
pub(crate) use target_file::TargetFile;
pub(crate) use variables::Variables;
