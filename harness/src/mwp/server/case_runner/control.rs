//! Steps that call the control hook.

use std::time::{Duration, Instant};

use super::{CaseRunner, Pressure, Stop};
use crate::mwp::frames::integer;
use crate::mwp::server::hook::Operation;
use crate::mwp::server::live_context::LiveContext;
use crate::mwp::world::Role;

impl CaseRunner<'_> {
    pub(super) fn control(
        &mut self,
        operation: &Operation,
        label: Option<&str>,
    ) -> Result<(), Stop> {
        let server = self.recorder.server;
        // A user's vector may hold any operation, whichever check it is filed under.
        operation.missing(server).map_or(Ok(()), Err)?;
        let mut operation = operation.clone();
        if let Operation::Pressure { milliseconds, code, .. } = &mut operation {
            *milliseconds = milliseconds.saturating_mul(self.pressure_scale);
            let ends = Instant::now() + Duration::from_millis((*milliseconds).into());
            self.pressure = Some(Pressure { code: code.clone(), ends });
        }
        if matches!(operation, Operation::RevokeKey { .. } | Operation::AdvanceEpoch { .. }) {
            self.links.values_mut().for_each(|link| link.connection.may_be_ended = true);
        }
        let identity = self.stranger(Role::Worker);
        let request = LiveContext::new(server, self.lane, &identity, &self.labels)
            .text(&serde_json::json!(operation).to_string())?;
        let disturbs = matches!(operation, Operation::Fail { .. } | Operation::Pressure { .. });
        self.needs_restoring |= disturbs;
        self.recorder.trace.note(&format!("control hook: {request}"));
        let reply = server.hook()?.call(&request)?;
        // A server may end its sessions when the trouble begins. That is no answer to the next Command.
        for link in self.links.values_mut().filter(|link| disturbs && link.connection.is_usable) {
            link.connection.barrier(&mut self.recorder, None);
        }
        let numbers = reply
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some((name.clone(), integer(value)?.to_string())));
        self.labels.extend(label.map(|label| (label.into(), numbers.collect())));
        Ok(())
    }

    /// Ends an outage or pressure, however the case ended.
    pub(super) fn restore(&mut self) -> Result<(), Stop> {
        if std::mem::take(&mut self.needs_restoring) {
            self.recorder.server.hook()?.perform(&Operation::Restore)?;
        }
        Ok(())
    }
}
