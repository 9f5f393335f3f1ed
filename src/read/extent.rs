//! Finds the grid that holds a series' prices best.

use anyhow::bail;

use super::number::{Mark, Number};
use crate::model::{MAX_SCALE, Objective, Rules, Terms, beyond_grid};

#[derive(Default)]
pub struct Extent {
    /// For each way of spelling, the largest price and its line.
    largest: Vec<(Number, u64)>,
    first_not_positive: Option<u64>,
}

impl Extent {
    #[inline(always)]
    pub fn observe(&mut self, number: &Number, line: u64) {
        let spelling = |number: &Number| (number.value.parts().1, number.evidence);
        let size = |number: &Number| number.value.parts().0.unsigned_abs();
        match self.largest.iter_mut().find(|(other, _)| spelling(other) == spelling(number)) {
            Some(slot) if size(&slot.0) < size(number) => *slot = (*number, line),
            Some(_) => {}
            None => self.largest.push((*number, line)),
        }
        if number.value.parts().0 <= 0 {
            self.first_not_positive.get_or_insert(line);
        }
    }

    /// `terms` with their own scale, or else the coarsest that loses nothing, or else the finest that fits.
    pub fn rules(&self, terms: &Terms, mark: Mark) -> anyhow::Result<Rules> {
        if let Some(line) = self.first_not_positive.filter(|_| terms.objective == Objective::LogReturn) {
            bail!("line {line}: log return needs prices above 0");
        }
        let at = |scale: u32| {
            if let Some((number, line)) =
                self.largest.iter().find(|(number, _)| number.under(mark).to_grid(scale).is_none())
            {
                let (price, remedy) = (number.under(mark).to_double(), if scale > 0 { "; lower --scale" } else { "" });
                bail!("line {line}: {price:e} is {}{remedy}", beyond_grid(scale));
            }
            Ok(Terms { scale: Some(scale), ..terms.clone() }.check()?)
        };
        if let Some(scale) = terms.scale {
            return at(scale);
        }
        let decimals = |(number, _): &(Number, u64)| number.under(mark).parts().1.min(0).unsigned_abs();
        let coarsest = terms.coarsest_scale();
        let wanted = self.largest.iter().map(decimals).fold(coarsest, u32::max).min(MAX_SCALE);
        (coarsest..=wanted).rev().find_map(|scale| at(scale).ok()).map_or_else(|| at(coarsest), Ok)
    }
}
