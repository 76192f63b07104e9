//! Clusters in discrete events. Each system's simulator emits the events that its log reader emits.
//!
//! Everything is whole numbers or plain arithmetic on seeded draws, so a scenario gives the same run on every platform.

pub mod mesos;
pub mod spark;
mod transcript;
pub mod yarn;

pub use transcript::Replay;

use crate::diagnose::Remedy;
use crate::scenario::{AnyScenario, Problem};
use crate::trace::event::Event;
use crate::trace::time::DAY;
use crate::trace::{Micros, Origin, Trace};
use std::io;

const LONGEST_RUN: Micros = 3_650 * DAY;
/// The midnight at which every run starts.
const ORIGIN: Origin = Origin { start: jiff::civil::date(2001, 1, 1).at(0, 0, 0, 0), knows_year: false };
/// The same, in milliseconds since 1970.
const START: i64 = 978_307_200_000;

/// A finished run.
pub enum Run {
    Mesos(Box<mesos::Run>),
    Yarn(yarn::Run),
    Spark(spark::Run),
}

/// Returns the trace, the run, and what the user should know of how it ended.
pub fn run(scenario: AnyScenario) -> Result<(Trace, Run, Vec<String>), Problem> {
    match scenario {
        AnyScenario::Mesos(scenario) => {
            let (trace, run, warnings) = mesos::run(scenario);
            Ok((trace, Run::Mesos(run.into()), warnings))
        }
        AnyScenario::Spark(scenario) => {
            let (trace, run, warnings) = spark::run(&scenario);
            Ok((trace, Run::Spark(run), warnings))
        }
        AnyScenario::Yarn(scenario) => {
            yarn::run(&scenario).map(|(trace, run, warnings)| (trace, Run::Yarn(run), warnings))
        }
    }
}

/// The scenario that a log amounts to.
pub fn replay(trace: &Trace) -> Result<Replay, String> {
    [mesos::replay::replay, yarn::replay, spark::replay][trace.system() as usize](trace)
}

/// `scenario` is what `trace` was simulated from, or its replay. Gives the new text, and what changed in words.
pub fn mend(remedy: &Remedy, trace: &Trace, scenario: &str) -> Option<(String, String)> {
    [mesos::remedy::apply, yarn::mend, spark::mend][trace.system() as usize](remedy, trace, scenario)
}

impl Run {
    pub fn line_count(&self) -> u32 {
        match self {
            Self::Mesos(run) => run.events.last().map(|last| last.line),
            Self::Yarn(run) => run.events.last().map(|last| last.line),
            Self::Spark(run) => run.events.last().map(|last| last.line),
        }
        .unwrap_or(0)
    }

    /// The line `number` of the run's log, from 1.
    pub fn line(&self, trace: &Trace, number: u32) -> Option<String> {
        match self {
            Self::Mesos(run) => run.line(trace, number),
            Self::Yarn(run) => run.line(trace, number),
            Self::Spark(run) => run.line(trace, number),
        }
    }

    pub fn write_log(&self, trace: &Trace, out: impl io::Write) -> io::Result<()> {
        match self {
            Self::Mesos(run) => run.write_log(trace, out),
            Self::Yarn(run) => run.write_log(trace, out),
            Self::Spark(run) => run.write_log(trace, out),
        }
    }
}

/// The events of the line `number`.
fn on_line<T>(events: &[Event<T>], number: u32) -> &[Event<T>] {
    let from = &events[events.partition_point(|event| event.line < number)..];
    &from[..from.partition_point(|event| event.line == number)]
}
