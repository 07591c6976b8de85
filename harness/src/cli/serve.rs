//! `wirefault serve`.

use wirefault_core::Error;
use wirefault_core::support::user_files;

use super::output::say;
use crate::catalog::{built_in, catalog};
use crate::common::reference::{Reference, ServeOptions};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The suite whose reference target to be
    suite: String,
    /// List the defects and variants, separated by tabs, instead of serving
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    options: ServeOptions,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let reference = &built_in(&catalog().named(&args.suite)?.name).reference;
    let defects = reference.defects;
    if args.list {
        for defect in defects {
            say(&format!(
                "defect\t{}\t{}\t{}\n",
                defect.name,
                defect.trips.join(" "),
                defect.mistake
            ));
        }
        reference
            .variants
            .iter()
            .for_each(|(name, about)| say(&format!("variant\t{name}\t\t{about}\n")));
        return Ok(0);
    }
    for name in &args.options.defects {
        user_files::known("defect", name, defects.iter().map(|defect| defect.name))
            .map_err(Error::new)?;
    }
    for name in &args.options.variants {
        user_files::known("variant", name, reference.variants.iter().map(|(name, _)| *name))
            .map_err(Error::new)?;
    }
    let all = catalog().0.iter().map(|suite| &built_in(&suite.name).reference);
    let listed = all.flat_map(|Reference { defects, variants, .. }| {
        defects.iter().map(|defect| defect.name).chain(variants.iter().map(|(name, _)| *name))
    });
    (reference.serve)(&ServeOptions { listed: listed.collect(), ..args.options }).map(|()| 0)
}
