//! `wirefault doctor`: does each route's request work, and can `state` be read?

use wirefault_core::contract::{Broken, Step};

use crate::tester::Tester;

pub fn steps(tester: &mut Tester) -> Vec<Step> {
    let contract = tester.contract();
    let may_write = tester.api.may_write;
    // A DELETE's request would use up its fixture.
    let is_tried =
        |method: &str| matches!(method, "GET" | "HEAD") || may_write && method != "DELETE";
    let tried: Vec<_> = contract.routes.iter().filter(|route| is_tried(route.method)).collect();
    let broken: Vec<_> = tried.iter().filter_map(|route| tester.confirm(route).err()).collect();
    let others = match may_write {
        _ if tried.len() == contract.routes.len() => "",
        true => "; a DELETE is not, as it would use up what it deletes",
        false => "; the others write, which needs --allow writes",
    };
    let routes = match broken.is_empty() {
        true => Ok(format!("{} of {} were tried, and work{others}", tried.len(), contract.routes.len())),
        false => Err(Broken {
            what: broken.iter().map(|reason| tester.api.secrets.excerpt(reason, 300)).collect::<Vec<_>>().join("\n"),
            likely_cause: "a route is one request that works. After 401 or 403, check `[users]`; after 404, `base` \
                and the IDs in `path`; after 400 or 422, the body; after 301 or 308, the slash at the path's end."
                .into(),
        }),
    };
    let mut steps = vec![Step { name: "routes", outcome: routes }];
    if !contract.state.is_empty() {
        let likely_cause =
            "each `state` path must answer a GET with 2xx, for at least one user.".into();
        let read = tester.read_state().map(|_| "each path can be read".into());
        steps.push(Step {
            name: "state",
            outcome: read.map_err(|what| Broken { what, likely_cause }),
        });
    }
    steps
}
