//! Which way a series' rows run, under each reading of its dates.

use jiff::tz::TimeZone;

use super::{
    Options, Refusal, Result,
    batch::Batch,
    cells::{
        time::{DateOrder, Shape, Stamp, Zone},
        units::{DAY, HOUR},
        zone,
    },
    layout::{Layout, TimeColumns},
    moments::Midnights,
    refusal,
    refusal::Example,
    setting::{DATE_ORDER, FILE_TIME_ZONE, SORT, SYMBOL_COLUMN, TIME_COLUMN},
};
use crate::model::{Phrase, Wording, wording};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RowOrder {
    #[default]
    OldestFirst,
    NewestFirst,
    /// To be sorted.
    Mixed,
}

/// Why a series' times put its rows in order, and still name no moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeDoubt {
    NoTimes,
    NoDate,
    UnknownZone,
    DateOrder,
    ClockChange,
    OutOfRange,
}

impl From<TimeDoubt> for Wording {
    fn from(doubt: TimeDoubt) -> Self {
        match doubt {
            TimeDoubt::NoTimes => "the table has none".into(),
            TimeDoubt::NoDate => "they have no date".into(),
            TimeDoubt::UnknownZone => wording!["their zone may be one of several; add ", FILE_TIME_ZONE],
            TimeDoubt::DateOrder => wording!["day, month and year are ambiguous; add ", DATE_ORDER],
            TimeDoubt::ClockChange => wording!["they step back at a clock change; add ", FILE_TIME_ZONE],
            TimeDoubt::OutOfRange => "one is outside the years 1678 to 2262".into(),
        }
    }
}

/// How to put a series in order.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub row_order: RowOrder,
    /// The readings of its dates that remain possible. There is at least one.
    pub readings: Vec<usize>,
    pub doubt: Option<TimeDoubt>,
}

/// How well the rows fit one order of rows.
#[derive(Clone, Copy, Default)]
struct Fit {
    furthest: Option<i128>,
    advances: u64,
    /// The first line that steps back at a clock change, and the time of the latest such step.
    clock_change: Option<(u64, i128)>,
    /// The first line that steps back otherwise.
    broken: Option<u64>,
}

impl Fit {
    /// `is_repeated` says whether the clock was set back between this time and the furthest, which it is given.
    #[inline(always)]
    fn observe(&mut self, time: i128, line: u64, is_repeated: impl FnOnce(i128) -> bool) {
        let furthest = *self.furthest.get_or_insert(time);
        if time > furthest {
            self.furthest = Some(time);
            self.advances += 1;
        } else if time < furthest && self.broken.is_none() {
            let is_a_new_night = self.clock_change.is_none_or(|(_, earlier)| time - earlier > 2 * HOUR);
            if furthest - time <= HOUR && is_a_new_night && is_repeated(furthest) {
                self.furthest = Some(time);
                self.clock_change = Some((self.clock_change.map_or(line, |(first, _)| first), time));
            } else {
                self.broken = Some(line);
            }
        }
    }
}

#[derive(Clone, Default)]
struct Reading {
    forward: Fit,
    backward: Fit,
    unreadable: u64,
    first_unreadable: Option<Example>,
    previous: Option<i128>,
    /// Steps back that are shaped like the turn of a session: by hours, and within one date.
    session_turns: u64,
    other_steps_back: u64,
    days: u64,
}

impl Reading {
    #[inline(always)]
    fn observe(&mut self, time: i128, shape: Shape, line: u64, zone: Option<&TimeZone>) {
        let previous = self.previous.replace(time).unwrap_or(time);
        let is_same_day = previous.div_euclid(DAY) == time.div_euclid(DAY);
        self.days += u64::from(!is_same_day);
        if time < previous && is_same_day && previous - time > 3 * HOUR {
            self.session_turns += 1;
        } else if time < previous {
            self.other_steps_back += 1;
        }
        let is_repeated = |earlier: i128| match shape.zone {
            Zone::Known => false,
            Zone::Repeated => true,
            Zone::Unstated | Zone::Unknown => shape.dated && shape.clocked && zone::is_repeated(zone, earlier),
        };
        self.forward.observe(time, line, |_| is_repeated(time));
        self.backward.observe(-time, line, |furthest| is_repeated(-furthest));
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

#[derive(Clone, Default)]
pub struct Order {
    /// One for each [`DateOrder`]. Only the first is updated until some date reads differently under another.
    readings: [Reading; 3],
    diverged: bool,
    any_dated: bool,
    any_clocked: bool,
    any_local_clock: bool,
    any_unknown_zone: bool,
    midnights: Midnights,
    /// Whether the first time was as a local clock showed it. The others are brought to its clock to be compared.
    is_local: Option<bool>,
    /// The first time that names a day or less, and the first that names a whole week or more.
    grains: [Option<Example>; 2],
}

impl Order {
    pub fn observe(&mut self, batch: &Batch, time: &TimeColumns) {
        let parser = &mut time.parser.clone();
        let mut may_skim = batch.times.plain().is_some_and(|(_, shape)| self.is_local != Some(!shape.is_local()));
        for row in 0..batch.times.len() {
            if may_skim && row > 0 && self.is_one_order_ruled_out() {
                may_skim = false;
                if batch
                    .times
                    .plain()
                    .is_some_and(|(times, shape)| !shape.is_time_of_day() && self.skim(&times[row - 1..]))
                {
                    return;
                }
            }
            self.observe_row(batch, row, batch.times.stamp(row, parser), time.zone.as_ref());
        }
    }

    fn is_one_order_ruled_out(&self) -> bool {
        let Reading { forward, backward, .. } = &self.readings[0];
        !self.diverged && forward.broken.is_some() != backward.broken.is_some()
    }

    /// The usual case, many times faster: the times only go on in the order that is left. The first has been observed.
    fn skim(&mut self, times: &[i64]) -> bool {
        let count = |(rises, falls), (a, b): (&i64, &i64)| (rises + u64::from(a < b), falls + u64::from(a > b));
        let (rises, falls) = times.iter().zip(&times[1..]).fold((0, 0), count);
        let reading = &mut self.readings[0];
        let (fit, sign, steps_back) = match reading.forward.broken {
            None => (&mut reading.forward, 1, falls),
            Some(_) => (&mut reading.backward, -1, rises),
        };
        if steps_back > 0 {
            return false;
        }
        let last = times[times.len() - 1];
        fit.advances += rises + falls;
        fit.furthest = Some(sign * i128::from(last));
        reading.previous = Some(last.into());
        reading.days += last.abs_diff(times[0]) / DAY as u64;
        true
    }

    #[inline(always)]
    fn observe_row(&mut self, batch: &Batch, row: usize, stamp: Option<Stamp>, zone: Option<&TimeZone>) {
        let line = batch.lines.get(row);
        let example = || Example::new(line, &batch.times.text(row));
        let mut times = stamp.map_or([None; 3], |stamp| stamp.readings);
        let shape = stamp.map_or(Shape::UTC, |stamp| stamp.shape);
        if shape.is_time_of_day() {
            times = [times[0].map(|time| self.midnights.count_from_first(time)); 3];
        }
        if let Some(zone) = zone.filter(|_| stamp.is_some() && shape.dated)
            && *self.is_local.get_or_insert(shape.is_local()) != shape.is_local()
        {
            let on_the_first_clock = |time| match shape.is_local() {
                true => Some(zone::moments(zone, time)?[0]),
                false => zone::local_time(zone, time),
            };
            times = times.map(|time| time.and_then(on_the_first_clock));
        }
        if !self.diverged && (times[0] != times[1] || times[0] != times[2]) {
            self.diverged = true;
            self.readings = std::array::from_fn(|_| self.readings[0].clone());
        }
        for (reading, time) in self.readings.iter_mut().zip(times).take(if self.diverged { 3 } else { 1 }) {
            match time {
                Some(time) => reading.observe(time, shape, line, zone),
                None => {
                    reading.unreadable += 1;
                    reading.first_unreadable.get_or_insert_with(example);
                }
            }
        }
        if stamp.is_some() {
            self.any_dated |= shape.dated;
            self.any_clocked |= shape.clocked;
            self.any_local_clock |= shape.clocked && shape.zone == Zone::Unstated;
            self.any_unknown_zone |= shape.zone == Zone::Unknown;
            self.grains[usize::from(shape.coarse)].get_or_insert_with(example);
        }
    }

    /// The readings under which every time can be read.
    pub fn readable(&self, given: Option<DateOrder>) -> Result<Vec<usize>> {
        let all = if !self.diverged { 0..1 } else { given.map_or(0..3, |order| order as usize..order as usize + 1) };
        let fewest = all.clone().map(|at| self.readings[at].unreadable).min();
        let readings = Vec::from_iter(all.filter(|&at| Some(self.readings[at].unreadable) == fewest));
        let remedy =
            || wording!["mend or remove the row, or if the rows are oldest first, add ", TIME_COLUMN.to("none")];
        match (&self.readings[readings[0]].first_unreadable, &self.grains) {
            (Some(cell), _) if cell.text == "\"\"" => Err(refusal!(at cell.line; "the time is missing; ", remedy())),
            (Some(cell), _) => Err(refusal!(at cell.line; format!("{} is not a time; ", cell.text), remedy())),
            (None, [Some(fine), Some(coarse)]) => Err(refusal!(
                at fine.line.max(coarse.line);
                coarse.wording(),
                " names a longer period than ",
                fine.wording(),
                ", as the row of a sum would; ",
                remedy()
            )),
            _ => Ok(readings),
        }
    }

    fn doubt(&self, readings: &[usize], fit: &Fit, time: &TimeColumns) -> Option<TimeDoubt> {
        match () {
            _ if !self.any_dated => Some(TimeDoubt::NoDate),
            _ if self.any_unknown_zone && time.zone.is_none() => Some(TimeDoubt::UnknownZone),
            _ if readings.len() > 1 => Some(TimeDoubt::DateOrder),
            _ if fit.clock_change.is_some() && time.zone.is_none() => Some(TimeDoubt::ClockChange),
            _ => None,
        }
    }

    /// For a feed, whose rows cannot be turned round.
    pub fn verdict_so_far(&self, options: &Options, layout: &Layout) -> Result<Verdict> {
        let mut readings = self.readable(options.date_order)?;
        let step_back = |at: usize| {
            let fit = &self.readings[at].forward;
            fit.broken.or(fit.clock_change.filter(|_| fit.advances == 0).map(|(line, _)| line))
        };
        let latest_step_back = readings.iter().filter_map(|&at| step_back(at)).max();
        readings.retain(|&at| step_back(at).is_none());
        let Some(&first) = readings.first() else {
            return Err(goes_back(latest_step_back.unwrap_or(0)));
        };
        let doubt = self.doubt(&readings, &self.readings[first].forward, &layout.time);
        Ok(Verdict { row_order: RowOrder::OldestFirst, readings, doubt })
    }

    pub fn verdict(&self, options: &Options, layout: &Layout, notes: &mut Vec<Wording>) -> Result<Verdict> {
        let mut readings = self.readable(options.date_order)?;
        let fit = |at: usize| self.readings[at].best();
        if readings.iter().any(|&at| fit(at).1.broken.is_none()) {
            readings.retain(|&at| fit(at).1.broken.is_none());
        } else if !options.sort {
            let line = readings.iter().filter_map(|&at| fit(at).1.broken).max().unwrap_or(0);
            return Err(refusal!(at line; "the time is out of order; ", self.remedy(readings[0], layout)));
        }
        let (row_order, best) = fit(readings[0]);
        let doubt = self.doubt(&readings, &if options.sort { Fit::default() } else { *best }, &layout.time);
        // A short year hardly ever comes first, so that reading counts only when it is the last one left.
        if readings.len() > 1 {
            readings.retain(|&at| at != DateOrder::Ymd as usize);
        }
        if doubt == Some(TimeDoubt::UnknownZone) {
            notes.push(wording![
                "the times' zone may be one of several, so they only order the rows; see ",
                FILE_TIME_ZONE
            ]);
        }
        if options.sort {
            return Ok(Verdict { row_order: RowOrder::Mixed, readings, doubt });
        }
        if readings.iter().any(|&at| fit(at).0 != row_order) {
            return Err(Verdict::ambiguous());
        }
        if row_order == RowOrder::NewestFirst {
            notes.push("rows are newest first, so they were reversed".into());
        }
        if let Some((line, _)) = best.clock_change {
            notes.push(wording![
                "the step back on ",
                Phrase::Line(line),
                " is the autumn clock change, so rows keep their order"
            ]);
        }
        Ok(Verdict { row_order, readings, doubt })
    }

    /// What to do about rows that are out of order. Sorting is advised only where it cannot give a wrong answer.
    fn remedy(&self, reading: usize, layout: &Layout) -> Wording {
        let Reading { session_turns, other_steps_back, days, .. } = self.readings[reading];
        let keep = wording!["if the rows are oldest first, add ", TIME_COLUMN.to("none")];
        let sort = wording!["mend the row, or if the rows are one series, add ", SORT];
        if self.any_clocked && !self.any_dated {
            wording!["these times have no date, so name a column of dates with ", TIME_COLUMN, ", or ", keep]
        } else if other_steps_back == 0 && session_turns <= days + 1 {
            wording![
                "it looks like a night session that bears the next day's date, or a clock without AM and PM; ",
                keep
            ]
        } else if !layout.possible_symbols.is_empty() {
            let columns = layout.labels_of(&layout.possible_symbols).join(", ");
            wording![
                format!("if one of the columns {columns} tells series apart, name it with "),
                SYMBOL_COLUMN,
                "; otherwise ",
                sort
            ]
        } else if layout.time.zone.is_some() && self.any_local_clock {
            wording!["its zone has no clock change there, so ", sort]
        } else {
            sort
        }
    }
}

pub fn goes_back(line: u64) -> Refusal {
    refusal!(at line; "the time is earlier than the one before, and a feed must be oldest first")
}

impl Verdict {
    pub fn untimed() -> Self {
        Self { row_order: RowOrder::OldestFirst, readings: vec![0], doubt: Some(TimeDoubt::NoTimes) }
    }

    pub fn ambiguous() -> Refusal {
        let remedy = wording![DATE_ORDER.to("dmy"), " or ", DATE_ORDER.to("mdy")];
        refusal!("the order of the rows depends on whether day or month comes first; add ", remedy)
    }
}
