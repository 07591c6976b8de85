//! The command line. It is public only for `main.rs`, and is not part of the API.

mod check_log;
mod completions;
mod demo;
mod doctor;
mod init;
mod list;
mod live;
mod output;
mod refused;
mod release;
mod report;
mod run;
mod serve;
mod vectors;
mod verify;
mod world;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use wirefault_core::Error;
use wirefault_core::support::text::complain;

const BAD_USAGE: u8 = 2;

/// Checks that an implementation fails correctly.
#[derive(Parser)]
#[command(
    name = "wirefault",
    version,
    after_help = "Exit codes: 0 pass, 1 fail, 2 bad usage, 3 incomplete."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run every suite against its reference target
    Demo(demo::Args),
    /// Test a target
    #[command(
        after_help = "WIREFAULT_OUT, _SEED, _CASES, _RELEASE, _REVISION and _WRITE_BASELINE stand in for their flags."
    )]
    Run(run::RunArgs),
    /// Run one saved failing case
    Replay(run::ReplayArgs),
    /// Be a suite's reference target
    Serve(serve::Args),
    /// Gate a release on a report
    Verify(verify::Args),
    /// Render a report again, or compare several
    Report(report::Args),
    /// Write a configuration and a launcher or adapter to start from
    Init(init::Args),
    /// Find the step at which a target cannot be tested
    Doctor(doctor::Args),
    /// Write a world for a server that you start yourself
    World(world::Args),
    /// List the checks, one a line
    List(list::ListArgs),
    /// Show a check's rule, its basis and how to fix a failure
    Explain(list::ExplainArgs),
    /// Grade recorded errors, one JSON object a line
    CheckLog(check_log::Args),
    /// Work with the embedded vectors
    Vectors(vectors::Args),
    /// Work with the official MWP release
    Release(release::Args),
    /// Print shell completions
    Completions(completions::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = Cli::try_parse().map_or_else(answer_for_clap, |cli| dispatch(cli.command));
    let code = outcome.inspect_err(complain).unwrap_or(BAD_USAGE);
    // Lost output spoils a success. Any other code says more.
    let is_lost = output::failure().map(complain).is_some();
    ExitCode::from(if is_lost && code == 0 { BAD_USAGE } else { code })
}

/// Prints the help, the version, or what is wrong with the command line.
fn answer_for_clap(answer: clap::Error) -> Result<u8, Error> {
    let printed = answer.print();
    if answer.use_stderr() {
        refused::remove_old_report(&Vec::from_iter(std::env::args_os().skip(1)))?;
        return Ok(BAD_USAGE);
    }
    output::keep_failure(printed);
    Ok(0)
}

fn dispatch(command: Command) -> Result<u8, Error> {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Replay(args) => run::replay(args),
        Command::Serve(args) => serve::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Report(args) => report::run(args),
        Command::Init(args) => init::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::World(args) => world::run(args),
        Command::List(args) => list::list(args),
        Command::Explain(args) => list::explain(args),
        Command::CheckLog(args) => check_log::run(args),
        Command::Vectors(args) => vectors::run(args),
        Command::Release(args) => release::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
