//! One change of policy, in a match or in the lobby: fetch the code, load a throwaway instance, probe
//! it once, load a fresh one, and save.
//!
//! The slow parts run on other threads. Between them, a poll asks the game for what they need.

use std::sync::Arc;

use super::args::Arg;
use super::desk::Resolution;
use super::keeper::Publisher;
use super::probe::{detail_of, probe};
use super::shelf::{Fetch, Shelf};
use super::{Error, ErrorCode, Game, Host, Match, Method, PolicySource, PolicyStats};
use crate::data::{Serde, Tape};
use crate::manifest::Manifest;
use crate::object;
use crate::process::{Lane, OwnerId, Task, Waker, Work};
use crate::sandbox::{Instance, PolicyCode, PolicyError};
use crate::schema::SchemaCode;

/// Running or waiting, for each seat or for each commander's lobby.
const MAX_DEPLOYS: usize = 8;

/// A policy that is now installed.
#[derive(Clone, Debug)]
pub struct Deployed {
    /// Counts the deploys of the seat or of its commander, from 1.
    pub version: u32,
    /// The record of the probe's one call.
    pub probe: PolicyStats,
}

impl Deployed {
    /// `{ok: true, version, probe}`.
    pub fn to_tape(&self) -> Tape {
        object! { "ok" => true, "version" => self.version, "probe" => Serde(&self.probe) }
    }
}

#[derive(Clone)]
pub(crate) enum Change {
    /// With the number that it must get, if it was approved under one.
    New(PolicySource, Option<u32>),
    Rollback(u32),
    Publish(u32),
    /// Seats a kept version, and leaves the shelf as it is.
    Restore(u32),
    /// Seats the pool entry with this id.
    Draft(String),
}

impl Change {
    /// From the arguments of a deploy, a rollback, or a publication of the version `active`.
    pub fn read(
        manifest: &Manifest,
        method: Method,
        args: &Arg<'_>,
        shelf: &dyn Shelf,
        active: Option<u32>,
    ) -> Result<Self, Error> {
        match method {
            Method::PolicyDeploy => Ok(Self::New(PolicySource::read(manifest, args)?, None)),
            Method::PolicyRollback => {
                let wanted = args.closed(&["version"])?.get("version");
                let version = wanted.int(1..=u32::MAX.into())? as u32;
                let kept = shelf.runtime_of(version).map(|_| Self::Rollback(version));
                kept.ok_or_else(|| wanted.fault(SchemaCode::Range, "one of the last ten versions"))
            }
            _ => {
                args.closed(&[])?;
                active
                    .map(Self::Publish)
                    .ok_or_else(|| ErrorCode::Invalid.because("no policy is deployed"))
            }
        }
    }

    pub fn method(&self) -> Method {
        match self {
            Self::New(..) => Method::PolicyDeploy,
            Self::Publish(_) => Method::Publish,
            _ => Method::PolicyRollback,
        }
    }

    pub fn version(&self, shelf: &dyn Shelf) -> u32 {
        match self {
            Self::New(..) => shelf.next_version(),
            Self::Rollback(version) | Self::Publish(version) | Self::Restore(version) => *version,
            Self::Draft(_) => 0,
        }
    }

    /// Whether it seats a policy that nobody has just asked for.
    pub fn is_activation(&self) -> bool {
        matches!(self, Self::Restore(_) | Self::Draft(_))
    }
}

/// Whose change it is.
pub(crate) struct Author {
    pub host: Host,
    pub role: usize,
    pub shelf: Arc<dyn Shelf>,
    pub publisher: Publisher,
    pub owner: OwnerId,
    /// It will play in a match, so it needs a fresh instance after the probe.
    pub is_seated: bool,
}

/// Why a policy cannot play.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Blame {
    /// Its own code fails.
    Policy,
    /// It was saved for a game that differs from this one.
    Stale,
    /// The host, its store or the game failed.
    Host,
}

pub(crate) struct Deploy {
    pub change: Change,
    /// Once it has failed, whose fault that was.
    pub blame: Blame,
    author: Author,
    resolution: Option<Resolution>,
    stage: Stage,
}

#[derive(Default)]
enum Stage {
    #[default]
    Waiting,
    Fetching(Fetch),
    Loading(PolicySource, Task<Result<Instance, Error>>),
    Probing(Task<Result<Probed, Error>>),
    Saving(Box<Probed>, Task<Result<u32, Error>>),
    /// It has failed, and is using up its number.
    Spending(Error, Task<Result<u32, Error>>),
    Publishing(Task<Result<String, Error>>),
}

impl Stage {
    fn wait_for_store(self) -> Result<Done, Error> {
        match self {
            Self::Saving(mut probed, task) => {
                let version = task.wait()?;
                (probed.deployed.version, probed.deployed.probe.version) = (version, version);
                Ok(Done::Passed(probed))
            }
            Self::Publishing(task) => task.wait().map(Done::Published),
            _ => unreachable!("only a committed stage waits for the store"),
        }
    }
}

/// A policy that has passed its probe.
pub(crate) struct Probed {
    pub deployed: Deployed,
    pub(super) source: PolicySource,
    pub(super) fresh: Option<Instance>,
    pub(super) detail: Vec<usize>,
}

pub(crate) enum Done {
    Passed(Box<Probed>),
    Published(String),
}

enum Next {
    Stage(Stage),
    End(Done),
}

/// A fault of the policy is a result. One of the host or the game is an error.
pub(crate) fn failure_result(error: Error) -> Result<Tape, Error> {
    match error.code {
        ErrorCode::Policy(code) if error.is_policy_fault() => Ok(
            object! { "ok" => false, "error" => Serde(PolicyError { code, message: error.message }) },
        ),
        _ => Err(error),
    }
}

impl Deploy {
    /// Refuses one more in a queue that has `queued`.
    pub fn new(
        author: Author,
        change: Change,
        resolution: Option<Resolution>,
        queued: usize,
    ) -> Result<Self, Error> {
        let mut deploy = Self {
            change,
            blame: Blame::Host,
            author,
            resolution,
            stage: Stage::Waiting,
        };
        if queued < MAX_DEPLOYS {
            return Ok(deploy);
        }
        let busy =
            ErrorCode::Busy.because(format_args!("{MAX_DEPLOYS} deploys are running or waiting"));
        Err(deploy.fail_approval(busy))
    }

    fn work(&self) -> Option<Arc<dyn Work>> {
        Some(match &self.stage {
            Stage::Waiting => return None,
            Stage::Fetching(task) => task.work(),
            Stage::Loading(_, task) => task.work(),
            Stage::Probing(task) => task.work(),
            Stage::Saving(_, task) | Stage::Spending(_, task) => task.work(),
            Stage::Publishing(task) => task.work(),
        })
    }

    /// Whether [`Self::advance`] would return without waiting.
    pub fn is_ready(&self) -> bool {
        self.work().is_none_or(|work| work.is_ready())
    }

    /// Whether the store has been asked, so that cancelling would undo nothing.
    pub fn is_committed(&self) -> bool {
        matches!(self.stage, Stage::Saving(..) | Stage::Publishing(_))
    }

    /// Waits for the current stage and starts the next, whose end calls `waker`. `ground` gives the
    /// game and the seat to probe on.
    pub fn advance<'a, G: Game + 'a>(
        &mut self,
        ground: impl FnOnce() -> Result<(&'a mut Match<G>, usize), Error>,
        waker: Waker,
    ) -> Option<Result<Done, Error>> {
        let stage = std::mem::take(&mut self.stage);
        let is_on_trial = matches!(stage, Stage::Loading(..) | Stage::Probing(_));
        let is_new_in_match = self.author.is_seated && matches!(self.change, Change::New(..));
        let next = self.next(stage, ground);
        if is_on_trial && next.as_ref().is_err_and(Error::is_policy_fault) {
            self.blame = Blame::Policy;
        }
        self.stage = match next {
            Ok(Next::Stage(stage)) => stage,
            Ok(Next::End(done)) => return Some(Ok(done)),
            Err(error) if is_on_trial && is_new_in_match && error.is_policy_fault() => {
                Stage::Spending(error, self.author.shelf.spend_number())
            }
            Err(error) => return Some(Err(error)),
        };
        self.work()?.on_ready(waker);
        None
    }

    fn next<'a, G: Game + 'a>(
        &mut self,
        stage: Stage,
        ground: impl FnOnce() -> Result<(&'a mut Match<G>, usize), Error>,
    ) -> Result<Next, Error> {
        let Author {
            host,
            role,
            shelf,
            publisher,
            owner,
            is_seated,
        } = &self.author;
        let load = |source: PolicySource, (played, place): (&mut Match<G>, usize)| {
            let load = played.loader(place, source.clone())?;
            Ok::<_, Error>(Stage::Loading(
                source,
                Task::spawn_for(Lane::Loads, *owner, load),
            ))
        };
        Ok(Next::Stage(match (stage, &self.change) {
            (Stage::Waiting, Change::New(source, _)) => load(source.clone(), ground()?)?,
            (Stage::Waiting, Change::Draft(id)) => Stage::Fetching(host.keeper()?.draft(id)),
            (Stage::Waiting, change) => Stage::Fetching(shelf.fetch(change.version(&**shelf))),
            (Stage::Fetching(task), change) => match (task.wait()?, change) {
                (Some(source), Change::Publish(_)) => {
                    Stage::Publishing(host.keeper()?.publish(publisher, *role, source))
                }
                (Some(source), _) => load(source, ground()?)?,
                (None, _) => {
                    self.blame = Blame::Stale;
                    return Err(stale());
                }
            },
            (Stage::Loading(source, task), _) => {
                let (instance, (played, place)) = (task.wait()?, ground()?);
                let (manifest, role) = (Arc::clone(host.manifest()), *role);
                let detail = detail_of(&manifest, role, &instance)?;
                let observation =
                    played
                        .guarded
                        .observe(played.seats[place].seat, played.tick, &detail)?;
                let reload = is_seated
                    .then(|| played.loader(place, source.clone()))
                    .transpose()?;
                Stage::Probing(Task::spawn_for(Lane::Loads, *owner, move || {
                    let deployed = Deployed {
                        version: 0,
                        probe: probe(&manifest, role, instance, &observation)?,
                    };
                    Ok(Probed {
                        deployed,
                        source,
                        fresh: reload.map(|reload| reload()).transpose()?,
                        detail,
                    })
                }))
            }
            (Stage::Probing(task), change) => {
                let probed = task.wait()?;
                let saving = match change {
                    Change::New(source, pinned) => shelf.keep(source.clone(), *pinned),
                    Change::Rollback(version) => shelf.activate(*version),
                    activation => Task::ready(Ok(activation.version(&**shelf))),
                };
                Stage::Saving(Box::new(probed), saving)
            }
            (Stage::Spending(error, task), _) => {
                // The author needs the policy's fault; the store's is traced.
                _ = task.wait();
                return Err(error);
            }
            (committed, _) => return committed.wait_for_store().map(Next::End),
        }))
    }

    /// For one that is committed, whose seat has gone. `then` gets the caller's result, on any thread.
    pub fn finish_alone(mut self, then: impl FnOnce(Result<Tape, Error>) + Send + 'static) {
        let Some(work) = self.work() else { return };
        work.on_ready(Box::new(move || {
            let ended = std::mem::take(&mut self.stage).wait_for_store();
            then(self.conclude(&ended));
        }));
    }

    fn fail_approval(&mut self, error: Error) -> Error {
        self.resolution.take().map_or_else(
            || error.clone(),
            |_| ErrorCode::ApprovalFailed.because(&error),
        )
    }

    /// Settles its approval, and gives the caller's result.
    pub fn conclude(mut self, ended: &Result<Done, Error>) -> Result<Tape, Error> {
        let result = match ended {
            Ok(Done::Passed(probed)) => probed.deployed.to_tape(),
            Ok(Done::Published(id)) => object! { "policyId" => id },
            Err(error) if self.change.method() == Method::Publish && error.is_policy_fault() => {
                return Err(self.fail_approval(ErrorCode::Invalid.because(&error.message)));
            }
            Err(error) => {
                failure_result(error.clone()).map_err(|error| self.fail_approval(error))?
            }
        };
        self.resolution
            .into_iter()
            .for_each(|resolution| resolution.finish(ended.is_ok()));
        Ok(result)
    }
}

pub(crate) fn stale() -> Error {
    PolicyCode::BadModule
        .because("the game has changed since this policy was saved; deploy it again")
        .into()
}
