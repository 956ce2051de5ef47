//! `watch` and `queue work`, and their log.

use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::time;
use crate::cli::diagnostic::{escape, escape_json};
use crate::cli::load::{LoadOptions, ReadOptions};
use crate::cli::output::{Output, note};
use crate::cli::progress::attend_quietly;
use crate::feeds::unattended::{Duty, Log};
use crate::feeds::{watch, worker};
use crate::{Options, Report, Result};

#[derive(Args)]
#[command(mut_arg("mended", |arg| arg.hide(true)))]
#[command(mut_arg("to", |arg| arg.help("A database URL, or a .db or .sqlite file [default: the spec's, then FASTLOAD_TARGET]")))]
pub(in crate::cli) struct Watch {
    /// TOML or JSON specs, or the keys of stored ones
    #[arg(value_name = "SPEC", required = true)]
    specs: Vec<String>,
    /// How long a file must stay unchanged
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    settle: Duration,
    /// The time between two looks; local folders are also watched for events
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    poll: Duration,
    /// Load what is there, and stop
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    options: LoadOptions,
}

impl Watch {
    pub fn run(self, log: &Output) -> Result<()> {
        let Self { specs, settle, poll, once, options } = self;
        let options = &Options::from(options);
        attend_quietly(|control| watch::watch(&specs, settle, Duty { options, control: &control, log, poll, once }))
    }
}

#[derive(Args)]
#[command(mut_arg("to", |arg| arg.help("The queue's database: a URL, or a .db or .sqlite file [default: FASTLOAD_TARGET]")))]
pub(in crate::cli) struct Work {
    /// The time between two looks at the queue
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    poll: Duration,
    /// Stop when the queue is empty
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    options: ReadOptions,
}

impl Work {
    pub fn run(self, log: &Output) -> Result<()> {
        let Self { poll, once, options } = self;
        attend_quietly(|control| worker::work(Duty { options: &options.into(), control: &control, log, poll, once }))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected 0 to 86400 seconds")
}

/// Loads go to standard output and trouble to standard error, a line each, and never with a cell.
impl Log for Output {
    fn load(&self, spec: &str, report: &Report) {
        let mut fields = report.without_errors();
        let line = if self.is_json {
            (fields["time"], fields["spec"]) = (json!(Timestamp::now()), json!(spec));
            json_line(&fields)
        } else {
            let status = fields["status"].as_str().unwrap_or_default();
            let files: String = report.files.iter().map(|file| format!(" {file}")).collect();
            let warnings: String = report.warnings.iter().map(|warning| format!("; warning: {warning}")).collect();
            escape(&format!("{} {status} {spec}{files}: {}{warnings}", time(Timestamp::now()), report.message))
        };
        // A log that cannot be written must not stop the feed: the audit table has every load.
        self.print(&line).ok();
    }

    fn trouble(&self, message: &str) {
        note(&if self.is_json {
            json_line(&json!({ "time": Timestamp::now(), "trouble": message }))
        } else {
            escape(&format!("{} will try again: {message}", time(Timestamp::now())))
        });
    }
}

fn json_line(value: &Value) -> String {
    escape_json(&value.to_string())
}
