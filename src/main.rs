//! The `rf` program. It sees only the library's public interface.

mod cli;

// Unlike the system's allocator it keeps freed memory and asks for huge pages, which saves most page faults.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os()).into()
}
