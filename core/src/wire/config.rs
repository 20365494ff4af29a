//! Decodes the options of a host and of a match.

use super::shape::shapes;
use crate::data::{Emit, Tape, Value};
use crate::host::{
    Assignment, BotSeat, HostConfig, MatchConfig, ObserverPolicy, Persistence, PolicyChoice,
    read_alliances,
};
use crate::manifest::Manifest;
use crate::model::{Arg, Controller, Error, Seat};

shapes! {
    const HOST_OPTIONS = HostOptions {
        /// Matches that may exist at once.
        Optional maxMatches: "number",
        /// Counted work for each policy call, 1 to 10^10, in place of the manifest's `msPerCall`.
        Optional fuel: "number",
        /// The default match options.
        Optional matchOptions: "MatchOptionsOf<M>",
        /// The default teams; without them, all.
        Optional teams: "readonly TeamOf<M>[]",
    }

    const MATCH_OPTIONS = CreateMatchOptions {
        /// A safe whole number from 0. The default is random. It fixes every seat's `Math.random`
        /// too, so keep it secret until the match is over, and draw all 53 bits: a policy can find
        /// a small seed by trying them all.
        Optional seed: "number",
        /// Laid over the host's `matchOptions`.
        Optional options: "MatchOptionsOf<M>",
        Optional teams: "readonly TeamOf<M>[]",
        /// Each team is in exactly one.
        Optional alliances: "Readonly<Record<string, readonly TeamOf<M>[]>>",
        /// The default is `bot`.
        Optional controllers: "ByTeam<M, Partial<Record<RoleOf<M>, Controller>>>",
        /// The default is the second strongest.
        Optional botLevel: "ByTeam<M, OpponentOf<M>>",
        Optional botSeats: "readonly BotSeat[]",
        Optional assignments: "readonly Assignment[]",
        /// With assignments, holds the start for a ready check of at most this long, 0 to 600.
        Optional readySeconds: "number",
        /// How often view streams push. The default is `tickRate`.
        Optional viewHz: "number",
        /// A value of `manifest.lobby`, for the agents of a held match.
        Optional lobby: "Record<string, unknown>",
        Optional observerPolicy: "ObserverPolicy",
        /// A match with no end, which keeps copies of itself. It needs the adapter's `clone`.
        Optional persistent: "Persistence",
        Optional metricSampleEveryTicks: "number",
        /// What becomes of a `policy` seat whose policy is spent or could not be installed. The
        /// default is `idle`.
        Optional whenPolicyFails: "WhenPolicyFails",
        /// Whether the match steps itself: at the manifest's `tickRate`, or with turns whenever it can.
        /// The default is true.
        Optional realtime: "boolean",
        /// How long a step waits for its policies. One that is not done by then misses the round,
        /// and its intents arrive in the next.
        Optional roundDeadlineMs: "number",
        /// Whether `control.intents` also limits `match.seat(…).act`. The default is false.
        Optional throttleLocalHumans: "boolean",
    }

    const BOT_SEAT = BotSeat {
        Required team: "TeamOf<M>",
        Required role: "RoleOf<M>",
        Required level: "OpponentOf<M>",
        /// It must fit the definition's `botOptions`.
        Optional options: "Record<string, unknown>",
    }

    /// Who holds a seat.
    pub(super) const ASSIGNMENT = Assignment {
        Required team: "TeamOf<M>",
        Required role: "RoleOf<M>",
        /// The game's own name for the player.
        Required owner: "string",
        Required kind: "Controller",
        /// Whether the owner also plays the seat by hand.
        Optional ownerControl: "boolean",
        /// One of the owner's commanders, of this kind and with this role. The seat takes over its
        /// settings and policy.
        Optional commander: "CommanderChoice",
        /// A version that the commander keeps, or an entry of the pool. The default is the
        /// commander's active version.
        Optional policy: "VersionChoice | PoolChoice",
    }

    const COMMANDER_CHOICE = CommanderChoice {
        Required id: "string",
    }

    const VERSION_CHOICE = VersionChoice {
        Required version: "number",
    }

    const POOL_CHOICE = PoolChoice {
        Required policyId: "string",
    }

    const PERSISTENCE = Persistence {
        Required checkpointTicks: "number",
        /// How many copies it keeps, 2 to 100.
        Required checkpoints: "number",
    }

    const OBSERVER_POLICY = ObserverPolicy {
        /// It needs `manifest.observer`.
        Required allowOmniscient: "boolean",
        /// It needs a `minDelayMs` of at least three minutes.
        Required public: "boolean",
        Required minDelayMs: "number",
        /// Of all frames that are kept. The default is 64 MiB.
        Optional maxBytes: "number",
        /// The default is ten minutes more than `minDelayMs`. A grant's delay must be less.
        Optional maxAgeMs: "number",
    }
}

/// A value of the game's own, which a schema checks later.
pub(super) fn unchecked(given: &Arg<'_>) -> Option<Tape> {
    given.raw().map(|value| value.to_tape())
}

/// Reads `{team, role}`.
pub fn seat(manifest: &Manifest, given: Value<'_>) -> Result<Seat, Error> {
    Arg::from_game("Seat", Some(given)).seat(manifest)
}

/// Reads the list of `{team, role}` that a game's `toMove` gave.
pub fn seats_to_move(manifest: &Manifest, given: Value<'_>) -> Result<Vec<Seat>, Error> {
    Arg::from_game("toMove()", Some(given)).list(usize::MAX, |seat| seat.seat(manifest))
}

/// Reads `{maxMatches?, fuel?, matchOptions?, teams?}`.
pub fn host_config(manifest: &Manifest, given: Value<'_>) -> Result<HostConfig, Error> {
    let given = Arg::from_game("HostOptions", Some(given));
    given.closed(HOST_OPTIONS.members)?;
    Ok(HostConfig {
        max_matches: given
            .get("maxMatches")
            .optional(Arg::count)?
            .map(|count| count as usize),
        fuel: given
            .get("fuel")
            .optional(|fuel| fuel.int(crate::limits::FUEL))?,
        match_options: unchecked(&given.get("matchOptions")),
        teams: given
            .get("teams")
            .optional(|teams| teams.names_in(&manifest.teams))?,
        ..HostConfig::default()
    })
}

/// Reads the options of `createMatch`.
pub fn match_config(manifest: &Manifest, given: Value<'_>) -> Result<MatchConfig, Error> {
    let given = Arg::from_game("MatchOptions", Some(given));
    given.closed(MATCH_OPTIONS.members)?;
    let seats = manifest.teams.len() * manifest.roles.len();
    Ok(MatchConfig {
        controllers: given
            .get("controllers")
            .optional(|map| controllers(manifest, map))?
            .unwrap_or_default(),
        seed: given.get("seed").optional(Arg::count)?,
        options: unchecked(&given.get("options")),
        teams: given
            .get("teams")
            .optional(|teams| teams.names_in(&manifest.teams))?,
        alliances: given
            .get("alliances")
            .optional(|alliances| read_alliances(manifest, alliances))?,
        bot_levels: given
            .get("botLevel")
            .optional(|map| bot_levels(manifest, map))?
            .unwrap_or_default(),
        bot_seats: given
            .get("botSeats")
            .optional(|all| all.list(seats, |one| bot_seat(manifest, one)))?
            .unwrap_or_default(),
        assignments: given
            .get("assignments")
            .optional(|all| all.list(seats, |one| assignment(manifest, one)))?
            .unwrap_or_default(),
        ready_seconds: given.get("readySeconds").optional(Arg::bounded)?,
        view_hz: given.get("viewHz").optional(Arg::bounded)?,
        lobby: unchecked(&given.get("lobby")),
        observer_policy: given.get("observerPolicy").optional(observer_policy)?,
        persistent: given.get("persistent").optional(persistence)?,
        when_policy_fails: given
            .get("whenPolicyFails")
            .optional(Arg::word)?
            .unwrap_or_default(),
        realtime: given.get("realtime").optional(Arg::bool)?,
        round_deadline: given.get("roundDeadlineMs").optional(Arg::bounded)?,
        throttle_local_humans: given
            .get("throttleLocalHumans")
            .optional(Arg::bool)?
            .unwrap_or(false),
        metric_sample_every_ticks: given.get("metricSampleEveryTicks").optional(Arg::bounded)?,
    })
}

fn controllers(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<(Seat, Controller)>, Error> {
    let mut controllers = Vec::new();
    for (team, roles) in given.by_name(&manifest.teams)? {
        for (role, controller) in roles.by_name(&manifest.roles)? {
            controllers.push((Seat { team, role }, controller.word()?));
        }
    }
    Ok(controllers)
}

fn bot_levels(manifest: &Manifest, given: &Arg<'_>) -> Result<Vec<(usize, usize)>, Error> {
    let read = |(team, level): (usize, Arg<'_>)| Ok((team, level.name_in(&manifest.opponents)?));
    given
        .by_name(&manifest.teams)?
        .into_iter()
        .map(read)
        .collect()
}

fn bot_seat(manifest: &Manifest, given: &Arg<'_>) -> Result<BotSeat, Error> {
    given.closed(BOT_SEAT.members)?;
    Ok(BotSeat {
        seat: given.seat(manifest)?,
        level: given.get("level").name_in(&manifest.opponents)?,
        options: unchecked(&given.get("options")),
    })
}

pub(super) fn assignment(manifest: &Manifest, given: &Arg<'_>) -> Result<Assignment, Error> {
    given.closed(ASSIGNMENT.members)?;
    Ok(Assignment {
        seat: given.seat(manifest)?,
        owner: given.get("owner").exact_str()?.into(),
        kind: given.get("kind").word()?,
        owner_control: given
            .get("ownerControl")
            .optional(Arg::bool)?
            .unwrap_or(false),
        commander: given.get("commander").optional(|named| {
            Ok(named
                .closed(COMMANDER_CHOICE.members)?
                .get("id")
                .str()?
                .into())
        })?,
        policy: given.get("policy").optional(policy_choice)?,
    })
}

fn policy_choice(given: &Arg<'_>) -> Result<PolicyChoice, Error> {
    if given.get("policyId").raw().is_some() {
        return Ok(PolicyChoice::Pool(
            given
                .closed(POOL_CHOICE.members)?
                .get("policyId")
                .str()?
                .into(),
        ));
    }
    Ok(PolicyChoice::Version(
        given
            .closed(VERSION_CHOICE.members)?
            .get("version")
            .version()?,
    ))
}

fn persistence(given: &Arg<'_>) -> Result<Persistence, Error> {
    given.closed(PERSISTENCE.members)?;
    Ok(Persistence {
        checkpoint_ticks: given.get("checkpointTicks").bounded()?,
        checkpoints: given.get("checkpoints").bounded()?,
    })
}

fn observer_policy(given: &Arg<'_>) -> Result<ObserverPolicy, Error> {
    given.closed(OBSERVER_POLICY.members)?;
    let allow_omniscient = given.get("allowOmniscient").bool()?;
    let public = given.get("public").bool()?;
    let min_delay_ms = given
        .get("minDelayMs")
        .int(ObserverPolicy::allowed_min_delays(public))?;
    Ok(ObserverPolicy {
        allow_omniscient,
        public,
        min_delay_ms,
        max_age_ms: given
            .get("maxAgeMs")
            .optional(|age| age.int(ObserverPolicy::allowed_max_ages(min_delay_ms)))?,
        max_bytes: given
            .get("maxBytes")
            .optional(|bytes| bytes.int(ObserverPolicy::ALLOWED_MAX_BYTES))?,
    })
}
