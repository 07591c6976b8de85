//! A key's validity history, with its boundaries close to the protected time.

use std::collections::BTreeSet;

use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use wirefault_core::Tally;
use wirefault_core::generation::Generated;
use wirefault_core::generation::json::shrink::{each_changed, shorter, size_traits};
use wirefault_core::generation::json::sizes::long_tail;

use super::{Run, case_of};
use crate::mwp::faults::{Edit, Fault, Target};
use crate::mwp::oracle::{Stage, Timestamp};
use crate::mwp::sdk::fixture::{Fixture, principal, sorted};

const DIGITS: u32 = 24;
const SECOND: i128 = 10i128.pow(DIGITS);
const HOUR: i128 = 3600 * SECOND;
/// The members of a status record that end a key's validity.
const ENDS: [&str; 2] = ["validUntil", "revokedAt"];

/// An instant, and a way to write it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moment {
    /// From the protected time, in units of the last of `DIGITS` fraction digits.
    pub after: i128,
    offset_minutes: i64,
    is_padded: bool,
}

impl Moment {
    pub fn any() -> impl Strategy<Value = Self> + Clone {
        let sizes =
            [0, 1, 10i128.pow(12), 10i128.pow(15), 10i128.pow(18), SECOND / 1000, SECOND, HOUR];
        let offset =
            prop_oneof![Just(0), select(&[60, -60, 330, -210, 1439, -1439][..]), -1439..=1439i64];
        (select(sizes.to_vec()), -2..=2i128, offset, prop::bool::weighted(0.2)).prop_map(
            |(size, steps, offset_minutes, is_padded)| Self {
                after: size * steps,
                offset_minutes,
                is_padded,
            },
        )
    }

    pub fn text(self, protected: &Timestamp) -> String {
        let fraction: i128 =
            format!("{:0<1$}", protected.fraction(), DIGITS as usize).parse().expect("digits");
        let (instant, minutes) = (fraction + self.after, self.offset_minutes);
        let local = protected.plus_seconds(instant.div_euclid(SECOND) as i64 + minutes * 60);
        let fraction = format!(".{:01$}", instant.rem_euclid(SECOND), DIGITS as usize);
        let fraction = if self.is_padded {
            &fraction
        } else {
            fraction.trim_end_matches('0').trim_end_matches('.')
        };
        let zone = match minutes {
            0 => "Z".into(),
            _ => format!(
                "{}{:02}:{:02}",
                if minutes < 0 { '-' } else { '+' },
                minutes.abs() / 60,
                minutes.abs() % 60
            ),
        };
        format!("{}T{}{fraction}{zone}", local.date(), local.clock())
    }

    fn distance(self) -> String {
        match self.after {
            0 => "t".into(),
            after if after % SECOND == 0 => format!("t{:+}s", after / SECOND),
            after => format!("t{:+e}s", after as f64 / SECOND as f64),
        }
    }

    pub fn name(self) -> String {
        let zone =
            (self.offset_minutes != 0).then(|| format!(" in zone {:+} min", self.offset_minutes));
        self.distance() + &zone.unwrap_or_default()
    }
}

impl Generated for Moment {
    fn traits(&self) -> BTreeSet<String> {
        let traits = [
            ("under a second", self.after % SECOND != 0),
            ("offset", self.offset_minutes != 0),
            ("trailing zeros", self.is_padded),
        ];
        traits.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.into()).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let simpler = [
            Self { after: self.after, ..Self::default() },
            Self { is_padded: false, ..*self },
            Self { offset_minutes: 0, ..*self },
            Self { after: 0, ..*self },
            Self { after: self.after.signum() * SECOND, ..*self },
        ];
        simpler.into_iter().filter(|other| other != self).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// Long ago, if absent.
    valid_from: Option<Moment>,
    /// What each status record says of the two `ENDS`.
    records: Vec<[Option<Moment>; 2]>,
}

impl History {
    pub fn any() -> impl Strategy<Value = Self> {
        let count = prop_oneof![15 => 0..5usize, 1 => long_tail(32)];
        let records = (count, any::<bool>()).prop_flat_map(move |(count, is_valid)| {
            // Left to chance, some boundary of a long history would always lie in the past.
            let moved = move |moment: Moment| match count > 4 && is_valid {
                true => Moment { after: moment.after.abs().max(1), ..moment },
                false => moment,
            };
            let end = || option::of(Moment::any().prop_map(moved));
            prop::collection::vec([end(), end()], count)
        });
        (option::weighted(0.4, Moment::any()), records, prop::bool::weighted(0.8)).prop_map(
            |(valid_from, mut records, is_lawful)| {
                for end in (0..ENDS.len()).filter(|_| is_lawful) {
                    let mut moments: Vec<_> =
                        records.iter().filter_map(|record| record[end]).collect();
                    moments.sort_by_key(|moment| moment.after);
                    let times = records.iter_mut().filter_map(|record| record[end].as_mut());
                    times.zip(moments.into_iter().rev()).for_each(|(time, moment)| *time = moment);
                }
                Self { valid_from, records }
            },
        )
    }

    /// A history under which the document verifies, so that Admission is reached.
    pub fn any_that_verifies() -> impl Strategy<Value = Self> {
        let end = option::of(
            Moment::any().prop_map(|end| Moment { after: end.after.abs().max(1), ..end }),
        );
        let start = Moment::any().prop_map(|start| Moment { after: -start.after.abs(), ..start });
        (option::of(start), [end.clone(), end])
            .prop_map(|(valid_from, ends)| Self { valid_from, records: vec![ends] })
    }

    fn boundaries(&self, end: usize) -> impl DoubleEndedIterator<Item = i128> {
        self.records.iter().filter_map(move |record| Some(record[end]?.after))
    }

    /// No boundary is ever moved later.
    fn is_lawful(&self) -> bool {
        (0..ENDS.len()).all(|end| self.boundaries(end).rev().is_sorted())
    }

    pub fn is_valid_at(&self, after: i128) -> bool {
        self.is_lawful()
            && self.valid_from.is_none_or(|start| start.after <= after)
            && (0..ENDS.len()).flat_map(|end| self.boundaries(end)).all(|end| after < end)
    }

    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        self.records.iter().flatten().chain([&self.valid_from]).flatten().copied()
    }

    /// A record that leaves out an earlier boundary could be read as clearing it, which is forbidden.
    /// So where the history must be accepted, `restates` repeats the boundaries in force.
    pub fn edits(&self, binding: usize, protected: &Timestamp, restates: bool) -> Vec<Edit> {
        let mut in_force = [None; 2];
        let mut records = Vec::new();
        for (index, ends) in self.records.iter().enumerate() {
            let recorded = protected.plus_seconds(index as i64 - 86_400).to_string();
            let mut record = json!({"sequence": index + 1, "recordedAt": recorded});
            for end in 0..ENDS.len() {
                in_force[end] = ends[end].or(in_force[end].filter(|_| restates));
                in_force[end]
                    .inspect(|moment: &Moment| record[ENDS[end]] = moment.text(protected).into());
            }
            records.extend(in_force.iter().any(Option::is_some).then_some(record));
        }
        records
            .iter_mut()
            .zip(1..)
            .for_each(|(record, sequence)| record["sequence"] = sequence.into());
        let set = |member: &str, value: Value| Edit::Set {
            on: Target::Registry,
            path: format!("/bindings/{binding}/{member}"),
            value: String::from_utf8_lossy(&sorted(value).to_bytes()).into(),
        };
        let start = self.valid_from.map(|start| set("validFrom", start.text(protected).into()));
        start.into_iter().chain([set("validityHistory", records.into())]).collect()
    }

    pub fn name(&self) -> String {
        let ends = self.records.iter().flat_map(|record| ENDS.into_iter().zip(*record));
        let named = [("validFrom", self.valid_from)].into_iter().chain(ends);
        let names: Vec<_> =
            named.filter_map(|(name, moment)| Some(format!("{name} {}", moment?.name()))).collect();
        if names.is_empty() { "no boundary".into() } else { names.join(", ") }
    }
}

impl Generated for History {
    fn traits(&self) -> BTreeSet<String> {
        let counts = (1..=self.records.len().min(4)).map(|count| format!("{count} records"));
        let counts = counts.chain(size_traits(self.records.len(), "records"));
        let moved_later = (!self.is_lawful()).then(|| "moved later".into());
        self.moments().flat_map(|moment| moment.traits()).chain(counts).chain(moved_later).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let simpler = |moment: &Option<Moment>| -> Vec<_> {
            moment
                .iter()
                .flat_map(|moment| [None].into_iter().chain(moment.simpler().into_iter().map(Some)))
                .collect()
        };
        let simpler_record = |record: &[Option<Moment>; 2]| {
            each_changed(record, simpler).map(|ends| [ends[0], ends[1]]).collect()
        };
        let starts = simpler(&self.valid_from)
            .into_iter()
            .map(|valid_from| Self { valid_from, ..self.clone() });
        let lists = shorter(&self.records).chain(each_changed(&self.records, simpler_record));
        starts.chain(lists.map(|records| Self { records, valid_from: self.valid_from })).collect()
    }
}

#[derive(Clone, Debug)]
struct Binding {
    history: History,
    is_unrelated: bool,
    /// How many further keys the Registry lists before it.
    keys_before: usize,
}

impl Binding {
    fn fault(&self, protected: &Timestamp) -> Fault {
        let Self { history, is_unrelated, keys_before } = self;
        let verifies = if *is_unrelated { history.is_lawful() } else { history.is_valid_at(0) };
        let mut edits = history.edits(usize::from(*is_unrelated), protected, verifies);
        let mut name = history.name();
        if *keys_before > 0 {
            edits.extend(self.move_behind_other_keys());
            name = format!("after {keys_before} other keys: {name}");
        }
        Fault {
            name: if *is_unrelated { format!("unrelated key: {name}") } else { name },
            stage: if verifies { Stage::Complete } else { Stage::KeyResolution },
            basis: Vec::new(),
            edits,
            live: false,
        }
    }

    fn move_behind_other_keys(&self) -> impl Iterator<Item = Edit> {
        let other = |number: usize| {
            let binding = json!({"keyId": format!("urn:wirefault:key:{number}"),
                "principal": principal("agent", &number.to_string()), "algorithm": "Ed25519",
                "publicKey": format!("${{public-key:{number}}}"), "validFrom": "${time-60}",
                "validityHistory": []});
            String::from_utf8_lossy(&sorted(binding).to_bytes()).into_owned()
        };
        let (on, path) =
            (Target::Registry, format!("/bindings/{}", usize::from(self.is_unrelated)));
        let appended = (0..self.keys_before).map(other).chain([format!("${{{path}}}")]);
        let append = move |value| Edit::Set { on, path: "/bindings/-".into(), value };
        appended.map(append).chain([Edit::Remove { on, path }])
    }
}

impl Generated for Binding {
    fn traits(&self) -> BTreeSet<String> {
        let unrelated = self.is_unrelated.then(|| "unrelated key".into());
        let own = size_traits(self.keys_before, "keys").chain(unrelated);
        self.history.traits().into_iter().chain(own).collect()
    }

    fn simpler(&self) -> Vec<Self> {
        let of_signer = self.is_unrelated.then(|| Self { is_unrelated: false, ..self.clone() });
        let cuts = std::iter::successors(Some(self.keys_before), |cut| Some(cut / 2));
        let fewer_keys = cuts
            .take_while(|cut| *cut > 0)
            .map(|cut| Self { keys_before: self.keys_before - cut, ..self.clone() });
        let simpler = self.history.simpler().into_iter().map(|history| Self { history, ..*self });
        of_signer.into_iter().chain(fewer_keys).chain(simpler).collect()
    }
}

pub(in crate::mwp::sdk) fn registry(run: Run) -> Tally {
    let keys_before = prop_oneof![15 => Just(0), 1 => long_tail(32)];
    let parts = (History::any(), prop::bool::weighted(0.2), keys_before);
    let bindings = parts.prop_map(|(mut history, is_unrelated, keys_before)| {
        // Whether a Registry may hold a key that is never valid is not stated.
        history.valid_from.take_if(|_| is_unrelated);
        Binding { history, is_unrelated, keys_before }
    });
    let fixture = Fixture::command();
    run.generate(500, &bindings.no_shrink(), |binding| {
        case_of(&fixture, &binding.fault(&fixture.time))
    })
}
