//! Reads and decodes the parts of a table on several threads, and hands the results on in the table's order.

use std::{
    sync::{Mutex, mpsc::sync_channel},
    thread,
};

use super::{Chunk, Jobs};
use crate::table::{Result, refusal};

/// One thread puts the results together, and more decoders than this would only wait for it.
const MAX_THREADS: usize = 6;
/// How many chunks one part's decoding may run ahead of the parts before it.
const WAITING_CHUNKS: usize = 8;

/// Stops at the first error in the table's order. A table that is not large is read on this thread alone.
pub fn side_by_side<T: Send>(
    mut jobs: Jobs,
    is_large: bool,
    decode: &(dyn Fn(Chunk) -> T + Sync),
    consume: &mut dyn FnMut(T) -> Result<()>,
) -> Result<()> {
    if !is_large {
        return jobs.try_for_each(|job| job?(&mut |chunk| consume(decode(chunk))));
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    // Each job gets a channel of its own, and those channels are queued in the order of the jobs.
    let (queue, in_order) = sync_channel(threads);
    let shared = &Mutex::new(jobs);
    thread::scope(|scope| {
        for queue in vec![queue; threads] {
            let next = move || {
                let mut jobs = shared.lock().ok()?;
                let (sender, results) = sync_channel(WAITING_CHUNKS);
                let job = jobs.next()?;
                queue.send(results).ok().map(|()| (job, sender))
            };
            scope.spawn(move || {
                while let Some((job, sender)) = next() {
                    let emit =
                        &mut |chunk| sender.send(Ok(decode(chunk))).map_err(|_| refusal!("an earlier part has failed"));
                    if let Err(error) = job.and_then(|job| job(emit)) {
                        return drop(sender.send(Err(error)));
                    }
                }
            });
        }
        in_order.into_iter().flatten().try_for_each(|decoded| consume(decoded?))
    })
}
