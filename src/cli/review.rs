//! `profit review`.

use std::{
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::ensure;

use super::{client::block_on, job::Job, outputs::Stager, place::warn_of_broken_rules};
use crate::{
    engine::Limits,
    model::Objective,
    page::sheet::Sheet,
    report::{
        OutputKind, Staged,
        review::{Reviews, write_json, write_round_trips, write_text},
        stderr::{note, show_busy},
    },
    review::{Change, Inquiry, Recorder, total, worst_fall},
    table::{Purpose, Question},
};

const EXAMPLES: &str = "Examples:
  profit review prices.csv --fills trades.csv --report review.html
  profit review backtest.csv --position-column position --fee-rate 0.001 --capital 10000
  profit review prices.csv --fills fills.csv --what-if stop-loss=0.02 --what-if time-stop=10";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Review {
    /// A change to try in place of the usual ones: enter-later, exit-later or time-stop with a number of ticks, or
    /// stop-loss or take-profit with a fraction of the price; it may be repeated
    #[arg(long, value_name = "KIND=SIZE", value_parser = change)]
    what_if: Vec<Change>,
    /// The money that you began with, which adds percentages
    #[arg(long, value_name = "X", value_parser = capital, allow_negative_numbers = true)]
    capital: Option<f64>,
    /// Write one HTML page with the verdict, the charts and the tables
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write a CSV with one row for each round trip
    #[arg(long, value_name = "FILE")]
    round_trips: Option<PathBuf>,
    /// Replace a file even if it is not an earlier output of the same kind
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    job: Job,
}

pub fn change(text: &str) -> Result<Change, String> {
    text.parse().map_err(|error: crate::model::Error| error.problem(|field| field.to_string()))
}

pub fn capital(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|capital: &f64| capital.is_normal() && *capital > 0.0).ok_or("expected an amount above 0")
}

/// Refuses rules that no review can have, before any input is read.
pub fn check_objective(question: &Question) -> anyhow::Result<()> {
    Ok(if question.terms.objective == Objective::LogReturn { Err(Recorder::no_log_return()) } else { Ok(()) }?)
}

impl Review {
    pub fn run(self) -> anyhow::Result<()> {
        block_on(self.review())
    }

    async fn review(&self) -> anyhow::Result<()> {
        let job = &self.job;
        ensure!(
            job.reading.has_own_trading(),
            "a review needs your trading; add --fills FILE or --position-column NAME"
        );
        let question = Question { purpose: Purpose::Review, ..job.question()? };
        check_objective(&question)?;
        let inquiry = Inquiry::default().with_what_ifs(self.what_if.clone());
        inquiry.check()?;
        let place = job.place().await?;
        let mut stager = Stager::new([job.input_path().as_ref(), job.reading.fills()], self.overwrite);
        let mut page = stager.stage("--report", &self.report, OutputKind::Review)?;
        let mut list = stager.stage("--round-trips", &self.round_trips, OutputKind::RoundTrips)?;

        let loaded = job.load(&question)?;
        let inquiry = &Inquiry { periods: loaded.periods.clone(), ..inquiry };
        let limits = &mut { Limits::OWN_PROCESS };
        let busy = show_busy("reviewing")?;
        let (traded, accounts) = loaded.accounts(inquiry, limits)?;
        let series = Vec::from_iter(traded.iter().map(|&at| &loaded.series[at]));
        let mut each = Vec::new();
        for (account, series) in accounts.iter().zip(&series) {
            each.push(place.review(account, inquiry, loaded.ticks(series, true)).await?);
        }
        let together = (each.len() > 1).then(|| total(&accounts, &each, inquiry, limits)).transpose()?;
        let has_total = loaded.has_total && loaded.series.len() > 1;
        let schedule = inquiry.check()?;
        let whole = together.as_ref().unwrap_or(&each[0]);
        let reviews = &Reviews {
            each: series.iter().map(|series| series.symbol.as_deref()).zip(&each).collect(),
            total: has_total.then_some(whole),
            periods: schedule.as_ref(),
        };

        if let Some(page) = &mut page {
            let sheet = Sheet {
                names: &Vec::from_iter(series.iter().map(|series| loaded.name(series))),
                accounts: &accounts,
                reviews: &each,
                whole,
                is_partial: !loaded.has_total && each.len() > 1,
                inquiry,
                capital: self.capital,
                time_zone: loaded.zone_name(),
            };
            page.write_all(sheet.document(limits)?.as_bytes())?;
        }
        if let Some(list) = &mut list {
            let times = series.iter().filter(|_| loaded.has_times()).map(|series| loaded.lookup(series));
            write_round_trips(list, reviews, &mut Vec::from_iter(times))?;
        }
        let mut out = BufWriter::new(Staged::stdout());
        if job.json {
            write_json(&mut out, reviews)?;
        } else {
            let fall = self.capital.map(|capital| worst_fall(&accounts, capital, limits)).transpose()?;
            write_text(&mut out, reviews, self.capital.zip(fall))?;
        }
        drop(busy);
        if series.len() < loaded.series.len() {
            note(format!(
                "you traded {} of the {} symbols, and only those are reviewed",
                series.len(),
                loaded.series.len()
            ));
        }
        for (symbol, review) in &reviews.each {
            warn_of_broken_rules(*symbol, review.broken_rules.iter().map(String::as_str));
        }
        Staged::commit_all([Some(Staged::unbuffer(out)?), page, list].into_iter().flatten().collect())
    }
}
