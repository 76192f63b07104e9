//! `fairscope analyze`

use super::{Failure, Output, identity, refuse_to_overwrite};
use crate::analysis::{Analysis, analyze_with_progress};
use crate::error::{Cause, Error};
use crate::input::Source;
use crate::trace::time::parse_clock;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

pub const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fairscope analyze /var/log/mesos/mesos-master.INFO
  fairscope analyze master.log.gz --json --at 00:41:50
  journalctl -u mesos-master | fairscope analyze - --svg timeline.svg")]
pub struct Arguments {
    /// Logs, plain or gzip, or folders of them, in any order; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    output: Output,

    /// Also give the state of the cluster at this time of day, HH:MM:SS[.ffffff]; can be repeated
    #[arg(long, value_name = "CLOCK", value_parser = clock)]
    at: Vec<String>,
}

fn clock(text: &str) -> Result<String, Error> {
    parse_clock(text).map(|_| text.to_owned()).ok_or_else(|| Cause::BadClock(text.to_owned()).into())
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let files = files_in(&arguments.files)?;
    refuse_to_overwrite(&files, [&arguments.output.svg])?;
    let analysis = read(&files)?;
    let instants: Vec<_> = arguments.at.iter().filter_map(|clock| analysis.trace.origin.instant_of(clock)).collect();
    arguments.output.write(&analysis, &instants)
}

/// `paths` with each folder replaced by its files. A file that a link also leads to is listed once.
pub fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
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

pub fn read(files: &[PathBuf]) -> Result<Analysis, Error> {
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
