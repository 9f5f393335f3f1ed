//! A table of fills as executions for a server's books.
//!
//! Reading an export again must add only what is new. So a fill gets the same id every time, and what a later export
//! can change about it, such as its cancellation, comes as a higher version.

use std::collections::HashMap;

use indexmap::IndexSet;
use jiff::{Timestamp, tz::TimeZone};

use super::{
    cells::Cells,
    costs::Charges,
    options::Role,
    read::{Fills, Market, multiplier},
    reconcile::{Book, Reconciler},
    roles::Roles,
    sift::{Leg, Sifted, sift},
    symbols::plain,
};
use crate::{
    model::{BookExecution, Terms, Wording, quantity, wording},
    table::{
        Options, Question, Result, Table,
        layout::encoding_hint,
        quoted, refusal,
        setting::{ACCOUNT, FILLS_TIME_ZONE, FILLS_WHERE, SERIES},
    },
};

/// A fill goes through at most this many versions before it is cancelled: open, closed and busted.
const VERSIONS_A_LIFE: u64 = 3;

/// Where executions may go.
#[derive(Default)]
pub struct Destination {
    /// The user's choice. Otherwise the table's own columns say.
    pub account: Option<String>,
    pub series: Option<String>,
    /// The server's series with their rules, or only the one that was chosen.
    pub known_series: Vec<(String, Terms)>,
    /// The rules of the books that exist, by account and series.
    pub known_books: HashMap<(String, String), Terms>,
}

/// One book's executions, each with its line.
pub struct Booked {
    pub account: String,
    pub series: String,
    pub executions: Vec<(u64, BookExecution)>,
}

#[derive(Default)]
pub struct Booking {
    pub books: Vec<Booked>,
    /// The symbols that have fills but no series, each with the line of its first.
    pub strays: Vec<(u64, String)>,
    pub notes: Vec<Wording>,
}

impl Booking {
    pub fn read(table: Table, options: &Options, destination: &Destination) -> Result<Self> {
        let mut booking = Self::default();
        let name = table.name.clone();
        if !table.sample.rows.is_empty() {
            let hint = encoding_hint(&table.sample);
            booking.add(table, options, destination).map_err(|refusal| refusal.before(hint).in_table(&name))?;
        }
        Ok(booking)
    }

    fn add(&mut self, table: Table, options: &Options, destination: &Destination) -> Result<()> {
        let names = Vec::from_iter(destination.known_series.iter().map(|(name, _)| Some(name.clone())));
        let mut market = Market::new(&names);
        market.is_for_books = true;
        let roles = &Roles::choose(&table.sample, options, &market, &mut self.notes)?;
        for (role, is_missing) in [(Role::Time, roles.times.is_empty()), (Role::Price, roles.prices.is_empty())] {
            if is_missing {
                return Err(refusal!(
                    format!("an execution needs its {}; name it with ", role.name()),
                    role.to("NAME")
                ));
            }
        }
        let cells = &Cells::read(table, roles, options, &mut self.notes)?;
        let (keys, sifted) = self.sort_out(cells, roles, options, destination, &market)?;
        let fixed_rules = Question { keeps_rules: true, ..Question::default() };
        let mut books = Vec::new();
        for ((account, series), legs) in keys.iter().zip(&sifted.groups) {
            let (name, series_terms) = &destination.known_series[*series];
            check_zone(cells, name, series_terms)?;
            let terms = destination.known_books.get(&(account.clone(), name.clone())).unwrap_or(series_terms);
            multiplier(legs, cells, roles, terms, &fixed_rules)?;
            books.push(Book { legs, terms: terms.clone() });
        }
        let mut charges = Charges { columns: roles.fees.clone(), sign: options.fills.costs };
        Reconciler { cells, roles, books: &books }.run(&mut charges, true)?;
        charges.settle_sign(sifted.groups.iter().flatten(), cells, roles)?;
        self.notes.push(roles.describe(&charges.columns).into());
        self.notes.extend(sifted.describe_asides().map(|aside| wording!["left out: ", aside]));
        if cells.clocks[0].are_local {
            self.notes.push("times are taken as UTC".into());
        }
        let namer = Namer { cells, roles, has_ids: has_lasting_ids(cells, roles, &sifted) };
        for (group, ((account, series), book)) in keys.into_iter().zip(&books).enumerate() {
            let mut fills = Fills::default();
            fills.add(book, &charges, cells, roles)?;
            let executions = namer.executions(&fills, &sifted, group)?;
            if !executions.is_empty() {
                self.books.push(Booked { account, series: destination.known_series[series].0.clone(), executions });
            }
        }
        Ok(())
    }

    /// Returns each group's account and the place of its series, and the groups.
    fn sort_out(
        &mut self,
        cells: &Cells,
        roles: &Roles,
        options: &Options,
        destination: &Destination,
        market: &Market<'_>,
    ) -> Result<(IndexSet<(String, usize)>, Sifted)> {
        for (is_known, what, setting) in [
            (destination.account.is_some() || roles.account.is_some(), "account", ACCOUNT),
            (destination.series.is_some() || !roles.symbols.is_empty(), "series", SERIES),
        ] {
            if !is_known {
                return Err(refusal!(format!("no column names the {what}; give it with "), setting));
            }
        }
        let symbols = cells.symbols();
        let find = |symbol: &[u8]| market.directory.find(unquoted(symbol));
        // A series need not be called as its symbol is. Then the table must have only one, which is checked below.
        let takes_any = destination.series.is_some() && symbols.known.iter().all(|symbol| find(symbol).is_none());
        let series_of = symbols.explained(|symbol| if takes_any { Some(0) } else { find(symbol) });
        let account_of = |row| roles.account.map_or(&[][..], |column| unquoted(cells.words(column).text(row)));
        let mut keys = IndexSet::new();
        let groups = Vec::from_iter((0..cells.row_count()).map(|row| {
            let account =
                destination.account.clone().unwrap_or_else(|| String::from_utf8_lossy(account_of(row)).into());
            Some(keys.insert_full((account, series_of(row)?)).0)
        }));
        let mut sifted = sift(cells, roles, &options.fills, &|row| groups[row])?;
        sifted.groups.resize_with(keys.len(), Vec::new);
        let spelled = |row| String::from_utf8_lossy(symbols.text(row));
        let rows = || sifted.groups.iter().flatten().filter(|leg| leg.side.is_some()).map(Leg::row);
        if let Some(first) = rows().next() {
            let is_other_symbol = |&row: &usize| takes_any && plain(&spelled(row)) != plain(&spelled(first));
            if let Some(row) = rows().find(is_other_symbol) {
                let [one, other] = [first, row].map(|row| quoted(symbols.text(row)));
                let cause = format!("the fills have several symbols, such as {one} and {other}; pick one with ");
                return Err(refusal!(at cells.lines.get(row); cause, FILLS_WHERE));
            }
            if let Some(row) = rows().find(|&row| destination.account.is_some() && account_of(row) != account_of(first))
            {
                let remedy = wording!["leave ", ACCOUNT, " out, or put them in one with ", Role::Account.to("none")];
                return Err(refusal!(at cells.lines.get(row); "the fills have several accounts; ", remedy));
            }
        }
        let strays = sifted.strays.iter().filter(|_| destination.series.is_none());
        self.strays.extend(strays.map(|&row| (cells.lines.get(row), spelled(row).into_owned())));
        Ok((keys, sifted))
    }
}

/// Our own CSVs put an apostrophe before text that a spreadsheet would run.
fn unquoted(cell: &[u8]) -> &[u8] {
    if let [b'\'', rest @ ..] = cell
        && rest.first().is_some_and(|first| b"=+-@".contains(first))
    {
        rest
    } else {
        cell
    }
}

fn check_zone(cells: &Cells, series: &str, terms: &Terms) -> Result<()> {
    match terms.session.as_ref().map(|session| &*session.time_zone) {
        Some(zone) if cells.clocks[0].are_local && !["", "UTC"].contains(&zone) => {
            let cause = format!("the times name no zone, and the sessions of series {series:?} are in {zone}; add ");
            Err(refusal!(cause, FILLS_TIME_ZONE.to(zone), " or ", FILLS_TIME_ZONE.to("UTC")))
        }
        _ => Ok(()),
    }
}

/// A column that only counts rows from the newest gives each fill another number in the next export.
fn has_lasting_ids(cells: &Cells, roles: &Roles, sifted: &Sifted) -> bool {
    let is_newest_first = |legs: &Vec<Leg>| legs.first().zip(legs.last()).is_some_and(|(a, b)| a.row() > b.row());
    let counts_back = roles.are_ids_a_count && roles.version.is_none() && sifted.groups.iter().any(is_newest_first);
    cells.has_ids() && !counts_back
}

/// Gives fills their ids, versions and sequence numbers.
struct Namer<'a> {
    cells: &'a Cells,
    roles: &'a Roles,
    has_ids: bool,
}

/// How many fills of one name have been cancelled, and how many have been named so far.
#[derive(Default)]
struct Count {
    cancelled: u64,
    named: u64,
}

impl Namer<'_> {
    fn own_id(&self, row: usize) -> Option<String> {
        self.cells.id_text(row).filter(|_| self.has_ids).map(|id| String::from_utf8_lossy(unquoted(id)).into_owned())
    }

    /// The table's id, or else the fill's time as it is written, its quantity and its price. The flag is set for the first.
    fn name(&self, leg: &Leg) -> (String, bool) {
        let Self { cells, roles, .. } = *self;
        if let Some(id) = self.own_id(leg.row()) {
            return (if leg.is_exit { id + "/exit" } else { id }, true);
        }
        let zone = cells.clocks[usize::from(leg.is_exit)].assumed_zone.clone().unwrap_or(TimeZone::UTC);
        let time = zone.to_datetime(Timestamp::from_nanosecond(leg.place.into()).expect("64 bits are in range"));
        let price = leg.price(cells, roles).unwrap_or_default();
        (format!("{time} {:.40}@{price:.40}", leg.quantity(cells, roles)), false)
    }

    fn whole_number(&self, column: Option<usize>, row: usize) -> Result<Option<u64>> {
        let Some((column, number)) = column.and_then(|at| Some((at, self.cells.number(at, row)?))) else {
            return Ok(None);
        };
        let wrong = || refusal!(at self.cells.lines.get(row); format!("{} is a whole number from 0", self.roles.labels[column]));
        number.to_units(0).and_then(|whole| whole.try_into().ok()).map(Some).ok_or_else(wrong)
    }

    /// `fills` are those of the group's legs.
    fn executions(&self, fills: &Fills, sifted: &Sifted, group: usize) -> Result<Vec<(u64, BookExecution)>> {
        let Self { cells, roles, .. } = *self;
        let mut counts = HashMap::<_, Count>::new();
        let mut busts = Vec::new();
        // Equal fills are numbered, the cancelled ones first, so that one which comes again later is a new execution.
        for leg in sifted.cancelled.iter().filter(|(of, _)| *of == group).map(|(_, leg)| leg) {
            let (name, is_own) = self.name(leg);
            let count = counts.entry((name.clone(), is_own, None)).or_default();
            count.cancelled += 1;
            let (id, lives) =
                if is_own { (name, count.cancelled) } else { (format!("{name} #{}", count.cancelled), 1) };
            busts.push((cells.lines.get(leg.row()), BookExecution::bust(id, lives * VERSIONS_A_LIFE - 1)));
        }
        for &(_, row) in sifted.busts.iter().filter(|(of, _)| *of == group) {
            let line = cells.lines.get(row);
            let id = self.own_id(row).ok_or_else(|| refusal!(at line; "a bust needs the id of its execution"))?;
            busts.push((line, BookExecution::bust(id, self.whole_number(roles.version, row)?.unwrap_or(1))));
        }
        let legs = &sifted.groups[group];
        let mut executions = Vec::with_capacity(legs.len() + busts.len());
        let mut run = 0;
        for (at, leg) in legs.iter().enumerate() {
            // At one time only the order of purchases and sales matters, so a fill that joins its like changes no number.
            run = match at.checked_sub(1).map(|before| &legs[before]) {
                Some(before) if before.place == leg.place => run + u64::from(before.side != leg.side),
                _ => 0,
            };
            let line = cells.lines.get(leg.row());
            let (name, is_own) = self.name(leg);
            let stated_version = self.whole_number(roles.version, leg.row())?.filter(|_| is_own);
            let count = counts.entry((name.clone(), is_own, stated_version)).or_default();
            count.named += 1;
            if is_own && count.named > 1 {
                let cause =
                    format!("the id {name:.60} is also that of another fill; if it is not an execution's, add ");
                return Err(refusal!(at line; cause, Role::Id.to("none")));
            }
            let (id, lives) = if is_own {
                (name, count.cancelled)
            } else {
                (format!("{name} #{}", count.cancelled + count.named), 0)
            };
            // When a round trip closes, its costs move from its entry to its exit.
            let has_closed = roles.are_round_trips() && !leg.is_exit && !cells.clocks[1].is_blank(leg.row());
            let execution = BookExecution {
                id,
                version: stated_version.unwrap_or(lives * VERSIONS_A_LIFE + u64::from(has_closed)),
                time: leg.place,
                sequence: self.whole_number(roles.sequence, leg.row())?.unwrap_or(run),
                quantity: quantity::from_units(fills.quantities[at]),
                price: fills.price(at),
                fee: fills.fee(at),
                is_busted: false,
            };
            execution.check().map_err(|error| refusal!(at line; error))?;
            executions.push((line, execution));
        }
        executions.extend(busts);
        Ok(executions)
    }
}
