//! The checks of a run, fixed before the target is touched.

use std::sync::Arc;

use globset::Glob;

use super::vectors::{self, UserCases, VectorFile};
use super::{Catalog, Definition};
use crate::check::Check;
use crate::settings::Settings;
use crate::support::{Error, user_files};

/// Which checks the caller wants, on top of `--filter`.
pub enum Selection {
    All,
    /// What libtest's own filters left.
    Only(Vec<String>),
    Replay(VectorFile),
}

pub struct Plan {
    pub suite: Arc<Definition>,
    /// Every check of the suite, and whether it is selected.
    pub(super) checks: Vec<(Check, bool)>,
    /// What narrowed the run; empty if nothing did.
    pub(super) filters: Vec<String>,
    pub(super) user_cases: UserCases,
    pub(super) replaying: bool,
}

impl Plan {
    pub fn new(
        catalog: &Catalog,
        suite: &Arc<Definition>,
        settings: &Settings,
        selection: Selection,
    ) -> Result<Self, Error> {
        let mut checks: Vec<_> = suite.checks.iter().map(|check| (check.clone(), true)).collect();
        for profile in &settings.require {
            user_files::known("profile", profile, checks.iter().map(|(check, _)| &*check.profile))
                .map_err(Error::new)?;
        }
        for name in &settings.allow {
            user_files::known("allowance", name, suite.allowances.iter().copied())
                .map_err(Error::new)?;
        }
        let mut filters = settings.filter.clone();
        let mut user_cases = vectors::read_folders(catalog, suite, &settings.vectors)?;
        let replaying = matches!(selection, Selection::Replay(_));
        if !replaying {
            apply_filters(&mut checks, &filters)?;
        }
        let only = match selection {
            Selection::All => None,
            Selection::Only(ids) => Some(ids),
            Selection::Replay(file) => {
                user_cases = UserCases::from([(file.check.clone(), file.cases)]);
                Some(vec![file.check])
            }
        };
        if let Some(ids) = only.filter(|ids: &Vec<String>| ids.len() < checks.len()) {
            checks.iter_mut().for_each(|(check, selected)| *selected &= ids.contains(&check.id));
            filters = ids;
        }
        if !replaying && !checks.iter().any(|(check, selected)| *selected && check.joins_any_filter)
        {
            checks.iter_mut().for_each(|(check, selected)| *selected |= check.joins_any_filter);
        }
        Ok(Self { suite: Arc::clone(suite), checks, filters, user_cases, replaying })
    }

    pub fn is_filtered(&self) -> bool {
        !self.filters.is_empty()
    }

    /// By the selected checks that name their lanes.
    pub fn lanes_asked_for(&self) -> usize {
        let selected = self.checks.iter().filter(|(_, is_selected)| *is_selected);
        selected.flat_map(|(check, _)| check.lanes.clone()).flatten().count()
    }

    /// Those of `--vectors`, or of a saved failure that is replayed.
    pub fn has_user_cases(&self) -> bool {
        !self.user_cases.is_empty()
    }
}

fn apply_filters(checks: &mut [(Check, bool)], filters: &[String]) -> Result<(), Error> {
    let mut matchers = Vec::new();
    for filter in filters {
        let matcher = Glob::new(filter)
            .map_err(|error| Error::new(format!("--filter: {error}")))?
            .compile_matcher();
        if !checks.iter().any(|(check, _)| matcher.is_match(&check.id)) {
            let nearest = user_files::nearest(filter, checks.iter().map(|(check, _)| &*check.id))
                .unwrap_or_default();
            return Err(Error::new(format!(
                "the filter {filter:?} selects no check; the nearest ID is {nearest}"
            )));
        }
        matchers.push(matcher);
    }
    for (check, selected) in checks {
        *selected =
            matchers.is_empty() || matchers.iter().any(|matcher| matcher.is_match(&check.id));
    }
    Ok(())
}
