//! `wirefault release`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use wirefault_core::Error;
use wirefault_core::support::user_files;

use super::output::say;
use crate::mwp::sdk::release::{self, Release};
use crate::transport::http::Endpoint;

const SITE: &str = "https://missionweaveprotocol.github.io/artifacts/0.1/protocol/";
const TIMEOUT_PER_FILE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download the release and verify it, for --release
    Fetch {
        /// The folder to put it in
        dir: PathBuf,
        /// The site or mirror to download from
        #[arg(long, value_name = "URL", default_value = SITE)]
        from: String,
        /// Replace files that differ from the release's
        #[arg(long)]
        force: bool,
    },
    /// Check a copy against the release's digests
    Verify {
        /// The folder that holds `schemas`, `conformance`, `cryptography` and `admission`
        dir: PathBuf,
    },
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let folder = match args.command {
        Command::Fetch { dir, from, force } => fetch(&dir, &from, force).map(|()| dir)?,
        Command::Verify { dir } => dir,
    };
    let count = Release::load(&folder)?.files.len();
    say(&format!("{} holds the MWP 0.1 release: {count} files verified.\n", folder.display()));
    release::digests().iter().for_each(|(part, digest)| say(&format!("  {part:<12}  {digest}\n")));
    Ok(0)
}

/// Nothing is written until everything is verified, and nothing is downloaded twice.
fn fetch(folder: &Path, url: &str, is_forced: bool) -> Result<(), Error> {
    let site = Endpoint::of_site(url, TIMEOUT_PER_FILE)?;
    if Release::load(folder).is_ok() {
        return Ok(());
    }
    let download = |path: &str| match site.get(path) {
        Ok(response) if response.status.is_success() => Ok(response.body),
        Ok(response) => Err(format!("HTTP {}", response.status)),
        Err(failure) => Err(failure.to_string()),
    };
    let release = Release::gather(download)
        .map_err(|(path, problem)| Error::new(format!("could not fetch {path}: {problem}")))?;
    let files = release.files.iter().map(|(path, bytes)| (folder.join(path), &bytes[..]));
    user_files::write_all(&Vec::from_iter(files), is_forced)
}
