//! Reads what a description's error responses have in common.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ptr;

use serde_json::Value;

use super::Route;
use super::description::{Description, essence, is_json, members};
use super::schema::Schema;

/// Where APIs keep an error's code, the likeliest first. The flag is set if the name alone shows that it is a code:
/// an `error` may be a sentence, and an `id` may be the request's.
const CODE_POINTERS: [(&str, bool); 11] = [
    ("/code", true),
    ("/error/code", true),
    ("/error_code", true),
    ("/errorCode", true),
    ("/errors/0/code", false),
    ("/detail/code", false),
    ("/error/type", false),
    ("/type", false),
    ("/error", false),
    ("/reason", false),
    ("/id", false),
];

/// A value for a key of the contract.
pub struct Setting<T> {
    pub value: T,
    /// Whether the description shows it for every error. If not, it is only suggested.
    pub is_shown: bool,
}

/// The codes under each status.
pub type Codes = BTreeMap<u16, Vec<Value>>;

pub struct Errors {
    pub problem_details: Option<Setting<()>>,
    pub members: Option<Setting<Vec<String>>>,
    pub code: Option<Setting<&'static str>>,
    pub codes: Setting<Codes>,
    /// The statuses in `codes` whose code does not come from the description.
    pub made_up_statuses: Vec<u16>,
}

/// One form that an error's body may take. The default is a body of which nothing is known.
#[derive(Default)]
struct Shape<'a> {
    /// `None` for `default` and for a range such as `4XX`.
    status: Option<u16>,
    is_problem: bool,
    required: BTreeSet<&'a str>,
    declared: BTreeSet<&'a str>,
    codes: BTreeMap<&'static str, Code<'a>>,
}

/// What a shape has at one of [`CODE_POINTERS`].
struct Code<'a> {
    is_required: bool,
    /// Whether `values` is an enum, and not just examples.
    is_closed: bool,
    values: Vec<&'a Value>,
}

impl Errors {
    pub fn described(description: &Description, routes: &[Route]) -> Result<Self, String> {
        let shapes = all_shapes(description, routes)?;
        // Frameworks describe their one validation error, which says nothing about the others.
        let statuses: BTreeSet<_> = shapes.iter().map(|shape| shape.status).collect();
        let is_general = statuses.len() > 1 || statuses.contains(&None);
        let problem_details = shapes.iter().any(|shape| shape.is_problem).then(|| Setting {
            value: (),
            is_shown: is_general && shapes.iter().all(|shape| shape.is_problem),
        });
        let code = code(&shapes, is_general);
        let mut codes = codes(&shapes, code.as_ref(), routes);
        let mut made_up_statuses = Vec::new();
        // The suggestions for `alike` name these two statuses.
        for (status, sample) in [(401, "unauthorized"), (404, "not_found")] {
            if !codes.is_shown && !codes.value.contains_key(&status) {
                codes.value.insert(status, vec![sample.into()]);
                made_up_statuses.push(status);
            }
        }
        Ok(Self {
            problem_details,
            members: common_members(&shapes, is_general),
            code,
            made_up_statuses,
            codes,
        })
    }
}

/// A suggestion must hold for most of the shapes whose members are described.
fn described_count(shapes: &[Shape]) -> usize {
    shapes.iter().filter(|shape| !shape.declared.is_empty()).count()
}

fn common_members(shapes: &[Shape], is_general: bool) -> Option<Setting<Vec<String>>> {
    // For each name, how many shapes require it and how many declare it.
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for shape in shapes {
        for name in &shape.declared {
            let (required, declared) = counts.entry(name).or_default();
            *required += usize::from(shape.required.contains(name));
            *declared += 1;
        }
    }
    let names = |is_shown, keep: &dyn Fn(usize, usize) -> bool| {
        let kept = counts.iter().filter(|(_, (required, declared))| keep(*required, *declared));
        let value: Vec<_> = kept.map(|(name, _)| (*name).to_owned()).collect();
        (!value.is_empty()).then_some(Setting { value, is_shown })
    };
    let described = described_count(shapes);
    names(is_general, &|required, _| required == shapes.len())
        .or_else(|| names(false, &|required, _| required * 2 > described))
        .or_else(|| names(false, &|_, declared| declared * 2 > described))
}

fn code(shapes: &[Shape], is_general: bool) -> Option<Setting<&'static str>> {
    let candidates = CODE_POINTERS.into_iter().filter_map(|(pointer, is_named_code)| {
        let found: Vec<_> = shapes.iter().filter_map(|shape| shape.codes.get(pointer)).collect();
        let is_certain = |code: &&Code| code.is_required && (is_named_code || code.is_closed);
        let is_shown = is_general && found.len() == shapes.len() && found.iter().all(is_certain);
        (found.len() * 2 > described_count(shapes)).then_some((is_shown, found.len(), pointer))
    });
    // Of equals, `max_by_key` takes the last.
    let (is_shown, _, value) =
        candidates.rev().max_by_key(|(is_shown, count, _)| (*is_shown, *count))?;
    Some(Setting { value, is_shown })
}

fn codes(shapes: &[Shape], code: Option<&Setting<&str>>, routes: &[Route]) -> Setting<Codes> {
    let found =
        || shapes.iter().filter_map(|shape| Some((shape.status, shape.codes.get(code?.value)?)));
    let mut statuses_of = HashMap::<_, BTreeSet<_>>::new();
    for (status, code) in found() {
        for value in &code.values {
            statuses_of.entry(ptr::from_ref(*value)).or_default().insert(status);
        }
    }

    let mut codes = Codes::new();
    let mut listed = HashSet::new();
    for (status, code) in found().filter(|(status, code)| status.is_some() || code.is_closed) {
        // An enum without a status is suggested under 400, for the user to sort.
        let status = status.unwrap_or(400);
        // The example of a schema that several statuses share belongs to only one of them.
        let values = code
            .values
            .iter()
            .filter(|it| code.is_closed || statuses_of[&ptr::from_ref(**it)].len() == 1);
        for value in values.filter(|value| listed.insert((status, **value))) {
            codes.entry(status).or_default().push((*value).clone());
        }
    }

    // A description need not list every status, but `[codes]` must list those that the checks provoke.
    let has = |status| codes.contains_key(&status);
    let is_covered = |route: &Route| {
        (route.public || has(401)) && (route.request.body().is_none() || has(400) || has(422))
    };
    let is_shown = code.is_some_and(|code| code.is_shown)
        && found().all(|(status, code)| status.is_some() && code.is_closed)
        && routes.iter().all(is_covered);
    Setting { value: codes, is_shown }
}

fn all_shapes<'a>(
    description: &'a Description,
    routes: &[Route<'a>],
) -> Result<Vec<Shape<'a>>, String> {
    let mut shapes = Vec::new();
    let mut seen = HashSet::new();
    // The answer to a HEAD has no body to describe.
    for route in routes.iter().filter(|route| route.operation.method != "HEAD") {
        let responses = &route.operation.definition["responses"];
        // Without a success beside it, `default` may be the success.
        let has_success = members(responses).any(|(key, _)| key.starts_with(['2', '3']));
        for (key, response) in members(responses) {
            description.start_task()?;
            description.count_steps(1)?;
            if !(key.starts_with(['4', '5']) || (key == "default" && has_success)) {
                continue;
            }
            let status = key.parse().ok().filter(|status| (400..600).contains(status));
            let response = description.resolve(response).unwrap_or(&Value::Null);
            if seen.insert((status, ptr::from_ref(response))) {
                let found =
                    response_shapes(description, response).ok().filter(|found| !found.is_empty());
                shapes.extend(
                    found
                        .unwrap_or(vec![Shape::default()])
                        .into_iter()
                        .map(|it| Shape { status, ..it }),
                );
            }
        }
    }
    Ok(shapes)
}

fn response_shapes<'a>(
    description: &'a Description,
    response: &'a Value,
) -> Result<Vec<Shape<'a>>, String> {
    let mut shapes = Vec::new();
    for (media_type, media) in members(&response["content"]) {
        description.count_steps(1)?;
        if !is_json(media_type) && media_type != "*/*" {
            // The server may choose this one, so nothing holds for certain.
            shapes.push(Shape::default());
            continue;
        }
        let is_problem = essence(media_type) == "application/problem+json";
        let examples: Vec<_> = description.examples(media).collect();
        Schema::new(description, media.get("schema"))?.find_alternative(&mut |schema| {
            shapes.push(Shape { is_problem, ..shape(description, schema, &examples)? });
            Ok(None::<()>)
        })?;
    }
    Ok(shapes)
}

fn shape<'a>(
    description: &Description,
    schema: &Schema<'a>,
    examples: &[&'a Value],
) -> Result<Shape<'a>, String> {
    let examples: Vec<_> = examples.iter().copied().chain(schema.examples()).collect();
    let mut required = schema.required()?;
    let mut declared = &schema.property_names()? | &required;
    for example in &examples {
        description.count_steps(1 + members(example).count() + required.len())?;
        // An example that contradicts its schema leaves the member in doubt.
        required.retain(|name| example.get(name).is_some());
        declared.extend(members(example).map(|(name, _)| name));
    }
    if schema.type_name().is_some_and(|name| name != "object") {
        required.clear();
    }
    let mut codes = BTreeMap::new();
    for (pointer, _) in CODE_POINTERS {
        if pointer.split('/').nth(1).is_some_and(|member| declared.contains(member)) {
            codes.extend(
                code_at(description, schema, pointer, &examples)?.map(|code| (pointer, code)),
            );
        }
    }
    Ok(Shape { required, declared, codes, ..Shape::default() })
}

fn code_at<'a>(
    description: &Description,
    body: &Schema<'a>,
    pointer: &str,
    examples: &[&'a Value],
) -> Result<Option<Code<'a>>, String> {
    let mut schema = body.clone();
    let mut is_required = examples.iter().all(|example| example.pointer(pointer).is_some());
    for token in pointer.split('/').skip(1) {
        let is_item = token == "0";
        is_required &= if is_item {
            schema.at_least("minItems") > 0
        } else {
            schema.required()?.contains(token)
        };
        schema = if is_item { schema.item(0)? } else { schema.property(token)? };
        is_required &= !schema.is_nullable();
    }

    let is_code =
        |value: &&Value| value.is_i64() || value.as_str().is_some_and(|text| !text.is_empty());
    let from_bodies = examples.iter().filter_map(|example| example.pointer(pointer));
    let seen: Vec<_> = from_bodies.chain(schema.examples()).filter(is_code).collect();
    let (mut allowed, mut is_closed, mut is_scalar) = (Vec::new(), true, true);
    schema.find_alternative(&mut |alternative| {
        let values = alternative.allowed_values()?;
        is_closed &= values.is_some();
        is_scalar &= values
            .map_or(matches!(alternative.type_name(), Some("string" | "integer")), |values| {
                !values.is_empty() && values.iter().all(|value| is_code(&value))
            });
        allowed.extend(values.unwrap_or_default().iter().filter(is_code));
        Ok(None::<()>)
    })?;
    for value in allowed.iter().chain(&seen) {
        description.count_bytes(value.as_str().map_or(0, str::len))?;
    }
    let listed: HashSet<_> = allowed.iter().collect();
    is_closed &= seen.iter().all(|value| listed.contains(value));
    let values = if is_closed { allowed } else { [allowed, seen].concat() };
    let is_sentence = |value: &&Value| value.as_str().is_some_and(|text| text.contains(' '));
    let is_candidate =
        (is_scalar || !values.is_empty()) && (is_closed || !values.iter().any(is_sentence));
    Ok(is_candidate.then_some(Code { is_required: is_required && is_scalar, is_closed, values }))
}
