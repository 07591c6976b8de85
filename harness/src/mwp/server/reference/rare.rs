//! The reference server's mistakes that show only on input that no fixed vector has.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wirefault_core::json::Json;

use super::Core;
use super::session::Conversation;
use crate::mwp::authority::{Cause, Request};
use crate::mwp::frames::integer;
use crate::mwp::oracle::{Rejection, stages};

impl Core {
    /// Stage 1 as this server runs it.
    pub fn read(&self, bytes: &[u8]) -> Result<Json, Rejection> {
        let frame = stages::parse(bytes).or_else(|rejection| {
            let is_overlooked =
                |frame: &Json| self.has("deep-duplicates-unseen") && !frame.has_duplicate_within(7);
            Json::parse(bytes)
                .ok()
                .filter(is_overlooked)
                .map(|frame| frame.to_value().into())
                .ok_or(rejection)
        })?;
        if !self.has("short-mid-range-numbers") {
            return Ok(frame);
        }
        Ok(frame.rewritten(&|node| match node.as_f64() {
            Some(number) if (1e30..1e90).contains(&number.abs()) => {
                Json::Number(format!("{number:.14e}"))
            }
            _ => node,
        }))
    }

    /// The frame as this server's validator sees it, if a defect makes that differ.
    pub fn as_validated(&self, frame: &Value) -> Option<Value> {
        const MENDS: [(&str, &str, &str); 4] = [
            ("version-length-unchecked", r#""version":"1{125,200}\."#, r#""version":"1."#),
            ("names-in-any-case", r#"ID":"#, r#"Id":"#),
            ("odd-months-have-31-days", "-(09|11)-31", "-$1-30"),
            ("long-ipv6-groups", r"(\[[0-9a-f:]*)[1-9a-f][0-9a-f]{4}:", "${1}0:"),
        ];
        static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
            MENDS.map(|(_, pattern, _)| Regex::new(pattern).expect("it compiles"))
        });
        let mut mended = None;
        for (index, (_, _, new)) in MENDS.iter().enumerate().filter(|(_, mend)| self.has(mend.0)) {
            let text = mended.unwrap_or_else(|| frame.to_string());
            mended = Some(PATTERNS[index].replace_all(&text, *new).into_owned());
        }
        serde_json::from_str(&mended?).ok()
    }
}

impl Conversation {
    /// A further frame shows that the connection outlived the last reply.
    pub fn confirm_delivery(&mut self) {
        if let Some(action) = self.last_action.take() {
            self.core.state().undelivered.remove(&action);
        }
    }

    pub fn expire_undelivered(&mut self, request: &Request, waived: &mut Vec<Cause>) {
        if !self.core.has("undelivered-receipt-expires") {
            return;
        }
        let mut state = self.core.state();
        let signed_for = integer(&request.command["sessionEpoch"]).unwrap_or_default();
        if !state.authority.receipts.contains_key(&request.identity) {
            state.undelivered.insert(request.identity.clone());
            self.last_action = Some(request.identity.clone());
        } else if request.session.epoch > signed_for + 1
            && state.undelivered.remove(&request.identity)
        {
            state.authority.receipts.remove(&request.identity);
            waived.push(Cause::StaleSession);
        }
    }
}
