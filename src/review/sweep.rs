//! Many variants of a strategy on the same prices, tested together.

use std::sync::Arc;

use super::{
    account::Account,
    blocks::{BLOCKS, Blocks, Row, Span},
    bookkeeper::Bookkeeper,
    course::max_drawdown,
    evidence,
    findings::{Evidence, Standing},
    market::Market,
    recorder::{Recorder, keep_books},
};
use crate::{
    engine::Supervisor,
    model::{Decimal, Error, Fill, Rules, check_fills},
};

const MAX_VARIANTS: usize = 20_000;

pub struct Sweep {
    /// `None` for a series without ticks.
    series: Vec<Option<(Rules, Arc<Market>, Blocks)>>,
    rows: Vec<Row>,
    standings: Vec<Standing>,
}

impl Sweep {
    /// Each of `series` has had all its ticks.
    pub fn new(series: Vec<Recorder>) -> Self {
        let markets = Vec::from_iter(series.into_iter().map(Recorder::into_market));
        let span = Span::of(markets.iter().map(|(_, market)| market).filter(|market| market.len() > 0));
        let cut = |(rules, market): (Rules, Market)| {
            let blocks = (market.len() > 0).then(|| Blocks::new(&market, span))?;
            Some((rules, Arc::new(market), blocks))
        };
        Self { series: markets.into_iter().map(cut).collect(), rows: Vec::new(), standings: Vec::new() }
    }

    pub fn check_count(variant_count: usize) -> Result<(), Error> {
        match variant_count {
            ..=MAX_VARIANTS => Ok(()),
            count => Err(Error::limit(format!("at most {MAX_VARIANTS} variants are compared, and these are {count}"))),
        }
    }

    /// Takes the next variant, which has a list of fills for each series.
    pub fn add(&mut self, fills: &[impl AsRef<[Fill]>], supervisor: &mut dyn Supervisor) -> Result<(), Error> {
        Self::check_count(self.rows.len() + 1)?;
        let mut row = vec![0.0; BLOCKS];
        let mut accounts = Vec::new();
        let mut achieved_profit = Decimal::default();
        for (series, fills) in self.series.iter().zip(fills.iter().map(AsRef::as_ref)) {
            check_fills(fills, 0..series.as_ref().map_or(0, |(_, market, _)| market.len() as u64))?;
            let Some((rules, market, blocks)) = series.as_ref().filter(|_| !fills.is_empty()) else { continue };
            let mut bookkeeper = Bookkeeper::new(rules);
            keep_books(&mut bookkeeper, fills.iter().copied(), market, supervisor)?;
            let account = Account::new(rules, market.clone(), bookkeeper.close(market)?)?;
            blocks.add_own(&account, &mut row)?;
            achieved_profit =
                achieved_profit.plus(account.ledger.achieved_profit).ok_or_else(|| account.too_large())?;
            accounts.push(account);
        }
        self.standings.push(Standing {
            variant: self.rows.len(),
            achieved_profit,
            max_drawdown: max_drawdown(&accounts, supervisor)?,
            round_trip_count: accounts.iter().map(|account| account.ledger.round_trips.len() as u64).sum(),
            luck: Evidence::default(),
        });
        self.rows.push(row);
        Ok(())
    }

    /// The highest score comes first.
    pub fn finish(mut self, supervisor: &mut dyn Supervisor) -> Result<Vec<Standing>, Error> {
        for (standing, luck) in self.standings.iter_mut().zip(evidence::test(&self.rows, supervisor)?) {
            standing.luck = luck;
        }
        self.standings.sort_by(|a, b| b.luck.score().total_cmp(&a.luck.score()));
        Ok(self.standings)
    }
}
