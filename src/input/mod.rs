//! Bytes to lines: decompresses a [`Source`], splits it as it streams, and finds a line again later.

mod decode;
mod lines;
mod recall;
mod source;

pub use recall::Recall;
pub use source::Source;

use crate::error::{Cause, Error};
use lines::Lines;
use std::io::ErrorKind;

/// One line without its end. Numbers start at 1 and run on through several sources.
pub struct Line<'a> {
    pub number: u32,
    pub text: &'a [u8],
    /// False if the line was over the length limit, and `text` is only its start.
    pub is_whole: bool,
}

/// Streams every line of `sources` to `each`, and tells `progress` how many stored bytes are done.
///
/// Returns the way back to the lines, and a warning for each source that broke off.
pub fn read(
    mut sources: Vec<Source>,
    progress: &mut dyn FnMut(u64),
    mut each: impl FnMut(Line<'_>),
) -> Result<(Recall, Vec<String>), Error> {
    let mut recall = Recall::default();
    let mut warnings = Vec::new();
    let (mut number, mut bytes_done) = (0_u32, 0);
    let is_alone = sources.len() == 1;
    let mut first_refusal = None;
    for (index, source) in sources.iter_mut().enumerate() {
        let name = source.name().to_owned();
        let first_number = number;
        let on_read = |bytes| {
            bytes_done += bytes;
            progress(bytes_done);
        };
        let mut lines = match decode::open(source, on_read) {
            Ok(text) => Lines::new(text),
            Err(refusal) if is_alone => return Err(refusal),
            Err(refusal) => {
                warnings.push(format!("Skipped: {refusal}"));
                first_refusal.get_or_insert(refusal);
                continue;
            }
        };
        loop {
            match lines.next() {
                Ok(Some(piece)) => {
                    number = number.checked_add(1).ok_or(Cause::TooManyLines)?;
                    recall.note(index, number, piece.offset);
                    each(Line { number, text: piece.text, is_whole: piece.is_whole });
                }
                Ok(None) => break,
                Err(reason) => {
                    let how = if reason.kind() == ErrorKind::UnexpectedEof { "is cut short" } else { "is damaged" };
                    let read = crate::text::counted(number - first_number, "line");
                    warnings.push(format!("{name} {how} ({reason}). Only its first {read} could be read."));
                    break;
                }
            }
        }
    }
    match first_refusal {
        Some(refusal) if number == 0 => Err(refusal),
        _ => Ok((recall.over(sources), warnings)),
    }
}
