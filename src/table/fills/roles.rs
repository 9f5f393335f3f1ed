//! Gives the columns of a table of fills their roles.

use std::cmp::Reverse;

use super::{
    cells::split_unit,
    clocks,
    headings::{self as heading, is_mentioned},
    options::{FillOptions, Role},
    phrases::Meaning,
    read::Market,
    symbols,
};
use crate::{
    model::{Side, Wording, wording},
    table::{
        Options, Result,
        cells::{kind::Kind, number},
        input::{Sample, Texts},
        layout::{Column, RowFilter, TimeColumns, least_fields, list, prefer, resolve},
        names, refusal,
        setting::{FILLS_COLUMN, FILLS_WHERE},
        style::Style,
    },
};

/// Only so many columns without the name of a cost are tried as costs, since every set of them is.
const MAX_POSSIBLE_FEES: usize = 10;

#[derive(Default)]
pub struct Roles {
    pub quantity: usize,
    /// Whether that is what was traded, whatever became of its order.
    pub is_quantity_filled: bool,
    pub side: Option<usize>,
    /// Set where the column of sides is true or false, to what true means.
    pub side_if_true: Option<Side>,
    /// It says whether each row opens or closes a position.
    pub effect: Option<usize>,
    /// Where each row is a round trip, these have the exit's too.
    pub prices: Vec<usize>,
    pub times: Vec<TimeColumns>,
    pub tick_index: Option<usize>,
    pub symbols: Vec<usize>,
    pub fees: Vec<usize>,
    pub are_fees_given: bool,
    /// Columns of small numbers, which are costs if the table's own amounts say so.
    pub possible_fees: Vec<usize>,
    pub fee_currency: Option<usize>,
    pub currency: Option<usize>,
    pub net: Option<usize>,
    /// Whether its name says that it is after costs.
    pub is_net_after_costs: bool,
    pub profit: Option<usize>,
    pub multiplier: Option<usize>,
    pub id: Option<usize>,
    /// The next five are only for a server's books.
    pub keeps_ids: bool,
    pub account: Option<usize>,
    pub version: Option<usize>,
    pub sequence: Option<usize>,
    pub busted: Option<usize>,
    /// Whether the ids are only in a column named id, and count the rows.
    pub are_ids_a_count: bool,
    /// Whether 0 is an id like any other. Brokers write it where they have none.
    pub is_zero_an_id: bool,
    pub kinds: Vec<usize>,
    pub status: Option<usize>,
    pub contracts: Vec<usize>,
    /// An unused column of a few words, which may be sides that we cannot read.
    pub possible_side: Option<usize>,
    pub filters: Vec<RowFilter>,
    pub labels: Vec<String>,
    pub least_fields: usize,
    pub style: Style,
}

/// Hands out each column once. What the user has asked for comes first.
pub struct Picker<'a> {
    pub columns: &'a [Column<'a>],
    pub rows: &'a [&'a Texts],
    asked: Vec<(Role, Option<usize>)>,
    is_taken: Vec<bool>,
}

impl<'a> Picker<'a> {
    fn new(columns: &'a [Column<'a>], rows: &'a [&'a Texts], options: &FillOptions) -> Result<Self> {
        let mut picker = Self { columns, rows, asked: Vec::new(), is_taken: vec![false; columns.len()] };
        for (role, name) in &options.columns {
            if *role != Role::Fee && picker.is_asked(*role) {
                return Err(refusal!(role.to(name), " is the second for that role; give one"));
            }
            let column = (name != "none").then(|| resolve(columns, FILLS_COLUMN, name)).transpose()?;
            column.into_iter().for_each(|column| picker.is_taken[column] = true);
            picker.asked.push((*role, column));
        }
        Ok(picker)
    }

    pub fn is_asked(&self, role: Role) -> bool {
        self.asked.iter().any(|(asked, _)| *asked == role)
    }

    pub fn free(&self) -> impl Iterator<Item = &'a Column<'a>> {
        self.columns.iter().filter(|column| !self.is_taken[column.index])
    }

    pub fn take(&mut self, column: Option<&Column<'_>>) -> Option<usize> {
        column.map(|column| column.index).inspect(|&index| self.is_taken[index] = true)
    }

    /// The user's column for `role`, or else `guess`.
    pub fn pick(&mut self, role: Role, guess: Option<&Column<'_>>) -> Option<usize> {
        match self.asked.iter().find(|(asked, _)| *asked == role) {
            Some((_, column)) => *column,
            None => self.take(guess),
        }
    }

    /// The free column that passes `test` and has the earliest name in `list`.
    pub fn named(&self, list: &str, test: impl Fn(&Column<'_>) -> bool) -> Option<&'a Column<'a>> {
        let candidates = Vec::from_iter(self.free().filter(|column| column.is_named(list) && test(column)));
        list.split_whitespace().find_map(|name| candidates.iter().copied().find(|column| column.is_named(name)))
    }
}

fn holds_numbers(column: &Column<'_>) -> bool {
    let is_number = |cell: &&&[u8]| number::parse(split_unit(cell).0).is_some();
    2 * column.values.iter().filter(is_number).count() > column.values.len()
}

fn holds_words(column: &Column<'_>) -> bool {
    column.kind == Kind::Text
}

fn value(column: &Column<'_>, row: &Texts) -> Option<f64> {
    number::parse(split_unit(row.cell(column.index)).0).map(|number| number::approximately(number.value))
}

impl Roles {
    pub fn choose(sample: &Sample, options: &Options, market: &Market<'_>, notes: &mut Vec<Wording>) -> Result<Self> {
        let mut roles = Self::default();
        let mut rows = Vec::from_iter(&sample.rows);
        roles.filters = RowFilter::all(&options.fills.filters, &Column::all(sample, &[]), FILLS_WHERE)?;
        roles.least_fields = least_fields(&rows);
        prefer(&mut rows, |row| RowFilter::all_accept(&roles.filters, row));
        let columns = Column::all(sample, &rows);
        roles.choose_quantity(&mut Picker::new(&columns, &rows, &options.fills)?)?;
        // The other columns are judged on the rows that may be fills, and not on cash or totals.
        prefer(&mut rows, |row| value(&columns[roles.quantity], row).is_some_and(|quantity| quantity != 0.0));
        let columns = Column::all(sample, &rows);
        let picker = &mut Picker::new(&columns, &rows, &options.fills)?;
        picker.take(Some(&columns[roles.quantity]));
        roles.labels = columns.iter().map(Column::label).collect();
        if market.is_for_books {
            roles.choose_for_books(picker);
        }
        roles.choose_prices(picker)?;
        roles.tick_index = picker.pick(Role::TickIndex, picker.named(heading::TICK_INDEX, holds_numbers));
        if roles.tick_index.is_none() {
            roles.times = clocks::choose(picker, &roles.prices, options, market)?;
        }
        roles.prices.truncate(roles.times.len().max(1));
        roles.symbols = symbols::choose(picker, market);
        roles.choose_side(picker, &options.fills);
        roles.choose_witnesses(picker);
        roles.choose_fees(picker);
        roles.check_price_is_not_missed(picker, market)?;
        let time_columns = Vec::from_iter(roles.times.iter().flat_map(|time| time.columns.clone()));
        roles.style = Style::new(options.decimal, sample, &columns, &[roles.quantity], &time_columns);
        notes.extend(sample.notes.iter().map(|note| wording!["in the fills, ", note.clone()]));
        Ok(roles)
    }

    fn choose_quantity(&mut self, picker: &mut Picker<'_>) -> Result<()> {
        let is_loosely_named = |column: &&Column<'_>| {
            is_mentioned(column, "quantity qty shares") && !is_mentioned(column, "leaves remaining cum cumulative")
        };
        let loose = Vec::from_iter(picker.free().filter(is_loosely_named).filter(|column| holds_numbers(column)));
        let usual = picker.named(heading::QUANTITY, holds_numbers);
        // Beside any other quantity, an amount is money.
        let usual = match &loose[..] {
            [only] if usual.is_none_or(|usual| usual.is_named("amount")) => Some(*only),
            _ => usual,
        };
        let cumulative = picker.named(heading::CUMULATIVE_QUANTITY, holds_numbers);
        // In a list of orders the running total falls short of the quantity. In a list of executions it never does.
        let falls_short = |cumulative: &&Column<'_>| {
            let size = |column, row| value(column, row).map(f64::abs);
            usual.is_none_or(|usual| picker.rows.iter().any(|row| size(cumulative, row) < size(usual, row)))
        };
        let filled = picker.named(heading::FILLED_QUANTITY, holds_numbers).or(cumulative.filter(falls_short));
        self.quantity = picker.pick(Role::Quantity, filled.or(usual)).ok_or_else(|| {
            let cause = format!("no column is named quantity; name one of {} with ", list(picker.columns));
            refusal!(cause, Role::Quantity.to("NAME"))
        })?;
        let chosen = &picker.columns[self.quantity];
        self.is_quantity_filled = chosen.is_named(heading::FILLED_QUANTITY)
            || chosen.is_named(heading::CUMULATIVE_QUANTITY)
            || (cumulative.is_some() && !picker.is_asked(Role::Quantity));
        Ok(())
    }

    /// These have the names of an `Execution`'s fields, as in our own export.
    fn choose_for_books(&mut self, picker: &mut Picker<'_>) {
        self.keeps_ids = true;
        self.account = picker.pick(Role::Account, picker.named(heading::ACCOUNT, |column| !column.values.is_empty()));
        self.version = picker.pick(Role::Version, picker.named("version", |column| column.is_whole()));
        self.sequence = picker.take(picker.named("sequence seq", |column| column.is_whole()));
        self.busted = picker.take(picker.named("busted", |_| true));
    }

    /// Whether a second price is an exit's is settled with the times.
    fn choose_prices(&mut self, picker: &mut Picker<'_>) -> Result<()> {
        let lists = [heading::ENTRY_PRICE, heading::FILL_PRICE, names::PRICE, heading::OTHER_PRICE];
        let is_a_price = |column: &&Column<'_>| {
            is_mentioned(column, names::PRICE) && !is_mentioned(column, heading::NOT_THE_FILLS) && holds_numbers(column)
        };
        let mut guess = lists.iter().find_map(|list| picker.named(list, holds_numbers));
        if guess.is_none() && !picker.is_asked(Role::Price) {
            let loose =
                Vec::from_iter(picker.free().filter(is_a_price).filter(|column| !column.is_named(heading::EXIT_PRICE)));
            if loose.len() > 1 {
                let cause = format!("several columns could be the price: {}; name one with ", list(loose));
                return Err(refusal!(cause, Role::Price.to("NAME")));
            }
            guess = loose.first().copied();
        }
        let Some(price) = picker.pick(Role::Price, guess) else { return Ok(()) };
        // Some tables of round trips repeat their headings for the exit, and pandas then numbers the second.
        let name = picker.columns[price].full_name();
        let is_repeated = |column: &&Column<'_>| {
            !name.is_empty() && [name.clone(), format!("{name}.1")].contains(&column.full_name())
        };
        let may_be_open = |column: &Column<'_>| column.values.is_empty() || holds_numbers(column);
        let exit = picker.named(heading::EXIT_PRICE, may_be_open).or_else(|| picker.free().find(is_repeated));
        self.prices = [Some(price), picker.pick(Role::ExitPrice, exit)].into_iter().flatten().collect();
        Ok(())
    }

    fn choose_side(&mut self, picker: &mut Picker<'_>, options: &FillOptions) {
        let quantity = &picker.columns[self.quantity];
        let are_signed = picker.rows.iter().any(|row| value(quantity, row).is_some_and(|quantity| quantity < 0.0));
        let meanings =
            |column: &Column<'_>| Vec::from_iter(column.values.iter().map(|cell| Meaning::of(cell, &options.sides)));
        let rank = |column: &Column<'_>| {
            let meanings = meanings(column);
            let known = meanings.iter().filter(|meaning| meaning.side(None).is_some()).count();
            let is_side = match () {
                _ if column.is_named(heading::SIDE) => !meanings.is_empty() && (known > 0 || !are_signed),
                _ if column.is_named(heading::KIND) => holds_words(column) && known > 0,
                // Signed quantities need no side, and a column such as "strategy" may say "short" by chance.
                _ => holds_words(column) && !are_signed && known == meanings.len(),
            };
            let has_verbs = meanings.iter().any(|meaning| meaning.verb.is_some());
            is_side.then(|| (column.is_named(heading::SIDE), 10 * known / meanings.len(), has_verbs, column.varies()))
        };
        let best = picker.free().filter_map(|column| Some((rank(column)?, Reverse(column.index)))).max();
        let is_truth = |column: &Column<'_>| column.values.iter().all(|cell| truth(cell).is_some());
        let guess = best.map(|(_, Reverse(index))| &picker.columns[index]);
        self.side = picker.pick(Role::Side, guess.or_else(|| picker.named("isshort islong isbuy isbuyer", is_truth)));
        self.side_if_true = self.side.map(|at| &picker.columns[at]).and_then(|column| {
            let side = if column.is_named("isshort") { Side::Short } else { Side::Long };
            column.is_named("isshort islong isbuy isbuyer").then_some(side)
        });
        let is_effect = |column: &&Column<'_>| {
            holds_words(column)
                && !column.is_named(heading::STATUS)
                && meanings(column).iter().all(|meaning| meaning.closes.is_some() && meaning.side(None).is_none())
        };
        let effect = picker.free().find(is_effect).filter(|_| self.side.is_some() && self.prices.len() < 2);
        self.effect = picker.take(effect);
    }

    /// The columns that say which rows count, and those that the result is checked against.
    fn choose_witnesses(&mut self, picker: &mut Picker<'_>) {
        self.multiplier = picker.take(picker.named(heading::MULTIPLIER, holds_numbers));
        self.profit = picker.pick(Role::Profit, picker.named(heading::PROFIT, holds_numbers));
        let cash = [heading::NET, heading::CASH].iter().find_map(|list| picker.named(list, holds_numbers));
        self.net = picker.pick(Role::Net, cash.filter(|_| self.prices.len() == 1));
        self.is_net_after_costs = self.net.is_some_and(|at| picker.columns[at].is_named(heading::NET));
        let id = picker.free().find(|column| column.has_name(names::is_message_id) || column.is_named("txid deal"));
        // Executions that share a time may share a sequence number too.
        let is_plain_id_better = id.map_or(self.keeps_ids, |id| id.is_named("sequence"));
        let plain_id = picker.named("id", |_| is_plain_id_better && !picker.is_asked(Role::Id));
        self.are_ids_a_count = plain_id.is_some_and(Column::is_counter);
        self.is_zero_an_id = plain_id.is_some();
        self.id = picker.pick(Role::Id, plain_id.or(id));
        // The user has chosen among the values of a column that is filtered.
        let is_unfiltered = |column: &Column<'_>| self.filters.iter().all(|filter| filter.column != column.index);
        self.status = picker.take(picker.named(heading::STATUS, |column| holds_words(column) && is_unfiltered(column)));
        let named = |list| {
            let is_such = |column: &&Column<'_>| column.is_named(list) && is_unfiltered(column);
            Vec::from_iter(picker.free().filter(is_such).map(|column| column.index))
        };
        self.kinds = named(heading::KIND);
        self.contracts = named(heading::CONTRACT);
        let fee_currency = picker.free().find(|column| heading::is_currency_of_costs(column));
        self.fee_currency = picker.take(fee_currency);
        self.currency = picker.take(picker.named(heading::QUOTE_CURRENCY, holds_words));
        let has_few_values = |column: &&Column<'_>| {
            let mut values = column.values.clone();
            values.sort_unstable();
            values.dedup();
            let is_code = |cell: &&[u8]| cell.len() == 1 || holds_words(column);
            column.is_named(heading::SIDE)
                || ((2..=4).contains(&values.len()) && values.iter().all(is_code) && !column.has_name(names::is_id))
        };
        let has_no_side = self.side.is_none() && !picker.is_asked(Role::Side);
        self.possible_side = picker.free().find(has_few_values).filter(|_| has_no_side).map(|column| column.index);
    }

    fn choose_fees(&mut self, picker: &mut Picker<'_>) {
        self.are_fees_given = picker.is_asked(Role::Fee);
        if self.are_fees_given {
            self.fees =
                picker.asked.iter().filter(|(role, _)| *role == Role::Fee).filter_map(|asked| asked.1).collect();
            return;
        }
        let has_digits = |column: &Column<'_>| {
            column.values.is_empty() || column.values.iter().any(|cell| cell.iter().any(u8::is_ascii_digit))
        };
        let mut fees = Vec::from_iter(picker.free().filter(|column| heading::is_fee(column) && has_digits(column)));
        // A list of costs beside a single one says the same again, and so does a total beside its parts.
        let is_listed = |column: &&Column<'_>| column.names.is_empty();
        if !fees.iter().all(is_listed) {
            fees.retain(|column| !is_listed(column));
        }
        if let Some(total) = fees.iter().find(|column| is_mentioned(column, "total")) {
            fees = vec![total];
        }
        self.fees = fees.into_iter().filter_map(|column| picker.take(Some(column))).collect();
        let (Some(&price), true) = (self.prices.first(), self.net.or(self.profit).is_some()) else { return };
        let is_small = |column: &&Column<'_>| {
            let is_small_in = |row: &&Texts| {
                let [quantity, price] = [self.quantity, price].map(|at| value(&picker.columns[at], row).unwrap_or(0.0));
                value(column, row).is_none_or(|amount| amount.abs() <= 0.1 * (quantity * price).abs())
            };
            column.kind == Kind::Number && !column.has_name(names::is_id) && picker.rows.iter().all(is_small_in)
        };
        let mut small = Vec::from_iter(picker.free().filter(is_small));
        small.sort_by_key(|column| column.unset_share() == 1.0);
        self.possible_fees = small.iter().take(MAX_POSSIBLE_FEES).map(|column| column.index).collect();
    }

    /// Without a price, each fill takes its tick's. That must not happen only because we do not know a heading.
    fn check_price_is_not_missed(&self, picker: &Picker<'_>, market: &Market<'_>) -> Result<()> {
        let Some([least, most]) = market.bounds.filter(|_| self.prices.is_empty() && !picker.is_asked(Role::Price))
        else {
            return Ok(());
        };
        let margin = 0.05 * least.abs().max(most.abs());
        let is_like_prices = |column: &&Column<'_>| {
            let is_near = |row: &&Texts| {
                value(column, row).is_some_and(|price| (least - margin..=most + margin).contains(&price))
            };
            column.kind == Kind::Number
                && !(column.is_counter() || column.has_name(names::is_id) || column.is_named(names::INDEX))
                && !column.full_name().is_empty()
                && picker.rows.iter().all(is_near)
        };
        let cash = [heading::NET, heading::CASH].iter().find_map(|list| picker.named(list, holds_numbers));
        match picker.free().find(is_like_prices).or(cash) {
            Some(column) => Err(refusal!(
                format!(
                    "no column is named price, but {} may show what was paid; name the price with ",
                    column.label()
                ),
                Role::Price.to("NAME"),
                ", or take each tick's with ",
                Role::Price.to("none")
            )),
            None => Ok(()),
        }
    }

    pub fn are_round_trips(&self) -> bool {
        self.times.len() == 2
    }

    /// The columns that are read as numbers.
    pub fn numbers(&self) -> Vec<usize> {
        let single =
            [Some(self.quantity), self.tick_index, self.net, self.profit, self.multiplier, self.version, self.sequence]
                .into_iter()
                .flatten();
        single.chain([&self.prices, &self.fees, &self.possible_fees].into_iter().flatten().copied()).collect()
    }

    /// The columns that are read as words.
    pub fn words(&self) -> Vec<usize> {
        let single = [self.side, self.effect, self.status, self.fee_currency, self.currency, self.account, self.busted]
            .into_iter()
            .flatten();
        let filtered = self.filters.iter().map(|filter| filter.column);
        single.chain(filtered).chain([&self.kinds, &self.contracts].into_iter().flatten().copied()).collect()
    }

    /// `fees` are those that turned out to be costs.
    pub fn describe(&self, fees: &[usize]) -> String {
        let time = |at: usize| self.times.get(at).map_or(&[][..], |time| &time.columns);
        let mut told = format!("fills have quantities from column {}", self.labels[self.quantity]);
        for (what, columns) in [
            ("sides", self.side.as_slice()),
            ("prices", &self.prices),
            ("fees", fees),
            ("accounts", self.account.as_slice()),
            ("ids", self.id.filter(|_| self.keeps_ids).as_slice()),
            ("ticks", self.tick_index.as_slice()),
            ("times", time(0)),
            ("exits", time(1)),
        ] {
            let labels = Vec::from_iter(columns.iter().map(|&at| &*self.labels[at]));
            told.extend((!labels.is_empty()).then(|| format!(", {what} from {}", labels.join(" and "))));
        }
        told
    }
}

pub fn truth(cell: &[u8]) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell));
    if is(["true", "1"]) { Some(true) } else { is(["false", "0"]).then_some(false) }
}
