//! The sink that builds the single reply of `MaxProfit` and `StreamMaxProfit`, within what stock clients accept.

use tonic::Status;

use super::encoded::{Encoded, Fields};
use crate::{
    driver::{Curves, Events, Sink},
    model::{Decimal, Error, Totals},
    resources::{Resources, effort},
    wire::{events::PIECE_EVENTS, pb},
};

/// 4 MiB, less room for the totals.
const MAX_LIST_BYTES: usize = (4 << 20) - 512;
/// A one-digit profit in each of the two tables.
const MIN_CURVE_BYTES_A_TICK: usize = 6;
/// The number of `solution` in both replies.
const SOLUTION_TAG: u32 = 1;

const USE_WATCH: &str = "call WatchMaxProfit, which sends trades, periods and the frontier in pieces";
const FEWER_CURVES: &str = "send fewer ticks with include.curves, or call LabelTicks for the profit up to each tick";

fn too_large(remedy: &str) -> Error {
    Error::limit(format!("the reply would pass 4 MiB, which stock clients refuse; {remedy}"))
}

pub struct Reply<'a> {
    resources: &'a Resources,
    totals: Totals,
    /// The solution's lists. `None` while there is nothing to list.
    lists: Option<Fields>,
}

impl<'a> Reply<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self { resources, totals: Totals::default(), lists: None }
    }

    /// Refuses curves that cannot fit, before any work is spent on them.
    pub fn check_curves(tick_count: usize) -> Result<(), Error> {
        if tick_count * MIN_CURVE_BYTES_A_TICK > MAX_LIST_BYTES { Err(too_large(FEWER_CURVES)) } else { Ok(()) }
    }

    pub async fn add_curves(&mut self, Curves { forward, reverse }: Curves) -> Result<(), Error> {
        let length = forward.len();
        let piece = move |start: usize| {
            let texts =
                |table: &[Decimal]| table[start..].iter().take(PIECE_EVENTS).map(|&profit| profit.into()).collect();
            pb::Solution { forward: texts(&forward), reverse: texts(&reverse), ..Default::default() }
        };
        self.extend(2 * length, (0..length).step_by(PIECE_EVENTS).map(piece), FEWER_CURVES).await
    }

    pub fn encode(mut self) -> Encoded {
        Encoded::around(SOLUTION_TAG, &pb::Solution::from(self.totals), self.take_lists())
    }

    fn take_lists(&mut self) -> Fields {
        self.lists.take().unwrap_or_else(|| Fields::new(self.resources.budget.lease()))
    }

    /// Adds the lists of `pieces`, which have `count` items in all.
    async fn extend(
        &mut self,
        count: usize,
        pieces: impl Iterator<Item = pb::Solution> + Send + 'static,
        remedy: &'static str,
    ) -> Result<(), Error> {
        let mut lists = self.take_lists();
        let add = move || {
            for piece in pieces {
                lists.add(&piece)?;
                if lists.len() > MAX_LIST_BYTES {
                    return Err(too_large(remedy));
                }
            }
            Ok(lists)
        };
        self.lists = Some(self.resources.workers.run(effort::of_events(count), add).await?);
        Ok(())
    }
}

impl Sink<Status> for Reply<'_> {
    async fn take(&mut self, mut events: Events) -> Result<(), Status> {
        self.totals = events.totals();
        if events.are_only_totals() {
            return Ok(());
        }
        let mut lease = self.resources.budget.lease();
        lease.record(events.bytes());
        let count = events.len();
        let next_piece = move || {
            let mut piece = pb::Solution::default();
            let taken = events.by_ref().take(PIECE_EVENTS).map(|event| piece.add(event)).count();
            (taken > 0).then_some(piece)
        };
        Ok(self.extend(count, std::iter::from_fn(next_piece), USE_WATCH).await?)
    }
}
