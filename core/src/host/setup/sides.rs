//! The teams of a match, and who is allied with whom.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::data::{Emit, Serde, Tape};
use crate::host::game::Setup;
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode, Seat, TeamName};
use crate::schema::cursor::utf16_len;

const MAX_ALLIANCE_ID_CHARS: usize = 256;

/// Alliances by id, each with its teams.
pub type Alliances = Vec<(String, Vec<usize>)>;

/// Alliances in a result. JSON has them as an object.
#[derive(Clone, Debug)]
pub struct NamedAlliances(pub Vec<(String, Vec<TeamName>)>);

impl Serialize for NamedAlliances {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(id, teams)| (id, teams)))
    }
}

/// What a game was created from, which is all that it takes to create it again.
#[derive(Clone)]
pub(crate) struct Sides {
    manifest: Arc<Manifest>,
    seed: u64,
    options: Option<Tape>,
    /// In manifest order.
    teams: Vec<usize>,
    /// The alliances, or without any each team under its own name.
    groups: Alliances,
    /// The position in `groups` of each team of the match.
    group_by_team: HashMap<usize, usize>,
    /// As the game gets them. `None` if the match has no alliances.
    alliances: Option<Tape>,
}

/// From an object of team names, as options and replays have it.
pub(crate) fn read_alliances(manifest: &Manifest, given: &Arg<'_>) -> Result<Alliances, Error> {
    let read = |(id, teams): (&str, Arg<'_>)| Ok((id.into(), teams.names_in(&manifest.teams)?));
    given.entries()?.into_iter().map(read).collect()
}

/// The chosen teams in manifest order; without a choice, all.
pub(crate) fn chosen_teams(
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

fn team_names(manifest: &Manifest, teams: &[usize]) -> Vec<TeamName> {
    teams
        .iter()
        .map(|team| TeamName::of(manifest, *team))
        .collect()
}

fn named_alliances(manifest: &Manifest, groups: &Alliances) -> NamedAlliances {
    NamedAlliances(
        groups
            .iter()
            .map(|(id, teams)| (id.clone(), team_names(manifest, teams)))
            .collect(),
    )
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
        }
        if manifest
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
    /// `teams` come from [`chosen_teams`], and `options` have been checked.
    pub fn new(
        manifest: &Arc<Manifest>,
        seed: u64,
        options: Option<Tape>,
        teams: Vec<usize>,
        alliances: Option<Alliances>,
    ) -> Result<Self, Error> {
        let given = alliances
            .map(|groups| checked_alliances(manifest, &teams, groups))
            .transpose()?;
        let alliances = given
            .as_ref()
            .map(|groups| Serde(named_alliances(manifest, groups)).to_tape());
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
            manifest: Arc::clone(manifest),
            seed,
            options,
            teams,
            groups,
            group_by_team,
            alliances,
        })
    }

    pub fn setup(&self) -> Setup<'_> {
        Setup {
            seed: self.seed,
            teams: &self.teams,
            alliances: self.alliances.as_ref().map(Tape::root),
            options: self.options.as_ref().map(Tape::root),
        }
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn options(&self) -> Option<&Tape> {
        self.options.as_ref()
    }

    /// In manifest order.
    pub fn teams(&self) -> &[usize] {
        &self.teams
    }

    pub fn team_names(&self) -> Vec<TeamName> {
        team_names(&self.manifest, &self.teams)
    }

    pub fn alliances(&self) -> Option<&Alliances> {
        self.alliances.is_some().then_some(&self.groups)
    }

    pub fn named_alliances(&self) -> Option<NamedAlliances> {
        self.alliances()
            .map(|groups| named_alliances(&self.manifest, groups))
    }

    /// The alliances, or without any each team under its own name.
    pub fn groups(&self) -> &Alliances {
        &self.groups
    }

    /// The position in [`Self::groups`] of a team of the match.
    pub fn group_of(&self, team: usize) -> usize {
        self.group_by_team[&team]
    }

    /// The teams that are allied with a team of the match, and that team itself.
    pub fn allies_of(&self, team: usize) -> &[usize] {
        &self.groups[self.group_of(team)].1
    }

    /// Every seat, in seat order.
    pub fn seats(&self) -> impl Iterator<Item = Seat> {
        let roles = self.manifest.roles.len();
        self.teams
            .iter()
            .flat_map(move |&team| (0..roles).map(move |role| Seat { team, role }))
    }

    /// The position of `team` among the match's teams. It is `invalid` if that does not take part.
    pub fn position_of(&self, team: usize) -> Result<usize, Error> {
        self.teams.binary_search(&team).map_err(|_| {
            let name = self
                .manifest
                .teams
                .get_index(team)
                .cloned()
                .unwrap_or_else(|| team.to_string());
            ErrorCode::Invalid.because(format_args!("team {name} is not in this match"))
        })
    }

    /// The position of `seat` among [`Self::seats`], which is called its place.
    pub fn place_of(&self, seat: Seat) -> Result<usize, Error> {
        let roles = self.manifest.roles.len();
        if seat.role >= roles {
            return Err(
                ErrorCode::Invalid.because(format_args!("the manifest has no role {}", seat.role))
            );
        }
        Ok(self.position_of(seat.team)? * roles + seat.role)
    }

    /// The seed of one seat's policy. Hashing keeps it from giving away the game's seed or another seat's.
    /// `number` tells apart the seat's policies, since everyone has seen what the earlier ones did.
    pub fn policy_seed(&self, seat: Seat, number: u64) -> u64 {
        let (seed, team, role) = (
            self.seed,
            &self.manifest.teams[seat.team],
            &self.manifest.roles[seat.role],
        );
        let digest = Sha256::digest(format!("playerthree/policy:{seed}:{team}:{role}:{number}"));
        digest[..6]
            .iter()
            .fold(0, |seed, byte| seed << 8 | u64::from(*byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::arena;

    #[test]
    fn places_count_only_the_teams_that_take_part() {
        let sides = Sides::new(&arena(), 1, None, vec![0, 2], None).unwrap();
        let places: Vec<usize> = sides
            .seats()
            .map(|seat| sides.place_of(seat).unwrap())
            .collect();
        assert_eq!(places, [0, 1, 2, 3, 4, 5]);
        let absent = sides.place_of(Seat { team: 1, role: 0 }).unwrap_err();
        assert_eq!(absent.message, "team blue is not in this match");
    }

    #[test]
    fn alliances_must_divide_the_teams() {
        let is_taken = |groups: &[(&str, &[usize])]| {
            let groups = groups
                .iter()
                .map(|(id, teams)| (id.to_string(), teams.to_vec()))
                .collect();
            Sides::new(&arena(), 1, None, vec![0, 1, 2], Some(groups)).is_ok()
        };
        assert!(is_taken(&[("a", &[2, 0]), ("blue", &[1])]));
        assert!(!is_taken(&[("a", &[0, 1]), ("b", &[1, 2])]));
        assert!(!is_taken(&[("blue", &[0, 2]), ("b", &[1])]));
    }
}
