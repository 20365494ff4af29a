//! What an owner does with one role of a commander.

use crate::control::calls::{
    CallRequest, CallResult, ComparisonRequest, ComparisonResult, PracticeRequest, PracticeResult,
    SeatCall,
};
use crate::control::policy::{ChangeResult, PolicySource, PolicyStatus};
use crate::library::errors::unexpected_result;
use crate::library::parts::Parts;
use crate::library::pending::Pending;
use crate::library::routing::RoleAddress;
use crate::library::types::Reservation;
use crate::model::Error;

/// One role of one commander, as its owner uses it.
///
/// A call goes to the role's seat if it has one, and otherwise to the lobby. It ends in a poll of that.
pub struct CommanderRole<'a> {
    parts: &'a Parts,
    address: RoleAddress,
}

impl<'a> CommanderRole<'a> {
    pub(super) fn new(parts: &'a Parts, address: RoleAddress) -> Self {
        Self { parts, address }
    }

    /// Shows the role's agent a seat that it is going to get, or with `None` takes that back.
    pub fn reserve(&self, reservation: Option<Reservation>) -> Result<(), Error> {
        self.parts.owners.reserve(&self.address, reservation)
    }

    /// Probes a policy, and saves it as the active version.
    pub fn deploy(&self, source: PolicySource) -> Result<Pending<ChangeResult>, Error> {
        self.change(SeatCall::PolicyDeploy(source))
    }

    /// Makes one of the last ten versions the active one again.
    pub fn rollback(&self, version: u32) -> Result<Pending<ChangeResult>, Error> {
        self.change(SeatCall::PolicyRollback(version))
    }

    /// Copies the role's policy into the pool.
    pub fn publish(&self) -> Result<Pending<ChangeResult>, Error> {
        self.change(SeatCall::Publish)
    }

    /// `None` if the role has no policy, no approval and no failed deploy.
    pub fn policy_status(&self) -> Result<Pending<Option<PolicyStatus>>, Error> {
        let pending = self.call_with(CallRequest::Valid(SeatCall::PolicyStatus))?;
        Ok(pending.and_then(|result| match result {
            CallResult::PolicyStatus(status) => Ok(status.map(|status| *status)),
            _ => Err(unexpected_result()),
        }))
    }

    /// Plays a policy against the built-in bots. That happens in the lobby, even if the role is seated.
    pub fn practice(&self, request: PracticeRequest) -> Result<Pending<PracticeResult>, Error> {
        let pending = self.call_with(CallRequest::Valid(SeatCall::Practice(request)))?;
        Ok(pending.and_then(|result| match result {
            CallResult::Practice(practice) => Ok(*practice),
            _ => Err(unexpected_result()),
        }))
    }

    /// Plays a policy against another in many games. That happens in the lobby too.
    pub fn compare(&self, request: ComparisonRequest) -> Result<Pending<ComparisonResult>, Error> {
        let pending = self.call_with(CallRequest::Valid(SeatCall::Compare(request)))?;
        Ok(pending.and_then(|result| match result {
            CallResult::Comparison(comparison) => Ok(*comparison),
            _ => Err(unexpected_result()),
        }))
    }

    fn change(&self, call: SeatCall) -> Result<Pending<ChangeResult>, Error> {
        let pending = self.call_with(CallRequest::Valid(call))?;
        Ok(pending.and_then(|result| match result {
            CallResult::Change(change) => Ok(*change),
            _ => Err(unexpected_result()),
        }))
    }

    pub(crate) fn call_with(&self, request: CallRequest) -> Result<Pending<CallResult>, Error> {
        let (pending, responder) = Pending::with_responder();
        self.parts
            .owners
            .call(self.address.clone(), request, responder)?;
        Ok(pending)
    }
}
