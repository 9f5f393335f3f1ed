//! The ticks that a review keeps, on the price grid.

use std::ops::Range;

use crate::{
    driver::{Admission, Boundary},
    engine::{Backend, GridTicks, Valuation, bad_double, check_prices, to_grid},
    model::{BAR_COLUMNS, Error, Include, Prices, Quotes, Rules, Schedule, Ticks, Trust},
};

const MAX_TICKS: usize = 200_000_000;
/// So many prices share a line of the cache, so adding up the rest of a sum costs next to nothing.
const SUM_TICKS: usize = 8;

pub struct Market {
    rules: Rules,
    admission: Admission,
    bids: Vec<i64>,
    /// Empty while every ask is its bid.
    asks: Vec<i64>,
    /// Empty if there are none, as are the columns below.
    pub times: Vec<i64>,
    /// At the bids and at the asks. They are kept only if the rules use them.
    pub sizes: [Vec<f64>; 2],
    /// The opens, the highs and the lows.
    pub bars: [Vec<i64>; 3],
    /// The price that half a grid unit stands for.
    pub half_unit: f64,
    /// Whether every mid is above 0, so that a return can be a share of the mid before it.
    pub is_positive: bool,
    /// The size of the largest of twice the mids.
    pub largest_mid: u64,
    /// Before every [`SUM_TICKS`] ticks, the sum of twice the mids so far.
    mid_sums: Vec<f64>,
}

impl Market {
    pub fn new(rules: &Rules, include: &Include) -> Result<Self, Error> {
        Ok(Self {
            rules: rules.clone(),
            admission: Admission::new(rules, include)?,
            bids: Vec::new(),
            asks: Vec::new(),
            times: Vec::new(),
            sizes: Default::default(),
            bars: Default::default(),
            half_unit: 0.5 / 10_f64.powi(rules.grid_scale() as i32),
            is_positive: true,
            largest_mid: 0,
            mid_sums: Vec::new(),
        })
    }

    /// The memory that it will take with `more` added. A column that grows is copied, so each counts one and a half times.
    pub fn bytes_with(&self, more: &Ticks<'_>) -> usize {
        let has_asks = !self.asks.is_empty() || more.column_lengths().1.is_some();
        let has_times = !self.times.is_empty() || !more.times.is_empty();
        let has_bars = self.has_bars() || more.bars.is_some();
        let columns = 1
            + usize::from(has_asks)
            + usize::from(has_times)
            + 2 * usize::from(self.rules.terms().limit_to_sizes)
            + 3 * usize::from(has_bars);
        (self.len() + more.len()) * (12 * columns + size_of::<f64>() / SUM_TICKS)
    }

    /// Checks the next batch as a solver would, and keeps all but its fills.
    pub fn add(&mut self, ticks: &Ticks<'_>) -> Result<(), Error> {
        let first = self.len();
        if first + ticks.len() > MAX_TICKS {
            return Err(Error::limit(format!("a review is limited to {MAX_TICKS} ticks; review a shorter time")));
        }
        self.admission.admit(ticks)?;
        self.add_bars(ticks)?;
        if ticks.is_empty() {
            return Ok(());
        }
        let valuation = Valuation::new(&self.rules);
        let Self { bids, asks, .. } = self;
        bids.reserve(ticks.len());
        to_grid(ticks, first as u64, &self.rules, Backend::default(), |ticks| {
            ticks.append_to(bids, asks);
            check_prices(ticks, &valuation, Backend::default())
        })?;
        self.times.extend(&*ticks.times);
        if self.rules.terms().limit_to_sizes {
            self.sizes.iter_mut().zip(&ticks.sizes).for_each(|(kept, sizes)| kept.extend(&**sizes));
        }
        Ok(())
    }

    fn add_bars(&mut self, ticks: &Ticks<'_>) -> Result<(), Error> {
        let first = self.len();
        let refuse = |column: usize, at: usize, problem: String| {
            Err(Error::invalid_tick(BAR_COLUMNS[column], (first + at) as u64, problem))
        };
        if first > 0 && !ticks.is_empty() && self.has_bars() != ticks.bars.is_some() {
            return refuse(0, 0, "send opens, highs and lows with every batch, or with none".into());
        }
        let Some(bars) = &ticks.bars else { return Ok(()) };
        let scale = self.rules.grid_scale();
        for (column, (kept, values)) in self.bars.iter_mut().zip(&**bars).enumerate() {
            if values.len() != ticks.len() {
                let [count, length] = [values.len(), ticks.len()];
                let cause = format!("this batch has {count} {} for {length} ticks", BAR_COLUMNS[column]);
                return refuse(column, count.min(length), cause + "; send one for each tick");
            }
            kept.resize(first + values.len(), 0);
            Backend::default()
                .to_grid(values, scale, &mut kept[first..])
                .map_err(|at| bad_double(BAR_COLUMNS[column], (first + at) as u64, values[at], scale))?;
        }
        let [_, highs, lows] = &**bars;
        match (0..ticks.len()).find(|&at| highs[at] < lows[at]) {
            Some(at) => refuse(1, at, format!("{} is below the low, {}; mend the bar", highs[at], lows[at])),
            None => Ok(()),
        }
    }

    /// No more ticks will come.
    pub fn close(&mut self) {
        let mut sums = Vec::with_capacity(self.len().div_ceil(SUM_TICKS));
        let mut sum = 0.0;
        let mut least = i64::MAX;
        let mut most = i64::MIN;
        for start in (0..self.len()).step_by(SUM_TICKS) {
            sums.push(sum);
            let mids = self.twice_mids(start..self.len().min(start + SUM_TICKS));
            sum +=
                mids.inspect(|&mid| [least, most] = [least.min(mid), most.max(mid)]).map(|mid| mid as f64).sum::<f64>();
        }
        self.is_positive = least > 0;
        self.largest_mid = least.unsigned_abs().max(most.unsigned_abs());
        self.mid_sums = sums;
    }

    pub fn len(&self) -> usize {
        self.bids.len()
    }

    pub fn has_bars(&self) -> bool {
        !self.bars[0].is_empty()
    }

    #[inline]
    pub fn quotes(&self) -> GridTicks<'_> {
        let asks = if self.asks.is_empty() { &self.bids } else { &self.asks };
        GridTicks { bids: &self.bids, asks, ..GridTicks::default() }
    }

    /// The prices at which a long position would be closed, or else a short one.
    #[inline]
    pub fn closing_prices(&self, is_long: bool) -> &[i64] {
        if is_long { &self.bids } else { self.quotes().asks }
    }

    /// A mid may lie between two grid units, so it is counted in halves of one.
    #[inline]
    pub fn twice_mid(&self, tick: usize) -> i64 {
        self.bids[tick] + self.quotes().asks[tick]
    }

    #[inline]
    pub fn twice_mids(&self, ticks: Range<usize>) -> impl Iterator<Item = i64> {
        self.bids[ticks.clone()].iter().zip(&self.quotes().asks[ticks]).map(|(bid, ask)| bid + ask)
    }

    /// The sum of the returns of `ticks`. The first tick of all has none.
    #[inline]
    pub fn returns(&self, ticks: Range<usize>) -> f64 {
        let start = ticks.start.max(1);
        if start >= ticks.end {
            return 0.0;
        } else if !self.is_positive {
            return (self.twice_mid(ticks.end - 1) as f64 - self.twice_mid(start - 1) as f64) * self.half_unit;
        }
        let pairs = self.twice_mids(start - 1..ticks.end).zip(self.twice_mids(start..ticks.end));
        pairs.map(|(before, after)| (after - before) as f64 / before as f64).sum()
    }

    /// The sum of the exposures of one unit that is held after each of `ticks`. Nothing follows the last tick of all.
    #[inline]
    pub fn exposure(&self, ticks: Range<usize>) -> f64 {
        let ticks = ticks.start..ticks.end.min(self.len() - 1);
        let sum = |ticks| self.twice_mids(ticks).map(|mid| mid as f64).sum::<f64>();
        let sum_before = |tick: usize| self.mid_sums[tick / SUM_TICKS] + sum(tick - tick % SUM_TICKS..tick);
        match ticks.len() {
            count if !self.is_positive => count as f64,
            ..=SUM_TICKS => sum(ticks) * self.half_unit,
            _ => (sum_before(ticks.end) - sum_before(ticks.start)) * self.half_unit,
        }
    }

    /// A tick's time, or its index if times are not to be used.
    #[inline]
    pub fn place(&self, tick: usize, is_timed: bool) -> i64 {
        if is_timed { self.times[tick] } else { tick as i64 }
    }

    /// For each period that has ticks: its start, and the tick after its last.
    pub fn cuts(&self, schedule: &Schedule) -> impl Iterator<Item = (i64, usize)> {
        let mut boundary = Boundary::default();
        let mut end = 0;
        std::iter::from_fn(move || {
            let start_time = boundary.pass(schedule, *self.times.get(end)?)?;
            end += boundary.count(&self.times[end..]);
            Some((start_time, end))
        })
    }

    /// Some ticks for a solver whose rules state their scale.
    pub fn ticks(&self, range: Range<usize>) -> Ticks<'_> {
        let asks = Some(&self.asks[..]).filter(|asks| !asks.is_empty()).map(|asks| &asks[range.clone()]);
        let [bid_sizes, ask_sizes] = self.sizes.each_ref().map(|sizes| sizes.get(range.clone()).unwrap_or_default());
        let ticks = Ticks::new(Prices::Fixed(Quotes::new(&self.bids[range.clone()], asks)));
        let ticks = ticks.with_times(self.times.get(range).unwrap_or_default()).with_sizes(bid_sizes, ask_sizes);
        Ticks { trust: Trust::Everything, ..ticks }
    }
}
