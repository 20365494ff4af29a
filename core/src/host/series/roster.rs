//! The entrants of a series, from the request until their code is compiled.

use std::sync::Arc;

use super::request::{Entrant, Player};
use crate::control::policy::policy_limits;
use crate::control::settings::Mandate;
use crate::host::context::HostContext;
use crate::host::pending_source::PendingSource;
use crate::model::{Error, ErrorCode, check_range};
use crate::process::{Task, Work};
use crate::sandbox::{Artifact, PolicyError};

/// Who is to play one role of an entrant.
pub(crate) enum RolePlayer {
    Bot(usize),
    Policy {
        source: Box<PendingSource>,
        /// It is from the pool, so none of its text may reach anyone.
        is_private: bool,
        /// Without one, its seats have the default.
        mandate: Option<Mandate>,
    },
}

/// An entrant whose players have been found.
pub(crate) struct Contestant {
    pub name: String,
    /// One for each of the manifest's roles.
    pub roles: Vec<RolePlayer>,
}

/// Who plays one seat of a game.
#[derive(Clone)]
pub(crate) enum SeatPlayer {
    Bot(usize),
    Policy {
        /// Or why it cannot play.
        artifact: Result<Artifact, PolicyError>,
        is_private: bool,
        mandate: Option<Mandate>,
    },
}

impl RolePlayer {
    /// `None` for a stored policy that is for another role.
    fn find(host: &HostContext, player: &Player, role: usize) -> Result<Option<Self>, Error> {
        let mut mandate = None;
        let source = match player {
            Player::Bot(level) => {
                let levels = 0..=host.manifest().opponents.len() - 1;
                return Ok(Some(Self::Bot(check_range("bot", *level, levels)?)));
            }
            Player::Source(source) => Some(PendingSource::given(Ok(source.clone()))),
            Player::Refused(error) => Some(PendingSource::given(Err(error.clone().into()))),
            Player::Commander { owner, id, version } => {
                let library = host.require_library()?;
                mandate = Some(library.mandate_of(owner, id)?);
                library
                    .fetch_version(owner, id, role, *version)?
                    .map(PendingSource::stored)
            }
            Player::Pool(id) => host
                .require_library()?
                .fetch_entry(id, role)?
                .map(PendingSource::stored),
        };
        policy_limits(host.manifest())?;
        let is_private = matches!(player, Player::Pool(_));
        Ok(source.map(|source| Self::Policy {
            source: Box::new(source),
            is_private,
            mandate,
        }))
    }
}

fn of_entrant(name: &str, error: Error) -> Error {
    error.within(format_args!("the entrant {name:?}"))
}

impl Contestant {
    /// Bots of the level `allies` play the roles that `entrant` leaves open.
    pub fn of(host: &HostContext, entrant: &Entrant, allies: usize) -> Result<Self, Error> {
        let found = Self::players_of(host, entrant);
        let roles = found.map_err(|error| of_entrant(&entrant.name, error))?;
        let or_bot = |player: Option<RolePlayer>| player.unwrap_or(RolePlayer::Bot(allies));
        Ok(Self {
            name: entrant.name.clone(),
            roles: roles.into_iter().map(or_bot).collect(),
        })
    }

    fn players_of(host: &HostContext, entrant: &Entrant) -> Result<Vec<Option<RolePlayer>>, Error> {
        let names = &host.manifest().roles;
        let mut players: Vec<_> = names.iter().map(|_| None).collect();
        for (role, player) in &entrant.roles {
            let name = &names[check_range("role", *role, 0..=names.len() - 1)?];
            let lacks = || ErrorCode::Invalid.because(format_args!("no such policy plays {name}"));
            players[*role] = Some(RolePlayer::find(host, player, *role)?.ok_or_else(lacks)?);
        }
        let mut is_used = entrant.player.is_none() && !entrant.roles.is_empty();
        if let Some(player) = &entrant.player {
            for (role, open) in players.iter_mut().enumerate() {
                if open.is_none() {
                    *open = RolePlayer::find(host, player, role)?;
                    is_used |= open.is_some();
                }
            }
        }
        if !is_used {
            return Err(ErrorCode::Invalid.because("no such policy plays any role that is open"));
        }
        Ok(players)
    }

    /// One whose `role` is played by `player`, and whose other roles by bots of the level `allies`.
    pub fn in_one_role(
        host: &HostContext,
        name: &str,
        (role, player): (usize, RolePlayer),
        allies: usize,
    ) -> Self {
        let roles = host.manifest().roles.iter();
        let mut roles: Vec<_> = roles.map(|_| RolePlayer::Bot(allies)).collect();
        roles[role] = player;
        Self {
            name: name.into(),
            roles,
        }
    }
}

enum Stage {
    Fetching(PendingSource),
    Compiling(Task<Result<Artifact, Error>>),
}

/// A policy that cannot play yet.
struct Unready {
    entrant: usize,
    role: usize,
    is_private: bool,
    mandate: Option<Mandate>,
    stage: Stage,
    /// Its present work has been handed out.
    is_under_way: bool,
}

impl Unready {
    fn unfinished_work(&self) -> Option<Arc<dyn Work>> {
        match &self.stage {
            Stage::Fetching(source) => source.unfinished_work(),
            Stage::Compiling(task) => (!task.is_ready()).then(|| task.work()),
        }
    }
}

pub(crate) struct Roster {
    names: Vec<String>,
    /// By entrant and role. It lacks those that are unready.
    players: Vec<Vec<Option<SeatPlayer>>>,
    unready: Vec<Unready>,
    fuel: Option<u64>,
}

impl Roster {
    pub fn new(contestants: Vec<Contestant>, fuel: Option<u64>) -> Self {
        let mut roster = Self {
            names: Vec::new(),
            players: Vec::new(),
            unready: Vec::new(),
            fuel,
        };
        for (entrant, contestant) in contestants.into_iter().enumerate() {
            let mut players = Vec::new();
            for (role, player) in contestant.roles.into_iter().enumerate() {
                match player {
                    RolePlayer::Bot(level) => players.push(Some(SeatPlayer::Bot(level))),
                    RolePlayer::Policy {
                        source,
                        is_private,
                        mandate,
                    } => {
                        players.push(None);
                        roster.unready.push(Unready {
                            entrant,
                            role,
                            is_private,
                            mandate,
                            stage: Stage::Fetching(*source),
                            is_under_way: false,
                        });
                    }
                }
            }
            roster.names.push(contestant.name);
            roster.players.push(players);
        }
        roster
    }

    pub fn is_ready(&self) -> bool {
        self.unready.is_empty()
    }

    /// Takes each policy as far as it goes without waiting, and gives the work that has newly come up.
    pub fn advance(&mut self, host: &HostContext) -> Result<Vec<Arc<dyn Work>>, Error> {
        let mut new_work = Vec::new();
        for unready in std::mem::take(&mut self.unready) {
            let name = self.names[unready.entrant].clone();
            let advanced = self.advance_one(host, unready, &mut new_work);
            advanced.map_err(|error| of_entrant(&name, error))?;
        }
        Ok(new_work)
    }

    fn advance_one(
        &mut self,
        host: &HostContext,
        mut unready: Unready,
        new_work: &mut Vec<Arc<dyn Work>>,
    ) -> Result<(), Error> {
        let compiled = loop {
            if let Some(work) = unready.unfinished_work() {
                if !std::mem::replace(&mut unready.is_under_way, true) {
                    new_work.push(work);
                }
                self.unready.push(unready);
                return Ok(());
            }
            match unready.stage {
                Stage::Compiling(task) => break task.wait(),
                Stage::Fetching(source) => {
                    let source = source.finish(host);
                    let (manifest, fuel) = (Arc::clone(host.manifest()), self.fuel);
                    let compile = move || source?.build(&manifest)?.compile(&manifest, fuel);
                    unready.stage = Stage::Compiling(Task::deferred(compile));
                    unready.is_under_way = false;
                }
            }
        };
        let artifact = match compiled {
            Ok(artifact) => Ok(artifact),
            Err(error) => Err(error.into_policy_fault()?),
        };
        self.players[unready.entrant][unready.role] = Some(SeatPlayer::Policy {
            artifact,
            is_private: unready.is_private,
            mandate: unready.mandate,
        });
        Ok(())
    }

    /// One for each role, once the roster is ready.
    pub fn players_of(&self, entrant: usize) -> Vec<SeatPlayer> {
        self.players[entrant].iter().flatten().cloned().collect()
    }
}
