//! What a column's name says about it. Each list holds names in lower case, without blanks or punctuation.

pub const CLOSE: &str = "close closelast closeprice closingprice closing schluss schlusskurs clôture cloture cierre chiusura \
                         fechamento zamkniecie zamknięcie slotkoers закрытие ценазакрытия закр kapanış 收盘 收盘价 終値 종가";
pub const PRICE: &str = "price kurs preis prix cours precio prezzo preço koers tradeprice px cena цена курс ціна fiyat pris harga giá 价格 価格 가격";
pub const LAST: &str =
    "last lastprice pxlast ltp lasttrade lasttradedprice zuletzt letzter dernier último ultimo последняя";
pub const ADJUSTED: &str = "adjclose adjustedclose";
pub const BID: &str = "bid bidprice bidpx bestbid bestbidprice bidclose closebid geld";
pub const ASK: &str = "ask askprice askpx bestask bestaskprice askclose closeask offer offerprice brief";
pub const BID_SIZE: &str =
    "bidsize bidsz bidqty bidquantity bidvolume bidvol bidamount bestbidsize bestbidqty bestbidquantity";
pub const ASK_SIZE: &str =
    "asksize asksz askqty askquantity askvolume askvol askamount bestasksize bestaskqty bestaskquantity offersize";
pub const TIME: &str = "time date datetime timestamp ts t dt unix epoch dates day month year period start opentime closetime datum zeit \
                        uhrzeit fecha data hora heure дата время tarih 日期 时间 日付 일자 날짜";
/// In order of preference.
pub const SYMBOL: &str = "symbol ticker sym tic t permno 股票代码 代码 instrument pair productid tscode isin stock asset coin security code name \
 instrumentid securityid symbolid тикер";
pub const HOUR: &str = "hour hr he hourending hourend hourended deliveryhour stunde";
pub const INDEX: &str = "index idx id no nr row unnamed0 level0 indexlevel0";

pub const AMOUNT: &str = "volume vol v quantity qty size volumen объем объём";

/// The columns of fills. Each list is in order of preference.
pub const FILL_QUANTITY: &str = "filledqty filledquantity execqty executedqty executedquantity fillqty lastqty filled executed \
                        quantity qty shares contracts units size amount volume vol";
pub const FILL_PRICE: &str = "fillprice execprice executionprice tradeprice tprice lastpx avgprice averageprice avgfillprice \
                     filledavgprice price px";
pub const FILL_FEE: &str = "fee fees commission commissions comm commfee ibcommission";
pub const TICK_INDEX: &str = "tickindex";
pub const FILL_SIDE: &str = "side buysell bs action";

/// Units and currencies, which do not change what a column is.
const UNITS: &str = "usd usdt eur gbp jpy chf cad aud inr utc gmt ms ns us s in";

/// The words of a name, without units, numbering ("4. close") or anything in brackets.
fn words(name: &str) -> Vec<String> {
    let bare = name.split(['(', '[']).find(|part| !part.trim().is_empty()).unwrap_or("");
    let mut spaced = String::new();
    for c in bare.chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' ').into_iter().chain([c]));
    }
    let all = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase);
    let numbering =
        |at: usize, word: &str| at == 0 && word.len() == 1 && word.bytes().all(|byte| byte.is_ascii_digit());
    all.enumerate()
        .filter(|(at, word)| !(numbering(*at, word) || (*at > 0 && in_list(word, UNITS))))
        .map(|(_, word)| word)
        .collect()
}

fn in_list(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

pub fn is(name: &str, list: &str) -> bool {
    in_list(&words(name).concat(), list)
}

/// Such as "AAPL.Close", but not "Prev Close".
pub fn is_qualified_close(name: &str) -> bool {
    let words = words(name);
    words.last().is_some_and(|word| word == "close")
        && !words.iter().any(|word| in_list(word, "adj adjusted prev previous pre prior bid ask"))
}

/// For a name in `list`, 0. For one with a level of the order book, such as "bid_px_00" or "BidPrice1", that level plus 1.
pub fn level(name: &str, list: &str) -> Option<u32> {
    let name = words(name).concat();
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit());
    in_list(bare, list).then(|| name[bare.len()..].parse().map_or(0, |level: u32| level.saturating_add(1)))
}

/// Such as "instrument_id" or "conId".
pub fn is_id(name: &str) -> bool {
    words(name).last().is_some_and(|word| in_list(word, "id code key no number token"))
}

/// Whether it says what happened to an order.
pub fn is_order_event(name: &str) -> bool {
    is(name, "action event eventtype updatetype msgtype messagetype orderid")
}

/// Such as "trade_date" or "Gmt time".
pub fn is_time(name: &str) -> bool {
    let has_a_time_word = words(name).iter().any(|word| in_list(word, "time date datetime timestamp ts start created"));
    is(name, TIME) || (has_a_time_word && !is(name, SYMBOL))
}

/// Such as "bid_sz_00" or "Total Traded Quantity".
pub fn is_amount(name: &str) -> bool {
    is(name, AMOUNT)
        || words(name).iter().any(|word| in_list(word, "volume vol quantity qty size sz amount shares count"))
}

pub fn is_price(name: &str) -> bool {
    let name = words(name).concat();
    [CLOSE, PRICE, LAST, ADJUSTED, BID, ASK].iter().any(|list| in_list(&name, list))
}

/// Whether a cell with this text marks its row as a header.
pub fn is_known(cell: &[u8]) -> bool {
    let name = String::from_utf8_lossy(cell);
    name.trim().len() > 1 && (is_price(&name) || is(&name, TIME))
}
