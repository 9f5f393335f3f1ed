//! Turns a library's panic on a damaged file into an error.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use anyhow::anyhow;

/// Runs a call into a library that trusts much of what a file says of itself.
pub fn guarded<T, E: Into<anyhow::Error>>(call: impl FnOnce() -> Result<T, E>) -> anyhow::Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                usual(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(false);
    result.map_err(|_| anyhow!("the file is damaged"))?.map_err(Into::into)
}
