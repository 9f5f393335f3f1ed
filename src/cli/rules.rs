//! The trading rules as flags.

use crate::model::{Decimal, Direction, Field, Objective, Terms};

#[derive(Clone, Copy, clap::ValueEnum)]
enum DirectionFlag {
    Long,
    Short,
    Both,
}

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
    /// Which trades are allowed [default: long]
    #[arg(long)]
    direction: Option<DirectionFlag>,
    /// Money on one unit, or growth with everything reinvested [default: profit]
    #[arg(long)]
    objective: Option<ObjectiveFlag>,
    /// Decimals of the price grid [default: from the data of a file; 9 for a feed or a stored series]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=18))]
    scale: Option<u32>,
}

impl RuleFlags {
    /// `base` with every flag that was given in place of its own value.
    pub fn over(&self, base: &Terms) -> Terms {
        let direction = self.direction.map(|flag| match flag {
            DirectionFlag::Long => Direction::Long,
            DirectionFlag::Short => Direction::Short,
            DirectionFlag::Both => Direction::Both,
        });
        let objective = self.objective.map(|flag| match flag {
            ObjectiveFlag::Profit => Objective::Profit,
            ObjectiveFlag::LogReturn => Objective::LogReturn,
        });
        Terms {
            max_trades: self.max_trades.or(base.max_trades),
            fee: self.fee.unwrap_or(base.fee),
            fee_rate: self.fee_rate.unwrap_or(base.fee_rate),
            reentry_delay: self.reentry_delay.unwrap_or(base.reentry_delay),
            direction: direction.unwrap_or(base.direction),
            objective: objective.unwrap_or(base.objective),
            scale: self.scale.or(base.scale),
        }
    }
}

/// What the command line calls an input that an error speaks of.
pub fn flag_name(field: Field) -> String {
    match field {
        Field::Rule(name) | Field::Include(name) => format!("--{}", name.replace('_', "-")),
        other => other.name().into(),
    }
}
