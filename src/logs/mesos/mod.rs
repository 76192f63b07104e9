//! The Mesos master's log, 0.20 to 1.11.
//!
//! Each kind of message is a [`Rule`]: the words that it starts with, and a function that reads the rest.
//! `docs/mesos-logs.md` says what a log can and cannot show.

mod agents;
mod frameworks;
mod master;
mod offers;
mod parts;
mod resources;
mod scan;
mod tasks;

use super::calendar::Calendar;
use super::{Verdict, glog};
use crate::input::Line;
use crate::trace::event::{Answer, Event, OfferChange, What};
use crate::trace::{Catalog, Micros, NoticeKind, Releases, Settings, TenantId, Trace, Version};
use std::borrow::Cow;

/// Why a message that began like a known one gave nothing.
enum Unread {
    /// It goes on differently, and is of no use.
    Other,
    Malformed(&'static str),
}

type Read<T = ()> = Result<T, Unread>;
type Rule = (&'static str, fn(&mut Reader, &str) -> Read);

pub struct Reader {
    /// By first byte, longest first.
    rules: Vec<Vec<Rule>>,
    catalog: Catalog,
    settings: Settings,
    stated_version: Option<Releases>,
    calendar: Calendar,
    resources: resources::Cache,
    events: Vec<Event>,
    has_master_lines: bool,
    unnamed_offers: u64,
    /// This master's id, which starts the ids that it makes.
    master_id: Option<String>,
    /// It took over agents from an earlier master.
    has_taken_over: bool,
    at: Micros,
    line: u32,
}

impl Default for Reader {
    fn default() -> Self {
        let mut rules = vec![Vec::new(); 256];
        for rule in [frameworks::RULES, offers::RULES, tasks::RULES, agents::RULES, master::RULES].concat() {
            rules[usize::from(rule.0.as_bytes()[0])].push(rule);
        }
        rules.iter_mut().for_each(|rules| rules.sort_by_key(|(lead, _)| std::cmp::Reverse(lead.len())));
        Self {
            rules,
            catalog: Catalog::default(),
            settings: Settings::default(),
            stated_version: None,
            calendar: Calendar::default(),
            resources: resources::Cache::default(),
            events: Vec::new(),
            has_master_lines: false,
            unnamed_offers: 0,
            master_id: None,
            has_taken_over: false,
            at: 0,
            line: 0,
        }
    }
}

impl Reader {
    pub fn read<'a>(&mut self, line: &Line<'a>) -> Verdict<'a> {
        let Some(stamped) = glog::parse(line.text) else { return self.read_unstamped(line.text) };
        if is_of_another_program(stamped.writer) {
            return Verdict::Ignored(stamped.writer);
        }
        let Some(at) = self.calendar.place(stamped.month, stamped.day, stamped.time_of_day) else {
            return Verdict::Malformed("there is no such date");
        };
        if !can_tell_of_scheduling(stamped.writer) {
            return Verdict::Ignored(stamped.writer);
        }
        self.has_master_lines |= !matches!(stamped.writer, b"main.cpp" | b"http.cpp");
        (self.at, self.line) = (at, line.number);
        let (events, releases) = (self.events.len(), self.settings.releases);
        match self.read_message(decoded(stamped.message).trim()) {
            Ok(()) => Verdict::Used,
            Err(unread) => {
                self.events.truncate(events);
                self.settings.releases = releases;
                match unread {
                    Unread::Other => Verdict::Ignored(stamped.writer),
                    Unread::Malformed(why) => Verdict::Malformed(why),
                }
            }
        }
    }

    fn read_unstamped<'a>(&mut self, text: &[u8]) -> Verdict<'a> {
        let Some((year, month, day)) = glog::header_date(text) else { return Verdict::Unstamped };
        self.calendar.note_date(year, month, day);
        Verdict::Used
    }

    fn read_message(&mut self, message: &str) -> Read {
        let rules = &self.rules[usize::from(*message.as_bytes().first().ok_or(Unread::Other)?)];
        let (read, rest) =
            rules.iter().find_map(|(lead, read)| Some((*read, message.strip_prefix(lead)?))).ok_or(Unread::Other)?;
        read(self, rest)
    }

    fn emit(&mut self, what: What) {
        self.events.push(Event { at: self.at, line: self.line, what });
    }

    fn notice(&mut self, kind: NoticeKind, tenant: Option<TenantId>, text: &str) -> Read {
        let text = self.catalog.names.intern(text);
        self.emit(What::Notice { kind, tenant, text });
        Ok(())
    }

    /// Notes that only `releases` write the current line as it is written.
    fn written_by(&mut self, releases: Releases) {
        self.settings.releases = self.settings.releases.and(releases);
    }

    fn written_by_one_of(&mut self, is_newer: bool, last_older: (u8, u8), first_newer: (u8, u8)) {
        let (older, newer) =
            (Releases::up_to(last_older.0, last_older.1), Releases::since(first_newer.0, first_newer.1));
        self.written_by(if is_newer { newer } else { older });
    }

    fn state_version(&mut self, version: Version) {
        self.stated_version = Some(self.stated_version.unwrap_or_default().and(Releases::exactly(version)));
    }

    pub fn has_master_lines(&self) -> bool {
        self.has_master_lines
    }

    /// The trace before its fold, and the events in the order of their lines.
    pub fn finish(mut self) -> (Trace, Vec<Event>) {
        // A patch release can word a line differently, so the version that the master states outweighs the wording.
        self.settings.releases = self.stated_version.unwrap_or(self.settings.releases);
        if self.settings.releases.oldest < (0, 23, 0) {
            // In 0.22 a decline is logged as an ACCEPT that launches nothing.
            for event in &mut self.events {
                if let What::Offer(OfferChange::Answered { answer: answer @ Answer::Accept, .. }) = &mut event.what {
                    *answer = Answer::Reply;
                }
            }
        }
        let (origin, end) = self.calendar.settle(self.events.iter_mut().map(|event| &mut event.at));
        (Trace { origin, end, settings: self.settings, catalog: self.catalog, ..Trace::default() }, self.events)
    }
}

/// Agents and scheduler drivers use glog too, with some of the master's wording.
fn is_of_another_program(writer: &[u8]) -> bool {
    matches!(writer, b"slave.cpp" | b"sched.cpp" | b"scheduler.cpp" | b"exec.cpp" | b"executor.cpp")
        || writer.ends_with(b".go")
}

fn can_tell_of_scheduling(writer: &[u8]) -> bool {
    matches!(writer, b"master.cpp" | b"master.hpp" | b"framework.cpp" | b"http.cpp" | b"main.cpp")
        || writer.starts_with(b"hierarchical")
        || writer.ends_with(b"_handler.cpp")
}

fn decoded(message: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(message) {
        Ok(text) if text.is_ascii() => Cow::Borrowed(text),
        _ => Cow::Owned(String::from_utf8_lossy(message).replace('\u{a0}', " ")),
    }
}
