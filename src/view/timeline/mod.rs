//! The timeline: overview, axis, rows and charts, all on one time scale.
//!
//! Indexes are built once. A frame then asks them for the most telling thing in each few pixels,
//! so that it costs by its size and not by the number of events, and no spike or failure is lost.

mod axis;
mod charts;
mod colouring;
mod columns;
mod cores;
mod holders;
mod marks;
mod paint;
mod queues;
mod rows;
mod series;
mod stack;

pub use colouring::Colouring;
pub use marks::{Marks, legend};
pub use rows::Grouping;

use super::draw::Panel;
use super::viewport::{self, Scale};
use crate::trace::{Micros, Span, Subject, Trace};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// What is wanted on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// What the overview spans.
    pub bounds: Span,
    pub range: Span,
    pub width: f32,
    pub grouping: Grouping,
    pub colouring: Colouring,
    pub expanded: Vec<Subject>,
    /// The part of all rows to draw, in pixels from their top.
    pub rows_shown: Range<f32>,
    pub selected: Option<Subject>,
}

impl View {
    pub fn whole(end: Micros, width: f32) -> Self {
        Self {
            bounds: viewport::whole(end),
            range: viewport::whole(end),
            width,
            grouping: Grouping::Tenant,
            colouring: Colouring::Tenant,
            expanded: Vec::new(),
            rows_shown: 0.0..f32::MAX,
            selected: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub range: Span,
    pub overview: Rc<Panel>,
    pub axis: Rc<Panel>,
    pub rows: Rc<Panel>,
    /// Where `rows` starts among all rows, and the height of them all.
    pub rows_top: f32,
    pub rows_height: f32,
    /// What was selected, and how far down among all rows it is.
    pub selection: Option<(Subject, f32)>,
    pub charts: Rc<Panel>,
}

/// Whether the search leaves a thing at full strength.
pub type IsLit<'a> = &'a dyn Fn(Subject) -> bool;

enum Charts {
    None,
    Shares(charts::Charts),
    Cores(Box<cores::Cores>),
}

impl Charts {
    fn new(trace: &Trace) -> Self {
        match trace.is_spark() {
            true => Self::Cores(cores::Cores::new(trace).into()),
            false if trace.settings.lacks_master => Self::None,
            false => Self::Shares(charts::Charts::new(trace)),
        }
    }
}

/// The indexes of one trace. Each is made when it is first needed, so that a summary waits for none but its own.
#[derive(Default)]
pub struct Timeline {
    rows: BTreeMap<Grouping, rows::Rows>,
    charts: Option<Charts>,
    activity: Option<rows::Activity>,
}

impl Timeline {
    /// The rows to expand so that every task shows, if all then fit in `most_lanes`.
    pub fn expanded_within(&mut self, trace: &Trace, most_lanes: usize) -> Vec<Subject> {
        let grouping = Grouping::of(trace)[0];
        let rows = &self.rows.entry(grouping).or_insert_with(|| rows::build(trace, grouping)).all;
        let fits =
            rows.iter().take(most_lanes).map(|row| row.lanes(trace).len().max(1) + 1).sum::<usize>() <= most_lanes;
        rows.iter().filter(|row| fits && row.lanes(trace).len() > 1).map(|row| row.subject).collect()
    }

    pub fn frame(&mut self, trace: &Trace, view: &View, is_lit: IsLit<'_>) -> Frame {
        let scale = Scale { range: view.range, width: view.width };
        let ticks = axis::Ticks::new(trace, scale);
        let rows = self.rows.entry(view.grouping).or_insert_with(|| rows::build(trace, view.grouping));
        let charts = self.charts.get_or_insert_with(|| Charts::new(trace));
        let activity = self.activity.get_or_insert_with(|| rows::Activity::new(trace, trace.tasks.ids()));
        let painted = paint::rows(trace, rows, view, &ticks, is_lit);
        let focus = if let Some(Subject::Tenant(tenant)) = view.selected { Some(tenant) } else { None };
        Frame {
            range: view.range,
            overview: paint::overview(trace, activity, Scale { range: view.bounds, ..scale }).into(),
            axis: ticks.panel().into(),
            rows: painted.panel.into(),
            rows_top: painted.top,
            rows_height: painted.full_height,
            selection: view.selected.zip(painted.selected_top),
            charts: match charts {
                Charts::None => ticks.ruled_panel(0.0),
                Charts::Shares(charts) => charts.panel(trace, &ticks, focus),
                Charts::Cores(cores) => cores.panel(trace, &ticks, focus),
            }
            .into(),
        }
    }
}
