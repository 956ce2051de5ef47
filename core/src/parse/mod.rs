//! Bytes to field positions.
//!
//! [`Splitter`] copies rows into a cache-sized [`Tile`] and notes where their fields end. The vector index takes every
//! run of rows that it can prove regular. The plain parser takes each row that is not, and defines the truth.

mod boundary;
mod cells;
mod dialect;
mod fixed_width;
mod index;
mod places;
mod plain;
mod simd;
mod splitter;
mod tile;

pub(crate) use boundary::likely_row_start;
pub(crate) use cells::{Cell, Cells, GROUP, ones};
pub(crate) use dialect::{Dialect, count_line_breaks};
pub(crate) use fixed_width::FixedWidth;
pub(crate) use plain::{Field, Parsed, PlainParser, QuoteEnd};
pub(crate) use simd::{Isa, Kernel, Portable, Simd, combine_digits, non_digits};
pub(crate) use splitter::{Flaw, Layout, Origin, Shape, Split, Splitter};
pub(crate) use tile::Tile;

pub(crate) use crate::spec::MAX_ROW_BYTES;
