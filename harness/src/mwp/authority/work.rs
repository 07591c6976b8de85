//! A WorkItem from authorization to checkpoint: enough to fence owners and leases.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Cause, Group, Refusal, Request};
use crate::mwp::frames::{fresh_id, integer, text};
use crate::mwp::oracle::Timestamp;

/// No lease or offer lasts longer than a year.
const LONGEST_SECONDS: f64 = 365.0 * 86_400.0;

#[derive(Default)]
pub(super) struct WorkItem {
    revision: u64,
    offer: Option<Grant<Vec<Value>>>,
    owner: Option<Grant<String>>,
    ownership_epoch: u64,
    lease: Option<Grant<String>>,
}

struct Grant<T> {
    to: T,
    until: Timestamp,
}

impl<T> Grant<T> {
    fn new(to: T, seconds: &Value) -> Self {
        let seconds = seconds.as_f64().filter(|seconds| *seconds >= 0.0).unwrap_or(300.0);
        Self {
            to,
            until: Timestamp::from_now(Duration::from_secs_f64(seconds.min(LONGEST_SECONDS))),
        }
    }

    fn is_live(&self) -> bool {
        Timestamp::now() < self.until
    }
}

impl Group {
    pub fn raise_revision(&mut self, work_item_id: &str) {
        self.work.get_mut(work_item_id).into_iter().for_each(|item| item.revision += 1);
    }

    /// Returns the Agent's active WorkItems to its queue, as a new session of it must.
    pub fn revoke_leases(&mut self, agent_id: &str) {
        for item in self.work.values_mut() {
            if item.owner.as_ref().is_some_and(|owner| owner.to == agent_id)
                && item.lease.take().is_some()
            {
                item.revision += 1;
            }
        }
    }

    pub(super) fn work_transition(&mut self, request: &Request) -> Result<Value, Refusal> {
        let (kind, payload) = (text(&request.command["kind"]), &request.command["payload"]);
        let id = text(&payload["workItemId"]);
        if matches!(kind, "work.authorize" | "work.offer") {
            self.demand_coordinator(request)?;
        }
        if kind == "work.authorize" {
            request.demand(
                !self.work.contains_key(id),
                Cause::InvalidTransition,
                "the WorkItem exists",
            )?;
            self.work.insert(id.into(), WorkItem::default());
            return Ok(json!({"workItemId": id, "revision": 0}));
        }
        let item = self
            .work
            .get_mut(id)
            .ok_or_else(|| Cause::InvalidCommand.because("there is no such WorkItem"))?;
        request.demand_revision(item.revision)?;
        match kind {
            "work.offer" => item.offer(request, payload),
            "work.accept_offer" => item.accept(request, payload),
            "work.start" => item.start(request, payload),
            _ => item.checkpoint(request, payload),
        }?;
        item.revision += 1;
        let lease = item
            .lease
            .as_ref()
            .map(|lease| json!({"leaseId": lease.to, "expiresAt": lease.until.to_string()}));
        Ok(json!({
            "workItemId": id, "revision": item.revision, "ownershipEpoch": item.ownership_epoch, "executionLease": lease,
            "offerExpiresAt": item.offer.as_ref().map(|offer| offer.until.to_string()),
            "ownershipExpiresAt": item.owner.as_ref().map(|owner| owner.until.to_string()),
        }))
    }
}

impl WorkItem {
    fn offer(&mut self, request: &Request, payload: &Value) -> Result<(), Refusal> {
        request.demand(
            !self.owner.as_ref().is_some_and(Grant::is_live),
            Cause::InvalidTransition,
            "it has a live owner",
        )?;
        let candidates = payload["candidateAgentIds"].as_array().cloned().unwrap_or_default();
        (self.owner, self.lease) = (None, None);
        self.offer = Some(Grant::new(candidates, &payload["offerExpiresInSeconds"]));
        Ok(())
    }

    fn accept(&mut self, request: &Request, payload: &Value) -> Result<(), Refusal> {
        let is_owned = self.owner.as_ref().is_some_and(Grant::is_live);
        request.demand(!is_owned, Cause::AlreadyOwned, "it has been accepted")?;
        request.demand(self.offer.is_some(), Cause::InvalidTransition, "it is not on offer")?;
        if let Some(offer) = &self.offer {
            let is_candidate = offer.to.contains(&request.command["actor"]["id"]);
            request.demand(is_candidate, Cause::Forbidden, "it was offered to others")?;
            request.demand(offer.is_live(), Cause::OfferExpired, "the offer has expired")?;
        }
        self.offer = None;
        self.owner =
            Some(Grant::new(request.session.agent_id.clone(), &payload["ownershipLeaseSeconds"]));
        self.ownership_epoch += 1;
        Ok(())
    }

    fn start(&mut self, request: &Request, payload: &Value) -> Result<(), Refusal> {
        self.demand_owner(request, payload)?;
        request.demand(
            !self.lease.as_ref().is_some_and(Grant::is_live),
            Cause::InvalidTransition,
            "it is active",
        )?;
        self.lease = Some(Grant::new(fresh_id(), &payload["executionLeaseSeconds"]));
        Ok(())
    }

    fn checkpoint(&mut self, request: &Request, payload: &Value) -> Result<(), Refusal> {
        self.demand_owner(request, payload)?;
        let holds = self
            .lease
            .as_ref()
            .is_some_and(|lease| payload["executionLeaseId"] == lease.to && lease.is_live());
        request.demand(holds, Cause::LeaseExpired, "the Execution Lease is not current")?;
        self.lease = None;
        Ok(())
    }

    fn demand_owner(&self, request: &Request, payload: &Value) -> Result<(), Refusal> {
        let owner = self.owner.as_ref().filter(|owner| owner.to == request.session.agent_id);
        let is_current =
            owner.is_some() && integer(&payload["ownershipEpoch"]) == Some(self.ownership_epoch);
        request.demand(is_current, Cause::StaleOwnership, "the Ownership Epoch is not current")?;
        request.demand(
            owner.is_none_or(Grant::is_live),
            Cause::LeaseExpired,
            "the ownership lease has run out",
        )
    }
}
