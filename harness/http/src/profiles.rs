//! The profiles beside `core`, which are also the names that `--allow` takes.

/// The profile of the checks that write or send wrong credentials, and the allowance for them.
pub const WRITES: &str = "writes";
pub const TIMING: &str = "timing";
pub const NEEDS_WRITES: &str = "the target is not disposable and the run has no --allow writes";
