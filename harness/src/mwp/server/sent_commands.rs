//! A few Commands of each kind for each answer, to look for in the server's logs.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;

use super::case::Case;
use super::frame_rules::strings_in;
use super::observation::Observation;

const KEPT_OF_EACH: usize = 2;
/// A server chooses its codes, so their number needs a bound.
const MOST_COMBINATIONS: usize = 256;
const LONGEST_KEPT: usize = 4096;

/// A Command, and the case that sends it.
pub(super) type SentCommand = (Value, Case);

/// By kind and answer, since a server logs on some of its paths and not on others.
#[derive(Default)]
pub(super) struct SentCommands(Mutex<BTreeMap<(String, String), Vec<SentCommand>>>);

impl SentCommands {
    pub fn add(&self, seen: &Observation, case: &Case) {
        let command = &seen.request.value["command"];
        let (Some(kind), true) = (command["kind"].as_str(), is_signed(command)) else { return };
        let mut all = self.0.lock().expect("no panic under the lock");
        if seen.request.bytes.len() > LONGEST_KEPT || all.len() >= MOST_COMBINATIONS {
            return;
        }
        let kept = all.entry((kind.into(), seen.answer.name())).or_default();
        if kept.len() < KEPT_OF_EACH && survives_logging(command) {
            kept.push((command.clone(), case.clone()));
        }
    }

    pub fn all(&self) -> Vec<SentCommand> {
        self.0.lock().expect("no panic under the lock").values().flatten().cloned().collect()
    }
}

fn is_signed(command: &Value) -> bool {
    const SIGNATURE_LENGTH: usize = 86;
    command["signature"]["value"].as_str().is_some_and(|value| value.len() == SIGNATURE_LENGTH)
}

/// Whether its strings read the same however a logger quotes them.
fn survives_logging(command: &Value) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " .,:_+-".contains(letter);
    strings_in(command).iter().all(|text| text.chars().all(is_plain))
}
