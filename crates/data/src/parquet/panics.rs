//! Polars panics on some damaged files. That is the file's fault, so it is told as a plain error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });

/// Keeps such a panic's own message off standard error. It wraps the panic hook, which belongs to
/// the program, so reading a file never does this by itself: a program calls it once, at its start.
pub fn silence_caught_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_READING.get() {
            report(panic);
        }
    }));
}

/// `None` if `read` panics.
pub(super) fn catch<T>(read: impl FnOnce() -> T) -> Option<T> {
    IS_READING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(false);
    outcome.ok()
}
