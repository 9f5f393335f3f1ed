//! Spots prices that are errors of a known kind. A best profit is made of extremes, so one such row can be all of it.

/// A price is tested for a wrong unit only if it is over this many times off.
const FAR_FACTOR: f64 = 50.0;
/// Prices are judged only where zero lies this many usual moves away from them, or more.
const FAR_MOVES: f64 = 8.0;
/// How far a price may have moved while its unit was wrong.
const UNIT_TOLERANCE: f64 = 1.25;
/// The usual move is an average over about this many ticks.
const REMEMBERED_MOVES: f64 = 16.0;
/// Dividends move an adjusted close by less than this against the close, and the smallest usual split, 6 for 5, by more.
const SPLIT_FACTOR: f64 = 1.15;
/// Two ticks at one time that are further apart than this are hardly of one market.
const SAME_TIME_GAP: f64 = 0.02;

/// Whether the prices are all above 0 and so close together that none can be an outlier.
pub fn are_narrow(prices: impl Iterator<Item = f64>) -> bool {
    let (least, most) = prices.fold((f64::INFINITY, 0.0), |(least, most), price| (price.min(least), price.max(most)));
    most < FAR_FACTOR * least
}

/// Whether a price jumps between two ticks and its adjusted close does not. Each tick has both, above 0.
pub fn is_split(before: (f64, f64), now: (f64, f64)) -> bool {
    let (price, adjusted, size) = (now.0 / before.0, now.1 / before.1, |factor: f64| factor.max(1.0 / factor));
    size(price / adjusted) > SPLIT_FACTOR && size(price) > size(adjusted)
}

/// For two prices at one time.
pub fn are_far_apart(a: f64, b: f64) -> bool {
    (a - b).abs() > SAME_TIME_GAP * a.abs().max(b.abs())
}

/// Whether so many ticks are [far apart](are_far_apart) that the rows are probably several series.
pub fn are_many(count: usize, tick_count: usize) -> bool {
    4 * count > tick_count
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlier {
    /// 0, -1 or -999 where a vendor had no price.
    Placeholder,
    /// A hundred or a thousand times off, as when pence and pounds are mixed.
    WrongUnit,
}

impl Outlier {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Placeholder => "looks like a placeholder for a missing price",
            Self::WrongUnit => "is a hundred or a thousand times off the prices around it",
        }
    }
}

/// Follows one column of prices, oldest first.
#[derive(Clone, Copy, Default)]
pub struct Outliers {
    /// The latest ordinary price, or 0 before the first.
    level: f64,
    usual_move: f64,
    /// Whether prices have reached zero or below in earnest, as power prices and spreads do. Nothing is then an outlier.
    pub is_signed: bool,
}

impl Outliers {
    /// Takes its bearings from the first few prices, so that it can judge the very first too.
    pub fn beginning_with(prices: impl Iterator<Item = f64>) -> Self {
        let median = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(0.0)
        };
        let positive: Vec<f64> = prices.filter(|&price| price > 0.0).take(15).collect();
        let moves: Vec<f64> = positive.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let level = median(positive.clone());
        // Each outlier makes two large moves but only one large distance from the level, so either may be the better guide.
        let distances = positive.iter().map(|price| (price - level).abs()).collect();
        Self { level, usual_move: median(moves).min(median(distances)), is_signed: false }
    }

    #[inline]
    pub fn check(&mut self, price: f64) -> Option<Outlier> {
        let (level, usual_move) = (self.level, self.usual_move);
        if price <= 0.0 {
            let is_round = [0.0, -1.0, -99.0, -999.0, -9999.0, -99999.0].contains(&price);
            self.is_signed |= !is_round || level <= FAR_MOVES * usual_move;
            return Some(Outlier::Placeholder).filter(|_| !self.is_signed);
        }
        let is_calm = FAR_MOVES * usual_move < level && !self.is_signed;
        let fits = |factor: &f64| (1.0 / UNIT_TOLERANCE..UNIT_TOLERANCE).contains(&(price * factor / level));
        let is_far = price > FAR_FACTOR * level || FAR_FACTOR * price < level;
        let factor = (is_calm && is_far).then(|| [100.0, 0.01, 1000.0, 0.001].into_iter().find(fits)).flatten();
        self.level = price * factor.unwrap_or(1.0);
        if level > 0.0 {
            self.usual_move += ((self.level - level).abs() - usual_move) / REMEMBERED_MOVES;
        }
        factor.map(|_| Outlier::WrongUnit)
    }
}
