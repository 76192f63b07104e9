//! Reads samples while the first screen waits, and throws the results away.
//!
//! A browser optimises WebAssembly only where it has run for a while. That takes a second of a core, which would
//! otherwise be taken from the user's first log. All workers of a visit share the optimised code.

use super::session::Session;
use crate::analysis::analyze;
use crate::input::Source;
use crate::view::timeline::View;
use crate::web::protocol::{Answers, Draw, StateAt, encode};

macro_rules! samples {
    ($($name:literal),*) => { &[$(include_bytes!(concat!("../../../www/samples/", $name))),*] };
}

/// A log for each system, in parts.
const LOGS: [&[&[u8]]; 3] = [
    samples!("spark-fair-pools.zstd"),
    samples!("weights.log.gz", "crash-loop.log.gz"),
    samples!(
        "yarn-am-limit.log.gz",
        "yarn-capacity-preemption.log.gz",
        "yarn-fifo-masters-fill-cluster.log.gz",
        "yarn-reserved-container.log.gz",
        "yarn-user-limit.log.gz"
    ),
];
/// More make a large log no faster.
const ROUNDS: usize = 40;

/// A step is short, so that a real log never waits long. Gives whether another is to follow.
pub fn rehearse(step: usize) -> bool {
    let Ok(analysis) = analyze([Source::from_bytes("sample", LOGS[step % LOGS.len()].concat())]) else { return false };
    let (end, mut session) = (analysis.trace.end, Session::new(analysis, None));
    let draw = Draw { view: View { rows_shown: 0.0..900.0, ..View::whole(end, 900.0) }, search: String::new() };
    let answers = (session.summary(), session.answer(draw), session.answer(StateAt { at: end / 2, nodes: 0..20 }));
    std::hint::black_box(encode(&answers));
    step + 1 < ROUNDS * LOGS.len()
}
