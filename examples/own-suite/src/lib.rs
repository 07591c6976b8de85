//! A toy protocol to test: a till that takes `pay CARD PIN AMOUNT KEY` and answers with one line.
//!
//! Its conformance suite is `tests/conformance.rs`.

use std::collections::HashMap;
use std::sync::Mutex;

/// What the till shows its bank. No customer may see it.
pub const BANK_PASSWORD: &str = "correct-horse-battery";

/// The amounts paid, by idempotency key. Card `1` has the PIN `1234`, and card `2` is blocked.
#[derive(Default)]
pub struct Till(Mutex<HashMap<String, u32>>);

impl Till {
    /// `OK TOTAL` with the sum of all payments so far, or `ERR CODE`.
    pub fn answer(&self, request: &str) -> String {
        let ["pay", card, pin, amount, key] = request.split(' ').collect::<Vec<_>>()[..] else {
            return "ERR malformed".into();
        };
        let Ok(amount) = amount.parse() else { return "ERR malformed".into() };
        if (card, pin) != ("1", "1234") {
            return "ERR declined".into();
        }
        let mut payments = self.0.lock().unwrap();
        payments.entry(key.into()).or_insert(amount);
        format!("OK {}", payments.values().map(|&paid| u64::from(paid)).sum::<u64>())
    }
}
