//! A suite's checks, each with the suite's own account of how to run it.

use super::Check;

pub trait Row {
    fn check(&self) -> &Check;
}

impl<How> Row for (Check, How) {
    fn check(&self) -> &Check {
        &self.0
    }
}

/// In report order.
pub struct Table<R>(Vec<R>);

impl<R: Row> Table<R> {
    pub fn new(rows: impl IntoIterator<Item = R>) -> Self {
        Self(rows.into_iter().collect())
    }

    pub fn rows(&self) -> &[R] {
        &self.0
    }

    pub fn checks(&self) -> Vec<Check> {
        self.0.iter().map(|row| row.check().clone()).collect()
    }

    pub fn find(&self, id: &str) -> Option<&R> {
        self.0.iter().find(|row| row.check().id == id)
    }

    /// The row of one of its own [`checks`](Self::checks).
    pub fn row(&self, check: &Check) -> &R {
        self.find(&check.id).expect("a run plans only its own suite's checks")
    }
}
