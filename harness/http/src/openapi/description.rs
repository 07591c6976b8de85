//! Reads a description, follows its references, and bounds the work that they can cause.

use std::cell::Cell;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use serde_saphyr::Error;

use super::MAX_FILE_BYTES;
use super::pattern::Patterns;

/// A step is a visit to one schema, member or reference, or a copy of [`BYTES_PER_STEP`] bytes.
const MAX_STEPS: usize = 2_000_000;
const MAX_STEPS_PER_TASK: usize = 100_000;
const BYTES_PER_STEP: usize = 16;
const MAX_REFERENCE_CHAIN: usize = 32;

/// A parsed description.
///
/// A few lines of `$ref` can stand for billions of values, so whatever walks it counts its steps here.
pub struct Description {
    pub root: Value,
    pub patterns: Patterns,
    steps: Cell<usize>,
    steps_before_task: Cell<usize>,
}

impl Description {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > MAX_FILE_BYTES {
            return Err("the description is larger than the limit of 32 MiB".to_owned());
        }
        let root = if text.trim_start().starts_with('{') {
            serde_json::from_str(text)
                .map_err(|error| format!("the description is not valid JSON: {error}"))?
        } else {
            parse_yaml(text)?
        };
        check_version(&root)?;
        Ok(Self {
            root,
            patterns: Patterns::default(),
            steps: Cell::new(0),
            steps_before_task: Cell::new(0),
        })
    }

    /// Gives one task, such as drafting a request, a fresh allowance of steps. Fails once the total is used up.
    pub fn start_task(&self) -> Result<(), String> {
        if self.steps.get() > MAX_STEPS {
            return Err(format!(
                "the description's references expand past the limit of {MAX_STEPS} values"
            ));
        }
        self.steps_before_task.set(self.steps.get());
        Ok(())
    }

    /// Fails once the current task has used up its allowance.
    pub fn count_steps(&self, steps: usize) -> Result<(), String> {
        self.steps.set(self.steps.get() + steps.min(MAX_STEPS_PER_TASK + 1));
        if self.steps.get() - self.steps_before_task.get() > MAX_STEPS_PER_TASK {
            return Err(format!(
                "it expands past the limit of 1 MiB or {MAX_STEPS_PER_TASK} values"
            ));
        }
        Ok(())
    }

    pub fn count_bytes(&self, bytes: usize) -> Result<(), String> {
        self.count_steps(1 + bytes / BYTES_PER_STEP)
    }

    /// What one `$ref` points to. No other file or host is ever read.
    pub fn target(&self, reference: &str) -> Result<&Value, String> {
        self.count_bytes(reference.len())?;
        let pointer = reference.strip_prefix('#').ok_or_else(|| {
            format!("`{reference}` is in another file; bundle the description into one")
        })?;
        self.root
            .pointer(&percent_decode_str(pointer).decode_utf8_lossy())
            .ok_or_else(|| format!("`{reference}` points to nothing"))
    }

    /// The value itself, or the end of its chain of `$ref`s.
    pub fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        self.count_steps(1)?;
        for _ in 0..MAX_REFERENCE_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            value = self.target(reference)?;
        }
        Err("a `$ref` leads back to itself".to_owned())
    }

    /// The examples of a parameter or a media type.
    pub fn examples<'a>(&'a self, owner: &'a Value) -> impl Iterator<Item = &'a Value> {
        let named =
            members(&owner["examples"]).map_while(|(_, example)| self.resolve(example).ok());
        owner.get("example").into_iter().chain(named.filter_map(|example| example.get("value")))
    }
}

fn parse_yaml(text: &str) -> Result<Value, String> {
    // The default budget suits configuration files. This one lets through any real description within the size
    // limit, and leaves aliases to `alias_limits`.
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: 8_000_000,
            max_nodes: 4_000_000,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 250_000 },
        // As in YAML 1.2, which OpenAPI recommends, `NO` and `on` are text.
        strict_booleans: true,
        // PyYAML leaves text such as `0189` unquoted.
        leading_zero_numbers_as_strings: true,
        // An unquoted hash such as `12e45678` overflows a float, which is no reason to refuse the file.
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        match error.original_error() {
            Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
                format!(
                    "the description's YAML is past a limit on nesting or alias expansion{line}"
                )
            }
            _ => format!("the description is not valid YAML: {error}"),
        }
    })
}

fn check_version(root: &Value) -> Result<(), String> {
    if root.get("swagger").is_some() {
        return Err(
            "this is a Swagger 2.0 description; convert it to OpenAPI 3.0 or 3.1".to_owned()
        );
    }
    let version = plain_text(
        root.get("openapi").ok_or("this is no OpenAPI description: it has no `openapi` key")?,
    );
    match version.split('.').collect::<Vec<_>>()[..] {
        ["3", "0" | "1", ..] => Ok(()),
        _ => Err(format!("OpenAPI {version} is not supported, only 3.0 and 3.1")),
    }
}

/// The members of an object. Anything else has none.
pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}

/// The items of an array. Anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string without its quotes, or any other value as JSON.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A media type in lower case, without its parameters.
pub fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json")
}
