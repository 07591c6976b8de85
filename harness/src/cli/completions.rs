//! `wirefault completions`.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use wirefault_core::Error;

use super::Cli;
use super::output::say;
use crate::catalog::catalog;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let names = || PossibleValuesParser::new(catalog().0.iter().map(|suite| suite.name.as_str()));
    let mut command = Cli::command().mut_subcommands(|subcommand| {
        subcommand
            .mut_args(|arg| if arg.get_id() == "suite" { arg.value_parser(names()) } else { arg })
    });
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "wirefault", &mut script);
    say(&String::from_utf8_lossy(&script));
    Ok(0)
}
