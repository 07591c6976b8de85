//! The kinds of document that `verify` and `admit` take.

use serde::{Deserialize, Serialize};

/// A kind of Signed Document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    AgentCard,
    Approval,
    Artifact,
    #[default]
    Command,
    ContextPackage,
    Event,
    Evidence,
    ExtensionProfile,
    GroupSnapshot,
}

impl Kind {
    /// Also the name of its schema.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::AgentCard => "agent-card",
            Kind::Approval => "approval",
            Kind::Artifact => "artifact",
            Kind::Command => "command",
            Kind::ContextPackage => "context-package",
            Kind::Event => "event",
            Kind::Evidence => "evidence",
            Kind::ExtensionProfile => "extension-profile",
            Kind::GroupSnapshot => "group-snapshot",
        }
    }
}
