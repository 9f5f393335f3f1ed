//! One machine, chosen by the rules, with its feeder.

use serde::{Deserialize, Serialize};

use super::{
    feeder::{Context, Feeder},
    intake::Stretch,
    machines::{Best, Clamp, Ladder, Machine, Rolling, Swings},
    plan::RoundTrip,
    valuation::Valuation,
};
use crate::model::{Direction, Error, Include, Rules};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum AnyMachine {
    Ladder(Ladder),
    Clamp(Clamp),
    Swings(Box<Swings>),
    Rolling(Box<Rolling>),
}

macro_rules! on_machine {
    ($any:expr, $machine:ident => $body:expr) => {
        match $any {
            AnyMachine::Ladder($machine) => $body,
            AnyMachine::Clamp($machine) => $body,
            AnyMachine::Swings($machine) => $body,
            AnyMachine::Rolling($machine) => $body,
        }
    };
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    machine: AnyMachine,
    feeder: Feeder,
}

/// Whether the rules need the general machine.
pub fn needs_rolling(rules: &Rules) -> bool {
    rules.reentry_delay > 0 || rules.direction == Direction::Both
}

impl Track {
    /// The fastest machine that gives what is asked, under `cap` in place of the rules' own.
    pub fn new(rules: &Rules, cap: Option<u32>, include: Include, valuation: &Valuation) -> Self {
        let (fee, totals_only) = (valuation.fee, include == Include::default());
        let machine = match cap {
            Some(0) => AnyMachine::Ladder(Ladder::new(0, fee)),
            _ if needs_rolling(rules) => {
                let both_sides = rules.direction == Direction::Both;
                AnyMachine::Rolling(Box::new(Rolling::new(cap, fee, rules.reentry_delay, both_sides, include.trades)))
            }
            Some(cap @ ..=Ladder::MAX_CAP) if totals_only => AnyMachine::Ladder(Ladder::new(cap, fee)),
            None if totals_only => AnyMachine::Clamp(Clamp::new(fee)),
            _ => AnyMachine::Swings(Box::new(Swings::new(cap, fee, include))),
        };
        Self { machine, feeder: Feeder::new(rules.direction == Direction::Short, valuation) }
    }

    pub fn feed(&mut self, stretch: Stretch<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        match &mut self.machine {
            AnyMachine::Ladder(machine) => self.feeder.feed(machine, stretch, context),
            AnyMachine::Clamp(machine) => self.feeder.feed(machine, stretch, context),
            AnyMachine::Swings(machine) => self.feeder.feed(&mut **machine, stretch, context),
            AnyMachine::Rolling(machine) => self.feeder.feed(&mut **machine, stretch, context),
        }
    }

    pub fn best(&self) -> Best {
        on_machine!(&self.machine, machine => machine.best())
    }

    pub fn heap_bytes(&self) -> usize {
        on_machine!(&self.machine, machine => machine.heap_bytes())
    }

    pub fn take_settled(&mut self) -> Vec<RoundTrip> {
        on_machine!(&mut self.machine, machine => machine.take_settled())
    }

    pub fn unsettled(&self) -> Vec<RoundTrip> {
        on_machine!(&self.machine, machine => machine.unsettled())
    }

    pub fn frontier(&self) -> Vec<i128> {
        on_machine!(&self.machine, machine => machine.frontier())
    }
}
