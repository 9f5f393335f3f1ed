//! What a review is asked for.

use std::{fmt, str::FromStr};

use crate::model::{Calendar, Decimal, Error, Field, Schedule};

pub const MAX_WHAT_IFS: usize = 200;
/// A fraction times any price then fits 128 bits.
const MAX_FRACTION_DIGITS: u32 = 18;
const MAX_FRACTION_DECIMALS: u32 = 30;
const PERIOD_FIELDS: [Field; 3] =
    [Field::Other("periods.every"), Field::Other("periods.time_zone"), Field::Other("periods.starts_at")];

/// A change to every round trip, which uses only what was known at the time.
///
/// It parses from text such as `stop-loss=0.02` or `enter-later=3`, and prints so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Stay flat until this many ticks after the entry.
    EnterLater(u64),
    /// Keep what the last fill closed for this many more ticks, but not past the end of the session.
    ExitLater(u64),
    /// Be flat from this many ticks after the entry.
    TimeStop(u64),
    /// Be flat from the first tick whose mid is worse than the entry's price by this fraction of it.
    StopLoss(Decimal),
    /// The same where it is better.
    TakeProfit(Decimal),
}

impl Change {
    /// Such as `stop_loss`.
    pub fn name(self) -> &'static str {
        match self {
            Self::EnterLater(_) => "enter_later",
            Self::ExitLater(_) => "exit_later",
            Self::TimeStop(_) => "time_stop",
            Self::StopLoss(_) => "stop_loss",
            Self::TakeProfit(_) => "take_profit",
        }
    }

    /// Its size, if that is a number of ticks.
    pub fn ticks(self) -> Option<u64> {
        let (Self::EnterLater(ticks) | Self::ExitLater(ticks) | Self::TimeStop(ticks)) = self else { return None };
        Some(ticks)
    }

    /// Its size, if that is a fraction of the price.
    pub fn fraction(self) -> Option<Decimal> {
        let (Self::StopLoss(fraction) | Self::TakeProfit(fraction)) = self else { return None };
        Some(fraction)
    }

    pub(crate) fn refusal(problem: String) -> Error {
        Error::invalid(Field::Other("what_ifs"), problem)
    }

    fn check(self) -> Result<(), Error> {
        let fits = |fraction: Decimal| {
            let digits = fraction.to_units(fraction.decimals()).unwrap_or(0);
            (1..10_i128.pow(MAX_FRACTION_DIGITS)).contains(&digits) && fraction.decimals() <= MAX_FRACTION_DECIMALS
        };
        let need = match (self.ticks(), self.fraction()) {
            (Some(0), _) => "1 tick or more".into(),
            (_, Some(fraction)) if !fits(fraction) => {
                format!("a fraction above 0 with up to {MAX_FRACTION_DIGITS} digits, such as 0.02 for 2%")
            }
            _ => return Ok(()),
        };
        Err(Self::refusal(format!("{:.60} needs {need}", self.to_string())))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.fraction().map_or_else(|| self.ticks().unwrap_or(0).to_string(), String::from);
        write!(f, "{}={size}", self.name().replace('_', "-"))
    }
}

impl FromStr for Change {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, size) = text.split_once('=').unwrap_or((text, ""));
        let ticks = size.trim().parse().ok();
        let fraction = size.trim().parse().ok();
        let change = match &*name.trim().to_lowercase().replace('-', "_") {
            "enter_later" => ticks.map(Self::EnterLater),
            "exit_later" => ticks.map(Self::ExitLater),
            "time_stop" => ticks.map(Self::TimeStop),
            "stop_loss" => fraction.map(Self::StopLoss),
            "take_profit" => fraction.map(Self::TakeProfit),
            _ => None,
        };
        change.ok_or_else(|| {
            Self::refusal(format!(
                "\"{text:.40}\" is none; give enter-later, exit-later or time-stop a number of ticks, as in \
                 time-stop=10, or stop-loss or take-profit a fraction, as in stop-loss=0.02"
            ))
        })
    }
}

/// What to find besides the usual. The default has no periods, and what-ifs that suit the caller's round trips.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inquiry {
    pub(crate) periods: Option<Calendar>,
    pub(crate) what_ifs: Vec<Change>,
}

impl Inquiry {
    /// Adds the results in each period of `calendar`. The ticks need times.
    #[must_use]
    pub fn with_periods(self, calendar: Calendar) -> Self {
        Self { periods: Some(calendar), ..self }
    }

    /// Tries these changes, up to 200, in place of the usual ones.
    #[must_use]
    pub fn with_what_ifs(self, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { what_ifs: changes.into_iter().collect(), ..self }
    }

    /// A calendar whose days are those of its periods, or without any, those of `time_zone`.
    #[doc(hidden)]
    pub fn calendar(&self, every: &str, time_zone: &str) -> Calendar {
        let days = self.periods.clone().unwrap_or_else(|| Calendar::default().in_zone(time_zone));
        Calendar { every: every.into(), ..days }
    }

    /// Returns the schedule of its periods.
    pub(crate) fn check(&self) -> Result<Option<Schedule>, Error> {
        if self.what_ifs.len() > MAX_WHAT_IFS {
            return Err(Error::limit(format!("a review tries at most {MAX_WHAT_IFS} what-ifs; ask for fewer")));
        }
        self.what_ifs.iter().try_for_each(|change| change.check())?;
        self.periods.as_ref().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()
    }
}
