//! What a suite says of its reference target, and what `wirefault serve` asks of that.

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

/// The defects and variants that one reference target was asked for.
///
/// `harness/tests/traceability` holds every name in a call of [`Self::has`] to the targets' lists.
#[derive(Clone, Default)]
pub(crate) struct Quirks(Vec<String>);

impl Quirks {
    pub fn new(options: &ServeOptions) -> Self {
        Self([&options.defects[..], &options.variants].concat())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|asked| asked == name)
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
    /// Listen with TLS 1.3 and a fresh self-signed certificate (mwp)
    #[cfg_attr(feature = "cli", arg(long))]
    pub tls: bool,
    /// Speak HTTP instead of stdio (mwp-sdk, jcs)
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
}
