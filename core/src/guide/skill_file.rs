//! A file of a skill, as agents get it.

/// One file of a skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SkillFile {
    /// The path within the skill.
    pub path: String,
    /// `skill://<game id>/<skill>/<path>`.
    pub uri: String,
    /// The content.
    pub text: String,
    /// `sha256:<hex>` of the text in UTF-8.
    pub digest: String,
}
