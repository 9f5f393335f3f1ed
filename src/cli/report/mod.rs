//! What the command line prints, writes and draws.

mod chart;
mod files;
pub mod json;
mod screen;
mod staged;
pub mod stderr;
mod svg;
mod table;

pub use files::{Files, Outputs};
pub use screen::Screen;
pub use table::{Table, write_columns};

use crate::{
    input::SeriesReader,
    model::{Objective, Rules, Side, Summary},
};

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

/// A tick's time as the file has it, but an epoch as a date, and the tick's index where there is none.
pub fn readable_time(reader: &mut SeriesReader<'_>, tick: usize) -> std::io::Result<String> {
    let time = printable(&reader.time_text(tick)?);
    let epoch = reader.moment(tick)?.filter(|_| time.len() > 8 && time.bytes().all(|byte| byte.is_ascii_digit()));
    Ok(match epoch.and_then(|epoch| jiff::Timestamp::from_nanosecond(epoch.into()).ok()) {
        Some(moment) => moment.strftime("%F %T%.f").to_string(),
        None if time.is_empty() => format!("tick {tick}"),
        None => time,
    })
}

/// What one unit of money grows to under log return, to six digits. It may be far beyond a double.
pub fn growth(rules: &Rules, summary: &Summary) -> Option<String> {
    let power =
        (rules.objective == Objective::LogReturn).then(|| summary.profit.to_double() / std::f64::consts::LN_10)?;
    let six_digits = |value: f64| format!("{value:.5e}").parse::<f64>().unwrap_or(value);
    Some(match power {
        ..9.0 => six_digits(10_f64.powf(power)).to_string(),
        _ => format!("{}e{}", six_digits(10_f64.powf(power.fract())), power.trunc()),
    })
}

/// The totals as a sentence.
pub fn headline(symbol: Option<&str>, rules: &Rules, summary: &Summary) -> String {
    let subject = symbol.map_or(String::new(), |symbol| format!("{}: ", printable(symbol)));
    let best = match growth(rules, summary) {
        Some(growth) => format!("Best log return {} (growth {growth}x)", summary.profit),
        None => format!("Best profit {}", summary.profit),
    };
    let share = summary.capture_ratio().map_or(String::new(), |ratio| format!(", {:.1}% of perfect", 100.0 * ratio));
    let achieved = summary.achieved_profit.map_or(String::new(), |achieved| format!("; achieved {achieved}{share}"));
    format!(
        "{subject}{best} from {} over {}{achieved}",
        counted(summary.trade_count, "trade"),
        counted(summary.tick_count, "tick")
    )
}
