//! The core briefing: what an agent reads first.

use super::Guide;
use super::intents::example_for;
use super::shorten::shorten_together;
use super::size::json_units;
use crate::data::{Emit, Map, Tape, Value};
use crate::manifest::{CONTROL_PLANE_VERSION, Manifest, Names, RESULT_TEXT_MAX};
use crate::object;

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
    let skills = guide
        .skills
        .iter()
        .map(|skill| object! { "name" => skill.name, "description" => skill.description });
    object! {
        "controlPlane" => CONTROL_PLANE_VERSION,
        "phase" => if seat.in_match { "match" } else { "lobby" },
        "game" => object! {
            "id" => id, "version" => version, "title" => title, "doc" => doc, "tickRate" => tick_rate,
        },
        "seat" => object! {
            "team" => seat.team.map(|team| &teams[team]),
            "role" => roles[seat.role],
            "roleDoc" => manifest.role_docs[seat.role],
        },
        "start" => first_steps(guide, seat, shortened),
        "observationScope" => observation_scope(manifest, seat.role),
        "teams" => seat.teams.map_or_else(|| teams.iter().collect(), |playing| named(teams, playing)),
        "alliances" => seat.alliances,
        "roles" => Vec::from_iter(roles),
        "scopes" => seat.scopes,
        "mandate" => seat.mandate,
        "intents" => Vec::from_iter(intents.map(|(kind, _)| kind)),
        "topics" => guide.topics.index,
        "skills" => Vec::from_iter(skills),
        "surfaceHash" => guide.surface_hash,
    }
}

fn named<'a>(names: &'a Names, indices: &[usize]) -> Vec<&'a String> {
    indices.iter().map(|index| &names[*index]).collect()
}

fn observation_scope(manifest: &Manifest, role: usize) -> Option<Tape> {
    let sections = &manifest.observation_scope.as_ref()?.sections;
    let full = manifest.resolve_detail(role, None)?;
    let summary: Vec<_> = (0..sections.len())
        .filter(|index| full.binary_search(index).is_err())
        .collect();
    Some(object! { "full" => named(sections, &full), "summary" => named(sections, &summary) })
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
