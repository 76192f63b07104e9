//! Tells a source's format from its first bytes, and yields its text.

use super::Source;
use crate::error::{Cause, Error};
use flate2::bufread::MultiGzDecoder;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

const GZIP: &[u8] = b"\x1f\x8b";
const SNIFFED_BYTES: u64 = 4096;
const GZIP_BUFFER_BYTES: usize = 256 << 10;

const UNPACK: &str = "Unpack it first.";
const SAVE_AS_UTF8: &str = "Save it as UTF-8 first, for example with iconv -f utf-16 -t utf-8.";
/// Formats that are recognised only to say what to do with them: place and bytes of the mark, name, remedy.
const UNSUPPORTED: [(usize, &[u8], &str, &str); 7] = [
    (0, b"PK\x03\x04", "a zip archive", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (0, b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (4, b"1AY&SY", "compressed with bzip2", UNPACK),
    (257, b"ustar", "a tar archive", UNPACK),
    (0, b"\xff\xfe", "UTF-16 text", SAVE_AS_UTF8),
    (0, b"\xfe\xff", "UTF-16 text", SAVE_AS_UTF8),
];

/// The text of `source`. `on_read` hears of the stored bytes as they are consumed. Never seeks, so a pipe will do.
pub fn open<'a>(source: &'a mut Source, on_read: impl FnMut(u64) + 'a) -> Result<Box<dyn Read + 'a>, Error> {
    let name = source.name().to_owned();
    let unreadable = |reason| Error::from(Cause::Unreadable { source: name.clone(), reason });

    let mut stream: Box<dyn Read> = Box::new(Watched { bytes: &mut source.bytes, on_read });
    let mut head = sniff(&mut stream).map_err(unreadable)?;
    if head.starts_with(GZIP) {
        stream = Box::new(gunzip(Cursor::new(head).chain(stream)));
        head = sniff(&mut stream).map_err(unreadable)?;
    }
    let has_mark = |place: usize, mark: &[u8]| head.get(place..).is_some_and(|rest| rest.starts_with(mark));
    if let Some((.., format, remedy)) = UNSUPPORTED.into_iter().find(|(place, mark, ..)| has_mark(*place, mark)) {
        return Err(Cause::Unsupported { source: name, format, remedy }.into());
    }
    if is_binary(&head) {
        return Err(Cause::Binary { source: name }.into());
    }
    Ok(with_line_feeds(head, stream))
}

/// The text of `source` from the decoded `offset` on. Gzip has to be decoded again up to there.
pub fn reopen(source: &mut Source, offset: u64) -> io::Result<Box<dyn Read + '_>> {
    source.bytes.rewind()?;
    let head = sniff(&mut source.bytes)?;
    if head.starts_with(GZIP) {
        let mut stream = gunzip(Cursor::new(head).chain(&mut source.bytes));
        let mut text = with_line_feeds(sniff(&mut stream)?, stream);
        io::copy(&mut (&mut text).take(offset), &mut io::sink())?;
        return Ok(text);
    }
    source.bytes.seek(SeekFrom::Start(offset))?;
    Ok(if ends_lines_with_cr(&head) { Box::new(CrToLf(&mut source.bytes)) } else { Box::new(&mut source.bytes) })
}

fn with_line_feeds<'a>(head: Vec<u8>, rest: impl Read + 'a) -> Box<dyn Read + 'a> {
    let (has_cr, text) = (ends_lines_with_cr(&head), Cursor::new(head).chain(rest));
    if has_cr { Box::new(CrToLf(text)) } else { Box::new(text) }
}

/// Elsewhere a lone CR is part of a name, and ends no line.
fn ends_lines_with_cr(head: &[u8]) -> bool {
    head.split_last().is_some_and(|(_, start)| start.contains(&b'\r')) && !head.contains(&b'\n')
}

struct CrToLf<R>(R);

impl<R: Read> Read for CrToLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}

fn gunzip(packed: impl Read) -> impl Read {
    MultiGzDecoder::new(BufReader::with_capacity(GZIP_BUFFER_BYTES, packed))
}

/// The first bytes. A failure after some of them comes up again when the rest is read.
fn sniff(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    match stream.take(SNIFFED_BYTES).read_to_end(&mut head) {
        Err(reason) if head.is_empty() => Err(reason),
        _ => Ok(head),
    }
}

/// Random bytes are 10% control characters. NUL is not counted: a verbose master logs some, and
/// `copytruncate` rotation leaves a run of them at the start of a good log.
fn is_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    controls * 25 > head.len()
}

struct Watched<R, F> {
    bytes: R,
    on_read: F,
}

impl<R: Read, F: FnMut(u64)> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        (self.on_read)(count as u64);
        Ok(count)
    }
}
