//! A table of the user's own fills, as `docs/scoring.md` describes.
//!
//! The [`roles`] of its columns are chosen from its sample, by the lists in [`headings`]. Those columns are read into
//! [`cells`], and their times into [`clocks`]. [`sift`] tells the fills from the other rows, by what their [`phrases`]
//! mean, and sorts them out by their [`symbols`]. [`reconcile`] checks them against the table's own amounts, which also
//! settles the [`costs`]. [`read`] runs all that, and [`placing`] then puts each fill on its tick.
//! For a server's books, [`booking`] runs it and gives each fill an id.

mod booking;
mod cells;
mod clocks;
mod costs;
mod headings;
mod options;
mod phrases;
mod placing;
mod read;
mod reconcile;
mod roles;
mod sift;
mod symbols;

pub use booking::{Booking, Destination};
pub use options::{CostSign, FillOptions, Role, SideWord};
pub use placing::{Numbered, PlacedFills, Placer};
pub use read::{FillTable, Fills, Market};
