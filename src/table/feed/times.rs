//! Tells the times of a feed's trades from those that the solver was given only because it needs one for every tick.

use std::ops::Range;

use super::series::Delivery;
use crate::{model::Execution, table::cells::time::Shape};

#[derive(Default)]
pub struct FeedTimes {
    shape: Option<Shape>,
    untimed: Vec<Range<u64>>,
}

impl FeedTimes {
    /// Must see each delivery of a series before it is solved.
    pub fn note(&mut self, delivery: &Delivery) {
        self.shape = delivery.shape;
        for &index in &delivery.untimed {
            match self.untimed.last_mut().filter(|ticks| ticks.end == index) {
                Some(ticks) => ticks.end += 1,
                None => self.untimed.push(index..index + 1),
            }
        }
    }

    /// Whether the time that the solver has for a tick is the tick's own.
    pub fn is_own(&self, tick: u64) -> bool {
        let nearest = self.untimed.get(self.untimed.partition_point(|ticks| ticks.end <= tick));
        nearest.is_none_or(|ticks| !ticks.contains(&tick))
    }

    /// A tick's time, if it had one, and which parts the feed's times have.
    pub fn of(&self, tick: &Execution) -> Option<(i64, Shape)> {
        tick.time.zip(self.shape).filter(|_| self.is_own(tick.index))
    }
}
