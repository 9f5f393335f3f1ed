//! Says what one row of a table of fills is: a fill, a cost, or something to leave out.

use super::{Aside, Sifter, Verdict};
use crate::{
    model::{Decimal, Side},
    table::{
        Result,
        batch::NO_MOMENT,
        fills::{
            options::Role,
            phrases::{Kind, Meaning},
            roles::truth,
        },
        quoted, refusal,
        setting::{FILLS_SIDE, FILLS_WHERE},
    },
};

impl Sifter<'_> {
    pub(super) fn judge(&self, row: usize) -> Result<Verdict> {
        let Self { cells, roles, .. } = *self;
        if !self.filters.iter().all(|accepts| accepts(row)) {
            return Ok(Verdict::Aside(Aside::Unwanted));
        } else if roles.busted.is_some_and(|column| truth(cells.words(column).text(row)) == Some(true)) {
            return Ok(Verdict::Bust);
        }
        let phrase = self.side.as_ref().map(|side| side(row)).unwrap_or_default();
        let mut takes_back = phrase.takes_back;
        // In the column of sides a verb decides, since the rest may be a company's name.
        let mut kind = phrase.kind.filter(|_| phrase.side(None).is_none());
        for (meanings, has_executions) in &self.kinds {
            let meaning = meanings(row);
            takes_back |= meaning.takes_back;
            let is_telling = |kind: &Kind| match kind {
                Kind::Order => *has_executions,
                Kind::Sum | Kind::Cost | Kind::Cash | Kind::Unfilled => meaning.verb.is_none(),
                _ => false,
            };
            kind = meaning.kind.filter(is_telling).or(kind);
        }
        let has_place = roles.tick_index.is_some() || cells.clocks[0].moments[row] != NO_MOMENT;
        let has_price = roles.prices.first().is_some_and(|&column| cells.number(column, row).is_some());
        match kind {
            Some(Kind::Skipped) => return Ok(Verdict::Aside(Aside::Unwanted)),
            Some(Kind::Sum) => return Ok(Verdict::Aside(Aside::Total)),
            Some(Kind::Cash) => return Ok(Verdict::Aside(Aside::Cash)),
            Some(Kind::Unfilled) => return Ok(Verdict::Aside(Aside::Unfilled)),
            Some(Kind::Order) if phrase.kind != kind => return Ok(Verdict::Aside(Aside::Order)),
            _ if self.is_unfilled(row)? => return Ok(Verdict::Aside(Aside::Unfilled)),
            _ if !has_place && phrase.side(None).is_none() && self.may_be_a_total(row, has_price) => {
                return Ok(Verdict::Aside(Aside::Total));
            }
            // A frame that was read from joined files still has their later headings as rows.
            _ if cells.is_heading(roles.quantity, row, &roles.labels) => return Ok(Verdict::Aside(Aside::Empty)),
            _ => cells.fault(&self.checked, row).map_or(Ok(()), Err)?,
        }
        let quantity = cells.number(roles.quantity, row);
        let has_fee = || roles.fees.iter().any(|&column| cells.size(column, row) != 0.0);
        let line = cells.lines.get(row);
        match quantity {
            _ if kind == Some(Kind::Cost) => Ok(Verdict::Cost),
            _ if cells.short_rows.binary_search(&row).is_ok()
                && (quantity.is_some() || phrase.side(None).is_some()) =>
            {
                Err(refusal!(at line; "the row has too few fields, so it may be torn or shifted; mend it"))
            }
            Some(quantity) if !quantity.is_zero() => self.fill(row, quantity, phrase, takes_back),
            None if has_price && phrase.side(None).is_some() && !roles.is_quantity_filled => Err(
                refusal!(at line; "the fill has no quantity; mend it, or name another column with ", Role::Quantity.to("NAME")),
            ),
            // By its index, a fill of nothing says where the score begins.
            _ if (has_place && has_fee()) || (roles.tick_index.is_some() && quantity.is_some()) => Ok(Verdict::Cost),
            _ if roles.is_quantity_filled && phrase.side(None).is_some() => Ok(Verdict::Aside(Aside::Unfilled)),
            _ => Ok(Verdict::Aside(Aside::Empty)),
        }
    }

    /// Where there are neither sides nor prices, nothing tells a total from a fill whose time is missing.
    fn may_be_a_total(&self, row: usize, has_price: bool) -> bool {
        if has_price {
            // A spreadsheet's total adds up the prices too, and has its label in place of a time.
            return self.roles.side.is_some() && !self.cells.clocks[0].is_blank(row);
        }
        self.roles.side.is_some()
            || !self.roles.prices.is_empty()
            || self.cells.number(self.roles.quantity, row).is_none()
    }

    /// By the status of its order. A status that leaves open how much was traded is refused.
    fn is_unfilled(&self, row: usize) -> Result<bool> {
        let Some((meanings, column)) = self.status.as_ref().zip(self.roles.status) else { return Ok(false) };
        let statuses = self.cells.words(column);
        let status = meanings(row);
        match status.kind {
            Some(Kind::Unfilled) => Ok(true),
            Some(Kind::Filled | Kind::Execution) => Ok(false),
            // An open order has not traded, but an open round trip has.
            None if status.closes == Some(false) => Ok(!self.roles.are_round_trips()),
            None if statuses.known.len() == 1 || statuses.text(row).is_empty() => Ok(false),
            _ => Err(refusal!(
                at self.cells.lines.get(row);
                format!("{} does not say how much was traded; name the column that does with ", quoted(statuses.text(row))),
                Role::Quantity.to("NAME"),
                ", or list the rows that count with ",
                FILLS_WHERE.to(format!("{}=VALUE", self.roles.labels[column]))
            )),
        }
    }

    fn fill(&self, row: usize, quantity: Decimal, phrase: Meaning, takes_back: bool) -> Result<Verdict> {
        let closes = phrase.closes.or_else(|| self.effect.as_ref()?(row).closes);
        let by_sign = if quantity.is_negative() { Side::Short } else { Side::Long };
        let Some(column) = self.roles.side else {
            let side = if takes_back { by_sign.opposite() } else { by_sign };
            return Ok(Verdict::Fill { side, closes: None, takes_back });
        };
        let line = self.cells.lines.get(row);
        let word = || quoted(self.cells.words(column).text(row));
        let Some(side) = phrase.side(closes) else {
            let label = &self.roles.labels[column];
            let cause = format!("{} in column {label} is neither buy nor sell; say what it means, as in ", word());
            let remedy = FILLS_SIDE.to(format!("{}=buy", word()));
            return Err(refusal!(at line; cause, remedy, ", or sell or skip"));
        };
        // "Short" beside a positive quantity may be the position that a purchase closes.
        let is_contradicted =
            side != by_sign && (side == Side::Long || (self.are_signed && phrase.verb.is_none() && closes.is_none()));
        if is_contradicted && !takes_back {
            let cause = format!("{} contradicts the sign of the quantity, {quantity}; to go by the sign, add ", word());
            return Err(refusal!(at line; cause, Role::Side.to("none")));
        }
        Ok(Verdict::Fill { side, closes, takes_back })
    }
}
