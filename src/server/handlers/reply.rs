//! The sink that builds the single reply of `MaxProfit` and `StreamMaxProfit`, within what stock clients accept.

use tonic::Status;

use crate::{
    driver::{Curves, Events, Sink},
    model::{Decimal, Error, Totals},
    resources::{Lease, Resources, effort},
    wire::pb,
};

/// 4 MiB, less room for the totals.
const MAX_LIST_BYTES: usize = (4 << 20) - 512;
/// A one-digit profit in each of the two tables.
const MIN_CURVE_BYTES_A_TICK: usize = 6;

const USE_WATCH: &str = "call WatchMaxProfit, which sends trades, periods and the frontier in pieces";
const FEWER_CURVES: &str = "send fewer ticks with include.curves, or call LabelTicks for the profit up to each tick";

fn too_large(remedy: &str) -> Error {
    Error::limit(format!("the reply would pass 4 MiB, which stock clients refuse; {remedy}"))
}

/// A solution without its totals, and the size that it will have on the wire.
#[derive(Default)]
struct Lists {
    solution: pb::Solution,
    wire_bytes: usize,
}

impl Lists {
    fn count(&mut self, item_bytes: usize, remedy: &str) -> Result<(), Error> {
        self.wire_bytes += 1 + prost::length_delimiter_len(item_bytes) + item_bytes;
        if self.wire_bytes > MAX_LIST_BYTES { Err(too_large(remedy)) } else { Ok(()) }
    }

    fn add_events(&mut self, mut events: Events) -> Result<(), Error> {
        events.try_for_each(|event| self.solution.add(event).map_or(Ok(()), |bytes| self.count(bytes, USE_WATCH)))
    }

    fn curve(&mut self, profits: Vec<Decimal>) -> Result<Vec<String>, Error> {
        profits.into_iter().map(String::from).map(|text| self.count(text.len(), FEWER_CURVES).map(|()| text)).collect()
    }
}

pub struct Reply<'a> {
    resources: &'a Resources,
    lease: Lease,
    totals: Totals,
    /// `None` while there is nothing to list.
    lists: Option<Box<Lists>>,
}

impl<'a> Reply<'a> {
    pub fn new(resources: &'a Resources) -> Self {
        Self { resources, lease: resources.budget.lease(), totals: Totals::default(), lists: None }
    }

    /// Refuses curves that cannot fit, before any work is spent on them.
    pub fn check_curves(tick_count: usize) -> Result<(), Error> {
        if tick_count * MIN_CURVE_BYTES_A_TICK > MAX_LIST_BYTES { Err(too_large(FEWER_CURVES)) } else { Ok(()) }
    }

    pub async fn add_curves(&mut self, Curves { forward, reverse }: Curves) -> Result<(), Error> {
        self.extend(forward.len() + reverse.len(), |lists| {
            (lists.solution.forward, lists.solution.reverse) = (lists.curve(forward)?, lists.curve(reverse)?);
            Ok(())
        })
        .await
    }

    pub fn into_solution(self) -> pb::Solution {
        self.lists.map(|lists| lists.solution).unwrap_or_default().with_totals(self.totals)
    }

    /// Runs `add`, which adds `count` things to the lists, and charges for them.
    async fn extend(
        &mut self,
        count: usize,
        add: impl FnOnce(&mut Lists) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let mut lists = self.lists.take().unwrap_or_default();
        let lists =
            self.resources.workers.run(effort::of_events(count), move || add(&mut lists).map(|()| lists)).await?;
        let pb::Solution { trades, fills, periods, .. } = &lists.solution;
        let bytes = trades.capacity() * size_of::<pb::Trade>()
            + fills.capacity() * size_of::<pb::Fill>()
            + periods.capacity() * size_of::<pb::Period>();
        self.lease.resize(bytes + lists.wire_bytes)?;
        self.lists = Some(lists);
        Ok(())
    }
}

impl Sink<Status> for Reply<'_> {
    async fn take(&mut self, events: Events) -> Result<(), Status> {
        self.totals = events.totals();
        if !events.are_only_totals() {
            self.extend(events.len(), |lists| lists.add_events(events)).await?;
        }
        Ok(())
    }
}
