//! `spec add`, `list`, `show` and `remove`.

use std::path::PathBuf;

use clap::Subcommand;

use super::{Store, done, time};
use crate::Result;
use crate::cli::diagnostic::escape;
use crate::cli::output::Output;
use crate::cli::table::Table;
use crate::feeds::catalog;

#[derive(Subcommand)]
pub(in crate::cli) enum SpecCommand {
    /// Store a spec under a key; earlier versions are kept
    Add {
        /// What loads will call it
        key: String,
        /// A TOML or JSON spec
        file: PathBuf,
        #[command(flatten)]
        store: Store,
    },
    /// List the stored specs, or the versions of one
    List {
        /// The spec whose versions to list
        key: Option<String>,
        #[command(flatten)]
        store: Store,
    },
    /// Print a stored spec
    Show {
        /// The key of a stored spec
        key: String,
        /// An earlier version
        #[arg(long, value_name = "N")]
        version: Option<i64>,
        #[command(flatten)]
        store: Store,
    },
    /// Take a spec out of use; its versions are kept
    Remove {
        /// The key of a stored spec
        key: String,
        #[command(flatten)]
        store: Store,
    },
}

impl SpecCommand {
    pub fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Add { key, file, store } => {
                let target = store.target()?;
                let version = catalog::add(&target, &key, &file)?;
                done(output, &format!("{key} is stored in {target}, as version {version}"))
            }
            Self::List { key, store } => {
                let specs = catalog::list(&store.target()?, key.as_deref())?;
                if output.is_json {
                    return output.json(&specs);
                }
                let mut table = Table::new(["key", "version", "since", "by", ""]).right_aligned([1]);
                for spec in specs {
                    let note = if spec.text.is_some() { "" } else { "removed" };
                    let by = spec.added_by.unwrap_or_default();
                    table.push([spec.key, spec.version.to_string(), time(spec.added_at), by, note.to_owned()]);
                }
                output.print(&table.to_string())
            }
            Self::Show { key, version, store } => {
                let spec = catalog::show(&store.target()?, &key, version)?;
                if output.is_json {
                    return output.json(&spec);
                }
                // Tabs stay, so that the output is still the same spec.
                let line = |line: &str| line.split('\t').map(escape).collect::<Vec<_>>().join("\t");
                output.print(&spec.text.unwrap_or_default().lines().map(line).collect::<Vec<_>>().join("\n"))
            }
            Self::Remove { key, store } => {
                catalog::remove(&store.target()?, &key)?;
                done(output, &format!("{key} is removed"))
            }
        }
    }
}
