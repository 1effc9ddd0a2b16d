//! The `jerga` command.

use std::process::ExitCode;

/// Training frees and allocates megabytes each step. The system's allocator hands those back to
/// the kernel, and pays for every page again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    jerga_cli::run(std::env::args_os()).into()
}
