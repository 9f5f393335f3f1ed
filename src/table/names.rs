//! What a column's name says about it. Each list holds names in lower case, without blanks or punctuation.

pub const CLOSE: &str = "close closelast closeprice closingprice closing schluss schlusskurs clôture cloture cierre chiusura \
                         fechamento zamkniecie zamknięcie slotkoers закрытие ценазакрытия закр kapanış 收盘 收盘价 終値 종가";
pub const PRICE: &str = "price kurs preis prix cours precio prezzo preço koers tradeprice px cena цена курс ціна fiyat pris harga giá 价格 価格 가격";
pub const LAST: &str =
    "last lastprice pxlast ltp lasttrade lasttradedprice zuletzt letzter dernier último ultimo последняя";
/// The open, the high and the low of a bar.
pub const BAR: [&str; 3] = [
    "open o openprice openingprice eröffnung erster ouverture apertura abertura otwarcie открытие откр açılış 开盘 开盘价 始値 시가",
    "high h highprice hoch haut plushaut máximo massimo máxima najwyzszy максимум макс yüksek 最高 最高价 高値 고가",
    "low l lowprice tief bas plusbas mínimo minimo mínima najnizszy минимум мин düşük 最低 最低价 安値 저가",
];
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
pub const SYMBOL: &str = "symbol ticker sym tic s t permno 股票代码 代码 instrument pair productid tscode isin stock asset coin security code name \
 instrumentid securityid symbolid тикер";
pub const HOUR: &str = "hour hr he hourending hourend hourended deliveryhour stunde";
pub const INDEX: &str = "index idx id no nr row unnamed0 level0 indexlevel0";

pub const AMOUNT: &str = "volume vol v quantity qty size volumen объем объём";

/// The keys of an order book's sides, which hold a list of levels.
pub const BOOK_SIDE: &str = "bids asks bid ask b a as bs buys sells offers levels";
/// A column that says what kind of message or event a row is.
pub const KIND: &str = "type kind event action channel topic op method e ev t eventtype eventname msgtype messagetype \
                        updatetype recordtype ticktype rowtype";

/// Units and currencies, which do not change what a column is.
const UNITS: &str = "usd usdt eur gbp jpy chf cad aud inr utc gmt ms ns us s in";

/// The words of a text in lower case. A capital after a small letter begins one.
pub fn all_words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in text.chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' ').into_iter().chain([c]));
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// The words of a name, without units, numbering ("4. close") or anything in brackets.
pub fn words(name: &str) -> Vec<String> {
    let all = all_words(name.split(['(', '[']).find(|part| !part.trim().is_empty()).unwrap_or("")).into_iter();
    let numbering =
        |at: usize, word: &str| at == 0 && word.len() == 1 && word.bytes().all(|byte| byte.is_ascii_digit());
    all.enumerate()
        .filter(|(at, word)| !(numbering(*at, word) || (*at > 0 && in_list(word, UNITS))))
        .map(|(_, word)| word)
        .collect()
}

pub fn in_list(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// Whether any word of a name is in `list`.
pub fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| in_list(word, list))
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
    is(name, TIME) || (has_word(name, "time date datetime timestamp ts start created") && !is(name, SYMBOL))
}

/// Such as "bid_sz_00" or "Total Traded Quantity".
pub fn is_amount(name: &str) -> bool {
    is(name, AMOUNT) || has_word(name, "volume vol quantity qty size sz amount shares count")
}

/// Such as "trade_id" or "seq". The id of an order, an instrument or an account is none.
pub fn is_message_id(name: &str) -> bool {
    let name = words(name).concat();
    let subject = ["id", "number", "num", "no"].iter().find_map(|ending| name.strip_suffix(ending));
    let subjects =
        "trade aggtrade match exec execution deal print tick transaction message msg update event seq sequence";
    in_list(&name, "seq sequence") || subject.is_some_and(|subject| in_list(subject, subjects))
}

/// Such as "PRICE_CONTRACT" or "expiry", but not "days to expiry".
pub fn is_contract(name: &str) -> bool {
    let is_named = has_word(name, "contract expiry expiration maturity")
        || is(name, "instrumentid conid localsymbol rawsymbol deliverymonth");
    is_named && !is_amount(name) && !has_word(name, "days to value type")
}

/// Whether it names a price, as a key of a message. Exchanges shorten the price to "p" and the close to "c".
pub fn is_price_key(key: &str) -> bool {
    matches!(key, "p" | "c") || is_price(key)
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
