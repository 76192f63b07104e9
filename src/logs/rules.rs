//! Finds the rule for a message by the words that it starts with.

use crate::bytes::is_same;

/// Each in the [`slot`] of its words, or in all if those are too short for one. The longest come first.
#[derive(Clone)]
pub struct Rules<F>(Vec<Vec<(&'static str, F)>>);

impl<F: Copy> Rules<F> {
    pub fn new(all: Vec<(&'static str, F)>) -> Self {
        let mut rules = vec![Vec::new(); 256];
        for rule in all {
            let slots = slot(rule.0).map_or(0..rules.len(), |slot| slot..slot + 1);
            rules[slots].iter_mut().for_each(|rules| rules.push(rule));
        }
        rules.iter_mut().for_each(|rules| rules.sort_by_key(|(lead, _)| std::cmp::Reverse(lead.len())));
        Self(rules)
    }

    /// The rule, and the rest of the message.
    pub fn find<'a>(&self, message: &'a str) -> Option<(F, &'a str)> {
        let bytes = message.as_bytes();
        let leads = |lead: &str| bytes.get(..lead.len()).is_some_and(|start| is_same(start, lead.as_bytes()));
        let (lead, rule) = self.0[slot(message).unwrap_or(0)].iter().find(|(lead, _)| leads(lead))?;
        Some((*rule, &message[lead.len()..]))
    }
}

/// One of 256, by the first four bytes.
fn slot(text: &str) -> Option<usize> {
    Some((u32::from_le_bytes(*text.as_bytes().first_chunk()?).wrapping_mul(0x9e37_79b9) >> 24) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_words_win_however_short_the_others_are() {
        let rules = Rules::new(vec![("No", 1), ("Node ", 2), ("Node lost", 3)]);
        let found = ["No", "Nothing", "Node a", "Node lost!", "N", ""].map(|message| rules.find(message));
        assert_eq!(found, [Some((1, "")), Some((1, "thing")), Some((2, "a")), Some((3, "!")), None, None]);
    }
}
