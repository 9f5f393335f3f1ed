//! How results and rules are put in words.

use crate::model::{Direction, Objective, Rules, Side, Terms, Totals};

/// "1 trade", "2 trades".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn side_name(side: Side) -> &'static str {
    if side == Side::Long { "long" } else { "short" }
}

/// Users' text for a terminal or a chart, where control characters would act instead of showing.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { '\u{fffd}' } else { c }).collect()
}

/// What begins a line about one of several symbols.
pub fn symbol_prefix(symbol: Option<&str>) -> String {
    symbol.map_or(String::new(), |symbol| format!("{}: ", printable(symbol)))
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
        Some(growth) => format!("Best log return {} (growth {growth}x)", totals.profit),
        None => format!("Best profit {}", totals.profit),
    };
    let share = totals.capture_ratio().map_or(String::new(), |ratio| format!(", {:.1}% of perfect", 100.0 * ratio));
    let achieved = totals.achieved_profit.map_or(String::new(), |achieved| format!("; achieved {achieved}{share}"));
    format!(
        "{subject}{best} from {} over {}{achieved}",
        counted(totals.trade_count, "trade"),
        counted(totals.tick_count, "tick")
    )
}

/// The rules in a few words.
pub fn describe(terms: &Terms) -> String {
    let direction = match terms.direction {
        Direction::Long => "long only",
        Direction::Short => "short only",
        Direction::Both => "long and short",
    };
    let parts = [
        Some(direction.to_owned()),
        terms.max_trades.map(|cap| format!("at most {}", counted(cap.into(), "trade"))),
        (!terms.fee.is_zero()).then(|| format!("fee {}", terms.fee)),
        (!terms.fee_rate.is_zero()).then(|| format!("fee rate {}", terms.fee_rate)),
        (terms.reentry_delay > 0).then(|| format!("re-entry delay {}", terms.reentry_delay)),
        (terms.objective == Objective::LogReturn).then(|| "log return".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
