//! The command. A subcommand is a struct of arguments with a `run` method, listed in `Command`.

mod diagnostic;
mod feeds;
mod inspect;
mod load;
mod output;
mod progress;
mod scan;
mod table;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::spec::may_hold_password;
use crate::{Error, Result, Spec};
use output::Output;

/// Loads big, dirty delimited files into databases: fast, validated, all or nothing.
#[derive(Parser)]
#[command(name = "fastload", bin_name = "fastload", version, no_binary_name = true, after_help = EXIT_STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print the report as JSON, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

const EXIT_STATUSES: &str =
    "Exit status: 0 done or skipped, 1 data refused, 2 wrong call or spec, 3 source or target failed, 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Load files into a table, all or nothing
    Load(load::LoadCommand),
    /// Validate everything, write nothing, and list every problem
    Check(inspect::Check),
    /// Print a spec inferred from the whole file
    Scan(scan::ScanCommand),
    /// Scan and load in one step; with --key, merge
    Import(scan::Import),
    /// Count the data rows, which may be fewer than the lines
    Count(scan::Count),
    /// Show the first rows as a typed table
    Preview(inspect::Preview),
    /// Test a target or a source
    Ping(inspect::Ping),
    /// Run a job: several loads, in order, all or none
    Run(load::Run),
    #[command(flatten)]
    Feed(feeds::FeedCommand),
    /// Print the JSON Schema of a spec, for editors
    Schema,
    /// Print a script of completions for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self, output: &Output) -> Result<()> {
        match self {
            Self::Load(command) => command.run(output),
            Self::Check(command) => command.run(output),
            Self::Scan(command) => command.run(output),
            Self::Import(command) => command.run(output),
            Self::Count(command) => command.run(output),
            Self::Preview(command) => command.run(output),
            Self::Ping(command) => command.run(output),
            Self::Run(command) => command.run(output),
            Self::Feed(command) => command.run(output),
            Self::Schema => output.json(&Spec::json_schema()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "fastload", &mut script);
                output.print(&String::from_utf8_lossy(&script))
            }
        }
    }
}

/// Runs the command on its arguments, less the program's name, and returns the exit status.
///
/// It takes over SIGINT and SIGTERM for good, so the process should end after it.
pub fn run(args: impl IntoIterator<Item: Into<OsString>>) -> u8 {
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let (output, outcome) = match Arguments::try_parse_from(&args) {
        Ok(Arguments { command, json }) => {
            let output = Output { is_json: json };
            let outcome = command.run(&output);
            (output, outcome)
        }
        Err(help) if !help.use_stderr() => {
            _ = help.print();
            return 0;
        }
        Err(usage) => {
            let output = Output { is_json: args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json") };
            let text = without_passwords(usage.to_string(), &args);
            if !output.is_json {
                text.lines().for_each(|line| output::note(&diagnostic::escape(line)));
                return 2;
            }
            let cause: Vec<_> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            (output, Err(Error::spec(cause.join(" ").trim_start_matches("error: "))))
        }
    };
    outcome.map_or_else(|error| output.failure(&error), |()| 0)
}

/// A usage error quotes the argument at fault, which may be a misplaced URL.
fn without_passwords(text: String, args: &[OsString]) -> String {
    let values = args.iter().filter_map(|arg| arg.to_str()).map(|arg| match arg.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => value,
        _ => arg,
    });
    values.filter(|value| may_hold_password(value)).fold(text, |text, value| text.replace(value, "..."))
}
