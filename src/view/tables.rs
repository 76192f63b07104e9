//! Tables of tenants, tasks, offers and nodes. A cell is made only when it is shown or sorted by.

use super::UNKNOWN;
use super::draw::Ink;
use crate::text::{self, printable};
use crate::trace::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

const MOST_RESOURCE_COLUMNS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TableKind {
    Tenants,
    Tasks,
    Offers,
    Nodes,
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
    pub kind: TableKind,
    pub columns: Vec<Column>,
    pub total: usize,
    pub first: usize,
    pub rows: Vec<PageRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageRow {
    pub subject: Subject,
    pub ink: Option<Ink>,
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
    kind: TableKind,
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

    /// Leaves the last column out of the terminal's table.
    fn page_only(mut self) -> Self {
        self.columns.last_mut().into_iter().for_each(|(column, _)| column.is_essential = false);
        self
    }
}

fn tenant_columns(trace: &Trace) -> Columns<'_, Tenant> {
    let columns = Columns::of(trace, trace.catalog.tenants.rows())
        .text("Framework", 250, |tenant| words(&tenant.label))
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
    if trace.is_simulated {
        columns.number("Still waiting", |tenant| known(tenant.unlaunched, Cell::Count))
    } else {
        columns
    }
}

fn task_columns(trace: &Trace) -> Columns<'_, Task> {
    Columns::of(trace, trace.tasks.rows())
        .text("Task", 230, |task| words(trace.name(task.name)))
        .text("Framework", 200, |task| known(task.tenant, |id| words(&trace.tenant(id).label)))
        .text("Agent", 110, |task| known(task.node, |id| words(&trace.node(id).label)))
        .text("State", 130, |task| known(task.state, |state| words(state.name())))
        .instant("Launched", |task| if task.was_refused { Cell::Nothing } else { known(task.launched, Cell::Instant) })
        .instant("Ended", |task| if_any(task.ended, Cell::Instant))
        .number("Took", |task| {
            if_any(task.ended, |ended| known(task.launched, |launched| Cell::Length(ended - launched)))
        })
        .resources(|task| task.size.map(|size| trace.catalog.amounts(size)))
}

fn offer_columns(trace: &Trace) -> Columns<'_, Offer> {
    Columns::of(trace, trace.offers.rows())
        .text("Framework", 250, |offer| words(&trace.tenant(offer.tenant).label))
        .text("Agent", 110, |offer| known(offer.node, |id| words(&trace.node(id).label)))
        .text("Outcome", 110, |offer| words(offer.outcome.word()))
        .instant("Sent", |offer| known(offer.sent, Cell::Instant))
        .number("Held for", |offer| {
            if_any(offer.closed, |closed| known(offer.sent, |sent| Cell::Length(closed - sent)))
        })
        .resources(|offer| offer.size.map(|size| trace.catalog.amounts(size)))
}

fn node_columns(trace: &Trace) -> Columns<'_, Node> {
    Columns::of(trace, trace.catalog.nodes.rows())
        .text("Agent", 230, |node| words(&node.label))
        .resources(|node| node.capacity.last())
        .text("Size is", 90, |node| {
            known(node.capacity.last(), |_| words(if node.capacity_inferred { "inferred" } else { "logged" }))
        })
        .number("Tasks", |node| Cell::Count(node.tasks.len()))
        .number("Failed", |node| Cell::Count(trace.failed_tasks(&node.tasks)))
        .instant("Added", |node| known(node.added, Cell::Instant))
        .instant("Removed", |node| if_any(node.removed(), Cell::Instant))
}

impl<'a> Sheet<'a> {
    pub fn new(trace: &'a Trace, kind: TableKind) -> Self {
        let columns = match kind {
            TableKind::Tenants => tenant_columns(trace).columns,
            TableKind::Tasks => task_columns(trace).columns,
            TableKind::Offers => offer_columns(trace).columns,
            TableKind::Nodes => node_columns(trace).columns,
        };
        Self { trace, kind, columns }
    }

    pub fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|(column, _)| column.clone()).collect()
    }

    pub fn len(&self) -> usize {
        match self.kind {
            TableKind::Tenants => self.trace.catalog.tenants.len(),
            TableKind::Tasks => self.trace.tasks.len(),
            TableKind::Offers => self.trace.offers.len(),
            TableKind::Nodes => self.trace.catalog.nodes.len(),
        }
    }

    fn subject(&self, row: usize) -> Subject {
        match self.kind {
            TableKind::Tenants => Subject::Tenant(Id::from_index(row)),
            TableKind::Tasks => Subject::Task(Id::from_index(row)),
            TableKind::Offers => Subject::Offer(Id::from_index(row)),
            TableKind::Nodes => Subject::Node(Id::from_index(row)),
        }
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
            cells: (0..self.columns.len()).map(|column| self.text(*row, column)).collect(),
        };
        let rows = order.iter().skip(shown.start).take(shown.len()).map(row).collect();
        Page { kind: self.kind, columns: self.columns(), total: order.len(), first: shown.start, rows }
    }
}

/// `task-2` before `task-10`: by the text before a final number, then by that number.
fn natural_order(a: &str, b: &str) -> Ordering {
    let [a, b] = [a, b].map(|text| (text.trim_end_matches(|letter: char| letter.is_ascii_digit()), text.len(), text));
    a.cmp(&b)
}
