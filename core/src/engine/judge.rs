//! Converted columns to a piece: adds the columns that are not read, and applies the rules.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, UInt32Array, new_null_array};
use jiff::Timestamp;

use super::piece::{Fault, Piece, Quotation, Why};
use super::{Settings, Shared};
use crate::convert::{Converted, Converter, Spelling, Typing, literals};
use crate::parse::{Flaw, Origin};
use crate::spec::{Column, ColumnType, FileSpec, ValuePart};
use crate::{Mode, Result};

/// A run of rows before the rules.
#[derive(Default)]
pub(super) struct Draft {
    /// For each column of the spec, its values if it is read.
    pub columns: Vec<Option<Converted>>,
    pub origins: Vec<Origin>,
    pub flawed: Vec<(Origin, Flaw)>,
    pub blank: Vec<Origin>,
}

/// Where a column's values come from in one input.
enum Fill {
    Read,
    Null,
    Constant(ArrayRef),
    /// The line's number, between each two of these texts.
    Line(Vec<String>, Box<Converter>),
}

pub(super) struct Judge {
    pub shared: Arc<Shared>,
    fills: Vec<Fill>,
    pub present: Arc<[bool]>,
}

impl Judge {
    pub fn new(shared: &Arc<Shared>, file_name: &str, is_read: impl Fn(usize) -> bool) -> Result<Self> {
        let spec = &shared.settings.spec;
        let fill = |(index, column): (usize, &Column)| {
            let (key, fill) = match &column.default {
                _ if is_read(index) => return Ok(Fill::Read),
                _ if column.value.is_some() => ("value", value_fill(column, file_name, &shared.settings)),
                Some(default) => ("default", literals(column, &[&default.0]).map(Fill::Constant)),
                None => return Ok(Fill::Null),
            };
            fill.map_err(|reason| spec.error_at(&format!("columns.{index}.{key}"), &reason))
        };
        let fills = spec.columns.iter().enumerate().map(fill).collect::<Result<Vec<_>>>()?;
        // A merge keeps what is stored of a column that the file lacks, so a default must not be written over it.
        let updates = matches!(spec.mode, Mode::Merge | Mode::Sync);
        let present = fills.iter().zip(&spec.columns).map(|(fill, column)| match fill {
            Fill::Null => false,
            Fill::Constant(_) => column.value.is_some() || !updates,
            Fill::Read | Fill::Line(..) => true,
        });
        Ok(Self { shared: shared.clone(), present: present.collect(), fills })
    }

    /// Whether `piece` needs its true `first_line`, which is known only once all rows before it are read.
    pub fn needs_lines(&self) -> bool {
        self.fills.iter().any(|fill| matches!(fill, Fill::Line(..)))
    }

    pub fn piece(&self, draft: Draft, first_line: u64, quotation: Box<dyn Quotation>) -> Piece {
        let Shared { settings, schema, checks, key_hasher } = &*self.shared;
        let Draft { columns, origins, flawed, blank } = draft;
        let mut faults = Vec::new();
        let mut arrays = Vec::with_capacity(self.fills.len());
        for (index, (fill, converted)) in self.fills.iter().zip(columns).enumerate() {
            let converted = match fill {
                Fill::Line(texts, converter) => {
                    Some(lines(texts, converter, &settings.spec.columns[index], first_line, &origins))
                }
                _ => converted,
            };
            arrays.push(match (converted, fill) {
                (Some(Converted { values, problems, .. }), _) => {
                    faults
                        .extend(problems.into_iter().map(|(row, problem)| (row as usize, index, Why::Value(problem))));
                    values
                }
                (None, Fill::Constant(value)) => {
                    arrow_select::take::take(value, &UInt32Array::from(vec![0; origins.len()]), None)
                        .expect("a constant has one value")
                }
                (None, _) => new_null_array(schema.field(index).data_type(), origins.len()),
            });
        }
        for (checks, why) in [(&settings.target_checks, Why::Unfit as fn(_) -> _), (checks, Why::Rule)] {
            for check in checks.iter().filter(|check| self.present[check.column()]) {
                let column = check.column();
                check.check(&arrays[column], &mut |row, reason| faults.push((row, column, why(reason.clone()))));
            }
        }
        let mut piece = Piece {
            rows: RecordBatch::try_new(schema.clone(), arrays)
                .expect("each column has its field's type and the same length"),
            origins,
            faults: flawed
                .into_iter()
                .map(|(origin, flaw)| Fault { origin, column: None, why: Why::Row(flaw) })
                .collect(),
            blank,
            invalid_keys: None,
            halt: None,
            first_line,
            keys: None,
            quotation,
        };
        piece.reject(faults, settings);
        piece.keys = key_hasher.as_ref().map(|hasher| hasher.prepare(&piece.rows));
        piece
    }
}

fn value_fill(column: &Column, file_name: &str, settings: &Settings) -> Result<Fill, String> {
    let mut texts = vec![String::new()];
    for part in &column.value_parts {
        let last = texts.len() - 1;
        match part {
            ValuePart::Text(text) => texts[last] += text,
            ValuePart::File => texts[last] += file_name,
            ValuePart::LoadId => texts[last] += &settings.load_id,
            ValuePart::LoadedAt => texts[last] += &loaded_at(settings.started, column.kind),
            ValuePart::Line => texts.push(String::new()),
        }
    }
    if let [constant] = &texts[..] {
        return literals(column, &[constant]).map(Fill::Constant);
    }
    let converter = Converter::new(column, &FileSpec::default(), false, Typing::All).map_err(|(_, reason)| reason)?;
    Ok(Fill::Line(texts, Box::new(converter)))
}

/// In UTC and whole seconds, which every target's timestamp can hold.
fn loaded_at(started: Timestamp, kind: ColumnType) -> String {
    let format = match kind {
        ColumnType::Date => "%Y-%m-%d",
        ColumnType::Time => "%H:%M:%S",
        ColumnType::Timestamp => "%Y-%m-%dT%H:%M:%S",
        _ => "%Y-%m-%dT%H:%M:%SZ",
    };
    started.strftime(format).to_string()
}

fn lines(texts: &[String], converter: &Converter, column: &Column, first_line: u64, origins: &[Origin]) -> Converted {
    let lines = origins.iter().map(|origin| first_line + u64::from(origin.line));
    if column.kind.is_integer() && texts == ["", ""] {
        let numbers = Int64Array::from_iter_values(lines.clone().map(u64::cast_signed));
        // A line that does not fit comes out NULL, and is left to the converter to explain.
        if let Some(values) =
            arrow_cast::cast(&numbers, &column.kind.data_type()).ok().filter(|values| values.null_count() == 0)
        {
            return Converted { values, problems: Vec::new(), spelling: Spelling::default() };
        }
    }
    let values: Vec<_> = lines.map(|line| texts.join(itoa::Buffer::new().format(line))).collect();
    converter.convert(values.iter().map(|value| Some(value.as_str())), Spelling::default())
}
