//! `wirefault init`. The skeletons are in `harness/templates/init` and `examples/clients`.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use wirefault_core::Error;
use wirefault_core::support::text::{plain, shell_word};
use wirefault_core::support::user_files;

use super::output::say;
use super::run::DEFAULT_CONFIG;
use crate::catalog::catalog;

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/init/", $name))
    };
}

/// For each suite, the name of its script and the text.
const SKELETONS: &[(&str, &str, &str)] = &[
    ("mwp", "launcher.py", template!("mwp_launcher.py")),
    ("mwp-sdk", "adapter.py", template!("mwp_sdk_adapter.py")),
    ("jcs", "adapter.py", template!("jcs_adapter.py")),
    ("tenon", "launcher.py", template!("tenon_launcher.py")),
    ("mwp-client", "client.mjs", include_str!("../../../examples/clients/mwp-client.mjs")),
    ("tenon-client", "client.py", include_str!("../../../examples/clients/tenon_client.py")),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The suite that you want to run
    suite: String,
    /// Where to write [default: here]
    folder: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let suite = catalog().named(&args.suite)?.name.as_str();
    let (_, script, skeleton) =
        SKELETONS.iter().find(|(name, ..)| *name == suite).expect("every suite has a skeleton");
    let (interpreter, needs) = match script.ends_with(".mjs") {
        true => (r#""node", "--experimental-websocket""#, "Node.js 20.10"),
        false => (if cfg!(windows) { r#""python""# } else { r#""python3""# }, "Python 3.9"),
    };
    let config = template!("wirefault.toml")
        .replace("SUITE", suite)
        .replace(r#""INTERPRETER""#, interpreter)
        .replace("SCRIPT", script);
    let skeleton = skeleton.replace("[\"wirefault\",", &format!("[{},", this_program()));

    let folder = args.folder.unwrap_or_default();
    let files = [(folder.join(DEFAULT_CONFIG), config), (folder.join(script), skeleton)];
    if let Some((path, _)) = files.iter().find(|(path, _)| user_files::is_taken(path)) {
        return Err(Error::in_file(path, "already exists; name another folder after the suite"));
    }
    for (path, text) in &files {
        user_files::write(path, text)?;
        say(&format!("wrote {}\n", plain(&path.to_string_lossy())));
    }
    say("\n");
    if !folder.as_os_str().is_empty() {
        say(&format!("  cd {}\n", plain(&shell_word(&folder.to_string_lossy()))));
    }
    say(&format!(
        "  wirefault doctor    checks that the target can be tested\n  \
         wirefault run       tests it\n\n\
         {script} needs {needs} or later. It holds a placeholder that passes; put your implementation in its place.\n"
    ));
    Ok(0)
}

/// As a Python string. The placeholders need it even if it was not installed.
fn this_program() -> serde_json::Value {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = std::env::split_paths(&folders)
        .any(|folder| folder.join(format!("wirefault{EXE_SUFFIX}")).is_file());
    let path = std::env::current_exe().ok().filter(|_| !is_installed);
    serde_json::Value::from(path.map_or("wirefault".into(), |path| path.display().to_string()))
}
