//! What a fill cost: which sign its fees have, and which currency they are in.

use super::{
    cells::Cells,
    headings::{CARRY, mentions},
    options::{CostSign, Role},
    roles::Roles,
    sift::Leg,
    symbols::plain,
};
use crate::{
    model::{Decimal, wording},
    table::{Refusal, Result, names, quoted, refusal, setting::FILLS_COSTS},
};

/// Costs that a program worked out in doubles end in noise, which would leave a total no room for its whole part.
const FEE_DECIMALS: u32 = 12;
/// What prices are usually quoted in.
const MONEY: &str = "usd usdt usdc busd fdusd tusd dai eur gbp jpy chf cad aud nzd cny hkd sgd inr krw sek nok dkk pln czk \
                     huf try rub brl mxn zar";

/// The columns that are costs, and their sign if the user or the table's own amounts have settled it.
#[derive(Clone)]
pub struct Charges {
    pub columns: Vec<usize>,
    pub sign: Option<CostSign>,
}

/// What one fill was charged.
#[derive(Default)]
pub struct Charge {
    /// `None` where the table does not say.
    pub money: Option<Decimal>,
    /// The part that was taken in the asset itself. Its value is in `money` too.
    pub in_kind: Decimal,
}

impl Charges {
    /// A few rebates among costs speak for themselves. Anything else may be costs that are written as negative.
    pub fn settle_sign<'a>(&mut self, legs: impl Iterator<Item = &'a Leg>, cells: &Cells, roles: &Roles) -> Result<()> {
        let is_carry = Vec::from_iter(self.columns.iter().map(|&column| mentions(&roles.labels[column], CARRY)));
        let mut balance = (0.0, 0_i64);
        let mut doubtful = None;
        let mut has_carry = false;
        for row in legs.filter(|_| self.sign.is_none()).map(Leg::row) {
            for (&column, &is_carry) in self.columns.iter().zip(&is_carry) {
                let amount = cells.size(column, row);
                balance = (balance.0 + amount, balance.1 + i64::from(amount > 0.0) - i64::from(amount < 0.0));
                has_carry |= is_carry && amount != 0.0;
                doubtful = doubtful.or((amount < 0.0 || (is_carry && amount != 0.0)).then_some((column, row)));
            }
        }
        match doubtful.filter(|_| has_carry || balance.0 <= 0.0 || balance.1 < 0) {
            Some((column, row)) => Err(refusal!(
                at cells.lines.get(row);
                format!("{} in column {} may be a cost or a rebate; ", cells.size(column, row), roles.labels[column]),
                wording!["say how costs are written with ", FILLS_COSTS.to("negative"), " or ", FILLS_COSTS.to("positive")]
            )),
            None => Ok(()),
        }
    }

    pub fn of(&self, leg: &Leg, cells: &Cells, roles: &Roles) -> Result<Charge> {
        let row = leg.row();
        let too_long = || refusal!(at cells.lines.get(row); "the costs have too many digits; round them");
        let mut charge = Charge::default();
        for &column in &self.columns {
            let Some(written) = cells.number(column, row).map(|written| written.rounded(FEE_DECIMALS)) else {
                continue;
            };
            let mut cost = if self.sign == Some(CostSign::Negative) { written.negated() } else { written };
            if !cost.is_zero() && is_in_kind(column, row, cells, roles)? {
                let price = leg.price(cells, roles).ok_or_else(|| other_currency(column, row, cells, roles))?;
                charge.in_kind = charge.in_kind.plus(cost).ok_or_else(too_long)?;
                cost = cost.times(price).ok_or_else(too_long)?;
            }
            charge.money = Some(charge.money.map_or(Some(cost), |sum| sum.plus(cost)).ok_or_else(too_long)?);
        }
        Ok(charge)
    }
}

fn currency<'a>(column: usize, row: usize, cells: &'a Cells, roles: &Roles) -> &'a [u8] {
    match (cells.unit(column, row), roles.fee_currency) {
        ([], Some(currencies)) => cells.words(currencies).text(row),
        (unit, _) => unit,
    }
}

/// Whether a cost is in the asset that was traded. One that is neither in that nor in the price's currency is refused.
fn is_in_kind(column: usize, row: usize, cells: &Cells, roles: &Roles) -> Result<bool> {
    let unit = currency(column, row, cells, roles);
    let quoted_in = roles.currency.map_or(&[][..], |currencies| cells.words(currencies).text(row));
    let symbol = cells.symbols().text(row);
    let is_the_end = symbol.len() > unit.len() && symbol[symbol.len() - unit.len()..].eq_ignore_ascii_case(unit);
    if unit.is_empty() || unit.eq_ignore_ascii_case(quoted_in) || is_the_end {
        return Ok(false);
    }
    let [unit, symbol] = [unit, symbol].map(|text| plain(&String::from_utf8_lossy(text)));
    let is_a_pair =
        || MONEY.split_whitespace().chain(["btc", "eth"]).any(|quote| symbol.len() > 4 && symbol.ends_with(quote));
    match symbol.find(&unit) {
        Some(0) if quoted_in.is_empty() || !names::in_list(&unit, MONEY) || is_a_pair() => Ok(true),
        Some(2..) => Ok(false),
        _ if names::in_list(&unit, MONEY) && quoted_in.is_empty() && !is_a_pair() => Ok(false),
        _ => Err(other_currency(column, row, cells, roles)),
    }
}

fn other_currency(column: usize, row: usize, cells: &Cells, roles: &Roles) -> Refusal {
    refusal!(
        at cells.lines.get(row);
        format!("the cost in column {} is in {}, ", roles.labels[column], quoted(currency(column, row, cells, roles))),
        "which is not the price's currency; convert it, or give the costs as a rule and add ",
        Role::Fee.to("none")
    )
}
