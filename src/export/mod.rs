//! A trace as text for others: the JSON report, the summary for a terminal, and SVG.

pub mod report;
pub mod summary;
pub mod svg;
