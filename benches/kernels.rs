//! Times each kernel on one thread, through a file in memory that gives that kernel nearly all of the work.

use std::sync::Arc;

use criterion::{Criterion, Throughput};
use fastload::{Load, Options, Source, Spec};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROWS: u64 = 20_000;
const FIELDS: u64 = 12;

/// Writes a cell for a random number.
type Writer = fn(u64) -> String;

const CONVERTERS: [(&str, &str, Writer); 11] = [
    ("short integers", "int", |n| (n % 5000).to_string()),
    ("long integers", "bigint", |n| (n >> 8).to_string()),
    ("decimals", "decimal(12,2)", |n| format!("{}.{:02}", n % 100_000, n % 97)),
    ("thousands marks", "decimal(12,2)", |n| format!("{},{:03}.{:02}", 1 + n % 900, n % 991, n % 97)),
    ("short floats", "double", |n| format!("{}", (n % 100_000) as f64 / 100.0)),
    ("long floats", "double", |n| format!("{}", n as f64 / 1e17)),
    ("ISO dates", "date", |n| format!("{}-{:02}-{:02}", 1990 + n % 41, 1 + n % 12, 1 + n % 23)),
    ("US dates", "date", |n| format!("{}/{}/{}", 1 + n % 12, 1 + n % 23, 1990 + n % 41)),
    ("timestamps", "timestamp", |n| format!("2024-{:02}-15 {:02}:{:02}:07", 1 + n % 12, n % 23, n % 59)),
    ("text", "varchar(30)", |n| "a plain value of some length"[..1 + n as usize % 27].to_owned()),
    ("doubled quotes", "text", |n| format!("\"a \"\"quoted\"\" value, number {}\"", n % 1000)),
];

const SPLITTERS: [(&str, &str, Writer); 3] = [
    ("bare fields", "|", |n| (n % 100_000).to_string()),
    ("quoted fields", "|", |n| format!("\"{}|{}\"", n % 1000, n % 7)),
    ("plain parser", "~|~", |n| (n % 100_000).to_string()),
];

fn time(criterion: &mut Criterion, group: &str, name: &str, delimiter: &str, columns: &[Value], write: Writer) {
    let cell = |index: u64| write(index.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29));
    let row = |row: u64| (0..FIELDS).map(|field| cell(row * FIELDS + field)).collect::<Vec<_>>().join(delimiter) + "\n";
    let text = Arc::new((0..ROWS).map(row).collect::<String>().into_bytes());
    let file = json!({ "delimiter": delimiter, "header": false, "extra_columns": "ignore" });
    let spec = Spec::from_value(json!({ "file": file, "columns": columns })).expect("the spec is sound");
    criterion.benchmark_group(group).throughput(Throughput::Bytes(text.len() as u64)).bench_function(name, |bencher| {
        bencher.iter(|| {
            let load = Load::new(spec.clone()).options(Options { threads: Some(1), ..Options::default() });
            assert_eq!(load.source(Source::Bytes(text.clone())).check().expect("all rows are valid").rows_read, ROWS);
        });
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let column = |index: u64, kind: &str| json!({ "name": format!("c{index}"), "type": kind });
    for (name, delimiter, write) in SPLITTERS {
        time(&mut criterion, "split", name, delimiter, &[column(0, "text")], write);
    }
    for (name, kind, write) in CONVERTERS {
        let columns: Vec<_> = (0..FIELDS).map(|index| column(index, kind)).collect();
        time(&mut criterion, "convert", name, "|", &columns, write);
    }
    criterion.final_summary();
}
