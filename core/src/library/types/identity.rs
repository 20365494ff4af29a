//! Who a commander is. It is stored in this form, so a change needs a migration.

use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::model::{Arg, ArgPath, Controller, Error, ErrorCode, words};
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

const MAX_LABEL_CHARS: usize = 80;

/// Text of 1 to 80 characters, with no space around it.
///
/// Deserialising takes any text, so that a stored record always opens. The library checks each label
/// again when a commander is created or renamed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label(String);

impl Label {
    /// Trims `text`. It is `invalid` if that is too long or blank.
    pub fn new(text: &str) -> Result<Self, Error> {
        Self::checked(text).map_err(|code| ArgPath::new("Label").fault(code, Self::wanted()))
    }

    /// As [`Self::new`], with a fault that names the place of `given`.
    pub(crate) fn read(given: &Arg<'_>) -> Result<Self, Error> {
        Self::checked(given.exact_str()?).map_err(|code| given.fault(code, Self::wanted()))
    }

    /// Applies the rules of [`Self::new`] to a label that may have been deserialised.
    fn check_again(&mut self, place: &'static str) -> Result<(), Error> {
        *self = Self::checked(&self.0)
            .map_err(|code| ArgPath::new(place).fault(code, Self::wanted()))?;
        Ok(())
    }

    fn checked(text: &str) -> Result<Self, SchemaCode> {
        if utf16_len(text) > MAX_LABEL_CHARS {
            return Err(SchemaCode::TooLong);
        }
        match text.trim_matches(|char: char| char.is_whitespace() || char == '\u{feff}') {
            "" => Err(SchemaCode::Pattern),
            trimmed => Ok(Self(trimmed.into())),
        }
    }

    fn wanted() -> String {
        format!("string (1 to {MAX_LABEL_CHARS} characters, not blank)")
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

words! {
    /// The kind of seat that a commander takes.
    pub enum CommanderKind {
        /// A live agent with its policy.
        Agent = "agent",
        /// A policy alone.
        Policy = "policy",
    }
}

impl From<CommanderKind> for Controller {
    fn from(kind: CommanderKind) -> Self {
        match kind {
            CommanderKind::Agent => Self::Agent,
            CommanderKind::Policy => Self::Policy,
        }
    }
}

/// Who a commander is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct CommanderIdentity {
    /// At most 80 characters. No agent ever sees it.
    pub name: Label,
    /// The kind of seat that it takes.
    pub kind: CommanderKind,
    /// The names of its roles: at least one, with no repeats.
    #[cfg_attr(test, ts(type = "readonly RoleOf<M>[]"))]
    pub roles: Vec<String>,
    /// What it shares with its owner's other agents.
    pub isolation: Isolation,
    /// What its owner says that it runs on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<CommanderMetadata>,
}

impl CommanderIdentity {
    /// Checks an identity that is about to be stored, and trims its labels.
    pub(in crate::library) fn checked(mut self, manifest: &Manifest) -> Result<Self, Error> {
        self.name.check_again("Name")?;
        if let Some(metadata) = &mut self.metadata {
            for (place, label) in [
                ("Model", &mut metadata.model),
                ("Provider", &mut metadata.provider),
                ("ScaffoldVersion", &mut metadata.scaffold_version),
            ] {
                if let Some(label) = label {
                    label.check_again(place)?;
                }
            }
        }
        self.check_roles(manifest)?;
        Ok(self)
    }

    fn check_roles(&self, manifest: &Manifest) -> Result<(), Error> {
        if self.roles.is_empty() {
            return Err(ErrorCode::Invalid.because("a commander needs at least one role"));
        }
        for (index, role) in self.roles.iter().enumerate() {
            if !manifest.roles.contains(role) {
                return Err(
                    ErrorCode::Invalid.because(format_args!("the manifest has no role {role}"))
                );
            }
            if self.roles[..index].contains(role) {
                return Err(
                    ErrorCode::Invalid.because(format_args!("the role {role} is given twice"))
                );
            }
        }
        Ok(())
    }
}

/// What a commander shares with its owner's other agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Isolation {
    /// Whether it shares no context with them, and so may play against them.
    pub independent_sessions: bool,
}

/// What an owner says that a commander runs on. Nothing checks it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct CommanderMetadata {
    /// The model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Label>,
    /// Who serves the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<Label>,
    /// The version of the program around the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scaffold_version: Option<Label>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_trimmed_and_neither_blank_nor_too_long() {
        assert_eq!(Label::new(" Ada\n").unwrap().as_str(), "Ada");
        assert!(Label::new(&"a".repeat(80)).is_ok());
        assert!(Label::new(&"a".repeat(81)).is_err());
        assert!(Label::new(" \u{feff}").is_err());
    }
}
