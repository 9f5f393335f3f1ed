//! Threads for work that would hold up the network.

use std::sync::Arc;

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
};

use super::{effort, tasks};

/// Each class of effort has this many threads, or one for each core.
const MIN_THREADS_A_CLASS: usize = 8;

#[derive(Debug)]
pub struct Workers {
    runtime: Option<Runtime>,
    /// A queue for each class of effort, so that a job only ever waits for jobs of about its own cost.
    queues: [Arc<Semaphore>; effort::CLASSES.len() + 1],
}

impl Workers {
    pub(super) fn start() -> std::io::Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).max(MIN_THREADS_A_CLASS);
        let queues = std::array::from_fn(|_| Arc::new(Semaphore::new(threads)));
        let mut builder = Builder::new_current_thread();
        builder.max_blocking_threads(threads * (effort::CLASSES.len() + 1));
        builder.thread_name("profit-solver").on_thread_start(yield_to_the_network);
        Ok(Self { runtime: Some(builder.build()?), queues })
    }

    /// Runs `job` here if it is light, and otherwise on a worker.
    pub async fn run<T: Send + 'static>(&self, effort: u64, job: impl FnOnce() -> T + Send + 'static) -> T {
        if effort <= effort::LIGHT {
            return job();
        }
        let class = effort::CLASSES.partition_point(|&most| most < effort);
        let turn = self.queues[class].clone().acquire_owned().await;
        let runtime = self.runtime.as_ref().expect("present until dropped");
        let task = tasks::run_blocking(runtime.handle(), || {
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
