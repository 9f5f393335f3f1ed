//! Typed columns to ticks and fills, as `docs/files.md` describes. Files, feeds and frames all pass through here.
//!
//! A [`Table`] offers a sample of its first rows, from which [`layout`] picks the columns. Those columns then come in
//! chunks, which [`decode`] turns into batches. The [`survey`] follows what spans the batches, such as symbols and the
//! decimal mark, and [`order`] follows the times of each series. The one [`step`] makes ticks of a series' rows and
//! raises the [`doubts`], and the [`grid`] gives them to the solver.
//!
//! [`whole`] keeps the batches until the table has ended, so it can turn rows round and choose the scale. A [`feed`]
//! decides as it goes.

mod bars;
mod batch;
pub mod cells;
mod decode;
mod doubts;
mod feed;
mod fills;
mod grid;
pub mod input;
mod layout;
mod moments;
pub mod names;
mod options;
mod order;
mod positions;
mod question;
mod range;
mod refusal;
mod replays;
pub mod setting;
mod step;
mod style;
mod survey;
mod whole;

pub use doubts::are_plainly_ordinary;
pub use feed::{Delivery, Feed, FeedTimes};
pub use fills::{Booking, CostSign, Destination, FillOptions, Role, SideWord};
pub use input::Table;
pub use jiff::tz::TimeZone;
pub use layout::{Clock, has_a_price};
pub use options::{Filter, Options, SuspectRows, time_zone, zone_or_offset};
pub use question::{Purpose, Question, Scaling};
pub use range::RangeEnd;
pub(crate) use refusal::refusal;
pub use refusal::{Refusal, Result, quoted};
pub use survey::not_a_row;
pub use whole::{CurvePoint, Loaded, Lookup, Series, TickReader, load, load_variants};
