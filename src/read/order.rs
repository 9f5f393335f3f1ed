//! Which way a series' rows run, under each reading of its dates.

use anyhow::bail;

use super::{
    batch::Batch,
    cells::{
        number,
        time::{DateOrder, Parser, Shape, Stamp, Zone},
        units::{DAY, HOUR},
    },
    layout::Layout,
    notes::{Note, quoted},
    options::Options,
};
use crate::model::words::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowOrder {
    OldestFirst,
    NewestFirst,
    /// To be sorted.
    Mixed,
}

/// How to put a series in order.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub row_order: RowOrder,
    /// The readings of its dates that remain possible. Empty when its times are of no use.
    pub readings: Vec<usize>,
    /// Why its times do not name moments in order, if they do not.
    pub doubt: Option<&'static str>,
    /// Whether the times step back as at a clock change, which the file's zone must confirm.
    pub has_clock_change: bool,
}

/// How well the rows fit one order of rows.
#[derive(Clone, Copy, Default)]
struct Fit {
    furthest: Option<i128>,
    advances: u64,
    /// The first line that steps back by no more than a clock change does.
    clock_change: Option<u64>,
    /// The first line that steps back otherwise.
    broken: Option<u64>,
}

impl Fit {
    #[inline(always)]
    fn observe(&mut self, time: i128, tolerance: i128, line: u64) {
        let furthest = self.furthest.get_or_insert(time);
        if time > *furthest {
            *furthest = time;
            self.advances += 1;
        } else if time < *furthest {
            if furthest.saturating_sub(time) <= tolerance { &mut self.clock_change } else { &mut self.broken }
                .get_or_insert(line);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Reading {
    forward: Fit,
    backward: Fit,
    unreadable: u64,
    first_unreadable: Option<u64>,
    previous: Option<i128>,
    /// Steps back that are shaped like the turn of a session: by hours, and within one date.
    session_turns: u64,
    other_steps_back: u64,
    days: u64,
}

impl Reading {
    #[inline(always)]
    fn observe(&mut self, time: Option<i128>, tolerance: i128, line: u64) {
        let Some(time) = time else {
            self.unreadable += 1;
            self.first_unreadable.get_or_insert(line);
            return;
        };
        let previous = self.previous.replace(time).unwrap_or(time);
        let is_same_day = previous.div_euclid(DAY) == time.div_euclid(DAY);
        self.days += u64::from(!is_same_day);
        if time < previous {
            *if is_same_day && previous - time > 3 * HOUR {
                &mut self.session_turns
            } else {
                &mut self.other_steps_back
            } += 1;
        }
        self.forward.observe(time, tolerance, line);
        self.backward.observe(-time, tolerance, line);
    }

    /// The order of rows that fits best, and how well it does.
    fn best(&self) -> (RowOrder, &Fit) {
        let rank = |fit: &Fit| (fit.broken.is_none(), fit.advances, fit.broken);
        match rank(&self.backward) > rank(&self.forward) {
            true => (RowOrder::NewestFirst, &self.backward),
            false => (RowOrder::OldestFirst, &self.forward),
        }
    }
}

#[derive(Default)]
pub struct Order {
    /// One for each [`DateOrder`]. Only the first is updated until some date reads differently under another.
    readings: [Reading; 3],
    diverged: bool,
    rows: u64,
    any_dated: bool,
    any_clocked: bool,
    any_unknown_zone: bool,
    last_time_of_day: Option<i128>,
    /// The first time with no digit in it, such as "Total".
    first_word: Option<(u64, String)>,
}

impl Order {
    /// Observes every row of a batch that has times.
    pub fn observe_all(&mut self, batch: &Batch, parser: &mut Parser) {
        if batch.times.plain().is_some_and(|(times, shape)| self.skim(times, shape)) {
            return;
        }
        for (row, &line) in batch.lines.iter().enumerate() {
            let stamp = batch.times.stamp(row, parser);
            // Only a time that cannot be read is looked at as text.
            let text = if stamp.is_none() { batch.times.text(row) } else { Default::default() };
            self.observe(stamp, &text, line as u64);
        }
    }

    /// The usual case, many times faster: one order is already ruled out, and these times only go on in the other.
    fn skim(&mut self, times: &[i64], shape: Shape) -> bool {
        let (Some(&first), Some(&last)) = (times.first(), times.last()) else { return true };
        let steps = || times.iter().zip(&times[1..]);
        let (rises, falls) =
            steps().fold((0, 0), |(rises, falls), (a, b)| (rises + u64::from(a < b), falls + u64::from(a > b)));
        let Reading { forward, backward, .. } = &mut self.readings[0];
        let (fit, sign, steps_back) = match (forward.broken, backward.broken) {
            _ if self.diverged || (shape.clocked && !shape.dated) => return false,
            (None, Some(_)) => (forward, 1, falls),
            (Some(_), None) => (backward, -1, rises),
            _ => return false,
        };
        let Some(furthest) = fit.furthest.filter(|&furthest| steps_back == 0 && furthest <= sign * i128::from(first))
        else {
            return false;
        };
        fit.advances += rises + falls + u64::from(furthest < sign * i128::from(first));
        fit.furthest = Some(sign * i128::from(last));
        self.readings[0].previous = Some(last.into());
        self.readings[0].days += last.abs_diff(first) / DAY as u64;
        self.rows += times.len() as u64;
        self.note_shape(shape);
        true
    }

    /// Returns the row's time under each reading. A time of day counts from the first row's midnight.
    #[inline(always)]
    pub fn observe(&mut self, stamp: Option<Stamp>, text: &[u8], line: u64) -> [Option<i128>; 3] {
        let mut times = stamp.map_or([None; 3], |stamp| stamp.readings);
        if stamp.is_some_and(|stamp| stamp.shape.clocked && !stamp.shape.dated) {
            times = [times[0].map(|time| self.across_midnight(time)); 3];
        }
        let tolerance =
            if stamp.is_some_and(|stamp| stamp.shape.clocked && stamp.shape.zone != Zone::Known) { HOUR } else { 0 };
        if !self.diverged && (times[0] != times[1] || times[0] != times[2]) {
            (self.diverged, self.readings) = (true, [self.readings[0]; 3]);
        }
        self.readings[0].observe(times[0], tolerance, line);
        if self.diverged {
            self.readings[1].observe(times[1], tolerance, line);
            self.readings[2].observe(times[2], tolerance, line);
        }
        self.rows += 1;
        if let Some(stamp) = stamp {
            self.note_shape(stamp.shape);
        }
        if stamp.is_none() && !text.iter().any(u8::is_ascii_digit) && !number::is_missing(text) {
            self.first_word.get_or_insert_with(|| (line, quoted(text)));
        }
        times
    }

    /// The one of `times` that every reading which is still possible agrees on.
    pub fn certain(&self, times: [Option<i128>; 3], given: Option<DateOrder>) -> Option<i128> {
        self.candidates(given).into_iter().map(|at| times[at]).reduce(|a, b| a.filter(|_| a == b))?
    }

    fn note_shape(&mut self, shape: Shape) {
        self.any_dated |= shape.dated;
        self.any_clocked |= shape.clocked;
        self.any_unknown_zone |= shape.zone == Zone::Unknown;
    }

    /// Whether a quarter of the rows or more bring no new time.
    pub fn repeats_times(&self) -> bool {
        4 * (self.readings[0].best().1.advances + 1) <= 3 * self.rows
    }

    /// What to do about rows that are out of order. Sorting is advised only where it cannot give a wrong answer.
    fn remedy(&self, reading: usize, layout: &Layout) -> String {
        let Reading { session_turns, other_steps_back, days, .. } = self.readings[reading];
        let keep = "if the rows are oldest first, add --time-column none";
        if self.any_clocked && !self.any_dated {
            format!("these times have no date, so name a column of dates with --time-column, or {keep}")
        } else if other_steps_back == 0 && session_turns <= days + 1 {
            format!(
                "it looks like a night session that bears the next day's date, or a clock without AM and PM; {keep}"
            )
        } else if !layout.possible_symbols.is_empty() {
            let columns = &layout.possible_symbols;
            format!(
                "if one of the columns {columns} tells series apart, name it with --symbol-column; if the rows are one series, mend the row or add --sort"
            )
        } else {
            "mend the row, or if the rows are one series, add --sort".into()
        }
    }

    /// Times of day that leap by nearly a whole day have passed midnight.
    fn across_midnight(&mut self, time: i128) -> i128 {
        let last = self.last_time_of_day.unwrap_or(time);
        let same_day = last.div_euclid(DAY) * DAY + time;
        let leap = same_day - last;
        *self.last_time_of_day.insert(same_day - if leap.abs() > 20 * HOUR { leap.signum() * DAY } else { 0 })
    }

    /// The readings under which the fewest times are unreadable.
    fn candidates(&self, given: Option<DateOrder>) -> Vec<usize> {
        let all = if !self.diverged { 0..1 } else { given.map_or(0..3, |order| order as usize..order as usize + 1) };
        let fewest = all.clone().map(|at| self.readings[at].unreadable).min();
        all.filter(|&at| Some(self.readings[at].unreadable) == fewest).collect()
    }

    /// For rows that cannot be turned round: the line at which every reading has gone back in time.
    pub fn step_back(&self, given: Option<DateOrder>) -> Option<u64> {
        let line = |fit: Fit| fit.broken.or(fit.clock_change.filter(|_| fit.advances == 0));
        self.candidates(given)
            .into_iter()
            .map(|at| line(self.readings[at].forward))
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()
    }

    /// `subject` begins each note, and names the series where there are several.
    pub fn verdict(
        &self,
        options: &Options,
        layout: &Layout,
        subject: &str,
        notes: &mut Vec<Note>,
    ) -> anyhow::Result<Verdict> {
        let mut readings = self.candidates(options.date_order);
        let Reading { unreadable, first_unreadable, .. } = self.readings[readings[0]];
        if let Some(line) = first_unreadable {
            if options.sort {
                bail!("line {line}: the time cannot be read, so --sort cannot place the row");
            }
            if 2 * unreadable > self.rows {
                notes.push(Note::Warning(format!(
                    "{subject}times cannot be read (line {line}), so the file's order is taken as oldest first"
                )));
                return Ok(Verdict { doubt: Some("they cannot be read"), ..Verdict::UNTIMED });
            }
            if let Some((line, word)) = &self.first_word {
                bail!("line {line}: {word} is not a time; remove the row if it is a total or a remark");
            }
            notes.push(Note::Warning(format!(
                "{subject}{} cannot be read, first on line {line}; such rows keep their places",
                counted(unreadable, "time")
            )));
        }
        let fit = |at: usize| self.readings[at].best();
        let furthest_break = readings.iter().filter_map(|&at| fit(at).1.broken).max().unwrap_or(0);
        let in_order: Vec<usize> = readings.iter().copied().filter(|&at| fit(at).1.broken.is_none()).collect();
        if in_order.is_empty() && !options.sort {
            bail!("line {furthest_break}: {subject}the time is out of order; {}", self.remedy(readings[0], layout));
        }
        if !in_order.is_empty() {
            readings = in_order;
        }
        let mut doubt = match () {
            _ if !self.any_dated => Some("they have no date"),
            _ if unreadable > 0 => Some("some cannot be read"),
            _ if self.any_unknown_zone && layout.zone.is_none() => {
                Some("their zone is not known; add --file-time-zone")
            }
            _ if readings.len() > 1 => Some("day, month and year are ambiguous; add --date-order"),
            _ => None,
        };
        if self.any_unknown_zone && layout.zone.is_none() {
            notes.push(Note::Remark(format!(
                "{subject}the times name a zone that is not known; give it with --file-time-zone"
            )));
        }
        // A short year hardly ever comes first, so that reading counts only when it is the last one left.
        if readings.len() > 1 {
            readings.retain(|&at| at != DateOrder::Ymd as usize);
        }
        let (row_order, best) = fit(readings[0]);
        if options.sort {
            return Ok(Verdict { row_order: RowOrder::Mixed, readings, doubt, has_clock_change: false });
        }
        if readings.iter().any(|&at| fit(at).0 != row_order) {
            bail!("{subject}{}", Verdict::AMBIGUOUS);
        }
        if row_order == RowOrder::NewestFirst {
            notes.push(Note::Remark(format!("{subject}rows are newest first, so they were reversed")));
        }
        let has_clock_change = best.clock_change.is_some() && layout.zone.is_some() && doubt.is_none();
        if let Some(line) = best.clock_change.filter(|_| !has_clock_change) {
            let taken = "taken as the autumn clock change, so rows keep their order; --file-time-zone would confirm it";
            notes.push(Note::Warning(format!("{subject}line {line}: the time steps back by up to an hour, {taken}")));
            doubt = doubt.or(Some("they step back at a clock change"));
        }
        Ok(Verdict { row_order, readings, doubt, has_clock_change })
    }
}

impl Verdict {
    pub const AMBIGUOUS: &str =
        "the order of the rows depends on whether day or month comes first; add --date-order dmy or --date-order mdy";
    pub const UNTIMED: Self = Self {
        row_order: RowOrder::OldestFirst,
        readings: Vec::new(),
        doubt: Some("the file has none"),
        has_clock_change: false,
    };
}
