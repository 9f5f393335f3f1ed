//! What `solve` and `watch` share: the prices to read, the rules, and where to solve.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use clap::error::ErrorKind;

use super::{client, place::Place, rules::RuleFlags};
use crate::{
    model::{Calendar, Decimal, Direction, Objective, PERIOD_FIELDS, Schedule, Terms},
    read::{self, Loaded, Source},
    report::stderr::{hidden_progress, note, show_progress, tell},
};

/// A file smaller than this is read before a bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Job {
    /// CSV, a plain list, JSON, Parquet or a workbook, compressed or not; - or nothing reads stdin
    pub file: Option<PathBuf>,
    /// Prices separated by commas, in place of a file
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, conflicts_with_all = ["file", "reading"])]
    prices: Option<String>,
    /// Print JSON, one object a line
    #[arg(long)]
    pub json: bool,
    /// Also give the results of each such period: a span that divides a day, such as 4h, or 1d, 1w, 1mo, 3mo or 1y
    #[arg(long, value_name = "EVERY")]
    periods: Option<String>,
    /// Solve on this server instead of in this process
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    #[command(flatten)]
    pub rules: RuleFlags,
    #[command(flatten)]
    reading: read::Options,
    #[command(flatten)]
    client: client::Options,
}

impl Job {
    /// Checked before any input is read, as far as that can be done without the scale.
    pub fn terms(&self) -> anyhow::Result<Terms> {
        let terms = self.rules.over(&Terms::default());
        let scale = terms.scale.unwrap_or(terms.coarsest_scale());
        Terms { scale: Some(scale), ..terms.clone() }.check()?;
        if terms.objective == Objective::LogReturn && terms.direction != Direction::Long {
            note("under log return a short is an inverse payoff: from 100 to 50 it doubles, where a cash short makes 1.5 times".into());
        }
        Ok(terms)
    }

    pub fn periods(&self) -> Option<Calendar> {
        self.periods.as_deref().map(|every| self.rules.calendar(every, None))
    }

    pub fn schedule(&self) -> anyhow::Result<Option<Schedule>> {
        Ok(self.periods().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?)
    }

    pub fn reading(&self, terms: &Terms) -> read::Options {
        let options = self.rules.reading(&self.reading, terms);
        read::Options { needs_times: options.needs_times || self.periods.is_some(), ..options }
    }

    pub async fn place(&self) -> anyhow::Result<Place> {
        Place::new(self.server.as_deref(), &self.client).await
    }

    /// The file that the prices come from, even if the shell has opened it as stdin.
    pub fn input_path(&self) -> Option<PathBuf> {
        let stdin = || Some(PathBuf::from("/dev/stdin")).filter(|path| self.prices.is_none() && path.is_file());
        self.file.clone().filter(|file| file.as_os_str() != "-").or_else(stdin)
    }

    /// Whether the prices have an end that can be read without waiting.
    pub fn is_finite(&self) -> bool {
        self.prices.is_some() || self.file.as_ref().is_some_and(|file| file.is_file())
    }

    pub fn load(&self, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
        let Some(list) = &self.prices else {
            if self.file.is_none() && io::stdin().is_terminal() {
                clap::Error::raw(
                    ErrorKind::MissingRequiredArgument,
                    "give a FILE, --prices, or prices on stdin; see --help\n",
                )
                .exit();
            }
            let mut loaded =
                load_file(self.file.as_deref().unwrap_or("-".as_ref()), &self.reading(terms), terms, keep_rows)?;
            self.rules.default_to_what_was_held(&mut loaded)?;
            return Ok(loaded);
        };
        let prices = list.split([',', ' ']).filter(|price| !price.is_empty());
        for (number, price) in (1..).zip(prices.clone()) {
            price
                .parse::<Decimal>()
                .map_err(|problem| anyhow::anyhow!("--prices: price {number}, {price:?}, is {problem}"))?;
        }
        let options = read::Options { decimal: Some(read::Mark::Point), ..self.reading(terms) };
        read::load(Source::memory("--prices", prices.collect::<Vec<_>>().join("\n").into()), &options, terms, keep_rows)
    }
}

/// Reads a file with a progress bar on a terminal, and prints the notes on it.
pub fn load_file(path: &Path, options: &read::Options, terms: &Terms, keep_rows: bool) -> anyhow::Result<Loaded> {
    let progress = hidden_progress();
    let source = Source::open(path, &progress)?;
    let template = match progress.length() {
        Some(PROGRESS_FROM_BYTES..) => Some("reading {wide_bar} {bytes}/{total_bytes}, {eta} left"),
        Some(_) => None,
        None => Some("reading, {bytes} so far").filter(|_| !io::stdin().is_terminal()),
    };
    template.map(|template| show_progress(&progress, template)).transpose()?;
    let loaded = read::load(source, options, terms, keep_rows);
    progress.finish_and_clear();
    loaded.inspect(|loaded| loaded.notes.iter().for_each(tell))
}
