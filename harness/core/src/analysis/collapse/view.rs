//! An exchange as named fields that can be compared.

use std::collections::BTreeMap;

use super::times;
use crate::check::Exchange;
use crate::check::trace::readable;
use crate::json::Json;

pub(super) const ABSENT: &str = "(absent)";

/// Everything that a caller saw of one failure, with echoes of its own request masked.
#[derive(Debug, Clone)]
pub(super) struct View {
    /// Longest first, so that one echo inside another does not break it up.
    echoes: Vec<(String, String)>,
    pub request_times: times::Known,
    pub fields: BTreeMap<String, String>,
}

impl View {
    pub fn of(exchange: &Exchange) -> Self {
        let present = exchange.echoes.iter().filter(|(_, value)| !value.is_empty());
        let mut echoes: Vec<_> =
            present.map(|(role, value)| (format!("<{role}>"), value.clone())).collect();
        echoes.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        let mut request_times = times::Known::default();
        exchange.sent.iter().for_each(|bytes| request_times.add(&String::from_utf8_lossy(bytes)));

        let mut view = Self { echoes, request_times, fields: BTreeMap::new() };
        for (bytes, number) in exchange.received.iter().zip(1..) {
            match Json::parse(bytes) {
                Ok(json) if number == 1 => view.add_json("", &json),
                Ok(json) => view.add_json(&format!("frame {number}"), &json),
                Err(_) => view.set(&format!("frame {number} (raw)"), &readable(bytes)),
            }
        }
        for (name, _) in &exchange.fields {
            let of_name = exchange.fields.iter().filter(|(other, _)| other == name);
            let values: Vec<_> = of_name.map(|(_, value)| readable(value)).collect();
            view.set(name, &values.join(", "));
        }
        view
    }

    fn set(&mut self, field: &str, text: &str) {
        self.fields.insert(times::mask_all(&self.mask(field)), self.mask(text));
    }

    /// Adds every leaf of `value` and the member order of every object, under `field`.
    fn add_json(&mut self, field: &str, value: &Json) {
        let below =
            |name: &str| if field.is_empty() { name.to_owned() } else { format!("{field}.{name}") };
        match value {
            Json::Object(members) => {
                let names: Vec<_> = members
                    .iter()
                    .map(|(name, _)| name.as_str().unwrap_or(name.spelling()))
                    .collect();
                self.set(format!("{field} (members)").trim_start(), &names.join(", "));
                names
                    .iter()
                    .zip(members)
                    .for_each(|(name, (_, member))| self.add_json(&below(name), member));
            }
            Json::Array(items) if !items.is_empty() => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(index, item)| self.add_json(&below(&index.to_string()), item));
            }
            _ => match value.as_str() {
                Some(text) => self.set(field, &format!("\"{text}\"")),
                None => self.set(field, &String::from_utf8_lossy(&value.to_bytes())),
            },
        }
    }

    fn mask(&self, text: &str) -> String {
        self.echoes.iter().fold(text.to_owned(), |text, (role, value)| text.replace(value, role))
    }

    pub fn with_only(&self, field: &str, text: String) -> Self {
        let request_times = self.request_times.clone();
        Self { echoes: Vec::new(), request_times, fields: [(field.into(), text)].into() }
    }

    pub fn shown(&self, field: &str) -> String {
        self.request_times.mask_near(self.get(field))
    }

    pub fn get(&self, field: &str) -> &str {
        self.fields.get(field).map_or(ABSENT, String::as_str)
    }
}
