//! Whether a route's own request works. Without that, no refusal of a change to it proves anything.

use super::{Probe, Reply, Tester};
use crate::contract::Route;
use crate::contract::change::Change;

/// What is known of a route's working request.
#[derive(Default)]
pub(super) struct Standing {
    has_worked: bool,
    /// The class with which it is refused now.
    refused_as: Option<String>,
    /// The path that it redirects to, if that is how it works.
    redirect: Option<String>,
    /// The outcome of a DELETE's only sending.
    deleted: Option<Result<(), String>>,
}

impl Tester {
    /// Sends the route's working request, and those of `works_for`. A DELETE's wait for
    /// [`delete`](Self::delete).
    pub fn confirm(&mut self, route: &Route) -> Result<(), String> {
        if route.method == "DELETE" {
            return Ok(());
        }
        self.send_working(route)?;
        self.send_works_for(route)
    }

    /// Sends them for a DELETE, at the first call only, as they use up their fixtures.
    pub fn delete(&mut self, route: &Route) -> Result<(), String> {
        if let Some(outcome) = &self.standing(route).deleted {
            return outcome.clone();
        }
        let outcome = self.send_working(route).and_then(|()| self.send_works_for(route));
        self.standing(route).deleted.insert(outcome).clone()
    }

    pub fn has_worked(&self, route: &Route) -> bool {
        self.standings.get(&route.key).is_some_and(|standing| standing.has_worked)
    }

    /// Why `reply` says nothing of its change, if the unchanged request is now refused in that way too.
    pub fn is_spent(&self, route: &Route, reply: &Reply) -> Option<String> {
        let refused_as = self.standings.get(&route.key)?.refused_as.as_ref()?;
        let advice = match route.takes_a_password() {
            true => "If that is a lockout, relax it for the test",
            false => "If it creates something that exists only once, name that value in `unique`",
        };
        (*refused_as == reply.class && self.has_worked(route)).then(|| {
            format!("the request of {} worked, and now gets {refused_as}. {advice}", route.key)
        })
    }

    /// Whether `reply` redirects where the working request does, as both would to a login page.
    pub fn redirects_as_usual(&self, route: &Route, reply: &Reply) -> bool {
        let usual = self.standings.get(&route.key).and_then(|standing| standing.redirect.as_ref());
        usual.is_some() && usual == redirect(reply).as_ref()
    }

    fn standing(&mut self, route: &Route) -> &mut Standing {
        self.standings.entry(route.key.clone()).or_default()
    }

    fn send_working(&mut self, route: &Route) -> Result<(), String> {
        if route.open_slot(&Change::default()).is_some() {
            return self.rest_on_another(route);
        }
        let may_be_locked = route.takes_a_password() && self.has_worked(route);
        let probe =
            Probe { waits: !may_be_locked || route.rate_limit.is_some(), ..Probe::working(route) };
        let reply = self.send(&probe)?;
        if reply.answer.status == 202 && !self.has_worked(route) {
            // If the state cannot be read, its own check says so.
            let _ = self.learn_late_effects();
        }
        let standing = self.standing(route);
        standing.has_worked |= reply.works();
        standing.refused_as = (!reply.works()).then(|| reply.class.clone());
        standing.redirect = redirect(&reply);
        let is_conflict = matches!(reply.answer.status, 400 | 409 | 410 | 412 | 422);
        let is_empty = route.working.places().is_empty() && route.declared().next().is_some();
        match standing.has_worked {
            _ if reply.works() => Ok(()),
            // What it made exists now, or wrong passwords have locked the account.
            true if is_conflict && !route.only_reads() => Ok(()),
            true if may_be_locked && reply.answer.is_refusal() => Ok(()),
            true => {
                Err(format!("the request of {} worked, and now gets {}", route.key, reply.answer))
            }
            false if is_empty && (is_conflict || reply.answer.status == 415) => {
                self.rest_on_another(route)
            }
            false => Err(self.does_not_work(&probe, &reply)),
        }
    }

    fn send_works_for(&mut self, route: &Route) -> Result<(), String> {
        for (change, at) in &route.works_for {
            let probe =
                Probe { change: change.clone(), at: at.or(route.at), ..Probe::working(route) };
            let reply = self.send(&probe)?;
            if !reply.works() && self.is_spent(route, &reply).is_none() {
                return Err(self.does_not_work(&probe, &reply));
            }
        }
        Ok(())
    }

    fn does_not_work(&self, probe: &Probe, reply: &Reply) -> String {
        let line = self.lines(probe.at).concat();
        format!("{line}: {probe} must work, and got {}", reply.answer)
    }

    /// For a route without a working request: another must work with the same credentials.
    fn rest_on_another(&mut self, route: &Route) -> Result<(), String> {
        let contract = self.contract();
        let is_fit = |other: &&Route| {
            other.key != route.key
                && other.method != "DELETE"
                && other.open_slot(&Change::default()).is_none()
                && (contract.sender(route).is_none() || !other.is_public)
                && (other.only_reads() || self.api.may_write)
        };
        let mut others: Vec<_> = contract.routes.iter().filter(is_fit).collect();
        others.sort_by_key(|other| (!self.has_worked(other), !other.only_reads()));
        for other in others.into_iter().take(5) {
            if self.send(&Probe::working(other)).is_ok_and(|reply| reply.answer.is_success()) {
                self.standing(other).has_worked = true;
                return Ok(());
            }
        }
        Err(format!(
            "{} has no request that works, and no other route works with its credentials",
            route.key
        ))
    }
}

fn redirect(Reply { answer, .. }: &Reply) -> Option<String> {
    let location = answer.header("location").filter(|_| matches!(answer.status, 302 | 303))?;
    location.split('?').next().map(String::from)
}
