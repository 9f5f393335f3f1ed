//! What the command line prints, writes and draws. Each output is a [`Report`] that knows nothing of the others.

mod chart;
mod columns;
mod crossed_ticks;
mod csv_cells;
mod curve;
mod fan_out;
mod interface;
pub mod json;
mod labels;
mod outline;
mod output_kind;
mod overview;
mod periods;
pub mod review;
mod screen;
mod staged;
pub mod stderr;
mod table;
mod trades;

pub use chart::Chart;
pub use columns::write_columns;
pub use crossed_ticks::CrossedTickWarning;
pub use csv_cells::as_text;
pub use curve::{Curve, CurveRow};
pub use fan_out::Reports;
pub use interface::{Report, Subject, Times};
pub use labels::LabelTable;
pub use outline::{InputRows, Outline, Row, SeriesOutline, VisitRow};
pub use output_kind::OutputKind;
pub use overview::Overview;
pub use screen::Screen;
pub use staged::{Staged, is_broken_pipe};
pub use table::Table;
pub use trades::TradeList;
