//! An owner's roster: making, changing and describing commanders.

use std::sync::Arc;

use super::Kind;
use super::cache::{State, unknown_commander, unknown_owner};
use super::handle::Core;
use super::ledger::{Attachments, Ledger};
use super::records::{Commander, Format, Identity, Json, Owner};
use super::versions::artifact_key;
use crate::data::{Emit, Serde, Tape};
use crate::host::tokens::random_bytes;
use crate::host::{Error, ErrorCode};
use crate::object;

const MAX_COMMANDERS: usize = 64;

fn delete_artifacts(owner: &str, commander: &Commander, attachments: &mut Attachments) {
    for kept in &commander.versions {
        attachments.delete(
            Kind::Artifact,
            artifact_key(owner, &commander.id, kept.version),
        );
    }
}

impl Ledger {
    pub fn update_commander<T>(
        &mut self,
        owner: &str,
        id: &str,
        mut edit: impl FnMut(&mut Self, &mut Commander, &mut Attachments) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.update(owner, |ledger, record: &mut Option<Owner>, attachments| {
            let mut commanders = record
                .as_mut()
                .ok_or_else(unknown_owner)?
                .commanders
                .iter_mut();
            edit(
                ledger,
                commanders
                    .find(|commander| commander.id == id)
                    .ok_or_else(unknown_commander)?,
                attachments,
            )
        })
    }

    pub fn ensure(&mut self, owner: &str) -> Result<Tape, Error> {
        let created_at = self.core.now();
        self.update(owner, |_, record, _| {
            record.get_or_insert_with(|| Owner {
                format: Format,
                owner: owner.into(),
                created_at,
                commanders: Vec::new(),
            });
            Ok(())
        })?;
        self.core.roster(owner)
    }

    pub fn create(&mut self, owner: &str, identity: Identity) -> Result<Tape, Error> {
        let commander = Commander {
            id: uuid::Builder::from_random_bytes(random_bytes()?)
                .into_uuid()
                .to_string(),
            identity,
            settings: Json::of(&self.core.describe_settings(&self.core.defaults)),
            generation: 1,
            versions: Vec::new(),
            next_version: 1,
            active_by_role: Default::default(),
            record: Default::default(),
            results: Default::default(),
            pending_matches: Default::default(),
            last_practice: None,
            last_seen_at: None,
        };
        self.update(owner, |_, record: &mut Option<Owner>, _| {
            let commanders = &mut record.as_mut().ok_or_else(unknown_owner)?.commanders;
            if commanders.len() >= MAX_COMMANDERS {
                return Err(ErrorCode::Busy.because(format_args!(
                    "the owner has its limit of {MAX_COMMANDERS} commanders"
                )));
            }
            commanders.push(commander.clone());
            Ok(())
        })?;
        self.core.status(owner, &commander.id)
    }

    fn require_unseated(&mut self, commander: &mut Commander) -> Result<(), Error> {
        let is_here = self
            .core
            .state
            .lock()
            .live
            .get(&commander.id)
            .is_some_and(|live| live.seatings().next().is_some());
        if is_here || self.is_seated_elsewhere(commander)? {
            Err(ErrorCode::Busy.because("the commander is seated"))
        } else {
            Ok(())
        }
    }

    pub fn rename(&mut self, owner: &str, id: &str, identity: &Identity) -> Result<Tape, Error> {
        self.update_commander(owner, id, |ledger, commander, _| {
            commander.identity = identity.clone();
            ledger.require_unseated(commander)
        })?;
        self.core.status(owner, id)
    }

    pub fn patch(&mut self, owner: &str, id: &str, patch: &Tape) -> Result<Tape, Error> {
        self.update_commander(owner, id, |ledger, commander, _| {
            ledger
                .core
                .patch_settings(commander, patch.root())
                .map(|settings| commander.settings = settings)
        })?;
        self.core.status(owner, id)
    }

    pub fn rotate(&mut self, owner: &str, id: &str) -> Result<Tape, Error> {
        self.update_commander(owner, id, |_, commander, _| {
            commander.generation += 1;
            Ok(())
        })?;
        self.core.token(owner, id)
    }

    pub fn delete(&mut self, owner: &str, id: &str) -> Result<Tape, Error> {
        self.update(owner, |ledger, record: &mut Option<Owner>, attachments| {
            let commanders = &mut record.as_mut().ok_or_else(unknown_owner)?.commanders;
            let index = commanders
                .iter()
                .position(|commander| commander.id == id)
                .ok_or_else(unknown_commander)?;
            ledger.require_unseated(&mut commanders[index])?;
            delete_artifacts(owner, &commanders.remove(index), attachments);
            Ok(().to_tape())
        })
    }

    /// Its seated commanders lose their seats to the built-in bots.
    pub fn remove(&mut self, owner: &str) -> Result<Tape, Error> {
        self.update(owner, |_, record: &mut Option<Owner>, attachments| {
            let Owner { commanders, .. } = record.take().ok_or_else(unknown_owner)?;
            commanders
                .iter()
                .for_each(|commander| delete_artifacts(owner, commander, attachments));
            Ok(().to_tape())
        })
    }
}

impl Core {
    pub fn token(&self, owner: &str, id: &str) -> Result<Tape, Error> {
        let state = self.state.lock();
        Ok(state
            .token(&self.manifest.id, owner, state.commander(owner, id)?)
            .to_tape())
    }

    pub fn roster(&self, owner: &str) -> Result<Tape, Error> {
        let state = self.state.lock();
        Ok(state
            .owner(owner)?
            .commanders
            .iter()
            .map(|commander| self.describe(&state, commander))
            .collect::<Vec<_>>()
            .to_tape())
    }

    pub fn status(&self, owner: &str, id: &str) -> Result<Tape, Error> {
        let state = self.state.lock();
        Ok(self.describe(&state, state.commander(owner, id)?))
    }

    fn describe(&self, state: &State, commander: &Commander) -> Tape {
        let (live, teams) = (state.live.get(&commander.id), &self.manifest.teams);
        let lanes = || {
            live.into_iter()
                .flat_map(|live| self.manifest.roles.iter().zip(&live.lanes))
        };
        let approvals = lanes().filter_map(|(role, lane)| {
            Some(object! { "role" => role, "approval" => lane.desk.approval()? })
        });
        let reservations = lanes().filter_map(|(role, lane)| {
            let reserved = lane.reservation.as_ref()?;
            Some(object! { "team" => teams[reserved.team], "role" => role, "ready" => reserved.is_ready })
        });
        let here = live
            .into_iter()
            .flat_map(|live| live.seatings().map(|seating| &seating.lease));
        let leases: Vec<_> = here
            .chain(self.leases_elsewhere(state, commander))
            .collect();
        let seated = leases.first().map(|first| {
            object! { "match" => first.match_id, "team" => first.team, "roles" => leases.iter().map(|lease| &lease.role).collect::<Vec<_>>() }
        });
        let last_seen_at = live
            .and_then(|live| live.seen_at)
            .map(|seen| seen as u64)
            .max(commander.last_seen_at);
        let standing = object! {
            "id" => commander.id,
            "policy" => object! { "activeByRole" => Serde(&commander.active_by_role), "versions" => Serde(&commander.versions) },
            "record" => Serde(commander.record),
            "lastPractice" => commander.last_practice.to_tape(),
            "approvals" => approvals.collect::<Vec<_>>(),
            "connected" => live.is_some_and(|live| live.is_connected(self.clock.now())),
            "lastSeenAt" => last_seen_at.to_tape(),
            "seated" => seated.to_tape(),
            "reservations" => reservations.collect::<Vec<_>>(),
        };
        let own = Tape::overlay(
            Tape::of(&commander.identity).root(),
            self.describe_settings(&self.settings(commander)).root(),
        );
        Tape::overlay(own.root(), standing.root())
    }

    /// For a write about one commander that nobody waits for.
    pub fn note(
        self: &Arc<Self>,
        owner: &str,
        id: &str,
        mut edit: impl FnMut(&mut Commander) + Send + 'static,
    ) {
        let (key, id) = (owner.to_owned(), id.to_owned());
        self.chore(owner, 0, move |ledger| {
            ledger.update_commander(&key, &id, |_, commander, _| {
                edit(commander);
                Ok(())
            })
        });
    }
}
