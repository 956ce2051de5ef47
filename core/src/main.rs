//! The `fastload` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    fastload::cli::run(std::env::args_os().skip(1)).into()
}
