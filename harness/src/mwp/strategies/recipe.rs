//! A generated Command, as the parts that set it apart from the plain one.

use std::collections::BTreeSet;

use wirefault_core::generation::Generated;
use wirefault_core::generation::json::shrink::{each_changed, shorter};
use wirefault_core::json::{Json, Spelling};
use wirefault_core::support::template::literal;

use super::form::Form;
use crate::library::values::{name_of_value, stage_of_value};
use crate::mwp::faults::{self, Edit, Fault, Target, WhichTime};
use crate::mwp::oracle::Stage;

pub(super) const EXTENSION_START: &str = r#"{"version":"1.0.0","critical":false,"data":"#;
pub(super) const IDENTIFIERS: [&str; 4] =
    ["/correlationId", "/actionId", "/groupId", "/workItemId"];
pub(super) const REGISTRY_IDENTIFIERS: [&str; 3] =
    ["/organizationId", "/bindings/1/keyId", "/bindings/1/principal/id"];
pub(super) const STATUS_TIMES: [&str; 3] = ["recordedAt", "validUntil", "revokedAt"];
const IN_REGISTRY: &str = "in the Registry";
const LISTED: &str = "from the catalogue";

#[derive(Clone, Debug)]
pub(crate) struct Recipe(Vec<Part>);

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Fault(&'static Fault),
    /// Stands for whatever fault, where another goes wrong only beside a second one.
    Companion(&'static Fault),
    /// Any value, which may hold a fault.
    Value(ValuePlace, Json),
    Spelling(Spelling),
    Identifier(&'static str, Form),
    RegistryIdentifier(&'static str, Form),
    Time(TimePlace, Form),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValuePlace {
    Extension,
    Payload,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TimePlace {
    Both,
    Document,
    Signature,
    /// `validFrom` or one of `STATUS_TIMES`, of a key that the document does not use.
    Registry(&'static str),
}

/// What a part changes. Two parts in one region could undo each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Region {
    Extensions,
    Payload,
    /// The signature, its key and its times.
    Signing,
    /// The Command's other members, on which the schema's conditions depend.
    Envelope,
    Frame,
    Text,
    Everything,
}

impl Region {
    fn of(edit: &Edit) -> Self {
        match (edit.target(), edit) {
            (_, Edit::Replace { .. }) => Self::Everything,
            (Target::Registry | Target::Record, _)
            | (_, Edit::Time { .. } | Edit::Key { .. } | Edit::Sign { .. }) => Self::Signing,
            (
                on,
                Edit::Set { path, .. } | Edit::Remove { path, .. } | Edit::Repeat { path, .. },
            ) => match path.split('/').nth(1).unwrap_or_default() {
                "command" => Self::Everything,
                _ if on == Target::Frame => Self::Frame,
                "extensions" => Self::Extensions,
                "payload" => Self::Payload,
                "signature" | "issuedAt" => Self::Signing,
                _ => Self::Envelope,
            },
            _ => Self::Text,
        }
    }
}

impl Recipe {
    /// Leaves out each part that shares a region with an earlier one.
    pub fn of(parts: impl IntoIterator<Item = Option<Part>>) -> Self {
        let mut recipe = Self(Vec::new());
        for part in parts.into_iter().flatten() {
            if !part.regions().into_iter().any(|region| recipe.touches(region)) {
                recipe.0.push(part);
            }
        }
        recipe
    }

    pub fn is_plain(&self) -> bool {
        self.0.is_empty()
    }

    pub fn touches(&self, region: Region) -> bool {
        let mut own = self.0.iter().flat_map(Part::regions);
        own.any(|own| own == region || own == Region::Everything || region == Region::Everything)
    }

    pub fn stage(&self) -> Stage {
        self.0.iter().map(Part::stage).min().unwrap_or(Stage::Complete)
    }

    /// The whole recipe as one fault.
    pub fn fault(&self) -> Fault {
        let names: Vec<_> = self.0.iter().map(Part::name).collect();
        Fault {
            name: if self.is_plain() { "plain".into() } else { names.join(" + ") },
            stage: self.stage(),
            basis: Vec::new(),
            edits: self.0.iter().flat_map(Part::edits).collect(),
            live: true,
        }
    }
}

impl Generated for Recipe {
    fn traits(&self) -> BTreeSet<String> {
        self.0.iter().flat_map(Part::traits).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let has_companion = self.0.iter().any(|part| matches!(part, Part::Companion(_)));
        let companions = |part: &Part| {
            let is_replaceable =
                matches!(part, Part::Fault(_)) && self.0.len() > 1 && !has_companion;
            let plain = faults::catalogue()
                .iter()
                .filter(|fault| ["unknown-member", "key-unknown"].contains(&fault.name.as_str()));
            plain.filter(|_| is_replaceable).map(Part::Companion).collect()
        };
        let lists = shorter(&self.0)
            .chain(each_changed(&self.0, companions))
            .chain(each_changed(&self.0, Part::simpler));
        lists.map(|parts| Self::of(parts.into_iter().map(Some))).collect()
    }

    fn apart(&self) -> Vec<Self> {
        let several = self.0.iter().filter(|_| self.0.len() > 1);
        several.map(|part| Self(vec![part.clone()])).collect()
    }
}

impl Part {
    fn stage(&self) -> Stage {
        match self {
            Self::Fault(fault) | Self::Companion(fault) => fault.stage,
            Self::Value(_, value) => stage_of_value(value),
            Self::RegistryIdentifier(_, form) | Self::Time(TimePlace::Registry(_), form)
                if !form.is_valid() =>
            {
                Stage::KeyResolution
            }
            Self::Identifier(_, form) | Self::Time(_, form) if !form.is_valid() => Stage::Schema,
            Self::Time(TimePlace::Document | TimePlace::Signature, _) => Stage::SignatureEnvelope,
            Self::Time(TimePlace::Both, time) if !time.text().ends_with('Z') => {
                Stage::SignatureEnvelope
            }
            _ => Stage::Complete,
        }
    }

    fn regions(&self) -> Vec<Region> {
        match self {
            Self::Fault(fault) | Self::Companion(fault) => {
                fault.edits.iter().map(Region::of).collect()
            }
            Self::Value(ValuePlace::Extension, _) => vec![Region::Extensions],
            Self::Value(ValuePlace::Payload, _) => vec![Region::Payload],
            Self::Spelling(_) => vec![Region::Text],
            Self::Identifier(..) => vec![Region::Envelope],
            Self::RegistryIdentifier(..) | Self::Time(..) => vec![Region::Signing],
        }
    }

    fn edits(&self) -> Vec<Edit> {
        let set = |on, path: &str, value| Edit::Set { on, path: path.into(), value };
        let string = |text: &str| literal(&Json::from(text).to_bytes());
        match self {
            Self::Fault(fault) | Self::Companion(fault) => fault.edits.clone(),
            Self::Value(ValuePlace::Extension, value) => {
                let extension = format!("{EXTENSION_START}{}}}", literal(&value.to_bytes()));
                vec![set(Target::Content, "/extensions/urn:wirefault:probe", extension)]
            }
            Self::Value(ValuePlace::Payload, value) => {
                vec![set(Target::Content, "/payload/probe", literal(&value.to_bytes()))]
            }
            &Self::Spelling(spelling) => {
                [Target::Content, Target::Frame].map(|on| Edit::Spell { on, spelling }).into()
            }
            Self::Identifier(path, uri) => vec![set(Target::Content, path, string(&uri.text()))],
            Self::RegistryIdentifier(path, uri) => {
                vec![set(Target::Registry, path, string(&uri.text()))]
            }
            Self::Time(TimePlace::Registry("validFrom"), time) => {
                vec![set(Target::Registry, "/bindings/1/validFrom", string(&time.text()))]
            }
            Self::Time(TimePlace::Registry(member), time) => {
                let history = "/bindings/1/validityHistory";
                let valid = r#"[{"sequence":1,"recordedAt":"${time-60}","validUntil":"${time}"}]"#;
                vec![
                    set(Target::Registry, history, valid.into()),
                    set(Target::Registry, &format!("{history}/0/{member}"), string(&time.text())),
                ]
            }
            Self::Time(place, time) => {
                let only = match place {
                    TimePlace::Document => Some(WhichTime::Document),
                    TimePlace::Signature => Some(WhichTime::Signature),
                    _ => None,
                };
                let form = Some(literal(time.text().as_bytes()));
                let always = string("0001-01-01T00:00:00Z");
                let valid_key =
                    only.is_none().then(|| set(Target::Registry, "/bindings/0/validFrom", always));
                let time = Edit::Time { on: Target::Content, shift: 0, form, only };
                [time].into_iter().chain(valid_key).collect()
            }
        }
    }

    fn name(&self) -> String {
        let quoted = |form: &Form| name_of_value(&form.text().as_str().into());
        match self {
            Self::Fault(fault) | Self::Companion(fault) => fault.name.clone(),
            Self::Value(ValuePlace::Extension, value) => {
                format!("extension {}", name_of_value(value))
            }
            Self::Value(ValuePlace::Payload, value) => format!("payload {}", name_of_value(value)),
            Self::Spelling(spelling) => {
                format!("other {}", Vec::from_iter(spelling.traits()).join(", "))
            }
            Self::Identifier(path, uri) => format!("{} {}", &path[1..], quoted(uri)),
            Self::RegistryIdentifier(path, uri) => format!("Registry{path} {}", quoted(uri)),
            Self::Time(TimePlace::Registry(member), time) => format!("{member} {}", quoted(time)),
            Self::Time(TimePlace::Signature, time) => format!("createdAt {}", quoted(time)),
            Self::Time(_, time) => format!("issuedAt {}", quoted(time)),
        }
    }

    fn traits(&self) -> BTreeSet<String> {
        match self {
            // The vectors report each fault by itself; here its family is enough.
            Self::Fault(fault) => {
                let family = fault.name.split('-').next().unwrap_or_default();
                [LISTED.into(), format!("{} {family}", fault.stage)].into()
            }
            Self::Companion(_) => [LISTED.into()].into(),
            Self::Value(_, value) => value.traits(),
            Self::Spelling(spelling) => spelling.traits(),
            Self::RegistryIdentifier(_, form) | Self::Time(TimePlace::Registry(_), form) => {
                form.traits().into_iter().chain([IN_REGISTRY.into()]).collect()
            }
            Self::Identifier(_, form) | Self::Time(_, form) => form.traits(),
        }
    }

    fn simpler(&self) -> Vec<Self> {
        fn each<T: Generated>(inner: &T, part: impl Fn(T) -> Part) -> Vec<Part> {
            inner.simpler().into_iter().map(part).collect()
        }
        match self {
            Self::Fault(_) | Self::Companion(_) => Vec::new(),
            Self::Value(place, value) => each(value, |value| Self::Value(*place, value)),
            Self::Spelling(spelling) => each(spelling, Self::Spelling),
            Self::Identifier(path, uri) => each(uri, |uri| Self::Identifier(path, uri)),
            Self::RegistryIdentifier(path, uri) => {
                let in_document = Self::Identifier(IDENTIFIERS[0], uri.clone());
                let simpler = each(uri, |uri| Self::RegistryIdentifier(path, uri));
                [in_document].into_iter().chain(simpler).collect()
            }
            Self::Time(place, time) => {
                let in_document = matches!(place, TimePlace::Registry(_))
                    .then(|| Self::Time(TimePlace::Both, time.clone()));
                in_document.into_iter().chain(each(time, |time| Self::Time(*place, time))).collect()
            }
        }
    }
}
