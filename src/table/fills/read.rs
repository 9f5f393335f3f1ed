//! Reads a table of fills, symbol by symbol.

use jiff::tz::TimeZone;

use super::{
    cells::Cells,
    costs::Charges,
    reconcile::{Book, Reconciler},
    roles::Roles,
    sift::{Leg, Sifted, sift},
    symbols::{Directory, plain},
};
use crate::{
    model::{
        Decimal, Field, Objective, Terms, Wording,
        quantity::{self, QUANTITY_DECIMALS, Units},
        wording,
    },
    table::{
        Options, Question, Result, Table,
        batch::Numbers,
        cells::number::Mark,
        layout::encoding_hint,
        quoted, refusal,
        setting::{FILLS_WHERE, MULTIPLIER, SYMBOL},
    },
};

/// What is known of the prices that the fills go with.
pub struct Market<'a> {
    /// What each series is called, if anything.
    names: &'a [Option<String>],
    pub(super) directory: Directory,
    /// How messages name the columns that hold their symbols.
    pub symbol_labels: Vec<String>,
    pub zone: Option<TimeZone>,
    /// The least price and the greatest.
    pub bounds: Option<[f64; 2]>,
    /// Whether these are all the fills, and not one batch of them.
    pub is_whole: bool,
    /// Whether the fills go to a server's books, which need their accounts and their ids.
    pub(super) is_for_books: bool,
}

impl<'a> Market<'a> {
    pub fn new(names: &'a [Option<String>]) -> Self {
        let directory = Directory::new(names.iter().map(Option::as_deref));
        Self {
            names,
            directory,
            symbol_labels: Vec::new(),
            zone: None,
            bounds: None,
            is_whole: false,
            is_for_books: false,
        }
    }
}

/// The fills of one series, in order.
#[derive(Default)]
pub struct Fills {
    /// The place of that series among the market's.
    pub series: usize,
    /// As the table gives it, unless the user has.
    pub multiplier: Option<Decimal>,
    pub are_timed: bool,
    /// As in `Clock`.
    pub(super) are_dates: bool,
    pub(super) are_local: bool,
    /// A moment, or else a tick's index.
    pub(super) places: Vec<i64>,
    pub(super) lines: Vec<u64>,
    pub(super) quantities: Vec<Units>,
    prices: Numbers,
    fees: Numbers,
    /// The most decimals that a price has.
    pub price_decimals: u32,
}

impl Fills {
    #[inline]
    pub(super) fn price(&self, at: usize) -> Option<Decimal> {
        self.prices.get(at, Mark::Point)
    }

    #[inline]
    pub(super) fn fee(&self, at: usize) -> Option<Decimal> {
        self.fees.get(at, Mark::Point)
    }
}

#[derive(Default)]
pub struct FillTable {
    pub name: String,
    pub groups: Vec<Fills>,
    /// The symbols that have fills but no prices.
    pub strays: Vec<String>,
    pub notes: Vec<Wording>,
    /// For each kind of row that was left out, how many there were.
    pub asides: Vec<Wording>,
}

impl FillTable {
    pub fn read(table: Table, options: &Options, question: &Question, market: &Market<'_>) -> Result<Self> {
        let mut read = Self { name: table.name.clone(), ..Self::default() };
        if !table.sample.rows.is_empty() {
            let hint = encoding_hint(&table.sample);
            read.add(table, options, question, market).map_err(|refusal| refusal.before(hint).in_table(&read.name))?;
        }
        Ok(read)
    }

    fn add(&mut self, table: Table, options: &Options, question: &Question, market: &Market<'_>) -> Result<()> {
        let roles = &Roles::choose(&table.sample, options, market, &mut self.notes)?;
        let cells = &Cells::read(table, roles, options, &mut self.notes)?;
        let sifted = self.sort_out(cells, roles, options, market)?;
        self.asides.extend(sifted.describe_asides());
        let mut books = Vec::new();
        for (series, legs) in sifted.groups.iter().enumerate().filter(|(_, legs)| !legs.is_empty()) {
            let mut terms = question.terms_for(market.names[series].as_deref())?.clone();
            let multiplier = multiplier(legs, cells, roles, &terms, question)?;
            terms.multiplier = terms.multiplier.or(multiplier);
            books.push(Book { legs, terms });
            self.groups.push(Fills { series, multiplier, are_timed: roles.tick_index.is_none(), ..Fills::default() });
        }
        let mut charges = Charges { columns: roles.fees.clone(), sign: options.fills.costs };
        Reconciler { cells, roles, books: &books }.run(&mut charges, market.is_whole)?;
        charges.settle_sign(sifted.groups.iter().flatten(), cells, roles)?;
        self.notes.push(roles.describe(&charges.columns).into());
        self.groups.iter_mut().zip(&books).try_for_each(|(fills, book)| fills.add(book, &charges, cells, roles))
    }

    /// Fills of another symbol never land on these prices.
    fn sort_out(&mut self, cells: &Cells, roles: &Roles, options: &Options, market: &Market<'_>) -> Result<Sifted> {
        let symbols = cells.symbols();
        if roles.symbols.is_empty() && market.names.len() > 1 {
            let cause = "the prices have several symbols, so the fills need a column named symbol; or pick one with ";
            return Err(refusal!(cause, SYMBOL));
        }
        let wanted = Directory::new(std::iter::once(options.symbol.as_deref()));
        let directory = if market.directory.is_empty() { &wanted } else { &market.directory };
        let has_names = symbols.known.iter().any(|symbol| !symbol.is_empty());
        let group = |symbol: &[u8]| match () {
            _ if !has_names && market.names.len() == 1 => Some(0),
            _ if directory.is_empty() => (!symbol.is_empty()).then_some(0),
            _ => directory.find(symbol),
        };
        let sifted = sift(cells, roles, &options.fills, &symbols.explained(group))?;
        let spelled = |row: usize| String::from_utf8_lossy(symbols.text(row));
        let mut rows = sifted.groups.iter().flatten().map(Leg::row);
        let Some(first) = rows.next() else {
            let Some(&stray) = sifted.strays.first() else { return Ok(sifted) };
            let name = market.names[0].as_ref().or(options.symbol.as_ref()).map_or("", String::as_str);
            return Err(refusal!(
                format!(
                    "no fill has a symbol of the prices, such as {name:?}, and the first is of {}; ",
                    quoted(symbols.text(stray))
                ),
                wording!["if that is the same, add ", super::Role::Symbol.to("none")]
            ));
        };
        let is_other =
            |&row: &usize| symbols.place(row) != symbols.place(first) && plain(&spelled(row)) != plain(&spelled(first));
        if let Some(other) = rows.filter(|_| directory.is_empty()).find(is_other) {
            let [one, another] = [first, other].map(|row| quoted(symbols.text(row)));
            let cause =
                format!("the fills have several symbols, such as {one} and {another}; say which the prices are with ");
            return Err(refusal!(at cells.lines.get(other); cause, SYMBOL, " or ", FILLS_WHERE));
        }
        // With one symbol asked for, the others are not missed.
        self.strays
            .extend(sifted.strays.iter().filter(|_| options.symbol.is_none()).map(|&row| spelled(row).into_owned()));
        Ok(sifted)
    }
}

/// The table's own, where the user has given none. A series whose rules are fixed must agree with it.
pub(super) fn multiplier(
    legs: &[Leg],
    cells: &Cells,
    roles: &Roles,
    terms: &Terms,
    question: &Question,
) -> Result<Option<Decimal>> {
    let Some(column) = roles.multiplier.filter(|_| terms.multiplier.is_none()) else { return Ok(None) };
    let mut stated = legs
        .iter()
        .filter_map(|leg| Some((leg.row(), cells.number(column, leg.row()).filter(|value| !value.is_zero())?)));
    let Some((row, first)) = stated.next() else { return Ok(None) };
    let remedy = || wording!["; set ", MULTIPLIER];
    match stated.find(|(_, other)| *other != first) {
        Some((row, other)) => {
            Err(refusal!(at cells.lines.get(row); format!("the multiplier was {first}, and is now {other}"), remedy()))
        }
        None if first == 1.into() => Ok(None),
        None if question.keeps_rules => Err(
            refusal!(at cells.lines.get(row); format!("the multiplier is {first}, and the rules have none"), remedy()),
        ),
        None => Ok(Some(first)),
    }
}

impl Fills {
    pub(super) fn add(&mut self, book: &Book<'_>, charges: &Charges, cells: &Cells, roles: &Roles) -> Result<()> {
        self.are_dates = self.are_timed && cells.clocks.iter().all(|clock| clock.are_dates);
        self.are_local = self.are_timed && cells.clocks[0].are_local;
        let mut exact = Decimal::default();
        let mut position = 0;
        for leg in book.legs {
            let line = cells.lines.get(leg.row());
            let mut charge = charges.of(leg, cells, roles)?;
            if leg.side.is_none() && charge.money.is_none_or(Decimal::is_zero) {
                charge.money = cost_in_cash(leg.row(), cells, roles).or(charge.money);
            } else if roles.are_round_trips() && !leg.is_exit && !cells.clocks[1].is_blank(leg.row()) {
                charge.money = charge.money.map(|_| Decimal::default());
                charge.in_kind = Decimal::default();
            }
            // The position is rounded rather than each quantity, so that long fractions still come back to flat.
            let sum = exact.plus(leg.quantity(cells, roles).rounded(18)).and_then(|sum| sum.minus(charge.in_kind));
            exact = sum.ok_or_else(|| refusal!(at line; "the quantity is more than 1e12; use a larger unit"))?;
            let after =
                quantity::to_units(exact.rounded(QUANTITY_DECIMALS)).map_err(|problem| refusal!(at line; problem))?;
            if book.terms.objective == Objective::LogReturn
                && (charge.money.is_some() || (after != 0 && after.abs() != quantity::ONE_UNIT))
            {
                return Err(
                    refusal!(at line; "log return reinvests everything, so its fills have no fees and hold -1, 0 or 1; change ", Field::Rule("objective")),
                );
            }
            let price = leg.price(cells, roles);
            if let Some(price) = price.filter(|price| price.written_decimals() > self.price_decimals) {
                self.price_decimals = self.price_decimals.max(price.decimals());
            }
            self.places.push(leg.place);
            self.lines.push(line);
            self.quantities.push(after - std::mem::replace(&mut position, after));
            self.prices.push_exact(price);
            self.fees.push_exact(charge.money);
        }
        Ok(())
    }
}

/// For a row such as funding, whose cost stands only among the table's own amounts. There, what is paid is negative.
fn cost_in_cash(row: usize, cells: &Cells, roles: &Roles) -> Option<Decimal> {
    let amounts = [roles.net, roles.profit].into_iter().flatten().filter_map(|column| cells.number(column, row));
    // With a quantity, the amount is the value of the position that was charged for.
    amounts.filter(|_| cells.size(roles.quantity, row) == 0.0).find(|amount| !amount.is_zero()).map(Decimal::negated)
}
