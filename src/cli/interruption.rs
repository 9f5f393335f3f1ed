//! The signals that ask a command to end, or a server to reload.

use std::{io, sync::Arc};

use tokio::sync::Notify;

/// Completes at Ctrl-C or SIGTERM. Both are caught from this call on.
#[cfg(unix)]
pub fn interruption() -> io::Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Completes at Ctrl-C.
#[cfg(not(unix))]
pub fn interruption() -> io::Result<impl Future<Output = ()> + use<>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

/// Is notified at each SIGHUP, which is caught from this call on.
pub fn hangups() -> io::Result<Arc<Notify>> {
    let hangups = Arc::new(Notify::new());
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut signals, hangups) = (signal(SignalKind::hangup())?, hangups.clone());
        crate::resources::tasks::spawn(async move {
            while signals.recv().await.is_some() {
                hangups.notify_one();
            }
        });
    }
    Ok(hangups)
}

/// SIGXFSZ would end the process without a word. Once it is caught, the write that passed the limit fails instead.
pub fn survive_the_limit_on_file_size() -> io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        // The handler stays when the stream is dropped.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    }
    Ok(())
}
