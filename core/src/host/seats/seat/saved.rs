//! A seat and its occupant in a save game.

use serde::{Deserialize, Serialize};

use super::{Occupant, SeatState};
use crate::control::chat::ChatLimit;
use crate::control::settings::{Mandate, Scope};
use crate::host::game::{Game, Guard};
use crate::host::policy::{SavedSeatPolicy, SeatPolicy};
use crate::host::save_file::{SaveReader, SaveWriter, SavedValue, unfit_save};
use crate::host::seats::agent::AgentState;
use crate::host::seats::bot::{Bot, SavedBot};
use crate::host::seats::event_cursor::EventCursor;
use crate::host::seats::event_reader::EventReader;
use crate::host::seats::sequence::{PendingSequence, SavedSequence};
use crate::host::seats::turn::Turn;
use crate::host::setup::{Assignment, PolicyChoice, WhenPolicyFails};
use crate::model::{Arg, Controller, Error, ErrorCode, Seat};

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSeat {
    team: String,
    role: String,
    controller: Controller,
    mandate: SavedValue,
    scopes: Vec<Scope>,
    bot: SavedBot,
    policy_number: u64,
    had_agent: bool,
    frozen: Option<SavedLastSight>,
    ids_issued: u64,
    assignment: Option<SavedAssignment>,
    policy: SavedSeatPolicy,
    agent: AgentState,
    plan: Option<SavedSequence>,
    turn: Option<Turn>,
    agent_cursor: Option<EventCursor>,
    owner_cursor: Option<EventCursor>,
    human_has_joined: bool,
    human_is_ready: bool,
}

#[derive(Serialize, Deserialize)]
enum SavedLastSight {
    Seen(SavedValue),
    /// The guard's message.
    Dropped(String),
}

#[derive(Serialize, Deserialize)]
struct SavedAssignment {
    owner: String,
    kind: Controller,
    owner_control: bool,
    commander: Option<String>,
    version: Option<u32>,
    pool_policy: Option<String>,
}

impl SavedAssignment {
    fn of(assignment: &Assignment) -> Self {
        let (version, pool_policy) = match &assignment.policy {
            Some(PolicyChoice::Version(version)) => (Some(*version), None),
            Some(PolicyChoice::Pool(id)) => (None, Some(id.clone())),
            None => (None, None),
        };
        Self {
            owner: assignment.owner.clone(),
            kind: assignment.kind,
            owner_control: assignment.owner_control,
            commander: assignment.commander.clone(),
            version,
            pool_policy,
        }
    }

    fn for_seat(self, seat: Seat) -> Result<Assignment, Error> {
        let assignment = Assignment {
            seat,
            owner: self.owner,
            kind: self.kind,
            owner_control: self.owner_control,
            commander: self.commander,
            policy: self
                .version
                .map(PolicyChoice::Version)
                .or(self.pool_policy.map(PolicyChoice::Pool)),
        };
        assignment.check()?;
        Ok(assignment)
    }
}

impl SeatState {
    pub fn save<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        out: &mut SaveWriter,
    ) -> Result<SavedSeat, Error> {
        let bot = self.bot.save(guard)?;
        let (manifest, has_commander) = (guard.manifest(), self.commander_id().is_some());
        let occupant = &mut self.occupant;
        Ok(SavedSeat {
            team: manifest.teams[self.seat.team].clone(),
            role: manifest.roles[self.seat.role].clone(),
            controller: self.controller,
            mandate: SavedValue::of(self.mandate.as_value()),
            scopes: self.scopes.clone(),
            bot,
            policy_number: self.policy_number,
            had_agent: self.had_agent,
            frozen: self.frozen.clone().map(|frozen| match *frozen {
                Ok(observation) => SavedLastSight::Seen(SavedValue(observation)),
                Err(error) => SavedLastSight::Dropped(error.message),
            }),
            ids_issued: self.ids_issued,
            assignment: occupant.assignment.as_deref().map(SavedAssignment::of),
            policy: occupant.policy.save(manifest, has_commander, out)?,
            agent: occupant.agent,
            plan: occupant.plan.as_ref().map(|plan| plan.save(manifest)),
            turn: occupant.turn.as_deref().copied(),
            agent_cursor: occupant.agent_events.cursor(),
            owner_cursor: occupant.owner_events.cursor(),
            human_has_joined: occupant.human_has_joined,
            human_is_ready: occupant.human_is_ready,
        })
    }

    /// Its commander, if it had one, is yet to be seated.
    pub fn from_saved(
        saved: SavedSeat,
        seat: Seat,
        when_policy_fails: WhenPolicyFails,
        match_id: &str,
        save: &mut SaveReader<'_>,
    ) -> Result<Self, Error> {
        let (manifest, offset) = (save.manifest(), save.clock_offset());
        if Seat::named(manifest, &saved.team, &saved.role) != Some(seat) {
            return Err(unfit_save("its seats are others, or in another order"));
        }
        let mandate = Mandate::read(
            manifest,
            &Arg::from_game("Mandate", Some(saved.mandate.0.root())),
        );
        let mut scopes = saved.scopes;
        scopes.retain(|scope| scope.has_mode(manifest));
        let mut state = Self {
            occupant_number: 0,
            seat,
            controller: saved.controller,
            mandate: mandate.map_err(|error| unfit_save(error.message))?,
            scopes: Scope::checked(manifest, &scopes)?,
            bot: Box::new(Bot::from_saved(saved.bot, seat, manifest)?),
            when_policy_fails,
            policy_number: saved.policy_number,
            had_agent: saved.had_agent,
            say_limit: ChatLimit::for_agent(),
            frozen: saved
                .frozen
                .map(|frozen| match frozen {
                    SavedLastSight::Seen(observation) => Ok(observation.0),
                    SavedLastSight::Dropped(message) => Err(ErrorCode::Internal.because(message)),
                })
                .map(Box::new),
            ids_issued: saved.ids_issued,
            occupant: Occupant {
                assignment: saved
                    .assignment
                    .map(|assignment| assignment.for_seat(seat).map(Box::new))
                    .transpose()?,
                agent: saved.agent.shifted(offset),
                plan: saved
                    .plan
                    .map(|plan| PendingSequence::from_saved(plan, seat, manifest).map(Box::new))
                    .transpose()?,
                turn: saved
                    .turn
                    .filter(|_| manifest.control.turns.is_some())
                    .map(|turn| Box::new(turn.shifted(offset))),
                agent_events: Box::new(EventReader::at(saved.agent_cursor)),
                owner_events: Box::new(EventReader::at(saved.owner_cursor)),
                is_resumed: true,
                human_has_joined: saved.human_has_joined,
                human_is_ready: saved.human_is_ready,
                ..Occupant::default()
            },
        };
        state.occupant.policy =
            SeatPolicy::from_saved(saved.policy, state.owner_id(match_id), save)?;
        Ok(state)
    }
}
