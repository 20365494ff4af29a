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

use crate::data::{Emit, Tape, Writer};
use crate::host::{Outcome, PolicySource};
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
    pub fn of(value: &Tape) -> Self {
        Self(RawValue::from_string(value.root().to_json()).expect("a tape prints as JSON"))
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

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Commander {
    pub id: String,
    pub identity: Identity,
    /// `{scopes, mandate, botLevel}`, which may have been saved under another manifest.
    pub settings: Json,
    /// Counts its tokens.
    #[serde(rename = "gen")]
    pub generation: u32,
    /// Oldest first.
    pub versions: Vec<Version>,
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
    pub fn version(&self, role: &str, version: u32) -> Option<&Version> {
        self.versions
            .iter()
            .find(|kept| kept.version == version && kept.role.as_deref() == Some(role))
    }

    pub fn active_version(&self, role: &str) -> Option<&Version> {
        self.version(role, *self.active_by_role.get(role)?)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Identity {
    pub name: String,
    pub kind: String,
    pub roles: Vec<String>,
    pub isolation: Isolation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<BTreeMap<String, String>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Isolation {
    pub independent_sessions: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Version {
    pub version: u32,
    /// A version without one is kept, and never run.
    pub role: Option<String>,
    pub runtime: Runtime,
    pub surface_hash: String,
    pub artifact_hash: String,
    pub bytes: usize,
    pub created_at: u64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Score {
    pub wins: u64,
    pub losses: u64,
    pub draws: u64,
}

impl Score {
    pub fn count(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Win => self.wins += 1,
            Outcome::Loss => self.losses += 1,
            Outcome::Draw => self.draws += 1,
            Outcome::Running => {}
        }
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
    pub entries: Vec<Entry>,
    /// The last counts that were added, so that one whose commit went unanswered is not added twice.
    pub counted: VecDeque<u64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Entry {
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
pub(super) struct PastMatch {
    pub format: Format,
    pub disposed_at: u64,
    pub sequence: u64,
    /// As stored; 0 if the replay was not kept.
    pub replay_bytes: u64,
    pub summary: Json,
}

/// Under a hash of the first kind, says which hash of today's kind the same manifest has.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SurfaceAlias {
    pub format: Format,
    pub surface_hash: String,
}

/// The Policy ABI fixes this form. It is only ever read or written whole, so other members may pass.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Artifact {
    pub runtime: Runtime,
    /// JS source, or a wasm module in base64.
    pub code: String,
    pub surface_hash: String,
    pub artifact_hash: String,
}

impl Artifact {
    pub fn of(source: &PolicySource, surface_hash: &str) -> Self {
        let code = match source.runtime() {
            Runtime::Js => String::from_utf8_lossy(source.bytes()).into(),
            Runtime::Wasm => BASE64_STANDARD.encode(source.bytes()),
        };
        Self {
            runtime: source.runtime(),
            code,
            surface_hash: surface_hash.into(),
            artifact_hash: source.artifact_hash(),
        }
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        match self.runtime {
            Runtime::Js => Some(self.code.clone().into()),
            Runtime::Wasm => BASE64_STANDARD.decode(&self.code).ok(),
        }
    }
}
