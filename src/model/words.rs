//! How results and rules are put in words.

use crate::model::{Calendar, Decimal, Direction, Fill, Objective, Rules, Side, Terms, Totals};

/// "1 trade", "2 trades".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn side_name(side: Side) -> &'static str {
    if side == Side::Long { "long" } else { "short" }
}

pub fn fill_side_name(fill: &Fill) -> &'static str {
    if fill.quantity.is_negative() { "sell" } else { "buy" }
}

/// Its quantity without the sign.
pub fn fill_size(fill: &Fill) -> String {
    if fill.quantity.is_negative() { fill.quantity.negated() } else { fill.quantity }.into()
}

/// Users' text for a terminal or a chart, where control characters would act instead of showing.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { '\u{fffd}' } else { c }).collect()
}

/// What begins a line about one of several symbols.
pub fn symbol_prefix(symbol: Option<&str>) -> String {
    symbol.map_or(String::new(), |symbol| format!("{}: ", printable(symbol)))
}

/// What the rules maximise.
pub fn profit_name(rules: &Rules) -> &'static str {
    if rules.terms().objective == Objective::LogReturn { "log return" } else { "profit" }
}

/// Money in full, but a log return to six decimals.
pub fn profit_text(rules: &Rules, profit: Decimal) -> String {
    let rounded = profit.to_grid(6).filter(|_| rules.terms().objective == Objective::LogReturn);
    rounded.map_or(profit, |rounded| Decimal::new(rounded.units.into(), 6)).into()
}

pub fn percent(ratio: Option<f64>) -> String {
    ratio.map_or(String::new(), |ratio| format!("{:.1}", 100.0 * ratio))
}

/// What one unit of money grows to under log return, to six digits. It may be far beyond a double.
pub fn growth(rules: &Rules, totals: &Totals) -> Option<String> {
    let power = (rules.terms().objective == Objective::LogReturn)
        .then(|| totals.profit.to_double() / std::f64::consts::LN_10)?;
    let six_digits = |value: f64| format!("{value:.5e}").parse::<f64>().unwrap_or(value);
    Some(match power {
        ..9.0 => six_digits(10_f64.powf(power)).to_string(),
        _ => format!("{}e{}", six_digits(10_f64.powf(power.fract())), power.trunc()),
    })
}

/// The totals as a sentence.
pub fn headline(symbol: Option<&str>, rules: &Rules, totals: &Totals) -> String {
    let subject = symbol_prefix(symbol);
    let best = match growth(rules, totals) {
        Some(growth) => format!("Best log return {} (growth {growth}x)", profit_text(rules, totals.profit)),
        None => format!("Best profit {}", totals.profit),
    };
    let share = totals.capture_ratio().map_or(String::new(), |ratio| format!(", {}% of perfect", percent(Some(ratio))));
    let achieved = totals
        .achieved_profit
        .map_or(String::new(), |achieved| format!("; achieved {}{share}", profit_text(rules, achieved)));
    let plan = totals.volume.map_or(counted(totals.trade_count, "trade"), |volume| format!("a volume of {volume}"));
    format!("{subject}{best} from {plan} over {}{achieved}", counted(totals.tick_count, "tick"))
}

/// The rules in a few words.
pub fn describe(terms: &Terms) -> String {
    let direction = match terms.sides() {
        Direction::Long => "long only",
        Direction::Short => "short only",
        Direction::Both => "long and short",
    };
    let parts = [
        Some(direction.to_owned()),
        terms.max_position.map(|most| format!("position up to {most}")),
        terms.multiplier.map(|multiplier| format!("multiplier {multiplier}")),
        terms.max_trades.map(|cap| format!("at most {}", counted(cap.into(), "trade"))),
        (!terms.fee.is_zero()).then(|| format!("fee {}", terms.fee)),
        (!terms.fee_rate.is_zero()).then(|| format!("fee rate {}", terms.fee_rate)),
        (terms.reentry_delay > 0).then(|| format!("re-entry delay {}", terms.reentry_delay)),
        terms.session.as_ref().map(describe_session),
        (terms.min_hold > 1).then(|| format!("held {} ticks or more", terms.min_hold)),
        terms.min_hold_time.as_ref().map(|span| format!("held {span} or more")),
        terms.max_order.map(|most| format!("orders up to {most}")),
        terms.limit_to_sizes.then(|| "within the sizes on offer".into()),
        (terms.objective == Objective::LogReturn).then(|| "log return".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn describe_session(Calendar { every, time_zone, starts_at }: &Calendar) -> String {
    let part = |joint, text: &str| if text.is_empty() { String::new() } else { format!(" {joint} {text}") };
    format!("flat after each {every}{}{}", part("from", starts_at), part("in", time_zone))
}
