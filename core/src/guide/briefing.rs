//! The core briefing: what an agent reads first.

use serde::Serialize;

use super::Guide;
use super::intents::example_for;
use super::shorten::shorten_together;
use super::size::json_units;
use crate::data::{Emit, Map, Serde, Tape, Value};
use crate::manifest::{CONTROL_PLANE_VERSION, Manifest, Names, RESULT_TEXT_MAX};

/// One step on each line.
pub(super) const START: &str = include_str!("prose/start.md");

/// The room that a briefing leaves for the `commands` that its tool adds.
pub(crate) const COMMANDS_MAX: usize = 1_000;
const BRIEFING_MAX: usize = RESULT_TEXT_MAX - COMMANDS_MAX;
/// The members that come before the lists when there is not room for all, and the most they then take.
const FAVOURED: [&str; 3] = ["game", "seat", "mandate"];
const FAVOURED_MAX: usize = 13_000;
const NEVER_SHORTENED: [&str; 5] = ["controlPlane", "phase", "start", "scopes", "surfaceHash"];

/// The seat that a briefing is for.
#[derive(Clone, Copy, Debug)]
pub struct Briefed<'a> {
    /// Whether the phase is `match` rather than `lobby`.
    pub in_match: bool,
    /// An index into the manifest's teams, or `None` without a seat.
    pub team: Option<usize>,
    /// An index into the manifest's roles.
    pub role: usize,
    /// The match's teams, or `None` for all of the manifest's.
    pub teams: Option<&'a [usize]>,
    /// The match's alliances, if it has any.
    pub alliances: Option<Value<'a>>,
    /// The list of scopes that the owner has granted.
    pub scopes: Value<'a>,
    /// The owner's mandate.
    pub mandate: Value<'a>,
}

/// What an agent reads first: the rules, its seat and its first steps.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct Briefing<'a> {
    /// The version of the protocol that agents speak.
    #[cfg_attr(test, ts(type = "1"))]
    control_plane: u32,
    phase: Phase,
    game: BriefedGame<'a>,
    seat: BriefedSeat<'a>,
    /// The steps to take, in order.
    start: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    observation_scope: Option<BriefedSections<'a>>,
    #[cfg_attr(test, ts(type = "TeamOf<M>[]"))]
    teams: Vec<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "Record<string, TeamOf<M>[]>"))]
    alliances: Option<Value<'a>>,
    #[cfg_attr(test, ts(type = "RoleOf<M>[]"))]
    roles: Vec<&'a String>,
    #[cfg_attr(test, ts(type = "Scope[]"))]
    scopes: Value<'a>,
    #[cfg_attr(test, ts(type = "MandateOf<M>"))]
    mandate: Value<'a>,
    /// The kinds that the role may send.
    intents: Vec<&'a String>,
    /// Each is `name — summary`.
    topics: &'a [String],
    skills: Vec<BriefedSkill<'a>>,
    surface_hash: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum Phase {
    Lobby,
    Match,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct BriefedGame<'a> {
    id: &'a str,
    version: &'a str,
    title: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    doc: Option<&'a str>,
    /// Only a real-time game has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    tick_rate: Option<f64>,
    /// Only a turn-based game has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    turns: Option<BriefedTurns>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct BriefedTurns {
    /// Absent if a move has no time limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds_per_move: Option<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct BriefedSeat<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, type = "TeamOf<M>"))]
    team: Option<&'a String>,
    #[cfg_attr(test, ts(type = "RoleOf<M>"))]
    role: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    role_doc: Option<&'a str>,
}

/// The sections of the observation that the role sees in full, and those that are summarised.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct BriefedSections<'a> {
    full: Vec<&'a String>,
    summary: Vec<&'a String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct BriefedSkill<'a> {
    name: &'a str,
    description: &'a str,
}

pub(super) fn write(guide: &Guide, seat: &Briefed<'_>) -> Tape {
    let whole = members(guide, seat, false);
    if json_units(whole.root()) <= BRIEFING_MAX {
        whole
    } else {
        fit(members(guide, seat, true).root())
    }
}

fn members(guide: &Guide, seat: &Briefed<'_>, shortened: bool) -> Tape {
    let manifest = &*guide.manifest;
    let Manifest {
        id,
        version,
        title,
        doc,
        tick_rate,
        teams,
        roles,
        ..
    } = manifest;
    let intents = manifest
        .intents
        .iter()
        .filter(|(_, intent)| intent.roles.contains(&seat.role));
    let skills = guide.skills.iter().map(|skill| BriefedSkill {
        name: &skill.name,
        description: &skill.description,
    });
    let turns = manifest.control.turns.map(|mode| BriefedTurns {
        seconds_per_move: mode.seconds_per_move,
    });
    let briefing = Briefing {
        control_plane: CONTROL_PLANE_VERSION,
        phase: if seat.in_match {
            Phase::Match
        } else {
            Phase::Lobby
        },
        game: BriefedGame {
            id,
            version,
            title,
            doc: unless_empty(doc),
            tick_rate: turns.is_none().then_some(*tick_rate),
            turns,
        },
        seat: BriefedSeat {
            team: seat.team.map(|team| &teams[team]),
            role: &roles[seat.role],
            role_doc: unless_empty(&manifest.role_docs[seat.role]),
        },
        start: first_steps(guide, seat, shortened),
        observation_scope: observation_scope(manifest, seat.role),
        teams: seat
            .teams
            .map_or_else(|| teams.iter().collect(), |playing| named(teams, playing)),
        alliances: seat.alliances,
        roles: roles.iter().collect(),
        scopes: seat.scopes,
        mandate: seat.mandate,
        intents: intents.map(|(kind, _)| kind).collect(),
        topics: &guide.topics.index,
        skills: skills.collect(),
        surface_hash: &guide.surface_hash,
    };
    Serde(briefing).to_tape()
}

fn unless_empty(doc: &str) -> Option<&str> {
    Some(doc).filter(|doc| !doc.is_empty())
}

fn named<'a>(names: &'a Names, indices: &[usize]) -> Vec<&'a String> {
    indices.iter().map(|index| &names[*index]).collect()
}

fn observation_scope(manifest: &Manifest, role: usize) -> Option<BriefedSections<'_>> {
    let sections = &manifest.observation_scope.as_ref()?.sections;
    let full = manifest.resolve_detail(role, None)?;
    let summary: Vec<_> = (0..sections.len())
        .filter(|index| full.binary_search(index).is_err())
        .collect();
    Some(BriefedSections {
        full: named(sections, &full),
        summary: named(sections, &summary),
    })
}

/// The steps that a briefing starts an agent on. They leave out what the owner has not allowed.
fn first_steps(guide: &Guide, seat: &Briefed<'_>, shortened: bool) -> Vec<String> {
    let mut facts = guide.facts.clone();
    for scope in ["policy", "practice"] {
        if !seat
            .scopes
            .items()
            .any(|granted| granted.as_str() == Some(scope))
        {
            facts.flag(scope, false);
        }
    }
    facts.flag("in_match", seat.in_match);
    facts.flag(
        "supervised",
        seat.mandate.get("autonomy").and_then(Value::as_str) == Some("supervised"),
    );
    facts.flag("role_docs", !guide.manifest.role_docs[seat.role].is_empty());
    facts.flag("shortened", shortened);
    facts.set("role", Some(&guide.manifest.roles[seat.role]));
    facts.set("example_intent", example_for(&guide.manifest, seat.role));
    facts.render(START).lines().map(str::to_owned).collect()
}

fn fit(briefing: Value<'_>) -> Tape {
    let members = briefing
        .as_object()
        .into_iter()
        .flat_map(|object| object.iter());
    let mut members = Map(members
        .map(|(key, value)| (key.as_str(), value.to_tape()))
        .collect());
    shorten_members(
        &mut members,
        |key| FAVOURED.contains(&key),
        |_| FAVOURED_MAX,
    );
    let excess = json_units(members.to_tape().root()).saturating_sub(BRIEFING_MAX);
    let is_list = |key: &str| !FAVOURED.contains(&key) && !NEVER_SHORTENED.contains(&key);
    shorten_members(&mut members, is_list, |units| units - excess);
    members.to_tape()
}

/// `room` is given the units that the chosen members take now.
fn shorten_members(
    members: &mut Map<&str, Tape>,
    choose: impl Fn(&str) -> bool,
    room: impl Fn(usize) -> usize,
) {
    let chosen: Vec<_> = members
        .0
        .iter_mut()
        .filter(|(key, _)| choose(key))
        .map(|(_, value)| value)
        .collect();
    let values: Vec<_> = chosen.iter().map(|value| value.root()).collect();
    let shortened = shorten_together(&values, room(values.iter().copied().map(json_units).sum()));
    for (value, shortened) in chosen.into_iter().zip(shortened) {
        *value = shortened;
    }
}
