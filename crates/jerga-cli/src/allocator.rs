//! A setting of mimalloc, which the command and the Python package allocate with.

/// `mi_option_purge_delay`, which the crate has no name for.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// Longer than a step of fine-tuning takes.
const TRAINING_DELAY_MILLISECONDS: std::ffi::c_long = 30_000;

/// Keeps freed memory for the next training step. By default it goes back to the system after a second, and fine-tuning
/// then spends a tenth of its time on fresh pages.
#[allow(unsafe_code)]
pub(crate) fn keep_freed_memory() {
    // SAFETY: this stores one integer, and either the old or the new one is a valid delay for a thread that reads it.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, TRAINING_DELAY_MILLISECONDS) }
}
