//! Reads samples while the first screen waits.
//!
//! A browser optimises WebAssembly only where it has run for a while. That takes a second of a core, which would
//! otherwise be taken from the user's first log. All workers of a visit share the optimised code.

use super::session::Session;
use crate::analysis::analyze;
use crate::input::Source;
use crate::web::protocol::{Answers, StateAt, encode};
use flate2::read::MultiGzDecoder;
use std::io::Read;

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!("../../../www/samples/", $name))
    };
}

/// More make a large log no faster.
const STEPS: usize = 150;

/// Each is as a large log of its system mostly comes: Spark's packed, and the others plain.
pub struct Rehearsal([Vec<u8>; 3]);

impl Rehearsal {
    pub fn new() -> Self {
        let yarn = [
            unpacked(sample!("yarn-am-limit.log.gz")),
            unpacked(sample!("yarn-capacity-preemption.log.gz")),
            unpacked(sample!("yarn-fifo-masters-fill-cluster.log.gz")),
            unpacked(sample!("yarn-reserved-container.log.gz")),
            unpacked(sample!("yarn-user-limit.log.gz")),
        ];
        let mesos = unpacked(sample!("crash-loop.log.gz"));
        Self([on_several_days(&mesos), sample!("spark-fair-pools.zstd").to_vec(), yarn.concat()])
    }

    /// For the page to draw. That of Mesos has a finding and every chart.
    pub fn sample(&self) -> Option<Session> {
        self.open(0)
    }

    fn open(&self, step: usize) -> Option<Session> {
        let analysis = analyze([Source::from_bytes("sample", self.0[step % self.0.len()].clone())]);
        Some(Session::new(analysis.ok()?, None))
    }

    /// A step is short, so that a real log never waits long. Gives whether another is to follow.
    pub fn take(&self, step: usize) -> bool {
        let Some(mut session) = self.open(step) else { return false };
        let summary = session.summary();
        let state = session.answer(StateAt { at: summary.end / 2, nodes: 0..20 });
        std::hint::black_box(encode(&(summary, state, session.likely_frame())));
        step + 1 < STEPS
    }
}

fn unpacked(gzipped: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    // They are the site's own files.
    let _ = MultiGzDecoder::new(gzipped).read_to_end(&mut text);
    text
}

/// Copies of a master's log. On one day, all but the first would be dropped as repeats.
fn on_several_days(log: &[u8]) -> Vec<u8> {
    const LAST_DIGIT_OF_DAY: usize = "I122".len();
    let on_day = |digit: u8| {
        let mut copy = log.to_vec();
        let lines = copy.split_mut(|byte| *byte == b'\n');
        lines.filter_map(|line| line.get_mut(LAST_DIGIT_OF_DAY)).for_each(|own| *own = digit);
        copy
    };
    (b'1'..=b'4').flat_map(on_day).collect()
}
