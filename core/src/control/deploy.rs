//! One change of policy, in a match or in the lobby: fetch or build the code, load a throwaway instance, probe
//! it once, load a fresh one, and save.
//!
//! The slow parts run on other threads. Between them, a poll asks the game for what they need.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::inbox::ApprovalInProgress;
use super::policy::{
    Base, BuiltPolicy, ChangeKind, ChangeResult, Deployed, Fetch, PolicyChange, PolicyPool,
    PolicySource, ProbeInput, Published, Publisher, VersionStore, detail_of, probe, stale,
};
use crate::building::Modules;
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, True};
use crate::process::{Lane, OwnerId, Task, Waker, Work};
use crate::sandbox::{Instance, LoadOptions};

/// Running or waiting, for each seat or for each commander's lobby.
const MAX_DEPLOYS: usize = 8;

/// The seat of a game on which a policy is tried.
pub(crate) trait ProbeTarget {
    /// For the instance that will play.
    fn load_options(&mut self) -> Result<LoadOptions, Error>;

    /// For the instance that is probed, which may be in another game.
    fn probe_options(&mut self) -> Result<LoadOptions, Error> {
        self.load_options()
    }

    /// What the probe sees, with the sections `detail` in full. A turn-based game may have no position in
    /// which the seat is to move. It then gives `None`, since a policy need not cope with any other.
    fn observe(&mut self, detail: &[usize]) -> Result<Option<ProbeInput>, Error>;
}

/// Whose change it is, and where its policies are kept.
pub(crate) struct DeployContext {
    pub manifest: Arc<Manifest>,
    pub fuel: Option<u64>,
    pub role: usize,
    pub versions: Arc<dyn VersionStore>,
    pub pool: Arc<dyn PolicyPool>,
    pub publisher: Publisher,
    pub owner: OwnerId,
    /// The policy will play in a match, so it needs a fresh instance after the probe.
    pub is_seated: bool,
}

/// Why a policy cannot play.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Blame {
    /// Its own code fails.
    Policy,
    /// It was saved for a game that differs from this one.
    Stale,
    /// The host, its store or the game failed.
    Host,
}

/// A policy that has passed its probe.
pub(crate) struct Probed {
    pub deployed: Deployed,
    pub source: BuiltPolicy,
    /// Only for a seat.
    pub fresh: Option<Instance>,
    /// The sections that it sees in full.
    pub detail: Vec<usize>,
}

/// What a change that succeeded has left.
pub(crate) enum Changed {
    Passed(Box<Probed>),
    Published(String),
}

pub(crate) struct Deploy {
    change: PolicyChange,
    context: DeployContext,
    approval: Option<ApprovalInProgress>,
    stage: DeployStage,
    /// Once it has failed, whose fault that was.
    blame: Blame,
}

#[derive(Default)]
enum DeployStage {
    #[default]
    Queued,
    Fetching(Fetch),
    /// The source has only the files that differ from a version's.
    FetchingBase(PolicySource, Task<Result<Option<Modules>, Error>>),
    Loading(Task<Result<(BuiltPolicy, Instance), Error>>),
    Probing(Task<Result<Probed, Error>>),
    /// It has failed, and is using up its number.
    Spending(Error, Task<Result<u32, Error>>),
    Committed(StoreWrite),
}

/// The last stage. The store has been asked, so cancelling would undo nothing.
enum StoreWrite {
    Saving(Box<Probed>, Task<Result<u32, Error>>),
    Publishing(Task<Result<String, Error>>),
}

impl StoreWrite {
    fn work(&self) -> Arc<dyn Work> {
        match self {
            Self::Saving(_, task) => task.work(),
            Self::Publishing(task) => task.work(),
        }
    }

    fn wait(self) -> Result<Changed, Error> {
        match self {
            Self::Saving(mut probed, task) => {
                let version = task.wait()?;
                probed.deployed.version = version;
                probed.deployed.probe.version = version;
                Ok(Changed::Passed(probed))
            }
            Self::Publishing(task) => task.wait().map(Changed::Published),
        }
    }
}

impl Deploy {
    pub fn new(context: DeployContext, change: PolicyChange) -> Self {
        Self {
            change,
            context,
            approval: None,
            stage: DeployStage::Queued,
            blame: Blame::Host,
        }
    }

    /// For a change that a caller has asked for, behind `queued` others. It is `busy` if those are too many.
    pub fn requested(
        context: DeployContext,
        change: PolicyChange,
        approval: Option<ApprovalInProgress>,
        queued: usize,
    ) -> Result<Self, Error> {
        let deploy = Self {
            approval,
            ..Self::new(context, change)
        };
        if queued < MAX_DEPLOYS {
            return Ok(deploy);
        }
        Err(deploy.fail(
            ErrorCode::Busy.because(format_args!("{MAX_DEPLOYS} deploys are running or waiting")),
        ))
    }

    pub fn change(&self) -> &PolicyChange {
        &self.change
    }

    /// Once it has failed, whose fault that was.
    pub fn blame(&self) -> Blame {
        self.blame
    }

    fn work(&self) -> Option<Arc<dyn Work>> {
        Some(match &self.stage {
            DeployStage::Queued => return None,
            DeployStage::Fetching(task) => task.work(),
            DeployStage::FetchingBase(_, task) => task.work(),
            DeployStage::Loading(task) => task.work(),
            DeployStage::Probing(task) => task.work(),
            DeployStage::Spending(_, task) => task.work(),
            DeployStage::Committed(write) => write.work(),
        })
    }

    /// Whether [`Self::advance`] would return without waiting.
    pub fn is_ready(&self) -> bool {
        self.work().is_none_or(|work| work.is_ready())
    }

    /// Whether the store has been asked, so that cancelling would undo nothing.
    pub fn is_committed(&self) -> bool {
        matches!(self.stage, DeployStage::Committed(_))
    }

    /// Waits for the current stage and starts the next, whose end calls `waker`. Gives the change's end once
    /// there is one, which is then for [`Self::conclude`].
    pub fn advance(
        &mut self,
        target: &mut dyn ProbeTarget,
        waker: Waker,
    ) -> Option<Result<Changed, Error>> {
        let next = match std::mem::take(&mut self.stage) {
            DeployStage::Queued => self.begin(target),
            DeployStage::Fetching(fetch) => self.use_fetched(fetch, target),
            DeployStage::FetchingBase(changes, fetch) => fetch
                .wait()
                .and_then(|base| changes.over(&self.context.manifest, base))
                .and_then(|source| self.start_load(move |manifest| source.build(manifest), target)),
            DeployStage::Loading(load) => {
                let probing = load
                    .wait()
                    .and_then(|(source, instance)| self.start_probe(source, instance, target));
                probing.or_else(|error| self.fail_trial(error))
            }
            DeployStage::Probing(probing) => match probing.wait() {
                Ok(probed) => Ok(self.save(probed)),
                Err(error) => self.fail_trial(error),
            },
            DeployStage::Spending(error, spending) => {
                // The author needs to hear of the policy's fault. One of the store's is traced.
                _ = spending.wait();
                Err(error)
            }
            DeployStage::Committed(write) => return Some(write.wait()),
        };
        match next {
            Ok(stage) => self.stage = stage,
            Err(error) => return Some(Err(error)),
        }
        self.work()?.on_ready(waker);
        None
    }

    fn begin(&self, target: &mut dyn ProbeTarget) -> Result<DeployStage, Error> {
        let DeployContext { versions, pool, .. } = &self.context;
        match &self.change {
            PolicyChange::New { source, .. } => {
                let source = source.clone();
                match source.base() {
                    Some(Base::Version(base)) => Ok(DeployStage::FetchingBase(
                        source,
                        versions.fetch_modules(base),
                    )),
                    _ => self.start_load(move |manifest| source.build(manifest), target),
                }
            }
            PolicyChange::Draft(id) => pool.draft(id).map(DeployStage::Fetching),
            change => Ok(DeployStage::Fetching(
                versions.fetch(change.version(&**versions)),
            )),
        }
    }

    fn use_fetched(
        &mut self,
        fetch: Fetch,
        target: &mut dyn ProbeTarget,
    ) -> Result<DeployStage, Error> {
        let Some(source) = fetch.wait()? else {
            self.blame = Blame::Stale;
            return Err(stale());
        };
        if self.change.kind() != ChangeKind::Publish {
            return self.start_load(|_| Ok(source), target);
        }
        let DeployContext {
            pool,
            publisher,
            role,
            ..
        } = &self.context;
        Ok(DeployStage::Committed(StoreWrite::Publishing(
            pool.publish(publisher, *role, source)?,
        )))
    }

    fn start_load(
        &self,
        build: impl FnOnce(&Manifest) -> Result<BuiltPolicy, Error> + Send + 'static,
        target: &mut dyn ProbeTarget,
    ) -> Result<DeployStage, Error> {
        let DeployContext { fuel, owner, .. } = self.context;
        let (manifest, options) = (Arc::clone(&self.context.manifest), target.probe_options()?);
        let load = move || {
            let built = build(&manifest)?;
            let instance = built.load(&manifest, fuel, owner, &options)?;
            Ok((built, instance))
        };
        Ok(DeployStage::Loading(Task::spawn_for(
            Lane::Loads,
            owner,
            load,
        )))
    }

    fn start_probe(
        &self,
        source: BuiltPolicy,
        instance: Instance,
        target: &mut dyn ProbeTarget,
    ) -> Result<DeployStage, Error> {
        let DeployContext {
            manifest,
            fuel,
            role,
            owner,
            is_seated,
            ..
        } = &self.context;
        let detail = detail_of(manifest, *role, &instance)?;
        let input = target.observe(&detail)?;
        let fresh_options = is_seated.then(|| target.load_options()).transpose()?;
        let (manifest, fuel, role, owner) = (Arc::clone(manifest), *fuel, *role, *owner);
        Ok(DeployStage::Probing(Task::spawn_for(
            Lane::Loads,
            owner,
            move || {
                let probe = probe(&manifest, role, instance, input.as_ref())?;
                let fresh = fresh_options
                    .map(|options| source.load(&manifest, fuel, owner, &options))
                    .transpose()?;
                // The store gives it its number.
                Ok(Probed {
                    deployed: Deployed {
                        ok: True,
                        version: 0,
                        probe,
                    },
                    source,
                    fresh,
                    detail,
                })
            },
        )))
    }

    /// For a load or a probe that failed. New code that fails in a match still uses up its number.
    fn fail_trial(&mut self, error: Error) -> Result<DeployStage, Error> {
        if !error.is_policy_fault() {
            return Err(error);
        }
        self.blame = Blame::Policy;
        if self.context.is_seated && self.change.kind() == ChangeKind::Deploy {
            return Ok(DeployStage::Spending(
                error,
                self.context.versions.spend_number(),
            ));
        }
        Err(error)
    }

    fn save(&self, probed: Probed) -> DeployStage {
        let versions = &self.context.versions;
        let saving = match &self.change {
            PolicyChange::New { approved_as, .. } => {
                versions.keep(probed.source.clone(), *approved_as)
            }
            PolicyChange::Rollback(version) => versions.activate(*version),
            activation => Task::ready(Ok(activation.version(&**versions))),
        };
        DeployStage::Committed(StoreWrite::Saving(Box::new(probed), saving))
    }

    /// Lets a committed change end without its seat. `then` gets the caller's result, on any thread.
    pub fn finish_alone(mut self, then: impl FnOnce(Result<ChangeResult, Error>) + Send + 'static) {
        if let DeployStage::Committed(write) = std::mem::take(&mut self.stage) {
            write
                .work()
                .on_ready(Box::new(move || then(self.conclude(&write.wait()))));
        }
    }

    /// The error as the caller gets it. Dropping the deploy fails its approval.
    fn fail(self, error: Error) -> Error {
        if self.approval.is_some() {
            ErrorCode::ApprovalFailed.because(&error)
        } else {
            error
        }
    }

    /// Settles its approval, and gives the caller's result.
    pub fn conclude(self, ended: &Result<Changed, Error>) -> Result<ChangeResult, Error> {
        let result = match ended {
            Ok(Changed::Passed(probed)) => ChangeResult::Deployed(probed.deployed.clone()),
            Ok(Changed::Published(id)) => ChangeResult::Published(Published {
                policy_id: id.clone(),
            }),
            Err(error) if self.change.kind() == ChangeKind::Publish && error.is_policy_fault() => {
                return Err(self.fail(ErrorCode::Invalid.because(&error.message)));
            }
            Err(error) => {
                return ChangeResult::of_failure(error.clone()).map_err(|error| self.fail(error));
            }
        };
        if let Some(approval) = self.approval {
            approval.succeed();
        }
        Ok(result)
    }
}
