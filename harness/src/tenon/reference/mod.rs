//! The reference target for Tenon: the error contract, with no desktop behind it.

mod catalogue;
mod cli;
mod defects;
mod front;
mod kernel;
mod providers;
mod server;
mod unserved;

use wirefault_core::Error;

use crate::common::reference::{Quirks, Reference, ServeOptions};

pub(super) const REFERENCE: Reference = Reference {
    serve,
    defects: defects::DEFECTS,
    variants: &[
        ("page", "Behaves as the errors page says; this is the default."),
        ("app", "Answers as Tenon's own code does, where that differs from the page."),
        (
            "prompts-on",
            "Asks before a policy operation, and nobody answers; the default of `page`.",
        ),
        ("prompts-off", "Approves every policy operation; the default of `app`."),
        ("long-delays", "Asks for a minute's wait when it is busy."),
        ("desktop", "Does not call itself disposable, so that only safe probes are sent."),
        ("slow-start", "Answers not_ready at first, and serves `ping` before it has its intents."),
        ("never-loads", "Serves `ping`, and never finishes loading its intents."),
        ("quarantined", "Starts with its core intents turned off by three strikes."),
        ("quarantined-later", "Has its core intents turned off by another client during a run."),
        ("cli", "Is tenon-cli instead, with its arguments on stdin, each ended by NUL."),
    ],
};

/// The key to a store that the reference target pretends to guard.
const STORED_SECRET: &str = "reference-secret-4f1c9a7e52d8";

struct Behaviour {
    quirks: Quirks,
}

impl Behaviour {
    fn has(&self, quirk: &str) -> bool {
        self.quirks.has(quirk)
    }

    fn prompts(&self) -> bool {
        self.has("prompts-on") || !self.has("app") && !self.has("prompts-off")
    }
}

fn serve(options: &ServeOptions) -> Result<(), Error> {
    let behaviour = Behaviour { quirks: Quirks::new(options) };
    for [one, other] in [["page", "app"], ["prompts-on", "prompts-off"]] {
        if behaviour.has(one) && behaviour.has(other) {
            return Err(Error::new(format!("the variants {one} and {other} exclude each other")));
        }
    }
    if behaviour.has("cli") {
        std::process::exit(cli::run(&behaviour));
    }
    server::serve(behaviour, options)
}
