//! The real calls that the configuration names, and changes to them.

use std::sync::Arc;

use serde_json::{Value, json};
use wirefault_core::{
    Certainty, Check, EachInTurn, Exchange, Finding, Job, Samples, Tally, generate_by_cause,
};
use wirefault_http::shared::{
    self, CASES_FOR_A_PLACE, MOST_PLACES, NOT_COMPARED, Part, Place, as_text, broken, echoes_of,
    other_types,
};

use super::{in_words, input_schema, internal_for_wrong_parameters, unless_code};
use crate::contract::{Call, Case, Change, Contract, Declared, PROMPT, RESOURCE, TOOL};
use crate::message::Message;
use crate::protocol::{INTERNAL_ERROR, INVALID_PARAMS, Protocol, RESOURCE_NOT_FOUND};
use crate::rules::Rule;
use crate::session::{Reply, Session, header_value};

const REPEATS: usize = 6;
/// Until then, a suspected difference gets further rounds.
const MOST_ROUNDS: usize = 48;
const MOST_PAGES: usize = 50;
const LARGEST_COMPARED_KIB: usize = 32;

/// A check of one call. A number is an index into its `fails` or `alike`.
#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Fails(usize),
    Alike(usize),
    StillWorks,
}

impl Kind {
    pub fn all_of(call: &Call) -> impl Iterator<Item = Self> {
        (0..call.fails.len())
            .map(Self::Fails)
            .chain((0..call.alike.len()).map(Self::Alike))
            .chain([Self::StillWorks])
    }

    /// Without a call, placeholders stand in its ID.
    pub fn check(self, protocol: Protocol, call: Option<&Call>) -> Check {
        let class = |of: &dyn Fn(&Call) -> &Declared| {
            call.map_or("CLASS".into(), |call| of(call).class.clone())
        };
        let (topic, rule, fix) = match self {
            Self::Fails(index) => (
                format!("fails/{}", class(&|call| &call.fails[index])),
                "Each change under `fails` gets its class every time.",
                "Answer this mistake with the declared code, or correct the configuration.",
            ),
            Self::Alike(index) => (
                format!("alike/{}", class(&|call| &call.alike[index])),
                "Each change under `alike` gets its class, and a caller cannot tell them apart.",
                "Answer all of these causes from one place, with the same words. Keep the reason in your log.",
            ),
            Self::StillWorks => (
                "still-works".into(),
                "The call works before and after each argument is left out or of another type. The checks of all responses judge those answers.",
                "Let a bad call leave nothing behind.",
            ),
        };
        Check::must(
            &format!("{}/{topic}/{}", protocol.name(), call.map_or("CALL".into(), Call::id)),
            &["contract"],
            rule,
            fix,
        )
    }
}

pub fn generated_check(protocol: Protocol) -> Check {
    let rule = "Generated arguments break no rule for all responses in a way that no other request has shown.";
    let fix = "Validate the argument's length, range and characters before using it, and answer with fixed words.";
    let id = format!("{}/generated/arguments", protocol.name());
    Check::must(&id, &["contract"], rule, fix).generated().unless_ruled_out().with_any_filter()
}

/// Makes the calls of one contract in one session, and opens another if its process ends.
pub struct Caller<'a> {
    pub session: &'a mut Session,
    pub contract: &'a Contract,
    /// The entry of each call in the server's own list, once it has been looked for.
    descriptions: Vec<(String, Value)>,
}

impl<'a> Caller<'a> {
    pub fn new(session: &'a mut Session, contract: &'a Contract) -> Self {
        Self { session, contract, descriptions: Vec::new() }
    }

    pub fn run(&mut self, call: &Call, kind: Kind) -> Result<Tally, String> {
        self.confirm(call)?;
        let tally = match kind {
            Kind::Fails(index) => self.fails(call, &call.fails[index]),
            Kind::Alike(index) => self.alike(call, &call.alike[index]),
            Kind::StillWorks => return self.spoil_arguments(call),
        }?;
        self.confirm(call).map(|()| tally)
    }

    fn description(&mut self, call: &Call) -> Result<Value, String> {
        if let Some((_, known)) = self.descriptions.iter().find(|(id, _)| *id == call.id()) {
            return Ok(known.clone());
        }
        let (mut found, mut cursor) = (Value::Null, None::<String>);
        for _ in 0..if [&TOOL, &PROMPT].contains(&call.of) { MOST_PAGES } else { 0 } {
            let request = self.session.request(
                &format!("{}/list", call.of.table),
                cursor.take().map(|cursor| json!({"cursor": cursor})),
            );
            let Some(page) = self.session.call(&request)?.response else { break };
            let entries = page
                .raw(&format!("/result/{}", call.of.table))
                .and_then(|raw| shared::json::parse(raw.as_bytes()));
            let mut entries = entries
                .and_then(shared::json::items)
                .into_iter()
                .flatten()
                .map(|entry| Message::parse(entry.get().as_bytes()));
            let own = entries.find(|entry| {
                entry.bytes.len() < 1 << 18
                    && entry.get::<String>("/name").as_ref() == Some(&call.name)
            });
            found = own.and_then(|entry| entry.get("")).unwrap_or_default();
            cursor = page.get("/result/nextCursor").filter(|_| found.is_null());
            if cursor.is_none() {
                break;
            }
        }
        self.descriptions.push((call.id(), found.clone()));
        Ok(found)
    }

    pub fn send(&mut self, call: &Call, change: &Change) -> Result<Reply, String> {
        self.session.reopen_if_ended()?;
        let (method, params) = call.request(change);
        let arguments =
            params.as_ref().and_then(|params| params.get("arguments")).cloned().unwrap_or_default();
        let mut request = self.session.request(&method, params);
        // MCP's own schema allows a prompt only text, so a server may refuse anything else unread.
        request.is_valid = *call.of != PROMPT
            || arguments.as_object().is_some_and(|all| all.values().all(Value::is_string));
        if self.session.is_modern() && self.session.is_over_http() {
            add_mirrored(&self.description(call)?["inputSchema"], &arguments, &mut request.headers);
        }
        self.session.call(&request)
    }

    pub fn confirm(&mut self, call: &Call) -> Result<(), String> {
        match self.send(call, &Change::default())? {
            reply if reply.is_success() => Ok(()),
            reply => Err(format!(
                "{}: {} must work, and got {}",
                self.contract.lines(call.at).concat(),
                call.id(),
                reply.received()
            )),
        }
    }

    fn wrong_class(
        &self,
        call: &Call,
        change: &Change,
        declared: &Declared,
        reply: &Reply,
    ) -> Option<Finding> {
        let class = reply.class();
        let summary = format!(
            "It got {}, where the configuration says {}.",
            in_words(&class),
            declared.class
        );
        // MCP changed the code of an absent resource, and one configuration serves every revision.
        let is_absent = |class: &str| {
            class
                .parse()
                .is_ok_and(|code: i64| [INVALID_PARAMS, RESOURCE_NOT_FOUND].contains(&code))
        };
        let is_right = class == declared.class
            || *call.of == RESOURCE && is_absent(&class) && is_absent(&declared.class);
        let finding = (!is_right).then(|| Finding::new(call.describe(change), summary, class))?;
        Some(
            self.session
                .with_evidence(finding, reply)
                .in_contract(self.contract.lines(declared.at)),
        )
    }

    fn fails(&mut self, call: &Call, declared: &Declared) -> Result<Tally, String> {
        let mut tally = Tally::default();
        for change in &declared.changes {
            for _ in 0..REPEATS {
                let reply = self.send(call, change)?;
                match self.wrong_class(call, change, declared, &reply) {
                    Some(finding) => {
                        tally.add(finding);
                        break;
                    }
                    None => tally.merge(Tally::answered(&declared.class)),
                }
            }
        }
        Ok(tally)
    }

    fn alike(&mut self, call: &Call, declared: &Declared) -> Result<Tally, String> {
        let request = |change: &Change| {
            (
                change.name.clone().unwrap_or(call.name.clone()),
                call.arguments.changed(&change.arguments),
            )
        };
        let mut samples =
            Samples::new(echoes_of(&declared.changes.iter().map(request).collect::<Vec<_>>()));
        let (mut wrong, mut differences) = (None, Vec::new());
        for round in 1..=MOST_ROUNDS {
            for cause in samples.next_order() {
                let reply = self.send(call, &declared.changes[cause])?;
                wrong = wrong
                    .or_else(|| self.wrong_class(call, &declared.changes[cause], declared, &reply));
                samples.add(cause, &exchange(&reply)?);
            }
            if round.is_multiple_of(REPEATS) {
                differences = samples.differences();
                if differences.iter().all(|difference| difference.certainty == Certainty::Confirmed)
                {
                    break;
                }
            }
        }
        differences.retain(|difference| difference.certainty == Certainty::Confirmed);
        let finding = |difference: &wirefault_core::Difference| {
            let names = difference.causes.map(|cause| call.describe(&declared.changes[cause]));
            Tally::of(Some(difference.finding(names).in_contract(self.contract.lines(declared.at))))
        };
        Ok(match wrong {
            _ if !differences.is_empty() => differences.iter().map(finding).collect(),
            Some(finding) => Tally::of(Some(finding.with_fix(shared::IN_ANOTHER_CLASS))),
            None => declared.changes.iter().map(|_| Tally::answered(&declared.class)).collect(),
        })
    }

    fn spoil_arguments(&mut self, call: &Call) -> Result<Tally, String> {
        let (description, mut tally) = (self.description(call)?, Tally::default());
        for (place, value) in call.arguments.places().into_iter().take(MOST_PLACES) {
            let unlisted = input_schema::outside_enum(&description["inputSchema"], &place.pointer);
            let others = other_types(value).chain(unlisted).map(Some).chain([None]);
            for other in others {
                let change = other.clone().map_or_else(
                    || shared::Change::removing(place.clone()),
                    |other| shared::Change::setting(place.clone(), other),
                );
                match self.send(call, &change.into()) {
                    Ok(reply) => {
                        self.judge_spoiled(call, &description, &place, other.as_ref(), &reply)
                    }
                    // The end of the process is a finding of `responses/answered`.
                    Err(_)
                        if self.session.ended.is_some()
                            || self.session.is_over_http() && self.session.still_answers() => {}
                    Err(reason) => return Err(reason),
                }
                tally.pass();
            }
        }
        let reply = self.send(call, &Change::default())?;
        let summary = format!(
            "It worked before the wrong arguments, and now gets {}.",
            in_words(&reply.class())
        );
        let finding = Finding::new("the working call", summary, reply.class())
            .in_contract(self.contract.lines(call.at));
        match reply.code() {
            _ if reply.is_success() => tally.pass(),
            Some(INTERNAL_ERROR) => tally.add(self.session.with_evidence(finding, &reply)),
            _ => return Err(format!("{} worked, and now gets {}", call.id(), reply.received())),
        }
        Ok(tally)
    }

    /// Whether a call should have been refused is judged only where the server's own description says so.
    fn judge_spoiled(
        &self,
        call: &Call,
        description: &Value,
        place: &Place,
        value: Option<&Value>,
        reply: &Reply,
    ) {
        let name = place.pointer.strip_prefix('/').unwrap_or_default();
        if *call.of == TOOL {
            if let Some(what) =
                input_schema::violation(&description["inputSchema"], &place.pointer, value)
            {
                let finding = reply.is_success().then(|| {
                    broken(
                        format!("accepts {what}"),
                        format!("A tool accepts {what}, against its own schema."),
                    )
                });
                self.session.record(
                    Rule::ToolArguments,
                    reply,
                    finding.map(|finding| finding.at(call.id())),
                );
            }
            return;
        }
        let mut arguments = description["arguments"].as_array().into_iter().flatten();
        if value.is_none()
            && arguments.any(|argument| argument["name"] == name && argument["required"] == true)
        {
            self.session.record(
                Rule::UnknownPrompt,
                reply,
                unless_code(reply, &[INVALID_PARAMS], "a prompt without a required argument"),
            );
        } else if reply.code().is_some() {
            self.session.record(Rule::InvalidParams, reply, internal_for_wrong_parameters(reply));
        }
    }

    pub fn generate(&mut self, job: &Job, calls: &[&Call]) -> Tally {
        let (mut places, mut strategies) = (Vec::new(), Vec::new());
        for &call in calls {
            let own = call
                .arguments
                .places()
                .into_iter()
                .take(MOST_PLACES)
                .map(|(place, value)| (Some(place), value.clone()));
            // What stands after the last slash of a resource's URI is all that it has for an argument.
            let name = call
                .name
                .rsplit_once('/')
                .filter(|(start, _)| *call.of == RESOURCE && !start.is_empty());
            for (place, value) in own.chain(name.map(|(_, last)| (None, last.into()))) {
                let values = shared::generated(
                    places.len(),
                    if place.is_some() { Part::Json } else { Part::Path },
                    &value,
                );
                strategies.extend(
                    values
                        .into_iter()
                        .flat_map(|values| std::iter::repeat_n(values, CASES_FOR_A_PLACE)),
                );
                places.push((call, place));
            }
        }
        if strategies.is_empty() {
            return Tally::ruled_out("the configuration names no call with an argument to change");
        }
        let (cases, target) = (strategies.len() as u64, Arc::clone(&self.session.target));
        generate_by_cause(job, cases, &EachInTurn::new(strategies), |case| {
            let (call, place) = &places[case.place];
            let change = match place {
                Some(place) => shared::Change::setting(place.clone(), case.value.clone()).into(),
                None => {
                    let start = call.name.rsplit_once('/').map_or("", |(start, _)| start);
                    Change {
                        name: Some(format!("{start}/{}", shared::encode(&as_text(&case.value)))),
                        ..Change::default()
                    }
                }
            };
            let tally = self.send_generated(call, &change);
            target.notes().gone.is_none().then_some(tally)
        })
    }

    /// Its findings are those that no earlier request has shown.
    pub fn send_generated(&mut self, call: &Call, change: &Change) -> Tally {
        let target = Arc::clone(&self.session.target);
        let ready = self.session.reopen_if_ended();
        target.notes().case = Some(Case::Change { call: call.id(), change: change.clone() });
        target.notes().diverted = Some(Vec::new());
        let outcome = ready.and_then(|()| self.send(call, change));
        let findings = target.notes().diverted.take().unwrap_or_default();
        let mut tally = match outcome {
            Ok(reply) => Tally::answered(&reply.class()),
            Err(_)
                if !findings.is_empty()
                    || self.session.ended.is_some() && target.notes().hangs == 0 =>
            {
                Tally::of(None)
            }
            Err(reason) => Tally::unproven(reason),
        };
        findings
            .into_iter()
            .for_each(|finding| tally.add(finding.in_contract(self.contract.lines(call.at))));
        tally
    }
}

/// The headers in which 2026-07-28 repeats the arguments that a tool's schema marks.
fn add_mirrored(schema: &Value, arguments: &Value, headers: &mut Vec<(String, Option<String>)>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let value = &arguments[name];
        match property["x-mcp-header"].as_str() {
            Some(header) if value.is_string() || value.is_number() || value.is_boolean() => {
                headers.push((
                    format!("mcp-param-{header}").to_ascii_lowercase(),
                    Some(header_value(&as_text(value))),
                ));
            }
            _ => add_mirrored(property, value, headers),
        }
    }
}

/// All that the caller sees of an answer. Its ID differs every time, and so counts for nothing.
fn exchange(reply: &Reply) -> Result<Exchange, String> {
    let response = reply.response.as_ref().map_or(&[][..], |response| &response.bytes);
    let notifications =
        reply.notifications.iter().take(8).map(|notification| &notification.bytes[..]);
    if notifications.clone().chain([response]).any(|bytes| bytes.len() > LARGEST_COMPARED_KIB << 10)
    {
        return Err(format!("an answer is over the {LARGEST_COMPARED_KIB} KiB that are compared"));
    }
    let mut exchange =
        notifications.fold(Exchange::error(&*reply.sent, response), Exchange::also_received);
    if let Some((_, answer)) = &reply.http {
        exchange = exchange.with_field("the status", answer.status.to_string());
        for (name, value) in answer
            .headers
            .iter()
            .filter(|(name, _)| !NOT_COMPARED.contains(&name.as_str()) && name != "etag")
        {
            exchange = exchange.with_field(format!("the header {name}"), value.as_str());
        }
    }
    Ok(exchange)
}
