//! Decides whether commanders and saved policies may take the seats that a match assigns them.

use crate::control::settings::SeatSettings;
use crate::host::{Assignment, Controller, Error, ErrorCode, PolicyChoice};
use crate::library::context::LibraryContext;
use crate::library::errors::seated_elsewhere;
use crate::library::pool::PublishedPolicies;
use crate::library::records::Commander;
use crate::library::state::LockedState;
use crate::library::types::{CommanderIdentity, CommanderKind};

fn invalid(reason: &str) -> Error {
    ErrorCode::Invalid.because(reason)
}

/// Two agents of one owner could share what they see, unless each runs in a session of its own.
fn may_oppose(one: &CommanderIdentity, other: &CommanderIdentity) -> bool {
    let agent = CommanderKind::Agent;
    let are_agents = one.kind == agent && other.kind == agent;
    !are_agents || (one.isolation.independent_sessions && other.isolation.independent_sessions)
}

/// One check of the assignments that a match makes together.
pub(super) struct SeatingRules<'a> {
    context: &'a LibraryContext,
    state: &'a LockedState,
    pool: &'a PublishedPolicies,
    match_id: &'a str,
    assignments: &'a [Assignment],
}

impl<'a> SeatingRules<'a> {
    pub fn new(
        context: &'a LibraryContext,
        state: &'a LockedState,
        pool: &'a PublishedPolicies,
        match_id: &'a str,
        assignments: &'a [Assignment],
    ) -> Self {
        Self {
            context,
            state,
            pool,
            match_id,
            assignments,
        }
    }

    /// For each assignment, the settings of its commander if it has one.
    pub fn check_all(&self) -> Result<Vec<Option<SeatSettings>>, Error> {
        self.assignments
            .iter()
            .map(|assignment| self.check(assignment))
            .collect()
    }

    fn check(&self, assignment: &Assignment) -> Result<Option<SeatSettings>, Error> {
        let commander = match &assignment.commander {
            Some(id) => Some(self.state.cache().commander(&assignment.owner, id)?),
            None => None,
        };
        self.check_policy(assignment, commander)?;
        let Some(commander) = commander else {
            return Ok(None);
        };
        if !self
            .context
            .roles_of(commander)
            .contains(&assignment.seat.role)
            || Controller::from(commander.identity.kind) != assignment.kind
        {
            return Err(invalid("the seat's role and kind must be the commander's"));
        }
        self.check_other_seats(assignment, commander)?;
        Ok(Some(self.context.settings.of(commander)))
    }

    fn check_policy(
        &self,
        assignment: &Assignment,
        commander: Option<&Commander>,
    ) -> Result<(), Error> {
        let role = assignment.seat.role;
        match &assignment.policy {
            None => Ok(()),
            Some(PolicyChoice::Pool(id)) if assignment.kind == Controller::Policy => {
                self.pool.check_choice(self.state.cache(), role, id)
            }
            Some(PolicyChoice::Pool(_)) => Err(invalid(
                "only a seat of the kind policy can play a pool policy",
            )),
            Some(PolicyChoice::Version(version)) => {
                let role = &self.context.manifest.roles[role];
                match commander.and_then(|commander| commander.version(role, *version)) {
                    Some(_) => Ok(()),
                    None => Err(invalid(
                        "the version must be one that the seat's commander keeps for the role",
                    )),
                }
            }
        }
    }

    /// The rules between this seat and the others that the owner's commanders hold or are about to.
    fn check_other_seats(
        &self,
        assignment: &Assignment,
        commander: &Commander,
    ) -> Result<(), Error> {
        let cache = self.state.cache();
        if cache.hosts().leases_elsewhere(commander).next().is_some() {
            return Err(seated_elsewhere());
        }
        let team = assignment.seat.team;
        for other in &cache.owner(&assignment.owner)?.commanders {
            let is_itself = other.id == commander.id;
            let mut is_opposed = self.assignments.iter().any(|given| {
                given.commander.as_ref() == Some(&other.id) && given.seat.team != team
            });
            if is_itself && is_opposed {
                return Err(invalid("a commander can play for only one team"));
            }
            for held in self.state.routing().seats_of(&other.id) {
                let is_in_this_match = held.lease().match_id == self.match_id;
                let is_reassigned = is_in_this_match
                    && self
                        .assignments
                        .iter()
                        .any(|given| given.seat == held.seat());
                if is_reassigned {
                    continue;
                }
                let is_on_other_team = held.seat().team != team;
                if is_itself && (!is_in_this_match || is_on_other_team) {
                    return Err(seated_elsewhere());
                }
                is_opposed |= is_in_this_match && is_on_other_team;
            }
            if is_opposed && !may_oppose(&commander.identity, &other.identity) {
                return Err(ErrorCode::Forbidden.because(
                    "one owner's agents on different teams each need independentSessions",
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::fixtures::commander;

    #[test]
    fn opposed_agents_both_need_sessions_of_their_own() {
        let shared = commander("ada").identity;
        let mut independent = shared.clone();
        independent.isolation.independent_sessions = true;
        let policy = CommanderIdentity {
            kind: CommanderKind::Policy,
            ..shared.clone()
        };
        assert!(!may_oppose(&shared, &independent));
        assert!(may_oppose(&independent, &independent));
        assert!(may_oppose(&shared, &policy));
    }
}
