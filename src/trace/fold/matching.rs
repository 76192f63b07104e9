//! Which offer does an id mean? Up to Mesos 1.6 an offer is sent without its id, and answered by it.
//!
//! The master numbers offers as it sends them, so an id predicts its offer's place among all offers. That
//! tells a held offer from a newer one. Within one message the order is arbitrary, and is put right
//! when a later line names the node.

use super::Fold;
use super::tenants::SAME_STEP;
use crate::trace::*;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Numbering {
    /// Offers of any tenant that have no id, including those that were taken back unnamed.
    pub unnamed: BTreeSet<OfferId>,
    /// An id's number less its offer's place, at the latest match.
    shift: Option<i64>,
    /// The id that the input's first offer must have had.
    first: Option<(NameId, i64)>,
    largest_batch: u32,
}

impl Numbering {
    pub fn restarting_at(place: usize) -> Self {
        Self { shift: Some(-(place as i64)), ..Self::default() }
    }

    pub fn note_batch(&mut self, count: u32) {
        self.largest_batch = self.largest_batch.max(count);
    }

    fn predates_input(&self, key: OfferKey) -> bool {
        let number = i64::from(key.number) + i64::from(self.largest_batch);
        self.largest_batch > 0 && self.first.is_some_and(|(prefix, first)| prefix == key.prefix && number < first)
    }

    fn nearest(&self, key: OfferKey, candidates: &BTreeSet<OfferId>) -> Option<OfferId> {
        let place = (i64::from(key.number) - self.shift?).clamp(0, i64::from(i32::MAX)) as usize;
        let pivot = OfferId::from_index(place);
        let neighbours = [candidates.range(..pivot).next_back(), candidates.range(pivot..).next()];
        neighbours.into_iter().flatten().min_by_key(|id| id.index().abs_diff(place)).copied()
    }
}

impl Fold {
    /// The offer that an answer is for: a new one if it was not seen being sent.
    pub(super) fn match_answer(&mut self, tenant: TenantId, node: Option<NodeId>, key: OfferKey) -> OfferId {
        let id = self.offers.by_key.get(&key).copied().unwrap_or_else(|| {
            let unnamed = &self.offers.each[tenant].unnamed;
            let likeliest = self.likeliest(key, unnamed);
            let is_elsewhere =
                |id: OfferId| node.is_some() && self.trace.offers[id].node.is_some_and(|own| Some(own) != node);
            let on_node = || self.offers.on_node[node?].keys().copied().find(|id| unnamed.contains(id));
            let found = if likeliest.is_some_and(is_elsewhere) { on_node().or(likeliest) } else { likeliest };
            let id = found.unwrap_or_else(|| self.new_offer(tenant, None));
            self.name_offer(id, key);
            id
        });
        if let Some(node) = node {
            self.move_offer(id, node);
            self.nodes.note_use_of(node);
        }
        id
    }

    /// The offer that a line without a tenant is about.
    pub(super) fn match_any_tenant(&mut self, key: OfferKey) -> Option<OfferId> {
        self.likeliest(key, &self.offers.numbering.unnamed).inspect(|id| self.name_offer(*id, key))
    }

    fn likeliest(&self, key: OfferKey, candidates: &BTreeSet<OfferId>) -> Option<OfferId> {
        if self.offers.numbering.predates_input(key) {
            return None;
        }
        // With nothing to count from: most schedulers answer at once, and the rest in order.
        let just_sent = || candidates.last().filter(|id| self.now - self.trace.offers[**id].at() < SAME_STEP);
        self.offers.numbering.nearest(key, candidates).or_else(|| just_sent().or(candidates.first()).copied())
    }

    pub(super) fn name_offer(&mut self, id: OfferId, key: OfferKey) {
        let offer = &mut self.trace.offers[id];
        offer.key = Some(key);
        self.offers.by_key.insert(key, id);
        self.offers.each[offer.tenant].unnamed.remove(&id);
        let numbering = &mut self.offers.numbering;
        numbering.unnamed.remove(&id);
        if offer.sent.is_some() {
            let shift = i64::from(key.number) - id.index() as i64;
            numbering.shift = Some(shift);
            numbering.first.get_or_insert((key.prefix, shift));
        }
    }

    /// Whether `id` is on `node`, or could be by trading places with another offer of its run.
    pub(super) fn can_be_on(&self, id: OfferId, node: NodeId) -> bool {
        self.trace.offers[id].node.is_none_or(|own| own == node) || self.twin_on(id, node).is_some()
    }

    fn twin_on(&self, id: OfferId, node: NodeId) -> Option<OfferId> {
        let offer = &self.trace.offers[id];
        let is_same_run =
            |twin: &OfferId| (self.trace.offers[*twin].at() - offer.at()).abs() < self.trace.settings.same_run();
        let twin = self.offers.unconfirmed.get(&(offer.tenant, node)).copied().filter(is_same_run);
        twin.filter(|_| self.offers.first_moments.contains_key(&id))
    }

    /// Records that `id` is on `node`.
    pub(super) fn move_offer(&mut self, id: OfferId, node: NodeId) {
        match self.trace.offers[id].node {
            Some(own) if own == node => {}
            Some(own) => match self.twin_on(id, node) {
                Some(twin) => self.trade_places((id, own), (twin, node)),
                None => {
                    self.offers.on_node[own].remove(&id);
                    self.confirm_node(id);
                    self.trace.offers[id].size = None;
                }
            },
            None => {}
        }
        self.trace.offers[id].node = Some(node);
        self.confirm_node(id);
    }

    pub(super) fn confirm_node(&mut self, id: OfferId) {
        let Offer { tenant, node, .. } = self.trace.offers[id];
        if let Some(node) = node.filter(|node| self.offers.unconfirmed.get(&(tenant, *node)) == Some(&id)) {
            self.offers.unconfirmed.remove(&(tenant, node));
        }
        self.offers.first_moments.remove(&id);
    }

    /// Swaps what the allocator's lines said of two offers. Their ids and outcomes stay.
    fn trade_places(&mut self, one: (OfferId, NodeId), other: (OfferId, NodeId)) {
        let said = [one, other].map(|(id, node)| {
            let Offer { size, group, sent, is_for_quota, .. } = self.trace.offers[id];
            let port = self.offers.on_node[node].remove(&id).unwrap_or(0);
            (node, size, group, sent, is_for_quota, port, self.offers.first_moments.remove(&id))
        });
        for (id, (node, size, group, sent, is_for_quota, port, moment)) in [other.0, one.0].into_iter().zip(said) {
            let offer = &mut self.trace.offers[id];
            (offer.node, offer.size, offer.group, offer.sent, offer.is_for_quota) =
                (Some(node), size, group, sent, is_for_quota);
            self.offers.unconfirmed.insert((offer.tenant, node), id);
            if offer.closed.is_none() {
                self.offers.on_node[node].insert(id, port);
            }
            if let Some(place) = moment {
                self.trace.moments[place].subject = Subject::Offer(id);
                self.offers.first_moments.insert(id, place);
            }
        }
    }
}
