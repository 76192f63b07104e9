//! Finds the rule for a message by the words that it starts with.

use crate::bytes::is_same;

/// By their first byte, the longest first.
#[derive(Clone)]
pub struct Rules<F>(Vec<Vec<(&'static str, F)>>);

impl<F: Copy> Rules<F> {
    pub fn new(all: Vec<(&'static str, F)>) -> Self {
        let mut rules = vec![Vec::new(); 256];
        all.into_iter().for_each(|rule| rules[usize::from(rule.0.as_bytes()[0])].push(rule));
        rules.iter_mut().for_each(|rules| rules.sort_by_key(|(lead, _)| std::cmp::Reverse(lead.len())));
        Self(rules)
    }

    /// The rule, and the rest of the message.
    pub fn find<'a>(&self, message: &'a str) -> Option<(F, &'a str)> {
        let bytes = message.as_bytes();
        let leads = |lead: &str| bytes.get(..lead.len()).is_some_and(|start| is_same(start, lead.as_bytes()));
        let (lead, rule) = self.0[usize::from(*bytes.first()?)].iter().find(|(lead, _)| leads(lead))?;
        Some((*rule, &message[lead.len()..]))
    }
}
