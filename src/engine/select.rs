//! The one table from rules to algorithm.

use serde::{Deserialize, Serialize};

use super::{
    algorithms::{General, Lagged, Lots, Swings, TwoTrades, Uncapped, Zigzag},
    grid::GridTicks,
    machine::{Best, Machine},
    packed::{PackedFill, PackedTrade},
    skipper::{Context, Skipper},
    valuation::Valuation,
};
use crate::model::{Direction, Error, Include, Rules, quantity::Units};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum AnyMachine {
    TwoTrades(TwoTrades),
    Uncapped(Uncapped),
    Swings(Box<Swings>),
    Zigzag(Box<Zigzag>),
    Lagged(Box<Lagged>),
    General(Box<General>),
    Lots(Box<Lots>),
}

macro_rules! on_machine {
    ($any:expr, $machine:ident => $body:expr) => {
        match $any {
            AnyMachine::TwoTrades($machine) => $body,
            AnyMachine::Uncapped($machine) => $body,
            AnyMachine::Swings($machine) => $body,
            AnyMachine::Zigzag($machine) => $body,
            AnyMachine::Lagged($machine) => $body,
            AnyMachine::General($machine) => $body,
            AnyMachine::Lots($machine) => $body,
        }
    };
}

/// The machine that suits some rules, and the skipper that takes it over the ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Algorithm {
    machine: AnyMachine,
    skipper: Skipper,
}

/// What a machine is chosen for.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub rules: &'a Rules,
    pub include: &'a Include,
    /// Whether there has been a tick where selling fetches more than buying costs, after all costs.
    pub has_crossed: bool,
}

impl Problem<'_> {
    /// Whether a cap needs the general machine, which costs ticks times cap.
    pub fn needs_general(self) -> bool {
        self.rules.have_a_wait() || self.has_crossed
    }
}

impl Algorithm {
    /// The fastest machine that gives what is asked, under `cap` in place of the rules' own.
    pub fn new(problem @ Problem { rules, include, .. }: Problem<'_>, cap: Option<u32>, valuation: &Valuation) -> Self {
        let (fee, totals_only, terms) = (valuation.fee, !include.trades && !include.frontier, rules.terms());
        let (both_sides, (hold, hold_time)) = (terms.sides() == Direction::Both, rules.shortest_hold());
        let waits_briefly = rules.have_a_wait() && hold_time == 0 && hold.max(terms.reentry_delay) <= Lagged::MAX_LAG;
        let machine = match cap {
            _ if terms.order_limit().is_some() => AnyMachine::Lots(Box::new(Lots::new(rules, fee, include.trades))),
            Some(0) => AnyMachine::TwoTrades(TwoTrades::new(0, fee)),
            None if waits_briefly && !include.frontier => {
                AnyMachine::Lagged(Box::new(Lagged::new(fee, terms.reentry_delay, hold, both_sides, include.trades)))
            }
            _ if problem.needs_general() => {
                AnyMachine::General(Box::new(General::new(rules, cap, fee, include.trades)))
            }
            _ if both_sides => AnyMachine::Zigzag(Box::new(Zigzag::new(cap, fee, include))),
            Some(cap @ ..=TwoTrades::MAX_CAP) if totals_only => AnyMachine::TwoTrades(TwoTrades::new(cap, fee)),
            None if totals_only => AnyMachine::Uncapped(Uncapped::new(fee)),
            _ => AnyMachine::Swings(Box::new(Swings::new(cap, fee, include))),
        };
        Self { machine, skipper: Skipper::new(terms.sides() == Direction::Short, valuation) }
    }

    pub fn feed(&mut self, ticks: GridTicks<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        match &mut self.machine {
            AnyMachine::TwoTrades(machine) => self.skipper.feed(machine, ticks, context),
            AnyMachine::Uncapped(machine) => self.skipper.feed(machine, ticks, context),
            AnyMachine::Swings(machine) => self.skipper.feed(&mut **machine, ticks, context),
            AnyMachine::Zigzag(machine) => self.skipper.feed(&mut **machine, ticks, context),
            AnyMachine::Lagged(machine) => self.skipper.feed(&mut **machine, ticks, context),
            AnyMachine::General(machine) => self.skipper.feed(&mut **machine, ticks, context),
            AnyMachine::Lots(machine) => self.skipper.feed(&mut **machine, ticks, context),
        }
    }

    pub fn best(&self) -> Best {
        on_machine!(&self.machine, machine => machine.best())
    }

    pub fn heap_bytes(&self) -> usize {
        on_machine!(&self.machine, machine => machine.heap_bytes())
    }

    pub fn keep_settled(&mut self, keeps: bool) {
        on_machine!(&mut self.machine, machine => machine.keep_settled(keeps));
    }

    pub fn forget_trades(&mut self) {
        if let AnyMachine::Swings(swings) = &self.machine
            && let Some(totals_only) = swings.without_trades()
        {
            self.machine = AnyMachine::Uncapped(totals_only);
        }
        on_machine!(&mut self.machine, machine => machine.forget_trades());
    }

    pub fn take_settled(&mut self) -> Vec<PackedTrade> {
        on_machine!(&mut self.machine, machine => machine.take_settled())
    }

    pub fn unsettled(&self) -> Vec<PackedTrade> {
        on_machine!(&self.machine, machine => machine.unsettled())
    }

    pub fn volume(&self) -> Option<Units> {
        on_machine!(&self.machine, machine => machine.volume())
    }

    pub fn take_fills(&mut self, has_ended: bool) -> Vec<PackedFill> {
        on_machine!(&mut self.machine, machine => machine.take_fills(has_ended))
    }

    /// The machine, if it is the one that a crossed tick would make wrong.
    pub fn zigzag(&self) -> Option<&Zigzag> {
        if let AnyMachine::Zigzag(zigzag) = &self.machine { Some(zigzag) } else { None }
    }

    pub fn frontier(&self) -> Vec<i128> {
        on_machine!(&self.machine, machine => machine.frontier())
    }
}
