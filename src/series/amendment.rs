//! What an amendment makes of stored ticks: new prices, sizes and times, beside the caller's own trading as it was.

use std::ops::Range;

use super::{catalog::Series, error::SeriesError, reader::Reader};
use crate::{
    model::{Error, Field, Ticks, Trust},
    resources::Lease,
};

/// Overwrites as many stored ticks as it carries, if the series is still at `revision`.
pub struct Amendment {
    pub offset: u64,
    pub ticks: Ticks<'static>,
    pub revision: u64,
}

impl Amendment {
    /// The ticks that it overwrites, if it fits `series`.
    pub(super) fn range(&self, series: &Series) -> Result<Range<u64>, SeriesError> {
        if self.revision != series.edition.revision {
            return Err(series.changed_since(self.revision));
        }
        self.ticks.check_shape(self.offset)?;
        let range = self.offset..self.offset.saturating_add(self.ticks.len() as u64);
        match series.ticks() {
            stored if range.start < stored.start => Err(series.lacks(range.start)),
            stored if range.end > stored.end => Err(series.lacks(range.start.max(stored.end))),
            _ => Ok(range),
        }
    }

    /// Its ticks with what stays of the stored ones. `lease` pays for them, and for their blocks.
    pub(super) async fn completed(
        self,
        reader: &Reader,
        series: &Series,
        lease: &mut Lease,
    ) -> Result<Ticks<'static>, SeriesError> {
        let mut cursor = reader.cursor(series, self.range(series)?);
        let sent = self.ticks;
        let mut kept = Ticks::default();
        let mut index = self.offset;
        while let Some(stored) = cursor.next_batch().await? {
            if index > self.offset && kept.positions.is_empty() != stored.ticks.positions.is_empty() {
                let problem =
                    format!("the series goes between positions and fills at tick {index}; amend each side apart");
                return Err(Error::invalid(Field::Other("ticks"), problem).into());
            }
            index = cursor.index();
            lease.resize(2 * (sent.bytes() + kept.bytes()) + stored.ticks.bytes())?;
            kept.extend_all_but_prices(&stored.ticks);
        }
        for (column, is_sent, is_stored) in [
            ("times", !sent.times.is_empty(), !kept.times.is_empty()),
            ("bid_sizes", sent.has_sizes(), kept.has_sizes()),
        ] {
            if is_sent && !is_stored {
                return Err(Error::invalid(Field::Column(column), "this series has none; leave them out").into());
            }
        }
        for (column, differs) in [
            ("positions", !sent.positions.is_empty() && sent.positions != kept.positions),
            ("fills", !sent.fills.is_empty() && sent.fills != kept.fills),
        ] {
            if differs {
                let problem = "an amendment keeps the stored ones; leave them out, or replace the ticks";
                return Err(Error::invalid(Field::Column(column), problem).into());
            }
        }
        Ok(Ticks {
            sizes: if sent.has_sizes() { sent.sizes } else { kept.sizes },
            trust: if sent.times.is_empty() { Trust::Times } else { sent.trust },
            times: if sent.times.is_empty() { kept.times } else { sent.times },
            prices: sent.prices,
            ..kept
        })
    }
}
