//! How a run tells its caller what is happening.

use super::CheckReport;

pub trait Progress: Sync {
    fn planned(&self, _checks: usize) {}
    fn started(&self, _check: &str) {}
    /// A generator has run `done` cases of `total`, which is unknown under `--duration`.
    fn generated(&self, _check: &str, _done: u64, _total: Option<u64>) {}
    fn finished(&self, _check: &CheckReport) {}
}

pub struct Silent;

impl Progress for Silent {}
