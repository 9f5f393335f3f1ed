//! `profit series solve`.

use std::{io, path::PathBuf, pin::pin};

use tokio::task::JoinSet;

use super::{
    range::RangeFlags,
    stored::{Client, Stored},
};
use crate::{
    cli::{
        client::{explain, next_response},
        interruption::interruption,
        outputs::stage_file,
        place::warn_of_broken_rules,
        rules::RuleFlags,
        vary::VaryFlag,
    },
    driver::Event,
    model::{Execution, Include, PERIOD_FIELDS, Totals, Variation},
    report::{Curve, CurveRow, OutputKind, Report, Reports, Screen, Subject, Table, Times, json::JsonLines},
    series::Selection,
    wire::{events::decode_piece, pb},
};

/// So many calls of `--vary` are open at once.
const CALLS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
#[command(mut_arg("vary", |vary| vary.conflicts_with_all(["follow", "after_index", "after_period"])))]
pub struct Solve {
    /// The series
    name: String,
    /// Go on with each append, printing trades as they settle, until Ctrl-C or the end of the range
    #[arg(long)]
    follow: bool,
    /// Leave out the trades that exit at or before this tick
    #[arg(long, value_name = "N")]
    after_index: Option<u64>,
    /// Leave out the periods that start at or before this time, in Unix nanoseconds
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    after_period: Option<i64>,
    /// Fail if the series has been corrected or trimmed since this revision
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    /// Fail if the series has been deleted and created again since it had this id
    #[arg(long, value_name = "N")]
    series_id: Option<u64>,
    /// Also give the results of each such period, such as 1d or 1mo
    #[arg(long, value_name = "EVERY")]
    periods: Option<String>,
    /// Also give the best profit for every number of trades
    #[arg(long, conflicts_with = "follow")]
    frontier: bool,
    /// Print the totals without the trades
    #[arg(long)]
    totals_only: bool,
    #[command(flatten)]
    vary: VaryFlag,
    /// With --vary, an SVG of the curve
    #[arg(long, value_name = "FILE", requires = "vary")]
    chart: Option<PathBuf>,
    /// Replace a file even if it is not an earlier chart
    #[arg(long, requires = "chart")]
    overwrite: bool,
    #[command(flatten)]
    range: RangeFlags,
    #[command(flatten)]
    rules: RuleFlags,
}

/// A stored tick has its own time.
pub struct StoredTimes;

impl Times for StoredTimes {
    fn text(&mut self, tick: &Execution) -> io::Result<String> {
        Ok(tick.time.map(super::export::time_text).unwrap_or_default())
    }

    fn moment(&mut self, tick: &Execution) -> io::Result<Option<i64>> {
        Ok(tick.time)
    }
}

impl Solve {
    /// Rule flags take the place of the series' own rules, one by one.
    pub async fn run(&self, client: &mut Client, json: bool) -> anyhow::Result<()> {
        let stored = Stored::get(client, &self.name).await?;
        let rules = self.rules.over(&stored.terms()).check()?;
        let periods = self.periods.as_deref().map(|every| self.rules.calendar(every, rules.terms().session.as_ref()));
        let schedule = periods.as_ref().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?;
        let include = Include { trades: !self.totals_only, frontier: self.frontier, periods, labels: false };
        let zone = self.rules.zone(rules.terms());
        let Selection { start_index, end_index, start_time, end_time } = self.range.selection(zone.as_ref())?;
        let Self { follow, after_index, after_period, revision, .. } = *self;
        let request = pb::SolveSeriesRequest {
            name: self.name.clone(),
            rules: (*rules.terms() != stored.terms()).then(|| (&rules).into()),
            include: Some((&include).into()),
            start_index,
            end_index,
            start_time,
            end_time,
            follow,
            after_index,
            after_period,
            revision,
            series_id: self.series_id.unwrap_or(stored.id),
        };
        if let Some(variation) = self.vary.variation(self.rules.calendar("", None))? {
            return self.vary(client, &stored, request, &variation, json).await;
        }
        let report: Box<dyn Report> = match (follow, json) {
            (true, _) => Box::new(Screen::new(json, true)),
            (false, true) => Box::new(JsonLines::new(include, false)),
            (false, false) => Box::new(Table::new(include)),
        };
        let (mut reports, mut interrupted) = (Reports(vec![report]), pin!(interruption()?));
        let subject = &mut Subject { symbol: None, rules: &rules, periods: schedule.as_ref(), times: &mut StoredTimes };
        let mut responses = client.solve_series(request).await.map_err(explain)?.into_inner();
        loop {
            let response = tokio::select! {
                response = next_response(&mut responses) => response?,
                () = &mut interrupted => return if follow { Ok(()) } else { Err(anyhow::anyhow!("interrupted")) },
            };
            let events = decode_piece(&response.solution.unwrap_or_default(), response.done)?;
            if let Some(Event::Done(totals)) = events.last() {
                warn_of_broken_rules(None, totals.broken_rules.names());
            }
            reports.take(events.into_iter(), subject)?;
            if response.done {
                return reports.finish();
            }
        }
    }

    /// Every call names the revision and the end that the series had at first, so that all rows are of the same ticks.
    async fn vary(
        &self,
        client: &Client,
        stored: &Stored,
        mut request: pb::SolveSeriesRequest,
        variation: &Variation,
        json: bool,
    ) -> anyhow::Result<()> {
        let base = self.rules.over(&stored.terms());
        let all_rules =
            (0..variation.count()).map(|at| variation.terms(at, &base).check()).collect::<Result<Vec<_>, _>>()?;
        let chart = self
            .chart
            .as_ref()
            .map(|path| stage_file("--chart", path, OutputKind::Chart, self.overwrite))
            .transpose()?;
        chart.iter().try_for_each(|_| Curve::check_chart(variation, 1))?;
        request.include = None;
        request.revision.get_or_insert(stored.revision);
        request.end_index = Some(
            stored.totals.tick_count.min(request.end_index.unwrap_or(u64::MAX)).max(request.start_index.unwrap_or(0)),
        );
        let mut rows =
            Vec::from_iter(all_rules.iter().map(|rules| CurveRow { symbol: None, rules, totals: Totals::default() }));
        let mut waiting = all_rules.iter().enumerate();
        let mut calls = JoinSet::new();
        loop {
            for (at, rules) in waiting.by_ref().take(CALLS_AT_ONCE - calls.len()) {
                let call = last_totals(
                    client.clone(),
                    pb::SolveSeriesRequest { rules: Some(rules.into()), ..request.clone() },
                );
                calls.spawn(async move { (at, call.await) });
            }
            let Some((at, totals)) = calls.join_next().await.transpose()? else { break };
            rows[at].totals = totals.map_err(|error| error.context(format!("with {}", variation.describe(at))))?;
        }
        Curve { variation, rows }.print(json, chart)
    }
}

async fn last_totals(mut client: Client, request: pb::SolveSeriesRequest) -> anyhow::Result<Totals> {
    let mut responses = client.solve_series(request).await.map_err(explain)?.into_inner();
    loop {
        if let pb::SolveSeriesResponse { done: true, solution, .. } = next_response(&mut responses).await? {
            return Ok((&solution.unwrap_or_default()).try_into()?);
        }
    }
}
