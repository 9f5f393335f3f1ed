//! `profit compare`.

use std::{
    collections::HashSet,
    io::BufWriter,
    path::{Path, PathBuf},
};

use anyhow::ensure;

use super::{
    reading::ReadingFlags,
    review::{capital, check_objective},
    rules::RuleFlags,
};
use crate::{
    engine::Limits,
    report::{
        Staged,
        review::{write_standings, write_standings_json},
        stderr::show_busy,
    },
    review::Sweep,
};

const EXAMPLES: &str = "Examples:
  profit compare prices.csv sweep/*.csv
  profit compare prices.parquet fast.csv slow.csv --fee-rate 0.001 --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// The prices that every variant traded; - reads stdin
    #[arg(value_name = "PRICES")]
    prices: PathBuf,
    /// A table of fills for each variant that you tried, the bad ones too
    #[arg(value_name = "FILLS", required = true)]
    variants: Vec<PathBuf>,
    /// The money that you began with, which adds percentages
    #[arg(long, value_name = "X", value_parser = capital, allow_negative_numbers = true)]
    capital: Option<f64>,
    /// Print JSON, one object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<()> {
        ensure!(
            !self.reading.has_own_trading(),
            "list the variants' files after the prices, with no --fills or --position-column"
        );
        Sweep::check_count(self.variants.len())?;
        let question = self.rules.checked_question()?;
        check_objective(&question)?;
        let loaded = self.reading.load_variants(&self.prices, &self.variants, &question)?;
        let limits = &mut { Limits::OWN_PROCESS };
        let busy = show_busy("comparing")?;
        let mut sweep = loaded.sweep(limits)?;
        loaded.add_variants(&mut sweep, limits)?;
        let standings = sweep.finish(limits)?;
        drop(busy);
        let mut out = BufWriter::new(Staged::stdout());
        match self.json {
            true => write_standings_json(&mut out, &standings, &self.names())?,
            false => write_standings(&mut out, &standings, &self.names(), self.capital)?,
        }
        Staged::commit_all(vec![Staged::unbuffer(out)?])
    }

    /// The files' names, or their paths if the names do not tell them apart.
    fn names(&self) -> Vec<String> {
        let name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let names = Vec::from_iter(self.variants.iter().map(|path| name(path)));
        match HashSet::<&String>::from_iter(&names).len() == names.len() {
            true => names,
            false => self.variants.iter().map(|path| path.display().to_string()).collect(),
        }
    }
}
