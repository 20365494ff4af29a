//! Records the match for observers, who see each frame only after their delay.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::Serialize;

use super::frames::FrameLog;
use crate::control::events::Channel;
use crate::data::Tape;
use crate::host::auth::Observer;
use crate::host::game::{Game, Guard};
use crate::host::outcomes::Outcomes;
use crate::host::records::Owners;
use crate::host::setup::{ObserverGrant, ObserverPolicy, Sides};
use crate::manifest::Manifest;
use crate::model::{ByTeam, Clock, Error, ErrorCode, GameError, Millis, Outcome, check_range};

/// It has a whole `world`, a `delta` from the frame before, or neither if nothing changed.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ObserverFrame {
    /// Counts the frames of its perspective, from 1.
    pub sequence: u64,
    /// The game's tick.
    pub tick: u64,
    /// When it was recorded.
    pub recorded_at: Millis,
    /// When the grant's delay had passed.
    pub release_at: Millis,
    /// A team's name, or `all`.
    pub perspective: String,
    /// A value of `manifest.view`, or of `manifest.observer`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world: Option<Tape>,
    /// What [`crate::data::delta::patch`] takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delta: Option<Tape>,
    /// Once the match is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        test,
        ts(optional, type = "Record<string, Exclude<Outcome, 'running'>>")
    )]
    pub outcomes: Option<ByTeam<Outcome>>,
}

pub(crate) struct Observers {
    /// Without one, nothing is recorded.
    policy: Option<ObserverPolicy>,
    /// Each with its team, or `None` for the whole battlefield.
    perspectives: Vec<(Option<usize>, FrameLog)>,
    clock: Arc<Clock>,
}

impl Observers {
    pub fn new(policy: Option<ObserverPolicy>, teams: &[usize], clock: &Arc<Clock>) -> Self {
        let mut perspectives = Vec::new();
        if let Some(policy) = policy {
            perspectives.extend(teams.iter().map(|team| (Some(*team), FrameLog::default())));
            if policy.allow_omniscient {
                perspectives.push((None, FrameLog::default()));
            }
        }
        Self {
            policy,
            perspectives,
            clock: Arc::clone(clock),
        }
    }

    pub fn record<G: Game>(&mut self, guard: &mut Guard<G>, outcomes: &Outcomes) {
        let Some(policy) = self.policy else { return };
        let now = self.clock.now();
        let max_bytes = policy.byte_limit() / self.perspectives.len() as u64;
        let final_outcomes = outcomes
            .is_over()
            .then(|| outcomes.by_team(guard.manifest()));
        for (team, log) in &mut self.perspectives {
            let written = match team {
                Some(team) => guard.view(*team, true),
                None => guard.observer_view(),
            };
            // Observers learn the outcome even if the last view is dropped.
            let last = || log.newest_world().filter(|_| outcomes.is_over()).cloned();
            let Some(world) = written.ok().or_else(last) else {
                continue;
            };
            log.thin(max_bytes, policy.min_delay_ms, now);
            if let Err(fault) = log.add(world, guard.tick(), now, final_outcomes.clone()) {
                guard.callback_failed(Channel::Observer, GameError(fault.to_string()));
            }
            log.trim(max_bytes, now - policy.age_limit_ms() as f64);
        }
    }

    pub fn policy(&self) -> Result<ObserverPolicy, Error> {
        self.policy
            .ok_or_else(|| ErrorCode::Forbidden.because("the match has no observerPolicy"))
    }

    /// The delays with which `team`, or without one the whole battlefield, may be watched.
    pub fn allowed_delays(
        &self,
        sides: &Sides,
        team: Option<usize>,
    ) -> Result<RangeInclusive<u64>, Error> {
        let policy = self.policy()?;
        if let Some(team) = team {
            sides.position_of(team)?;
        } else if !policy.allow_omniscient {
            return Err(ErrorCode::Forbidden.because("the match allows no omniscient observer"));
        }
        Ok(policy.allowed_delays())
    }

    pub fn check(&self, sides: &Sides, grant: ObserverGrant) -> Result<(), Error> {
        check_range(
            "delay_ms",
            grant.delay_ms,
            self.allowed_delays(sides, grant.team)?,
        )?;
        Ok(())
    }

    /// The released frames after `after`. A reader that is new or has fallen behind gets a whole world first.
    pub fn frames(
        &self,
        manifest: &Manifest,
        grant: ObserverGrant,
        after: u64,
    ) -> Vec<ObserverFrame> {
        let Some((_, log)) = self
            .perspectives
            .iter()
            .find(|(team, _)| *team == grant.team)
        else {
            return Vec::new();
        };
        let (now, perspective) = (
            self.clock.now(),
            grant.team.map_or("all", |team| &manifest.teams[team]),
        );
        let mut released = Vec::new();
        for (frame, world) in log.after(after) {
            let release_at = frame.recorded_at + grant.delay_ms as f64;
            if release_at > now {
                break;
            }
            released.push(ObserverFrame {
                sequence: frame.sequence,
                tick: frame.tick,
                recorded_at: frame.recorded_at,
                release_at,
                perspective: perspective.into(),
                world: world.cloned(),
                delta: frame.delta.as_ref().filter(|_| world.is_none()).cloned(),
                outcomes: frame.outcomes.clone(),
            });
        }
        released
    }
}

/// Whether a running match would show `observer` more than a team that they could still help. They can help
/// a team whose seat they have left, and the allies of one that is out.
pub(crate) fn is_unfair(
    observer: &Observer,
    owners: &Owners,
    sides: &Sides,
    outcomes: &Outcomes,
) -> bool {
    let side_plays = |team| {
        sides
            .allies_of(team)
            .iter()
            .any(|ally| !outcomes.is_out(*ally))
    };
    owners
        .teams_of(&observer.owner)
        .iter()
        .any(|&team| side_plays(team) && observer.grant.team != Some(team))
}
