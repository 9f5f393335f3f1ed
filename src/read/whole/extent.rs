//! Finds the grid that holds a series' prices best.

use std::ops::Range;

use anyhow::bail;

use crate::{
    model::{Decimal, MAX_SCALE, Objective, Rules, Terms, beyond_grid},
    outliers::are_narrow,
    read::{
        batch::Batch,
        cells::number::{Mark, approximately},
    },
};

/// A price under each decimal mark, and its line.
type Extreme = ([Decimal; 2], u64);

#[derive(Default)]
pub struct Extent {
    /// For each count of decimals, the least and the greatest price.
    extremes: Vec<[Extreme; 2]>,
}

impl Extent {
    pub fn observe(&mut self, batch: &Batch, rows: Range<usize>) {
        for column in &batch.prices {
            for row in column.extremes(rows.clone()) {
                let price =
                    [Mark::Point, Mark::Comma].map(|mark| column.get(row, mark).expect("an extreme is not missing"));
                self.add((price, batch.lines[row] as u64));
            }
        }
    }

    pub fn add(&mut self, new: Extreme) {
        let exponents = |(price, _): &Extreme| price.map(|price| price.parts().1);
        let digits = |(price, _): &Extreme| price[0].parts().0;
        match self.extremes.iter_mut().find(|[least, _]| exponents(least) == exponents(&new)) {
            Some([least, _]) if digits(&new) < digits(least) => *least = new,
            Some([_, most]) if digits(&new) > digits(most) => *most = new,
            Some(_) => {}
            None => self.extremes.push([new; 2]),
        }
    }

    fn prices(&self, mark: Mark) -> impl Iterator<Item = (Decimal, u64)> {
        self.extremes.iter().flatten().map(move |(price, line)| (price[mark as usize], *line))
    }

    pub fn is_narrow(&self, mark: Mark) -> bool {
        are_narrow(self.prices(mark).map(|(price, _)| approximately(price)))
    }

    /// `terms` with their own scale, or else the most decimals that were written, or else the finest that fits.
    pub fn rules(&self, terms: &Terms, mark: Mark, other_decimals: u32) -> anyhow::Result<Rules> {
        let not_positive = self.prices(mark).filter(|(price, _)| price.is_negative() || price.is_zero());
        if let Some(line) = not_positive.map(|(_, line)| line).min().filter(|_| terms.objective == Objective::LogReturn)
        {
            bail!("line {line}: log return needs prices above 0");
        }
        let at = |scale: u32| {
            if let Some((price, line)) = self.prices(mark).find(|(price, _)| price.to_grid(scale).is_none()) {
                let remedy = if scale > 0 { "; lower --scale" } else { "" };
                bail!("line {line}: {:e} is {}{remedy}", price.to_double(), beyond_grid(scale));
            }
            Ok(Terms { scale: Some(scale), ..terms.clone() }.check()?)
        };
        if let Some(scale) = terms.scale {
            return at(scale);
        }
        let decimals = |(price, _): (Decimal, u64)| price.written_decimals();
        let coarsest = terms.coarsest_scale();
        let wanted = self.prices(mark).map(decimals).fold(coarsest.max(other_decimals), u32::max).min(MAX_SCALE);
        (coarsest..=wanted).rev().find_map(|scale| at(scale).ok()).map_or_else(|| at(coarsest), Ok)
    }
}
