//! Principals and observers' grants in JSON.

use serde::Serialize;

use super::encode;
use crate::control::principal::{Principal, PrincipalKind};
use crate::data::{Tape, Value};
use crate::host::{Game, Match, NO_TOKEN, ObserverGrant};
use crate::model::{Arg, Error, RoleName, TeamName, words};
use crate::schema::SchemaCode;

words! {
    enum GrantKind {
        Team = "team",
        Omniscient = "omniscient",
    }
}

/// What an observer may watch, and how late.
#[derive(Serialize)]
#[serde(
    tag = "kind",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ObserverGrant"))]
pub(crate) enum GrantJson {
    Team {
        team: TeamName,
        delay_ms: u64,
    },
    Omniscient {
        #[cfg_attr(test, ts(type = "readonly string[]"))]
        teams: Vec<TeamName>,
        delay_ms: u64,
    },
}

/// Who is calling. Only one from `authenticate` is accepted, and only for as long as its token is.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Principal"))]
#[cfg_attr(
    test,
    ts(type = "{ match?: string; credential?: number } & (
        | { kind: 'team'; team: string }
        | { kind: 'human' | 'seat'; team: string; role: string }
        | { kind: 'spectator' }
        | { kind: 'observer'; grant: ObserverGrant }
    )")
)]
pub(crate) struct PrincipalJson<'a> {
    kind: PrincipalKind,
    #[serde(rename = "match")]
    match_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<TeamName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<RoleName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    credential: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant: Option<GrantJson>,
}

/// `{kind, match, team?, role?, credential?, grant?}`, for a principal that the match has authenticated.
#[doc(hidden)]
pub fn describe_principal<G: Game>(played: &Match<G>, principal: Principal) -> Tape {
    let manifest = played.manifest();
    let name = |team| TeamName::of(manifest, team);
    let grant = played
        .grant_of(principal)
        .map(|ObserverGrant { team, delay_ms }| match team {
            Some(team) => GrantJson::Team {
                team: name(team),
                delay_ms,
            },
            None => GrantJson::Omniscient {
                teams: played.teams().iter().copied().map(name).collect(),
                delay_ms,
            },
        });
    encode(&PrincipalJson {
        kind: principal.kind,
        match_id: played.id(),
        team: principal.team.map(name),
        role: principal.role.map(|role| RoleName::of(manifest, role)),
        credential: principal.credential,
        grant,
    })
}

/// The reverse of [`describe_principal`]. One without a credential is nobody, and its calls are `bad_token`.
#[doc(hidden)]
pub fn read_principal<G: Game>(
    played: &Match<G>,
    described: Value<'_>,
) -> Result<Principal, Error> {
    let (given, manifest) = (
        Arg::from_game("Principal", Some(described)),
        played.manifest(),
    );
    let is_foreign = given
        .get("match")
        .optional(Arg::str)?
        .is_some_and(|id| id != played.id());
    let principal = match given.get("kind").word()? {
        PrincipalKind::Team => Principal::owner(given.get("team").name_in(&manifest.teams)?),
        kind @ (PrincipalKind::Human | PrincipalKind::Seat) => {
            Principal::of_seat(kind, given.seat(manifest)?)
        }
        kind @ (PrincipalKind::Spectator | PrincipalKind::Observer) => Principal::watcher(kind),
    };
    let presented = given
        .get("credential")
        .optional(Arg::count)?
        .filter(|_| !is_foreign);
    Ok(Principal {
        credential: Some(presented.unwrap_or(NO_TOKEN)),
        ..principal
    })
}

pub(super) fn read_grant<G: Game>(
    played: &Match<G>,
    given: &Arg<'_>,
) -> Result<ObserverGrant, Error> {
    played.require_observers()?;
    let names = &played.manifest().teams;
    let team = match given.get("kind").word()? {
        GrantKind::Team => Some(
            given
                .closed(&["kind", "team", "delayMs"])?
                .get("team")
                .name_in(names)?,
        ),
        GrantKind::Omniscient => None,
    };
    let delays = played.observer_delays(team)?;
    if team.is_none() {
        let teams = given.closed(&["kind", "teams", "delayMs"])?.get("teams");
        // The game has one observer view, which shows everyone.
        if teams.names_in(names)? != played.teams() {
            return Err(teams.fault(SchemaCode::Range, "every team of the match"));
        }
    }
    Ok(ObserverGrant {
        team,
        delay_ms: given.get("delayMs").int(delays)?,
    })
}
