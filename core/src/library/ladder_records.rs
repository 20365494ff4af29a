//! The ladder's stored formats. As for all records, a change needs a new format number and a migration.

use serde::{Deserialize, Serialize};

use super::records::{Format, ListedRecord, is_plain};
use super::store::RecordKind;
use super::types::{LadderMatch, Score};

/// So many of each entry's latest matches are kept.
pub(super) const KEPT_MATCHES: u64 = 100;

/// It is stored under its entry's id. An entry has none before its first match.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct RatingRecord {
    pub format: Format,
    pub skill: f64,
    pub uncertainty: f64,
    pub record: Score,
    pub last_match: String,
}

impl RatingRecord {
    pub fn matches(&self) -> u64 {
        self.record.wins + self.record.losses + self.record.draws
    }
}

impl ListedRecord for RatingRecord {
    const KIND: RecordKind = RecordKind::Rating;

    fn is_sound(&self, key: &str) -> bool {
        is_plain(key) && self.uncertainty > 0.0 && self.matches() > 0
    }
}

/// A match that has been chosen, and not counted. The commit that counts it deletes this, so only one can.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pairing {
    pub format: Format,
    pub id: String,
    /// The host that is playing it. Once that has gone, another takes it over.
    pub host: String,
    pub seed: u64,
    pub entries: Vec<String>,
}

impl ListedRecord for Pairing {
    const KIND: RecordKind = RecordKind::Pairing;

    fn is_sound(&self, key: &str) -> bool {
        is_plain(key) && self.entries.len() > 1 && self.entries.iter().all(|id| is_plain(id))
    }
}

/// One entry's copy of a match.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KeptMatch {
    pub format: Format,
    /// How many matches the entry had played before.
    pub number: u64,
    pub played: LadderMatch,
}

/// A new match takes the key of the oldest one, so nothing has to be trimmed.
pub(super) fn match_key(entry: &str, number: u64) -> String {
    format!("{entry}/{}", number % KEPT_MATCHES)
}
