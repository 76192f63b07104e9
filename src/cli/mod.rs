//! The command line. Exit status: 0 for a result, 1 for input that cannot be used, 2 for a wrong call.

mod analyze;

use clap::{Parser, Subcommand};
use std::io::{self, Write};
use std::process::ExitCode;

/// See who got what, who waited and why, from a cluster scheduler's log.
#[derive(Parser)]
#[command(name = "fairscope", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read a Mesos master's log, and sum up frameworks, agents, offers and tasks
    Analyze(analyze::Arguments),
}

type Failure = Box<dyn std::error::Error>;

/// Runs the command that the process was called with.
pub fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Analyze(arguments) => analyze::run(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads the output has seen enough.
        Err(failure)
            if failure.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            tell(&failure.to_string());
            ExitCode::FAILURE
        }
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "fairscope: {}", crate::text::printable(message));
}
