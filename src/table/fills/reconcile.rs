//! Checks the fills against the table's own net amounts or profits. What agrees with those also settles the costs.

use std::ops::Range;

use super::{
    cells::Cells,
    costs::Charges,
    options::{CostSign, Role},
    roles::Roles,
    sift::Leg,
};
use crate::{
    model::{Decimal, Phrase, Terms, Wording, wording},
    table::{Refusal, Result, cells::number::approximately, refusal, setting::MULTIPLIER},
};

/// One symbol's fills, with its rules.
pub struct Book<'a> {
    pub legs: &'a [Leg],
    pub terms: Terms,
}

/// One of the table's own amounts, and what the fills that it covers come to before costs.
#[derive(Clone, Default)]
struct Statement {
    book: usize,
    legs: Range<usize>,
    stated: f64,
    /// The cash of the fills, and the sums of their quantities and values without signs. All include the multiplier.
    gross: f64,
    volume: f64,
    turnover: f64,
}

/// How the table's amounts may come about.
#[derive(Clone, Copy)]
enum Account<'a> {
    /// Less the costs in these columns.
    After(&'a [usize], CostSign),
    AfterTheRulesCosts,
}

const BEFORE_COSTS: Account<'static> = Account::After(&[], CostSign::Positive);

pub struct Reconciler<'a> {
    pub cells: &'a Cells,
    pub roles: &'a Roles,
    pub books: &'a [Book<'a>],
}

/// One column of the table's amounts.
struct Check<'a> {
    table: &'a Reconciler<'a>,
    role: Role,
    column: usize,
    statements: Vec<Statement>,
    /// What the last digit of an amount is worth, and that of a price.
    amount_digit: f64,
    price_digit: f64,
}

impl Reconciler<'_> {
    /// `is_whole` says that the table begins flat, without which a profit may be from earlier fills.
    pub fn run(&self, charges: &mut Charges, is_whole: bool) -> Result<()> {
        if self.roles.prices.is_empty() {
            return Ok(());
        }
        if let Some(column) = self.roles.net {
            let check = self.check(Role::Net, column, self.of_each_fill(column));
            check.settle(charges)?;
            check.check_signs()?;
        }
        let Some(column) = self.roles.profit else { return Ok(()) };
        if self.roles.are_round_trips() {
            return self.check(Role::Profit, column, self.of_each_round_trip(column)).settle(charges);
        }
        // Some tables repeat a trade's profit on its entry, and others give the entry its costs.
        let settle = |counts_entries, charges: &mut Charges| {
            self.check(Role::Profit, column, self.of_each_closed_position(column, counts_entries)).settle(charges)
        };
        if is_whole { settle(false, charges).or_else(|refusal| settle(true, charges).or(Err(refusal))) } else { Ok(()) }
    }

    fn check(&self, role: Role, column: usize, mut statements: Vec<Statement>) -> Check<'_> {
        // A column of zeros was never filled in.
        if statements.iter().all(|statement| statement.stated == 0.0) {
            statements.clear();
        }
        let digit = |column| 10_f64.powi(-(self.cells.decimals(column) as i32));
        let price_digit = self.roles.prices.iter().map(|&column| digit(column)).fold(0.01, f64::min);
        Check { table: self, role, column, statements, amount_digit: digit(column), price_digit }
    }

    /// Returns `false` if the fill has no price.
    fn add(&self, statement: &mut Statement, leg: &Leg) -> bool {
        let price = leg.price(self.cells, self.roles);
        let quantity = approximately(leg.quantity(self.cells, self.roles)) * self.multiplier(statement);
        let value = quantity * price.map_or(0.0, approximately);
        statement.gross -= value;
        statement.volume += quantity.abs();
        statement.turnover += value.abs();
        price.is_some() || leg.side.is_none()
    }

    fn multiplier(&self, statement: &Statement) -> f64 {
        approximately(self.books[statement.book].terms.point_value())
    }

    fn legs(&self) -> impl Iterator<Item = (Statement, &Leg)> {
        self.books.iter().enumerate().flat_map(|(book, Book { legs, .. })| {
            legs.iter()
                .enumerate()
                .map(move |(at, leg)| (Statement { book, legs: at..at + 1, ..Statement::default() }, leg))
        })
    }

    fn of_each_fill(&self, column: usize) -> Vec<Statement> {
        let of = |(mut statement, leg): (Statement, &Leg)| {
            statement.stated = approximately(self.cells.number(column, leg.row())?);
            (leg.side.is_some() && self.add(&mut statement, leg)).then_some(statement)
        };
        self.legs().filter_map(of).collect()
    }

    fn of_each_round_trip(&self, column: usize) -> Vec<Statement> {
        let of = |(mut statement, exit): (Statement, &Leg)| {
            statement.stated = approximately(self.cells.number(column, exit.row())?);
            (self.add(&mut statement, exit) && self.add(&mut statement, &exit.entry())).then_some(statement)
        };
        self.legs().filter(|(_, leg)| leg.is_exit).filter_map(of).collect()
    }

    /// From flat to flat, every way of matching sales with purchases gives the same profit.
    fn of_each_closed_position(&self, column: usize, counts_entries: bool) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (book, Book { legs, .. }) in self.books.iter().enumerate() {
            let mut open = Statement { book, ..Statement::default() };
            let mut position = 0.0_f64;
            let mut is_priced = true;
            let mut is_stated = false;
            for (at, leg) in legs.iter().enumerate() {
                let quantity = approximately(leg.quantity(self.cells, self.roles));
                if let Some(stated) =
                    self.cells.number(column, leg.row()).filter(|_| counts_entries || quantity * position < 0.0)
                {
                    open.stated += approximately(stated);
                    is_stated = true;
                }
                is_priced &= self.add(&mut open, leg);
                position += quantity;
                if position.abs() <= 1e-12 * quantity.abs() {
                    let next = Statement { book, legs: at + 1..at + 1, ..Statement::default() };
                    open.legs.end = at + 1;
                    let ended = std::mem::replace(&mut open, next);
                    statements.extend((is_priced && is_stated && ended.volume > 0.0).then_some(ended));
                    (position, is_priced, is_stated) = (0.0, true, false);
                }
            }
        }
        statements
    }
}

impl Check<'_> {
    fn legs(&self, statement: &Statement) -> &[Leg] {
        &self.table.books[statement.book].legs[statement.legs.clone()]
    }

    fn costs(&self, statement: &Statement, account: Account<'_>) -> f64 {
        let Account::After(columns, sign) = account else {
            let terms = &self.table.books[statement.book].terms;
            let closed = statement.volume / self.table.multiplier(statement) / 2.0;
            return approximately(terms.fee_rate) * statement.turnover + approximately(terms.fee) * closed;
        };
        let of_row = |leg: &Leg| columns.iter().map(|&column| self.table.cells.size(column, leg.row())).sum::<f64>();
        let written: f64 = self.legs(statement).iter().map(of_row).sum();
        if sign == CostSign::Negative { -written } else { written }
    }

    /// The first amount that `account` does not explain. With `is_loose`, the prices may have been rounded too.
    fn first_misfit(&self, account: Account<'_>, is_loose: bool) -> Option<&Statement> {
        self.statements.iter().find(|statement| {
            let ours = statement.gross - self.costs(statement, account);
            // Tables differ in which way cash counts, and some give it no sign.
            let gap =
                if self.role == Role::Net { ours.abs() - statement.stated.abs() } else { ours - statement.stated };
            let rounding = match is_loose {
                true => {
                    self.amount_digit.max(0.01) * statement.legs.len() as f64
                        + self.price_digit / 2.0 * statement.volume
                }
                false => self.amount_digit.min(0.01) * statement.legs.len() as f64,
            };
            gap.abs() > rounding + 1e-9 * statement.turnover
        })
    }

    fn settle(&self, charges: &mut Charges) -> Result<()> {
        let roles = self.table.roles;
        let signs = charges.sign.map_or(vec![CostSign::Positive, CostSign::Negative], |sign| vec![sign]);
        let may_be_gross = self.role == Role::Profit || !roles.is_net_after_costs;
        let fitting_signs = |columns: &[usize], is_loose| {
            Vec::from_iter(
                signs
                    .iter()
                    .copied()
                    .filter(|&sign| self.first_misfit(Account::After(columns, sign), is_loose).is_none()),
            )
        };
        for is_loose in [false, true] {
            let fitting = fitting_signs(&charges.columns, is_loose);
            let is_gross = may_be_gross && self.first_misfit(BEFORE_COSTS, is_loose).is_none();
            if let ([sign], false) = (&fitting[..], is_gross) {
                charges.sign = Some(*sign);
            }
            let is_by_the_rules =
                || charges.columns.is_empty() && self.first_misfit(Account::AfterTheRulesCosts, is_loose).is_none();
            if !fitting.is_empty() || is_gross || is_by_the_rules() {
                return Ok(());
            }
            for columns in self.other_sets(&charges.columns).filter(|_| !is_loose) {
                if let [sign] = fitting_signs(&columns, false)[..] {
                    *charges = Charges { columns, sign: Some(sign) };
                    return Ok(());
                }
            }
        }
        let misfit = |sign| {
            let account = Account::After(&charges.columns, sign);
            (account, self.first_misfit(account, true).expect("no account fits"))
        };
        let gap = |(account, statement): &(Account<'_>, &Statement)| {
            ((statement.gross - self.costs(statement, *account)).abs() - statement.stated.abs()).abs()
        };
        let nearest = signs.iter().copied().map(misfit).min_by(|a, b| gap(a).total_cmp(&gap(b)));
        let (account, statement) = nearest.expect("there is a sign");
        Err(self.refusal(statement, self.costs(statement, account)))
    }

    /// Every other choice of columns as the costs, with the fewest changes first. The user's own choice is final.
    fn other_sets(&self, chosen: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
        let roles = self.table.roles;
        let mut all = if roles.are_fees_given { Vec::new() } else { [chosen, &roles.possible_fees].concat() };
        all.truncate(14);
        let is_chosen = (1_u32 << chosen.len().min(all.len())) - 1;
        let mut changes = Vec::from_iter(1..1_u32 << all.len());
        changes.sort_by_key(|change| change.count_ones());
        let set = move |change: u32| {
            Vec::from_iter((0..all.len()).filter(|at| (change ^ is_chosen) >> at & 1 == 1).map(|at| all[at]))
        };
        changes.into_iter().map(set).filter(|columns| !columns.is_empty())
    }

    fn refusal(&self, statement: &Statement, costs: f64) -> Refusal {
        let Reconciler { cells, roles, .. } = *self.table;
        let shown = |amount: f64| Decimal::from_double(amount).unwrap_or_default().rounded(6);
        let legs = self.legs(statement);
        let last = &legs[legs.len() - 1];
        let price = |leg: &Leg| leg.price(cells, roles).unwrap_or_default();
        let size = last.quantity(cells, roles).to_double().abs();
        let multiplier = self.table.multiplier(statement);
        let times = if multiplier == 1.0 { format!("{size}") } else { format!("{size} x {multiplier}") };
        let gross = shown(statement.gross);
        let sum: Wording = match self.role {
            Role::Net => format!("{times} x {} is {gross} in cash", price(last)).into(),
            _ if last.is_exit => {
                format!("{times} from {} to {} makes {gross}", price(&last.entry()), price(last)).into()
            }
            _ => wording![
                "the fills from ",
                Phrase::Line(cells.lines.get(legs[0].row())),
                format!(" to here make {gross}")
            ],
        };
        let fees = Vec::from_iter(roles.fees.iter().map(|&column| &*roles.labels[column])).join(" and ");
        let after = match costs == 0.0 {
            true => String::new(),
            false => format!(", or {} after costs of {} in {fees}", shown(statement.gross - costs), shown(costs)),
        };
        let ratio = (statement.stated / statement.gross).abs() * multiplier;
        let round = format!("{ratio:.1e}").parse().unwrap_or(ratio);
        let remedy = match (ratio / round - 1.0).abs() < 0.02 && !(0.6..1.9).contains(&(ratio / multiplier)) {
            true => wording!["if these are contracts, add ", MULTIPLIER.to(round.to_string())],
            false => wording!["name each column of costs with ", Role::Fee.to("NAME")],
        };
        let stated = format!("{after}, but column {} says {}; ", roles.labels[self.column], shown(statement.stated));
        refusal!(at cells.lines.get(last.row()); sum, stated, remedy, ", or skip this check with ", self.role.to("none"))
    }

    /// Cash that has signs flows one way for purchases and the other way for sales.
    fn check_signs(&self) -> Result<()> {
        let Reconciler { cells, roles, .. } = *self.table;
        let mut telling = self.statements.iter().filter(|statement| statement.stated.abs() > statement.turnover / 2.0);
        let agrees = |statement: &Statement| (statement.stated > 0.0) == (statement.gross > 0.0);
        let has_signs =
            [true, false].iter().all(|&sign| telling.clone().any(|statement| (statement.stated > 0.0) == sign));
        let Some(first) = telling.next().filter(|_| has_signs) else { return Ok(()) };
        let Some(other) = telling.find(|statement| agrees(statement) != agrees(first)) else { return Ok(()) };
        let [first, other] = [first, other].map(|statement| cells.lines.get(self.legs(statement)[0].row()));
        Err(refusal!(
            at other;
            format!("by the signs in column {}, either this fill or that on ", roles.labels[self.column]),
            Phrase::Line(first),
            " has the wrong side; name the column of sides with ",
            Role::Side.to("NAME"),
            ", or skip this check with ",
            Role::Net.to("none")
        ))
    }
}
