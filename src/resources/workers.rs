//! Threads for work that would hold up the network.

use std::sync::Arc;

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
};

use super::effort;

/// More than there are cores, so that a medium job shares time with long ones instead of queueing.
const MAX_THREADS: usize = 64;

#[derive(Debug)]
pub struct Workers {
    runtime: Option<Runtime>,
    /// Long jobs get only half of the threads.
    long_jobs: Arc<Semaphore>,
}

impl Workers {
    pub(super) fn start() -> std::io::Result<Self> {
        let mut builder = Builder::new_current_thread();
        builder.max_blocking_threads(MAX_THREADS).thread_name("profit-solver").on_thread_start(yield_to_the_network);
        Ok(Self { runtime: Some(builder.build()?), long_jobs: Arc::new(Semaphore::new(MAX_THREADS / 2)) })
    }

    /// Runs `job` here if it is light, and otherwise on a worker.
    pub async fn run<T: Send + 'static>(&self, effort: u64, job: impl FnOnce() -> T + Send + 'static) -> T {
        if effort <= effort::LIGHT {
            return job();
        }
        let turn = if effort > effort::LONG { self.long_jobs.clone().acquire_owned().await.ok() } else { None };
        let task = self.runtime.as_ref().expect("present until dropped").spawn_blocking(|| {
            let _turn = turn;
            job()
        });
        task.await.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // The usual drop waits for the threads, which asynchronous code must not do.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Only Linux has a priority for each thread. Failing to lower it costs latency and nothing else.
fn yield_to_the_network() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
}
