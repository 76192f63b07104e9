//! Answers drawn from a trace: who was next in line, why an offer went where it did, what the input cannot show.

mod blind_spots;
mod obstacles;
mod offer;
mod ranking;
#[cfg(test)]
mod tests;
mod waited;

pub use blind_spots::{BlindSpot, blind_spots};
pub use obstacles::{filters, gist};
pub use offer::{Contender, Explanation, MOST_RIVALS_SHOWN, count_by_reason, explain, share_text};
pub use ranking::{Ranking, Standing, ranking_notes};

use crate::trace::{Span, TenantId, Trace};
use serde::{Deserialize, Serialize};

/// An answer to an operator's question, with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: String,
    pub severity: Severity,
    pub tenant: Option<TenantId>,
    /// The input does not state the cause.
    pub inferred: bool,
    pub summary: String,
    pub lines: Vec<u32>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It explains; nobody needs to act.
    Note,
}

/// Each costs a pass over all that ran meanwhile, and nobody reads more.
const MOST_WAITS_EXPLAINED: usize = 200;
const MOST_HOLDINGS_PASSED: usize = 20_000_000;

/// The longest-lasting first.
pub fn findings(trace: &Trace) -> Vec<Finding> {
    let wait = |id: TenantId| Some((trace.first_task_wait(trace.tenant(id))?, id));
    let mut waits: Vec<_> = trace.catalog.tenants.ids().filter_map(wait).collect();
    waits.sort_unstable();
    let longest = waits
        .into_iter()
        .rev()
        .take((MOST_HOLDINGS_PASSED / trace.holdings.all().len().max(1)).clamp(1, MOST_WAITS_EXPLAINED));
    let mut findings: Vec<_> = longest.filter_map(|(_, tenant)| waited::for_resources(trace, tenant)).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.span.length()));
    findings
}
