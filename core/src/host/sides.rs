//! The teams of a match, and who is allied with whom.

use std::collections::{HashMap, HashSet};

use super::args::Arg;
use super::{Error, ErrorCode, Setup};
use crate::data::{Emit, Map, Tape};
use crate::manifest::Manifest;
use crate::schema::cursor::utf16_len;

const MAX_ALLIANCE_ID_CHARS: usize = 256;

/// Alliances by id, each with its teams.
pub type Alliances = Vec<(String, Vec<usize>)>;

/// What a game was created from, which is all that it takes to create it again.
#[derive(Clone)]
pub(super) struct Sides {
    pub seed: u64,
    pub options: Option<Tape>,
    /// In manifest order.
    pub teams: Vec<usize>,
    /// The alliances, or without any each team under its own name.
    pub groups: Alliances,
    /// The position in `groups` of each team of the match.
    group_by_team: HashMap<usize, usize>,
    /// As the game gets them.
    pub alliances: Option<Tape>,
}

pub(super) fn read_alliances(manifest: &Manifest, given: &Arg<'_>) -> Result<Alliances, Error> {
    given
        .entries()?
        .into_iter()
        .map(|(id, teams)| Ok((id.into(), teams.names_in(&manifest.teams)?)))
        .collect()
}

/// The chosen teams in manifest order; without a choice, all.
pub(super) fn chosen_teams(
    manifest: &Manifest,
    chosen: Option<&[usize]>,
) -> Result<Vec<usize>, Error> {
    let all = 0..manifest.teams.len();
    let Some(chosen) = chosen else {
        return Ok(all.collect());
    };
    let wanted: HashSet<&usize> = chosen.iter().collect();
    let teams: Vec<usize> = all.filter(|team| wanted.contains(team)).collect();
    if teams.is_empty() || teams.len() != chosen.len() {
        return Err(ErrorCode::Invalid
            .because("teams must be one or more of the manifest's teams, each once"));
    }
    Ok(teams)
}

pub(super) fn team_names<'a>(manifest: &'a Manifest, teams: &[usize]) -> Vec<&'a String> {
    teams.iter().map(|team| &manifest.teams[*team]).collect()
}

/// Sorts each alliance's teams, and refuses alliances that do not divide `teams` among them.
fn checked_alliances(
    manifest: &Manifest,
    teams: &[usize],
    mut groups: Alliances,
) -> Result<Alliances, Error> {
    let mut members: Vec<usize> = groups
        .iter()
        .flat_map(|(_, members)| members)
        .copied()
        .collect();
    members.sort_unstable();
    if members != teams || groups.iter().any(|(_, members)| members.is_empty()) {
        return Err(ErrorCode::Invalid.because(
            "each team of the match must be in exactly one alliance, and none may be empty",
        ));
    }
    for (id, members) in &mut groups {
        members.sort_unstable();
        if !(1..=MAX_ALLIANCE_ID_CHARS).contains(&utf16_len(id)) {
            return Err(
                ErrorCode::Invalid.because("an alliance's id must be 1 to 256 characters long")
            );
        } else if manifest
            .teams
            .get_index_of(id)
            .is_some_and(|team| !members.contains(&team))
        {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the alliance {id} must contain the team of that name"
            )));
        }
    }
    Ok(groups)
}

impl Sides {
    pub fn new(
        manifest: &Manifest,
        seed: u64,
        options: Option<Tape>,
        teams: Vec<usize>,
        alliances: Option<Alliances>,
    ) -> Result<Self, Error> {
        let given = alliances
            .map(|groups| checked_alliances(manifest, &teams, groups))
            .transpose()?;
        let alliances = given.as_ref().map(|groups| {
            Map(groups
                .iter()
                .map(|(id, members)| (id, team_names(manifest, members)))
                .collect())
            .to_tape()
        });
        let groups = given.unwrap_or_else(|| {
            teams
                .iter()
                .map(|team| (manifest.teams[*team].clone(), vec![*team]))
                .collect()
        });
        let mut group_by_team = HashMap::new();
        for (group, (_, members)) in groups.iter().enumerate() {
            group_by_team.extend(members.iter().map(|team| (*team, group)));
        }
        Ok(Self {
            seed,
            options,
            teams,
            groups,
            group_by_team,
            alliances,
        })
    }

    pub fn setup(&self) -> Setup<'_> {
        let [alliances, options] =
            [&self.alliances, &self.options].map(|tape| tape.as_ref().map(Tape::root));
        Setup {
            seed: self.seed,
            teams: &self.teams,
            alliances,
            options,
        }
    }

    /// The position in `groups` of a team of the match.
    pub fn group_of(&self, team: usize) -> usize {
        self.group_by_team[&team]
    }

    /// The teams that are allied with a team of the match, and that team itself.
    pub fn allies_of(&self, team: usize) -> &[usize] {
        &self.groups[self.group_of(team)].1
    }
}
