//! What the user declares about a file and its table.

mod check;
mod column;
mod column_type;
mod deserializer;
mod document;
mod file;
mod model;
mod parse;
mod resolve;
mod suggest;
mod variables;

#[cfg(test)]
mod tests;

pub(crate) use column::ValuePart;
pub use column::{Column, Literal, OnInvalid};
pub use column_type::ColumnType;
pub(crate) use document::Document;
#[cfg(feature = "cli")]
pub(crate) use document::may_hold_password;
pub use file::{Encoding, ExtraColumns, FileSpec, Format, MissingColumns, Sheet, ShortRows};
pub use model::{MAX_COLUMNS, Mode, Spec};
pub(crate) use resolve::{anchor_input, anchor_target};
pub(crate) use suggest::nearest;
pub(crate) use variables::Variables;
