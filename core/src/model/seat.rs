//! Seats, who drives them, and how their teams stand.

use serde::{Serialize, Serializer};

use super::word::words;
use crate::manifest::Manifest;

/// A team and a role, each by its position in the manifest. The order is seat order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    /// Position in `manifest.teams`.
    pub team: usize,
    /// Position in `manifest.roles`.
    pub role: usize,
}

impl Seat {
    /// The seat of the team and the role with these names.
    pub fn named(manifest: &Manifest, team: &str, role: &str) -> Option<Self> {
        Some(Self {
            team: manifest.teams.get_index_of(team)?,
            role: manifest.roles.get_index_of(role)?,
        })
    }

    pub(crate) fn with_names(self, manifest: &Manifest) -> NamedSeat {
        NamedSeat {
            team: TeamName::of(manifest, self.team),
            role: RoleName::of(manifest, self.role),
        }
    }
}

macro_rules! name_in {
    ($(#[$meta:meta])* $type:ident, $names:ident) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $type {
            position: usize,
            name: String,
        }

        impl $type {
            pub(crate) fn of(manifest: &Manifest, position: usize) -> Self {
                Self { position, name: manifest.$names[position].clone() }
            }

            /// Its position in the manifest, which is what calls take.
            pub fn position(&self) -> usize {
                self.position
            }

            /// Its name, which is how JSON has it.
            pub fn as_str(&self) -> &str {
                &self.name
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(&self.name)
            }
        }
    };
}

name_in! {
    /// A team in a result.
    TeamName, teams
}

name_in! {
    /// A role in a result.
    RoleName, roles
}

/// A seat in a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NamedSeat {
    /// Its team.
    pub team: TeamName,
    /// Its role.
    pub role: RoleName,
}

impl NamedSeat {
    /// The seat as calls take it.
    pub fn seat(&self) -> Seat {
        Seat {
            team: self.team.position(),
            role: self.role.position(),
        }
    }
}

/// One value for each of some teams, in manifest order. JSON has it as an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ByTeam<T>(Vec<(TeamName, T)>);

impl<T> ByTeam<T> {
    pub(crate) fn new(manifest: &Manifest, values: impl IntoIterator<Item = (usize, T)>) -> Self {
        Self(
            values
                .into_iter()
                .map(|(team, value)| (TeamName::of(manifest, team), value))
                .collect(),
        )
    }

    /// The value of the team at this position in the manifest.
    pub fn get(&self, team: usize) -> Option<&T> {
        self.iter()
            .find(|(name, _)| name.position() == team)
            .map(|(_, value)| value)
    }

    /// Each team with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&TeamName, &T)> {
        self.0.iter().map(|(team, value)| (team, value))
    }
}

impl<T: Serialize> Serialize for ByTeam<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.iter())
    }
}

words! {
    /// Who drives a seat.
    pub enum Controller {
        /// The owner's client.
        Human = "human",
        /// A live agent and its policy. While the agent is away, the mandate decides.
        Agent = "agent",
        /// The installed policy, or nobody while there is none.
        Policy = "policy",
        /// The built-in bot.
        Bot = "bot",
        /// Nobody.
        None = "none",
    }
}

words! {
    /// Who submitted an intent. The host sets it, so a game can trust it.
    #[cfg_attr(test, ts(rename = "IntentSource"))]
    pub enum Source {
        /// The seat's owner.
        Owner = "owner",
        /// The seat's agent.
        Agent = "agent",
        /// The seat's policy.
        Policy = "policy",
        /// The built-in bot of a seat whose controller is `bot`.
        Bot = "bot",
        /// The built-in bot, standing in for an agent or a policy.
        Fallback = "fallback",
    }
}

words! {
    /// How a team stands. Final outcomes are declared from best to worst.
    pub enum Outcome {
        /// Still playing.
        Running = "running",
        /// Won.
        Win = "win",
        /// Drawn.
        Draw = "draw",
        /// Lost.
        Loss = "loss",
    }
}

/// How one team finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    /// Position in `manifest.teams`.
    pub team: usize,
    /// Never `Running`.
    pub outcome: Outcome,
    /// From 1, as in 1, 2, 2, 4. Allies share theirs.
    pub rank: u32,
}
