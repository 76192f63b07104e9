//! `fairscope analyze`

use super::{Failure, tell};
use crate::analysis::{Analysis, analyze_with_progress};
use crate::error::{Cause, Error};
use crate::input::Source;
use crate::trace::time::parse_clock;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::HashSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairscope analyze /var/log/mesos/mesos-master.INFO
  fairscope analyze master.log.gz --json --at 00:41:50
  journalctl -u mesos-master | fairscope analyze - --svg timeline.svg")]
pub struct Arguments {
    /// Logs, plain or gzip, or folders of them, in any order; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Print the report as JSON instead of the summary
    #[arg(long)]
    json: bool,

    /// Also give the state of the cluster at this time of day, HH:MM:SS[.ffffff]; can be repeated
    #[arg(long, value_name = "CLOCK", value_parser = clock)]
    at: Vec<String>,

    /// Also write the timeline to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

fn clock(text: &str) -> Result<String, Error> {
    parse_clock(text).map(|_| text.to_owned()).ok_or_else(|| Cause::BadClock(text.to_owned()).into())
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let files = files_in(&arguments.files)?;
    if let Some(path) = arguments.svg.as_ref().filter(|path| files.iter().any(|file| identity(file) == identity(path)))
    {
        return Err(format!("{} is one of the logs. Give --svg another file.", path.display()).into());
    }
    let analysis = read(&files)?;
    analysis.warnings.iter().for_each(|warning| tell(warning));
    let instants = arguments.at.iter().map(|clock| analysis.instant(clock)).collect::<Result<Vec<_>, _>>()?;
    let trace = &analysis.trace;
    for clock in arguments.at.iter().filter(|clock| trace.origin.instant_of(clock) > Some(trace.end)) {
        let (first, last) = (trace.when(0), trace.when(trace.end));
        tell(&format!("{clock} is outside the log, which runs from {first} to {last}. Its last state is shown."));
    }
    if let Some(path) = &arguments.svg {
        fs::write(path, analysis.timeline_svg())
            .map_err(|reason| format!("Cannot write {}: {reason}.", path.display()))?;
    }

    let mut out = BufWriter::new(io::stdout().lock());
    if arguments.json {
        analysis.write_json(&instants, &mut out)?;
        writeln!(out)?;
    } else {
        out.write_all(analysis.summary(&instants).as_bytes())?;
    }
    Ok(out.flush()?)
}

/// `paths` with each folder replaced by its files. A file that a link also leads to is listed once.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = fs::read_dir(path)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
        let mut inside = entries.map_err(|reason| Cause::Unreadable { source: path.display().to_string(), reason })?;
        inside.sort();
        files.extend(inside.into_iter().filter(|file| file.is_file()));
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn read(files: &[PathBuf]) -> Result<Analysis, Error> {
    let is_stdin = |file: &Path| file == Path::new(STANDARD_INPUT);
    let open = |file: &PathBuf| {
        if is_stdin(file) { Ok(Source::from_pipe("standard input", io::stdin())) } else { Source::open(file) }
    };
    let sources = files.iter().map(open).collect::<Result<_, _>>()?;

    let size = |file: &PathBuf| {
        fs::metadata(file).ok().filter(|about| about.is_file() && !is_stdin(file)).map(|about| about.len())
    };
    // The bar shows only on a terminal.
    let (bar, template) = match files.iter().map(size).sum() {
        Some(total) => (ProgressBar::new(total), "Reading {wide_bar} {bytes} of {total_bytes}"),
        None => (ProgressBar::no_length(), "Reading {bytes}"),
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
    analyze_with_progress(sources, &mut |done| bar.set_position(done))
}
