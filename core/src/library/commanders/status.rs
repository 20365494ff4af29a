//! Describes a commander to its owner, from its record and from what this host knows.

use crate::data::Emit;
use crate::library::context::LibraryContext;
use crate::library::records::Commander;
use crate::library::routing::{LiveCommander, SeatLink};
use crate::library::state::LockedState;
use crate::library::types::{
    CommanderPolicies, CommanderSeating, CommanderStatus, ReservationStatus, RoleApproval, Stored,
};
use crate::model::{RoleName, Seat};

pub(super) fn describe(
    context: &LibraryContext,
    state: &LockedState,
    commander: &Commander,
) -> CommanderStatus {
    let live = state.routing().commander(&commander.id);
    let routes = live.map_or(&[][..], LiveCommander::roles);
    let mut approvals = Vec::new();
    let mut reservations = Vec::new();
    for (role, route) in routes.iter().enumerate() {
        if let Some(approval) = route.inbox().approval() {
            approvals.push(RoleApproval {
                role: RoleName::of(&context.manifest, role),
                approval,
            });
        }
        if let Some(offer) = route.offer() {
            let seat = Seat {
                team: offer.team,
                role,
            };
            reservations.push(ReservationStatus {
                seat: seat.with_names(&context.manifest),
                ready: route.is_ready(),
            });
        }
    }
    let seen_here = live
        .and_then(LiveCommander::seen_at)
        .map(|seen| seen as u64);
    CommanderStatus {
        identity: commander.identity.clone(),
        settings: context.settings.describe(&context.settings.of(commander)),
        id: commander.id.clone(),
        policy: CommanderPolicies {
            active_by_role: commander.active_by_role.clone(),
            versions: commander.versions.clone(),
        },
        record: commander.record,
        last_practice: commander
            .last_practice
            .as_ref()
            .map(|last| Stored::new(last.to_tape())),
        approvals,
        connected: live.is_some_and(|live| live.is_connected(context.clock.now())),
        last_seen_at: seen_here.max(commander.last_seen_at),
        seated: describe_seating(state, commander),
        reservations,
    }
}

fn describe_seating(state: &LockedState, commander: &Commander) -> Option<CommanderSeating> {
    let here = state.routing().seats_of(&commander.id).map(SeatLink::lease);
    let leases: Vec<_> = here
        .chain(state.cache().hosts().leases_elsewhere(commander))
        .collect();
    let first = leases.first()?;
    Some(CommanderSeating {
        match_id: first.match_id.clone(),
        team: first.team.clone(),
        roles: leases.iter().map(|lease| lease.role.clone()).collect(),
    })
}
