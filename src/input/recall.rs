//! Finds lines again by number. No line is kept while reading: only where every 512th starts.

use super::lines::Lines;
use super::{Source, decode};
use std::collections::VecDeque;
use std::io;

const BLOCK_LINES: u32 = 512;
/// Reaching a block of a gzip file costs decoding all before it, so recent blocks are kept.
const CACHED_BLOCKS: usize = 32;
const SHOWN_CHARACTERS: usize = 8000;

struct Block {
    source: usize,
    first_line: u32,
    offset: u64,
}

#[derive(Default)]
pub struct Recall {
    sources: Vec<Source>,
    blocks: Vec<Block>,
    cache: VecDeque<(usize, Vec<String>)>,
}

impl Recall {
    pub(super) fn note(&mut self, source: usize, line: u32, offset: u64) {
        if self.blocks.last().is_none_or(|block| block.source != source || line - block.first_line >= BLOCK_LINES) {
            self.blocks.push(Block { source, first_line: line, offset });
        }
    }

    pub(super) fn over(self, sources: Vec<Source>) -> Self {
        Self { sources, ..self }
    }

    /// The text of the lines `numbers`, which must ascend. Lines that do not exist are left out.
    pub fn lines(&mut self, numbers: &[u32]) -> io::Result<Vec<(u32, String)>> {
        let blocks = &self.blocks;
        let block_of = |number: u32| blocks.partition_point(|block| block.first_line <= number).saturating_sub(1);
        let source_of = |number: u32| blocks.get(block_of(number)).map(|block| block.source);
        let mut found = Vec::new();
        for of_one_source in numbers.chunk_by(|a, b| source_of(*a) == source_of(*b)) {
            let Some(source) = source_of(of_one_source[0]) else { break };
            let mut unopened = Some(&mut self.sources[source]);
            // One pass serves all blocks of a source: the stream, and the line that it stands at.
            let mut pass = None;
            for of_one_block in of_one_source.chunk_by(|a, b| block_of(*a) == block_of(*b)) {
                let index = block_of(of_one_block[0]);
                let first_line = blocks[index].first_line;
                if !self.cache.iter().any(|(cached, _)| *cached == index) {
                    if let Some(source) = unopened.take() {
                        pass = Some((Lines::new(decode::reopen(source, blocks[index].offset)?), first_line));
                    }
                    if let Some((lines, next_line)) = &mut pass {
                        self.cache.truncate(CACHED_BLOCKS - 1);
                        self.cache.push_front((index, read_block(lines, first_line - *next_line)));
                        *next_line = first_line.saturating_add(BLOCK_LINES);
                    }
                }
                let texts = self.cache.iter().find(|(cached, _)| *cached == index).map(|(_, texts)| texts);
                let text_of = |number: u32| texts?.get(number.checked_sub(first_line)? as usize).cloned();
                found.extend(of_one_block.iter().filter_map(|number| Some((*number, text_of(*number)?))));
            }
        }
        Ok(found)
    }
}

/// A source that breaks off here did so on the first reading too, and was warned of then.
fn read_block(lines: &mut Lines<impl io::Read>, skipped: u32) -> Vec<String> {
    for _ in 0..skipped {
        if !matches!(lines.next(), Ok(Some(_))) {
            break;
        }
    }
    let mut texts = Vec::new();
    while texts.len() < BLOCK_LINES as usize
        && let Ok(Some(piece)) = lines.next()
    {
        texts.push(crate::text::shortened(&String::from_utf8_lossy(piece.text), SHOWN_CHARACTERS).into_owned());
    }
    texts
}

#[cfg(test)]
mod tests {
    use crate::input::{Source, read};
    use flate2::{Compression, write::GzEncoder};
    use std::io::Write;

    #[test]
    fn lines_come_back_from_plain_and_gzip_sources() {
        let text = |numbers: std::ops::RangeInclusive<u32>| numbers.map(|n| format!("line {n}\n")).collect::<String>();
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(text(1301..=4000).as_bytes()).unwrap();
        let sources = vec![Source::from_bytes("a", text(1..=1300)), Source::from_bytes("b", packed.finish().unwrap())];
        let (mut recall, _) = read(sources, &mut |_| {}, |_| {}).unwrap();

        for numbers in [vec![2000], vec![1, 512, 513, 1300, 1301, 2001, 3999, 4000]] {
            let wanted: Vec<_> = numbers.iter().map(|n| (*n, format!("line {n}"))).collect();
            assert_eq!(recall.lines(&numbers).unwrap(), wanted);
        }
        assert_eq!(recall.lines(&[0, 4001]).unwrap(), []);
    }
}
