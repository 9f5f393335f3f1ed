//! Turns a library's panic on a damaged file into an error.

use std::{
    cell::Cell,
    fmt::Display,
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use crate::table::{Result, refusal};

/// Runs a call into a library that trusts much of what a file says of itself.
pub fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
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
    let was_guarded = IS_GUARDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(was_guarded);
    result.map_err(|_| refusal!("the file is damaged"))?.map_err(|error| refusal!(error.to_string()))
}
