//! What this input cannot show, and how to get it.

use crate::text::{counted, thousands};
use crate::trace::*;
use serde::{Deserialize, Serialize};

const TURN_UP_LOGGING: &str = "Ask the master for /logging/toggle?level=2&duration=1mins, or start it with GLOG_v=2, and take that part of the log.";
const FROM_THE_START: &str = "Give the log from the master's start, unfiltered.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlindSpot {
    pub summary: String,
    pub remedy: String,
}

/// The most consequential first.
pub fn blind_spots(trace: &Trace) -> Vec<BlindSpot> {
    let offers = |is_it: fn(&Offer) -> bool| trace.offers.rows().iter().filter(|offer| is_it(offer)).count();
    let nodes = |is_it: fn(&Node) -> bool| trace.catalog.nodes.rows().iter().filter(|node| is_it(node)).count();
    let unsized_tasks = trace.tasks.rows().iter().filter(|task| task.size.is_none() && !task.was_refused).count();
    let groups = trace.catalog.groups.rows();
    let (all_offers, releases) = (counted(trace.offers.len(), "offer"), trace.settings.releases);
    let is_verbose = offers(|offer| offer.size.is_some()) > 0 && releases.oldest >= (0, 27, 0);

    let mut spots = Vec::new();
    let mut add = |count: usize, summary: String, remedy: &str| {
        if count > 0 {
            spots.push(BlindSpot { summary, remedy: remedy.to_owned() });
        }
    };
    let count = nodes(|node| node.capacity.last().is_none());
    add(
        count,
        format!("The size of {} is not in the log, so shares of the cluster are unknown.", counted(count, "agent")),
        TURN_UP_LOGGING,
    );
    let count = offers(|offer| offer.size.is_none());
    add(
        count,
        format!(
            "The size of {} of {all_offers} is not in the log. While one is held, its framework's full share is unknown.",
            thousands(count)
        ),
        TURN_UP_LOGGING,
    );
    let count = nodes(|node| node.capacity_inferred);
    add(
        count,
        format!(
            "The size of {} is inferred from the most that was offered and used there; it may be larger.",
            counted(count, "agent")
        ),
        FROM_THE_START,
    );
    let count = offers(|offer| offer.sent.is_none());
    add(
        count,
        format!(
            "{} of {all_offers} are seen only being answered. Offers that got no answer are missing.",
            thousands(count)
        ),
        "Keep the lines with \"Sending\" and \"Removing\" when you filter the log.",
    );
    add(
        unsized_tasks,
        format!("The size of {} is unknown, because the launch is not in the log.", counted(unsized_tasks, "task")),
        FROM_THE_START,
    );
    add(
        usize::from(!trace.starts_with_master()),
        "The master's start is not in the log, so frameworks, agents and tasks that no line mentions are missing."
            .to_owned(),
        FROM_THE_START,
    );
    add(
        usize::from(releases.share_basis().is_none()),
        format!("The release cannot be told exactly ({releases}), and the ranking within a role changed after 1.7.0."),
        "Include the \"Version:\" line that the master writes when it starts.",
    );
    let count = offers(|offer| offer.outcome == Outcome::Declined && offer.filter.is_none());
    add(
        count,
        format!(
            "The filter's length is not logged for {}; the default of 5 s is assumed.",
            counted(count, "declined offer")
        ),
        TURN_UP_LOGGING,
    );
    add(
        usize::from(groups.len() > 1 && !is_verbose && groups.iter().all(|group| group.weight.last().is_none())),
        "Weights that were set at run time are not logged at this level; each role is taken to have 1.".to_owned(),
        "Compare with the master's /weights.",
    );
    add(
        usize::from(releases.oldest < (1, 8, 0) && !trace.tasks.is_empty()),
        "Before Mesos 1.8 an executor is logged only when it ends, so one that still runs is not counted.".to_owned(),
        "Compare with the master's /state.",
    );
    spots
}
