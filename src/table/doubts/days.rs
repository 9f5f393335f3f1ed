//! Sessions and periods of times that have offsets but name no zone. UTC serves only where it cuts them alike.

use crate::{
    model::span::SECOND,
    table::{
        Result,
        batch::{Batch, NO_MOMENT},
        layout::Layout,
        refusal,
        setting::TIME_ZONE,
    },
};

#[derive(Clone, Default)]
pub struct Days {
    /// For each calendar, when its period ends by UTC and by the times' own clock.
    ends: Vec<Option<[i64; 2]>>,
}

impl Days {
    pub fn observe(&mut self, ticks: &Batch, layout: &Layout) -> Result<()> {
        let is_in_utc = ticks.times.plain().is_some_and(|(_, shape)| layout.time.offset(shape) == 0);
        if layout.unzoned_schedules.is_empty() || (is_in_utc && self.ends.is_empty()) {
            return Ok(());
        }
        self.ends.resize(layout.unzoned_schedules.len(), None);
        let parser = &mut layout.time.parser.clone();
        for (row, &moment) in ticks.moments().iter().enumerate().filter(|&(_, &moment)| moment != NO_MOMENT) {
            let offset = ticks.times.stamp(row, parser).map_or(0, |stamp| layout.time.offset(stamp.shape));
            let now = [moment, moment.saturating_add(i64::from(offset) * SECOND)];
            for (schedule, ends) in layout.unzoned_schedules.iter().zip(&mut self.ends) {
                match ends.map(|ends| [now[0] >= ends[0], now[1] >= ends[1]]) {
                    Some([false, false]) => {}
                    Some([true, true]) | None => *ends = Some(now.map(|time| schedule.period_of(time).end)),
                    Some(_) => {
                        let cause = "the times' own clock and UTC cut sessions or periods differently here; name the zone with ";
                        return Err(refusal!(at ticks.lines.get(row); cause, TIME_ZONE, ", which may be UTC"));
                    }
                }
            }
        }
        Ok(())
    }
}
