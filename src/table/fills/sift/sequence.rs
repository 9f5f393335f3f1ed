//! Makes one sequence of each symbol's fills: cancelled ones go, exits come in, and all are put in order.

use foldhash::{HashMap, HashSet};

use super::{Aside, Leg, Sifted, Sifter, no_time};
use crate::{
    model::Side,
    table::{
        Result,
        batch::NO_MOMENT,
        refusal,
        setting::{FILLS_SIDE, FILLS_WHERE},
    },
};

impl Sifter<'_> {
    /// Each cancellation goes with the nearest row that has the same side, quantity and price.
    pub(super) fn take_back(&self, cancellations: &[(usize, Leg)], sifted: &mut Sifted) -> Result<()> {
        let mut candidates: HashMap<_, Vec<usize>> =
            cancellations.iter().map(|(group, leg)| (self.terms(*group, leg), Vec::new())).collect();
        for (group, legs) in sifted.groups.iter().enumerate().filter(|_| !cancellations.is_empty()) {
            for leg in legs {
                candidates.entry(self.terms(group, leg)).and_modify(|rows| rows.push(leg.row()));
            }
        }
        let mut gone = HashSet::default();
        for (group, leg) in cancellations {
            let line = self.cells.lines.get(leg.row());
            let rows = candidates.entry(self.terms(*group, leg)).or_default();
            let after = rows.partition_point(|&row| row < leg.row());
            let neighbours = after.saturating_sub(1)..rows.len().min(after + 1);
            let Some(nearest) = neighbours.min_by_key(|&at| rows[at].abs_diff(leg.row())) else {
                let cause = "it cancels a fill, but none has its side, quantity and price; leave it out with ";
                return Err(refusal!(at line; cause, FILLS_WHERE, " or ", FILLS_SIDE));
            };
            let cancelled = rows.remove(nearest);
            gone.insert(cancelled);
            [self.cells.lines.get(cancelled), line]
                .into_iter()
                .for_each(|line| sifted.asides[Aside::TakenBack as usize].add(line));
        }
        for (group, legs) in sifted.groups.iter_mut().enumerate().filter(|_| !gone.is_empty()) {
            sifted.cancelled.extend(legs.extract_if(.., |leg| gone.contains(&leg.row())).map(|leg| (group, leg)));
        }
        Ok(())
    }

    /// Adds the exits of round trips too. Fills at one time keep the table's order, from its oldest end.
    pub(super) fn put_in_order(&self, legs: &mut Vec<Leg>) -> Result<()> {
        let steps = legs.windows(2).map(|pair| i64::from(pair[1].place.cmp(&pair[0].place) as i8));
        if steps.sum::<i64>() < 0 {
            legs.reverse();
        }
        legs.sort_by_key(|leg| leg.place);
        if self.roles.are_round_trips() {
            let mut both = Vec::with_capacity(2 * legs.len());
            for entry in legs.iter() {
                both.push(*entry);
                both.extend(self.exit_of(entry)?);
            }
            both.sort_by_key(|leg| leg.place);
            *legs = both;
        }
        // At one time, an exit and an entry may be listed either way round. Their words show which came first.
        let mut position = 0.0;
        for at in (0..legs.len()).filter(|_| self.roles.side.is_some()) {
            let closes = Some(position != 0.0 && (position > 0.0) != (legs[at].side == Some(Side::Long)));
            let fits_better = |next: &Leg| next.place == legs[at].place && next.closes == closes;
            if legs[at].closes.is_some() && legs[at].closes != closes && legs.get(at + 1).is_some_and(fits_better) {
                legs.swap(at, at + 1);
            }
            position += legs[at].quantity(self.cells, self.roles).to_double();
        }
        Ok(())
    }

    fn exit_of(&self, entry: &Leg) -> Result<Option<Leg>> {
        let Some(side) = entry.side else { return Ok(None) };
        let place = self.cells.clocks[1].moments[entry.row()];
        let exit = Leg { place, side: Some(side.opposite()), is_exit: true, closes: None, ..*entry };
        match (place != NO_MOMENT, exit.price(self.cells, self.roles).is_some()) {
            (true, true) => Ok(Some(exit)),
            // While a trade is open, its exit price may be the latest price.
            (false, _) if self.cells.clocks[1].is_blank(entry.row()) => Ok(None),
            (false, _) => Err(no_time(self.cells.lines.get(entry.row()))),
            (true, false) => {
                Err(refusal!(at self.cells.lines.get(entry.row()); "the exit has a time but no price; mend the row"))
            }
        }
    }
}
