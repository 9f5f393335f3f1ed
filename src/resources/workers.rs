//! Threads for work that would hold up the network.

use std::{any::Any, sync::Arc};

use tokio::{
    runtime::{Builder, Runtime},
    sync::Semaphore,
};

use super::effort;

/// Each class of effort has this many threads, or one for each core.
const MIN_THREADS_A_CLASS: usize = 8;

type Value = Box<dyn Any + Send>;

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
        let value = self.run_apart(effort, Box::new(|| Box::new(job()))).await;
        *value.downcast().expect("it is what the job returned")
    }

    /// It is not generic, so that the runtime's code for a task is compiled once and not for each kind of job.
    async fn run_apart(&self, effort: u64, job: Box<dyn FnOnce() -> Value + Send>) -> Value {
        let class = effort::CLASSES.partition_point(|&most| most < effort);
        let turn = self.queues[class].clone().acquire_owned().await;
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
