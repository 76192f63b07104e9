//! Stores each text once, and numbers them in the order of first sight.

use super::ids::Id;
use crate::bytes::{hash, is_same};
use hashbrown::HashTable;
use std::cell::Cell;
use std::ops::{Index, Range};

#[derive(Clone)]
pub struct Interner<I: Id> {
    /// One after another.
    texts: String,
    ends: Vec<usize>,
    /// With the hash of each, so that neither growing nor a near miss has to fetch its text.
    table: HashTable<(I, u32)>,
    /// Lines in a row are mostly about the same thing.
    latest: Cell<Option<I>>,
}

impl<I: Id> Default for Interner<I> {
    fn default() -> Self {
        Self { texts: String::new(), ends: Vec::new(), table: HashTable::new(), latest: Cell::new(None) }
    }
}

fn place(ends: &[usize], id: impl Id) -> Range<usize> {
    id.index().checked_sub(1).map_or(0, |before| ends[before])..ends[id.index()]
}

impl<I: Id> Interner<I> {
    #[inline(always)]
    fn bytes(&self, id: I) -> &[u8] {
        &self.texts.as_bytes()[place(&self.ends, id)]
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn find(&self, text: &str) -> Option<I> {
        if let Some(latest) = self.latest.get().filter(|id| is_same(self.bytes(*id), text.as_bytes())) {
            return Some(latest);
        }
        let hash = hash(text);
        let found =
            self.table.find(widened(hash), |(id, own)| *own == hash && is_same(self.bytes(*id), text.as_bytes()));
        self.latest.set(found.map(|(id, _)| *id));
        self.latest.get()
    }

    pub fn intern(&mut self, text: &str) -> I {
        self.find(text).unwrap_or_else(|| {
            let (id, hash) = (I::from_index(self.ends.len()), hash(text));
            self.texts.push_str(text);
            self.ends.push(self.texts.len());
            self.table.insert_unique(widened(hash), (id, hash), |(_, hash)| widened(*hash));
            self.latest.set(Some(id));
            id
        })
    }
}

/// The table looks at both ends of a word.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<I: Id> Index<I> for Interner<I> {
    type Output = str;

    fn index(&self, id: I) -> &str {
        &self.texts[place(&self.ends, id)]
    }
}
