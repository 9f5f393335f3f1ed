//! What the name of a column of fills says about it. Lists are written as in [`names`], and are in order of preference.

use crate::table::{layout::Column, names};

/// What was really traded, where another column may have what was ordered.
pub const FILLED_QUANTITY: &str = "lastqty lastshares lastquantity execqty execquantity executedqty executedquantity \
    filledqty filledquantity filledsize filledamount fillqty fillquantity fillsize fillsz qtyfilled quantityfilled \
    filled executed 成交数量 約定数量 체결수량";
pub const QUANTITY: &str = "quantity qty shares noofshares numberofshares quantitytransacted tradequantity contracts \
    units size positionsize sz lots anzahl stück stückzahl menge nominale quantité qté nombre cantidad títulos quantità \
    quantidade qtde aantal antal antall ilość liczba количество колво кількість adet miktar jumlah sốlượng 数量 股数 \
    株数 수량 volume vol volumen 成交量 amount";
/// What an order has traded so far.
pub const CUMULATIVE_QUANTITY: &str = "cumulativequantity cumulativeqty cumqty cumexecqty";

/// These come before [`names::PRICE`], which beside them is the order's limit.
pub const FILL_PRICE: &str = "lastpx fillprice fillpx filledprice execprice executionprice executedprice tradeprice tprice \
    avgfillprice averagefillprice filledavgprice averagefilledprice avgprice averageprice avgpx average \
    ausführungskurs 成交价格 成交均价 成交价 約定単価 約定価格 체결가 체결단가";
pub const OTHER_PRICE: &str = "pricepershare priceshare unitprice shareprice priceattransaction rate 単価 단가";
/// Words that make a price another one than the fill's.
pub const NOT_THE_FILLS: &str = "limit stop order trigger strike close closing mark index orig original prev current \
    improvement liquidation target currency type c";

pub const ENTRY_PRICE: &str = "entryprice avgentryprice averageentryprice openprice openingprice avgopenprice openrate \
    avgpxopen pricein buyprice purchaseprice entry eröffnungskurs einstiegskurs 开仓价 开仓均价";
pub const EXIT_PRICE: &str = "exitprice avgexitprice averageexitprice closeprice closingprice avgcloseprice closerate \
    avgpxclose priceout sellprice saleprice exit schlusskurs ausstiegskurs 平仓价 平仓均价";
/// Words in the name of a time.
pub const ENTRY: &str = "entry entered open opened opening datein bought buy purchase acquired eröffnung 开仓";
pub const EXIT: &str = "exit exited close closed closing dateout sold sell sale schließung 平仓";
pub const EXECUTION: &str = "exec execution executed fill filled trade td transact transaction activity deal \
    ausführung exécution 成交 約定 체결";
pub const BEFORE_EXECUTION: &str = "order placing placed created create submitted submit creation 委托 注文";
pub const NO_TIME_OF_TRADING: &str = "settle settled settlement sd expiry expiration expires exp maturity process report \
    duration holding valuta règlement liquidación 受渡 交收";

pub const SIDE: &str = "side buysell b bs 买卖方向 买卖标志 売買 売買区分 매매구분";
/// Any of these may hold the side, or say what kind of row it is.
pub const KIND: &str = "action type direction kind transaction transactiontype transactioncode transcode tradetype \
    exectype executiontype activity activitytype recordtype rowtype levelofdetail level detail datadiscriminator header \
    category event operation typ aktion transaktion opération sens operación tipo operazione operação rodzaj typtransakcji \
    операция тип направление işlem 操作 方向 业务名称 类型 取引 取引区分 구분";
pub const STATUS: &str = "status state orderstatus ordstatus statut état estado stato статус durum 状态 状態 상태";

/// Words in the name of a cost.
const FEE: &str = "fee fees commission comm brokerage charges tax taxes stamp levy gebühr provision spesen kosten steuer \
    courtage frais comisión comisiones gastos commissioni corretagem taxa taxas prowizja комиссия комісія komisyon \
    avgift kurtasje biaya phí 手续费 佣金 印花税 过户费 规费 手数料 税額 수수료";
/// Costs of holding a position. They are as often income, so their sign never speaks for itself.
pub const CARRY: &str = "swap swaps funding rollover financing";
const NO_AMOUNT: &str =
    "rate percent pct bps tier type id including incl inclusive after before excluding excl net gross";
pub const CURRENCY: &str = "currency ccy coin asset unit token währung devise moneda valuta 币种";
pub const QUOTE_CURRENCY: &str = "pricecurrency quoteasset quotecurrency currencyprimary tradecurrency currency ccy \
    währung devise moneda 币种";

/// The cash of a fill after its costs.
pub const NET: &str =
    "net netamount netproceeds netcash nettotal netvalue montantnet nettobetrag importeneto 发生金额 清算金额";
/// The cash of a fill, before or after its costs.
pub const CASH: &str = "total totalamount gesamt amount betrag montant importe 受渡金額 proceeds trademoney txndollars \
    cost value notional quoteqty 成交金额";
pub const PROFIT: &str = "pnl pl netpnl netpl netprofit profitabs profit profitloss realizedpnl realizedpl realisedpnl \
    realisedpl realizedprofit fifopnlrealized closedpnl closedpl grosspnl grosspl grossprofit gewinn 盈亏 已实现盈亏 損益";

pub const MULTIPLIER: &str = "multiplier contractmultiplier pointvalue contractsize";
pub const ACCOUNT: &str = "account accountid accountname accountnumber accountno acct clientaccountid subaccount konto";
pub const TICK_INDEX: &str = "tickindex";
pub const TIME_ZONE: &str = "timezone tz zone zeitzone";
/// These come after [`names::SYMBOL`].
pub const SYMBOL: &str =
    "market contract product produkt libellé instid tradingsymbol 证券代码 銘柄コード 종목코드 column";
/// These tell the options and futures on one symbol apart.
pub const CONTRACT: &str = "strike strikeprice expiry expiration expirationdate expirydate exp callput putcall right";

/// Whether a name has one of these words. A long word, or one of a script without blanks, may be part of another.
pub fn mentions(name: &str, list: &str) -> bool {
    let joined = names::words(name).concat();
    let may_be_a_part = |word: &&str| word.chars().count() >= 6 || word.chars().any(|c| c >= '\u{2e80}');
    names::has_word(name, list) || list.split_whitespace().filter(may_be_a_part).any(|word| joined.contains(word))
}

pub fn is_mentioned(column: &Column<'_>, list: &str) -> bool {
    column.has_name(|name| mentions(name, list))
}

/// Whether any part of its path or of its name, brackets included, speaks of a cost.
pub fn is_about_costs(column: &Column<'_>) -> bool {
    column.heading.parts.iter().any(|part| mentions(part, FEE) || mentions(part, CARRY))
}

pub fn is_fee(column: &Column<'_>) -> bool {
    // Of a path only the end counts, but a second row of headings may be only a unit.
    let last =
        &column.heading.parts.last().filter(|_| column.heading.is_path).map_or(column.full_name(), String::clone);
    is_about_costs(column)
        && !last.contains('%')
        && !names::has_word(last, NO_AMOUNT)
        && !names::has_word(last, CURRENCY)
        && (mentions(last, FEE) || mentions(last, CARRY) || names::is(last, "cost amount value"))
}

/// Such as "Fee Coin", `fee.currency` or "Currency (Commission)".
pub fn is_currency_of_costs(column: &Column<'_>) -> bool {
    let name = column.full_name().replace(['(', ')'], " ");
    mentions(&name, CURRENCY) && mentions(&name, FEE)
}
