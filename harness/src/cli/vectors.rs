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
    user_files::write_all(&files, force)?;
    say(&format!("Wrote {} files to {}.\n", files.len(), dir.display()));
    Ok(0)
}
