//! Describes a commander to its owner, from its record and from what this host knows.

use crate::data::{Emit, Serde, Tape};
use crate::library::context::LibraryContext;
use crate::library::records::Commander;
use crate::library::routing::{LiveCommander, SeatLink};
use crate::library::state::LockedState;
use crate::object;

pub(super) fn describe(
    context: &LibraryContext,
    state: &LockedState,
    commander: &Commander,
) -> Tape {
    let live = state.routing.commander(&commander.id);
    let routes = live.map_or(&[][..], LiveCommander::roles);
    let mut approvals = Vec::new();
    let mut reservations = Vec::new();
    for (role, route) in context.manifest.roles.iter().zip(routes) {
        if let Some(approval) = route.desk().approval() {
            approvals.push(object! { "role" => role, "approval" => approval });
        }
        if let Some(offer) = route.offer() {
            let team = &context.manifest.teams[offer.team];
            reservations
                .push(object! { "team" => team, "role" => role, "ready" => route.is_ready() });
        }
    }
    let seen_here = live
        .and_then(LiveCommander::seen_at)
        .map(|seen| seen as u64);
    let activity = object! {
        "id" => commander.id,
        "policy" => object! { "activeByRole" => Serde(&commander.active_by_role), "versions" => Serde(&commander.versions) },
        "record" => Serde(commander.record),
        "lastPractice" => commander.last_practice.to_tape(),
        "approvals" => approvals,
        "connected" => live.is_some_and(|live| live.is_connected(context.clock.now())),
        "lastSeenAt" => seen_here.max(commander.last_seen_at).to_tape(),
        "seated" => describe_seating(state, commander).to_tape(),
        "reservations" => reservations,
    };
    let settings = context.settings.describe(&context.settings.of(commander));
    let setup = Tape::overlay(Tape::of(&commander.identity).root(), settings.root());
    Tape::overlay(setup.root(), activity.root())
}

/// `{match, team, roles}`, on whichever host the commander is seated.
fn describe_seating(state: &LockedState, commander: &Commander) -> Option<Tape> {
    let here = state.routing.seats_of(&commander.id).map(SeatLink::lease);
    let leases: Vec<_> = here
        .chain(state.cache.hosts().leases_elsewhere(commander))
        .collect();
    let first = leases.first()?;
    let roles: Vec<_> = leases.iter().map(|lease| &lease.role).collect();
    Some(object! { "match" => first.match_id, "team" => first.team, "roles" => roles })
}
