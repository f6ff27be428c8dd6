//! The native command.

fn main() -> std::process::ExitCode {
    tlview::run_command()
}
