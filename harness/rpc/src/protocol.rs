//! The two protocols, and the revisions of MCP.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    JsonRpc,
    Mcp,
}

impl Protocol {
    /// That of its suite.
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonRpc => "jsonrpc",
            Self::Mcp => "mcp",
        }
    }
}

/// A revision of MCP. Their names are dates, and so sort by age.
pub type Revision = &'static str;

/// The only one with batches.
pub const MARCH_2025: Revision = "2025-03-26";
pub const JUNE_2025: Revision = "2025-06-18";
pub const NOVEMBER_2025: Revision = "2025-11-25";
/// It has no `initialize`: each request names its revision. MCP calls it modern, and the others legacy.
pub const JULY_2026: Revision = "2026-07-28";
pub const REVISIONS: [Revision; 4] = [MARCH_2025, JUNE_2025, NOVEMBER_2025, JULY_2026];
pub const NO_SUCH_REVISION: &str = "2099-12-31";

pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
pub const RESOURCE_NOT_FOUND: i64 = -32002;
pub const HEADER_MISMATCH: i64 = -32020;
pub const UNSUPPORTED_VERSION: i64 = -32022;

/// No server has a method, tool or prompt of this name, so it is safe to call on any.
pub const NO_SUCH_NAME: &str = "wirefault_no_such_name";
pub const NO_SUCH_URI: &str = "wirefault://none/wirefault_no_such_name";
