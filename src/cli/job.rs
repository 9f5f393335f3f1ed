//! What `solve` and `watch` share: the prices to read, the rules, and where to solve.

use std::{
    io::{self, Cursor, IsTerminal},
    path::PathBuf,
};

use clap::error::ErrorKind;

use super::{client, place::Place, reading::ReadingFlags, rules::RuleFlags, spelling::print_notes};
use crate::{
    formats::Source,
    model::{Calendar, Decimal, Direction, Objective, PERIOD_FIELDS},
    report::stderr::note,
    table::{self, Loaded, Options, Question, cells::number::Mark},
};

#[derive(clap::Args)]
pub struct Job {
    /// CSV, a plain list, JSON, Parquet or a workbook, compressed or not; - or nothing reads stdin
    pub file: Option<PathBuf>,
    /// Prices separated by commas, in place of a file
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, conflicts_with_all = ["file", "reading", "own_fills"])]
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
    pub reading: ReadingFlags,
    #[command(flatten)]
    client: client::Options,
}

impl Job {
    /// Checked before any input is read, as far as that can be done without the scale.
    pub fn question(&self) -> anyhow::Result<Question> {
        let question = self.rules.checked_question()?;
        let terms = &question.terms;
        if terms.objective == Objective::LogReturn && terms.sides() != Direction::Long {
            note("under log return a short is an inverse payoff: from 100 to 50 it doubles, where a cash short makes 1.5 times".into());
        }
        let periods = self.periods();
        periods.as_ref().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?;
        Ok(Question { periods, ..question })
    }

    fn periods(&self) -> Option<Calendar> {
        self.periods.as_deref().map(|every| self.rules.calendar(every, None))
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

    pub fn load(&self, question: &Question) -> anyhow::Result<Loaded> {
        let Some(list) = &self.prices else {
            if self.file.is_none() && io::stdin().is_terminal() {
                clap::Error::raw(
                    ErrorKind::MissingRequiredArgument,
                    "give a FILE, --prices, or prices on stdin; see --help\n",
                )
                .exit();
            }
            return self.reading.load(self.file.as_deref().unwrap_or("-".as_ref()), question);
        };
        let prices = list.split([',', ' ']).filter(|price| !price.is_empty());
        for (number, price) in (1..).zip(prices.clone()) {
            price
                .parse::<Decimal>()
                .map_err(|problem| anyhow::anyhow!("--prices: price {number}, {price:?}, is {problem}"))?;
        }
        let source = Source::stream("--prices".into(), Cursor::new(Vec::from_iter(prices).join("\n")));
        let options = Options { decimal: Some(Mark::Point), ..self.reading.options() };
        let loaded = table::load(self.reading.open(source, false)?, None, &options, question)?;
        print_notes(&loaded.notes);
        Ok(loaded)
    }
}
