//! The flags that ask for files, and the reports behind them.

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};

use crate::report::{Chart, LabelTable, Outline, OutputKind, Report, Staged, TradeList};

/// Endings that promise a format. Others, such as `.txt` or none, promise nothing.
const FORMATS: &str = "csv tsv svg parquet pq json jsonl ndjson xlsx xls ods feather arrow h5 npy pkl gz zst zip bz2 xz png jpg jpeg gif webp pdf html";

#[derive(clap::Args)]
#[command(next_help_heading = "Files to write")]
pub struct Outputs {
    /// A CSV with one row a trade
    #[arg(long, value_name = "FILE")]
    trades: Option<PathBuf>,
    /// A CSV with the position held after each row of the input, in the input's order
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Add to --labels what the wrong label costs, the running profit, and when each label became known
    #[arg(long, requires = "labels")]
    pub label_details: bool,
    /// An SVG of the price, the trades and the running profit, with your own beside the best
    #[arg(long, value_name = "FILE")]
    pub chart: Option<PathBuf>,
    /// Replace a file even if it is not an earlier output of the same kind
    #[arg(long)]
    pub overwrite: bool,
}

impl Outputs {
    pub fn is_empty(&self) -> bool {
        self.trades.is_none() && self.labels.is_none() && self.chart.is_none()
    }

    /// Fails before any work if a file cannot be written, or is an input or another output.
    pub fn stage(&self, inputs: [Option<&PathBuf>; 2]) -> anyhow::Result<StagedOutputs> {
        let mut stager = Stager::new(inputs, self.overwrite);
        Ok(StagedOutputs {
            trades: stager.stage("--trades", &self.trades, OutputKind::Trades)?,
            labels: stager.stage("--labels", &self.labels, OutputKind::Labels)?,
            chart: stager.stage("--chart", &self.chart, OutputKind::Chart)?,
            label_details: self.label_details,
        })
    }
}

/// Prepares the files of one command, so that none takes the place of an input or of another.
pub struct Stager {
    taken: Vec<PathBuf>,
    overwrite: bool,
}

impl Stager {
    pub fn new(inputs: [Option<&PathBuf>; 2], overwrite: bool) -> Self {
        Self { taken: inputs.into_iter().flatten().filter_map(|input| input.canonicalize().ok()).collect(), overwrite }
    }

    pub fn stage(&mut self, flag: &str, path: &Option<PathBuf>, kind: OutputKind) -> anyhow::Result<Option<Staged>> {
        let Some(path) = path else { return Ok(None) };
        let clash = || anyhow!("{} is already the input or another output", path.display());
        // An input is never replaced, so this comes before the refusal that suggests --overwrite.
        ensure!(!path.canonicalize().is_ok_and(|target| self.taken.contains(&target)), clash());
        let staged = stage_file(flag, path, kind, self.overwrite)?;
        ensure!(!self.taken.contains(&staged.target), clash());
        self.taken.push(staged.target.clone());
        Ok(Some(staged))
    }
}

/// Refuses a name that promises another format than the one that would be written.
pub fn stage_file(flag: &str, path: &Path, kind: OutputKind, overwrite: bool) -> anyhow::Result<Staged> {
    let format = kind.extension();
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        ending == format || !FORMATS.split(' ').any(|known| known == ending),
        "{flag} writes {}, but {} promises another format; end the name in .{format}",
        format.to_uppercase(),
        path.display()
    );
    Staged::create(path, kind, overwrite)
}

pub struct StagedOutputs {
    trades: Option<Staged>,
    labels: Option<Staged>,
    chart: Option<Staged>,
    label_details: bool,
}

impl StagedOutputs {
    pub fn reports<'a>(self, input: &'a Outline<'a>) -> anyhow::Result<Vec<Box<dyn Report + 'a>>> {
        let mut reports: Vec<Box<dyn Report>> = Vec::new();
        if let Some(out) = self.trades {
            reports.push(Box::new(TradeList::new(out, input)?));
        }
        if let Some(out) = self.labels {
            reports.push(Box::new(LabelTable::new(out, input, self.label_details)));
        }
        if let Some(out) = self.chart {
            reports.push(Box::new(Chart::new(out, input)?));
        }
        Ok(reports)
    }
}
