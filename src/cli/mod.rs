//! The command line. Exit status: 0 for a result, 1 for input that cannot be used, 2 for a wrong call.

mod analyze;
mod simulate;

use crate::analysis::Analysis;
use crate::export::{report, summary};
use crate::trace::Micros;
use clap::{Parser, Subcommand};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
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
    /// Run a scenario through a model of Mesos' allocator
    Simulate(simulate::Arguments),
    /// Print the scenario that a log amounts to, to change and simulate
    Replay(simulate::ReplayArguments),
}

type Failure = Box<dyn std::error::Error>;

/// Runs the command that the process was called with.
pub fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Replay(arguments) => simulate::run_replay(&arguments),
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

/// The ways to give a result.
#[derive(clap::Args)]
struct Output {
    /// Print the report as JSON instead of the summary
    #[arg(long)]
    json: bool,

    /// Also write the timeline to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

impl Output {
    fn write(&self, analysis: &Analysis, instants: &[Micros]) -> Result<(), Failure> {
        let trace = &analysis.trace;
        analysis.warnings.iter().for_each(|warning| tell(warning));
        for at in instants.iter().filter(|at| **at > trace.end) {
            let [at, first, last] = [*at, 0, trace.end].map(|at| trace.when(at));
            tell(&format!("{at} is outside the time from {first} to {last}. The last state is shown."));
        }
        if let Some(path) = &self.svg {
            write_file(path, |out| out.write_all(analysis.timeline_svg().as_bytes()))?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            report::write(analysis, instants, &mut out)?;
            writeln!(out)?;
        } else {
            out.write_all(summary::summary(analysis, instants).as_bytes())?;
        }
        Ok(out.flush()?)
    }
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), String> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut out| write(&mut out).and_then(|()| out.flush()));
    written.map_err(|reason| format!("Cannot write {}: {reason}.", path.display()))
}

fn refuse_to_overwrite<const N: usize>(inputs: &[PathBuf], outputs: [&Option<PathBuf>; N]) -> Result<(), String> {
    let clash =
        outputs.into_iter().flatten().find(|output| inputs.iter().any(|input| identity(input) == identity(output)));
    clash.map_or(Ok(()), |path| Err(format!("{} is also the input. Write to another file.", path.display())))
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
