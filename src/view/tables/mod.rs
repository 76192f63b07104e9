//! Tables of tenants, tasks, offers, nodes and the rest. A cell is made only when it is shown or sorted by.

mod marathon;
mod spark;
mod yarn;

pub use spark::{job_state, waited};
pub use yarn::{outcome, remark};

use super::UNKNOWN;
use super::draw::Ink;
use crate::text::{self, printable};
use crate::trace::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

const MOST_RESOURCE_COLUMNS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    Tenants,
    Stages,
    Tasks,
    Offers,
    Nodes,
    Queues,
    Waits,
    Apps,
    Deployments,
    Instances,
    Notices,
}

impl TableKind {
    const ALL: [Self; 11] = [
        Self::Tenants,
        Self::Stages,
        Self::Tasks,
        Self::Offers,
        Self::Nodes,
        Self::Queues,
        Self::Waits,
        Self::Apps,
        Self::Deployments,
        Self::Instances,
        Self::Notices,
    ];

    pub fn title(self, system: System) -> String {
        let noun = match self {
            Self::Tenants => system.nouns().tenant,
            Self::Tasks => system.nouns().task,
            Self::Nodes => system.nouns().node,
            Self::Offers => "offer",
            Self::Queues => system.nouns().group,
            Self::Stages => "stage",
            Self::Waits => "wait",
            Self::Apps => "app",
            Self::Deployments => "deployment",
            Self::Instances => return "Marathon".to_owned(),
            Self::Notices => "event",
        };
        text::capitalized(noun) + "s"
    }
}

/// The tables that this input calls for, and their numbers of rows.
pub fn row_counts(trace: &Trace) -> Vec<(TableKind, usize)> {
    let is_wanted = |(kind, count): &(TableKind, usize)| match kind {
        TableKind::Tenants | TableKind::Tasks => true,
        TableKind::Offers if !trace.is_mesos() => false,
        TableKind::Queues => trace.is_yarn() || trace.spark.set_up.is_fair == Some(true),
        TableKind::Offers | TableKind::Nodes => !trace.settings.lacks_master,
        _ => *count > 0,
    };
    TableKind::ALL.into_iter().map(|kind| (kind, Sheet::new(trace, kind).len())).filter(is_wanted).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    pub column: usize,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub title: String,
    pub is_number: bool,
    /// Shown even in a terminal.
    pub is_essential: bool,
    /// In pixels, at the least.
    pub width: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub columns: Vec<Column>,
    pub total: usize,
    pub first: usize,
    pub rows: Vec<PageRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageRow {
    pub subject: Subject,
    pub ink: Option<Ink>,
    /// It went wrong, and is to stand out.
    pub is_troubled: bool,
    pub cells: Vec<String>,
}

/// Sorts by its value, not by how that is written.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cell<'a> {
    Text(Cow<'a, str>),
    Count(usize),
    Instant(Micros),
    Length(Micros),
    Amount(Milli, Kind),
    /// There is no such thing: a task that has not ended has no end.
    Nothing,
    Unknown,
}

fn known<'a, T>(value: Option<T>, cell: impl FnOnce(T) -> Cell<'a>) -> Cell<'a> {
    value.map_or(Cell::Unknown, cell)
}

fn if_any<'a, T>(value: Option<T>, cell: impl FnOnce(T) -> Cell<'a>) -> Cell<'a> {
    value.map_or(Cell::Nothing, cell)
}

fn words<'a>(text: impl Into<Cow<'a, str>>) -> Cell<'a> {
    Cell::Text(text.into())
}

type CellOf<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

pub struct Sheet<'a> {
    trace: &'a Trace,
    len: usize,
    subject: Box<dyn Fn(usize) -> Subject + 'a>,
    columns: Vec<(Column, CellOf<'a>)>,
}

/// Adds the columns of a table whose rows are `T`s.
struct Columns<'a, T> {
    trace: &'a Trace,
    rows: &'a [T],
    columns: Vec<(Column, CellOf<'a>)>,
}

impl<'a, T> Columns<'a, T> {
    fn of(trace: &'a Trace, rows: &'a [T]) -> Self {
        Self { trace, rows, columns: Vec::new() }
    }

    fn add(mut self, title: &str, width: u16, is_number: bool, cell: impl Fn(&'a T) -> Cell<'a> + 'a) -> Self {
        let (rows, column) = (self.rows, Column { title: title.to_owned(), is_number, is_essential: true, width });
        self.columns.push((column, Box::new(move |row| cell(&rows[row]))));
        self
    }

    fn text(self, title: &str, width: u16, cell: impl Fn(&'a T) -> Cell<'a> + 'a) -> Self {
        self.add(title, width, false, cell)
    }

    fn number(self, title: &str, cell: impl Fn(&'a T) -> Cell<'a> + 'a) -> Self {
        self.add(title, 90, true, cell)
    }

    fn instant(self, title: &str, cell: impl Fn(&'a T) -> Cell<'a> + 'a) -> Self {
        let width = if self.trace.end < time::DAY { 112 } else { 156 };
        self.add(title, width, true, cell)
    }

    fn resources(self, amounts: impl Fn(&'a T) -> Option<&'a Amounts> + Copy + 'a) -> Self {
        let kinds = self.trace.kinds();
        let add = |columns: Self, (kind, _)| {
            columns.number(kinds.name(kind), move |row| known(amounts(row), |all| Cell::Amount(all.get(kind), kind)))
        };
        self.trace.catalog.largest_amounts().iter().take(MOST_RESOURCE_COLUMNS).fold(self, add)
    }

    fn sheet(self, subject: impl Fn(usize) -> Subject + 'a) -> Sheet<'a> {
        Sheet { trace: self.trace, len: self.rows.len(), subject: Box::new(subject), columns: self.columns }
    }

    /// Adds a column by row number, if `is_wanted`.
    fn text_if(mut self, is_wanted: bool, title: &str, width: u16, cell: impl Fn(usize) -> Cell<'a> + 'a) -> Self {
        let column = Column { title: title.to_owned(), is_number: false, is_essential: true, width };
        self.columns.extend(is_wanted.then(|| (column, Box::new(cell) as CellOf<'a>)));
        self
    }

    /// Leaves the last column out of the terminal's table.
    fn page_only(mut self) -> Self {
        self.columns.last_mut().into_iter().for_each(|(column, _)| column.is_essential = false);
        self
    }
}

fn tenant_columns(trace: &Trace) -> Columns<'_, Tenant> {
    let named = Columns::of(trace, trace.catalog.tenants.rows()).text("Framework", 250, |tenant| words(&tenant.label));
    if trace.settings.lacks_master {
        return named
            .text("Id", 360, |tenant| words(&tenant.id))
            .number("Tasks", |tenant| Cell::Count(tenant.tasks.len()));
    }
    let columns = named
        .text("Role", 110, |tenant| known(trace.group_names(tenant), words))
        .instant("Added", |tenant| known(tenant.added, Cell::Instant))
        .page_only()
        .instant("Removed", |tenant| if_any(tenant.removed, Cell::Instant))
        .page_only()
        .number("Offers", |tenant| Cell::Count(tenant.offers.len()))
        .number("Accepted", |tenant| Cell::Count(trace.offer_counts(tenant).accepted))
        .number("Declined", |tenant| Cell::Count(trace.offer_counts(tenant).declined))
        .number("Rescinded", |tenant| Cell::Count(trace.offer_counts(tenant).rescinded))
        .number("Unanswered", |tenant| {
            Cell::Count(tenant.offers.iter().filter(|id| trace.offers[**id].closed.is_none()).count())
        })
        .page_only()
        .number("Tasks", |tenant| Cell::Count(tenant.tasks.len()))
        .number("Failed", |tenant| Cell::Count(trace.failed_tasks(&tenant.tasks)))
        .number("First wait", |tenant| {
            if tenant.tasks.is_empty() { Cell::Nothing } else { known(trace.first_task_wait(tenant), Cell::Length) }
        });
    let columns = columns.text_if(trace.has_spark_tenants, "Held idle by Spark", 170, |row| {
        if_any(trace.held_idle(Id::from_index(row)), |idle| words(crate::trace::spark::core_time(idle)))
    });
    if trace.is_simulated {
        columns.number("Still waiting", |tenant| known(tenant.unlaunched, Cell::Count))
    } else {
        columns
    }
}

fn task_columns(trace: &Trace) -> Columns<'_, Task> {
    let [of_task, of_tenant, of_node] =
        [trace.nouns().task, trace.nouns().tenant, trace.nouns().node].map(text::capitalized);
    let columns = Columns::of(trace, trace.tasks.rows())
        .text(&of_task, if trace.is_yarn() { 310 } else { 230 }, |task| words(trace.name(task.name)))
        .text(&of_tenant, 200, |task| known(task.tenant, |id| words(&trace.tenant(id).label)))
        .text_if(!trace.settings.lacks_master, &of_node, if trace.is_yarn() { 170 } else { 110 }, |row| {
            known(trace.tasks.rows()[row].node, |id| words(&trace.node(id).label))
        })
        .text("State", 130, |task| known(task.state, |state| words(state.name_in(trace.system()))))
        .text_if(trace.is_yarn(), "Note", 130, |row| if_any(remark(&trace.tasks.rows()[row]), words))
        .text_if(!trace.health.is_empty(), "Health", 220, |row| {
            if_any(trace.health.get(&Id::from_index(row)), |health| words(health.describe()))
        });
    if trace.settings.lacks_master {
        return columns
            .instant("Running", |task| if task.has_run { known(task.running, Cell::Instant) } else { Cell::Nothing })
            .instant("Ended", |task| if_any(task.ended, Cell::Instant))
            .text("Reason", 320, |task| if_any(task.reason, |reason| words(trace.name(reason))));
    }
    columns
        .instant(if trace.is_yarn() { "Allocated" } else { "Launched" }, |task| {
            if task.was_refused { Cell::Nothing } else { known(task.launched, Cell::Instant) }
        })
        .instant("Ended", |task| if_any(task.ended, Cell::Instant))
        .number("Took", |task| {
            if_any(task.ended, |ended| known(task.launched, |launched| Cell::Length(ended - launched)))
        })
        .resources(|task| task.size.map(|size| trace.catalog.amounts(size)))
}

fn offer_columns(trace: &Trace) -> Columns<'_, Offer> {
    let mismatches = trace.notices_of(|kind| matches!(kind, NoticeKind::Mismatch(_)));
    let reasons: BTreeMap<_, _> =
        mismatches.filter_map(|notice| Some((trace.name(notice.said.name?), notice.said.text))).collect();
    Columns::of(trace, trace.offers.rows())
        .text("Framework", 250, |offer| words(&trace.tenant(offer.tenant).label))
        .text("Agent", 110, |offer| known(offer.node, |id| words(&trace.node(id).label)))
        .text("Outcome", 110, |offer| words(offer.outcome.word()))
        .text_if(!reasons.is_empty(), "Marathon's reason", 320, move |row| {
            let reason = trace.offer_id(&trace.offers.rows()[row]).and_then(|id| reasons.get(id.as_str()));
            if_any(reason, |reason| words(trace.name(*reason)))
        })
        .instant("Sent", |offer| known(offer.sent, Cell::Instant))
        .number("Held for", |offer| {
            if_any(offer.closed, |closed| known(offer.sent, |sent| Cell::Length(closed - sent)))
        })
        .resources(|offer| offer.size.map(|size| trace.catalog.amounts(size)))
}

fn node_columns(trace: &Trace) -> Columns<'_, Node> {
    Columns::of(trace, trace.catalog.nodes.rows())
        .text(&text::capitalized(trace.nouns().node), 230, |node| words(&node.label))
        .text_if(trace.is_spark(), "Host", 160, |row| known(trace.catalog.nodes.rows()[row].name.as_deref(), words))
        .resources(|node| node.capacity.last())
        .text("Size is", 90, |node| {
            known(node.capacity.last(), |_| words(if node.capacity_inferred { "inferred" } else { "logged" }))
        })
        .number(&TableKind::Tasks.title(trace.system()), |node| Cell::Count(node.tasks.len()))
        .number("Failed", |node| Cell::Count(trace.failed_tasks(&node.tasks)))
        .instant("Added", |node| known(node.added, Cell::Instant))
        .instant("Removed", |node| if_any(node.removed(), Cell::Instant))
}

fn notice_columns(trace: &Trace) -> Columns<'_, Notice> {
    let title = |subject| words(trace.title(subject));
    Columns::of(trace, trace.notices.rows())
        .text("Event", 130, |notice| words(notice.said.kind.word()))
        .instant("At", |notice| Cell::Instant(notice.at))
        .text("Logged by", 110, move |notice| title(notice.said.instance.map_or(Subject::Cluster, Subject::Instance)))
        .text("About", 160, move |notice| {
            let node = notice.said.name.and_then(|name| trace.catalog.find_node(trace.name(name))).map(Subject::Node);
            if_any(notice.said.app.map(Subject::App).or(notice.said.tenant.map(Subject::Tenant)).or(node), title)
        })
        .text("What", 560, |notice| words(trace.name(notice.said.text)))
}

impl<'a> Sheet<'a> {
    pub fn new(trace: &'a Trace, kind: TableKind) -> Self {
        match kind {
            TableKind::Stages => spark::stage_columns(trace).sheet(|row| Subject::Stage(Id::from_index(row))),
            TableKind::Tenants if trace.is_spark() => {
                spark::job_columns(trace).sheet(|row| Subject::Tenant(Id::from_index(row)))
            }
            TableKind::Tasks if trace.is_spark() => {
                spark::task_columns(trace).sheet(|row| Subject::Task(Id::from_index(row)))
            }
            TableKind::Queues if !trace.is_yarn() => {
                spark::pool_columns(trace).sheet(|row| Subject::Group(Id::from_index(row)))
            }
            TableKind::Queues => yarn::queue_columns(trace).sheet(|row| Subject::Group(Id::from_index(row))),
            TableKind::Waits => yarn::wait_columns(trace).sheet(|row| Subject::Tenant(trace.yarn.waits[row].tenant)),
            TableKind::Tenants => {
                if trace.is_yarn() { yarn::application_columns(trace) } else { tenant_columns(trace) }
                    .sheet(|row| Subject::Tenant(Id::from_index(row)))
            }
            TableKind::Tasks => task_columns(trace).sheet(|row| Subject::Task(Id::from_index(row))),
            TableKind::Offers => offer_columns(trace).sheet(|row| Subject::Offer(Id::from_index(row))),
            TableKind::Nodes => node_columns(trace).sheet(|row| Subject::Node(Id::from_index(row))),
            TableKind::Apps => marathon::app_columns(trace).sheet(|row| Subject::App(Id::from_index(row))),
            TableKind::Deployments => {
                marathon::deployment_columns(trace).sheet(|row| Subject::Deployment(Id::from_index(row)))
            }
            TableKind::Instances => {
                marathon::instance_columns(trace).sheet(|row| Subject::Instance(Id::from_index(row)))
            }
            TableKind::Notices => notice_columns(trace).sheet(|row| Subject::Notice(Id::from_index(row))),
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|(column, _)| column.clone()).collect()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    fn subject(&self, row: usize) -> Subject {
        (self.subject)(row)
    }

    pub fn text(&self, row: usize, column: usize) -> String {
        match self.columns[column].1(row) {
            Cell::Text(text) => printable(&text).into_owned(),
            Cell::Count(count) => text::thousands(count),
            Cell::Instant(at) => self.trace.when(at),
            Cell::Length(length) => text::duration(length),
            Cell::Amount(amount, kind) => self.trace.kinds().quantity(kind, amount),
            Cell::Nothing => "–".to_owned(),
            Cell::Unknown => UNKNOWN.to_owned(),
        }
    }

    /// The wanted rows in order. Those without a value come last either way.
    pub fn order(&self, sort: Option<Sort>, is_wanted: impl Fn(Subject) -> bool) -> Vec<usize> {
        let rows = (0..self.len()).filter(|row| is_wanted(self.subject(*row)));
        let Some((sort, (_, cell))) = sort.and_then(|sort| Some((sort, self.columns.get(sort.column)?))) else {
            return rows.collect();
        };
        let mut keyed: Vec<_> = rows.map(|row| (cell(row), row)).collect();
        keyed.sort_by(|(a, _), (b, _)| {
            let order = match (a, b) {
                (Cell::Text(a), Cell::Text(b)) => natural_order(a, b),
                _ => a.cmp(b),
            };
            if sort.is_descending && *a < Cell::Nothing && *b < Cell::Nothing { order.reverse() } else { order }
        });
        keyed.into_iter().map(|(_, row)| row).collect()
    }

    pub fn page(&self, order: &[usize], shown: Range<usize>) -> Page {
        let row = |row: &usize| PageRow {
            subject: self.subject(*row),
            ink: self.trace.owner(self.subject(*row)).map(Ink::of),
            is_troubled: matches!(self.subject(*row), Subject::Deployment(id) if self.trace.deployments[id].is_troubled()),
            cells: (0..self.columns.len()).map(|column| self.text(*row, column)).collect(),
        };
        let rows = order.iter().skip(shown.start).take(shown.len()).map(row).collect();
        Page { columns: self.columns(), total: order.len(), first: shown.start, rows }
    }
}

/// `task-2` before `task-10`: by the text before a final number, then by that number.
fn natural_order(a: &str, b: &str) -> Ordering {
    let [a, b] = [a, b].map(|text| (text.trim_end_matches(|letter: char| letter.is_ascii_digit()), text.len(), text));
    a.cmp(&b)
}
