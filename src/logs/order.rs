//! Puts events in order of time, whatever the order of their lines.

use crate::input::{Repair, Repairs};
use crate::trace::Micros;
use crate::trace::event::Event;

/// How far back to look for a repeat among events of the same microsecond.
const MOST_SIMULTANEOUS: usize = 256;

/// Which way the stamps of a file run.
#[derive(Clone, Default)]
pub struct Direction {
    last: Option<Micros>,
    latest: Micros,
    steps_forward: u32,
    steps_back: u32,
}

impl Direction {
    pub fn note(&mut self, at: Micros) {
        let last = self.last.replace(at);
        self.latest = last.map_or(at, |_| self.latest.max(at));
        self.steps_forward += u32::from(last.is_some_and(|last| at > last));
        self.steps_back += u32::from(last.is_some_and(|last| at < last));
    }

    pub fn last(&self) -> Option<Micros> {
        self.last
    }

    pub fn latest(&self) -> Micros {
        self.latest
    }

    /// Threads, and logs pasted one after another, step back too, but seldom.
    pub fn is_backwards(&self) -> bool {
        self.steps_back > self.steps_forward
    }
}

/// Reverses the lines, and keeps the order within each. Sorting alone would leave those of one instant backwards.
pub fn reverse<T>(events: &mut [Event<T>]) {
    events.reverse();
    events.chunk_by_mut(|a, b| (a.at, a.line) == (b.at, b.line)).for_each(<[_]>::reverse);
}

pub fn sort<T: Copy>(events: &mut Vec<Event<T>>, repairs: &mut Repairs, is_same: impl Fn(&T, &T) -> bool) {
    // A stable sort merges the runs that it finds, so input that is nearly in order costs little.
    events.sort_by_key(|event| event.at);
    drop_repeats(events, repairs, is_same);
}

/// Of sorted events, drops those of lines that were given twice (a warning is in the INFO file too).
pub fn drop_repeats<T: Copy>(events: &mut Vec<Event<T>>, repairs: &mut Repairs, is_same: impl Fn(&T, &T) -> bool) {
    let (mut kept, mut last_repeated) = (0, 0);
    for place in 0..events.len() {
        let event = &events[place];
        let mut simultaneous =
            events[..kept].iter().rev().take(MOST_SIMULTANEOUS).take_while(|earlier| earlier.at == event.at);
        match simultaneous.find(|earlier| is_same(&earlier.what, &event.what)) {
            Some(earlier) if earlier.line != event.line && last_repeated != event.line => {
                repairs.note(Repair::Repeated, event.line);
                last_repeated = event.line;
            }
            Some(_) => {}
            None => {
                if kept < place {
                    events[kept] = *event;
                }
                kept += 1;
            }
        }
    }
    events.truncate(kept);
}
