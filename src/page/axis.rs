//! The axis across: true time with the closed hours folded away, or else the ticks' indices.

use crate::model::{Calendar, PERIOD_FIELDS, span::SECOND};

/// A gap counts as a closed market if it is longer than this, and well beyond the usual one.
const SHORTEST_CLOSURE: u64 = 3600 * SECOND.unsigned_abs();
const LABEL_PERIODS: [&str; 16] =
    ["1s", "5s", "15s", "1m", "5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d", "1w", "1mo", "3mo", "1y"];
const MAX_LABELS: usize = 12;

#[derive(Default)]
pub struct Axis {
    pub time_zone: String,
    pub is_time: bool,
    first: Option<i64>,
    pub last: i64,
    sampled_gaps: Vec<u64>,
    /// The ticks before and after each long gap.
    long_gaps: Vec<(i64, i64)>,
}

impl Axis {
    pub fn new(time_zone: &str) -> Self {
        Self { time_zone: time_zone.into(), ..Self::default() }
    }

    /// Takes the next tick's place, and says whether a long gap comes before it.
    #[inline]
    pub fn add(&mut self, place: i64, is_time: bool, is_sampled: bool) -> bool {
        let before = if self.first.is_some() { self.last } else { *self.first.insert(place) };
        let gap = place.abs_diff(before);
        (self.last, self.is_time) = (place, is_time);
        if is_sampled && gap > 0 {
            self.sampled_gaps.push(gap);
        }
        if gap > SHORTEST_CLOSURE {
            self.long_gaps.push((before, place));
        }
        gap > SHORTEST_CLOSURE
    }

    pub fn folded(&self) -> Folded<'_> {
        let mut gaps = self.sampled_gaps.clone();
        gaps.sort_unstable();
        let usual = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(0);
        let closures =
            self.long_gaps.iter().filter(|(before, after)| after.abs_diff(*before) > usual.saturating_add(usual / 2));
        let mut removed = 0.0;
        let fold = |&(before, after): &(i64, i64)| {
            removed += (after.abs_diff(before) - usual) as f64;
            Fold { before, after, removed }
        };
        let mut folded = Folded { axis: self, folds: closures.map(fold).collect(), length: 1.0 };
        folded.length = folded.share(self.last).max(1.0);
        folded
    }
}

struct Fold {
    before: i64,
    after: i64,
    /// The nanoseconds that this fold and all earlier ones take off the axis.
    removed: f64,
}

pub struct Folded<'a> {
    axis: &'a Axis,
    folds: Vec<Fold>,
    length: f64,
}

impl Folded<'_> {
    pub fn has_folds(&self) -> bool {
        !self.folds.is_empty()
    }

    /// How far across a place lies, from 0 to 1. One within a closure lies where that ends.
    pub fn share(&self, place: i64) -> f64 {
        let (place, fold) = self.reopening(place);
        (place.abs_diff(self.axis.first.unwrap_or(place)) as f64 - fold.map_or(0.0, |fold| fold.removed)) / self.length
    }

    fn reopening(&self, place: i64) -> (i64, Option<&Fold>) {
        let fold = self.folds[..self.folds.partition_point(|fold| fold.before < place)].last();
        (fold.map_or(place, |fold| place.max(fold.after)), fold)
    }

    /// Round places with their names, in order. They may be too close together to show them all.
    pub fn labels(&self) -> Vec<(f64, String)> {
        let (Some(first), last) = (self.axis.first, self.axis.last) else { return Vec::new() };
        if !self.axis.is_time {
            let step = round_step(last as f64 / 8.0).max(1.0) as usize;
            return (0..=last).step_by(step).map(|index| (self.share(index), format!("tick {index}"))).collect();
        }
        let boundaries = |every: &str| {
            let schedule = Calendar::every(every).in_zone(&self.axis.time_zone).check(PERIOD_FIELDS).ok()?;
            let (mut labels, mut period, mut date) = (Vec::new(), schedule.period_of(first), String::new());
            let mut place =
                if period.start < first && !self.has_folds() && period.end <= last { period.end } else { first };
            while labels.len() <= MAX_LABELS || every == "1y" {
                period = schedule.period_of(place);
                let name = schedule.name(period.start);
                // A time of day shows its date only where that changes.
                let name = match name.split_once(' ').filter(|(_, time)| time.contains(':')) {
                    Some((day, time)) if std::mem::replace(&mut date, day.into()) == day => time.into(),
                    _ => name,
                };
                labels.push((self.share(place), name));
                if period.end > last || period.end == i64::MAX {
                    return Some(labels);
                }
                place = self.reopening(period.end).0;
            }
            None
        };
        // Bars of a day or more have no time of day to show.
        let is_daily = self.axis.sampled_gaps.iter().all(|&gap| gap > 20 * SHORTEST_CLOSURE);
        LABEL_PERIODS
            .into_iter()
            .skip_while(|&every| is_daily && every != "1d")
            .find_map(boundaries)
            .unwrap_or_default()
    }
}

/// The first of 1, 2, 5, 10, 20 and so on, up or down, that is no less than `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough).unwrap_or(power)
}
