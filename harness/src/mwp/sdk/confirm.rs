//! Holds a case's expectation to the oracle.

use wirefault_core::json::Json;

use crate::library::case::{Case, Success};
use crate::library::protocol::{Presented, Request};
use crate::mwp::oracle::{self, Registry, Rejection, Schemas, Stage, Verified, admission, stages};

impl Case {
    /// An error is wirefault's own bug: the case must not be held against a target.
    pub(super) fn confirm_with_oracle(&self, schemas: &Schemas) -> Result<(), String> {
        self.confirm(oracle_answer(&self.request, schemas))
    }
}

fn oracle_answer(request: &Request, schemas: &Schemas) -> Result<Success, Rejection> {
    let document = stages::parse(request.document())?;
    let mut success = Success::default();
    match request {
        Request::Canonicalize { document } => return Success::of_canonicalize(document),
        Request::Validate { schema, .. } => {
            let schema =
                schemas.get(schema).ok_or_else(|| Stage::Schema.reject("no such schema"))?;
            schema.check(&document).map_err(|violation| Stage::Schema.reject(violation))?;
        }
        Request::Verify(presented) => {
            success.signing_hash = Some(verify(presented, &document, schemas)?.signing_hash)
        }
        Request::Admit { presented, admission } => {
            success.record =
                Some(admission::admit(&verify(presented, &document, schemas)?, admission)?);
        }
    }
    Ok(success)
}

fn verify(
    presented: &Presented,
    document: &Json,
    schemas: &Schemas,
) -> Result<Verified, Rejection> {
    oracle::verify_parsed(
        schemas,
        presented.kind,
        document,
        Registry::parse(&presented.registry).as_ref(),
    )
}
