//! `history`.

use std::collections::BTreeMap;

use clap::Args;
use indicatif::HumanCount;

use super::{Store, time};
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::source::last_part;
use crate::{HistoryQuery, Level, PastLoad, Result, history};

/// Without `--limit`, the table shows this many loads. The totals count them all.
const LOADS_SHOWN: usize = 50;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SPARKLINE_LOADS: usize = 30;

#[derive(Args)]
pub(in crate::cli) struct History {
    /// Only loads under this spec: its key, path or file name
    #[arg(long)]
    spec: Option<String>,
    /// Only loads into this table
    #[arg(long)]
    table: Option<String>,
    /// Only loads that ended so: loaded, skipped or failed
    #[arg(long)]
    status: Option<String>,
    /// Only loads of a file with this in its name
    #[arg(long, value_name = "TEXT")]
    file: Option<String>,
    /// How far back to list and to compare [default: 30]
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Only the newest loads
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// How readily a load is flagged: low, medium or high [default: medium]
    #[arg(long, value_name = "LEVEL")]
    sensitivity: Option<Level>,
    /// Only the loads that are flagged
    #[arg(long)]
    anomalies: bool,
    #[command(flatten)]
    store: Store,
}

impl History {
    pub fn run(self, output: &Output) -> Result<()> {
        let target = self.store.target()?;
        let Self { spec, table, status, file, days, limit, sensitivity, anomalies, store: Store { to } } = self;
        let loads = history(&HistoryQuery { to, spec, table, status, file, days, limit, sensitivity, anomalies })?;
        if output.is_json {
            return output.json(&loads);
        }
        if loads.is_empty() {
            return super::done(output, &format!("{target} has no such loads"));
        }
        let shown = &loads[..limit.unwrap_or(LOADS_SHOWN).min(loads.len())];
        let more = match loads.len() - shown.len() {
            0 => String::new(),
            hidden => format!("... and {hidden} earlier; --limit shows more\n"),
        };
        output.print(&format!("{}{more}\n{}", listing(shown), totals(&loads)))
    }
}

fn listing(loads: &[PastLoad]) -> Table {
    let headings = ["started", "table", "file", "status", "rows", "invalid", "seconds", "note"];
    let mut table = Table::new(headings).right_aligned([4, 5, 6]);
    for load in loads {
        let first = load.files.first().map_or("", |file| last_part(file));
        let others = if load.files.len() > 1 { format!(" +{}", load.files.len() - 1) } else { String::new() };
        let note = match &*load.status {
            "failed" => load.message.clone(),
            _ => load.anomalies.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
        };
        table.push([
            time(load.started_at),
            load.table.clone(),
            format!("{first}{others}"),
            load.status.clone(),
            HumanCount(load.rows_loaded).to_string(),
            HumanCount(load.rows_invalid).to_string(),
            format!("{:.2}", load.seconds),
            note,
        ]);
    }
    table
}

/// A row for each table, and one for all.
fn totals(loads: &[PastLoad]) -> Table {
    let mut feeds: BTreeMap<&str, Vec<&PastLoad>> = BTreeMap::new();
    loads.iter().for_each(|load| feeds.entry(&load.table).or_default().push(load));
    let headings = ["table", "loads", "rows", "seconds", "error rate", "rows by load"];
    let mut table = Table::new(headings).right_aligned([1, 2, 3, 4]);
    let mut add = |name: &str, loads: &[&PastLoad], sparkline: String| {
        let failed = loads.iter().filter(|load| load.status == "failed").count();
        table.push([
            name.to_owned(),
            loads.len().to_string(),
            HumanCount(loads.iter().map(|load| load.rows_loaded).sum()).to_string(),
            format!("{:.2}", loads.iter().map(|load| load.seconds).sum::<f64>()),
            format!("{:.0}%", 100.0 * failed as f64 / loads.len() as f64),
            sparkline,
        ]);
    };
    feeds.iter().for_each(|(name, loads)| add(name, loads, sparkline(loads)));
    add("(total)", &loads.iter().collect::<Vec<_>>(), String::new());
    table
}

/// The newest loads' row counts, oldest first.
fn sparkline(loads: &[&PastLoad]) -> String {
    let recent = loads.iter().filter(|load| load.status != "skipped").take(SPARKLINE_LOADS);
    let rows: Vec<_> = recent.map(|load| load.rows_loaded).collect();
    let most = rows.iter().copied().fold(1, u64::max) as f64;
    rows.iter().rev().map(|&rows| BARS[(rows as f64 / most * (BARS.len() - 1) as f64).round() as usize]).collect()
}
