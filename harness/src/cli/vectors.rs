//! `wirefault vectors`.

use std::path::PathBuf;

use wirefault_core::Error;
use wirefault_core::support::user_files;

use super::output::say;
use crate::common::vectors::{EMBEDDED, embedded_files};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write every embedded vector file into a folder
    Export {
        /// The folder to write to
        dir: PathBuf,
        /// Replace files that differ from the embedded ones
        #[arg(long)]
        force: bool,
    },
}

pub(super) fn run(Args { command: Command::Export { dir, force } }: Args) -> Result<u8, Error> {
    let folders = EMBEDDED.dirs().filter_map(|folder| folder.path().to_str());
    let files: Vec<_> = folders
        .flat_map(embedded_files)
        .map(|file| (dir.join(file.path()), file.contents()))
        .collect();
    let edited =
        files.iter().find(|(path, contents)| std::fs::read(path).is_ok_and(|old| old != *contents));
    if let Some((path, _)) = edited.filter(|_| !force) {
        return Err(Error::in_file(path, "exists with other contents; --force replaces it"));
    }
    files.iter().try_for_each(|(path, contents)| user_files::write(path, contents))?;
    say(&format!("Wrote {} files to {}.\n", files.len(), dir.display()));
    Ok(0)
}
