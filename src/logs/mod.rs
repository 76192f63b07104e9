//! Lines to events, and on to a [`Trace`].

mod calendar;
mod glog;
mod mesos;
mod tally;

pub use tally::{Tally, Verdict};

use crate::error::{Cause, Error};
use crate::input::{self, Recall, Source};
use crate::trace::event::Event;
use crate::trace::{self, Trace};

pub struct Reading {
    pub trace: Trace,
    pub tally: Tally,
    /// Sources that broke off or were skipped.
    pub warnings: Vec<String>,
    pub recall: Recall,
}

pub fn read(sources: Vec<Source>, progress: &mut dyn FnMut(u64)) -> Result<Reading, Error> {
    let mut reader = mesos::Reader::default();
    let mut tally = Tally::default();
    let (recall, warnings) = input::read(sources, progress, |line| {
        let verdict =
            if line.is_whole { reader.read(&line) } else { Verdict::Malformed("over the length limit of 4 MB") };
        tally.count(&line, verdict);
    })?;

    let has_master_lines = reader.has_master_lines();
    let (trace, mut events) = reader.finish();
    order(&mut events);
    let trace = trace::fold(trace, &events);
    if trace.catalog.tenants.is_empty() && trace.catalog.nodes.is_empty() {
        return Err(why_unusable(&tally, has_master_lines, warnings).into());
    }
    Ok(Reading { trace, tally, warnings, recall })
}

/// Sorts by time, and drops the events of lines that were given twice (a warning is in the INFO file too).
fn order(events: &mut Vec<Event>) {
    // A stable sort merges the runs that it finds, so input that is nearly in order costs little.
    events.sort_by_key(|event| event.at);
    let mut kept = 0;
    for place in 0..events.len() {
        let event = events[place];
        let simultaneous =
            events[..kept].iter().rev().take(MOST_SIMULTANEOUS).take_while(|earlier| earlier.at == event.at);
        if !simultaneous.filter(|earlier| earlier.line != event.line).any(|earlier| earlier.what == event.what) {
            events[kept] = event;
            kept += 1;
        }
    }
    events.truncate(kept);
}

/// How far back to look for a repeat among events of the same microsecond.
const MOST_SIMULTANEOUS: usize = 256;

fn why_unusable(tally: &Tally, has_master_lines: bool, warnings: Vec<String>) -> Cause {
    match tally.commonest_writer() {
        _ if has_master_lines => Cause::NothingScheduled { lines: tally.total(), malformed: tally.malformed },
        Some(file) => Cause::NoMasterLines { commonest_file: file.to_owned() },
        None if tally.has_nul_bytes() => Cause::Binary { source: "The input".to_owned() },
        None if tally.has_text() => Cause::Unrelated { lines: tally.total() },
        None => warnings.into_iter().next().map_or(Cause::Empty, Cause::Refused),
    }
}
