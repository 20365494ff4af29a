//! What a replay records beside its entries, so that playback can tell where it departs: the member `checks`.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;

use super::digest_list::DigestList;
use super::position::Position;
use super::refusals::Refusals;
use crate::host::setup::Sides;
use crate::manifest::Manifest;
use crate::model::{Arg, ByTeam, Error, Seat};
use crate::schema::SchemaCode;

/// A change to the hash, or to what is hashed, needs a new one.
const VERSION: u64 = 1;

#[derive(Default)]
pub(super) struct Checks {
    /// Counted from the first entry that the replay holds.
    pub refusals: Refusals,
    pub digests: DigestList,
    /// Where the game gave each team its final outcome. It is `None` once a restore has gone back
    /// before that, since the match keeps the outcome and the game does not.
    pub finals: BTreeMap<usize, Option<Position>>,
    /// The host ended the match.
    pub is_ended: bool,
}

/// [`Checks`] as a replay has them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChecksJson {
    version: u64,
    refused: String,
    digests: String,
    outcome_ticks: ByTeam<Option<u64>>,
    ended: bool,
}

pub(super) fn is_seat_of(seat: Seat, manifest: &Manifest, sides: &Sides) -> bool {
    sides.teams().contains(&seat.team) && seat.role < manifest.roles.len()
}

fn read_bytes<T>(
    given: &Arg<'_>,
    wanted: &str,
    read: impl FnOnce(Vec<u8>) -> Option<T>,
) -> Result<T, Error> {
    let bytes = BASE64_STANDARD.decode(given.str()?).ok();
    bytes
        .and_then(read)
        .ok_or_else(|| given.fault(SchemaCode::Pattern, wanted))
}

impl Checks {
    pub fn to_json(&self, manifest: &Manifest) -> ChecksJson {
        let finals = self.finals.iter();
        ChecksJson {
            version: VERSION,
            refused: BASE64_STANDARD.encode(self.refusals.as_bytes()),
            digests: BASE64_STANDARD.encode(self.digests.as_bytes()),
            outcome_ticks: ByTeam::new(
                manifest,
                finals.map(|(team, at)| (*team, at.map(|at| at.tick))),
            ),
            ended: self.is_ended,
        }
    }

    /// The replay holds `held` entries, and stops at `end`. Checks of a later version are `None`, so
    /// that the replay still plays.
    pub fn read(
        given: &Arg<'_>,
        manifest: &Manifest,
        sides: &Sides,
        held: usize,
        end: Position,
    ) -> Result<Option<Self>, Error> {
        if given.get("version").int(VERSION..=u32::MAX.into())? > VERSION {
            return Ok(None);
        }
        let refusals = read_bytes(
            &given.get("refused"),
            "the refusals among these entries",
            |bytes| Refusals::from_bytes(bytes, held),
        )?;
        let digests = read_bytes(
            &given.get("digests"),
            "the digests of these ticks and entries",
            |bytes| DigestList::from_bytes(bytes).filter(|list| fit(list, manifest, sides, end)),
        )?;
        let mut finals = BTreeMap::new();
        for (team, tick) in given.get("outcomeTicks").by_name(&manifest.teams)? {
            let tick = (!tick.is_null()).then(|| tick.int(0..=end.tick));
            // Only a running match needs the entries, to follow a restore.
            let at = tick.transpose()?.map(|tick| Position { tick, entries: 0 });
            finals.insert(team, at);
        }
        Ok(Some(Self {
            refusals,
            digests,
            finals,
            is_ended: given.get("ended").bool()?,
        }))
    }

    /// Whether they can be those of a match with these sides that has come to `end`.
    pub fn fit(&self, manifest: &Manifest, sides: &Sides, end: Position) -> bool {
        let final_fits = |(team, at): (&usize, &Option<Position>)| {
            sides.teams().contains(team) && at.is_none_or(|at| at <= end)
        };
        fit(&self.digests, manifest, sides, end) && self.finals.iter().all(final_fits)
    }

    /// Follows a restore to `end`, which leaves `held` entries in the replay.
    pub fn rewind(&mut self, end: Position, held: usize) {
        self.refusals.truncate(held);
        self.digests.truncate(end);
        for at in self.finals.values_mut() {
            at.take_if(|at| *at > end);
        }
    }

    /// Follows a window that has lost `removed` entries, and now begins at `start`.
    pub fn start_window_at(&mut self, start: Position, removed: usize) {
        self.refusals.remove_first(removed);
        self.digests.start_window_at(start);
    }
}

fn fit(digests: &DigestList, manifest: &Manifest, sides: &Sides, end: Position) -> bool {
    digests.iter().all(|digest| {
        let is_known = |seat| is_seat_of(seat, manifest, sides);
        digest.at.tick <= end.tick
            && digest.at.entries <= end.entries
            && digest.seat.is_none_or(is_known)
    })
}
