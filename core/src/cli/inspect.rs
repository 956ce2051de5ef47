//! The subcommands that write nothing: `check`, `preview` and `ping`.

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{Array, RecordBatch};
use arrow_cast::display::array_value_to_string;
use arrow_schema::DataType;
use clap::Args;
use serde::Serialize;

use super::diagnostic::shorten;
use super::load::{CheckOptions, Inputs, ReadOptions};
use super::output::{Output, findings};
use super::progress::attend;
use super::table::Table;
use crate::spec::Column;
use crate::{Report, Result, Status};

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: CheckOptions,
}

impl Check {
    pub fn run(self, output: &Output) -> Result<()> {
        let load = self.inputs.into_load(self.options.into())?;
        output.report(&attend(|control| load.control(control).check())?);
        Ok(())
    }
}

#[derive(Args)]
pub(super) struct Preview {
    #[command(flatten)]
    inputs: Inputs,
    /// How many rows to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    rows: usize,
    #[command(flatten)]
    options: ReadOptions,
}

#[derive(Serialize)]
struct PreviewReport<'a> {
    #[serde(flatten)]
    report: Report,
    columns: &'a [Column],
    rows: Vec<Vec<Option<String>>>,
}

impl Preview {
    pub fn run(self, output: &Output) -> Result<()> {
        let load = self.inputs.into_load(self.options.into())?;
        let columns = &load.spec().columns.clone();
        let (batch, report) = attend(|control| load.control(control).preview(self.rows))?;
        if output.is_json {
            return output.json(&PreviewReport { report, columns, rows: texts(&batch) });
        }
        findings(&report);
        output.print(&typed_table(columns, &batch).to_string())
    }
}

/// Rows under their columns' names and types.
pub(super) fn typed_table(columns: &[Column], batch: &RecordBatch) -> Table {
    let numbers = (0..columns.len()).filter(|&index| columns[index].kind.is_number());
    let mut table = Table::new(columns.iter().map(|column| &column.name)).right_aligned(numbers);
    table.push(columns.iter().map(|column| column.kind.to_string()));
    for row in texts(batch) {
        table.push(row.iter().map(|cell| cell.as_deref().map_or("NULL".into(), shorten)));
    }
    table
}

fn texts(batch: &RecordBatch) -> Vec<Vec<Option<String>>> {
    (0..batch.num_rows()).map(|row| batch.columns().iter().map(|array| text(array, row)).collect()).collect()
}

fn text(array: &dyn Array, row: usize) -> Option<String> {
    match array.data_type() {
        _ if array.is_null(row) => None,
        DataType::FixedSizeBinary(_) => {
            Some(uuid::Uuid::from_slice(array.as_fixed_size_binary().value(row)).ok()?.into())
        }
        // Arrow knows offsets, but no zone by name.
        DataType::Timestamp(_, Some(_)) => {
            let instants = array.as_primitive::<TimestampMicrosecondType>().clone();
            array_value_to_string(&instants.with_timezone("+00:00"), row).ok()
        }
        _ => array_value_to_string(array, row).ok(),
    }
}

#[derive(Args)]
pub(super) struct Ping {
    /// A target or a source
    #[arg(required_unless_present = "to")]
    url: Option<String>,
    /// The same as URL
    #[arg(long, value_name = "TARGET", conflicts_with = "url")]
    to: Option<String>,
}

impl Ping {
    pub fn run(self, output: &Output) -> Result<()> {
        let message = crate::ping(&self.url.or(self.to).unwrap_or_default())?;
        output.report(&Report { status: Status::Valid, message, ..Report::default() });
        Ok(())
    }
}
