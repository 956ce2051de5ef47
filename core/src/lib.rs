//! Loads big, dirty delimited files into databases: fast, validated, all or nothing.
//!
//! [`load`], [`check`] and [`read`] take a [`Spec`] and a source. [`Load`] does the same with options:
//!
//! ```
//! use fastload::{Load, Mode, Spec};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("payments.txt");
//! std::fs::write(&file, "id|amount\n1|12.50\n2|twelve\n")?;
//! let spec = Spec::from_toml(
//!     r#"
//!     table = "payments"
//!     columns = [{ name = "id", type = "bigint" }, { name = "amount", type = "decimal(9,2)" }]
//!     "#,
//! )?;
//!
//! let target = folder.path().join("sales.db").display().to_string();
//! let report = Load::new(spec).source(&file).to(target).mode(Mode::Append).max_invalid_rows(1).run()?;
//!
//! assert_eq!((report.rows_loaded, report.errors[0].line), (1, Some(3)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Drivers and the command share helpers, which a build that lacks some of them leaves unused. The full build is checked.
#![cfg_attr(
    not(all(feature = "cli", feature = "sqlite", feature = "mssql", feature = "postgres", feature = "mysql")),
    allow(dead_code, unused_imports, unused_variables)
)]

// Each module imports only those above it. The blank lines keep rustfmt from sorting them.
mod printable;
mod report;
mod workers;

mod error;

mod control;
#[cfg(feature = "net")]
mod tls;

pub mod spec;

mod source;

mod parse;

mod convert;

mod rules;

mod engine;

mod scan;

mod db;

mod sink;

mod load;

mod feeds;

#[cfg(feature = "cli")]
pub mod cli;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Location, Result};
pub use feeds::{HistoryQuery, Job, history, open_spec};
pub use load::anomaly::{Anomaly, Level};
#[cfg(fuzzing)]
pub use load::oracle;
pub use load::past::PastLoad;
pub use load::{Load, Rows, check, load, load_all, ping, read};
pub use report::{Excerpt, Problem, Report, RowError, Status};
pub use scan::{Scan, Scanned, count, scan};
pub use source::Source;
pub use spec::{Mode, Options, Spec};
