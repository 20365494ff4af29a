//! Each role of a commander is a lane, which leads to its seat or else to the lobby.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;

use super::cache::State;
use super::handle::{Core, closed};
use super::records::{Commander, Receipt};
use super::seating::Seating;
use crate::data::{Emit, Tape};
use crate::host::args::Arg;
use crate::host::bucket::Bucket;
use crate::host::chat::say_bucket;
use crate::host::desk::Desk;
use crate::host::holds::{LobbyState, StartsWhen};
use crate::host::keeper::Notice;
use crate::host::mailbox::{Letter, Mail, Sender, Whereabouts};
use crate::host::seats::PRESENCE_MS;
use crate::host::tokens::{Hash, bad_token};
use crate::host::{Error, ErrorCode, Event, Millis, PolicyStats, Responder, Seat};
use crate::schema::SchemaCode;

/// An agent's open calls, over all its roles. They can pile up only while the game does not poll.
const MAX_OPEN_CALLS: usize = 256;
/// How far the stored `lastSeenAt` may lag.
const SEEN_SAVE_MS: Millis = 60_000.0;

#[derive(Clone, PartialEq)]
pub(super) struct Address {
    pub owner: Arc<str>,
    pub id: Arc<str>,
    pub role: usize,
}

/// The commanders for whom something has happened that could end a wait. Clones share them.
#[derive(Clone, Default)]
pub(super) struct News(Arc<Mutex<HashSet<Arc<str>>>>);

impl News {
    pub fn add(&self, id: &Arc<str>) {
        self.0.lock().insert(Arc::clone(id));
    }

    pub fn take(&self) -> HashSet<Arc<str>> {
        std::mem::take(&mut self.0.lock())
    }
}

/// What only this host knows of a commander.
pub(super) struct Live {
    /// By manifest role.
    pub lanes: Vec<Lane>,
    pub seen_at: Option<Millis>,
    seen_saved_at: Option<Millis>,
    /// Its agent's calls, some of which may have been answered.
    pub calls: Vec<Responder>,
}

pub(super) struct Lane {
    pub desk: Desk,
    pub seating: Option<Arc<Seating>>,
    pub reservation: Option<Reservation>,
    /// The last from this host, which the store may not have yet.
    pub receipt: Option<Receipt>,
    /// What its last match left for its agent.
    pub debrief: Option<Tape>,
    /// A version, and its stats from its last probe or practice run in the lobby.
    pub stats: Option<(u32, Tape)>,
    pub say_bucket: Bucket,
}

impl Lane {
    pub fn whereabouts(&self) -> Option<Whereabouts> {
        self.seating
            .as_ref()
            .map(|seating| seating.mailbox.whereabouts(seating.team))
    }

    pub fn note_probe(&mut self, stats: &PolicyStats) {
        self.stats = Some((stats.version, Tape::of(stats)));
    }
}

pub(super) struct Reservation {
    pub team: usize,
    preview: Option<Tape>,
    start: (StartsWhen, Option<Millis>),
    pub is_ready: bool,
    /// No wait has told of this seat yet.
    pub is_news: bool,
}

impl Live {
    pub fn seatings(&self) -> impl Iterator<Item = &Arc<Seating>> {
        self.lanes.iter().filter_map(|lane| lane.seating.as_ref())
    }

    pub fn notify(&self, notice: impl Fn() -> Notice) {
        self.seatings().for_each(|seating| seating.notify(notice()));
    }

    /// Passes on a change of the commander's record.
    pub fn follow(&mut self, core: &Core, old: &Commander, new: &Commander) {
        if old.settings != new.settings {
            self.notify(|| {
                Notice::Settings(Box::new(
                    [old, new].map(|commander| core.settings(commander)),
                ))
            });
        }
        for (role, lane) in core.manifest.roles.iter().zip(&mut self.lanes) {
            if old.active_version(role) != new.active_version(role) {
                lane.seating
                    .iter()
                    .for_each(|seating| seating.notify(Notice::Redeployed));
            }
            if !new.identity.roles.contains(role) {
                lane.reservation = None;
                lane.desk.withdraw();
            }
        }
    }

    pub fn is_connected(&self, now: Millis) -> bool {
        self.seen_at.is_some_and(|seen| now - seen < PRESENCE_MS)
            || self.calls.iter().any(Responder::is_open)
    }
}

impl Core {
    /// For a commander that exists.
    pub fn live<'a>(&self, state: &'a mut State, id: &str) -> &'a mut Live {
        let lane = |_| Lane {
            desk: {
                let (news, id) = (self.news.clone(), Arc::<str>::from(id));
                Desk::new(move || news.add(&id))
            },
            seating: None,
            reservation: None,
            receipt: None,
            debrief: None,
            stats: None,
            say_bucket: say_bucket(),
        };
        let live = || Live {
            lanes: self.manifest.roles.iter().map(lane).collect(),
            seen_at: None,
            seen_saved_at: None,
            calls: Vec::new(),
        };
        state.live.entry(id.into()).or_insert_with(live)
    }

    pub fn lane<'a>(&self, state: &'a mut State, address: &Address) -> Result<&'a mut Lane, Error> {
        state.commander(&address.owner, &address.id)?;
        Ok(&mut self.live(state, &address.id).lanes[address.role])
    }

    /// Its roles that the manifest still has, in its own order.
    pub fn roles_of(&self, commander: &Commander) -> Vec<usize> {
        commander
            .identity
            .roles
            .iter()
            .filter_map(|role| self.manifest.roles.get_index_of(role))
            .collect()
    }

    /// The lane that an owner's `{owner, id, role}` names.
    pub fn address(&self, state: &State, args: &Arg<'_>) -> Result<Address, Error> {
        let (owner, id) = (args.get("owner").str()?, args.get("id").str()?);
        let (commander, role) = (
            state.commander(owner, id)?,
            args.get("role").name_in(&self.manifest.roles)?,
        );
        if !self.roles_of(commander).contains(&role) {
            return Err(args
                .get("role")
                .fault(SchemaCode::Enum, "one of the commander's roles"));
        }
        Ok(Address {
            owner: owner.into(),
            id: id.into(),
            role,
        })
    }

    pub fn emit_status(&self, Address { owner, id, role }: &Address) {
        self.news.add(id);
        self.emit(Event::CommanderStatus(
            owner.to_string(),
            id.to_string(),
            Some(*role),
        ));
    }

    /// Posting under the lock means that no letter reaches a seat after its commander has left.
    pub fn route(&self, state: &mut State, address: Address, letter: Letter) {
        match state
            .live
            .get(&*address.id)
            .and_then(|live| live.lanes[address.role].seating.as_ref())
        {
            Some(seating) => seating
                .mailbox
                .post(Mail::Call(Sender::Commander(seating.clone()), letter)),
            None => self.leave_in_lobby(state, address, letter),
        }
    }

    pub fn leave_in_lobby(&self, state: &mut State, address: Address, letter: Letter) {
        if state.is_lobby_gone {
            // It cannot be answered from here, under the lock.
            return self.answer(letter.responder, |_| Err(closed()));
        }
        state.lobby.push((address, letter));
        self.bell.ring(None);
    }

    /// Sends an agent's call down the lane of `role`, which it may leave out if it has only one.
    pub fn send_as_agent(
        self: &Arc<Self>,
        token: &Hash,
        role: Option<usize>,
        letter: Letter,
    ) -> Result<(), Error> {
        let (mut state, now) = (self.state.lock(), self.clock.now());
        state.require_ready().map_err(Error::for_agent)?;
        let (owner, id) = state.tokens.get(token).cloned().ok_or_else(bad_token)?;
        if !state.trusts_tokens() {
            return Err(ErrorCode::Internal
                .because("the host cannot check tokens until it reaches its store again"));
        }
        let role = match (role, &self.roles_of(state.commander(&owner, &id)?)[..]) {
            (Some(role), held) if held.contains(&role) => role,
            (None, [only]) => *only,
            (None, [_, ..]) => {
                return Err(Arg::from_agent("Arguments", None)
                    .get("role")
                    .fault(SchemaCode::MissingField, "one of your roles"));
            }
            _ => return Err(ErrorCode::Forbidden.because("the commander does not have this role")),
        };
        let live = self.live(&mut state, &id);
        let was_connected = live.is_connected(now);
        live.calls.retain(Responder::is_open);
        if live.calls.len() >= MAX_OPEN_CALLS {
            return Err(ErrorCode::Busy.because(format_args!(
                "the commander has {MAX_OPEN_CALLS} calls open"
            )));
        }
        live.calls.push(letter.responder.clone());
        live.seen_at = Some(now);
        let must_save = live
            .seen_saved_at
            .is_none_or(|saved| now - saved >= SEEN_SAVE_MS);
        if must_save {
            live.seen_saved_at = Some(now);
        }
        let address = Address {
            owner: owner.as_str().into(),
            id: id.as_str().into(),
            role,
        };
        if !was_connected {
            self.emit_status(&address);
        }
        self.route(&mut state, address, letter);
        drop(state);
        if must_save {
            self.note(&owner, &id, move |commander| {
                commander.last_seen_at = commander.last_seen_at.max(Some(now as u64))
            });
        }
        Ok(())
    }

    /// By `{owner, id, role, reservation}`, the last being `{team, match?, start}` or `null`.
    pub fn reserve(&self, args: &Arg<'_>) -> Result<Tape, Error> {
        let (mut state, given) = (self.state.lock(), args.get("reservation"));
        let address = self.address(&state, args)?;
        let live = self.live(&mut state, &address.id);
        let mut reservation = None;
        if !given.is_null() {
            let team = given
                .closed(&["team", "match", "start"])?
                .get("team")
                .name_in(&self.manifest.teams)?;
            let preview = given
                .get("match")
                .fitting_declared(self.manifest.lobby.as_ref())?;
            let start = StartsWhen::read(given.get("start").closed(&["kind", "at"])?)?;
            let others = live
                .lanes
                .iter()
                .enumerate()
                .filter(|(role, _)| *role != address.role);
            if others
                .filter_map(|(_, lane)| lane.reservation.as_ref())
                .any(|other| other.team != team)
            {
                return Err(ErrorCode::Busy.because("the commander is reserved for another team"));
            }
            let same = live.lanes[address.role]
                .reservation
                .as_ref()
                .filter(|old| old.team == team);
            let (is_ready, is_news) = same.map_or((false, true), |old| (old.is_ready, old.is_news));
            reservation = Some(Reservation {
                team,
                preview,
                start,
                is_ready,
                is_news,
            });
        }
        live.lanes[address.role].reservation = reservation;
        self.emit_status(&address);
        Ok(().to_tape())
    }

    /// The receipt of the lane's last match, until it is too old.
    fn previous_match(&self, state: &State, address: &Address) -> Option<Tape> {
        let stored = state
            .commander(&address.owner, &address.id)
            .ok()?
            .results
            .get(&self.manifest.roles[address.role]);
        let own = state
            .live
            .get(&*address.id)
            .and_then(|live| live.lanes[address.role].receipt.as_ref());
        let newest = stored
            .into_iter()
            .chain(own)
            .max_by_key(|receipt| receipt.at)?;
        (self.now().saturating_sub(newest.at) < self.receipt_ms).then(|| Tape::of(newest))
    }

    pub fn lobby_state(&self, state: &State, address: &Address) -> Tape {
        let reserved = state
            .live
            .get(&*address.id)
            .and_then(|live| live.lanes[address.role].reservation.as_ref());
        let lobby = LobbyState {
            seat: reserved.map(|reserved| Seat {
                team: reserved.team,
                role: address.role,
            }),
            preview: reserved.and_then(|reserved| reserved.preview.as_ref()),
            is_ready: reserved.is_some_and(|reserved| reserved.is_ready),
            start: reserved.map(|reserved| reserved.start),
            previous_match: self.previous_match(state, address),
        };
        lobby.describe(&self.manifest, self.clock.now())
    }
}
