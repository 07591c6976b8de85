//! `wirefault init`. The skeletons are in `harness/templates/init` and `examples/clients`.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use wirefault_core::Error;
use wirefault_core::support::text::{count, plain, shell_word};
use wirefault_core::support::user_files;

use super::output::say;
use super::run::DEFAULT_CONFIG;
use crate::catalog::{catalog, reference_contract};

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
    /// Draft the contract from this OpenAPI 3.0 or 3.1 description, in JSON or YAML (http)
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
}

/// Each file's name and text, and what its user should know.
type Start = (Vec<(&'static str, String)>, String);

pub(super) fn run(args: Args) -> Result<u8, Error> {
    let suite = catalog().named(&args.suite)?.name.as_str();
    let (files, advice) = match (&args.openapi, reference_contract(suite)) {
        (Some(path), _) if suite == "http" => draft(path)?,
        (Some(_), _) => return Err(Error::new("--openapi is for the http suite")),
        (None, Some(contract)) => {
            let advice =
                "It is the contract of a placeholder that passes; put your own in its place.";
            (vec![(DEFAULT_CONFIG, with_this_program(contract))], advice.into())
        }
        (None, None) => skeleton(suite),
    };
    let folder = args.folder.unwrap_or_default();
    let files: Vec<_> = files.into_iter().map(|(name, text)| (folder.join(name), text)).collect();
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
         wirefault run       tests it\n\n{advice}\n"
    ));
    Ok(0)
}

fn skeleton(suite: &str) -> Start {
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
    let advice = format!(
        "{script} needs {needs} or later. It holds a placeholder that passes; put your implementation in its place."
    );
    (vec![(DEFAULT_CONFIG, config), (script, with_this_program(skeleton))], advice)
}

fn draft(description: &Path) -> Result<Start, Error> {
    let draft = wirefault_http::openapi::draft(&user_files::read_text(description)?);
    let draft = draft.map_err(|problem| Error::in_file(description, problem))?;
    let mut advice = format!(
        "It is a draft of {}. First say how to reach your server, and replace the values that its comments mark.",
        count(draft.routes as u64, "route")
    );
    advice.extend(draft.left_out.iter().map(|what| format!("\nLeft out: {}", plain(what))));
    Ok((vec![(DEFAULT_CONFIG, draft.contract)], advice))
}

fn with_this_program(text: &str) -> String {
    text.replace("[\"wirefault\",", &format!("[{},", this_program()))
}

/// As a string of Python or TOML. The placeholders need it even if it was not installed.
fn this_program() -> serde_json::Value {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let is_installed = std::env::split_paths(&folders)
        .any(|folder| folder.join(format!("wirefault{EXE_SUFFIX}")).is_file());
    let path = std::env::current_exe().ok().filter(|_| !is_installed);
    serde_json::Value::from(path.map_or("wirefault".into(), |path| path.display().to_string()))
}
