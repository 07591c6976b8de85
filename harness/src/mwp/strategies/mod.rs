//! Strategies for Commands that the `mwp` and `mwp-sdk` suites share.
//!
//! A [`Recipe`] is a valid Command and a few independent [`Part`]s. Each part knows the stage that it
//! fails, and the earliest of them is the expected result.

mod form;
mod identifiers;
pub(crate) mod probes;
mod recipe;
mod timestamps;

use ed25519_dalek::SigningKey;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use recipe::{Part, TimePlace, ValuePlace};
pub(crate) use recipe::{Recipe, Region};
use wirefault_core::generation::EachInTurn;
use wirefault_core::generation::json::strategies::{Values, spelling};
use wirefault_core::json::Json;

use super::faults::{self, Edit, Fault, FaultContext, Target};
use super::oracle::Stage;
use crate::library::generate;

/// What a case is for. A live server also judges freshness and payloads, and has its own Registry.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    Library,
    Server,
}

impl Audience {
    /// A server's database need not be able to store U+0000, and its history keeps every valid value.
    pub fn values(self) -> Values {
        match self {
            Self::Library => generate::values(),
            Self::Server => Values::new('\u{1}', 512),
        }
    }

    fn faults(self, stage: Stage) -> Vec<&'static Fault> {
        let reaches = |edit: &Edit| match edit.target() {
            Target::Frame => self == Self::Server,
            target => target != Target::Record,
        };
        let fits = |fault: &&Fault| {
            fault.stage == stage
                && !fault.is_long()
                && (fault.live || self == Self::Library)
                && fault.edits.iter().all(reaches)
        };
        faults::catalogue().iter().filter(fits).collect()
    }
}

/// Commands that must be accepted.
pub(crate) fn valid(audience: Audience) -> BoxedStrategy<Recipe> {
    let values = audience.values();
    let (value, place) = match audience {
        Audience::Library => (values.any(), ValuePlace::Payload),
        Audience::Server => {
            let both = |(any, many)| Json::Array(vec![any, many]);
            ((values.any(), values.many_scalars()).prop_map(both).boxed(), ValuePlace::Extension)
        }
    };
    let value = (select(vec![ValuePlace::Extension, place]), value);
    let parts = (
        value.prop_map(|(place, value)| Part::Value(place, value)),
        option::weighted(0.8, spelling().prop_map(Part::Spelling)),
        option::weighted(0.3, select(audience.faults(Stage::Complete)).prop_map(Part::Fault)),
    );
    parts
        .prop_map(|(value, spelling, unusual)| Recipe::of([Some(value), spelling, unusual]))
        .no_shrink()
        .boxed()
}

/// One fault of any stage. Those of a value come at any depth of an extension or the payload.
pub(crate) fn fault(audience: Audience) -> BoxedStrategy<Part> {
    use Stage::{KeyResolution, Parse, Schema, Signature, SignatureEnvelope};
    let values = audience.values();
    let planted = |fault: BoxedStrategy<Json>| {
        (select(&[ValuePlace::Extension, ValuePlace::Payload][..]), values.around(fault))
            .prop_map(|(place, value)| Part::Value(place, value))
            .boxed()
    };
    let listed = [Parse, Schema, SignatureEnvelope, KeyResolution, Signature].map(|stage| {
        let mut faults = audience.faults(stage);
        faults.retain(|fault| faulty_value(fault).is_none());
        select(faults).prop_map(Part::Fault).boxed()
    });
    let faulty = [
        values.duplicate(),
        values.duplicate(),
        values.outside_data_model(),
        faulty_values(audience),
        faulty_values(audience),
    ];
    EachInTurn::new(listed.into_iter().chain(faulty.map(planted))).no_shrink().boxed()
}

/// One or two faults, in any spelling.
pub(crate) fn faults(audience: Audience) -> BoxedStrategy<Recipe> {
    let respelled = option::weighted(0.3, spelling().prop_map(Part::Spelling));
    (fault(audience), option::weighted(0.6, fault(audience)), respelled)
        .prop_map(|(first, second, respelled)| Recipe::of([Some(first), second, respelled]))
        .no_shrink()
        .boxed()
}

/// The catalogue's faults that are one malformed or forbidden value, which is wrong wherever it stands.
pub(crate) fn faulty_values(audience: Audience) -> BoxedStrategy<Json> {
    let listed = [Stage::Parse, Stage::Canonicalization].map(|stage| audience.faults(stage));
    select(listed.concat().into_iter().filter_map(faulty_value).collect::<Vec<_>>()).boxed()
}

fn faulty_value(fault: &Fault) -> Option<Json> {
    struct Nowhere;
    impl FaultContext for Nowhere {
        fn variable(&self, _: &str) -> Option<String> {
            None
        }
        fn key(&self, _: &str) -> Option<(String, SigningKey)> {
            None
        }
    }
    let [Edit::Set { value, .. }] = &fault.edits[..] else { return None };
    let data = value.strip_prefix(recipe::EXTENSION_START)?.strip_suffix('}')?;
    let bytes = faults::expand(data, &Nowhere).ok()?;
    Some(Json::parse(&bytes).unwrap_or(Json::Raw(bytes)))
}

/// How many cases of [`identifiers`] try every piece of its grammar.
pub(crate) fn identifier_pieces() -> usize {
    form::count_pieces(identifiers::GRAMMARS)
}

/// How many cases of [`timestamps`] try every piece of its grammar.
pub(crate) fn timestamp_pieces() -> usize {
    form::count_pieces(timestamps::GRAMMARS)
}

/// A Command with one identifier that is a URI, or just fails to be one.
pub(crate) fn identifiers(audience: Audience) -> BoxedStrategy<Recipe> {
    let places = match audience {
        Audience::Library => &recipe::IDENTIFIERS[..],
        // The others name things that the server looks up.
        Audience::Server => &recipe::IDENTIFIERS[..1],
    };
    let in_registry = match audience {
        Audience::Library => {
            option::weighted(0.25, select(&recipe::REGISTRY_IDENTIFIERS[..])).boxed()
        }
        Audience::Server => Just(None).boxed(),
    };
    (select(places), in_registry, form::any(identifiers::GRAMMARS))
        .prop_map(|(place, in_registry, uri)| {
            // No schema limits the length of a Registry's identifiers.
            let part = match in_registry.filter(|_| uri.text().len() < 512) {
                Some(path) => Part::RegistryIdentifier(path, uri),
                None => Part::Identifier(place, uri),
            };
            Recipe::of([Some(part)])
        })
        .boxed()
}

/// A Command with one timestamp that follows the profile, or just fails to.
pub(crate) fn timestamps(audience: Audience) -> BoxedStrategy<Recipe> {
    let places = match audience {
        Audience::Library => {
            let members = ["validFrom"].into_iter().chain(recipe::STATUS_TIMES);
            [TimePlace::Both; 6].into_iter().chain(members.map(TimePlace::Registry)).collect()
        }
        // A valid time in both places would not be fresh.
        Audience::Server => vec![TimePlace::Document, TimePlace::Signature],
    };
    (select(places), form::any(timestamps::GRAMMARS))
        .prop_map(|(place, time)| {
            // Whether a status record may hold any valid time, such as year 1, is not stated.
            let place = match place {
                TimePlace::Registry(_) if time.is_valid() => TimePlace::Registry("validFrom"),
                place => place,
            };
            Recipe::of([Some(Part::Time(place, time))])
        })
        .boxed()
}
