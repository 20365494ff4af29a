//! Records the match for observers, who see each frame only after their delay.

use std::collections::VecDeque;

use super::args::{Arg, MAX_SAFE_INTEGER, words};
use super::sides::team_names;
use super::{Channel, Error, ErrorCode, Game, GameError, Match, Millis, Principal, PrincipalKind};
use crate::data::{DataError, Tape, delta};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::SchemaCode;

const PUBLIC_MIN_DELAY_MS: u64 = 180_000;
const DEFAULT_MAX_BYTES: u64 = 64 << 20;
/// How long a frame is kept by default, after the least delay has passed.
const DEFAULT_KEPT_MS: u64 = 600_000;
const FRAME_OVERHEAD_BYTES: usize = 128;

/// What observers of a match may be granted.
#[derive(Clone, Copy, Debug)]
pub struct ObserverPolicy {
    allow_omniscient: bool,
    min_delay_ms: u64,
    max_bytes: u64,
    max_age_ms: u64,
}

impl ObserverPolicy {
    pub(super) fn read(manifest: &Manifest, given: &Arg<'_>) -> Result<Self, Error> {
        let omniscient = given
            .closed(&[
                "allowOmniscient",
                "public",
                "minDelayMs",
                "maxBytes",
                "maxAgeMs",
            ])?
            .get("allowOmniscient");
        if omniscient.bool()? && manifest.observer.is_none() {
            return Err(omniscient.fault(
                SchemaCode::Range,
                "false, since the manifest has no observer",
            ));
        }
        let least = if given.get("public").bool()? {
            PUBLIC_MIN_DELAY_MS
        } else {
            0
        };
        let min_delay_ms = given.get("minDelayMs").int(least..=MAX_SAFE_INTEGER)?;
        let max_age_ms = given
            .get("maxAgeMs")
            .optional(|age| age.int(min_delay_ms + 1..=MAX_SAFE_INTEGER))?;
        Ok(Self {
            allow_omniscient: omniscient.bool()?,
            min_delay_ms,
            max_bytes: given
                .get("maxBytes")
                .optional(|bytes| bytes.int(1..=MAX_SAFE_INTEGER))?
                .unwrap_or(DEFAULT_MAX_BYTES),
            max_age_ms: max_age_ms.unwrap_or(min_delay_ms + DEFAULT_KEPT_MS),
        })
    }
}

words! {
    enum GrantKind {
        Team = "team",
        Omniscient = "omniscient",
    }
}

#[derive(Clone, Copy)]
pub(super) struct Grant {
    /// `None` for an omniscient one.
    pub team: Option<usize>,
    delay_ms: u64,
}

impl Grant {
    pub fn describe(self, manifest: &Manifest, teams: &[usize]) -> Tape {
        object! {
            "kind" => if self.team.is_some() { GrantKind::Team } else { GrantKind::Omniscient },
            "team" => self.team.map(|team| &manifest.teams[team]),
            "teams" => self.team.is_none().then(|| team_names(manifest, teams)),
            "delayMs" => self.delay_ms,
        }
    }
}

struct Frame {
    sequence: u64,
    tick: u64,
    recorded_at: Millis,
    /// From the frame before; `None` if nothing changed.
    delta: Option<Tape>,
    outcomes: Option<Tape>,
}

impl Frame {
    fn bytes(&self) -> usize {
        FRAME_OVERHEAD_BYTES + self.delta.as_ref().map_or(0, Tape::byte_len)
    }
}

/// The frames of one perspective.
struct Reel {
    team: Option<usize>,
    frames: VecDeque<Frame>,
    /// The worlds of the first and the last frame.
    ends: Option<(Tape, Tape)>,
    /// The world of the last frame but one.
    before_newest: Option<Tape>,
    bytes: usize,
}

impl Reel {
    /// Takes back the newest frame if it came too soon. Frames must be spaced so that a delay's worth
    /// fits in `max_bytes`, or each would be trimmed before anyone may see it.
    fn thin(&mut self, max_bytes: u64, delay_ms: u64, now: Millis) {
        let (allowance, delay) = (max_bytes as f64 / 2.0, delay_ms as f64);
        let mut latest = self.frames.iter().rev();
        if let (Some(newest), Some(before)) = (latest.next(), latest.next())
            && self.bytes as f64 > allowance
            && now < newest.recorded_at + delay
            && newest.recorded_at - before.recorded_at < delay * newest.bytes() as f64 / allowance
            && let Some(((_, world), earlier)) = self.ends.as_mut().zip(self.before_newest.take())
        {
            self.bytes -= newest.bytes();
            self.frames.pop_back();
            *world = earlier;
        }
    }

    fn add(
        &mut self,
        world: Tape,
        tick: u64,
        recorded_at: Millis,
        outcomes: Option<Tape>,
    ) -> Result<(), DataError> {
        let (_, newest) = self
            .ends
            .get_or_insert_with(|| (world.clone(), world.clone()));
        let delta = delta::diff(newest.root(), world.root())?;
        self.before_newest = Some(std::mem::replace(newest, world));
        let frame = Frame {
            sequence: self.frames.back().map_or(1, |last| last.sequence + 1),
            tick,
            recorded_at,
            delta,
            outcomes,
        };
        self.bytes += frame.bytes();
        self.frames.push_back(frame);
        Ok(())
    }

    /// The newest frame always stays.
    fn trim(&mut self, max_bytes: u64, oldest_kept: Millis) {
        while self.frames.len() > 1
            && let Some(dropped) = self.frames.pop_front_if(|first| {
                self.bytes as u64 > max_bytes || first.recorded_at < oldest_kept
            })
        {
            self.bytes -= dropped.bytes();
            if let (Some((oldest, _)), Some(delta)) = (&mut self.ends, &self.frames[0].delta)
                && let Ok(next) = delta::patch(oldest.root(), delta.root())
            {
                *oldest = next;
            }
        }
    }
}

pub(super) struct Observers {
    policy: ObserverPolicy,
    reels: Vec<Reel>,
}

impl Observers {
    pub fn new(policy: ObserverPolicy, teams: &[usize]) -> Self {
        let perspectives = teams
            .iter()
            .copied()
            .map(Some)
            .chain(policy.allow_omniscient.then_some(None));
        Self {
            policy,
            reels: perspectives
                .map(|team| Reel {
                    team,
                    frames: VecDeque::new(),
                    ends: None,
                    before_newest: None,
                    bytes: 0,
                })
                .collect(),
        }
    }
}

impl<G: Game> Match<G> {
    pub(super) fn record_frames(&mut self) {
        let Some(Observers { policy, reels }) = &mut self.observers else {
            return;
        };
        let (now, share) = (self.host.clock.now(), policy.max_bytes / reels.len() as u64);
        let outcomes = self
            .standings
            .as_ref()
            .map(|_| self.outcomes.to_tape(&self.guarded.manifest));
        for reel in reels {
            let written = match reel.team {
                Some(team) => self.guarded.view(team, true),
                None => self.guarded.observer_view(),
            };
            // Observers learn the outcome even if the last view is dropped.
            let last = || {
                reel.ends
                    .as_ref()
                    .filter(|_| outcomes.is_some())
                    .map(|(_, newest)| newest.clone())
            };
            if let Some(world) = written.ok().or_else(last) {
                reel.thin(share, policy.min_delay_ms, now);
                if let Err(fault) = reel.add(world, self.tick, now, outcomes.clone()) {
                    self.guarded
                        .callback_failed(Channel::Observer, GameError(fault.to_string()));
                }
                reel.trim(share, now - policy.max_age_ms as f64);
            }
        }
    }

    fn read_grant(&self, given: &Arg<'_>) -> Result<Grant, Error> {
        let observers = self
            .observers
            .as_ref()
            .ok_or_else(|| ErrorCode::Forbidden.because("the match has no observerPolicy"))?;
        let (policy, teams) = (observers.policy, &self.guarded.manifest.teams);
        let team = match given.get("kind").word()? {
            GrantKind::Team => Some(
                given
                    .closed(&["kind", "team", "delayMs"])?
                    .get("team")
                    .name_in(teams)?,
            ),
            GrantKind::Omniscient if !policy.allow_omniscient => {
                return Err(ErrorCode::Forbidden.because("the match allows no omniscient observer"));
            }
            // The game has one observer view, which shows everyone.
            GrantKind::Omniscient
                if given
                    .closed(&["kind", "teams", "delayMs"])?
                    .get("teams")
                    .names_in(teams)?
                    == self.sides.teams =>
            {
                None
            }
            GrantKind::Omniscient => {
                return Err(given
                    .get("teams")
                    .fault(SchemaCode::Range, "every team of the match"));
            }
        };
        team.map(|team| self.team_place(team)).transpose()?;
        Ok(Grant {
            team,
            delay_ms: given
                .get("delayMs")
                .int(policy.min_delay_ms..=policy.max_age_ms - 1)?,
        })
    }

    /// Whether `grant` would show `owner` more than a team that they could still help. They can help a
    /// team whose seat they have left, and the allies of one that is out.
    fn is_unfair(&self, owner: &str, grant: Grant) -> bool {
        let side_plays = |team: usize| {
            self.sides
                .allies_of(team)
                .iter()
                .any(|ally| !self.outcomes.is_out(*ally))
        };
        let teams = self.owners.teams_of(owner);
        self.is_running()
            && teams
                .iter()
                .any(|team| side_plays(*team) && grant.team != Some(*team))
    }

    pub(super) fn mint_observer_token(
        &mut self,
        grant: &Arg<'_>,
        owner: &str,
        lifetime: Option<Millis>,
    ) -> Result<String, Error> {
        let grant = self.read_grant(grant)?;
        if self.is_unfair(owner, grant) {
            return Err(ErrorCode::Forbidden
                .because("an owner whose team or ally still plays may watch only that team"));
        }
        self.mint(
            Principal::watcher(PrincipalKind::Observer),
            lifetime,
            Some((owner.into(), grant)),
        )
    }

    /// For an observer who has since been given a seat.
    pub(super) fn revoke_unfair_observers(&mut self) {
        let unfair: Vec<_> = self
            .tokens
            .observers()
            .filter(|(owner, grant)| self.is_unfair(owner, *grant))
            .map(|(owner, grant)| (owner.clone(), grant.team))
            .collect();
        self.revoke_where(|token| {
            token
                .observer
                .as_ref()
                .is_some_and(|(owner, grant)| unfair.contains(&(owner.clone(), grant.team)))
        });
    }

    /// The released frames after `after`. A reader that is new or has fallen behind gets a whole world first.
    pub(super) fn observer_frames(&self, grant: &Arg<'_>, after: u64) -> Result<Vec<Tape>, Error> {
        let (grant, now) = (self.read_grant(grant)?, self.host.clock.now());
        let reel = self
            .observers
            .iter()
            .flat_map(|observers| &observers.reels)
            .find(|reel| reel.team == grant.team);
        let Some((frames, (oldest, _))) =
            reel.and_then(|reel| Some((&reel.frames, reel.ends.as_ref()?)))
        else {
            return Ok(Vec::new());
        };
        let release = |frame: &Frame| frame.recorded_at + grant.delay_ms as f64;
        let unread = frames.partition_point(|frame| frame.sequence <= after);
        let describe = |(index, frame): (usize, &Frame)| {
            object! {
                "sequence" => frame.sequence,
                "tick" => frame.tick,
                "recordedAt" => frame.recorded_at,
                "releaseAt" => release(frame),
                "perspective" => grant.team.map_or("all", |team| &self.guarded.manifest.teams[team]),
                "world" => (index == 0).then_some(oldest),
                "delta" => frame.delta.as_ref().filter(|_| index > 0),
                "outcomes" => frame.outcomes,
            }
        };
        Ok((unread..)
            .zip(frames.range(unread..))
            .take_while(|(_, frame)| release(frame) <= now)
            .map(describe)
            .collect())
    }
}
