//! The boards on which the seats of a team make typed requests of each other.
//!
//! All timing is in ticks, so a board replays exactly.

mod saved;

use std::sync::Arc;

pub(super) use saved::SavedBoards;

use super::args::{Arg, words};
use super::bucket::Bucket;
use super::pipeline::check_intent;
use super::{Error, ErrorCode, Refusal, Seat, Word};
use crate::data::{Emit, Members, Tape, Unpacked, Value, Writer};
use crate::manifest::{
    Manifest, SIGNAL_ID_PREFIX, SIGNAL_INTENT, SIGNAL_LIMIT_BOUNDS, SIGNAL_UPDATE_INTENT,
    SignalLimits, Signals, TICK_MAX,
};
use crate::object;

const LAST_ID: u32 = 999_999_999;

words! {
    enum State {
        Submitted = "submitted",
        Working = "working",
        Completed = "completed",
        Rejected = "rejected",
        Failed = "failed",
        Canceled = "canceled",
        Expired = "expired",
    }
}

#[derive(Clone)]
struct Entry {
    id: String,
    /// The kind, its params and `to`.
    request: Tape,
    from: usize,
    /// Without those that declined a broadcast.
    recipients: Vec<usize>,
    is_broadcast: bool,
    tick: u64,
    expires: u64,
    state: State,
    by: Option<usize>,
    closed_at: Option<u64>,
}

#[derive(Clone)]
struct Board {
    /// In sending order.
    entries: Vec<Entry>,
    last_id: u32,
    /// By role.
    buckets: Vec<Bucket>,
    versions: Vec<u64>,
}

/// The signals of one match: a board for each team.
#[derive(Clone)]
pub struct SignalBoard {
    manifest: Arc<Manifest>,
    /// `None` when signals are off.
    limits: Option<SignalLimits>,
    /// By manifest team; `None` for those that do not take part.
    boards: Vec<Option<Board>>,
}

fn refused(signal_code: &'static str) -> Refusal {
    Refusal::Signal { signal_code }
}

/// Whether `intent` is for the board rather than the game.
pub fn is_signal_intent(manifest: &Manifest, intent: Value<'_>) -> bool {
    manifest.signals.is_some()
        && matches!(
            intent.get("kind").and_then(Value::as_str),
            Some(SIGNAL_INTENT | SIGNAL_UPDATE_INTENT)
        )
}

impl Emit for SignalLimits {
    fn emit(&self, out: &mut Writer) {
        let Self {
            per_second,
            burst,
            max_open,
            ttl_ticks,
            keep_ticks,
        } = self;
        object! { "perSecond" => per_second, "burst" => burst, "maxOpen" => max_open, "ttlTicks" => ttl_ticks, "keepTicks" => keep_ticks }
            .emit(out);
    }
}

/// A match may narrow the manifest's limits, and never widen them.
fn narrowed(declared: SignalLimits, given: &Arg<'_>) -> Result<SignalLimits, Error> {
    let least = SIGNAL_LIMIT_BOUNDS;
    let int = |key, least: &u32, most: u32| {
        given
            .get(key)
            .int((*least).into()..=most.into())
            .map(|value| value as u32)
    };
    Ok(SignalLimits {
        per_second: given
            .get("perSecond")
            .number(*least.per_second.start()..=declared.per_second)?,
        burst: int("burst", least.burst.start(), declared.burst)?,
        max_open: int("maxOpen", least.max_open.start(), declared.max_open)?,
        ttl_ticks: int("ttlTicks", least.ttl_ticks.start(), declared.ttl_ticks)?,
        keep_ticks: int("keepTicks", least.keep_ticks.start(), declared.keep_ticks)?,
    })
}

impl SignalBoard {
    /// Empty boards for `teams`. `limits` are the manifest's or narrower, or `null` for off.
    pub fn new(
        manifest: &Arc<Manifest>,
        teams: &[usize],
        limits: Value<'_>,
    ) -> Result<Self, Error> {
        let declared = manifest
            .control
            .signals
            .ok_or_else(|| ErrorCode::ModeUnavailable.because("the manifest has no signals"))?;
        let is_on = !matches!(limits.unpack(), Unpacked::Null);
        let limits = is_on
            .then(|| narrowed(declared, &Arg::from_game("SignalLimits", Some(limits))))
            .transpose()?;
        let (
            roles,
            SignalLimits {
                per_second, burst, ..
            },
        ) = (manifest.roles.len(), limits.unwrap_or(declared));
        let board = Board {
            entries: Vec::new(),
            last_id: 0,
            buckets: vec![Bucket::full(per_second, burst); roles],
            versions: vec![0; roles],
        };
        let boards = (0..manifest.teams.len())
            .map(|team| teams.contains(&team).then(|| board.clone()))
            .collect();
        Ok(Self {
            manifest: Arc::clone(manifest),
            limits,
            boards,
        })
    }

    /// The manifest that the board serves.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// The limits in force; `None` when signals are off.
    pub fn limits(&self) -> Option<SignalLimits> {
        self.limits
    }

    /// Checks a `signal` or `signal_update` intent of `seat`, and carries it out.
    pub fn apply(&mut self, seat: Seat, intent: Value<'_>, tick: u64) -> Result<(), Refusal> {
        check_intent(&self.manifest, seat.role, intent)?;
        self.carry_out(seat, intent, tick)
    }

    /// For an intent that has passed `check_intent`.
    pub(super) fn carry_out(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        tick: u64,
    ) -> Result<(), Refusal> {
        let (Some(limits), Some(signals), Some(Some(board))) = (
            self.limits,
            &self.manifest.signals,
            self.boards.get_mut(seat.team),
        ) else {
            return Err(refused("disabled"));
        };
        let text = |key| intent.get(key).and_then(Value::as_str).unwrap_or_default();
        match (text("kind"), intent.get("signal")) {
            (SIGNAL_INTENT, Some(request)) => {
                let recipients = recipients(&self.manifest, signals, seat.role, request)?;
                board.send(
                    seat.role,
                    request,
                    recipients,
                    tick,
                    limits,
                    self.manifest.tick_rate,
                )
            }
            (SIGNAL_UPDATE_INTENT, _) => board.update(seat.role, text("id"), text("update"), tick),
            _ => Err(refused("unsupported")),
        }
    }

    /// Expires and removes entries. It runs right after each step of the game.
    pub fn advance(&mut self, tick: u64) {
        let keep_ticks = self.limits.map_or(0, |limits| limits.keep_ticks.into());
        for Board {
            entries, versions, ..
        } in self.boards.iter_mut().flatten()
        {
            for entry in entries
                .iter_mut()
                .filter(|entry| entry.closed_at.is_none() && tick >= entry.expires)
            {
                entry.change(State::Expired, None, tick, versions);
            }
            entries.retain(|entry| {
                entry
                    .closed_at
                    .is_none_or(|closed| tick < closed + keep_ticks)
            });
        }
    }

    fn board(&self, team: usize) -> Option<&Board> {
        self.boards.get(team)?.as_ref()
    }

    fn listed(&self, team: usize, keep: impl Fn(&Entry) -> bool) -> Vec<Listed<'_>> {
        let entries = self
            .board(team)
            .into_iter()
            .flat_map(|board| &board.entries);
        entries
            .filter(|entry| keep(entry))
            .map(|entry| Listed(entry, &self.manifest))
            .collect()
    }

    /// `{inbox, sent}` of `seat`.
    pub fn seat(&self, Seat { team, role }: Seat) -> impl Emit {
        let (inbox, sent) = (
            self.listed(team, |entry| entry.recipients.contains(&role)),
            self.listed(team, |entry| entry.from == role),
        );
        SeatSignals { inbox, sent }
    }

    /// The whole board of `team`.
    pub fn team(&self, team: usize) -> impl Emit {
        self.listed(team, |_| true)
    }

    /// Counts the changes that concern `seat`.
    pub fn version(&self, seat: Seat) -> u64 {
        self.board(seat.team)
            .and_then(|board| board.versions.get(seat.role).copied())
            .unwrap_or(0)
    }
}

fn recipients(
    manifest: &Manifest,
    signals: &Signals,
    from: usize,
    request: Value<'_>,
) -> Result<Vec<usize>, Refusal> {
    let text = |key: &str| request.get(key).and_then(Value::as_str);
    let kind = text("kind").unwrap_or_default();
    if !signals
        .kinds
        .get(kind)
        .is_some_and(|sendable| sendable.roles.contains(&from))
    {
        return Err(Refusal::ForbiddenRole);
    }
    // No role is named "team", so that address finds none.
    let addressed = text("to").and_then(|to| manifest.roles.get_index_of(to));
    let answers = |role: &usize| {
        let filter = signals.cards[*role].get(kind);
        filter.is_some_and(|filter| {
            filter
                .iter()
                .all(|(param, values)| text(param).is_none_or(|value| values.contains(value)))
        })
    };
    let roles = (0..manifest.roles.len())
        .filter(|role| *role != from && addressed.is_none_or(|addressed| addressed == *role));
    Some(roles.filter(answers).collect::<Vec<_>>())
        .filter(|roles| !roles.is_empty())
        .ok_or(refused("unsupported"))
}

impl Board {
    fn send(
        &mut self,
        from: usize,
        request: Value<'_>,
        recipients: Vec<usize>,
        tick: u64,
        limits: SignalLimits,
        tick_rate: f64,
    ) -> Result<(), Refusal> {
        let own = || {
            self.entries
                .iter()
                .enumerate()
                .filter(|(_, entry)| entry.from == from)
        };
        if own().filter(|(_, entry)| entry.closed_at.is_none()).count() >= limits.max_open as usize
        {
            return Err(refused("too_many_open"));
        }
        let is_full = own().count() >= limits.max_open as usize;
        let evicted = own()
            .find(|(_, entry)| is_full && entry.closed_at.is_some())
            .map(|(index, _)| index);
        if !self.buckets[from].take_at(tick as f64, tick_rate) {
            return Err(Refusal::RateLimited);
        }
        evicted.map(|index| self.entries.remove(index));
        self.last_id = self.last_id % LAST_ID + 1;
        recipients.iter().for_each(|role| self.versions[*role] += 1);
        self.entries.push(Entry {
            id: format!("{SIGNAL_ID_PREFIX}_{}", self.last_id),
            request: request.to_tape(),
            from,
            is_broadcast: recipients.len() > 1,
            recipients,
            tick,
            expires: (tick + u64::from(limits.ttl_ticks)).min(TICK_MAX.into()),
            state: State::Submitted,
            by: None,
            closed_at: None,
        });
        Ok(())
    }

    fn update(&mut self, role: usize, id: &str, update: &str, tick: u64) -> Result<(), Refusal> {
        let entry = self
            .entries
            .iter_mut()
            .find(|entry| entry.id == id)
            .ok_or(refused("unknown_signal"))?;
        let is_sender = entry.from == role;
        if !is_sender && !entry.recipients.contains(&role) {
            return Err(refused("not_recipient"));
        } else if entry.closed_at.is_some() {
            return Err(refused("closed"));
        } else if is_sender != (update == "cancel")
            || (!is_sender && entry.by.is_some_and(|by| by != role))
        {
            return Err(refused("not_recipient"));
        }
        if update == "decline" && entry.state == State::Submitted && entry.is_broadcast {
            entry.recipients.retain(|recipient| *recipient != role);
            if !entry.recipients.is_empty() {
                return Ok(());
            }
        }
        let state = match update {
            "ack" => State::Working,
            "decline" => State::Rejected,
            "done" => State::Completed,
            "fail" => State::Failed,
            _ => State::Canceled,
        };
        if state != entry.state {
            entry.change(state, Some(role), tick, &mut self.versions);
        }
        Ok(())
    }
}

impl Entry {
    fn change(&mut self, state: State, caller: Option<usize>, tick: u64, versions: &mut [u64]) {
        self.state = state;
        self.by = caller.filter(|_| state != State::Canceled).or(self.by);
        self.closed_at = (state != State::Working).then_some(tick);
        for role in self
            .recipients
            .iter()
            .chain([&self.from])
            .filter(|role| Some(**role) != caller)
        {
            versions[*role] += 1;
        }
    }
}

struct SeatSignals<'a> {
    inbox: Vec<Listed<'a>>,
    sent: Vec<Listed<'a>>,
}

impl Emit for SeatSignals<'_> {
    fn emit(&self, out: &mut Writer) {
        Members(&[("inbox", &self.inbox), ("sent", &self.sent)]).emit(out);
    }
}

struct Listed<'a>(&'a Entry, &'a Manifest);

impl Emit for Listed<'_> {
    fn emit(&self, out: &mut Writer) {
        let Self(entry, Manifest { roles, .. }) = self;
        let added = object! {
            "id" => entry.id,
            "from" => roles[entry.from],
            "to" => entry.request.root().get("to"),
            "tick" => entry.tick,
            "expires" => entry.expires,
            "state" => entry.state.as_str(),
            "by" => entry.by.map(|by| &roles[by]),
        };
        Tape::overlay(entry.request.root(), added.root()).emit(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_to_one() {
        let manifest =
            Manifest::parse_adding_signals(include_str!("../../../../tests/cases/arena.json"))
                .unwrap();
        let limits = manifest.control.signals.to_tape();
        let mut signals = SignalBoard::new(&Arc::new(manifest), &[0], limits.root()).unwrap();
        signals.boards[0].as_mut().unwrap().last_id = 999_999_998;
        let heal =
            Tape::parse(r#"{"kind":"signal","signal":{"kind":"heal","to":"medic"}}"#).unwrap();
        (0..2).for_each(|_| {
            signals
                .apply(Seat { team: 0, role: 0 }, heal.root(), 0)
                .unwrap()
        });
        let ids: Vec<_> = signals
            .board(0)
            .unwrap()
            .entries
            .iter()
            .map(|entry| &entry.id)
            .collect();
        assert_eq!(ids, ["sg_999999999", "sg_1"]);
    }
}
