//! The one table from rules to algorithm.

use serde::{Deserialize, Serialize};

use super::{
    algorithms::{General, Swings, TwoTrades, Uncapped},
    grid::GridTicks,
    machine::{Best, Machine},
    packed::PackedTrade,
    skipper::{Context, Skipper},
    valuation::Valuation,
};
use crate::model::{Direction, Error, Include, Rules};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum AnyMachine {
    TwoTrades(TwoTrades),
    Uncapped(Uncapped),
    Swings(Box<Swings>),
    General(Box<General>),
}

macro_rules! on_machine {
    ($any:expr, $machine:ident => $body:expr) => {
        match $any {
            AnyMachine::TwoTrades($machine) => $body,
            AnyMachine::Uncapped($machine) => $body,
            AnyMachine::Swings($machine) => $body,
            AnyMachine::General($machine) => $body,
        }
    };
}

/// The machine that suits some rules, and the skipper that takes it over the ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Algorithm {
    machine: AnyMachine,
    skipper: Skipper,
}

/// Whether the rules need the general machine.
pub fn needs_general(rules: &Rules) -> bool {
    rules.terms().reentry_delay > 0 || rules.terms().direction == Direction::Both
}

impl Algorithm {
    /// The fastest machine that gives what is asked, under `cap` in place of the rules' own.
    pub fn new(rules: &Rules, cap: Option<u32>, include: &Include, valuation: &Valuation) -> Self {
        let (fee, totals_only) = (valuation.fee, !include.trades && !include.frontier);
        let terms = rules.terms();
        let machine = match cap {
            Some(0) => AnyMachine::TwoTrades(TwoTrades::new(0, fee)),
            _ if needs_general(rules) => {
                let both_sides = terms.direction == Direction::Both;
                AnyMachine::General(Box::new(General::new(cap, fee, terms.reentry_delay, both_sides, include.trades)))
            }
            Some(cap @ ..=TwoTrades::MAX_CAP) if totals_only => AnyMachine::TwoTrades(TwoTrades::new(cap, fee)),
            None if totals_only => AnyMachine::Uncapped(Uncapped::new(fee)),
            _ => AnyMachine::Swings(Box::new(Swings::new(cap, fee, include))),
        };
        Self { machine, skipper: Skipper::new(terms.direction == Direction::Short, valuation) }
    }

    pub fn feed(&mut self, ticks: GridTicks<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        match &mut self.machine {
            AnyMachine::TwoTrades(machine) => self.skipper.feed(machine, ticks, context),
            AnyMachine::Uncapped(machine) => self.skipper.feed(machine, ticks, context),
            AnyMachine::Swings(machine) => self.skipper.feed(&mut **machine, ticks, context),
            AnyMachine::General(machine) => self.skipper.feed(&mut **machine, ticks, context),
        }
    }

    pub fn best(&self) -> Best {
        on_machine!(&self.machine, machine => machine.best())
    }

    pub fn heap_bytes(&self) -> usize {
        on_machine!(&self.machine, machine => machine.heap_bytes())
    }

    pub fn take_settled(&mut self) -> Vec<PackedTrade> {
        on_machine!(&mut self.machine, machine => machine.take_settled())
    }

    pub fn unsettled(&self) -> Vec<PackedTrade> {
        on_machine!(&self.machine, machine => machine.unsettled())
    }

    pub fn frontier(&self) -> Vec<i128> {
        on_machine!(&self.machine, machine => machine.frontier())
    }
}
