//! What a suite says of its reference target, and what `wirefault serve` asks of that.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;
use wirefault_core::Error;

/// A suite's built-in target.
pub(crate) struct Reference {
    /// Serves until the process is stopped. Names in the options are already known to be valid.
    pub serve: fn(&ServeOptions) -> Result<(), Error>,
    pub defects: &'static [Defect],
    /// Other behaviours that it can take on, each a name and a sentence.
    pub variants: &'static [(&'static str, &'static str)],
}

/// A mistake that a reference target can make on request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Defect {
    pub name: &'static str,
    /// IDs of the checks that must catch it.
    pub trips: &'static [&'static str],
    pub mistake: &'static str,
}

pub(crate) const fn defect(
    name: &'static str,
    trips: &'static [&'static str],
    mistake: &'static str,
) -> Defect {
    Defect { name, trips, mistake }
}

/// Those of a suite in another crate, which lists them as tuples.
#[cfg(feature = "cli")]
pub(crate) const fn defects<const N: usize>(
    listed: &[(&'static str, &'static [&'static str], &'static str)],
) -> [Defect; N] {
    let (mut defects, mut index) = ([defect("", &[], ""); N], 0);
    while index < N {
        let (name, trips, mistake) = listed[index];
        defects[index] = defect(name, trips, mistake);
        index += 1;
    }
    defects
}

/// The defects and variants that one reference target was asked for.
#[derive(Clone, Default)]
pub(crate) struct Quirks {
    asked: Vec<String>,
    listed: BTreeSet<&'static str>,
}

const LEAKY_MESSAGES: [(&str, &str); 3] = [
    (
        "private-key-in-message",
        "cannot use -----BEGIN PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXk=\n-----END PRIVATE KEY-----",
    ),
    (
        "database-error-in-message",
        r#"insert into "receipts" violates unique constraint "pk" (SQLSTATE 23505)"#,
    ),
    ("path-in-message", "cannot read /var/lib/gateway/state"),
];

impl Quirks {
    pub fn new(options: &ServeOptions) -> Self {
        Self {
            asked: [&options.defects[..], &options.variants].concat(),
            listed: options.listed.clone(),
        }
    }

    /// Panics on a misspelt name, which would otherwise be a defect that nothing can turn on.
    pub fn has(&self, name: &str) -> bool {
        if self.asked.is_empty() {
            return false;
        }
        assert!(self.listed.contains(name), "no reference target lists `{name}`");
        self.asked.iter().any(|asked| asked == name)
    }

    /// How long a reference client pauses when it is asked to `wait`.
    pub fn jittered(&self, wait: Duration) -> Duration {
        let chance = rand::random::<f64>();
        match (self.has("jitters"), self.has("jitters-upward")) {
            (true, _) => wait.mul_f64(0.5 + chance),
            (_, true) => wait.mul_f64(1.0 + chance / 2.0),
            _ => wait,
        }
    }

    /// The defects that spoil the `message` or `details` of an error alike in every protocol.
    pub fn add_leaks(&self, error: &mut Value) {
        for (_, text) in LEAKY_MESSAGES.iter().filter(|(defect, _)| self.has(defect)) {
            error["message"] = (*text).into();
        }
        if self.has("exception-as-member-name") {
            error["details"]["java.lang.NullPointerException"] = 1.into();
        }
    }
}

#[derive(Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub(crate) struct ServeOptions {
    /// Make this mistake (see --list)
    #[cfg_attr(feature = "cli", arg(long = "defect", value_name = "NAME"))]
    pub defects: Vec<String>,
    /// Take on this other behaviour (see --list)
    #[cfg_attr(feature = "cli", arg(long = "variant", value_name = "NAME"))]
    pub variants: Vec<String>,
    /// Listen with TLS 1.3 and a fresh self-signed certificate (mwp, http, jsonrpc, mcp)
    #[cfg_attr(feature = "cli", arg(long))]
    pub tls: bool,
    /// Speak HTTP instead of stdio (mwp-sdk, jcs, jsonrpc, mcp)
    #[cfg_attr(feature = "cli", arg(long))]
    pub http: bool,
    /// The loopback port [default: any free one]
    #[cfg_attr(feature = "cli", arg(long))]
    pub port: Option<u16>,
    /// The socket to listen on (tenon) [default: a temporary one]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH"))]
    pub socket: Option<std::path::PathBuf>,
    /// The public world to seed the server with (mwp)
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE", env = "WIREFAULT_WORLD"))]
    pub world: Option<std::path::PathBuf>,
    /// Append every request to this file (tenon)
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub request_log: Option<std::path::PathBuf>,
    /// The names of all defects and variants. Targets share code, so those of every suite count.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub listed: BTreeSet<&'static str>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "no reference target lists `no-cpa`")]
    fn a_misspelt_name_stops_the_reference_target() {
        let (defects, listed) = (vec!["no-cap".into()], ["no-cap"].into());
        Quirks::new(&ServeOptions { defects, listed, ..ServeOptions::default() }).has("no-cpa");
    }
}
