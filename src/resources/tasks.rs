//! Starts tasks on the runtime.
//!
//! The runtime's code for a task is large, and is compiled again for every type of task. So the tasks started here
//! are boxed and share one type, which shortens the build.

use std::{any::Any, pin::Pin};

use tokio::{
    runtime::Handle,
    task::{JoinError, JoinHandle},
};

pub fn spawn(task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    let task: Pin<Box<dyn Future<Output = ()> + Send>> = Box::pin(task);
    tokio::spawn(task)
}

/// Runs `job` on one of the threads that `runtime` keeps for blocking work. It fails if the job panics.
pub async fn run_blocking<T: Send + 'static>(
    runtime: &Handle,
    job: impl FnOnce() -> T + Send + 'static,
) -> Result<T, JoinError> {
    let job: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(job()));
    let value = runtime.spawn_blocking(job).await?;
    Ok(*value.downcast().expect("it is what the job returned"))
}
