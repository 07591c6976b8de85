//! An exchange as named fields that can be compared.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use hmac_sha256::Hash as Sha256;

use super::sketch::Sketch;
use super::times;
use crate::check::Exchange;
use crate::check::trace::{KEPT_CHARACTERS, readable};
use crate::json::Json;

pub(super) const ABSENT: &str = "(absent)";
const FURTHER_MEMBERS: &str = "(further members)";

/// A comparison holds hundreds of views. Of a longer text they keep both ends and a [`Sketch`].
const LONGEST_TEXT: usize = 16 << 10;
const KEPT_AT_END: usize = 400;
const LONGEST_NAME: usize = 256;
/// The members of messages get this many bytes. The deepest ones that are left share one [`Sketch`].
const ROOM: usize = 32 << 10;
const FIELD_OVERHEAD: usize = 128;

/// Everything that a caller saw of one failure, with echoes of its own request masked.
#[derive(Debug, Clone)]
pub(super) struct View {
    pub request_times: times::Known,
    pub fields: BTreeMap<String, String>,
    pub has_sketch: bool,
}

impl View {
    pub fn of(exchange: &Exchange) -> Self {
        let present = exchange.echoes.iter().filter(|(_, value)| !value.is_empty());
        let mut echoes: Vec<_> =
            present.map(|(role, value)| (format!("<{role}>"), value.as_str())).collect();
        echoes.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        let mut request_times = times::Known::default();
        exchange.sent.iter().for_each(|bytes| request_times.add(&String::from_utf8_lossy(bytes)));

        let mut fields =
            Fields { echoes, kept: BTreeMap::new(), used: 0, further: None, has_long_text: false };
        for (bytes, number) in exchange.received.iter().zip(1..) {
            match Json::parse(bytes) {
                Ok(json) if number == 1 => fields.add_json("", &json),
                Ok(json) => fields.add_json(&format!("frame {number}"), &json),
                Err(_) => fields.set(&format!("frame {number} (raw)"), &readable(bytes)),
            }
        }
        for (name, _) in &exchange.fields {
            let of_name = exchange.fields.iter().filter(|(other, _)| other == name);
            let values: Vec<_> = of_name.map(|(_, value)| readable(value)).collect();
            fields.set(name, &values.join(", "));
        }
        let Fields { mut kept, further, has_long_text, .. } = fields;
        let has_sketch = has_long_text || further.is_some();
        kept.extend(further.map(|sketch| (FURTHER_MEMBERS.into(), sketch.to_text())));
        Self { request_times, fields: kept, has_sketch }
    }

    pub fn with_only(&self, field: &str, text: String) -> Self {
        let request_times = self.request_times.clone();
        Self { request_times, fields: [(field.into(), text)].into(), has_sketch: self.has_sketch }
    }

    pub fn shown(&self, field: &str) -> String {
        self.request_times.mask_near(self.get(field))
    }

    pub fn get(&self, field: &str) -> &str {
        self.fields.get(field).map_or(ABSENT, String::as_str)
    }
}

struct Fields<'a> {
    /// Longest first, so that one echo inside another does not break it up.
    echoes: Vec<(String, &'a str)>,
    kept: BTreeMap<String, String>,
    used: usize,
    further: Option<Sketch>,
    has_long_text: bool,
}

impl Fields<'_> {
    fn set(&mut self, field: &str, text: &str) {
        let (name, mut text) = (self.name(field), self.mask(text));
        // Without times, whose spelling may follow the request and must not decide what is kept.
        let timeless = times::mask_all(&text);
        self.used += FIELD_OVERHEAD + name.len() + timeless.len().min(LONGEST_TEXT);
        if timeless.len() > LONGEST_TEXT {
            self.has_long_text = true;
            let mut sketch = Sketch::new();
            sketch.add("", &text);
            let start: String = timeless.chars().take(KEPT_CHARACTERS).collect();
            let end = timeless.char_indices().nth_back(KEPT_AT_END).map_or(0, |(at, _)| at);
            text = format!("{start} … {} {}", &timeless[end..], sketch.to_text()).into();
        }
        self.kept.insert(name, text.into_owned());
    }

    fn set_if_room(&mut self, field: &str, text: &str) {
        if self.used < ROOM {
            return self.set(field, text);
        }
        let (name, text) = (self.name(field), self.mask(text));
        self.further.get_or_insert_with(Sketch::new).add(&name, &text);
    }

    /// Adds every leaf of `value` and the member order of every object, under `field`, level by level.
    fn add_json(&mut self, field: &str, value: &Json) {
        let mut queue = VecDeque::from([(field.to_owned(), value)]);
        while let Some((field, value)) = queue.pop_front() {
            let names: Vec<String> = match value {
                Json::Object(members) => {
                    let names: Vec<_> = members
                        .iter()
                        .map(|(name, _)| name.as_str().unwrap_or(name.spelling()).to_owned())
                        .collect();
                    self.set_if_room(format!("{field} (members)").trim_start(), &names.join(", "));
                    names
                }
                Json::Array(items) if !items.is_empty() => {
                    (0..items.len()).map(|index| index.to_string()).collect()
                }
                _ => {
                    let written = || String::from_utf8_lossy(&value.to_bytes()).into_owned();
                    let text = value.as_str().map_or_else(written, |text| format!("\"{text}\""));
                    self.set_if_room(&field, &text);
                    continue;
                }
            };
            let below = |name| if field.is_empty() { name } else { format!("{field}.{name}") };
            let paths = names.into_iter().map(|name| self.shortened(below(name)));
            queue.extend(paths.zip(value.children()));
        }
    }

    /// Every member below a long name would repeat it.
    fn shortened(&self, path: String) -> String {
        if path.len() <= LONGEST_NAME {
            return path;
        }
        match self.name(&path) {
            name if name.len() <= LONGEST_NAME => name,
            name => format!("({})", hex::encode(&Sha256::hash(name.as_bytes())[..8])),
        }
    }

    fn name(&self, field: &str) -> String {
        times::mask_all(&self.mask(field)).into_owned()
    }

    fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.echoes.iter().fold(text.into(), |text, (role, value)| match text.contains(value) {
            true => text.replace(value, role).into(),
            false => text,
        })
    }
}
