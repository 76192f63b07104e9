//! The cluster at the cursor: resource bars, for the whole and for each node, and who is next in line.

mod spark;
mod yarn;

use super::UNKNOWN;
use super::draw::Ink;
use crate::diagnose::{self, Kept, Ranking, Standing};
use crate::policy::{dominant_share, max_share};
use crate::text::{self, counted, duration, percent};
use crate::trace::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

const MOST_RANKED: usize = 30;
/// Smaller holders are drawn as one segment.
const MOST_HOLDERS: usize = 30;
const MOST_HOLDERS_NAMED: usize = 8;
const MOST_KINDS_FOR_NODES: usize = 4;
const MOST_HELD_BACK: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub system: System,
    pub clock: String,
    pub elapsed: String,
    pub cluster: Vec<Bar>,
    /// Why some of what is free is not for everyone.
    pub held_back: Vec<String>,
    pub ranking: Vec<Rank>,
    pub unranked: usize,
    pub ranking_note: String,
    pub queues: Vec<PlaceBars>,
    pub node_kinds: Vec<String>,
    pub node_count: usize,
    pub first_node: usize,
    pub nodes: Vec<PlaceBars>,
}

/// One resource: who uses it, to whom it is offered, and what is free.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub name: String,
    pub segments: Vec<Segment>,
    /// `3.5 of 4`
    pub figure: String,
    /// `0.5 offered · 0 free`
    pub breakdown: String,
    /// `F1 2, F2 1.5`
    pub holders: String,
    /// Where a queue's guarantee is, along the bar.
    pub mark: Option<f32>,
    pub is_capacity_known: bool,
    pub is_capacity_inferred: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub ink: Ink,
    pub fraction: f32,
    pub is_offered: bool,
    /// In the bar of a node, only the first few have one.
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlaceBars {
    pub subject: Subject,
    pub label: String,
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    pub tenant: TenantId,
    pub label: String,
    /// Of the cluster: what it uses, and in Mesos also what it is offered.
    pub share: String,
    pub resource: String,
    /// Mesos' Max Share, the memory that an application holds, or the cores that a job waits for.
    pub other: String,
    pub status: String,
}

/// What each tenant holds.
type Loads = BTreeMap<Option<TenantId>, Load>;

fn loads(trace: &Trace, holdings: &[&Holding]) -> Loads {
    trace.loads_by(holdings, |held| held.tenant)
}

/// With bars for the nodes at the places `nodes`, among those that are present.
pub fn state_at(trace: &Trace, at: Micros, nodes: Range<usize>) -> State {
    let holdings = trace.holdings.at(at);
    let kinds: Vec<_> = trace.catalog.largest_amounts().iter().map(|(kind, _)| kind).collect();
    let node_kinds = &kinds[..kinds.len().min(MOST_KINDS_FOR_NODES)];
    let present: Vec<_> = trace.catalog.nodes.iter().filter(|(_, node)| node.is_present(at)).collect();
    let shown = present.iter().skip(nodes.start).take(nodes.len());
    let mut on_node = trace.catalog.nodes.map(|_| None);
    shown.clone().for_each(|(id, _)| on_node[*id] = Some(Vec::new()));
    holdings.iter().for_each(|held| {
        held.node.and_then(|node| on_node[node].as_mut()).into_iter().for_each(|here| here.push(*held))
    });
    let has_stray_offers = holdings.iter().any(|held| held.is_offer() && held.node.is_none());
    let node_bars = |(id, node): &(NodeId, &Node)| {
        let here = on_node[*id].as_deref().unwrap_or_default();
        let size = Size {
            capacity: node.capacity.at(at),
            is_inferred: node.capacity_inferred,
            is_of_node: true,
            has_stray_offers,
            guarantee: None,
        };
        PlaceBars {
            subject: Subject::Node(*id),
            label: node.label.clone(),
            bars: bars(trace, &loads(trace, here), node_kinds, size),
        }
    };
    let size = Size {
        capacity: trace.capacity(at),
        is_inferred: present.iter().any(|(_, node)| node.capacity_inferred),
        ..Size::default()
    };
    let loads = loads(trace, &holdings);
    let (ranking, held_back, queues) = match trace.system() {
        System::Mesos => (ranking(trace, at, &holdings, &loads), held_back(trace, at, &holdings), Vec::new()),
        System::Yarn => {
            (yarn::applications(trace, at, &loads), Vec::new(), yarn::queues(trace, at, &loads, node_kinds))
        }
        System::Spark => (
            spark::jobs(trace, at, &loads),
            spark::idle_notes(trace, at),
            spark::pools(trace, at, &holdings, node_kinds),
        ),
    };
    State {
        system: trace.system(),
        clock: trace.when(at),
        elapsed: duration(at),
        cluster: bars(trace, &loads, &kinds, size),
        held_back,
        queues,
        unranked: ranking.1,
        ranking: ranking.0,
        ranking_note: if trace.is_mesos() { diagnose::ranking_notes(trace).join(" ") } else { String::new() },
        node_kinds: node_kinds.iter().map(|kind| trace.kinds().name(*kind).to_owned()).collect(),
        node_count: present.len(),
        first_node: nodes.start,
        nodes: shown.map(node_bars).collect(),
    }
}

fn held_back(trace: &Trace, at: Micros, holdings: &[&Holding]) -> Vec<String> {
    let note = |(kept, amounts): (Kept, Amounts)| {
        let (why, group) = match kept {
            Kept::Quota(group) => ("Kept for the quota of", group),
            Kept::Reservation(group) => ("Idle, and reserved for", group),
            Kept::Gpus => return None,
        };
        Some(
            text::printable(&format!("{why} {}: {}.", trace.group(group).name, trace.kinds().describe(&amounts)))
                .into_owned(),
        )
    };
    diagnose::kept_idle(trace, at, holdings).into_iter().filter_map(note).take(MOST_HELD_BACK).collect()
}

#[derive(Default)]
struct Size<'a> {
    guarantee: Option<&'a Amounts>,
    capacity: Option<&'a Amounts>,
    is_inferred: bool,
    is_of_node: bool,
    /// Some offer is out whose node is not known, so what seems free here may not be.
    has_stray_offers: bool,
}

fn bars(trace: &Trace, loads: &Loads, kinds: &[Kind], size: Size<'_>) -> Vec<Bar> {
    let total: Load = loads.values().sum();
    let bar = |kind: &Kind| {
        let quantity = |amount: Milli| trace.kinds().quantity(*kind, amount);
        let (used, offered) = (total.used.get(*kind), total.offered.get(*kind));
        let capacity = size.capacity.map(|capacity| capacity.get(*kind));
        let full = capacity.unwrap_or(0).max(used.saturating_add(offered)).max(1);
        let holders = |is_offered: bool| {
            let amount_of = |load: &Load| if is_offered { load.offered.get(*kind) } else { load.used.get(*kind) };
            let largest = largest_holders(loads.iter().map(|(tenant, load)| (*tenant, amount_of(load))));
            largest.into_iter().map(move |(tenant, amount)| (tenant, amount, is_offered))
        };
        let segment = |(place, (tenant, amount, is_offered)): (usize, (Option<TenantId>, Milli, bool))| Segment {
            ink: Ink::of(tenant),
            fraction: amount as f32 / full as f32,
            is_offered,
            title: match tenant.map_or("others", |id| &trace.tenant(id).label) {
                _ if size.is_of_node && place >= MOST_HOLDERS_NAMED => String::new(),
                name => format!("{name} {}{}", quantity(amount), if is_offered { " offered" } else { "" }),
            },
        };
        let segments: Vec<_> = holders(false).chain(holders(true)).enumerate().map(segment).collect();

        let at_least = if total.unsized_uses > 0 { "≥ " } else { "" };
        let of = capacity.map_or(UNKNOWN.to_owned(), quantity);
        let offers = match total.unsized_offers {
            0 => format!("{} offered", quantity(offered)),
            _ => format!("offered {UNKNOWN}"),
        };
        let free = match capacity.map(|capacity| quantity(capacity.saturating_sub(used).saturating_sub(offered).max(0)))
        {
            Some(free) if total.is_fully_known() && !size.has_stray_offers => format!("{free} free"),
            Some(free) => format!("≤ {free} free"),
            None => format!("free {UNKNOWN}"),
        };
        Bar {
            name: trace.kinds().name(*kind).to_owned(),
            figure: format!("{at_least}{} of {of}", quantity(used)),
            breakdown: match size.guarantee {
                Some(guarantee) => format!("{} guaranteed", quantity(guarantee.get(*kind))),
                None if !trace.is_mesos() => free,
                None => format!("{offers} · {free}"),
            },
            mark: size.guarantee.map(|guarantee| guarantee.get(*kind) as f32 / full as f32).filter(|mark| *mark > 0.0),
            holders: text::listed(segments.iter().map(|segment| segment.title.clone()).collect(), MOST_HOLDERS_NAMED),
            segments,
            is_capacity_known: capacity.is_some(),
            is_capacity_inferred: capacity.is_some() && size.is_inferred,
        }
    };
    kinds.iter().map(bar).collect()
}

/// In their usual order, with the smallest summed under `None`.
fn largest_holders(amounts: impl Iterator<Item = (Option<TenantId>, Milli)>) -> Vec<(Option<TenantId>, Milli)> {
    let mut amounts: Vec<_> = amounts.filter(|(_, amount)| *amount > 0).collect();
    amounts.sort_by_key(|(_, amount)| std::cmp::Reverse(*amount));
    let rest = amounts
        .split_off(amounts.len().min(MOST_HOLDERS))
        .into_iter()
        .map(|(_, amount)| amount)
        .reduce(Milli::saturating_add);
    amounts.sort_unstable();
    amounts.extend(rest.map(|rest| (None, rest)));
    amounts
}

/// Each tenant at its best place, and how many more there are.
fn ranking(trace: &Trace, at: Micros, holdings: &[&Holding], loads: &Loads) -> (Vec<Rank>, usize) {
    let mut standings = Ranking::of_release(trace, at, holdings).standings;
    let mut seen = rustc_hash::FxHashSet::default();
    standings.retain(|standing| seen.insert(standing.tenant));
    let offers: Vec<_> = holdings.iter().copied().filter(|held| held.is_offer()).collect();
    let rank = |standing: &Standing<'_>| {
        let Standing { tenant, group, .. } = *standing;
        let load = trace.load_of(tenant, loads);
        let share = trace.capacity(at).map(|total| dominant_share(trace.kinds(), &load.allocated(), total));
        let used_share = trace.capacity(at).map(|total| max_share(trace.kinds(), &load.used, total));
        let shown = |fraction: Option<f64>, is_whole: bool| {
            fraction.map_or(UNKNOWN.to_owned(), |fraction| {
                format!("{}{}", if is_whole { "" } else { "≥ " }, percent(fraction))
            })
        };
        Rank {
            tenant,
            label: trace.tenant(tenant).label.clone(),
            share: shown(share.map(|share| share.fraction), load.is_fully_known()),
            resource: share
                .and_then(|share| share.kind)
                .map(|kind| trace.kinds().name(kind).to_owned())
                .unwrap_or_default(),
            other: shown(used_share.map(|share| share.fraction), load.unsized_uses == 0),
            status: [role(trace, standing), condition(trace, tenant, group, at, &offers)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" · "),
        }
    };
    let ranks = standings.iter().take(MOST_RANKED).map(rank).collect();
    (ranks, standings.len().saturating_sub(MOST_RANKED))
}

/// What besides the cluster share decides a tenant's place.
fn role(trace: &Trace, standing: &Standing<'_>) -> Option<String> {
    let top = standing
        .path
        .first()
        .filter(|_| standing.group.and(standing.cluster_share).is_some() && trace.catalog.groups.len() > 1);
    let of_cluster = top.map(|top| format!("role {} at {}", text::printable(top.name), percent(top.share)));
    let is_by_role = trace.settings.releases.likeliest_basis() == ShareBasis::RoleAllocation;
    let of_role = is_by_role.then(|| format!("{} of its role", percent(standing.role_share.fraction)));
    of_cluster.into_iter().chain(of_role).reduce(|first, second| format!("{first} · {second}"))
}

fn condition(trace: &Trace, id: TenantId, group: Option<GroupId>, at: Micros, offers: &[&Holding]) -> Option<String> {
    let tenant = trace.tenant(id);
    let own_offers = offers.iter().filter(|held| held.tenant == Some(id));
    let (doubtful, offers): (Vec<&&Holding>, Vec<_>) = own_offers.partition(|held| trace.is_doubtful(held));
    let filtered = || {
        let filters = diagnose::filters(trace, id, at);
        let last = filters.iter().max_by_key(|filter| filter.span.end)?;
        let place = if trace.catalog.nodes.len() > 1 {
            format!(" on {}", counted(filters.len().min(trace.catalog.nodes.len()), "agent"))
        } else {
            String::new()
        };
        Some(format!(
            "filtered{place} for {}{}",
            duration(last.span.end - at),
            if last.offer.filter.is_none() { " (assumed)" } else { "" }
        ))
    };
    let conditions = [
        tenant.away.at(at).map(|_| "disconnected".to_owned()),
        (!offers.is_empty()).then(|| format!("holds {}", counted(offers.len(), "offer"))),
        (!doubtful.is_empty()).then(|| "may hold an offer".to_owned()),
        tenant.suppression(group, at).map(|_| "suppressed".to_owned()),
    ];
    conditions.into_iter().flatten().next().or_else(filtered)
}
