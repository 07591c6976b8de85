// tests/conformance.rs
use wirefault::adapter::{Adapter, Description, Operation, Refusal};

struct Library;

impl Adapter for Library {
    fn describe(&self) -> Description {
        Description::new("serde_jcs", "0.2", [Operation::Canonicalize])
    }

    fn canonicalize(&self, document: &[u8]) -> Result<Vec<u8>, Refusal> {
        let value: serde_json::Value =
            serde_json::from_slice(document).map_err(|error| Refusal::error("PARSE", error))?;
        serde_jcs::to_vec(&value).map_err(|error| Refusal::error("CANONICALIZE", error))
    }
}

fn main() -> std::process::ExitCode {
    wirefault::Suite::jcs().adapter(Library).main()
}
