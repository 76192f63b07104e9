//! A log as a scenario. A log holds no demand, so much has to be assumed; all of that is listed.

use super::allocator::DRIFT;
use super::closeness::{Distance, closeness};
use crate::scenario::{FORMAT_VERSION, Scenario, write_duration};
use crate::text::{decimal, listed, printable};
use crate::trace::time::{HOUR, MILLISECOND, SECOND};
use crate::trace::*;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::fmt::Write;

/// Lines this close are cause and effect, and an answer this quick is no holding.
const PROMPT: Micros = 100 * MILLISECOND;
/// Up to this many, agents and a framework's tasks keep their own names. More are written as counts of those alike.
const MOST_NAMED: usize = 20;
/// With more tasks and offers than this, no one seed does much better than another.
const MOST_FITTED: usize = 5_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// TOML, with the assumptions as comments.
    pub scenario: String,
    pub assumptions: Vec<String>,
    /// How near the unchanged scenario comes to the log.
    pub closeness: String,
}

/// Keys and values as TOML has them.
type Keys = Vec<(&'static str, String)>;

struct Builder<'a> {
    trace: &'a Trace,
    text: String,
    /// Each assumption, and of whom it was made.
    assumed: IndexMap<String, Vec<String>, FxBuildHasher>,
    /// Longer than the log, for what does not end in it.
    for_ever: Micros,
}

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn time(at: Micros) -> String {
    quoted(&write_duration(at))
}

fn median(mut values: Vec<Micros>) -> Option<Micros> {
    values.sort_unstable();
    values.get(values.len() / 2).copied()
}

pub fn replay(trace: &Trace) -> Result<Replay, String> {
    // A task that ends within moments of an allocation run can fall on either side of it, and the order of
    // agents is luck. So a few timings and seeds are tried.
    const TIMER_SHIFTS: [Micros; 3] = [0, -20 * MILLISECOND, 20 * MILLISECOND];
    const SEEDS: u64 = 6;
    let is_small = trace.tasks.len() + trace.offers.len() < MOST_FITTED;
    let mut best = replay_with(trace, 0, 0)?;
    for (seed, shift) in (0..SEEDS).flat_map(|seed| TIMER_SHIFTS.map(|shift| (seed, shift))).skip(1) {
        if is_small && best.0 > (0, PROMPT) {
            best = std::cmp::min_by_key(best, replay_with(trace, seed, shift)?, |(distance, _)| *distance);
        }
    }
    Ok(best.1)
}

fn replay_with(trace: &Trace, seed: u64, timer_shift: Micros) -> Result<(Distance, Replay), String> {
    let mut builder =
        Builder { trace, text: String::new(), assumed: IndexMap::default(), for_ever: (trace.end / HOUR + 1) * HOUR };
    builder.master(seed, timer_shift);
    builder.nodes()?;
    builder.groups();
    trace.catalog.tenants.rows().iter().for_each(|tenant| builder.tenant(tenant));

    let sentence = |(what, whom): (String, Vec<String>)| {
        if whom.is_empty() { format!("{what}.") } else { format!("{what}: {}.", listed(whom, 4)) }
    };
    let assumptions: Vec<_> =
        builder.assumed.into_iter().map(sentence).map(|text| printable(&text).into_owned()).collect();
    let comments: String = assumptions.iter().map(|assumption| format!("# - {assumption}\n")).collect();
    let scenario = format!("# Made from a log. What was assumed:\n{comments}{}", builder.text);
    let read = Scenario::read(&scenario)
        .map_err(|problem| format!("This log gives no valid scenario. {}: {}", problem.key, problem.message))?;
    let (distance, closeness) = closeness(trace, &super::run(read).0);
    Ok((distance, Replay { closeness, scenario, assumptions }))
}

impl Builder<'_> {
    fn assume(&mut self, what: &str, of: Option<&str>) {
        let whom = self.assumed.entry(what.to_owned()).or_default();
        let name = of.map(|name| format!("“{name}”")).filter(|name| whom.last() != Some(name));
        whom.extend(name);
    }

    fn table(&mut self, heading: &str, keys: &Keys) {
        self.text.push_str(heading);
        keys.iter().for_each(|(key, value)| _ = writeln!(self.text, "{key} = {value}"));
    }

    fn resources(&self, amounts: &Amounts, reserved: Option<&Reservations>) -> String {
        let reserved = || reserved.into_iter().flatten();
        let unreserved = reserved().fold(amounts.clone(), |rest, (_, part)| rest.minus(part));
        let parts = [(String::new(), &unreserved)]
            .into_iter()
            .chain(reserved().map(|(group, part)| (format!("({})", self.trace.group(*group).name), part)));
        let mut items = Vec::new();
        for (role, part) in parts {
            items.extend(part.iter().map(|(kind, amount)| {
                format!("{}{role}:{}", self.trace.kinds().name(kind), decimal(from_milli(amount), 3).replace(',', ""))
            }));
        }
        quoted(&items.join(";"))
    }

    fn master(&mut self, seed: u64, timer_shift: Micros) {
        let Trace { settings, end, catalog, .. } = self.trace;
        let (releases, interval) = (settings.releases, settings.allocation_interval());
        let (major, minor, patch) = match releases.likeliest_basis() {
            _ if releases.is_exact() => releases.oldest,
            ShareBasis::RoleAllocation => releases.oldest.max((0, 20, 0)),
            ShareBasis::Cluster if releases.newest < (1, 9, 0) && !releases.is_mixed() => {
                releases.oldest.max((1, 7, 1))
            }
            ShareBasis::Cluster => (1, 11, 0),
        };
        if !releases.is_exact() {
            self.assume(&format!("The release is {major}.{minor}.{patch}; the log's wording says {releases}"), None);
        }
        self.assume(
            "A task is wanted from its framework's last subscribe or revive, and in the order in which they launched",
            None,
        );
        let mut top = vec![("version", FORMAT_VERSION.to_string()), ("system", quoted("mesos"))];
        let runs_to_its_end = |tenant: &Tenant| tenant.removed.is_some() && !tenant.tasks.is_empty();
        if !catalog.tenants.rows().iter().all(runs_to_its_end) {
            top.push(("until", time((*end).max(MILLISECOND))));
        }
        top.extend((seed > 0).then(|| ("seed", seed.to_string())));
        self.table("", &top);
        let mut keys =
            vec![("release", quoted(&format!("{major}.{minor}.{patch}"))), ("allocation_interval", time(interval))];
        keys.extend(settings.offer_timeout.map(|timeout| ("offer_timeout", time(timeout))));
        keys.extend(self.periodic_run().map(|at| {
            ("phase", decimal(((-at - timer_shift).rem_euclid(interval + DRIFT) as f64 / interval as f64).min(1.0), 4))
        }));
        self.table("\n[mesos]\n", &keys);
        self.assume("The timer's phase and the seed, which orders the agents, are chosen to come near the log", None);
    }

    /// An instant at which the allocator's timer went off; by choice, one that led to a launch.
    fn periodic_run(&self) -> Option<Micros> {
        let Catalog { tenants, nodes, .. } = &self.trace.catalog;
        let of_tenant = |tenant: &Tenant| {
            tenant
                .away
                .spans()
                .iter()
                .map(|away| away.end)
                .chain(tenant.added)
                .chain(tenant.revives.clone())
                .collect::<Vec<_>>()
        };
        let mut triggers: Vec<_> = tenants
            .rows()
            .iter()
            .flat_map(of_tenant)
            .chain(nodes.rows().iter().filter_map(|node| node.added))
            .collect();
        triggers.sort_unstable();
        let is_periodic = |sent: &Micros| {
            triggers[..triggers.partition_point(|at| at <= sent)].last().is_none_or(|at| sent - at > PROMPT)
        };
        let sent = |is_wanted: fn(&Offer) -> bool| {
            median(
                self.trace
                    .offers
                    .rows()
                    .iter()
                    .filter(|offer| is_wanted(offer))
                    .map(Offer::at)
                    .filter(is_periodic)
                    .collect(),
            )
        };
        sent(|offer| offer.outcome == Outcome::Accepted).or_else(|| sent(|_| true))
    }

    fn nodes(&mut self) -> Result<(), String> {
        let Catalog { tenants, nodes, .. } = &self.trace.catalog;
        let first_tenant = tenants.rows().iter().map(|tenant| tenant.life().start).min().unwrap_or(0);
        let mut alike = IndexMap::<(Option<&str>, Keys), usize, FxBuildHasher>::default();
        for node in nodes.rows() {
            let Some(capacity) = node.capacity.last().filter(|capacity| !capacity.is_empty()) else {
                self.assume("An agent whose size is not in the log is left out", Some(&node.label));
                continue;
            };
            if node.capacity_inferred {
                self.assume("An agent is no larger than the most that was offered and used there", Some(&node.label));
            }
            if node.reserved.changes().len() > 1 {
                self.assume("An agent has its last reservations from the start", Some(&node.label));
            }
            let mut keys = vec![("resources", self.resources(capacity, node.reserved.last()))];
            let arrive = node.added.filter(|added| *added > first_tenant);
            keys.extend(arrive.map(|at| ("arrive", time(at))));
            if let Some(removed) = node.removed() {
                keys.extend([
                    ("fail", time(removed.max(arrive.unwrap_or(0) + 2 * MILLISECOND))),
                    ("failure", quoted("shutdown")),
                ]);
            }
            *alike.entry(((nodes.len() <= MOST_NAMED).then_some(node.label.as_str()), keys)).or_default() += 1;
        }
        if alike.is_empty() {
            return Err("The log gives the size of no agent, so there is no cluster to simulate. Give it from the master's start, or at level 1 or 2.".to_owned());
        }
        for (((name, keys), count), number) in alike.into_iter().zip(1..) {
            let head = [("name", quoted(name.unwrap_or(&format!("kind{number}")))), ("count", count.to_string())];
            self.table("\n[[nodes]]\n", &head.into_iter().take(if count > 1 { 2 } else { 1 }).chain(keys).collect());
        }
        Ok(())
    }

    fn groups(&mut self) {
        let groups = self.trace.catalog.groups.rows();
        if groups.len() > 1 && groups.iter().all(|group| group.weight.last().is_none()) {
            self.assume("Each role has weight 1, since the log shows none", None);
        }
        for group in groups {
            let mut keys = vec![("name", quoted(&group.name))];
            keys.extend(group.weight.last().map(|weight| ("weight", format!("{weight:?}"))));
            if let Some(Quota { guarantee, limit }) = group.quota.last() {
                keys.extend((!guarantee.is_empty()).then(|| ("quota", self.resources(guarantee, None))));
                keys.extend((!limit.is_empty() && limit != guarantee).then(|| ("limit", self.resources(limit, None))));
            }
            if keys.len() > 1 || group.name != "*" {
                self.table("\n[[groups]]\n", &keys);
            }
        }
    }

    fn tenant(&mut self, tenant: &Tenant) {
        let (trace, label, start) = (self.trace, Some(tenant.label.as_str()), tenant.life().start);
        let mut keys = vec![("name", quoted(&tenant.label)), ("arrive", time(start))];
        keys.extend(trace.group_names(tenant).map(|names| ("group", quoted(&names))));
        if tenant.groups.is_empty() && trace.catalog.groups.len() > 1 {
            self.assume("A framework whose role is not logged is in *", label);
        }
        let has_gpu_tasks = tenant
            .tasks
            .iter()
            .flat_map(|task| trace.tasks[*task].size)
            .any(|size| trace.catalog.amounts(size).get(Kind::GPUS) > 0);
        let capabilities =
            [(tenant.groups.len() > 1, "MULTI_ROLE"), (tenant.takes_gpus.unwrap_or(has_gpu_tasks), "GPU_RESOURCES")];
        let capabilities: Vec<_> =
            capabilities.into_iter().filter(|(has, _)| *has).map(|(_, name)| quoted(name)).collect();
        keys.extend((!capabilities.is_empty()).then(|| ("capabilities", format!("[{}]", capabilities.join(", ")))));
        keys.push(("refuse", time(self.refuse(tenant))));
        keys.extend(self.hold(tenant).map(|hold| ("hold", time(hold))));
        keys.extend((!tenant.suppressed.is_empty()).then(|| ("suppress", true.to_string())));
        keys.extend(self.tasks_per_offer(tenant).map(|most| ("tasks_per_offer", most.to_string())));
        let executor = trace
            .executors
            .rows()
            .iter()
            .find(|executor| trace.tenant(executor.tenant).id == tenant.id)
            .and_then(|executor| executor.size);
        if let Some(amounts) = executor.map(|size| trace.catalog.amounts(size)).filter(|amounts| !amounts.is_empty()) {
            self.assume("A framework with executors runs one, of its first size, on each agent that it uses", label);
            keys.push(("executor", self.resources(amounts, None)));
        }
        keys.extend(self.departures(tenant));
        self.table("\n[[tenants]]\n", &keys);
        self.tasks(tenant);
    }

    fn refuse(&mut self, tenant: &Tenant) -> Micros {
        let trace = self.trace;
        let answered = || {
            tenant.offers.iter().map(|offer| &trace.offers[*offer]).filter(|offer| offer.outcome <= Outcome::Accepted)
        };
        if let Some(logged) = median(answered().filter_map(|offer| offer.filter).collect()) {
            return logged;
        }
        // A filter ends before the next offer, unless a revive or freed resources let that offer through.
        let interval = trace.settings.allocation_interval();
        let is_undisturbed = |gap: &Span| {
            let is_freed = |held: &&Holding| {
                !held.is_offer() && Span { start: gap.start - interval, ..*gap }.contains(held.span.end)
            };
            gap.length() > trace.settings.same_run()
                && !tenant.filter_resets.iter().any(|reset| gap.contains(*reset))
                && !trace.holdings.during(Span { start: gap.start - interval, ..*gap }).iter().any(is_freed)
        };
        // Of one offer more than there are agents, two are on the same agent.
        let later = answered().skip(trace.catalog.nodes.len());
        let mut gaps: Vec<_> =
            answered().zip(later).filter_map(|(one, next)| Some(Span::new(one.closed?, Some(next.at())))).collect();
        gaps.sort_by_key(|gap| gap.length());
        let shortest =
            gaps.into_iter().filter(|gap| gap.length() > trace.settings.same_run()).take(64).find(is_undisturbed);
        // A long gap shows a filter only if the allocator had nobody else to offer to just before its end.
        let is_telling = |gap: &Span| {
            let last_runs = Span { start: gap.end - interval * 3 / 2, end: gap.end - trace.settings.same_run() };
            gap.length() < DEFAULT_FILTER || !trace.offers.rows().iter().any(|offer| last_runs.contains(offer.at()))
        };
        let runs = shortest.filter(is_telling).map(|gap| (gap.length() + interval / 2) / interval);
        let inferred = runs
            .map(|runs| if runs <= 1 { 0 } else { runs * interval - interval / 2 })
            .filter(|length| (length - DEFAULT_FILTER).abs() > interval);
        let how = if inferred.is_some() { "is taken from the gaps between offers" } else { "is the default of 5 s" };
        self.assume(&format!("A filter whose length is not logged {how}"), Some(&tenant.label));
        inferred.unwrap_or(DEFAULT_FILTER)
    }

    fn hold(&mut self, tenant: &Tenant) -> Option<Micros> {
        let held = |offer: &Offer| {
            let length = offer.closed.unwrap_or(self.trace.end) - offer.sent?;
            if offer.outcome <= Outcome::Accepted { Some(length) } else { (length > SECOND).then_some(self.for_ever) }
        };
        let hold = median(tenant.offers.iter().filter_map(|offer| held(&self.trace.offers[*offer])).collect())
            .filter(|hold| *hold > PROMPT)?;
        self.assume("A framework that holds offers holds each for its median time", Some(&tenant.label));
        Some(hold)
    }

    /// The most that it launched on one offer, if it ever stopped there with more to launch.
    fn tasks_per_offer(&mut self, tenant: &Tenant) -> Option<usize> {
        let launched: Vec<_> =
            tenant.tasks.iter().map(|task| &self.trace.tasks[*task]).filter(|task| task.offer.is_some()).collect();
        let launches: Vec<_> = launched.chunk_by(|a, b| a.offer == b.offer).collect();
        let most = launches.iter().map(|launch| launch.len()).max()?;
        let had_room = |task: &Task, next: &Task| {
            let left = task.offer.and_then(|offer| self.trace.offers[offer].leftover).zip(next.size);
            left.is_none_or(|(left, size)| self.trace.catalog.amounts(left).contains(self.trace.catalog.amounts(size)))
        };
        let stopped_short = |pair: &[&[&Task]]| {
            pair[0].len() == most
                && wanted_from(tenant, pair[1][0]) <= Some(pair[0][0].since)
                && had_room(pair[0][0], pair[1][0])
        };
        launches.windows(2).any(stopped_short).then(|| {
            self.assume("A framework launches no more tasks on one offer than it was seen to", Some(&tenant.label))
        })?;
        Some(most)
    }

    fn departures(&mut self, tenant: &Tenant) -> Keys {
        let after_start = |at: Micros| at.max(tenant.life().start + 2 * MILLISECOND);
        let last_end = tenant
            .tasks
            .iter()
            .map(|task| &self.trace.tasks[*task])
            .map(|task| self.own_end(tenant, task).unwrap_or(time::OPEN))
            .max();
        let mut keys = match tenant.removed {
            None => vec![("stay", true.to_string())],
            Some(removed) if last_end.is_some_and(|end| end <= removed && removed - end < 2 * SECOND) => {
                return Vec::new();
            }
            Some(removed) => vec![("leave", time(after_start(removed)))],
        };
        if let Some(away) = tenant.away.spans().first().filter(|away| away.length() > PROMPT) {
            let (crash, has_returned) = (after_start(away.start), !away.is_open() && Some(away.end) != tenant.removed);
            let timeout = if has_returned || away.is_open() { self.for_ever } else { away.length() };
            keys.extend([("crash", time(crash)), ("failover_timeout", time(timeout))]);
            keys.extend(has_returned.then(|| ("restart", time(crash + away.length()))));
            if tenant.away.spans().len() > 1 {
                self.assume("Only a framework's first disconnection is replayed", Some(&tenant.label));
            }
        }
        keys
    }

    /// When `task` ended, unless it went with its framework or its agent.
    fn own_end(&self, tenant: &Tenant, task: &Task) -> Option<Micros> {
        let taken_away = [tenant.removed, task.node.and_then(|node| self.trace.node(node).removed())];
        let went_with = |ended: &Micros| {
            task.state != Some(TaskState::Finished) && taken_away.iter().flatten().any(|at| (at - ended).abs() < SECOND)
        };
        task.ended.filter(|ended| !went_with(ended))
    }

    fn tasks(&mut self, tenant: &Tenant) {
        let (trace, label) = (self.trace, Some(tenant.label.as_str()));
        let mut tables: Vec<(Keys, usize)> = Vec::new();
        for task in tenant.tasks.iter().map(|task| &trace.tasks[*task]).filter(|task| !task.was_refused) {
            let Some(size) = replayed_size(trace, task) else {
                self.assume("A task whose size is not in the log is left out", label);
                continue;
            };
            let length =
                self.own_end(tenant, task).map_or(self.for_ever, |ended| (ended - task.since).max(MILLISECOND));
            let mut keys = vec![("resources", self.resources(size, None)), ("duration", time(length))];
            keys.extend(wanted_from(tenant, task).map(|at| ("submit", time(at))));
            keys.extend((task.has_failed() && length < self.for_ever).then(|| ("result", quoted("TASK_FAILED"))));
            keys.extend(
                (tenant.tasks.len() <= MOST_NAMED)
                    .then(|| ("id", quoted(&crate::text::shortened(&printable(trace.name(task.name)), 60)))),
            );
            match tables.last_mut().filter(|(last, _)| *last == keys) {
                Some((_, count)) => *count += 1,
                None => tables.push((keys, 1)),
            }
        }
        let last_task = tenant
            .tasks
            .iter()
            .rev()
            .map(|task| &trace.tasks[*task])
            .find_map(|task| Some((task.since, replayed_size(trace, task)?)));
        if let Some((revive, (_, size))) =
            tenant.revives.last().zip(last_task).filter(|(revive, (since, _))| *revive > since)
        {
            self.assume("A revive that no launch followed wants one more task of the last size", label);
            tables.push((
                vec![
                    ("resources", self.resources(size, None)),
                    ("duration", time(self.for_ever)),
                    ("submit", time(*revive)),
                ],
                1,
            ));
        }
        if tables.is_empty() {
            self.assume("A framework that launched nothing wants nothing", label);
        }
        for (mut keys, count) in tables {
            keys.extend((count > 1).then(|| ("count", count.to_string())));
            self.table("[[tenants.tasks]]\n", &keys);
        }
    }
}

pub(super) fn replayed_size<'a>(trace: &'a Trace, task: &Task) -> Option<&'a Amounts> {
    task.size.map(|size| trace.catalog.amounts(size)).filter(|size| !size.is_empty() && !task.was_refused)
}

/// The last revive or return before `task`; `None` if it was wanted from the start.
fn wanted_from(tenant: &Tenant, task: &Task) -> Option<Micros> {
    let revive = tenant.revives[..tenant.revives.partition_point(|revive| *revive <= task.since)].last().copied();
    revive.max(tenant.away.spans().iter().map(|away| away.end).rfind(|end| *end <= task.since))
}
