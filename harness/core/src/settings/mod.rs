//! A run's settings. Flags, `wirefault.toml` and the builder all fill the same struct.

mod config_file;
mod credentials;
mod origins;
mod ready;
mod seed;
mod tls;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

pub use config_file::ConfigFile;
pub use credentials::{Header, HeaderSource};
pub(crate) use origins::Origins;
pub use ready::{Implementation, Ready, is_pem_text};
pub use seed::Seed;
pub use tls::{Pem, Tls};

use crate::analysis::Secrets;
use crate::support::Error;
use crate::support::text::shell_word;

/// The longest that any setting in seconds may be: a week.
const MOST_SECONDS: f64 = 604_800.0;

#[derive(Debug, Default, Clone, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Settings {
    /// The version of the configuration format: 1
    #[cfg_attr(feature = "clap", arg(skip))]
    pub format: Option<u32>,
    /// The suite to run
    #[cfg_attr(feature = "clap", arg(skip))]
    pub suite: Option<String>,
    /// A running server or HTTP adapter
    #[cfg_attr(feature = "clap", arg(long, help_heading = "Target"))]
    pub url: Option<String>,
    /// A running server's Unix socket
    #[cfg_attr(feature = "clap", arg(long, value_name = "PATH", help_heading = "Target"))]
    pub socket: Option<PathBuf>,
    /// A file that holds a running target's ready line
    #[cfg_attr(
        feature = "clap",
        arg(long = "ready", value_name = "FILE", help_heading = "Target")
    )]
    #[serde(rename = "ready")]
    pub ready_file: Option<PathBuf>,
    /// A PEM certificate to trust
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Target"))]
    pub ca: Option<PathBuf>,
    /// A PEM client certificate to present
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Target"))]
    pub cert: Option<PathBuf>,
    /// The PEM private key of the client certificate [default: in its file]
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE", help_heading = "Target"))]
    pub key: Option<PathBuf>,
    /// How long the target may take to come up [default: 60]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS", help_heading = "Target"))]
    pub startup_timeout: Option<f64>,
    /// Where the report goes [default: target/wirefault]
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub out: Option<PathBuf>,
    /// The seed of generated cases: a number, or "random" [default: 1]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub seed: Option<Seed>,
    /// Cases per generator
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub cases: Option<u64>,
    /// Keep generating for about this long in all
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS"))]
    pub duration: Option<f64>,
    /// The deadline of one exchange [default: 10]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SECONDS"))]
    pub timeout: Option<f64>,
    /// Run only the checks whose ID matches
    #[cfg_attr(feature = "clap", arg(long, value_name = "GLOB"))]
    pub filter: Vec<String>,
    /// A profile that must be proven even if the target does not offer it
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub require: Vec<String>,
    /// Allow a kind of check that is opt-in or cannot be undone
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub allow: Vec<String>,
    /// Fail the run on a warning
    #[cfg_attr(feature = "clap", arg(long))]
    pub strict: bool,
    /// Checks to run at once; it never changes a verdict [default: 4, and more while those only wait]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub jobs: Option<usize>,
    /// A folder of your own vectors and saved failures
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub vectors: Vec<PathBuf>,
    /// The revision of the implementation, for the claim
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHA"))]
    pub revision: Option<String>,
    /// Known failures that keep the exit code at 0
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub baseline: Option<PathBuf>,
    /// Write this run's failures as a baseline
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    #[serde(skip)]
    pub write_baseline: Option<PathBuf>,
    /// The command that starts the target
    #[cfg_attr(feature = "clap", arg(last = true))]
    pub command: Vec<String>,
    /// A shell command to run before the target is reached
    #[cfg_attr(feature = "clap", arg(skip))]
    pub setup: Option<String>,
    /// A shell command to run at the end, whatever happened
    #[cfg_attr(feature = "clap", arg(skip))]
    pub teardown: Option<String>,
    /// Extra HTTP headers, by name
    #[cfg_attr(feature = "clap", arg(skip))]
    pub headers: BTreeMap<String, HeaderSource>,
    /// The ready-line members that the configuration gives.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub declared: Ready,
    /// The file that these settings come from.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub config_file: Option<ConfigFile>,
    /// Where `command` runs, if not here.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub command_folder: Option<PathBuf>,
    /// Where `setup` and `teardown` run.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub config_folder: Option<PathBuf>,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub origins: Origins,
    /// The paths that only one suite takes, by [`PathSetting::key`].
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub paths: BTreeMap<String, PathBuf>,
    /// The run's secrets. Whatever learns of one adds it here.
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub secrets: Secrets,
}

/// A file or folder that only one suite takes.
#[derive(Debug, Clone, Copy)]
pub struct PathSetting {
    /// Its key in a configuration, and its flag.
    pub key: &'static str,
    /// The environment variable that gives it, if there is one.
    pub variable: Option<&'static str>,
}

impl Settings {
    /// These settings, with `lower` filling what they leave open.
    pub fn over(mut self, mut lower: Self) -> Self {
        // Naming a target replaces the other's target, whichever way each names it.
        if self.names_a_target() {
            if self.target() != lower.target() && lower.forget_target() && self.command.is_empty() {
                // The other's `setup` has not started what answers at this address.
                lower.declared.disposable = Some(false);
            }
        } else {
            self.command_folder = lower.command_folder.take();
        }
        macro_rules! fill {
            ($($option:ident),*; $($list:ident),*) => {
                $(self.$option = self.$option.or(lower.$option);)*
                $(if self.$list.is_empty() { self.$list = lower.$list; })*
            };
        }
        fill!(suite, url, socket, ready_file, ca, cert, key, startup_timeout, out, seed, cases, duration, timeout,
            jobs, revision, baseline, write_baseline, setup, teardown, config_folder, config_file; filter, command, headers);
        self.paths = lower.paths.into_iter().chain(self.paths).collect();
        self.require.extend(lower.require);
        self.allow.extend(lower.allow);
        self.vectors.extend(lower.vectors);
        self.origins.extend(lower.origins);
        self.strict |= lower.strict;
        self.declared = self.declared.over(lower.declared);
        self
    }

    fn target(&self) -> (&[String], &Option<String>, [&Option<PathBuf>; 2]) {
        (&self.command, &self.url, [&self.socket, &self.ready_file])
    }

    /// Drops the target with what is said of it alone. False if there was none.
    pub fn forget_target(&mut self) -> bool {
        let had_one = self.names_a_target();
        if had_one {
            (self.command, self.url, self.socket, self.ready_file) = Default::default();
            self.declared.control = None;
            let is_address =
                |text: &str| text.starts_with("http://") || text.starts_with("https://");
            self.declared.own.retain(|_, value| !value.as_str().is_some_and(is_address));
            // A ban on irreversible checks holds for any target.
            self.declared.disposable.take_if(|is_disposable| *is_disposable);
        }
        had_one
    }

    /// The words with which a command line reaches the same target, beside this `config`.
    pub fn words(&self, config: &Option<PathBuf>, secrets: &Secrets) -> String {
        let Self { url, socket, ready_file, ca, cert, key, allow, command, .. } = self;
        // PEM text is left out where it may hold a private key.
        let paths = [
            ("--config", config),
            ("--socket", socket),
            ("--ready", ready_file),
            ("--ca", ca),
            ("--cert", &cert.clone().filter(|cert| !is_pem_text(cert))),
            ("--key", &key.clone().filter(|key| !is_pem_text(key))),
        ];
        let mut words: Vec<String> =
            url.iter().flat_map(|url| ["--url".into(), url.clone()]).collect();
        for (flag, path) in paths {
            words.extend(path.iter().flat_map(|path| [flag.into(), path.display().to_string()]));
        }
        for (key, path) in &self.paths {
            words.extend([format!("--{key}"), path.display().to_string()]);
        }
        words.extend(allow.iter().flat_map(|name| ["--allow".into(), name.clone()]));
        words.extend(
            command.first().map(|_| "--".into()).into_iter().chain(command.iter().cloned()),
        );
        words.iter().map(|word| shell_word(&secrets.redact(word))).collect::<Vec<_>>().join(" ")
    }

    pub fn names_a_target(&self) -> bool {
        self.target() != Self::default().target()
    }

    /// Whether the target may not be up yet when it is first asked.
    pub fn awaits_start(&self) -> bool {
        !self.command.is_empty() || self.setup.is_some() || self.startup_timeout.is_some()
    }

    /// How long to keep asking a target that does not answer yet.
    pub fn startup_patience(&self) -> Duration {
        if self.awaits_start() { self.startup_timeout() } else { Duration::ZERO }
    }

    pub fn validate(&self) -> Result<(), Error> {
        self.out_of_range().map_or(Ok(()), |(_, problem)| Err(Error::new(problem)))
    }

    /// The first key whose value is out of range, and why.
    pub(crate) fn out_of_range(&self) -> Option<(&'static str, String)> {
        let times = [
            ("timeout", self.timeout),
            ("duration", self.duration),
            ("startup_timeout", self.startup_timeout),
        ];
        for (key, seconds) in times {
            if seconds.is_some_and(|seconds| !(seconds > 0.0 && seconds <= MOST_SECONDS)) {
                return Some((
                    key,
                    format!("`{key}` must be more than 0 and at most {MOST_SECONDS} seconds"),
                ));
            }
        }
        match (self.jobs, self.cases) {
            (Some(0), _) => Some(("jobs", "`jobs` must be 1 or more".into())),
            (_, Some(0)) => Some((
                "cases",
                "`cases` must be 1 or more; a filter can leave generators out".into(),
            )),
            _ => None,
        }
    }

    /// What the user has said about the target. It wins over the ready line.
    pub fn ready(&self) -> Ready {
        let named = Ready {
            url: self.url.clone(),
            socket: self.socket.clone(),
            ca: self.ca.clone(),
            cert: self.cert.clone(),
            key: self.key.clone(),
            ..Ready::default()
        };
        named.over(self.declared.clone())
    }

    pub fn path(&self, setting: PathSetting) -> Option<&Path> {
        self.paths.get(setting.key).map(PathBuf::as_path)
    }

    /// The keys that are set, of those that not every suite uses.
    pub(crate) fn optional_keys(&self) -> impl Iterator<Item = &str> {
        let keys = [
            ("url", self.url.is_some()),
            ("socket", self.socket.is_some()),
            ("ca", self.ca.is_some()),
            ("cert", self.cert.is_some()),
            ("key", self.key.is_some()),
            ("headers", !self.headers.is_empty()),
            ("control", self.declared.control.is_some()),
            ("disposable", self.declared.disposable == Some(true)),
        ];
        let set = keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key));
        set.chain(self.paths.keys().map(String::as_str))
    }

    /// These settings, with the environment filling what they leave open. An empty variable sets nothing.
    pub fn or_environment(mut self, paths: &[PathSetting]) -> Result<Self, Error> {
        fn or<T: FromStr<Err: Display>>(own: Option<T>, name: &str) -> Result<Option<T>, Error> {
            match std::env::var(name) {
                Ok(text) if own.is_none() && !text.is_empty() => {
                    text.parse().map(Some).map_err(|error| Error::new(format!("{name}: {error}")))
                }
                _ => Ok(own),
            }
        }
        for PathSetting { key, variable } in paths {
            if let Some(path) = variable.and_then(path_from_environment) {
                self.paths.entry((*key).into()).or_insert(path);
            }
        }
        Ok(Self {
            seed: or(self.seed, "WIREFAULT_SEED")?,
            cases: or(self.cases, "WIREFAULT_CASES")?,
            out: self.out.or_else(Self::out_from_environment),
            revision: or(self.revision, "WIREFAULT_REVISION")?,
            write_baseline: or(self.write_baseline, "WIREFAULT_WRITE_BASELINE")?,
            ..self
        })
    }

    pub fn out_from_environment() -> Option<PathBuf> {
        path_from_environment("WIREFAULT_OUT")
    }

    /// A mistake in these settings as the user may see it: with its file and line, and no secret.
    pub fn explain(&self, error: Error) -> Error {
        Error::new(self.secrets.redact(&self.origins.locate(error).to_string()))
    }

    pub fn allows(&self, name: &str) -> bool {
        self.allow.iter().any(|allowed| allowed == name)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout.unwrap_or(10.0))
    }

    pub fn startup_timeout(&self) -> Duration {
        Duration::from_secs_f64(self.startup_timeout.unwrap_or(60.0))
    }

    pub fn jobs(&self) -> usize {
        self.jobs.unwrap_or(4)
    }
}

fn path_from_environment(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn container() -> Settings {
        let declared =
            Ready::default().with("disposable", true).with("control", "http://127.0.0.1:1");
        Settings {
            url: Some("ws://container".into()),
            setup: Some("up".into()),
            declared,
            ..Settings::default()
        }
    }

    #[test]
    fn what_a_file_says_of_its_target_does_not_hold_for_another() {
        let at = |url: &str| Settings { url: Some(url.into()), ..Settings::default() };
        let staging = at("ws://staging").over(container()).ready();
        assert_eq!((staging.disposable, staging.control), (Some(false), None));
        for same in [at("ws://container"), Settings::default()] {
            let ready = same.over(container()).ready();
            assert_eq!((ready.disposable, ready.control.is_some()), (Some(true), true));
        }
    }

    #[test]
    fn a_ban_on_irreversible_checks_outlives_its_target() {
        let careful =
            Settings { declared: Ready::default().with("disposable", false), ..container() };
        let launching = Settings { command: vec!["server".into()], ..Settings::default() };
        assert_eq!(launching.over(careful).ready().disposable, Some(false));
    }
}
