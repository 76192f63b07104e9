//! The `fairscope` command.

fn main() -> std::process::ExitCode {
    fairscope::cli::main()
}
