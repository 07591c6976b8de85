//! A refused write that is carried out all the same shows only if its values differ from those that
//! the working request has stored. So a route's other values are varied, as far as it accepts that.

use super::{Probe, Tester};
use crate::contract::Route;
use crate::contract::change::{Change, Part, Place};

const MOST_VARIED: usize = 8;

impl Tester {
    /// The places in the route's body that still work with a fresh value.
    pub fn varied_places(&mut self, route: &Route) -> Vec<Place> {
        if let Some(known) = self.varied.get(&route.key) {
            return known.clone();
        }
        let is_watched_write = !self.api.contract.state.is_empty()
            && !route.only_reads()
            && route.method != "DELETE"
            && !route.takes_a_password()
            && route.rate_limit.is_none()
            && route.open_slot(&Change::default()).is_none();
        let places = route.working.places().into_iter().filter(|(place, value)| {
            let is_scalar = value.is_string() || value.is_u64() || value.is_boolean();
            is_watched_write && is_scalar && matches!(place.part, Part::Json | Part::Form)
        });
        let mut varied = Vec::new();
        for (place, _) in places.take(MOST_VARIED) {
            let with_it = [&varied[..], &[place]].concat();
            let probe = Probe {
                varied: with_it.clone(),
                kind: "another valid value",
                ..Probe::working(route)
            };
            if self.send(&probe).is_ok_and(|reply| reply.answer.is_success()) {
                varied = with_it;
            }
        }
        if !varied.is_empty() {
            let _ = self.confirm(route);
        }
        self.varied.insert(route.key.clone(), varied.clone());
        varied
    }
}
