//! Finds the grid that holds a series' prices best.

use crate::{
    model::{DEFAULT_SCALE, Decimal, MAX_SCALE, Objective, SMALL_PRICE, Terms},
    table::{
        Scaling, bars,
        batch::Batch,
        cells::number::{Mark, approximately},
        grid::Grid,
    },
};

#[derive(Default)]
pub struct Extent {
    /// The least price and the greatest.
    bounds: Option<[Decimal; 2]>,
    written_decimals: u32,
    /// The size of the first price that is not 0.
    first_size: Option<f64>,
}

impl Extent {
    pub fn observe(&mut self, ticks: &Batch, mark: Mark) {
        for price in ticks.prices.iter().flat_map(|column| column.extremes(mark)) {
            let [least, most] = self.bounds.get_or_insert([price; 2]);
            *least = least.least(price);
            *most = most.greatest(price);
            self.written_decimals = self.written_decimals.max(price.written_decimals());
        }
        let bars =
            bars::EXTRAS.into_iter().filter_map(|extra| ticks.extra(extra)).flat_map(|column| column.extremes(mark));
        self.written_decimals = bars.map(Decimal::written_decimals).fold(self.written_decimals, u32::max);
        let mut sizes = (0..ticks.len()).map(|row| ticks.prices[0].approximation(row, mark).abs());
        self.first_size = self.first_size.or_else(|| sizes.find(|&size| size > 0.0));
    }

    pub fn bounds(&self) -> impl Iterator<Item = f64> {
        self.bounds.into_iter().flatten().map(approximately)
    }

    /// Whether `grid` has nothing against the least price or the greatest.
    pub fn fits(&self, grid: &Grid) -> bool {
        self.bounds.iter().flatten().all(|&price| grid.problem(price).is_none())
    }

    /// The scale that suits these prices and those of the fills, or else the finest that fits.
    pub fn scale(&self, terms: &Terms, scaling: Scaling, fill_decimals: u32) -> u32 {
        let wanted = match (terms.scale, scaling) {
            (Some(scale), _) | (None, Scaling::Fixed(scale)) => return scale,
            // A backtester's prices end in the noise of doubles, which must not take the digits that the totals need.
            (None, Scaling::AsWritten) => {
                self.written_decimals.max(fill_decimals.min(DEFAULT_SCALE.max(self.written_decimals + 6)))
            }
            (None, Scaling::Usual) => DEFAULT_SCALE + self.leading_zeros(terms.objective),
        };
        let coarsest = terms.coarsest_scale();
        let fits = |&scale: &u32| self.bounds.iter().flatten().all(|price| price.to_grid(scale).is_some());
        (coarsest..=wanted.clamp(coarsest, MAX_SCALE)).rev().find(fits).unwrap_or(coarsest)
    }

    /// The zeros after the point of the small price that the default scale would cost most digits, if there is one.
    fn leading_zeros(&self, objective: Objective) -> u32 {
        let least = self.bounds.map(|[least, _]| approximately(least)).filter(|_| objective == Objective::LogReturn);
        let small = least.or(self.first_size).filter(|&size| size > 0.0 && size < SMALL_PRICE);
        small.map_or(0, |size| (-size.log10()).min(MAX_SCALE.into()) as u32)
    }
}
