//! The subcommands for unattended feeds.

mod history;
mod queue;
mod specs;
mod unattended;

use clap::{Args, Subcommand};
use jiff::Timestamp;

use super::output::Output;
use crate::db::Target;
use crate::{Result, feeds};

#[derive(Subcommand)]
pub(super) enum FeedCommand {
    /// Load files as they arrive at each spec's `path`
    Watch(unattended::Watch),
    /// Ask for loads through a table, and work through them
    #[command(subcommand)]
    Queue(queue::QueueCommand),
    /// Keep specs in the database, by key
    #[command(subcommand)]
    Spec(specs::SpecCommand),
    /// List past loads, and flag the unusual ones
    History(history::History),
    /// Create or migrate fastload's own tables
    Init(Store),
}

impl FeedCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Watch(command) => command.run(output),
            Self::Queue(command) => command.run(output),
            Self::Spec(command) => command.run(output),
            Self::History(command) => command.run(output),
            Self::Init(store) => {
                let target = store.target()?;
                feeds::writer(&target)?;
                done(output, &format!("fastload's tables in {target} are up to date"))
            }
        }
    }
}

/// The database that holds fastload's own tables.
#[derive(Args)]
pub(super) struct Store {
    /// A database URL, or a .db or .sqlite file [default: FASTLOAD_TARGET, then ./fastload.db]
    #[arg(long, value_name = "TARGET")]
    to: Option<String>,
}

impl Store {
    fn target(&self) -> Result<Target> {
        Target::choose(self.to.as_deref(), false)
    }
}

fn done(output: &Output, message: &str) -> Result<()> {
    if output.is_json {
        output.json(&serde_json::json!({ "message": message }))
    } else {
        output.print(&super::diagnostic::escape(message))
    }
}

fn time(at: impl Into<Option<Timestamp>>) -> String {
    at.into().map(|at| at.strftime("%Y-%m-%d %H:%M:%SZ").to_string()).unwrap_or_default()
}
