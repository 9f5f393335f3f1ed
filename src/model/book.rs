//! The executions of a book, which is one account's trading in one series.

use super::{decimal::Decimal, error::Error, field::Field, fill::MAX_DIGITS, quantity};

const MAX_ID_BYTES: usize = 256;
pub const MAX_EXECUTIONS_A_REQUEST: usize = 100_000;

/// One version of one execution. A bust has nothing but its id and its version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BookExecution {
    pub id: String,
    pub version: u64,
    /// Unix nanoseconds.
    pub time: i64,
    /// It orders executions that share a time.
    pub sequence: u64,
    /// As in a [`Fill`](super::Fill), and so is the fee.
    pub quantity: Decimal,
    /// A cost alone needs none.
    pub price: Option<Decimal>,
    pub fee: Option<Decimal>,
    pub is_busted: bool,
}

impl BookExecution {
    pub fn bust(id: String, version: u64) -> Self {
        Self { id, version, is_busted: true, ..Self::default() }
    }

    /// For one that has been checked.
    pub fn units(&self) -> quantity::Units {
        quantity::to_units(self.quantity).expect("it was checked")
    }

    /// Checks all that does not depend on its series.
    pub fn check(&self) -> Result<(), Error> {
        let refuse = |field, problem: String| Err(Error::invalid(Field::Other(field), problem));
        if !(1..=MAX_ID_BYTES).contains(&self.id.len()) {
            return refuse("id", format!("has {} bytes; use 1 to {MAX_ID_BYTES}", self.id.len()));
        }
        for (field, number) in [("version", self.version), ("sequence", self.sequence)] {
            if i64::try_from(number).is_err() {
                return refuse(field, format!("{number} is too large; stay below 2^63"));
            }
        }
        if self.is_busted && self.version == 0 {
            return refuse("version", "a bust replaces an earlier version, so its own must be above 0".into());
        }
        if self.time == i64::MAX {
            return refuse("time", "is the last of all, which no window holds".into());
        }
        if quantity::to_units(self.quantity).or_else(|problem| refuse("quantity", problem).map(|()| 0))? != 0
            && self.price.is_none()
        {
            return refuse("price", "is required, unless the quantity is 0".into());
        }
        for (field, value) in [("price", self.price), ("fee", self.fee)] {
            if value.is_some_and(|value| value.parts().1.unsigned_abs() > MAX_DIGITS) {
                return refuse(field, format!("has more than {MAX_DIGITS} digits; round it"));
            }
        }
        Ok(())
    }
}
