//! Reads the ready line of a running target from a file.

use std::path::Path;

use serde_json::Value;

use crate::settings::{Ready, Settings};
use crate::support::{Error, user_files};

/// These settings, with their ready file filling what they leave open.
pub(super) fn over_ready_file(mut settings: Settings) -> Result<Settings, Error> {
    let Some(path) = settings.ready_file.take() else { return Ok(settings) };
    let mut ready = read(&path).map_err(|error| settings.explain(error))?;
    let folder = path.parent().expect("a file has a folder");
    ready.resolve_paths(folder);
    Ok(settings.over(Settings {
        url: ready.url.take(),
        socket: ready.socket.take(),
        declared: ready,
        command_folder: Some(folder.into()),
        ..Settings::default()
    }))
}

/// The file is one JSON object, or a target's saved stdout, with logs around the ready line.
fn read(path: &Path) -> Result<Ready, Error> {
    let text = user_files::read_text(path)?;
    let whole = serde_json::from_str::<Value>(&text);
    let has_address = |(_, line): &(&str, Value)| {
        line["socket"].is_string() || line["url"].as_str().is_some_and(|url| url.contains("://"))
    };
    let lines = text.lines().filter_map(|line| Some((line, serde_json::from_str(line).ok()?)));
    let mut found: Vec<_> = match &whole {
        Ok(object) => {
            Some((text.as_str(), object.clone())).into_iter().filter(has_address).collect()
        }
        Err(_) => lines.filter(has_address).take(2).collect(),
    };
    let problem = match (found.pop(), whole) {
        (Some((text, line)), _) if found.is_empty() => match serde_json::from_value(line) {
            Ok(ready) => return Ok(Ready { line: Some(text.into()), ..ready }),
            Err(error) => user_files::explain_without_values(&error),
        },
        (Some(_), _) => "holds several lines with an address; keep only the ready line".into(),
        (None, Ok(_)) => "holds no ready line: it has no `url` or `socket`".into(),
        (None, Err(error)) => format!("holds no ready line: {error}"),
    };
    Err(Error::of_path(path, problem))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"url":"ws://a","control":"http://a","ca":"ca.pem","disposable":true}"#;

    fn over_file(text: &str, settings: Settings) -> Result<Ready, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let merged = over_ready_file(Settings { ready_file: Some(file.path().into()), ..settings });
        merged.map(|settings| settings.ready()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_line_is_found_however_it_was_saved() {
        let logs = format!("starting\n{LINE}\n{{\"url\":\"/ws\",\"status\":101}}\n");
        for text in [LINE.into(), format!("\u{feff}{LINE}\r\n"), LINE.replace(',', ",\n"), logs] {
            let ready = over_file(&text, Settings::default()).unwrap();
            assert_eq!((ready.url.as_deref(), ready.disposable), (Some("ws://a"), Some(true)));
            assert_eq!(ready.ca, Some(std::env::temp_dir().join("ca.pem")));
        }
    }

    #[test]
    fn a_file_without_one_right_line_is_refused_with_the_cause() {
        for (text, cause) in [
            ("", "holds no ready line"),
            ("{\n\"url\": \"ws://a\",\n}", "at line 3"),
            (r#"{"uri":"ws://a"}"#, "no `url` or `socket`"),
            (r#"{"url":"ws://a","disposable":"yes"}"#, "expected a boolean"),
            (&format!("{LINE}\n{LINE}"), "several lines"),
        ] {
            let error = over_file(text, Settings::default()).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn what_it_says_of_its_target_does_not_hold_for_another() {
        let staging = Settings { url: Some("ws://staging".into()), ..Settings::default() };
        let Ready { url, control, disposable, .. } = over_file(LINE, staging).unwrap();
        assert_eq!(
            (url.as_deref(), control, disposable),
            (Some("ws://staging"), None, Some(false))
        );
    }
}
