//! `wirefault world`.

use std::path::PathBuf;

use wirefault_core::Error;
use wirefault_core::support::user_files;

use super::output::say;
use crate::mwp::world::PrivateWorld;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder for world.json and world.private.json
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// Replace a world that is already there
    #[arg(long)]
    force: bool,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let (public, private) = (args.out.join("world.json"), args.out.join("world.private.json"));
    if let Some(existing) =
        [&private, &public].into_iter().find(|path| user_files::is_taken(path) && !args.force)
    {
        return Err(Error::in_file(
            existing,
            "exists, and a server may be seeded from it; --force replaces it",
        ));
    }
    let private_world = PrivateWorld::generate();
    user_files::write_private(&private, user_files::pretty_json(&private_world))?;
    user_files::write(&public, user_files::pretty_json(&private_world.world))?;
    let (public, private) = (public.display(), private.display());
    say(&format!(
        "Seed your server with {public}, then test it:\n  wirefault run mwp --url URL --world {private}\n"
    ));
    Ok(0)
}
