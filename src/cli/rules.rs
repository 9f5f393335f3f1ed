//! The trading rules as flags.

use jiff::tz::TimeZone;

use super::reading::one_of;
use crate::{
    model::{Calendar, Decimal, Direction, Objective, Terms},
    table::{self, Question},
};

#[derive(Clone, Copy, clap::ValueEnum)]
enum ObjectiveFlag {
    Profit,
    LogReturn,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleFlags {
    /// The most trades allowed [default: no cap]
    #[arg(long, value_name = "K")]
    max_trades: Option<u32>,
    /// The flat cost of one round trip
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    fee: Option<Decimal>,
    /// The fraction of the price paid on each side: 0.001 is 0.1%
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    fee_rate: Option<Decimal>,
    /// Ticks from an exit to the earliest next entry
    #[arg(long, value_name = "N")]
    reentry_delay: Option<u32>,
    /// Which trades are allowed [default: long, or the sides that you held]
    #[arg(long, value_parser = one_of(Direction::NAMES))]
    direction: Option<Direction>,
    /// Money on one unit, or growth with everything reinvested [default: profit]
    #[arg(long)]
    objective: Option<ObjectiveFlag>,
    /// The quantity that may be held, long or short [default: 1, or the most that you held]
    #[arg(long, value_name = "Q", allow_negative_numbers = true)]
    max_position: Option<Decimal>,
    /// The money that one unit makes on a move of 1, such as 50 for an index future [default: 1, or your fills' own]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    multiplier: Option<Decimal>,
    /// The least that a trade lasts: a number of ticks, or a span such as 30s, 5m or 2d; give it twice for both
    #[arg(long, value_name = "N|SPAN")]
    min_hold: Vec<String>,
    /// The most that may be bought on one tick, and the most that may be sold
    #[arg(long, value_name = "Q", allow_negative_numbers = true)]
    max_order: Option<Decimal>,
    /// Trade at most the bid and ask sizes of each tick
    #[arg(long)]
    limit_to_sizes: bool,
    /// Be flat at the end of each such period: a span that divides a day, such as 4h, or 1d, 1w, 1mo, 3mo or 1y
    #[arg(long, value_name = "EVERY")]
    session: Option<String>,
    /// The zone of sessions and periods, such as America/New_York [default: the data's own, or UTC]
    #[arg(long, value_name = "ZONE", value_parser = |name: &str| table::time_zone(name).map(|_| name.to_owned()))]
    time_zone: Option<String>,
    /// The local time at which a day of sessions and periods begins [default: 00:00]
    #[arg(long, value_name = "HH:MM")]
    day_starts: Option<String>,
    /// Decimals of the price grid [default: from the data of a file; 9 for a feed or a stored series]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=18))]
    scale: Option<u32>,
}

impl RuleFlags {
    /// `base` with every flag that was given in place of its own value.
    pub fn over(&self, base: &Terms) -> Terms {
        let objective = self.objective.map(|flag| match flag {
            ObjectiveFlag::Profit => Objective::Profit,
            ObjectiveFlag::LogReturn => Objective::LogReturn,
        });
        let session = base.session.as_ref();
        let every = self.session.as_ref().or(session.map(|session| &session.every));
        Terms {
            max_trades: self.max_trades.or(base.max_trades),
            fee: self.fee.unwrap_or(base.fee),
            fee_rate: self.fee_rate.unwrap_or(base.fee_rate),
            reentry_delay: self.reentry_delay.unwrap_or(base.reentry_delay),
            direction: self.direction.or(base.direction),
            multiplier: self.multiplier.or(base.multiplier),
            objective: objective.unwrap_or(base.objective),
            scale: self.scale.or(base.scale),
            min_hold: self.min_hold.iter().rev().find_map(|hold| hold.parse().ok()).unwrap_or(base.min_hold),
            min_hold_time: self
                .min_hold
                .iter()
                .rfind(|hold| hold.parse::<u32>().is_err())
                .or(base.min_hold_time.as_ref())
                .cloned(),
            max_order: self.max_order.or(base.max_order),
            limit_to_sizes: self.limit_to_sizes || base.limit_to_sizes,
            max_position: self.max_position.or(base.max_position),
            session: every.map(|every| self.calendar(every, session)),
        }
    }

    /// The zone and the start of the day are those of the flags, or else those of `session`.
    pub fn calendar(&self, every: &str, session: Option<&Calendar>) -> Calendar {
        let zone = self.time_zone.as_ref().or(session.map(|session| &session.time_zone));
        let start = self.day_starts.as_ref().or(session.map(|session| &session.starts_at));
        Calendar::every(every).in_zone(zone.map_or("", String::as_str)).starting_at(start.map_or("", String::as_str))
    }

    /// The zone of the calendars, which is also that of times without an offset.
    pub fn zone(&self, terms: &Terms) -> Option<TimeZone> {
        self.time_zone.as_deref().map_or_else(|| session_zone(terms), |name| table::time_zone(name).ok())
    }

    /// The flags alone, checked as far as that can be done without the scale.
    pub fn checked_question(&self) -> anyhow::Result<Question> {
        let terms = self.over(&Terms::default());
        Terms { scale: Some(terms.scale.unwrap_or(terms.coarsest_scale())), ..terms.clone() }.check()?;
        Ok(self.question(terms))
    }

    pub fn question(&self, terms: Terms) -> Question {
        Question { time_zone: self.zone(&terms), terms, ..Question::default() }
    }
}

pub fn session_zone(terms: &Terms) -> Option<TimeZone> {
    table::time_zone(&terms.session.as_ref()?.time_zone).ok()
}
