//! What the user declares about a file and its table.

mod column_type;
mod model;

pub use column_type::ColumnType;
pub use model::*;
