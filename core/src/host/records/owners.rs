//! Remembers for which teams each owner has held a seat, even after they have left it.

use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct Owners {
    teams_held: HashMap<String, Vec<usize>>,
    /// The alliance for which each owner first played.
    first_groups: HashMap<String, usize>,
    has_opposed: bool,
}

impl Owners {
    pub(super) fn note_holder(&mut self, owner: &str, team: usize) {
        let teams = self.teams_held.entry(owner.into()).or_default();
        if !teams.contains(&team) {
            teams.push(team);
        }
    }

    /// For an owner whose seat is driven by themselves, their agent or their policy.
    pub(super) fn note_player(&mut self, owner: &str, group: usize) {
        let first_group = *self.first_groups.entry(owner.into()).or_insert(group);
        if first_group != group {
            self.has_opposed = true;
        }
    }

    pub fn teams_of(&self, owner: &str) -> &[usize] {
        self.teams_held.get(owner).map_or(&[], Vec::as_slice)
    }

    /// Whether one owner has played on two teams that are not allied.
    pub fn has_opposed(&self) -> bool {
        self.has_opposed
    }
}
