//! Tells the fills from the other rows, and puts each symbol's in order.

mod sequence;
mod verdict;

use foldhash::HashSet;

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
    Fill {
        side: Side,
        closes: Option<bool>,
        takes_back: bool,
    },
    Cost,
    /// It takes back the execution that has its id.
    Bust,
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

#[derive(Default)]
pub struct Sifted {
    /// By the number of their group, in order of time.
    pub groups: Vec<Vec<Leg>>,
    /// The first fill of each symbol that belongs to no group, by its row.
    pub strays: Vec<usize>,
    /// The fills that another row has cancelled, and the rows of busts, each with its group.
    pub cancelled: Vec<(usize, Leg)>,
    pub busts: Vec<(usize, usize)>,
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
    let mut sifted = Sifted::default();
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
            Verdict::Bust => {
                sifted.busts.extend(group.map(|group| (group, row)));
                continue;
            }
            Verdict::Aside(aside) => {
                sifted.asides[aside as usize].add(cells.lines.get(row));
                continue;
            }
        };
        let leg = Leg { place: sifter.place(row)?, row: row as u32, side, is_exit: false, closes };
        let group = group.expect("the other rows have been left out");
        let version = roles.version.map(|column| cells.size(column, row) as u64);
        if takes_back {
            cancellations.push((group, leg));
        } else if cells.id(row).is_some_and(|id| !seen.insert((id, version, leg.place, sifter.terms(group, &leg)))) {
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
