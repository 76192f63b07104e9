//! The command line. Exit status: 0 for a result, 1 for input that cannot be used, 2 for a wrong call,
//! 3 for a finding that `--fail-on` asks about.

mod analyze;
mod follow;
mod on_demand;
mod queues;
mod simulate;

use crate::analysis::Analysis;
use crate::diagnose::Severity;
use crate::error::{Cause, Error};
use crate::export::{csv, markdown, perfetto, report, summary};
use crate::trace::Micros;
use clap::{CommandFactory, Parser, Subcommand};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// What messages call the input `-`.
const STDIN: &str = "standard input";

/// See who got what, who waited and why, from a cluster scheduler's log.
#[derive(Parser)]
#[command(
    name = "fairscope",
    version,
    after_help = "Examples:
  fairscope analyze mesos-master.INFO
  fairscope analyze resourcemanager.log.gz capacity-scheduler.xml --svg timeline.svg
  fairscope replay app-1234.zstd | fairscope simulate - --sweep
  fairscope queues capacity-scheduler.xml --cluster memory=512Gi,vcores=128

Each command has a --help of its own. NO_COLOR turns colours off."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read a log of Mesos, Marathon, YARN or Spark, and say what went wrong and who got what
    Analyze(analyze::Arguments),
    /// Run a scenario through a model of the scheduler of Mesos, YARN or Spark
    Simulate(simulate::Arguments),
    /// Print the scenario that a log amounts to, to change and simulate
    Replay(simulate::ReplayArguments),
    /// Work out what a YARN queue file gives each queue
    Queues(queues::Arguments),
    /// Print the JSON Schema of the report that --json gives
    Schema,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(fairscope completions bash)")]
    Completions { shell: clap_complete::Shell },
}

type Failure = Box<dyn std::error::Error>;

/// Runs the command that the process was called with.
pub fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Simulate(arguments) => simulate::run(&arguments),
        Command::Queues(arguments) => queues::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Replay(arguments) => simulate::run_replay(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Schema => print(report::JSON_SCHEMA.as_bytes()),
        Command::Completions { shell } => {
            // Written straight to a closed pipe, it would panic.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "fairscope", &mut script);
            print(&script)
        }
    };
    match result {
        Ok(status) => status,
        // Whoever reads the output has seen enough.
        Err(failure) if is_closed_pipe(&failure) => ExitCode::SUCCESS,
        Err(failure) => {
            tell(&failure.to_string());
            ExitCode::FAILURE
        }
    }
}

fn print(text: &[u8]) -> Result<ExitCode, Failure> {
    Ok(io::stdout().write_all(text).map(|()| ExitCode::SUCCESS)?)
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

    /// Print the findings and their evidence as Markdown instead, for a ticket
    #[arg(long, conflicts_with = "json")]
    markdown: bool,

    /// Print these as CSV instead
    #[arg(long, value_name = "ROWS", conflicts_with_all = ["json", "markdown", "at"])]
    csv: Option<csv::Rows>,

    /// Exit with 3 if there is a finding of this severity or worse
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,

    /// Also write the timeline to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    /// Also write Trace Event JSON, for Perfetto, to this file
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Problem,
    Note,
}

fn is_closed_pipe(failure: &Failure) -> bool {
    failure.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

impl Output {
    fn status(&self, analysis: &Analysis) -> ExitCode {
        let least =
            self.fail_on.map(|least| if matches!(least, FailOn::Note) { Severity::Note } else { Severity::Problem });
        let has_failed = least.is_some_and(|least| analysis.findings.iter().any(|finding| finding.severity >= least));
        ExitCode::from(if has_failed { 3 } else { 0 })
    }

    fn give(&self, mut analysis: Analysis, instants: &[Micros]) -> Result<ExitCode, Failure> {
        match self.write(&mut analysis, instants) {
            Err(failure) if !is_closed_pipe(&failure) => Err(failure),
            _ => Ok(self.status(&analysis)),
        }
    }

    fn write(&self, analysis: &mut Analysis, instants: &[Micros]) -> Result<(), Failure> {
        let trace = &analysis.trace;
        analysis.warnings.iter().for_each(|warning| tell(warning));
        for at in instants.iter().filter(|at| **at > trace.end) {
            let [at, first, last] = [*at, 0, trace.end].map(|at| trace.when(at));
            tell(&format!("{at} is outside the time from {first} to {last}. The last state is shown."));
        }
        if let Some(path) = &self.svg {
            write_file(path, |out| out.write_all(analysis.timeline_svg().as_bytes()))?;
        }
        if let Some(path) = &self.perfetto {
            write_file(path, |out| perfetto::write(analysis, out))?;
        }
        let mut out = BufWriter::new(io::stdout().lock());
        if let Some(rows) = self.csv {
            csv::write(trace, rows, &mut out)?;
        } else if self.json {
            report::write(analysis, instants, &mut out)?;
            writeln!(out)?;
        } else if self.markdown {
            out.write_all(markdown::ticket(analysis).as_bytes())?;
        } else {
            out.write_all(summary::summary(analysis, instants).as_bytes())?;
        }
        Ok(out.flush()?)
    }
}

/// A small file, or standard input.
fn read_text(path: &Path) -> Result<String, Error> {
    let is_piped = path == Path::new(analyze::STANDARD_INPUT);
    let text = if is_piped { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    text.map_err(|reason| Cause::Unreadable { source: path.display().to_string(), reason }.into())
}

fn write_file(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<(), String> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut out| write(&mut out).and_then(|()| out.flush()));
    written.map_err(|reason| format!("Cannot write {}: {reason}.", path.display()))
}

fn refuse_to_overwrite<const N: usize>(inputs: &[PathBuf], outputs: [&Option<PathBuf>; N]) -> Result<(), String> {
    let mut taken: Vec<_> = inputs.iter().map(|input| (identity(input), "the input")).collect();
    for output in outputs.into_iter().flatten() {
        if let Some((_, what)) = taken.iter().find(|(path, _)| *path == identity(output)) {
            return Err(format!("{} is also {what}. Write to another file.", output.display()));
        }
        taken.push((identity(output), "another output"));
    }
    Ok(())
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
