//! `wirefault doctor`.

use clap::builder::styling::AnsiColor;
use wirefault_core::runner::{Broken, Selection, StartError, Step};
use wirefault_core::settings::Settings;
use wirefault_core::support::interrupt;
use wirefault_core::support::text::plain;
use wirefault_core::{Error, Outcome};

use super::output::say;
use super::run::{RunArgs, session};
use crate::catalog::built_in;

pub(super) type Args = RunArgs;

pub(super) fn run(mut args: Args) -> Result<u8, Error> {
    args.target.imply_contract(args.suite.as_deref());
    let (suite, settings) = args.target.resolve(args.suite.as_deref())?;
    // The baseline may be still to write.
    let settings = Settings { baseline: None, ..settings };
    let session = session(suite, settings, Selection::All, Default::default())?;
    session.warn_of_unused_settings();
    let settings = &session.settings;
    let redact = |text: &str| settings.secrets.redact(text);
    interrupt::listen();
    let driver = match (built_in(&suite.name).start)(settings, &session.plan) {
        Ok(driver) => driver,
        Err(StartError::Usage(error)) => return Err(settings.explain(error)),
        Err(StartError::Down(what)) => {
            let name = if settings.command.is_empty() { "connect" } else { "start" };
            let likely_cause = why_it_is_down(&what, settings).into();
            show(&Step { name, outcome: Err(Broken { what, likely_cause }) }, redact);
            return Ok(Outcome::Incomplete.exit_code());
        }
    };
    let facts = driver.facts();
    let implementation =
        settings.ready().implementation.or(facts.implementation).unwrap_or_default();
    let started = Ok(format!("{implementation}, over {}", facts.transport));
    show(&Step { name: "start", outcome: started }, redact);
    for step in driver.diagnose() {
        show(&step, redact);
        if step.outcome.is_err() {
            return Ok(Outcome::Incomplete.exit_code());
        }
    }
    let next = format!("wirefault run {} {}", suite.name, args.target.words(&session));
    say(&format!("\nThe target can be tested: {}\n", plain(&next)));
    Ok(0)
}

fn show(step: &Step, redact: impl Fn(&str) -> String) {
    let (colour, label, text) = match &step.outcome {
        Ok(seen) => (AnsiColor::Green, "ok", seen),
        Err(broken) => (AnsiColor::Red, "broken", &broken.what),
    };
    let style = colour.on_default();
    let lines: Vec<_> = redact(text).lines().map(plain).collect();
    say(&format!("{style}{label:<8}{style:#}{:<12} {}\n", step.name, lines.join("\n        | ")));
    if let Err(broken) = &step.outcome {
        say(&format!("\nLikely cause: {}\n", plain(&redact(&broken.likely_cause))));
    }
}

/// `what` is our own account of the failed start; the target's output follows its first line.
fn why_it_is_down(what: &str, settings: &Settings) -> &'static str {
    let says = |words| what.lines().next().is_some_and(|line| line.contains(words));
    if says("`setup`") {
        "the `setup` command failed. Run it by hand in the folder of the configuration file."
    } else if says("peer certificate") {
        "the target listens, but wirefault does not trust its certificate for this address. Give \
         the certificate, or its issuer's, with --ca."
    } else if says("CertificateRequired") {
        "the target wants a client certificate. Give one with --cert and --key."
    } else if says("ready line is wrong") {
        "a member of the ready line has the wrong name or type."
    } else if settings.command.is_empty() {
        "nothing that speaks this protocol listens there. Check the address and its scheme, and \
         that the target is running; --startup-timeout waits for a slow one."
    } else if says("os error") {
        "the command cannot be run. Check its spelling and that it is executable; a command in a \
         configuration file runs in that file's folder."
    } else if says("no ready line within") {
        "the target must print one JSON line with its address on stdout, and flush it. If it is \
         only slow, raise --startup-timeout; if it cannot print one, give its address in the settings."
    } else {
        "the target stopped or did not answer as it should. Start the command by hand and read its \
         output; stdout is for the protocol, and logs belong on stderr."
    }
}
