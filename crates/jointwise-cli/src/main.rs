//! The `jointwise` command.

fn main() -> std::process::ExitCode {
    jointwise_cli::run()
}
