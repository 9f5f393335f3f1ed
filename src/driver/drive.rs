//! The feeding loop. It is asynchronous so that a source or a sink can wait, but it needs no particular runtime.

use std::{
    future::{pending, poll_fn},
    ops::Range,
    pin::pin,
    sync::Arc,
    task::Poll,
};

use super::{events::Events, solver::Solver};
use crate::{
    engine::Limits,
    model::{Error, Ticks, Totals},
};

/// Where trades settle or periods close, a longer batch is solved in parts, so that few pile up before the sink has a say.
pub const PART_TICKS: usize = 1 << 15;

/// Where batches come from: a request stream, a stored series, a file or a feed.
pub trait Source<E> {
    /// `None` ends the input.
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E>;
}

/// A series that is one batch.
pub struct OneBatch(pub Option<Ticks<'static>>);

impl<E> Source<E> for OneBatch {
    async fn next(&mut self) -> Result<Option<Ticks<'static>>, E> {
        Ok(self.0.take())
    }
}

/// Where events go: a reply, a stream of responses, or the command line's reports.
pub trait Sink<E> {
    /// Sees each batch before its events come.
    fn note_batch(&mut self, _ticks: &Ticks<'_>) {}

    /// Once this is false, it stays so until the series ends.
    fn wants_trades(&self) -> bool {
        true
    }

    /// No more ticks are read or solved until this returns.
    async fn take(&mut self, events: Events) -> Result<(), E>;

    /// Work to go on with while the source has nothing. It is dropped as soon as a batch comes.
    async fn while_waiting(&mut self) {}
}

/// The sink of a replay, whose events are of no interest but for the latest totals.
impl<E> Sink<E> for Totals {
    async fn take(&mut self, events: Events) -> Result<(), E> {
        *self = events.totals();
        Ok(())
    }
}

/// Holds a solver, and decides on which thread and within which limits it works.
pub trait Host {
    fn solver(&self) -> &Solver;

    /// The most ticks to solve at once where they give events.
    fn part_ticks(&self) -> usize {
        PART_TICKS
    }

    /// Accounts for the batch that is being solved, which takes `bytes`. It is called with 0 once that is freed.
    fn hold_batch(&mut self, _bytes: usize) -> Result<(), Error> {
        Ok(())
    }

    /// May pass on [`Solver::forget_trades`].
    fn forget_trades(&mut self) {}

    async fn feed(&mut self, batch: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<Events, Error>;

    async fn finish(self) -> Result<Events, Error>;
}

/// A solver by itself works on the caller's thread, within the default limits.
impl Host for Solver {
    fn solver(&self) -> &Solver {
        self
    }

    fn forget_trades(&mut self) {
        Solver::forget_trades(self);
    }

    async fn feed(&mut self, batch: &Arc<Ticks<'static>>, part: Range<usize>) -> Result<Events, Error> {
        let ticks = batch.slice(self.next_index() - part.start as u64, part);
        // Labels are wanted in full, and the process is the user's own.
        if self.makes_labels() {
            Solver::feed(self, &ticks)
        } else {
            self.feed_supervised(&ticks, &mut { Limits::DEFAULT })
        }
    }

    async fn finish(self) -> Result<Events, Error> {
        Solver::finish(self)
    }
}

/// Solves all that `source` has, and then ends the input.
pub async fn drive<E: From<Error>>(
    mut host: impl Host,
    source: &mut impl Source<E>,
    sink: &mut impl Sink<E>,
) -> Result<(), E> {
    catch_up(&mut host, source, sink).await?;
    let events = host.finish().await?;
    sink.take(events).await
}

/// Solves all that `source` has, and leaves the solver ready for more.
pub async fn catch_up<E: From<Error>>(
    host: &mut impl Host,
    source: &mut impl Source<E>,
    sink: &mut impl Sink<E>,
) -> Result<(), E> {
    while let Some(batch) = next_batch(source, sink).await? {
        batch.check_shape(host.solver().next_index())?;
        host.hold_batch(batch.bytes())?;
        sink.note_batch(&batch);
        // An empty batch is answered too, so it counts as one part.
        let (length, batch) = (batch.len(), Arc::new(batch));
        let part_ticks = if host.solver().piles_up_events() { host.part_ticks() } else { length.max(1) };
        for start in (0..length.max(1)).step_by(part_ticks) {
            let events = host.feed(&batch, start..length.min(start + part_ticks)).await?;
            sink.take(events).await?;
        }
        if !sink.wants_trades() {
            host.forget_trades();
        }
        drop(batch);
        host.hold_batch(0)?;
    }
    Ok(())
}

async fn next_batch<E>(source: &mut impl Source<E>, sink: &mut impl Sink<E>) -> Result<Option<Ticks<'static>>, E> {
    let mut next = pin!(source.next());
    let mut meanwhile = pin!(async {
        sink.while_waiting().await;
        pending::<()>().await
    });
    poll_fn(|context| {
        let _: Poll<()> = meanwhile.as_mut().poll(context);
        next.as_mut().poll(context)
    })
    .await
}
