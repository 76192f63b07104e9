//! Stores each text once, and numbers them in the order of first sight.

use super::ids::Id;
use crate::text::is_same;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::ops::{Index, Range};

#[derive(Clone)]
pub struct Interner<I: Id> {
    /// One after another.
    texts: String,
    ends: Vec<usize>,
    table: HashTable<I>,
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
    fn bytes(&self, id: I) -> &[u8] {
        &self.texts.as_bytes()[place(&self.ends, id)]
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn find(&self, text: &str) -> Option<I> {
        let is_it = |id: &I| is_same(self.bytes(*id), text.as_bytes());
        let found =
            self.latest.get().filter(is_it).or_else(|| self.table.find(FxBuildHasher.hash_one(text), is_it).copied());
        self.latest.set(found);
        found
    }

    pub fn intern(&mut self, text: &str) -> I {
        self.find(text).unwrap_or_else(|| {
            let id = I::from_index(self.ends.len());
            self.texts.push_str(text);
            self.ends.push(self.texts.len());
            let hash = |id: &I| FxBuildHasher.hash_one(&self.texts[place(&self.ends, *id)]);
            self.table.insert_unique(hash(&id), id, hash);
            self.latest.set(Some(id));
            id
        })
    }
}

impl<I: Id> Index<I> for Interner<I> {
    type Output = str;

    fn index(&self, id: I) -> &str {
        &self.texts[place(&self.ends, id)]
    }
}
