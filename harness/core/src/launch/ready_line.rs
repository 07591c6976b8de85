//! Reads the line with which a launched target says where it listens.

use crate::json::Json;
use crate::settings::{Ready, Settings};
use crate::support::user_files;

/// .NET and PowerShell start their output with a byte-order mark. This is for the lines of our own
/// protocols, never for bytes under test.
pub fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

/// `None` if `line` is only a log. `schemes` are those of a ready line's `url`; with none, it has a `socket`.
pub fn read_ready_line(
    line: &[u8],
    schemes: &[&str],
    settings: &Settings,
) -> Option<Result<Ready, String>> {
    let text = str::from_utf8(without_bom(line)).ok()?;
    let line = Json::parse(text.as_bytes()).ok()?.to_value();
    let scheme = line["url"].as_str().and_then(|url| Some(url.split_once("://")?.0));
    let has_address = match schemes {
        [] => line["socket"].is_string(),
        _ => scheme.is_some_and(|scheme| schemes.contains(&scheme)),
    };
    has_address.then(|| {
        let mut ready: Ready = serde_json::from_value(line).map_err(|error| {
            format!("its ready line is wrong: {}", user_files::explain_without_values(&error))
        })?;
        ready.line = Some(text.into());
        ready.add_secrets_to(&settings.secrets);
        if let Some(folder) = &settings.command_folder {
            ready.resolve_paths(folder);
        }
        Ok(ready)
    })
}
