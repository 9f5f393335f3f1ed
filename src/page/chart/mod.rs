//! Draws a series with its best plan, and the user's own trading beside it, as SVG.

mod axis;
mod panel;
mod plot;
mod svg;

pub use panel::Panel;
pub use svg::{draw, is_ours};
