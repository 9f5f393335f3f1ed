//! Decodes the parts of a file on several threads, and hands their batches on in the file's order.

use std::{
    sync::{Mutex, mpsc::sync_channel},
    thread,
};

use anyhow::anyhow;

use super::rows::Emit;

/// One thread puts the batches together, and more decoders than this would only wait for it.
const MAX_THREADS: usize = 6;
/// How far one part's decoding may run ahead of the parts before it.
const WAITING_BATCHES: usize = 8;

/// Decodes one part of a file.
pub type Job = Box<dyn FnOnce(Emit<'_>) -> anyhow::Result<()> + Send>;
/// Taking the next job reads that part, so only one thread at a time does.
pub type Jobs = Box<dyn Iterator<Item = anyhow::Result<Job>> + Send>;

/// For a feed, and for a file that is too small to be worth a thread.
pub fn one_by_one(mut jobs: Jobs, consume: Emit<'_>) -> anyhow::Result<()> {
    jobs.try_for_each(|job| job?(consume))
}

/// Stops at the first error in the file's order.
pub fn side_by_side(jobs: Jobs, consume: Emit<'_>) -> anyhow::Result<()> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    // Each job gets a channel of its own, and those channels are queued in the order of the jobs.
    let (queue, in_order) = sync_channel(threads);
    let shared = &Mutex::new(jobs);
    thread::scope(|scope| {
        for queue in vec![queue; threads] {
            let next = move || {
                let (mut jobs, (sender, batches)) = (shared.lock().ok()?, sync_channel(WAITING_BATCHES));
                let job = jobs.next()?;
                queue.send(batches).ok().map(|()| (job, sender))
            };
            scope.spawn(move || {
                while let Some((job, sender)) = next() {
                    let emit = &mut |batch| sender.send(Ok(batch)).map_err(|_| anyhow!("an earlier part has failed"));
                    if let Err(error) = job.and_then(|job| job(emit)) {
                        return drop(sender.send(Err(error)));
                    }
                }
            });
        }
        in_order.into_iter().flatten().try_for_each(|batch| consume(batch?))
    })
}
