//! Decodes the options of a host and of a match.

use crate::data::{Emit, Tape, Value};
use crate::host::{
    Assignment, BotSeat, HostConfig, MatchConfig, ObserverPolicy, Persistence, PolicyChoice,
    read_alliances,
};
use crate::manifest::Manifest;
use crate::model::{Arg, Controller, Error, Seat};

pub(super) const ASSIGNMENT_MEMBERS: &[&str] = &[
    "team",
    "role",
    "owner",
    "kind",
    "ownerControl",
    "commander",
    "policy",
];

const MATCH_MEMBERS: &[&str] = &[
    "seed",
    "options",
    "teams",
    "alliances",
    "controllers",
    "botLevel",
    "botSeats",
    "assignments",
    "readySeconds",
    "viewHz",
    "lobby",
    "observerPolicy",
    "persistent",
    "metricSampleEveryTicks",
    "whenPolicyFails",
    "realtime",
];

/// A value of the game's own, which a schema checks later.
pub(super) fn unchecked(given: &Arg<'_>) -> Option<Tape> {
    given.raw().map(|value| value.to_tape())
}

/// Reads `{team, role}`.
pub fn seat(manifest: &Manifest, given: Value<'_>) -> Result<Seat, Error> {
    Arg::from_game("Seat", Some(given)).seat(manifest)
}

/// Reads `{maxMatches?, fuel?, matchOptions?, teams?}`.
pub fn host_config(manifest: &Manifest, given: Value<'_>) -> Result<HostConfig, Error> {
    let given = Arg::from_game("HostOptions", Some(given));
    given.closed(&["maxMatches", "fuel", "matchOptions", "teams"])?;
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
    given.closed(MATCH_MEMBERS)?;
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
    given.closed(&["team", "role", "level", "options"])?;
    Ok(BotSeat {
        seat: given.seat(manifest)?,
        level: given.get("level").name_in(&manifest.opponents)?,
        options: unchecked(&given.get("options")),
    })
}

pub(super) fn assignment(manifest: &Manifest, given: &Arg<'_>) -> Result<Assignment, Error> {
    given.closed(ASSIGNMENT_MEMBERS)?;
    Ok(Assignment {
        seat: given.seat(manifest)?,
        owner: given.get("owner").exact_str()?.into(),
        kind: given.get("kind").word()?,
        owner_control: given
            .get("ownerControl")
            .optional(Arg::bool)?
            .unwrap_or(false),
        commander: given
            .get("commander")
            .optional(|named| Ok(named.closed(&["id"])?.get("id").str()?.into()))?,
        policy: given.get("policy").optional(policy_choice)?,
    })
}

fn policy_choice(given: &Arg<'_>) -> Result<PolicyChoice, Error> {
    if given.get("policyId").raw().is_some() {
        return Ok(PolicyChoice::Pool(
            given.closed(&["policyId"])?.get("policyId").str()?.into(),
        ));
    }
    Ok(PolicyChoice::Version(
        given.closed(&["version"])?.get("version").version()?,
    ))
}

fn persistence(given: &Arg<'_>) -> Result<Persistence, Error> {
    given.closed(&["checkpointTicks", "checkpoints"])?;
    Ok(Persistence {
        checkpoint_ticks: given.get("checkpointTicks").bounded()?,
        checkpoints: given.get("checkpoints").bounded()?,
    })
}

fn observer_policy(given: &Arg<'_>) -> Result<ObserverPolicy, Error> {
    given.closed(&[
        "allowOmniscient",
        "public",
        "minDelayMs",
        "maxBytes",
        "maxAgeMs",
    ])?;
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
