//! Finds the rule for a message by the words that it starts with.

use crate::bytes::is_same;

/// Each in the [`slot`] of its words, the longest first.
#[derive(Clone)]
pub struct Rules<F>(Vec<Vec<(&'static str, F)>>);

impl<F: Copy> Rules<F> {
    /// The words of each have four bytes or more.
    pub fn new(all: Vec<(&'static str, F)>) -> Self {
        let mut rules = vec![Vec::new(); 256];
        all.into_iter().for_each(|rule| rules[slot(rule.0).expect("a rule has four bytes or more")].push(rule));
        rules.iter_mut().for_each(|rules| rules.sort_by_key(|(lead, _)| std::cmp::Reverse(lead.len())));
        Self(rules)
    }

    /// The rule, and the rest of the message.
    pub fn find<'a>(&self, message: &'a str) -> Option<(F, &'a str)> {
        let bytes = message.as_bytes();
        let leads = |lead: &str| bytes.get(..lead.len()).is_some_and(|start| is_same(start, lead.as_bytes()));
        let (lead, rule) = self.0[slot(message)?].iter().find(|(lead, _)| leads(lead))?;
        Some((*rule, &message[lead.len()..]))
    }
}

/// One of 256, by the first four bytes.
fn slot(text: &str) -> Option<usize> {
    Some((u32::from_le_bytes(*text.as_bytes().first_chunk()?).wrapping_mul(0x9e37_79b9) >> 24) as usize)
}
