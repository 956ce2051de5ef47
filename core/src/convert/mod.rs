//! Fields to Arrow columns, one loop a column.
//!
//! Each type has one general reader, which decides and explains, and fast paths that only ever say "this value" or
//! "not mine".

mod arrow;
mod boolean;
mod builder;
mod bytes;
mod calendar;
mod column;
mod digits;
mod exact;
mod fast_moment;
mod float;
mod measure;
mod moment;
mod number;
mod problem;
mod spelling;
mod stated_format;
mod temporal;
mod text;

pub(crate) use arrow::{printed, value_type};
pub(crate) use builder::Builder;
pub(crate) use calendar::DAY as MICROS_PER_DAY;
pub(crate) use column::{Converted, Converter, Typing, literals};
pub(crate) use measure::{FLOAT_DIGITS, Measure, Ruler, without_float_noise};
pub(crate) use problem::Problem;
pub(crate) use spelling::{Spelling, Way};
