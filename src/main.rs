//! The `rf` program. It sees only the library's public interface.

mod cli;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os()).into()
}
