//! Counts what became of the lines, and keeps a few of those that gave nothing.

use crate::input::Line;
use crate::text;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

const MOST_KINDS: usize = 200;
const MOST_MALFORMED_EXAMPLES: usize = 20;
const EXAMPLE_CHARACTERS: usize = 300;

pub enum Verdict<'a> {
    Used,
    /// Written by this source file, and of no bearing on scheduling.
    Ignored(&'a [u8]),
    Unstamped,
    /// A message that is known, but cannot be read, and why.
    Malformed(&'static str),
}

pub struct Example {
    pub line: u32,
    pub text: String,
}

#[derive(Default)]
pub struct Tally {
    pub used: u32,
    pub ignored: u32,
    pub malformed: u32,
    pub malformed_examples: Vec<(&'static str, Example)>,
    /// By the source file that wrote them; empty for lines without a stamp.
    ignored_kinds: IndexMap<Box<[u8]>, (u32, Example), FxBuildHasher>,
}

impl Tally {
    pub fn all_used(lines: u32) -> Self {
        Self { used: lines, ..Self::default() }
    }

    pub fn count(&mut self, line: &Line<'_>, verdict: Verdict<'_>) {
        let example = || {
            let text = text::shortened(&String::from_utf8_lossy(line.text), EXAMPLE_CHARACTERS).into_owned();
            Example { line: line.number, text }
        };
        let writer = match verdict {
            Verdict::Used => return self.used += 1,
            Verdict::Malformed(why) => {
                if self.malformed_examples.len() < MOST_MALFORMED_EXAMPLES {
                    self.malformed_examples.push((why, example()));
                }
                return self.malformed += 1;
            }
            Verdict::Ignored(writer) => writer,
            Verdict::Unstamped => b"",
        };
        self.ignored += 1;
        if let Some((count, _)) = self.ignored_kinds.get_mut(writer) {
            *count += 1;
        } else if self.ignored_kinds.len() < MOST_KINDS && !line.text.is_empty() {
            self.ignored_kinds.insert(writer.into(), (1, example()));
        }
    }

    pub fn total(&self) -> u32 {
        self.used + self.ignored + self.malformed
    }

    pub fn has_text(&self) -> bool {
        self.ignored < self.total() || !self.ignored_kinds.is_empty()
    }

    /// A long run of NUL bytes can start a good log, so a source is not refused for them until all is read.
    pub fn has_nul_bytes(&self) -> bool {
        let examples = self.ignored_kinds.values().map(|(_, example)| example);
        examples
            .chain(self.malformed_examples.iter().map(|(_, example)| example))
            .any(|example| example.text.contains('\0'))
    }

    /// Source file (`None` for lines without a stamp), count and first line of each kind, commonest first.
    pub fn ignored_kinds(&self) -> Vec<(Option<&str>, u32, &Example)> {
        let writer = |name| str::from_utf8(name).ok().filter(|name| !name.is_empty());
        let mut kinds: Vec<_> =
            self.ignored_kinds.iter().map(|(name, (count, example))| (writer(name), *count, example)).collect();
        kinds.sort_by_key(|(_, count, _)| std::cmp::Reverse(*count));
        kinds
    }

    pub fn commonest_writer(&self) -> Option<&str> {
        self.ignored_kinds().into_iter().find_map(|(writer, ..)| writer)
    }

    /// `54 of 54 lines understood`
    pub fn headline(&self) -> String {
        let others =
            [(self.ignored, "ignored"), (self.malformed, "malformed")].into_iter().filter(|(count, _)| *count > 0);
        let others: String = others.map(|(count, what)| format!(", {} {what}", text::thousands(count))).collect();
        format!("{} of {} understood{others}", text::thousands(self.used), text::counted(self.total(), "line"))
    }
}
