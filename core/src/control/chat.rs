//! Text between an owner and their own agents. It is never stored, replayed or shown to a policy.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::data::{Tape, Value};
use crate::manifest::{ChatMode, Manifest};
use crate::model::{ArgPath, Error, ErrorCode, Millis, RateLimit, RoleName};
use crate::schema::SchemaCode;
use crate::schema::cursor::utf16_len;

/// Normalising never shrinks text to less than this share of its bytes, so longer text is refused unread.
const MAX_BYTES_PER_CHAR: usize = 16;

/// Control characters and the marks that reorder text could disguise what a message says.
fn is_hidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn normalised(raw: &str, max_chars: usize) -> Result<String, Error> {
    let fault = |code| {
        let wanted =
            format!("string (1 to {max_chars} characters, not blank, no control characters)");
        ArgPath::argument("text").fault(code, wanted)
    };
    if raw.len() > MAX_BYTES_PER_CHAR * max_chars {
        return Err(fault(SchemaCode::TooLong));
    }
    let text: String = raw.nfc().collect();
    if utf16_len(&text) > max_chars {
        return Err(fault(SchemaCode::TooLong));
    }
    let is_blank = text
        .chars()
        .all(|character| character.is_whitespace() || character == '\u{feff}');
    if is_blank || text.chars().any(is_hidden) {
        return Err(fault(SchemaCode::Pattern));
    }
    Ok(text)
}

pub(crate) fn chat_mode(manifest: &Manifest) -> Result<&ChatMode, Error> {
    manifest
        .control
        .chat
        .as_ref()
        .ok_or_else(|| ErrorCode::ModeUnavailable.because("this game has no chat"))
}

pub(crate) fn muted() -> Error {
    ErrorCode::Forbidden.because("this owner can see another team, and could pass that on")
}

/// How often one sender may write.
pub(crate) struct ChatLimit(RateLimit);

impl ChatLimit {
    pub fn for_owner() -> Self {
        Self(RateLimit::new(1.0, 5))
    }

    pub fn for_agent() -> Self {
        Self(RateLimit::new(0.5, 3))
    }

    pub fn spend(&mut self, now: Millis) -> Result<(), Error> {
        if self.0.take(now) {
            Ok(())
        } else {
            Err(ErrorCode::RateLimited.because("too many messages"))
        }
    }
}

/// What an owner has to tell their agents.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct OwnerText {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ping: Option<Tape>,
}

impl OwnerText {
    /// `text` has at most `control.chat.maxTellChars`, and `ping` fits `control.chat.ping`.
    pub fn new(manifest: &Manifest, text: &str, ping: Option<Value<'_>>) -> Result<Self, Error> {
        let mode = chat_mode(manifest)?;
        let text = normalised(text, mode.max_tell_chars)?;
        let ping = ArgPath::argument("ping")
            .with_game_value(ping)
            .fitting_declared(mode.ping.as_ref())?;
        Ok(Self { text, ping })
    }

    /// In Unicode's composed form.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the owner points at.
    pub fn ping(&self) -> Option<Value<'_>> {
        self.ping.as_ref().map(Tape::root)
    }
}

/// An owner's text, as the agent gets it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "from", rename = "owner")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OwnerMessage {
    /// When it was sent; 0 in the lobby.
    pub tick: u64,
    /// What it says.
    #[serde(flatten)]
    pub content: OwnerText,
}

/// What an agent has to tell its owner.
#[derive(Clone, Debug, Serialize)]
pub struct AgentText(String);

impl AgentText {
    /// `text` has at most `control.chat.maxSayChars`.
    pub fn new(manifest: &Manifest, text: &str) -> Result<Self, Error> {
        normalised(text, chat_mode(manifest)?.max_say_chars).map(Self)
    }

    /// In Unicode's composed form.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// An agent's text, as the owner gets it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Said {
    /// The role that the agent spoke as.
    pub role: RoleName,
    /// When it spoke; 0 in the lobby.
    pub tick: u64,
    /// What it said.
    pub text: AgentText,
}

/// What a commander's agent has said.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "from", rename = "agent")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CommanderSaid {
    /// The commander's id.
    pub commander: String,
    /// In milliseconds since the Unix epoch.
    pub at: u64,
    /// What it said.
    #[serde(flatten)]
    pub said: Said,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_composed_before_it_is_counted() {
        assert_eq!(normalised("e\u{301}", 1).unwrap(), "\u{e9}");
        let code = |text| {
            normalised(text, 2)
                .unwrap_err()
                .invalid
                .unwrap()
                .schema_code
        };
        assert_eq!(
            ["abc", " \n", "a\u{202e}"].map(code),
            [
                SchemaCode::TooLong,
                SchemaCode::Pattern,
                SchemaCode::Pattern
            ]
        );
    }
}
