//! A review in plain sentences. They claim no more than the evidence carries.

use super::numbers::{amount, count, money, p_value, percentage};
use crate::{
    model::{Decimal, words::printable},
    review::{Change, Evidence, FEWEST_ROUND_TRIPS, Review, SKILL_LEVEL, Standing},
};

/// With fewer round trips than this, only a very strong edge would show.
const FEW_ROUND_TRIPS: u64 = 30;

/// What was made, whether chance explains it, and what would have helped.
pub fn sentences(review: &Review, capital: Option<f64>) -> [String; 3] {
    [result(review, capital), chance(review), advice(review)]
}

/// The answer in a few words.
pub fn headline(review: &Review) -> &'static str {
    match () {
        _ if review.round_trip_count < FEWEST_ROUND_TRIPS => "Too few trades to tell",
        _ if review.luck.excess <= 0.0 => "No sign of skill",
        _ if review.luck.p_value <= SKILL_LEVEL => "Better than chance",
        _ => "It could be luck",
    }
}

fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// "made 5" or "lost 5", with its share of the capital.
fn outcome(value: f64, capital: Option<f64>) -> String {
    let share = capital.map_or(String::new(), |capital| format!(" ({})", percentage(value.abs() / capital)));
    format!("{} {}{share}", if value < 0.0 { "lost" } else { "made" }, amount(value.abs()))
}

fn result(review: &Review, capital: Option<f64>) -> String {
    let own = outcome(review.achieved_profit.to_double(), capital);
    let holding = outcome(review.benchmark_profit, capital);
    let share = review.capture_ratio().filter(|&ratio| ratio > 0.0);
    format!(
        "You {own} in {}. Holding your average position throughout would have {holding} before costs. \
         Perfect play would have made {}{}.",
        counted(review.round_trip_count, "round trip"),
        money(review.profit),
        share.map_or(String::new(), |ratio| format!(", and you got {} of that", percentage(ratio))),
    )
}

/// Such as "31 times in 100 (p = 0.31)".
fn how_often(evidence: Evidence) -> String {
    let times = match evidence.p_value {
        ..0.01 => "less than 1 time".into(),
        share => format!("about {}", counted((100.0 * share).round() as u64, "time")),
    };
    format!("{times} in 100 (p = {})", p_value(evidence.p_value))
}

fn chance(review: &Review) -> String {
    let luck = review.luck;
    let trips = counted(review.round_trip_count, "round trip");
    if review.round_trip_count < FEWEST_ROUND_TRIPS {
        return format!("With only {trips}, there are too few to tell skill from luck.");
    }
    let gap = amount(luck.excess.abs());
    let finding = match () {
        _ if luck.excess < 0.0 => format!("You did {gap} worse than holding, so there is no sign of skill."),
        _ if luck.excess == 0.0 => "You did as well as holding, so there is no sign of skill.".into(),
        _ if luck.p_value <= SKILL_LEVEL => {
            return format!(
                "You did {gap} better than holding, and luck does that only {}. \
                 That is evidence of skill, unless this is the best of several variants that you tried.",
                how_often(luck)
            );
        }
        _ => format!("You did {gap} better than holding, but luck does that {}.", how_often(luck)),
    };
    match review.round_trip_count {
        ..FEW_ROUND_TRIPS => format!("{finding} In {trips}, only a very strong edge would show."),
        _ => finding,
    }
}

fn advice(review: &Review) -> String {
    let tried = review.what_ifs.len() as u64;
    match review.what_ifs.iter().find(|what_if| what_if.advised) {
        Some(best) => format!(
            "{} would have added {}. Luck does that only {}, allowing for the {} that we tried.",
            change(best.kind),
            money(best.change),
            how_often(best.evidence),
            counted(tried, "change"),
        ),
        None if tried == 0 => "There are also too few to say what would have helped.".into(),
        None if tried == 1 => "The change that we tried does not help by more than chance would.".into(),
        None => format!("None of the {tried} changes that we tried helps by more than chance would."),
    }
}

/// Such as "Entering 4 ticks later".
pub fn change(change: Change) -> String {
    let percent = |fraction: Decimal| fraction.times(100.into()).unwrap_or_default();
    match change {
        Change::EnterLater(ticks) => format!("Entering {} later", counted(ticks, "tick")),
        Change::ExitLater(ticks) => format!("Leaving {} later", counted(ticks, "tick")),
        Change::TimeStop(ticks) => format!("Leaving after at most {}", counted(ticks, "tick")),
        Change::StopLoss(fraction) => format!("A stop-loss at {}%", percent(fraction)),
        Change::TakeProfit(fraction) => format!("Taking profit at {}%", percent(fraction)),
    }
}

/// Whether the first of `standings`, which is called `name`, is luck.
pub fn of_sweep(standings: &[Standing], name: &str) -> String {
    let Some(best) = standings.first() else { return "There are no variants.".into() };
    let variants = counted(standings.len() as u64, "variant");
    let lead = format!(
        "Of {variants}, {} stands out most from holding, and {}.",
        printable(name),
        outcome(best.achieved_profit.to_double(), None)
    );
    match () {
        _ if best.luck.excess <= 0.0 => format!("None of {variants} did better than holding its average position."),
        _ if best.round_trip_count < FEWEST_ROUND_TRIPS => {
            format!("{lead} It has too few round trips to tell skill from luck.")
        }
        _ if best.luck.p_value <= SKILL_LEVEL => {
            format!(
                "{lead} Among so many, luck finds one as good only {}. That is evidence of skill.",
                how_often(best.luck)
            )
        }
        _ => format!("{lead} But among so many, luck finds one as good {}.", how_often(best.luck)),
    }
}

/// The main figures, each with its name and a remark.
pub fn figures(review: &Review, worst_fall: Option<f64>) -> [(&'static str, String, String); 4] {
    let mean = |sum: Decimal, number: u64| match number {
        0 => String::new(),
        _ => format!("{} on average", amount(sum.to_double() / number as f64)),
    };
    let fall = worst_fall.map_or(String::new(), |share| format!("at worst {} of equity", percentage(share)));
    [
        ("Largest drawdown", money(review.max_drawdown), fall),
        ("Wins", count(review.winning_count), mean(review.winning_profit, review.winning_count)),
        ("Losses", count(review.losing_count), mean(review.losing_profit, review.losing_count)),
        ("Fees", money(review.fees), String::new()),
    ]
}
