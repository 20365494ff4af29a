//! The stored formats. A change to any of them needs a new `FORMAT` and a migration.
//!
//! Unknown members are refused, because writing the record back would lose them.

use std::collections::{BTreeMap, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::store::RecordKind;
use super::types::{CommanderIdentity, PolicyVersion, Score};
use crate::control::policy::{Origin, code_as_text};
use crate::data::{Emit, Serde, Tape, Writer};
use crate::host::{BuiltPolicy, Outcome, PreviousMatch, Word, artifact_hash};
use crate::limits::Runtime;

const FORMAT: u32 = 1;
/// Far more than a schema allows, and it leaves room to nest the value in a result.
const MAX_JSON_DEPTH: usize = 100;

/// Reads and writes as the number of the one format that this library knows.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(super) struct Format;

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        FORMAT
    }
}

impl TryFrom<u32> for Format {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        if number == FORMAT {
            Ok(Self)
        } else {
            Err("unknown format")
        }
    }
}

/// A value of the game's, kept as its exact JSON text. A `serde_json::Value` cannot hold half a surrogate pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub(super) struct Json(Box<RawValue>);

impl Json {
    pub fn of(value: &impl Serialize) -> Self {
        Self(
            RawValue::from_string(Serde(value).to_tape().root().to_json())
                .expect("a tape prints as JSON"),
        )
    }
}

impl TryFrom<Box<RawValue>> for Json {
    type Error = crate::data::DataError;

    fn try_from(text: Box<RawValue>) -> Result<Self, Self::Error> {
        Tape::parse_to_depth(text.get().as_bytes(), MAX_JSON_DEPTH).map(|_| Self(text))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl Emit for Json {
    fn emit(&self, out: &mut Writer) {
        out.json(self.0.get());
    }
}

/// The one member that every format has.
#[derive(Deserialize)]
struct Versioned {
    format: Option<Value>,
}

/// On failure, what is wrong with the text. That never quotes it, since it may hold a secret.
pub(super) fn parse<R: DeserializeOwned>(text: &str) -> Result<R, String> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).map_err(|error| {
        let place = format!("at line {}, column {}", error.line(), error.column());
        let format = serde_json::from_str::<Versioned>(text)
            .map(|record| record.format.as_ref().and_then(Value::as_u64));
        match format {
            Ok(Some(format)) if format > FORMAT.into() => {
                format!("has format {format}, which is newer than this library's {FORMAT}")
            }
            Err(error) if !error.is_data() => format!("is damaged: it is not JSON {place}"),
            _ => format!("is damaged: a member is missing, unknown or of the wrong type {place}"),
        }
    })
}

pub(super) fn print(record: &impl Serialize) -> String {
    serde_json::to_string(record).expect("a record has only string keys")
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KeyRecord {
    pub format: Format,
    /// 32 bytes in base64url.
    pub key: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Owner {
    pub format: Format,
    pub owner: String,
    pub created_at: u64,
    pub commanders: Vec<Commander>,
}

impl Owner {
    pub fn commander(&self, id: &str) -> Option<&Commander> {
        self.commanders.iter().find(|commander| commander.id == id)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Commander {
    pub id: String,
    pub identity: CommanderIdentity,
    /// `{scopes, mandate, botLevel}`, which may have been saved under another manifest.
    pub settings: Json,
    /// Counts its tokens.
    #[serde(rename = "gen")]
    pub generation: u32,
    /// Oldest first.
    pub versions: Vec<PolicyVersion>,
    pub next_version: u32,
    pub active_by_role: BTreeMap<String, u32>,
    pub record: Score,
    /// By role.
    pub results: BTreeMap<String, Receipt>,
    /// By role.
    pub pending_matches: BTreeMap<String, Lease>,
    pub last_practice: Option<Json>,
    pub last_seen_at: Option<u64>,
}

impl Commander {
    pub fn new(id: String, identity: CommanderIdentity, settings: Json) -> Self {
        Self {
            id,
            identity,
            settings,
            generation: 1,
            versions: Vec::new(),
            next_version: 1,
            active_by_role: BTreeMap::new(),
            record: Score::default(),
            results: BTreeMap::new(),
            pending_matches: BTreeMap::new(),
            last_practice: None,
            last_seen_at: None,
        }
    }

    pub fn version(&self, role: &str, version: u32) -> Option<&PolicyVersion> {
        self.versions
            .iter()
            .find(|kept| kept.version == version && kept.role.as_deref() == Some(role))
    }

    pub fn active_version(&self, role: &str) -> Option<&PolicyVersion> {
        self.version(role, *self.active_by_role.get(role)?)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Receipt {
    #[serde(rename = "match")]
    pub match_id: String,
    pub team: String,
    pub role: String,
    pub tick: Option<u64>,
    /// `win`, `loss`, `draw` or `unknown`.
    pub outcome: String,
    pub disposition: Disposition,
    pub at: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Disposition {
    Final,
    Interrupted,
}

impl From<Receipt> for PreviousMatch {
    fn from(receipt: Receipt) -> Self {
        let disposition = match receipt.disposition {
            Disposition::Final => "final",
            Disposition::Interrupted => "interrupted",
        };
        Self {
            match_id: receipt.match_id,
            team: receipt.team,
            role: receipt.role,
            tick: receipt.tick,
            outcome: receipt.outcome,
            disposition: disposition.into(),
            at: receipt.at,
        }
    }
}

/// A seating. It stands for as long as its host has a [`Heartbeat`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lease {
    #[serde(rename = "match")]
    pub match_id: String,
    pub team: String,
    pub role: String,
    pub at: u64,
    pub host: String,
}

impl Lease {
    /// How the seating ended. Without an `outcome`, it was interrupted.
    pub fn receipt(&self, tick: Option<u64>, outcome: Option<Outcome>, at: u64) -> Receipt {
        let Self {
            match_id,
            team,
            role,
            ..
        } = self.clone();
        let disposition = if outcome.is_some() {
            Disposition::Final
        } else {
            Disposition::Interrupted
        };
        Receipt {
            match_id,
            team,
            role,
            tick,
            outcome: outcome.map_or("unknown", Word::as_str).into(),
            disposition,
            at,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Heartbeat {
    pub format: Format,
    pub beat: u64,
    pub lease_ms: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Publications {
    pub format: Format,
    /// `commander:<owner>` or `<match id>/<team>`.
    pub owner: String,
    pub entries: Vec<PoolRecord>,
    /// The last counts that were added, so that one whose commit went unanswered is not added twice.
    pub counted: VecDeque<u64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct PoolRecord {
    pub id: String,
    pub role: String,
    pub runtime: Runtime,
    pub surface_hash: String,
    pub artifact_hash: String,
    pub record: Score,
    pub created_at: u64,
    pub drafts: u64,
    pub disabled: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct MatchRecord {
    pub format: Format,
    pub disposed_at: u64,
    pub sequence: u64,
    /// As stored; 0 if the replay was not kept.
    pub replay_bytes: u64,
    pub summary: Json,
}

/// Where a match stands among the others: when it was disposed, its place among those of that moment, and its id.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Position(u64, u64, String);

impl Position {
    pub fn of(id: &str, past: &MatchRecord) -> Self {
        Self(past.disposed_at, past.sequence, id.into())
    }

    pub fn disposed_at(&self) -> u64 {
        self.0
    }

    pub fn id(&self) -> &str {
        &self.2
    }

    /// As a page gives it in `next`.
    pub fn to_cursor(&self) -> String {
        let Self(disposed_at, sequence, id) = self;
        format!("{disposed_at}-{sequence}-{id}")
    }

    pub fn from_cursor(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '-');
        Some(Self(
            parts.next()?.parse().ok()?,
            parts.next()?.parse().ok()?,
            parts.next()?.into(),
        ))
    }
}

/// Stored under a surface hash of the first release, it says which hash the same manifest has today.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SurfaceAlias {
    pub format: Format,
    pub surface_hash: String,
}

/// The Policy ABI fixes this form. It is only ever read or written whole, so other members may pass.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ArtifactRecord {
    pub runtime: Runtime,
    /// JS source, or a wasm module in base64.
    pub code: String,
    pub surface_hash: String,
    pub artifact_hash: String,
    #[serde(flatten)]
    pub origin: Origin,
}

impl ArtifactRecord {
    pub fn of(source: &BuiltPolicy, surface_hash: &str) -> Self {
        Self {
            runtime: source.runtime(),
            code: code_as_text(source.runtime(), source.bytes()),
            surface_hash: surface_hash.into(),
            artifact_hash: source.artifact_hash(),
            origin: source.origin().clone(),
        }
    }

    /// For the pool, where nothing of the author's files is needed.
    pub fn without_origin(self) -> Self {
        Self {
            origin: Origin::default(),
            ..self
        }
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self.runtime {
            Runtime::Js => Some(self.code.clone().into()),
            Runtime::Wasm => BASE64_STANDARD.decode(&self.code).ok(),
        }
    }
}

/// Whether a name is safe as part of a key, and so of a path.
pub(super) fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

pub(super) fn is_owner_id(text: &str) -> bool {
    (8..=64).contains(&text.len()) && is_plain(text)
}

pub(super) fn artifact_key(owner: &str, id: &str, version: u32) -> String {
    format!("{owner}/{id}/{version}")
}

/// An owner's name may be any text, so the record is named by a hash.
pub(super) fn publisher_key(quota: &str) -> String {
    artifact_hash(quota.as_bytes())[..32].into()
}

/// A record of a kind that hosts list and cache.
pub(super) trait ListedRecord: Clone + PartialEq + Serialize + DeserializeOwned {
    const KIND: RecordKind;

    /// Checks what parsing does not: that it fits its key, and that the names which become paths are safe.
    fn is_sound(&self, key: &str) -> bool {
        is_plain(key)
    }
}

impl ListedRecord for Owner {
    const KIND: RecordKind = RecordKind::Owner;

    fn is_sound(&self, key: &str) -> bool {
        let is_sound = |commander: &Commander| {
            is_plain(&commander.id)
                && commander
                    .versions
                    .iter()
                    .all(|kept| kept.version < commander.next_version)
        };
        self.owner == key && is_owner_id(key) && self.commanders.iter().all(is_sound)
    }
}

impl ListedRecord for Heartbeat {
    const KIND: RecordKind = RecordKind::Host;
}

impl ListedRecord for Publications {
    const KIND: RecordKind = RecordKind::Publisher;

    fn is_sound(&self, key: &str) -> bool {
        key == publisher_key(&self.owner) && self.entries.iter().all(|entry| is_plain(&entry.id))
    }
}

impl ListedRecord for MatchRecord {
    const KIND: RecordKind = RecordKind::Match;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::{OWNER, commander, owner};

    #[test]
    fn an_owner_is_sound_only_under_its_own_key_and_with_safe_ids() {
        assert!(owner(&[commander("ada")]).is_sound(OWNER));
        assert!(!owner(&[commander("ada")]).is_sound("owner-two"));
        assert!(!owner(&[commander("../ada")]).is_sound(OWNER));
    }

    #[test]
    fn a_newer_format_is_told_from_damage() {
        let problem = |text| parse::<Heartbeat>(text).err().unwrap();
        assert!(problem(r#"{"format":2}"#).contains("newer"));
        assert!(problem(r#"{"format":1}"#).contains("damaged"));
    }
}
