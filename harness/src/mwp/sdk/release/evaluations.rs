//! The release's 58 + 62 + 30 evaluations as cases.

use serde::Deserialize;
use serde_json::Value;
use wirefault_core::json::payload;

use super::{Release, items, parse, schema_name, text};
use crate::library::Admission;
use crate::library::case::{Case, Expect};
use crate::library::protocol::{Presented, Request};
use crate::mwp::oracle::{Kind, Stage};

const KNOWN_SHAPE: &str = "the verified release has this shape";

pub(crate) fn structural(release: &Release) -> Vec<Case> {
    let case = |vector: &Value| {
        let schema = schema_name(text(&vector["schema"])).expect(KNOWN_SHAPE).to_owned();
        let request = Request::Validate { schema, document: release.file(&vector["instance"]) };
        let name = text(&vector["instance"])
            .trim_start_matches("conformance/vectors/")
            .trim_end_matches(".json");
        official(
            name.replace('/', "-"),
            request,
            Expect::validity(vector["valid"] == true),
            &[&vector["instance"]],
        )
    };
    items(&parse(&release.files["conformance/manifest.json"])).iter().map(case).collect()
}

pub(crate) fn canonicalization(release: &Release) -> Vec<Case> {
    let case = |(case, evaluation): (Value, Value)| {
        let request = Request::Canonicalize { document: release.file(evaluation.get("input")?) };
        let expect = Expect::canonical(release.file(&evaluation["expectedJcs"]));
        Some(official(text(&case["id"]).into(), request, expect, &[&evaluation["input"]]))
    };
    release.evaluations("cryptography").into_iter().filter_map(case).collect()
}

pub(crate) fn cryptography(release: &Release) -> Vec<Case> {
    let case = |(case, evaluation): (Value, Value)| {
        let detail = evaluation["fault"].get("id").or(evaluation.get("profileId"))?;
        let expect = rejection(&evaluation).unwrap_or_else(|| {
            Expect::signing_hash(text(&evaluation["expect"]["verified"]["signingHash"]).into())
        });
        let request = Request::Verify(presented(release, &evaluation));
        let name = format!("{}.{}", text(&case["id"]), text(detail));
        Some(official(name, request, expect, &[&evaluation["document"], &evaluation["registry"]]))
    };
    release.evaluations("cryptography").into_iter().filter_map(case).collect()
}

pub(crate) fn admission(release: &Release) -> Vec<Case> {
    let case = |(_, mut evaluation): (Value, Value)| {
        for pointer in ["/lookup/record", "/append/record"] {
            if let Some(record) = evaluation.pointer_mut(pointer) {
                *record = payload::encode(&release.file(record)).into();
            }
        }
        let admission = Admission::deserialize(&evaluation).expect(KNOWN_SHAPE).into();
        let request = Request::Admit { presented: presented(release, &evaluation), admission };
        let expect = rejection(&evaluation)
            .unwrap_or_else(|| Expect::record(release.file(&evaluation["expect"]["record"])));
        official(
            text(&evaluation["id"]).into(),
            request,
            expect,
            &[&evaluation["document"], &evaluation["registry"]],
        )
    };
    release.evaluations("admission").into_iter().map(case).collect()
}

pub(super) fn presented(release: &Release, evaluation: &Value) -> Presented {
    Presented {
        kind: Kind::deserialize(&evaluation["profileId"]).expect(KNOWN_SHAPE),
        document: release.file(&evaluation["document"]),
        registry: release.file(&evaluation["registry"]),
    }
}

fn rejection(evaluation: &Value) -> Option<Expect> {
    let code = evaluation["expect"]["wireCode"].as_str()?;
    let stage = Stage::deserialize(&evaluation["expect"]["stage"]).expect(KNOWN_SHAPE);
    Some(Expect::Reject { code: Some(code.into()), stage: Some(stage) })
}

fn official(name: String, request: Request, expect: Expect, files: &[&Value]) -> Case {
    let files: Vec<_> = files.iter().map(|path| text(path)).collect();
    let origin = format!("{} the release's {}", request.operation(), files.join(" with "));
    Case { origin: Some(origin), ..Case::new(name, request, expect) }
}
