//! What the words in a row of fills mean. The whole phrase decides, as in "Short Cover" or "Sell to Open".

use super::options::SideWord;
use crate::{model::Side, table::names};

const BUY: &str = "buy buys bought bot purchase purchased cover kauf kaufen achat acheter compra comprar acquisto koop \
    aankoop kupno zakup köp kjøp køb покупка купля купівля alış alım beli mua 买 買 매수";
const SELL: &str = "sell sells sold sld sale verkauf verkaufen vente vendre venta vender venda vendita verkoop sprzedaż \
    sälj salg продажа продаж satış satım jual bán 卖 賣 売 매도";
/// These count only as the whole cell.
const SHORT_FOR_BUY: &str = "b bc bto btc 1 +1 1.0";
const SHORT_FOR_SELL: &str = "s ss sto stc -1 -1.0";
const LONG: &str = "long 多";
const SHORT: &str = "short 空";
const OPENS: &str = "open opening entry enter in 开";
const CLOSES: &str = "close closing closed exit out cover liquidation 平";
const TAKES_BACK: &str = "cancel cancelled canceled cancellation ca bust busted storno stornierung annulation 撤";

/// What a row is, where its words say more than a side. The first list that has one of its words decides.
const KINDS: [(Kind, &str); 8] = [
    (Kind::Sum, "total totals subtotal summary sum lot lots summe 合计 合計"),
    (Kind::Cost, "funding fee fees commission swap rollover financing borrow gebühr frais 资金费"),
    (
        Kind::Cash,
        "dividend dividends div cdiv deposit withdrawal withdraw interest balance dividende dividendo einzahlung \
         auszahlung дивиденд 股息 红利 配当",
    ),
    (Kind::PartlyFilled, "partial partially partly part 部成"),
    (
        Kind::Unfilled,
        "cancelled canceled rejected expired pending new working submitted accepted inactive unfilled untriggered \
         failed replaced storniert gestrichen annulé cancelada cancelado отменен 撤 废单 取消",
    ),
    (Kind::Execution, "execution executions trade trades fill fills"),
    (
        Kind::Filled,
        "filled executed complete completed done closed traded settled ausgeführt exécuté исполнен 已成 約定",
    ),
    (Kind::Order, "order orders"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It adds up other rows.
    Sum,
    Cost,
    Cash,
    PartlyFilled,
    Unfilled,
    Execution,
    Filled,
    Order,
    /// The user has said to leave it out.
    Skipped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meaning {
    /// `Long` for buying, and `Short` for selling.
    pub verb: Option<Side>,
    /// The side of the position that it is about.
    pub stance: Option<Side>,
    /// Whether it closes a position or opens one.
    pub closes: Option<bool>,
    /// Whether it cancels an earlier fill, as against being an order that was cancelled.
    pub takes_back: bool,
    pub kind: Option<Kind>,
}

/// Where the first of the listed words stands among `words`. In a script without blanks, it may be part of a word.
fn place(words: &[String], list: &str) -> Option<usize> {
    let is_within = |word: &str| list.split_whitespace().any(|known| known >= "\u{2e80}" && word.contains(known));
    words.iter().position(|word| names::in_list(word, list) || (!word.is_ascii() && is_within(word)))
}

/// Whichever of two lists comes first among `words`.
fn earlier<T>(words: &[String], [first, second]: [(&str, T); 2]) -> Option<T> {
    let placed = [first, second].into_iter().filter_map(|(list, value)| Some((place(words, list)?, value)));
    placed.min_by_key(|(at, _)| *at).map(|(_, value)| value)
}

impl Meaning {
    /// `given` are the words that the user has explained.
    pub fn of(cell: &[u8], given: &[(String, SideWord)]) -> Self {
        let text = String::from_utf8_lossy(cell);
        let whole = text.trim().to_lowercase();
        let trade = |side| Self { verb: Some(side), ..Self::default() };
        match given.iter().find(|(word, _)| word.trim().to_lowercase() == whole) {
            Some((_, SideWord::Buy)) => return trade(Side::Long),
            Some((_, SideWord::Sell)) => return trade(Side::Short),
            Some((_, SideWord::Skip)) => return Self { kind: Some(Kind::Skipped), ..Self::default() },
            None if names::in_list(&whole, SHORT_FOR_BUY) => return trade(Side::Long),
            None if names::in_list(&whole, SHORT_FOR_SELL) => return trade(Side::Short),
            None => {}
        }
        let words = &names::all_words(&text);
        let has = |list| place(words, list).is_some();
        let mut meaning = Self {
            verb: earlier(words, [(BUY, Side::Long), (SELL, Side::Short)]),
            stance: earlier(words, [(LONG, Side::Long), (SHORT, Side::Short)]),
            closes: earlier(words, [(OPENS, false), (CLOSES, true)]),
            takes_back: false,
            kind: KINDS.iter().find(|(_, list)| has(list)).map(|(kind, _)| *kind),
        };
        meaning.takes_back = has(TAKES_BACK) && (meaning.verb.is_some() || has("trade execution fill bust busted"));
        // A reinvested dividend is a purchase, and so may any transfer of shares be.
        if meaning.takes_back || words.iter().any(|word| word.starts_with("reinvest")) {
            meaning.kind = None;
        }
        meaning
    }

    /// `Long` for a purchase and `Short` for a sale. `closes` is what another column says of the row.
    pub fn side(self, closes: Option<bool>) -> Option<Side> {
        let stance =
            self.stance.map(|stance| if self.closes.or(closes) == Some(true) { stance.opposite() } else { stance });
        self.verb.or(stance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_phrase_decides_the_side() {
        let purchases = "Buy to Cover|Short Cover|Close Short|Long Entry|Exit short|BuyToOpen|BOT|BC|Market buy|Kauf|\
                         Achat Comptant|买入|平空|株式現物買|YOU BOUGHT QRS SALE CORP|long";
        let sales =
            "Sell to Open|Close Long|Long Exit|Entry short|sell_short|SS|Verkauf|证券卖出|平多|YOU SOLD BEST BUY|-1";
        for (phrases, side) in [(purchases, Some(Side::Long)), (sales, Some(Side::Short)), ("hold|K|2|Close", None)] {
            for phrase in phrases.split('|') {
                assert_eq!(Meaning::of(phrase.as_bytes(), &[]).side(None), side, "{phrase}");
            }
        }
        assert_eq!(Meaning::of(b"Long", &[]).side(Some(true)), Some(Side::Short));
    }
}
