//! Turns prices into worths. A worth is what buying costs or what selling fetches at a tick, as a whole number that
//! includes every cost but the flat fee.

use serde::{Deserialize, Serialize};

use super::{
    grid::GridTicks,
    scan::{Backend, Bounds},
};
use crate::model::{Costs, Decimal, MAX_GRID_UNITS, Objective, RATE_DECIMALS, Rules, Side};

/// Logarithms are rounded to this many decimals, after which all sums are exact.
const LOG_DECIMALS: u32 = 12;
const LOG_UNIT: f64 = 10_u64.pow(LOG_DECIMALS) as f64;
/// Worths up to this size leave every machine room for its sums in 64 bits.
const NARROW_WORTH: i64 = 1 << 56;
/// Only a multiplier of many digits beside a fee makes a factor larger than this. Prices must then be smaller.
const MAX_USUAL_FACTOR: i64 = 2_000_000_000;

/// A tick changes nothing when buying costs at least `floor` and selling fetches at most `ceiling`.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub floor: i128,
    pub ceiling: i128,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Measure {
    /// As in [`Costs`].
    Money { dear: i64, cheap: i64 },
    /// The logarithms of the same two factors.
    Log { dear: i64, cheap: i64 },
}

/// Converts between prices and worths.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Valuation {
    measure: Measure,
    /// The flat fee, as a worth.
    pub fee: i128,
    scale: u32,
    /// The money that a worth of 1 stands for: its digits and its exponent.
    unit: (i64, i32),
}

impl Valuation {
    pub fn new(rules: &Rules) -> Self {
        let (scale, rules) = (rules.grid_scale(), rules.terms());
        if rules.objective == Objective::LogReturn {
            let one = 10_u64.pow(RATE_DECIMALS) as f64;
            let rate = rules.fee_rate.to_units(RATE_DECIMALS).expect("checked by Rules") as f64;
            let measure = Measure::Log { dear: log((one + rate) / one), cheap: log((one - rate) / one) };
            return Self { measure, fee: 0, scale, unit: (1, -(LOG_DECIMALS as i32)) };
        }
        let Costs { dear, cheap, fee, unit } = Costs::of(rules).expect("checked by Rules");
        let (digits, exponent) = unit.parts();
        Self { measure: Measure::Money { dear, cheap }, fee, scale, unit: (digits as i64, exponent) }
    }

    /// What buying at `ask` costs. The rate is a cost at negative prices too.
    #[inline]
    pub fn buy(&self, ask: i64) -> i128 {
        match self.measure {
            Measure::Money { dear, cheap } => i128::from(ask) * i128::from(if ask < 0 { cheap } else { dear }),
            Measure::Log { dear, .. } => (log(ask as f64 / self.grid_factor()) + dear).into(),
        }
    }

    /// What selling at `bid` fetches.
    #[inline]
    pub fn sell(&self, bid: i64) -> i128 {
        match self.measure {
            Measure::Money { dear, cheap } => i128::from(bid) * i128::from(if bid < 0 { dear } else { cheap }),
            Measure::Log { cheap, .. } => (log(bid as f64 / self.grid_factor()) + cheap).into(),
        }
    }

    /// What closing one unit of a long or a short position at `price` fetches, after the flat fee.
    #[inline]
    pub fn closing(&self, is_long: bool, price: i64) -> i128 {
        (if is_long { self.sell(price) } else { -self.buy(price) }) - self.fee
    }

    /// Fills `buy` and `sell` with the worths of `ticks`. `fit` converts each to the integer in use.
    pub fn worths<W>(&self, ticks: GridTicks<'_>, buy: &mut [W], sell: &mut [W], fit: impl Fn(i128) -> W) {
        for ((buy, sell), (&ask, &bid)) in buy.iter_mut().zip(sell).zip(ticks.asks.iter().zip(ticks.bids)) {
            let cost = self.buy(ask);
            *buy = fit(cost);
            *sell = fit(match self.measure {
                Measure::Log { dear, cheap } if bid == ask => cost + i128::from(cheap - dear),
                _ => self.sell(bid),
            });
        }
    }

    /// The same in 64 bits. Returns `false` if a price is outside `narrow`, which is [`Self::narrow_prices`].
    #[inline]
    pub fn narrow_worths(
        &self,
        ticks: GridTicks<'_>,
        narrow: Bounds,
        buy: &mut [i64],
        sell: &mut [i64],
        backend: Backend,
    ) -> bool {
        if let Measure::Money { dear, cheap } = self.measure
            && let Ok(dear) = u32::try_from(dear)
        {
            let bits = backend.multiply([ticks.asks, ticks.bids], [dear, cheap as u32], [buy, sell]);
            if bits >= 0 && narrow.contains(bits) {
                return true;
            }
        }
        let fits = ticks.first_outside(narrow, backend).is_none();
        match self.measure {
            _ if !fits => {}
            Measure::Money { .. } => self.worths(ticks, buy, sell, |worth| worth as i64),
            Measure::Log { dear, cheap } => {
                self.logs(ticks.asks, buy, backend);
                if ticks.has_one_price() {
                    sell.copy_from_slice(buy)
                } else {
                    self.logs(ticks.bids, sell, backend)
                }
                buy.iter_mut().for_each(|worth| *worth += dear);
                sell.iter_mut().for_each(|worth| *worth += cheap);
            }
        }
        fits
    }

    /// The same values as [`log`] gives, which is called for only a few.
    fn logs(&self, prices: &[i64], logs: &mut [i64], backend: Backend) {
        let factor = self.grid_factor();
        backend.near_logs(prices, libm::log(prices[0] as f64 / factor) * LOG_UNIT, LOG_UNIT, logs);
        let sure = Bounds { low: Backend::DOUBTFUL + 1, high: i64::MAX };
        let mut at = backend.first_outside([(logs, sure)]);
        while at < logs.len() {
            logs[at] = log(prices[at] as f64 / factor);
            at += if logs.get(at + 1) == Some(&Backend::DOUBTFUL) {
                1
            } else {
                backend.first_outside([(&logs[at..], sure)])
            };
        }
    }

    /// The first tick at which selling fetches more than buying costs, even after the fee.
    #[inline]
    pub fn first_crossed(&self, ticks: GridTicks<'_>, backend: Backend) -> Option<usize> {
        let start = if ticks.has_one_price() { None } else { backend.first_greater(ticks.bids, ticks.asks) }?;
        let is_crossed =
            |(bid, ask)| bid > ask && ask >= self.legal_prices().low && self.sell(bid) - self.fee > self.buy(ask);
        (start..ticks.bids.len()).find(|&at| is_crossed((ticks.bids[at], ticks.asks[at])))
    }

    /// The net worth of a round trade between two prices.
    pub fn gain(&self, side: Side, entry: i64, exit: i64) -> i128 {
        let (bought, sold) = if side == Side::Long { (entry, exit) } else { (exit, entry) };
        self.sell(sold) - self.buy(bought) - self.fee
    }

    /// Whether each price is its own worth.
    pub fn is_identity(&self) -> bool {
        matches!(self.measure, Measure::Money { dear: 1, cheap: 1 })
    }

    /// The prices that the rules accept.
    pub fn legal_prices(&self) -> Bounds {
        match self.measure {
            Measure::Log { .. } => Bounds { low: 1, high: MAX_GRID_UNITS },
            Measure::Money { dear: ..=MAX_USUAL_FACTOR, .. } => Bounds { low: -MAX_GRID_UNITS, high: MAX_GRID_UNITS },
            Measure::Money { dear, .. } => {
                let high = (i128::from(MAX_GRID_UNITS) * i128::from(MAX_USUAL_FACTOR) / i128::from(dear)) as i64;
                Bounds { low: -high, high }
            }
        }
    }

    /// The legal prices for which 64-bit arithmetic is enough.
    pub fn narrow_prices(&self) -> Bounds {
        match self.measure {
            Measure::Money { .. } if self.fee > NARROW_WORTH.into() => Bounds { low: 1, high: 0 },
            Measure::Money { dear, .. } => Bounds { low: -NARROW_WORTH / dear, high: NARROW_WORTH / dear },
            Measure::Log { .. } => self.legal_prices(),
        }
    }

    /// The lowest ask and the highest bid that surely lie within `band`, and are legal.
    #[inline]
    pub fn quiet_prices(&self, Band { floor, ceiling }: Band) -> Bounds {
        let (low, high) = match self.measure {
            Measure::Money { dear: 1, cheap: 1 } => (floor, ceiling),
            Measure::Money { dear, cheap } => (
                -(-floor).div_euclid(if floor < 0 { cheap } else { dear }.into()),
                ceiling.div_euclid(if ceiling < 0 { dear } else { cheap }.into()),
            ),
            Measure::Log { dear, cheap } => {
                // A worth rounds from up to 0.5 away; the other 0.1 covers all floating-point error.
                let price = |worth: f64| libm::exp(worth / LOG_UNIT) * self.grid_factor();
                let low = price((floor - i128::from(dear)) as f64 - 0.4).ceil();
                (low as i128, price((ceiling - i128::from(cheap)) as f64 + 0.4) as i128)
            }
        };
        let legal = self.legal_prices();
        let (least, most) = (i128::from(legal.low), i128::from(legal.high));
        Bounds { low: low.clamp(least, most + 1) as i64, high: high.clamp(least - 1, most) as i64 }
    }

    /// What a worth for one unit makes on `quantity`. `None` is past 37 digits. Trailing zeros are not dropped to make
    /// it fit, so that whatever is less than a total that fits will fit too.
    #[inline]
    pub fn money_on(&self, worth: i128, quantity: Option<Decimal>) -> Option<Decimal> {
        let (digits, exponent) = quantity.map_or((1, 0), Decimal::parts);
        let digits = digits * i128::from(self.unit.0);
        let digits = if digits == 1 { worth } else { worth.checked_mul(digits)? };
        Some(Decimal::from_parts(digits, exponent + self.unit.1)).filter(|money| money.fits_total())
    }

    pub fn price(&self, units: i64) -> Decimal {
        Decimal::new(units.into(), self.scale)
    }

    pub fn scale(&self) -> u32 {
        self.scale
    }

    fn grid_factor(&self) -> f64 {
        10_u64.pow(self.scale) as f64
    }
}

/// `libm` gives the same bits on every platform, which the system's logarithm does not.
fn log(value: f64) -> i64 {
    let scaled = libm::log(value) * LOG_UNIT;
    (scaled + 0.5_f64.copysign(scaled)) as i64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Terms;

    #[test]
    fn every_back_end_gives_the_logarithms_that_libm_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..600 {
            let terms = Terms { objective: Objective::LogReturn, scale: Some(random.u32(..=18)), ..Terms::default() };
            let (valuation, level) = (
                Valuation::new(&terms.check().unwrap()),
                1 + (random.i64(0..MAX_GRID_UNITS / 2) % (1 << random.u32(1..61))),
            );
            let reach = level >> random.u32(..12);
            let prices = Vec::from_iter((0..500).map(|_| level + random.i64(-reach / 2..=reach)));
            let expected = Vec::from_iter(prices.iter().map(|&price| valuation.buy(price) as i64));
            for backend in Backend::supported() {
                let mut logs = vec![0; prices.len()];
                valuation.logs(&prices, &mut logs, backend);
                assert_eq!(logs, expected, "{backend:?} near {level}");
            }
        }
    }
}
