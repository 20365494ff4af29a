//! A replay's share of a save game.
//!
//! The bytes are a mark, a version, that version's body and a checksum. Players keep saves, so every
//! later release must read every version.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::checks::{Checks, is_seat_of};
use super::digest_list::DigestList;
use super::entries::{Entries, SavedRun};
use super::format::EntryKind;
use super::log::{Log, SavedLog};
use super::position::Position;
use super::refusals::Refusals;
use super::schedule::Schedule;
use crate::data::{Tape, Value};
use crate::host::setup::{ManifestPatch, Sides};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, Seat, Word};

const MARK: &[u8; 8] = b"P3REPLAY";
const VERSION: u32 = 1;
// Both are far above what a match has.
const MAX_NAMES: usize = 1 << 16;
const MAX_NAME_BYTES: usize = 256;

/// Version 1, in postcard. A change to it, or to a type in it, needs a new version.
#[derive(Serialize, Deserialize)]
struct Body<'a> {
    is_broken: bool,
    is_persistent: bool,
    log: SavedLog,
    #[serde(borrow)]
    entries: Vec<SavedRun<'a>>,
    refusals: Cow<'a, [u8]>,
    digests: Cow<'a, [u8]>,
    finals: Vec<(usize, Option<Position>)>,
    is_ended: bool,
    /// The team and role of each seat that rounds observe.
    played: Vec<(usize, usize)>,
}

/// What a save takes from a recorder.
pub(super) struct ToSave<'a> {
    pub is_broken: bool,
    pub is_persistent: bool,
    pub log: &'a Log,
    pub checks: &'a Checks,
    pub schedule: &'a Schedule,
}

impl ToSave<'_> {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Self { log, checks, .. } = self;
        // A persistent match resumes with a new window, and a broken replay is never read.
        let keeps_entries = !self.is_persistent && !self.is_broken;
        let (entries, refusals) = if keeps_entries {
            (log.entries().save(), checks.refusals.as_bytes())
        } else {
            Default::default()
        };
        let played = self.schedule.played().iter();
        let body = Body {
            is_broken: self.is_broken,
            is_persistent: self.is_persistent,
            log: log.save(keeps_entries),
            entries,
            refusals: refusals.into(),
            digests: checks.digests.as_bytes().into(),
            finals: checks.finals.clone().into_iter().collect(),
            is_ended: checks.is_ended,
            played: played.map(|seat| (seat.team, seat.role)).collect(),
        };
        let mut bytes = postcard::to_extend(&(VERSION, body), MARK.to_vec())
            .expect("writing to memory does not fail");
        bytes.extend(XxHash3_64::oneshot(&bytes).to_le_bytes());
        bytes
    }
}

/// A saved replay that has been checked as far as that can be done without its game.
pub(crate) struct SavedReplay {
    pub(super) is_broken: bool,
    pub(super) log: Log,
    pub(super) checks: Checks,
    pub(super) schedule: Schedule,
    is_persistent: bool,
    mentioned: Mentioned,
}

/// What the entries say of their match.
#[derive(Default)]
struct Mentioned {
    last_tick: u64,
    teams: BTreeSet<String>,
    roles: BTreeSet<String>,
}

impl Mentioned {
    /// `None` unless `line` is one entry and nothing else, since it goes into the replay's text as it is.
    /// Playback checks the rest of the entry against the manifest.
    fn add(&mut self, line: &str) -> Option<()> {
        let entry = Tape::parse(line).ok().filter(|_| line.starts_with('['))?;
        let entry = entry.root().as_array()?;
        let word = |index| entry.get(index).and_then(Value::as_str);
        EntryKind::named(word(3)?)?;
        let tick = entry.get(0)?.as_f64()?;
        self.last_tick = (tick >= 0.0 && tick.fract() == 0.0).then_some(tick as u64)?;
        for (names, name) in [(&mut self.teams, word(1)?), (&mut self.roles, word(2)?)] {
            if !names.contains(name) {
                names.insert(name.into());
            }
            // The names would otherwise take as much memory as all the text of a forged save.
            if names.len() > MAX_NAMES || name.len() > MAX_NAME_BYTES {
                return None;
            }
        }
        Some(())
    }
}

fn refused(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(format_args!("the saved replay {reason}"))
}

impl SavedReplay {
    /// Reads every entry, which takes long for a long match. The checksum finds accidents. Anyone can
    /// forge one, so the body is still untrusted.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = || refused("is damaged");
        let (version, body): (u32, _) = bytes
            .split_last_chunk()
            .filter(|(sealed, sum)| XxHash3_64::oneshot(sealed).to_le_bytes() == **sum)
            .and_then(|(sealed, _)| postcard::take_from_bytes(sealed.strip_prefix(MARK)?).ok())
            .ok_or_else(damaged)?;
        if version != VERSION {
            return Err(refused(format_args!(
                "has version {version}, and this release reads {VERSION}"
            )));
        }
        match postcard::take_from_bytes(body) {
            Ok((body, [])) => Self::from_body(body).ok_or_else(damaged),
            _ => Err(damaged()),
        }
    }

    fn from_body(body: Body<'_>) -> Option<Self> {
        let mut mentioned = Mentioned::default();
        let entries = Entries::from_saved(body.entries, |line| mentioned.add(line).is_some())?;
        let checks = Checks {
            refusals: Refusals::from_bytes(body.refusals.into(), entries.len())?,
            digests: DigestList::from_bytes(body.digests.into())?,
            finals: body.finals.into_iter().collect(),
            is_ended: body.is_ended,
        };
        let log = Log::from_saved(body.log, entries)?;
        if log.dropped() > 0 && !body.is_persistent && !body.is_broken {
            return None;
        }
        let played = body.played.into_iter();
        Some(Self {
            is_broken: body.is_broken,
            log,
            checks,
            schedule: Schedule::new(played.map(|(team, role)| Seat { team, role }).collect()),
            is_persistent: body.is_persistent,
            mentioned,
        })
    }

    /// Keeps the checks true of a game that has been patched since the save.
    pub fn follow_patch(&mut self, patch: &ManifestPatch) {
        let moved = |seat: Seat| Seat {
            team: patch.position_of(seat.team),
            ..seat
        };
        let mut digests = DigestList::default();
        for mut digest in self.checks.digests.iter() {
            digest.seat = digest.seat.map(moved);
            digest.hash = digest.hash.filter(|_| !patch.has_other_observations());
            digests.push(digest);
        }
        self.checks.digests = digests;
        let finals = self.checks.finals.iter();
        self.checks.finals = finals
            .map(|(team, at)| (patch.position_of(*team), *at))
            .collect();
        self.schedule = Schedule::new(self.schedule.played().iter().copied().map(moved).collect());
    }

    /// Fails unless it can be the replay of this match, whose game stands at `tick`.
    pub(super) fn require_fit(
        &self,
        manifest: &Manifest,
        sides: &Sides,
        is_persistent: bool,
        tick: u64,
    ) -> Result<(), Error> {
        if self.is_persistent != is_persistent {
            return Err(refused("and the match differ in being persistent"));
        }
        let Mentioned {
            last_tick,
            teams,
            roles,
        } = &self.mentioned;
        if *last_tick > tick {
            return Err(refused(format_args!(
                "has come to tick {last_tick}, and the game is at {tick}"
            )));
        }
        let plays = |name: &String| sides.teams().iter().any(|at| manifest.teams[*at] == *name);
        let end = Position {
            tick,
            entries: self.log.recorded(),
        };
        let mut played = self.schedule.played().iter();
        let fits = teams.iter().all(plays)
            && roles.iter().all(|name| manifest.roles.contains(name))
            && played.all(|seat| is_seat_of(*seat, manifest, sides))
            && self.checks.fit(manifest, sides, end);
        if fits {
            Ok(())
        } else {
            Err(refused("is of another match, or of a later tick"))
        }
    }
}
