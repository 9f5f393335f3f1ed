//! Which columns hold the market's prices.

use std::collections::HashMap;

use super::columns::{Column, list};
use crate::{
    model::{Wording, wording},
    table::{
        Result,
        cells::kind::Kind,
        input::Texts,
        names, refusal,
        setting::{ALL_COLUMNS, ASK_COLUMN, BID_COLUMN, COLUMN},
    },
};

type Columns<'a> = Vec<&'a Column<'a>>;

/// The columns that are still to be had, and the rows that show what they hold.
pub struct Choice<'a> {
    pub free: &'a [&'a Column<'a>],
    pub all: &'a [Column<'a>],
    pub rows: &'a [&'a Texts],
    pub symbols: &'a [usize],
}

impl<'a> Choice<'a> {
    /// The price, or the bid and the ask.
    pub fn prices(&self, notes: &mut Vec<Wording>) -> Result<Columns<'a>> {
        let quotes =
            best_level(self.free, names::BID).zip(best_level(self.free, names::ASK)).map(|(bid, ask)| vec![bid, ask]);
        let is_candle = ["o", "h", "l"].iter().all(|letter| !self.named(letter).is_empty());
        let is_close = |name: &String| names::is_qualified_close(name) || (is_candle && name == "c");
        let closes = [self.named(names::CLOSE), self.having(|column| column.names.iter().any(is_close))]
            .into_iter()
            .find(|found| !found.is_empty());
        let prices = self.named(names::PRICE);
        let lasts = self.named(names::LAST);
        let rival = prices.iter().chain(&lasts).chain(quotes.iter().flatten()).map(|column| self.moves(column)).max();
        let is_set = |column: &&Column<'_>| column.unset_share() < 1.0;
        if let Some(closes) = closes {
            // Tick feeds repeat yesterday's close in every row, or leave today's unset until the day ends.
            let is_stale = |close: &&Column<'_>| match rival {
                // The one row that a feed has shown has no moves. A close that is not its last price is an earlier one.
                Some(0)
                    if let [row] = self.rows
                        && let Some(last) = lasts.iter().chain(&prices).find(|last| is_set(last)) =>
                {
                    last.number(row) != close.number(row)
                }
                Some(0) => !is_set(close) && prices.iter().chain(&lasts).chain(quotes.iter().flatten()).any(is_set),
                Some(moves) => 10 * self.moves(close) <= moves || close.unset_share() > 0.5,
                None => false,
            };
            if !closes.iter().all(is_stale) {
                return self.only(closes);
            }
            notes.push(format!("column {} does not follow the market, so it is passed over", list(closes)).into());
        }
        // Currency feeds have a column of trades that stays empty or 0.
        let if_set = |found: Columns<'a>| {
            Some(found).filter(|found| found.iter().any(is_set) || (quotes.is_none() && !found.is_empty()))
        };
        if let Some(prices) = if_set(prices) {
            let price = self.only(prices)?;
            quotes.as_deref().map(|quotes| self.check_is_traded(price[0], quotes)).transpose()?;
            return Ok(price);
        }
        match (if_set(lasts), quotes, self.named(names::ADJUSTED)) {
            (Some(lasts), ..) => self.only(lasts),
            (None, Some(quotes), _) => Ok(quotes),
            (None, None, adjusted) if !adjusted.is_empty() => self.only(adjusted),
            _ if let shortened @ [_] =
                &self.having(|column| column.names == ["p"] && column.kind == Kind::Number)[..] =>
            {
                Ok(shortened.to_vec())
            }
            _ => self.only(self.unnamed()),
        }
    }

    /// For `--all-columns`. One that is empty in the sample may be of a share that was listed later.
    pub fn all_prices(&self) -> Result<Columns<'a>> {
        let found =
            self.having(|column| may_be_a_price(column) && (column.kind == Kind::Number || is_named_and_empty(column)));
        if found.is_empty() { self.only(found) } else { Ok(found) }
    }

    fn having(&self, test: impl Fn(&Column<'_>) -> bool) -> Columns<'a> {
        self.free.iter().copied().filter(|column| test(column)).collect()
    }

    /// Within `{"price": {"value": 5, "currency": "USD"}}` both have the name, and the number is meant.
    fn named(&self, list: &str) -> Columns<'a> {
        let mut found = self.having(|column| column.is_named(list));
        if found.iter().any(|column| column.kind == Kind::Number) {
            found.retain(|column| column.kind != Kind::Text);
        }
        found
    }

    /// How often a column changes from one row of a symbol to the next.
    fn moves(&self, column: &Column<'_>) -> usize {
        let mut latest = HashMap::new();
        let filled = self.rows.iter().copied().filter(|row| Kind::of(row.cell(column.index)) == Kind::Number);
        let changes = |&row: &&'a Texts| {
            let symbol = Vec::from_iter(self.symbols.iter().map(|&at| row.cell(at)));
            latest.insert(symbol, row.cell(column.index)).is_some_and(|before| before != row.cell(column.index))
        };
        filled.filter(changes).count()
    }

    /// A feed of the order book has the price of each order that came or went, at which nobody need have traded.
    fn check_is_traded(&self, price: &Column<'_>, quotes: &[&Column<'_>]) -> Result<()> {
        let rows = self
            .rows
            .iter()
            .filter_map(|row| Some([price.number(row)?, quotes[0].number(row)?, quotes[1].number(row)?]));
        let is_away = |[price, bid, ask]: [f64; 3]| {
            (bid - price).max(price - ask) > (ask - bid).max(bid * 0.001) && bid > 0.0 && ask > 0.0
        };
        let (count, away) = rows.fold((0, 0), |(count, away), row| (count + 1, away + usize::from(is_away(row))));
        let has_events = !self
            .having(|column| column.names.iter().any(|name| names::is_order_event(name)) && column.varies())
            .is_empty();
        if has_events || 4 * away > count {
            let cause = format!("column {} seems to hold the prices of orders, not of trades", price.label());
            return Err(refusal!(cause, "; for the market, add ", as_quotes(quotes[0], quotes[1])));
        }
        Ok(())
    }

    /// The candidates where no name says which is the price.
    fn unnamed(&self) -> Columns<'a> {
        // One row says too little of a column that is empty in it.
        let mut found = self.having(|column| {
            may_be_a_price(column)
                && (column.kind == Kind::Number || (is_named_and_empty(column) && self.rows.len() == 1))
        });
        if found.iter().any(|column| !column.is_whole()) {
            found.retain(|column| !column.is_counter());
        }
        let shallowest = found.iter().map(|column| column.depth()).min();
        found.retain(|column| Some(column.depth()) == shallowest);
        match found.len() {
            0 if self.free.len() == 1 && !self.free[0].is_named(names::AMOUNT) => self.free.to_vec(),
            0 | 1 => found,
            _ => self.having(|column| {
                found.iter().any(|other| other.index == column.index)
                    || (may_be_a_price(column) && is_named_and_empty(column))
            }),
        }
    }

    fn only(&self, candidates: Columns<'a>) -> Result<Columns<'a>> {
        let all = list(candidates.iter().copied());
        let priced: Columns<'_> =
            candidates.iter().copied().filter(|column| column.unset_share() < 1.0 && !column.is_whole()).collect();
        match (&candidates[..], &priced[..]) {
            ([_], _) => Ok(candidates),
            ([], _) => Err(refusal!(format!("no column holds prices; name one of {} with ", list(self.all)), COLUMN)),
            (_, &[bid, ask]) if self.look_like_quotes(bid, ask) => Err(refusal!(
                format!("several columns could be the price: {all}; two look like quotes, and if they are, add "),
                as_quotes(bid, ask)
            )),
            _ => Err(refusal!(
                format!("several columns could be the price: {all}; name a price with "),
                COLUMN,
                wording![", or quotes with ", BID_COLUMN, " and ", ASK_COLUMN],
                wording![", or solve each with ", ALL_COLUMNS]
            )),
        }
    }

    /// Whether one column stays just above another.
    fn look_like_quotes(&self, bid: &Column<'_>, ask: &Column<'_>) -> bool {
        let rows: Vec<(f64, f64)> = self.rows.iter().filter_map(|row| bid.number(row).zip(ask.number(row))).collect();
        10 * rows.iter().filter(|&&(bid, ask)| bid <= ask && ask - bid < 0.02 * bid).count() > 9 * rows.len()
    }
}

fn as_quotes(bid: &Column<'_>, ask: &Column<'_>) -> Wording {
    wording![BID_COLUMN.to(bid.label()), " ", ASK_COLUMN.to(ask.label())]
}

/// The one column for the top of a side of the book.
pub fn best_level<'a>(columns: &[&'a Column<'a>], list: &str) -> Option<&'a Column<'a>> {
    let level = |column: &Column<'_>| column.names.iter().filter_map(|name| names::level(name, list)).min();
    let best = columns.iter().filter_map(|column| level(column)).min()?;
    let found = Vec::from_iter(columns.iter().copied().filter(|column| level(column) == Some(best)));
    found.try_into().ok().map(|[only]: [_; 1]| only)
}

fn may_be_a_price(column: &Column<'_>) -> bool {
    let is_index = (column.is_named(names::INDEX) && column.is_whole())
        || (column.index == 0 && column.names.is_empty() && column.is_monotonic(true));
    !is_index && !column.is_named(names::AMOUNT) && !column.has_name(names::is_message_id)
}

fn is_named_and_empty(column: &Column<'_>) -> bool {
    column.kind == Kind::Missing && !column.names.is_empty()
}
