//! Which zone a table's times are in.

use jiff::tz::TimeZone;

use super::{
    columns::Column,
    times::{Clock, TimeColumns},
};
use crate::{
    model::{Wording, wording},
    table::{
        cells::{
            clock::Suffix,
            number,
            time::{Shape, Zone},
            zone::Abbreviations,
        },
        input::Texts,
        setting::TIME_ZONE,
    },
};

impl TimeColumns {
    /// `given` is the zone that the user gave for this table, and `calendar_zone` that of the sessions and periods.
    pub fn settle_zone(
        &mut self,
        columns: &[Column<'_>],
        rows: &[&Texts],
        given: Option<&TimeZone>,
        calendar_zone: Option<&TimeZone>,
        notes: &mut Vec<Wording>,
    ) {
        let Some(first) = rows.iter().map(|row| self.text_of(row)).find(|text| !text.is_empty()) else { return };
        given.or(calendar_zone).into_iter().for_each(|zone| self.parser.expect_zone(zone));
        let shape = self.parser.parse(&first).map(|stamp| stamp.shape);
        let is_local = shape.is_some_and(|shape| shape.dated && shape.zone == Zone::Unstated);
        let heading = self.zone_in_heading(columns).filter(|_| given.is_none());
        if let Some((name, _)) = heading.as_ref().filter(|(_, zone)| is_local && *zone != TimeZone::UTC) {
            notes.push(format!("times are taken as {name}, as their heading says").into());
        }
        let typed = columns[self.columns[0]].heading.zone.clone();
        let own = given.cloned().or(heading.map(|(_, zone)| zone)).or(typed).or_else(|| self.parser.zone_of(&first));
        let assumed = calendar_zone.filter(|zone| own.is_none() && is_local && **zone != TimeZone::UTC);
        if let Some(name) = assumed.and_then(TimeZone::iana_name) {
            notes.push(wording![format!("times are taken as {name}, from "), TIME_ZONE]);
        }
        self.names_a_zone = own.is_some();
        self.data_zone = own.filter(|zone| *zone != TimeZone::UTC);
        self.zone = given.or(self.data_zone.as_ref()).or(assumed).cloned();
        let count = number::parse(&first).filter(|_| !self.parser.reads_compact_dates());
        self.clock = match (count.and_then(|count| count.value.to_grid(0)), shape) {
            (Some(count), _) => Some(Clock::Count(self.parser.unit(count.units))),
            (None, Some(Shape { dated: true, zone: Zone::Known | Zone::Repeated, .. })) => {
                Some(Clock::Moments(self.data_zone.clone()))
            }
            (None, Some(Shape { dated: true, .. })) => Some(Clock::Local(self.zone.clone())),
            _ => None,
        };
    }

    /// The seconds by which the table's own clock is ahead of UTC at a time of this shape.
    pub fn offset(&self, shape: Shape) -> i32 {
        self.data_zone
            .as_ref()
            .and_then(|zone| zone.to_fixed_offset().ok())
            .map_or(shape.offset, |offset| offset.seconds())
    }

    /// The zone that a heading such as "Time (Europe/Paris)" or "time_et" names, with that name.
    fn zone_in_heading(&self, columns: &[Column<'_>]) -> Option<(String, TimeZone)> {
        let names = self.columns.iter().flat_map(|&at| &columns[at].names);
        let mut words = names.flat_map(|name| {
            let is_joint = move |c: char| " ()[],".contains(c) || (c == '_' && !name.contains('/'));
            let later_words = name.split(is_joint).skip(1).filter(|word| word.len() > 1);
            later_words.map(|word| if word.contains('/') { word.into() } else { word.to_uppercase() })
        });
        words.find_map(|word: String| {
            Some((word.clone(), Suffix::parse(word.as_bytes(), &Abbreviations::default())?.zone?))
        })
    }
}
