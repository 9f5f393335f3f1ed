//! Tells the fills from the other rows, and puts each symbol's in order.

use foldhash::{HashMap, HashSet};

use super::{
    cells::Cells,
    options::{FillOptions, Role},
    phrases::{Kind, Meaning},
    roles::{Roles, truth},
};
use crate::{
    model::{Decimal, Side, Wording, wording},
    table::{
        Refusal, Result,
        batch::NO_MOMENT,
        quoted, refusal,
        refusal::Tally,
        setting::{FILLS_SIDE, FILLS_WHERE},
    },
};

/// A fill or a cost, as its row has it.
#[derive(Clone, Copy)]
pub struct Leg {
    /// A moment, or else a tick's index.
    pub place: i64,
    row: u32,
    /// `Long` for a purchase, `Short` for a sale, and `None` for a cost alone.
    pub side: Option<Side>,
    /// Whether it is the second half of a round trip's row.
    pub is_exit: bool,
    /// Whether its words say that it closes a position or opens one.
    closes: Option<bool>,
}

impl Leg {
    pub fn row(&self) -> usize {
        self.row as usize
    }

    /// For an exit, the other half of its row, though not at its own place.
    pub fn entry(&self) -> Self {
        Self { side: self.side.map(Side::opposite), is_exit: false, ..*self }
    }

    /// Negative for a sale.
    #[inline]
    pub fn quantity(&self, cells: &Cells, roles: &Roles) -> Decimal {
        match (self.side, cells.number(roles.quantity, self.row())) {
            (Some(side), Some(written)) if written.is_negative() != (side == Side::Short) => written.negated(),
            (Some(_), Some(written)) => written,
            _ => Decimal::default(),
        }
    }

    #[inline]
    pub fn price(&self, cells: &Cells, roles: &Roles) -> Option<Decimal> {
        cells.number(*roles.prices.get(usize::from(self.is_exit)).filter(|_| self.side.is_some())?, self.row())
    }
}

/// Why a row is left out.
#[derive(Clone, Copy)]
enum Aside {
    Unwanted,
    Total,
    Cash,
    Unfilled,
    Order,
    Repeated,
    TakenBack,
    OtherSymbol,
    OtherCost,
    Empty,
}

const ASIDES: [&str; 10] = [
    "that you left out",
    "of totals",
    "of cash or dividends",
    "of unfilled orders",
    "of orders whose executions are listed too",
    "listed twice",
    "of cancelled fills",
    "of other symbols",
    "of costs that belong to no symbol of the prices",
    "without a quantity",
];

/// What a row turns out to be.
enum Verdict {
    Fill { side: Side, closes: Option<bool>, takes_back: bool },
    Cost,
    Aside(Aside),
}

type ByRow<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

struct Sifter<'a> {
    cells: &'a Cells,
    roles: &'a Roles,
    filters: Vec<ByRow<'a, bool>>,
    side: Option<ByRow<'a, Meaning>>,
    effect: Option<ByRow<'a, Meaning>>,
    status: Option<ByRow<'a, Meaning>>,
    /// Each with whether any of its rows is an execution, which makes its orders redundant.
    kinds: Vec<(ByRow<'a, Meaning>, bool)>,
    are_signed: bool,
    /// The columns in which a row that counts must have numbers or blanks.
    checked: Vec<usize>,
}

pub struct Sifted {
    /// By the number of their group, in order of time.
    pub groups: Vec<Vec<Leg>>,
    /// The first fill of each symbol that belongs to no group, by its row.
    pub strays: Vec<usize>,
    asides: [Tally; ASIDES.len()],
}

/// `group_of` gives the number of the group that a row's symbol belongs to.
pub fn sift(
    cells: &Cells,
    roles: &Roles,
    options: &FillOptions,
    group_of: &dyn Fn(usize) -> Option<usize>,
) -> Result<Sifted> {
    let sifter = Sifter::new(cells, roles, options);
    let mut sifted = Sifted { groups: Vec::new(), strays: Vec::new(), asides: Default::default() };
    let mut stray_symbols = HashSet::default();
    let mut seen = HashSet::default();
    let mut cancellations = Vec::new();
    for row in 0..cells.row_count() {
        let group = group_of(row);
        let verdict = match sifter.judge(row) {
            Ok(Verdict::Aside(aside)) => Verdict::Aside(aside),
            Ok(Verdict::Cost) if group.is_none() => Verdict::Aside(Aside::OtherCost),
            // What is wrong with a fill of another symbol changes nothing here.
            _ if group.is_none() && !cells.symbols().text(row).is_empty() => {
                sifted.strays.extend(stray_symbols.insert(cells.symbols().place(row)).then_some(row));
                Verdict::Aside(Aside::OtherSymbol)
            }
            Ok(_) if group.is_none() => {
                let remedy = wording!["; fill it in, or add ", Role::Symbol.to("none")];
                return Err(refusal!(at cells.lines.get(row); "the fill has no symbol", remedy));
            }
            verdict => verdict?,
        };
        let (side, closes, takes_back) = match verdict {
            Verdict::Fill { side, closes, takes_back } => (Some(side), closes, takes_back),
            Verdict::Cost => (None, None, false),
            Verdict::Aside(aside) => {
                sifted.asides[aside as usize].add(cells.lines.get(row));
                continue;
            }
        };
        let leg = Leg { place: sifter.place(row)?, row: row as u32, side, is_exit: false, closes };
        let group = group.expect("the other rows have been left out");
        if takes_back {
            cancellations.push((group, leg));
        } else if cells.id(row).is_some_and(|id| !seen.insert((id, leg.place, sifter.terms(group, &leg)))) {
            sifted.asides[Aside::Repeated as usize].add(cells.lines.get(row));
        } else {
            sifted.groups.resize_with(sifted.groups.len().max(group + 1), Vec::new);
            sifted.groups[group].push(leg);
        }
    }
    sifter.take_back(&cancellations, &mut sifted)?;
    for legs in &mut sifted.groups {
        sifter.check_is_one_contract(legs)?;
        sifter.put_in_order(legs)?;
    }
    sifter.check_sides_are_not_missed(&sifted).map(|()| sifted)
}

impl Sifted {
    pub fn describe_asides(&self) -> impl Iterator<Item = Wording> {
        self.asides.iter().zip(ASIDES).filter_map(|(tally, what)| tally.describe(what))
    }
}

impl<'a> Sifter<'a> {
    fn new(cells: &'a Cells, roles: &'a Roles, options: &'a FillOptions) -> Self {
        let meanings = |column: usize| -> ByRow<'a, Meaning> {
            Box::new(cells.words(column).explained(|cell| Meaning::of(cell, &[])))
        };
        let side = |cell: &[u8]| match roles.side_if_true.zip(truth(cell)) {
            Some((side, is_so)) => {
                Meaning { verb: Some(if is_so { side } else { side.opposite() }), ..Meaning::default() }
            }
            None => Meaning::of(cell, &options.sides),
        };
        let has_executions = |column: usize| {
            cells.words(column).known.iter().any(|cell| Meaning::of(cell, &[]).kind == Some(Kind::Execution))
        };
        let filters = roles.filters.iter().map(|filter| -> ByRow<'a, bool> {
            Box::new(cells.words(filter.column).explained(|cell| filter.accepts(cell)))
        });
        let mut sifter = Self {
            cells,
            roles,
            filters: filters.collect(),
            side: roles.side.map(|column| -> ByRow<'a, Meaning> { Box::new(cells.words(column).explained(side)) }),
            effect: roles.effect.map(meanings),
            status: roles.status.filter(|_| !roles.is_quantity_filled).map(meanings),
            kinds: roles.kinds.iter().map(|&column| (meanings(column), has_executions(column))).collect(),
            are_signed: false,
            checked: roles.numbers().into_iter().filter(|column| !roles.possible_fees.contains(column)).collect(),
        };
        sifter.are_signed = (0..cells.row_count()).any(|row| cells.size(roles.quantity, row) < 0.0);
        sifter
    }

    fn judge(&self, row: usize) -> Result<Verdict> {
        let Self { cells, roles, .. } = *self;
        if !self.filters.iter().all(|accepts| accepts(row)) {
            return Ok(Verdict::Aside(Aside::Unwanted));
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
            _ if !has_place && !has_price && phrase.side(None).is_none() && self.may_be_a_total(row) => {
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
    fn may_be_a_total(&self, row: usize) -> bool {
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

    fn place(&self, row: usize) -> Result<i64> {
        let line = self.cells.lines.get(row);
        match self.roles.tick_index {
            Some(column) => {
                let index = self.cells.number(column, row).and_then(|index| index.to_units(0)?.try_into().ok());
                index
                    .filter(|&index| index >= 0)
                    .ok_or_else(|| refusal!(at line; "a tick_index is a whole number from 0"))
            }
            None => Some(self.cells.clocks[0].moments[row])
                .filter(|&moment| moment != NO_MOMENT)
                .ok_or_else(|| no_time(line)),
        }
    }

    /// What two rows have in common if they are about the same fill.
    fn terms(&self, group: usize, leg: &Leg) -> (usize, (i128, i32), (i128, i32)) {
        let quantity = leg.quantity(self.cells, self.roles).trimmed();
        (group, quantity.parts(), leg.price(self.cells, self.roles).unwrap_or_default().trimmed().parts())
    }

    /// Each cancellation goes with the nearest row that has the same side, quantity and price.
    fn take_back(&self, cancellations: &[(usize, Leg)], sifted: &mut Sifted) -> Result<()> {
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
        sifted
            .groups
            .iter_mut()
            .filter(|_| !gone.is_empty())
            .for_each(|legs| legs.retain(|leg| !gone.contains(&leg.row())));
        Ok(())
    }

    fn check_is_one_contract(&self, legs: &[Leg]) -> Result<()> {
        for &column in &self.roles.contracts {
            let words = self.cells.words(column);
            let mut fills = legs.iter().filter(|leg| leg.side.is_some()).map(Leg::row);
            let Some(first) = fills.next() else { return Ok(()) };
            if let Some(other) = fills.find(|&row| words.place(row) != words.place(first)) {
                let label = &self.roles.labels[column];
                let cause = format!("column {label} shows another contract than the first fill's; pick one, as in ");
                let remedy = FILLS_WHERE.to(format!("{label}={}", quoted(words.text(first))));
                return Err(refusal!(at self.cells.lines.get(other); cause, remedy));
            }
        }
        Ok(())
    }

    /// Adds the exits of round trips too. Fills at one time keep the table's order, from its oldest end.
    fn put_in_order(&self, legs: &mut Vec<Leg>) -> Result<()> {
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

    /// Purchases alone may be right, but not beside a sign of sides that we could not read.
    fn check_sides_are_not_missed(&self, sifted: &Sifted) -> Result<()> {
        let Some(column) = self.roles.possible_side.filter(|_| !self.are_signed) else { return Ok(()) };
        if sifted.groups.iter().flatten().filter(|leg| leg.side.is_some() && !leg.is_exit).count() < 2 {
            return Ok(());
        }
        let label = &self.roles.labels[column];
        Err(refusal!(
            format!("every fill would be a purchase, but column {label} may hold sides; if so, add "),
            Role::Side.to(label),
            " and ",
            FILLS_SIDE.to("WORD=sell"),
            ", and otherwise ",
            Role::Side.to("none")
        ))
    }
}

fn no_time(line: u64) -> Refusal {
    refusal!(at line; "the fill needs a date in the years 1678 to 2262; mend it, or name another column with ", Role::Time.to("NAME"))
}
