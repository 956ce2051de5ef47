//! How one column of a spec is read.

use arrow_array::types::{Date32Type, Decimal128Type, Time64MicrosecondType, TimestampMicrosecondType};
use arrow_array::types::{Float32Type, Float64Type, Int16Type, Int32Type, Int64Type, UInt8Type};
use arrow_array::{Array, ArrayRef, BooleanArray, Scalar};

use super::boolean::BooleanReader;
use super::builder::{Builder, Reader, ValueBuilder};
use super::bytes::{BinaryBuilder, UuidReader};
use super::exact::ExactReader;
use super::float::FloatReader;
use super::number::NumberMarks;
use super::temporal::{TemporalReader, TemporalRules};
use super::text::TextBuilder;
use super::{Problem, Spelling};
use crate::parse::{Isa, Tile};
use crate::spec::{Column, ColumnType, FileSpec};

/// Which cells hold a typed value, printed in ISO spelling, rather than what somebody wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Typing {
    None,
    /// As in a sheet, whose text cells are quoted.
    Unquoted,
    All,
}

/// One column's settings, with the file's filled in.
pub(crate) struct Converter {
    pub(super) kind: ColumnType,
    pub(super) round: bool,
    pub(super) trim: bool,
    /// Whether NULL is a fault, there being no default.
    pub(super) rejects_null: bool,
    pub(super) rejects_empty: bool,
    pub(super) empty_is_null: bool,
    /// The other texts that mean NULL.
    pub(super) null_texts: Vec<String>,
    pub(super) quoted_nulls: bool,
    pub(super) typing: Typing,
    marks: NumberMarks,
    temporal: TemporalRules,
    default: Option<ArrayRef>,
}

/// One chunk of one column. A cell that has a problem is NULL.
pub(crate) struct Converted {
    pub values: ArrayRef,
    /// Rows of the chunk, rising.
    pub problems: Vec<(u32, Problem)>,
    pub spelling: Spelling,
}

impl Converter {
    /// `file.delimiter` is the one in use. An error gives the column's key at fault, and why.
    pub fn new(
        column: &Column,
        file: &FileSpec,
        required: bool,
        typing: Typing,
    ) -> Result<Self, (&'static str, String)> {
        let mut null_texts =
            column.null.as_ref().or(file.null.as_ref()).cloned().unwrap_or_else(|| vec![String::new()]);
        let empty_is_null = null_texts.iter().any(String::is_empty);
        null_texts.retain(|text| !text.is_empty());
        let default = column.default.as_ref().map(|default| literals(column, &[&default.0]));
        Ok(Self {
            kind: column.kind,
            round: column.round,
            trim: column.trim.or(file.trim).unwrap_or(false),
            rejects_null: required && default.is_none(),
            rejects_empty: required,
            empty_is_null,
            null_texts,
            quoted_nulls: file.quoted_nulls || typing == Typing::Unquoted,
            typing,
            marks: NumberMarks::new(column, file),
            temporal: TemporalRules::new(column).map_err(|reason| ("timezone", reason))?,
            default: default.transpose().map_err(|reason| ("default", reason))?,
        })
    }

    /// Without an `isa` no fast path is taken.
    pub fn builder(&self, spelling: Spelling, isa: Option<Isa>) -> Box<dyn Builder + '_> {
        fn values<'a, R: Reader + 'a>(
            column: &'a Converter,
            spelling: Spelling,
            isa: Option<Isa>,
            reader: impl Fn(bool) -> R,
        ) -> Box<dyn Builder + 'a> {
            Box::new(ValueBuilder::new(column, reader(false), reader(true), spelling, isa))
        }
        let marks = |typed| if typed { &NumberMarks::TYPED } else { &self.marks };
        let (kind, round, rules) = (self.kind, self.round, &self.temporal);
        match kind {
            ColumnType::Text | ColumnType::Varchar(_) => Box::new(TextBuilder::new(self, isa)),
            ColumnType::Binary => Box::new(BinaryBuilder::new(self)),
            ColumnType::Boolean => values(self, spelling, isa, |_| BooleanReader),
            ColumnType::Uuid => values(self, spelling, isa, |_| UuidReader),
            ColumnType::TinyInt => {
                values(self, spelling, isa, |typed| ExactReader::<UInt8Type>::new(kind, round, marks(typed)))
            }
            ColumnType::SmallInt => {
                values(self, spelling, isa, |typed| ExactReader::<Int16Type>::new(kind, round, marks(typed)))
            }
            ColumnType::Int => {
                values(self, spelling, isa, |typed| ExactReader::<Int32Type>::new(kind, round, marks(typed)))
            }
            ColumnType::BigInt => {
                values(self, spelling, isa, |typed| ExactReader::<Int64Type>::new(kind, round, marks(typed)))
            }
            ColumnType::Decimal { .. } => {
                values(self, spelling, isa, |typed| ExactReader::<Decimal128Type>::new(kind, round, marks(typed)))
            }
            ColumnType::Real => values(self, spelling, isa, |typed| FloatReader::<Float32Type>::new(marks(typed))),
            ColumnType::Double => values(self, spelling, isa, |typed| FloatReader::<Float64Type>::new(marks(typed))),
            ColumnType::Date => values(self, spelling, isa, |typed| TemporalReader::<Date32Type>::new(rules, typed)),
            ColumnType::Time => {
                values(self, spelling, isa, |typed| TemporalReader::<Time64MicrosecondType>::new(rules, typed))
            }
            ColumnType::Timestamp | ColumnType::TimestampTz => {
                values(self, spelling, isa, |typed| TemporalReader::<TimestampMicrosecondType>::new(rules, typed))
            }
        }
    }

    /// Converts texts that come from no file, such as an Arrow column's.
    pub fn convert<'t>(&self, texts: impl IntoIterator<Item = Option<&'t str>>, spelling: Spelling) -> Converted {
        let mut builder = self.builder(spelling, Some(Isa::best()));
        builder.append(&Tile::of_texts(texts), 0);
        builder.finish()
    }

    /// Puts the column's default in place of each NULL.
    pub fn fill_nulls(&self, values: ArrayRef) -> ArrayRef {
        let (Some(default), Some(valid)) = (&self.default, values.nulls()) else { return values };
        arrow_select::zip::zip(&BooleanArray::from(valid.inner().clone()), &values, &Scalar::new(default))
            .expect("the default has the column's type")
    }

    pub(super) fn is_null_text(&self, text: &[u8]) -> bool {
        self.null_texts.iter().any(|null| null.len() == text.len() && null.bytes().zip(text).all(|(a, &b)| a == b))
    }
}

/// Values written in a spec, as the column's type: in ISO spelling, or else as the column states.
pub(crate) fn literals(column: &Column, texts: &[&str]) -> Result<ArrayRef, String> {
    let bare = Column { default: None, null: Some(Vec::new()), trim: Some(false), ..column.clone() };
    let converter = Converter::new(&bare, &FileSpec::default(), !column.kind.is_text(), Typing::All)
        .map_err(|(_, reason)| reason)?;
    let converted = converter.convert(texts.iter().copied().map(Some), Spelling::default());
    match converted.problems.first() {
        Some((_, Problem::Missing | Problem::NullWord)) => Err(Problem::Unreadable.explain(column)),
        Some((_, problem)) => Err(problem.explain(column)),
        None if converted.spelling.guessed_at.or(converted.spelling.contradicted_at).is_some() => {
            Err("it reads two ways; write it as 1234.5 or 2024-01-31".into())
        }
        None => Ok(converted.values),
    }
}
