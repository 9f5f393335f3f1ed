//! Boils the course of the caller's value down to what a page can show.

use super::Sheet;
use crate::{
    engine::Supervisor,
    model::Error,
    page::{
        axis::Axis,
        panel::{Line, STRETCHES},
    },
    review::{Account, follow},
};

#[derive(Default)]
pub struct Curves {
    pub axis: Axis,
    pub first_place: i64,
    pub own: Line,
    pub benchmark: Line,
    /// How far the value is below its earlier high: in money, or with a capital in percent of the equity.
    pub drawdown: Line,
}

impl Curves {
    pub fn of(sheet: &Sheet<'_>, supervisor: &mut dyn Supervisor) -> Result<Self, Error> {
        let is_timed = Account::are_timed(sheet.accounts);
        let stretch = sheet.accounts.iter().map(Account::tick_count).max().unwrap_or(0).div_ceil(STRETCHES).max(1);
        let mut curves = Self { axis: Axis::new(sheet.time_zone), ..Self::default() };
        let mut count = 0_usize;
        let mut highest = 0.0_f64;
        follow(sheet.accounts, supervisor, |moment| {
            if count == 0 {
                curves.first_place = moment.place;
            }
            let value = moment.value.to_double();
            highest = highest.max(value);
            let drawdown = (value - highest) * sheet.capital.map_or(1.0, |capital| 100.0 / (capital + highest));
            let is_due = count.is_multiple_of(stretch);
            let begins_a_stretch = curves.axis.add(moment.place, is_timed, is_due) || is_due;
            curves.own.add((moment.place, value), begins_a_stretch);
            curves.benchmark.add((moment.place, moment.benchmark), begins_a_stretch);
            curves.drawdown.add((moment.place, drawdown), begins_a_stretch);
            count += 1;
        })?;
        Ok(curves)
    }
}
