//! Holds every fast path to the plain parser and the general readers. The property tests and the fuzzers share it.

#[cfg(test)]
mod rows;
#[cfg(test)]
mod values;

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;
use serde_json::{Value, json};

use super::{Intake, Load, Wants};
use crate::engine::Tuning;
use crate::parse::Isa;
use crate::{Options, Source, Spec};

/// A way to read, none of which may change the result.
#[derive(Clone, Copy, Debug)]
struct Reading {
    isa: Option<Isa>,
    chunk_bytes: usize,
    threads: usize,
    is_stream: bool,
}

const PLAIN: Reading = Reading { isa: None, chunk_bytes: 1 << 30, threads: 1, is_stream: false };

/// The rows and the report, or why the input was refused.
type Outcome = Result<(RecordBatch, Value), String>;

fn read(spec: &Spec, text: &[u8], reading: Reading) -> Outcome {
    let source = if reading.is_stream {
        Source::Reader { name: "input".into(), reader: Box::new(std::io::Cursor::new(text.to_vec())) }
    } else {
        Source::Bytes(Arc::new(text.to_vec()))
    };
    let options = Options { threads: Some(reading.threads), max_invalid_rows: Some(u64::MAX), ..Options::default() };
    let plan = Load::new(spec.clone()).source(source).options(options).plan().expect("the spec is sound");
    let tuning = Tuning { isa: reading.isa, smallest_chunk: reading.chunk_bytes, largest_chunk: reading.chunk_bytes };
    let mut intake = Intake::tuned(&plan, Wants { hash: true, ..Wants::default() }, tuning).expect("the spec is sound");
    let unnamed = |text: &str| text.replace(plan.inputs[0].name(), "");
    let mut batches = Vec::new();
    while let Some(batch) = intake.next().map_err(|error| unnamed(error.message()))? {
        batches.push(batch.rows);
    }
    let report = intake.report();
    let errors: Vec<_> =
        report.errors.iter().map(|error| json!([error.line, error.column, error.value, error.reason])).collect();
    let mut warnings: Vec<_> = report.warnings.iter().map(|warning| unnamed(warning)).collect();
    warnings.sort();
    let counts = [report.rows_read, report.rows_invalid, report.rows_blank, report.bytes];
    let rows = concat_batches(&spec.schema(), &batches).expect("the batches have the spec's schema");
    Ok((rows, json!({ "counts": counts, "errors": errors, "warnings": warnings, "hash": intake.files()[0].hash })))
}

/// Panics unless each instruction set, reading like this, gives what a plain and serial read gives.
fn assert_all_agree(spec: &Spec, text: &[u8], chunk_bytes: usize, threads: usize, is_stream: bool) -> Outcome {
    // These refusals concern the whole file, so one that has another fault too may be refused for either.
    let is_about_whole_file =
        |message: &String| message.contains("no value shows which") || message.contains("`trailer`");
    let expected = read(spec, text, PLAIN);
    for isa in Isa::available() {
        let reading = Reading { isa: Some(isa), chunk_bytes, threads, is_stream };
        match (&read(spec, text, reading), &expected) {
            (Err(found), Err(expected)) if is_about_whole_file(found) || is_about_whole_file(expected) => {}
            (found, expected) => assert_eq!(found, expected, "{reading:?} of \"{}\"", text.escape_ascii()),
        }
    }
    expected
}

/// Takes each choice from the next byte.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn of<T: Clone>(&mut self, options: &[T]) -> T {
        options[usize::from(self.0.next().copied().unwrap_or(0)) % options.len()].clone()
    }
}

const DIALECT_CHOICES: usize = 16;

/// Compares the parsers on `text`, under a dialect and a way to read that `choices` stand for.
pub fn compare_parsers(choices: &[u8; DIALECT_CHOICES], text: &[u8]) {
    let mut choose = Choices(choices.iter());
    let delimiter = choose.of(&[",", ",", ",", ",", "|", " ", "||", "|a|", " | ", "¦"]);
    let text = &text.split(|&byte| byte == b',').collect::<Vec<_>>().join(delimiter.as_bytes());
    let mut file = json!({
        "delimiter": delimiter,
        "quote": choose.of(&["\"", "\"", "\"", "'", ""]),
        "escape": choose.of(&[None, None, None, Some("\\")]),
        "row_terminator": choose.of(&[None, None, None, None, Some("\n"), Some("\r\n"), Some("\r"), Some("#\n")]),
        "multiline": choose.of(&[None, Some(true), Some(true), Some(false)]),
        "comment": choose.of(&[None, None, Some("#")]),
        "trim": choose.of(&[false, false, true]),
        "short_rows": choose.of(&["invalid", "invalid", "null"]),
        "skip_footer": choose.of(&[0, 0, 0, 2]),
        "null": choose.of(&[&[""][..], &["", "a"], &["1"]]),
        "encoding": choose.of(&["utf-8", "utf-8", "utf-8", "ascii", "windows-1252"]),
        "header": false,
    });
    file.as_object_mut().expect("an object").retain(|_, value| !value.is_null());
    let kinds = choose.of(&[
        &["text", "text", "text"][..],
        &["text", "varchar(3)", "text"],
        &["text", "text"],
        &["text"],
        &["int", "text", "text"],
    ]);
    let mut columns: Vec<_> =
        kinds.iter().enumerate().map(|(index, kind)| json!({ "name": format!("c{index}"), "type": kind })).collect();
    columns.extend(choose.of(&[Some(json!({ "name": "line", "type": "int", "value": "${line}" })), None]));
    let spec = Spec::from_value(json!({ "file": file, "columns": columns })).expect("the spec is sound");
    let chunk_bytes = choose.of(&[2, 3, 7, 16, 61, 200, 1 << 20]);
    drop(assert_all_agree(&spec, text, chunk_bytes, choose.of(&[1, 1, 1, 2, 3]), choose.of(&[false, false, true])));
}

const NUMBER_TYPES: [&str; 11] = [
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "decimal(5,2)",
    "decimal(12,3)",
    "decimal(18,0)",
    "decimal(38,10)",
    "decimal(38,30)",
    "real",
    "double",
];
const TEMPORAL_TYPES: [&str; 3] = ["date", "timestamp", "timestamptz"];
const FORMATS: [&str; 9] = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%m/%d/%Y",
    "%d.%m.%Y %H:%M",
    "%F %T",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S.%f",
    "%m/%d/%Y %I:%M:%S %p",
    "%d-%m-%Y %I:%M %p",
];

/// Compares the fast paths with the general reader on `values`, one a line, under a column that `choices` stand for.
pub fn compare_values(choices: &[u8; 6], values: &[u8]) {
    let mut choose = Choices(choices.iter());
    let mut column = match choose.of(&[0, 0, 0, 1, 1, 1, 2]) {
        0 => {
            let (decimal, thousands) = choose.of(&[
                (None, None),
                (Some("."), None),
                (Some(","), None),
                (Some("."), Some("")),
                (Some(","), Some(" ")),
            ]);
            json!({ "type": choose.of(&NUMBER_TYPES), "decimal": decimal, "thousands": thousands })
        }
        1 => {
            let (kind, format) =
                (choose.of(&TEMPORAL_TYPES), choose.of(&[None, Some(())]).map(|()| choose.of(&FORMATS)));
            json!({ "type": kind, "format": format, "timezone": (kind == "timestamptz").then_some("Europe/Berlin") })
        }
        _ => json!({ "type": choose.of(&["time", "time", "boolean", "uuid"]) }),
    };
    column["name"] = "value".into();
    column.as_object_mut().expect("an object").retain(|_, value| !value.is_null());
    let file = json!({ "delimiter": "|", "header": false, "quote": "", "null": ["", "NA"] });
    let spec = Spec::from_value(json!({ "file": file, "columns": [column] })).expect("the spec is sound");
    // Repeated, because some fast paths take only well-filled groups.
    let text = [values, b"\n"].concat().repeat(choose.of(&[1, 4, 24]));
    drop(assert_all_agree(&spec, &text, choose.of(&[1 << 20, 1 << 20, 90]), 1, false));
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed, contextualize_config};
    contextualize_config(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}
