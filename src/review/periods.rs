//! Values the best plan as if it were the caller's fills, beside the caller's own, at the end of each period.

use super::{account::Account, ledger::Step};
use crate::{
    driver::Event,
    engine::paid,
    model::{
        Decimal, Error, Execution, Period, Side,
        quantity::{self, Units},
    },
};

pub struct Periods<'a> {
    account: &'a Account,
    cuts: &'a [(i64, usize)],
    pub closed: Vec<Period>,
    best: Step,
    /// The best plan's value and the caller's at the end of the last closed period.
    values: [Decimal; 2],
}

impl<'a> Periods<'a> {
    pub fn new(account: &'a Account, cuts: &'a [(i64, usize)]) -> Self {
        Self {
            account,
            cuts,
            closed: Vec::with_capacity(cuts.len()),
            best: Step::default(),
            values: Default::default(),
        }
    }

    pub fn follow(&mut self, event: &Event) -> Result<(), Error> {
        match event {
            Event::Trade(trade) => {
                let units = self.account.rules.position_units() * if trade.side == Side::Long { 1 } else { -1 };
                self.trade(trade.entry, units)?;
                self.trade(trade.exit, -units)
            }
            Event::Fill(fill) => {
                self.trade(fill.execution(), quantity::to_units(fill.quantity).expect("it is within the position"))
            }
            _ => Ok(()),
        }
    }

    fn trade(&mut self, execution: Execution, units: Units) -> Result<(), Error> {
        let Account { market, valuation, rules, .. } = self.account;
        let tick = execution.index as usize;
        self.close_before(tick)?;
        let price = market.closing_prices(units < 0)[tick];
        let cash =
            paid(units, price, None, self.best.position, valuation, rules).and_then(|paid| self.best.cash.minus(paid));
        self.best =
            Step { tick, position: self.best.position + units, cash: cash.ok_or_else(|| self.account.too_large())? };
        Ok(())
    }

    /// Closes the periods whose ticks all lie before `tick`.
    pub fn close_before(&mut self, tick: usize) -> Result<(), Error> {
        let account = self.account;
        while let Some(&(start_time, end)) = self.cuts.get(self.closed.len()).filter(|(_, end)| *end <= tick) {
            let start = self.closed.len().checked_sub(1).map_or(0, |earlier| self.cuts[earlier].1);
            let best = self.best.value_after(end - 1, &account.market, &account.valuation);
            let values = [best.ok_or_else(|| account.too_large())?, account.value_after(end - 1)?];
            let growth = |at: usize| values[at].minus(self.values[at]).ok_or_else(|| account.too_large());
            self.closed.push(Period {
                start_time,
                tick_count: (end - start) as u64,
                profit: growth(0)?,
                achieved_profit: Some(growth(1)?),
                is_unlike: false,
            });
            self.values = values;
        }
        Ok(())
    }
}
