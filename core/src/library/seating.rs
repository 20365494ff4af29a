//! Takes a commander from the lobby to a seat, and back with its result.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::cache::State;
use super::handle::Core;
use super::lanes::Address;
use super::records::{Commander, Disposition, Lease};
use super::versions::LaneShelf;
use crate::data::Value;
use crate::host::desk::Desk;
use crate::host::keeper::{Notice, Parting, Seated, Tie};
use crate::host::mailbox::{Letter, Mail, Mailbox, Sender};
use crate::host::mandate::Settings;
use crate::host::shelf::Shelf;
use crate::host::{Assignment, Controller, Error, ErrorCode, PolicyChoice, Seat, Word};
use crate::object;

pub(super) struct Seating {
    core: Arc<Core>,
    pub address: Address,
    pub team: usize,
    pub lease: Lease,
    pub mailbox: Arc<Mailbox>,
    desk: Desk,
    /// Another host seated the commander first, so there is nothing to record.
    pub is_void: AtomicBool,
    is_released: AtomicBool,
}

impl Seating {
    pub fn notify(self: &Arc<Self>, notice: Notice) {
        self.mailbox
            .post(Mail::Notice(Sender::Commander(self.clone()), notice));
    }
}

fn invalid(reason: &str) -> Error {
    ErrorCode::Invalid.because(reason)
}

pub(super) fn seated_elsewhere() -> Error {
    ErrorCode::Busy.because("the commander is seated in another match or on another team")
}

impl Core {
    pub fn vet(
        &self,
        state: &State,
        match_id: &str,
        assignments: &[Assignment],
    ) -> Result<Vec<Option<Settings>>, Error> {
        let vet = |assignment: &Assignment| {
            let commander = assignment
                .commander
                .as_ref()
                .map(|id| state.commander(&assignment.owner, id))
                .transpose()?;
            self.vet_policy(state, assignment, commander)?;
            let Some(commander) = commander else {
                return Ok(None);
            };
            if !self.roles_of(commander).contains(&assignment.seat.role)
                || commander.identity.kind != assignment.kind.as_str()
            {
                return Err(invalid("the seat's role and kind must be the commander's"));
            }
            self.vet_company(state, match_id, assignments, assignment, commander)?;
            Ok(Some(self.settings(commander)))
        };
        assignments.iter().map(vet).collect()
    }

    fn vet_policy(
        &self,
        state: &State,
        assignment: &Assignment,
        commander: Option<&Commander>,
    ) -> Result<(), Error> {
        let role = assignment.seat.role;
        match &assignment.policy {
            None => Ok(()),
            Some(PolicyChoice::Pool(id)) if assignment.kind == Controller::Policy => {
                self.pick(state, role, Some(id)).map(drop)
            }
            Some(PolicyChoice::Pool(_)) => Err(invalid(
                "only a seat of the kind policy can play a pool policy",
            )),
            Some(PolicyChoice::Version(version)) => commander
                .and_then(|commander| commander.version(&self.manifest.roles[role], *version))
                .map(drop)
                .ok_or_else(|| {
                    invalid("the version must be one that the seat's commander keeps for the role")
                }),
        }
    }

    /// The rules between this seat and the others that the owner's commanders hold or are about to.
    fn vet_company(
        &self,
        state: &State,
        match_id: &str,
        assignments: &[Assignment],
        Assignment { owner, seat, .. }: &Assignment,
        commander: &Commander,
    ) -> Result<(), Error> {
        if self.leases_elsewhere(state, commander).next().is_some() {
            return Err(seated_elsewhere());
        }
        for other in &state.owner(owner)?.commanders {
            let is_itself = other.id == commander.id;
            let mut is_opposed = assignments.iter().any(|given| {
                given.commander.as_ref() == Some(&other.id) && given.seat.team != seat.team
            });
            if is_itself && is_opposed {
                return Err(invalid("a commander can play for only one team"));
            }
            for held in state
                .live
                .get(&other.id)
                .into_iter()
                .flat_map(|live| live.seatings())
            {
                let (is_here, held) = (
                    held.lease.match_id == match_id,
                    Seat {
                        team: held.team,
                        role: held.address.role,
                    },
                );
                let is_leaving = is_here && assignments.iter().any(|given| given.seat == held);
                if is_itself && !is_leaving && (!is_here || held.team != seat.team) {
                    return Err(seated_elsewhere());
                }
                is_opposed |= is_here && !is_leaving && held.team != seat.team;
            }
            let both = [&commander.identity, &other.identity];
            if is_opposed
                && both
                    .iter()
                    .all(|identity| identity.kind == Controller::Agent.as_str())
                && !both
                    .iter()
                    .all(|identity| identity.isolation.independent_sessions)
            {
                return Err(ErrorCode::Forbidden.because(
                    "one owner's agents on different teams each need independentSessions",
                ));
            }
        }
        Ok(())
    }

    pub fn seat(
        self: &Arc<Self>,
        mailbox: &Arc<Mailbox>,
        assignments: &[Assignment],
    ) -> Result<Vec<Seated>, Error> {
        let (mut state, mut seated, mut claims) = (self.state.lock(), Vec::new(), Vec::new());
        // Another thread may have seated one of them since they were first checked.
        let vetted = self.vet(&state, &mailbox.match_id, assignments)?;
        for (
            Assignment {
                seat,
                owner,
                commander,
                ..
            },
            settings,
        ) in assignments.iter().zip(vetted)
        {
            let (Some(id), Some(settings)) = (commander, settings) else {
                continue;
            };
            let live = self.live(&mut state, id);
            let seen_at = if live.is_connected(self.clock.now()) {
                Some(self.clock.now())
            } else {
                None
            };
            let lane = &mut live.lanes[seat.role];
            let seating = Arc::new(Seating {
                core: Arc::clone(self),
                address: Address {
                    owner: owner.as_str().into(),
                    id: id.as_str().into(),
                    role: seat.role,
                },
                team: seat.team,
                lease: Lease {
                    match_id: mailbox.match_id.to_string(),
                    team: self.manifest.teams[seat.team].clone(),
                    role: self.manifest.roles[seat.role].clone(),
                    at: self.now(),
                    host: self.host_id.clone(),
                },
                mailbox: Arc::clone(mailbox),
                desk: lane.desk.clone(),
                is_void: AtomicBool::new(false),
                is_released: AtomicBool::new(false),
            });
            lane.desk.take_ending();
            let is_ready = lane
                .reservation
                .take()
                .is_some_and(|reserved| reserved.team == seat.team && reserved.is_ready);
            lane.seating = Some(Arc::clone(&seating));
            self.emit_status(&seating.address);
            seated.push(Seated {
                seat: *seat,
                tie: seating.clone(),
                is_ready,
                seen_at,
                settings,
            });
            claims.push(seating);
        }
        drop(state);
        claims.into_iter().for_each(|seating| self.claim(seating));
        Ok(seated)
    }
}

impl Tie for Seating {
    fn shelf(&self) -> Arc<dyn Shelf> {
        Arc::new(LaneShelf {
            core: Arc::clone(&self.core),
            address: self.address.clone(),
        })
    }

    fn desk(&self) -> &Desk {
        &self.desk
    }

    fn forward(&self, letter: Letter) {
        self.core
            .route(&mut self.core.state.lock(), self.address.clone(), letter);
    }

    fn is_released(&self) -> bool {
        self.is_released.load(Relaxed)
    }

    fn note_status(&self) {
        self.core.emit_status(&self.address);
    }

    fn note_said(&self, said: Value<'_>) {
        self.core
            .note_said(&mut self.core.state.lock(), &self.address, said);
    }

    fn release(
        &self,
        Parting {
            tick,
            outcome,
            counts,
        }: Parting,
    ) {
        if self.is_released.swap(true, Relaxed) {
            return;
        }
        let (core, Address { owner, id, role }, is_void) =
            (&self.core, &self.address, self.is_void.load(Relaxed));
        let receipt = self.lease.receipt(tick, outcome, core.now());
        let mut state = core.state.lock();
        if let Some(lane) = state.live.get_mut(&**id).map(|live| &mut live.lanes[*role]) {
            lane.seating = None;
            lane.debrief = self.mailbox.debrief(Seat {
                team: self.team,
                role: *role,
            });
            lane.receipt = if is_void {
                lane.receipt.take()
            } else {
                Some(receipt.clone())
            };
        }
        self.desk.set_muted(false);
        self.desk.leave_ending(outcome.map(|outcome| {
            object! { "phase" => "match", "tick" => tick, "outcome" => outcome, "events" => Vec::<()>::new() }
        }));
        for letter in self.mailbox.take_back(
            |sender| matches!(sender, Sender::Commander(tie) if std::ptr::addr_eq(&**tie, self)),
        ) {
            core.route(&mut state, self.address.clone(), letter);
        }
        drop(state);
        core.emit_status(&self.address);
        if is_void {
            return;
        }
        let lease = self.lease.clone();
        core.note(owner, id, move |commander| {
            // Its other roles, or a try that went unanswered, may have counted this match already.
            let is_counted = commander.results.values().any(|earlier| {
                (&earlier.match_id, &earlier.team, earlier.disposition)
                    == (&lease.match_id, &lease.team, Disposition::Final)
            });
            outcome
                .filter(|_| counts && !is_counted)
                .into_iter()
                .for_each(|outcome| commander.record.count(outcome));
            commander
                .pending_matches
                .retain(|_, pending| *pending != lease);
            commander
                .results
                .insert(lease.role.clone(), receipt.clone());
        });
    }
}
