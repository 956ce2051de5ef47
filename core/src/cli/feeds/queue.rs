//! `queue add`, `list` and `work`.

use clap::Subcommand;

use super::unattended::Work;
use super::{Store, time};
use crate::Result;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::feeds::queue;

#[derive(Subcommand)]
pub(in crate::cli) enum QueueCommand {
    /// Ask for a load of each file
    Add {
        /// The key of a stored spec
        spec: String,
        /// Files within that spec's `path`
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<String>,
        #[command(flatten)]
        store: Store,
    },
    /// List the requests
    List {
        /// Only the requests in this state
        #[arg(long, value_parser = ["waiting", "running", "done", "failed"])]
        status: Option<String>,
        #[command(flatten)]
        store: Store,
    },
    /// Do requests as they come
    Work(Work),
}

impl QueueCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        let requests = match self {
            Self::Add { spec, paths, store } => queue::add(&store.target()?, &spec, &paths)?,
            Self::List { status, store } => queue::list(&store.target()?, status.as_deref())?,
            Self::Work(command) => return command.run(output),
        };
        if output.is_json {
            return output.json(&requests);
        }
        let mut table = Table::new(["id", "requested", "spec", "path", "status", "message"]).right_aligned([0]);
        for request in requests {
            let queue::Request { id, requested_at, spec, path, status, message, .. } = request;
            table.push([id.to_string(), time(requested_at), spec, path, status, message.unwrap_or_default()]);
        }
        output.print(&table.to_string())
    }
}
