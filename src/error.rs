//! Why an input could not be used, in words for the person who gave it.

use std::fmt;

const ACCEPTED: &str = "fairscope reads the log of a Mesos master (0.20 to 1.11, usually mesos-master.INFO), \
    plain or gzip. Its lines look like: I1027 00:41:36.338513  1166 master.cpp:3831] Launching task …";

/// Input that cannot be used. Its `Display` names the cause and what is accepted.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
pub(crate) enum Cause {
    Unreadable {
        source: String,
        reason: std::io::Error,
    },
    Unsupported {
        source: String,
        format: &'static str,
        remedy: &'static str,
    },
    Binary {
        source: String,
    },
    Empty,

    Unrelated {
        lines: u32,
    },
    NoMasterLines {
        commonest_file: String,
    },
    NothingScheduled {
        lines: u32,
        malformed: u32,
    },
    TooManyLines,
    BadClock(String),
    /// The whole message.
    Refused(String),
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::text::{counted, printable};
        let message = match &self.0 {
            Cause::Unreadable { source, reason } => format!("Cannot read {source}: {reason}."),
            Cause::Unsupported { source, format, remedy } => format!("{source} is {format}. {remedy} {ACCEPTED}"),
            Cause::Binary { source } => format!("{source} is binary data, not a text log. {ACCEPTED}"),
            Cause::Empty => format!("The input is empty. {ACCEPTED}"),
            Cause::Refused(message) => message.clone(),
            Cause::Unrelated { lines } => {
                format!(
                    "This is not a Mesos log: {} read, none with its time stamp. {ACCEPTED}",
                    counted(*lines, "line")
                )
            }
            Cause::NoMasterLines { commonest_file } => format!(
                "No line here was written by a Mesos master: most come from {commonest_file}. An agent's or a \
                 scheduler's log does not show how resources were shared. {ACCEPTED}"
            ),
            Cause::NothingScheduled { lines, malformed } => format!(
                "This master's log names no framework, agent or task ({}, {malformed} malformed). It may be a \
                 standby's, or only the start-up or the warnings. Give the INFO log of the leading master.",
                counted(*lines, "line")
            ),
            Cause::TooManyLines => "The input has more than 4 billion lines. Give a part of it.".to_owned(),
            Cause::BadClock(text) => format!("'{text}' is not a time of day. Write it as HH:MM:SS or HH:MM:SS.ffffff."),
        };
        out.write_str(&printable(&message))
    }
}

impl std::error::Error for Error {}
