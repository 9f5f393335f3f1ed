//! `profit series export`: stored ticks as CSV that `append` reads back.

use std::{
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, ensure};

use super::{
    range::RangeFlags,
    stored::{Client, Stored},
};
use crate::{
    cli::{client::explain, outputs::stage_file, rules::session_zone},
    model::{
        Decimal, Fill, Prices, Rules, Ticks,
        quantity::{self, MAX_SIZE},
    },
    report::{
        OutputKind, Staged,
        stderr::{note, warn},
    },
    series::Selection,
    wire::pb,
};

#[derive(clap::Args)]
pub struct Export {
    /// The series
    name: String,
    /// The CSV to write [default: stdout]
    file: Option<PathBuf>,
    /// Write its fills to this CSV
    #[arg(long, value_name = "FILE")]
    fills: Option<PathBuf>,
    /// Replace a file even if it is not an earlier export
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    range: RangeFlags,
}

/// A series may go over from one price to quotes, or between positions and fills. The export then starts again.
#[derive(Default)]
struct Form {
    has_quotes: bool,
    /// Whether the positions are written as fills too.
    has_only_fills: bool,
}

pub fn time_text(time: i64) -> String {
    jiff::Timestamp::from_nanosecond(time.into()).expect("64 bits of nanoseconds are in range").to_string()
}

impl Export {
    pub async fn run(&self, client: &mut Client) -> anyhow::Result<()> {
        let rules = Stored::get(client, &self.name).await?.rules;
        let mut form = Form::default();
        while !self.write(client, &rules, &mut form).await? {}
        Ok(())
    }

    /// Returns `false`, having written nothing, if later ticks need another `form`, which it then has.
    async fn write(&self, client: &mut Client, rules: &Rules, form: &mut Form) -> anyhow::Result<bool> {
        let stage = |flag, path: &Option<PathBuf>, kind| {
            path.as_ref().map(|path| stage_file(flag, path, kind, self.overwrite)).transpose()
        };
        let mut out =
            BufWriter::new(stage("export", &self.file, OutputKind::ExportedTicks)?.unwrap_or_else(Staged::stdout));
        let mut fills_out = stage("--fills", &self.fills, OutputKind::ExportedFills)?.map(BufWriter::new);
        if let Some(fills_out) = &mut fills_out {
            let target = &fills_out.get_ref().target;
            ensure!(*target != out.get_ref().target, "{} is given for both the ticks and --fills", target.display());
            writeln!(fills_out, "tick_index,quantity,price,fee")?;
        }
        let Selection { start_index, end_index, start_time, end_time } =
            self.range.selection(session_zone(rules.terms()).as_ref())?;
        let request = pb::ReadTicksRequest { name: self.name.clone(), start_index, end_index, start_time, end_time };
        let mut responses = client.read_ticks(request).await.map_err(explain)?.into_inner();
        let mut first_index = None;
        let mut has_fills = false;
        let mut has_rebates = false;
        let mut flags = String::new();
        let mut has_positions = false;
        let mut position = Decimal::default();
        while let Some(response) = responses.message().await.map_err(explain)? {
            let mut ticks = Ticks::try_from(response.ticks.unwrap_or_default())?;
            let has_quotes = ticks.column_lengths().1.is_some();
            if first_index.is_none() {
                form.has_quotes |= has_quotes;
                has_positions = !ticks.positions.is_empty() && !form.has_only_fills;
                flags = write_heading(&mut out, &ticks, form.has_quotes, has_positions)?;
                let opening: Decimal =
                    response.opening_position.parse().context("the server sent no opening position")?;
                if !opening.is_zero() && !ticks.is_empty() {
                    ticks.fills.to_mut().insert(0, Fill::new(response.offset, opening));
                }
            } else if (has_quotes && !form.has_quotes) || (has_positions && ticks.positions.is_empty()) {
                form.has_quotes |= has_quotes;
                form.has_only_fills |= ticks.positions.is_empty();
                return Ok(false);
            }
            let after = ticks.position_after(position);
            if !has_positions && !ticks.positions.is_empty() {
                let fills = ticks.own_fills(response.offset, quantity::to_units(position).unwrap_or_default());
                let fills = Vec::from_iter(fills.filter(|fill| !fill.quantity.is_zero() || first_index.is_none()));
                ticks = ticks.with_positions(Vec::new()).with_fills(fills);
            }
            position = after;
            has_rebates |= ticks.fills.iter().any(|fill| fill.fee.is_some_and(Decimal::is_negative));
            write_ticks(&mut out, &ticks, rules.grid_scale(), form.has_quotes)?;
            let first_index = *first_index.get_or_insert(response.offset);
            has_fills |= !ticks.fills.is_empty();
            for pb::Fill { index, quantity, price, fee, .. } in ticks.fills.iter().map(pb::Fill::from) {
                fills_out
                    .iter_mut()
                    .try_for_each(|out| writeln!(out, "{},{quantity},{price},{fee}", index - first_index))?;
            }
        }
        match self.fills.as_ref().filter(|_| has_fills) {
            Some(path) if has_rebates => flags += &format!(" --fills {} --fills-costs positive", path.display()),
            Some(path) => flags += &format!(" --fills {}", path.display()),
            None if has_fills => warn("the series has fills, which --fills FILE would write".into()),
            None => {}
        }
        if !flags.is_empty() {
            note(format!("to append it again, add{flags}"));
        }
        let staged = [Some(out), fills_out].into_iter().flatten().map(Staged::unbuffer);
        Staged::commit_all(staged.collect::<Result<_, _>>()?).map(|()| true)
    }
}

/// Returns the flags that would make the reader take the columns that it does not take by itself.
fn write_heading(
    out: &mut impl Write,
    ticks: &Ticks<'_>,
    as_quotes: bool,
    has_positions: bool,
) -> std::io::Result<String> {
    let columns = [
        ("time", "", !ticks.times.is_empty()),
        (if as_quotes { "bid,ask" } else { "price" }, "", true),
        ("bid_size,ask_size", " --bid-size-column bid_size", ticks.has_sizes()),
        ("position", " --position-column position", has_positions),
    ];
    let present = || columns.iter().filter(|column| column.2);
    writeln!(out, "{}", Vec::from_iter(present().map(|column| column.0)).join(","))?;
    Ok(present().map(|column| column.1).collect())
}

fn write_ticks(out: &mut impl Write, ticks: &Ticks<'_>, scale: u32, as_quotes: bool) -> std::io::Result<()> {
    for at in 0..ticks.len() {
        let [bid, ask] = match &ticks.prices {
            Prices::Doubles(quotes) => {
                [quotes.bids[at], quotes.asks()[at]].map(|price| Decimal::from_double(price).unwrap_or_default())
            }
            Prices::Fixed(quotes) => {
                [quotes.bids[at], quotes.asks()[at]].map(|units| Decimal::new(units.into(), scale))
            }
        };
        let sizes = ticks.sizes.iter().filter_map(|column| Some(column.get(at)?.min(MAX_SIZE).to_string()));
        let cells = ticks
            .times
            .get(at)
            .copied()
            .map(time_text)
            .into_iter()
            .chain([Some(bid), as_quotes.then_some(ask)].into_iter().flatten().map(String::from))
            .chain(sizes)
            .chain(ticks.positions.get(at).map(i32::to_string));
        writeln!(out, "{}", Vec::from_iter(cells).join(","))?;
    }
    Ok(())
}
