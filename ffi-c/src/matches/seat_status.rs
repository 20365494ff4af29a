//! How a seat and its policy stand, in structs that hold their own text.

use std::ffi::c_char;

use p3::host::{
    ActivationError, ApprovalStatus, Autonomy, PolicyStats, Scope, SeatStatus, WhenAbsent,
};

use crate::abi::boundary::{c_array, status};
use crate::abi::error::{P3_OK, p3_error, p3_status};
use crate::abi::sized::{SizedStruct, output_sized};
use crate::game::interface::{CONTROLLERS, Constants, p3_controller, p3_seat};
use crate::matches::handle::{p3_match, with_match};
use crate::sandbox::policy::{p3_runtime, runtime_to_c};

/// Who plays while a seat's agent is away.
pub type p3_when_absent = i32;
/// The seat's policy, or without one the built-in bot.
pub const P3_ABSENT_POLICY: p3_when_absent = 0;
/// The built-in bot.
pub const P3_ABSENT_BOT: p3_when_absent = 1;
/// Nobody.
pub const P3_ABSENT_HOLD: p3_when_absent = 2;
/// The match waits.
pub const P3_ABSENT_PAUSE: p3_when_absent = 3;

static WHEN_ABSENT: Constants<WhenAbsent> = Constants {
    type_name: "p3_when_absent",
    pairs: &[
        (P3_ABSENT_POLICY, WhenAbsent::Policy),
        (P3_ABSENT_BOT, WhenAbsent::Bot),
        (P3_ABSENT_HOLD, WhenAbsent::Hold),
        (P3_ABSENT_PAUSE, WhenAbsent::Pause),
    ],
};

/// What an agent may do: P3_SCOPE_ constants, joined with |.
pub type p3_scopes = u32;
/// Submit intents and sequences.
pub const P3_SCOPE_ACT: p3_scopes = 1;
/// Deploy and roll back.
pub const P3_SCOPE_POLICY: p3_scopes = 2;
/// Run practice matches.
pub const P3_SCOPE_PRACTICE: p3_scopes = 4;
/// Copy the policy into the pool.
pub const P3_SCOPE_PUBLISH: p3_scopes = 8;
/// Send messages to the owner.
pub const P3_SCOPE_SAY: p3_scopes = 16;

const SCOPES: [(p3_scopes, Scope); 5] = [
    (P3_SCOPE_ACT, Scope::Act),
    (P3_SCOPE_POLICY, Scope::Policy),
    (P3_SCOPE_PRACTICE, Scope::Practice),
    (P3_SCOPE_PUBLISH, Scope::Publish),
    (P3_SCOPE_SAY, Scope::Say),
];

/// Why a seat does not have the saved policy that it should.
pub type p3_activation_error = i32;
/// Nothing has failed.
pub const P3_ACTIVATION_OK: p3_activation_error = 0;
/// The policy was saved for a game that differs from this one.
pub const P3_ACTIVATION_STALE_POLICY: p3_activation_error = 1;
/// The policy did not load, or did not pass its probe.
pub const P3_ACTIVATION_POLICY_FAILED: p3_activation_error = 2;
/// The commander's versions are for no known role.
pub const P3_ACTIVATION_NEEDS_ROLE_DEPLOY: p3_activation_error = 3;

static ACTIVATION_ERRORS: Constants<ActivationError> = Constants {
    type_name: "p3_activation_error",
    pairs: &[
        (P3_ACTIVATION_STALE_POLICY, ActivationError::StalePolicy),
        (P3_ACTIVATION_POLICY_FAILED, ActivationError::PolicyFailed),
        (
            P3_ACTIVATION_NEEDS_ROLE_DEPLOY,
            ActivationError::NeedsRoleDeploy,
        ),
    ],
};

/// The room for the id of a commander, an entry of the pool or an approval, with its NUL.
pub const P3_ID_SIZE: usize = 128;
/// The room for a policy's last error, with its NUL.
pub const P3_MESSAGE_SIZE: usize = 512;

/// Who drives a seat, and how. Each text ends in a NUL. The "status" command has the whole mandate.
#[repr(C)]
pub struct p3_seat_status {
    /// Set it to sizeof(p3_seat_status) before the call.
    pub struct_size: u32,
    /// Who drives the seat.
    pub controller: p3_controller,
    /// What its agent may do.
    pub scopes: p3_scopes,
    /// Who plays while its agent is away.
    pub when_absent: p3_when_absent,
    /// The version of its policy; 0 without one, and for one from the pool.
    pub policy_version: u32,
    /// Why the last attempt to install a saved policy failed.
    pub activation_error: p3_activation_error,
    /// Whether a policy is installed.
    pub has_policy: bool,
    /// Whether the policy is spent, and the built-in bot plays in its place.
    pub replaced_by_bot: bool,
    /// Whether its agent is present.
    pub agent_active: bool,
    /// Whether the agent's changes of policy need the owner's approval.
    pub supervised: bool,
    /// Whether the match is paused for its agent.
    pub pauses_match: bool,
    /// When that pause runs out, on the host's clock; 0 if there is no pause or no limit.
    pub pause_until_ms: f64,
    /// The id of the commander that it was assigned to, or "".
    pub commander: [c_char; P3_ID_SIZE],
    /// The id of the entry of the pool that plays it, or "".
    pub pool_policy: [c_char; P3_ID_SIZE],
    /// The id of the approval that is pending, or "".
    pub pending_approval: [c_char; P3_ID_SIZE],
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag or character.
unsafe impl SizedStruct for p3_seat_status {}

impl From<SeatStatus> for p3_seat_status {
    fn from(SeatStatus { row, policy }: SeatStatus) -> Self {
        let policy = policy.as_ref();
        let pending_approval = policy
            .and_then(|policy| policy.approval.as_ref())
            .filter(|approval| approval.status == ApprovalStatus::Pending);
        Self {
            struct_size: size_of::<Self>() as u32,
            controller: CONTROLLERS.to_c(row.controller),
            scopes: SCOPES
                .iter()
                .filter(|(_, scope)| row.scopes.contains(scope))
                .map(|(bit, _)| bit)
                .sum(),
            when_absent: WHEN_ABSENT.to_c(row.mandate.when_absent()),
            policy_version: row.policy_version.unwrap_or(0),
            activation_error: policy
                .and_then(|policy| policy.activation_error)
                .map_or(P3_ACTIVATION_OK, |error| ACTIVATION_ERRORS.to_c(error)),
            has_policy: row.policy_version.is_some(),
            replaced_by_bot: policy
                .and_then(|policy| policy.stats.as_ref())
                .is_some_and(|stats| stats.replaced_by_bot),
            agent_active: row.agent_active,
            supervised: row.mandate.autonomy() == Autonomy::Supervised,
            pauses_match: row.pause.is_some(),
            pause_until_ms: row.pause.and_then(|pause| pause.until).unwrap_or(0.0),
            commander: c_array(row.commander.as_ref().map_or("", |named| &named.id)),
            pool_policy: c_array(row.pool_policy.as_deref().unwrap_or("")),
            pending_approval: c_array(pending_approval.map_or("", |found| &found.proposal.id)),
        }
    }
}

/// The record of the policy that a seat has now. p3_match_policy_status adds its logs, and the
/// reasons for which its intents were rejected.
#[repr(C)]
pub struct p3_policy_stats {
    /// Set it to sizeof(p3_policy_stats) before the call.
    pub struct_size: u32,
    /// Whether a policy is installed. If not, every member below is zero.
    pub has_policy: bool,
    /// Whether it has used up its restarts, and is not called again.
    pub spent: bool,
    /// Counts the deploys of the seat or of its commander, from 1; 0 for a policy from the pool.
    pub version: u32,
    /// P3_JS or P3_WASM.
    pub runtime: p3_runtime,
    /// Attempts, failed restarts among them.
    pub calls: u64,
    /// Calls that returned a list, even an empty one.
    pub successful_calls: u64,
    /// Failures since the last success.
    pub consecutive_failures: u64,
    /// Failures by running out of time.
    pub timeouts: u64,
    /// All other failures.
    pub errors: u64,
    /// Intents that it submitted.
    pub intents_emitted: u64,
    /// Intents that did not take effect, with those beyond the limit for one call.
    pub intents_rejected: u64,
    /// Rounds whose deadline passed before its call had ended.
    pub missed_rounds: u64,
    /// The mean wall time of a call.
    pub mean_ms: f64,
    /// The longest wall time of a call.
    pub max_ms: f64,
    /// The mean CPU time of a call.
    pub mean_cpu_ms: f64,
    /// The most CPU time of a call, which is what msPerCall limits.
    pub max_cpu_ms: f64,
    /// The most fuel that a call used; 0 on a host without fuel.
    pub max_fuel: u64,
    /// The code of its last failure, even after a recovery; P3_OK if there was none.
    pub last_error: p3_status,
    /// That failure's message as UTF-8, cut to fit, with a NUL at its end. It may hold the policy's
    /// own text, control characters included.
    pub last_error_message: [c_char; P3_MESSAGE_SIZE],
}

// SAFETY: it starts with `struct_size`, and zero is a valid number, flag or character.
unsafe impl SizedStruct for p3_policy_stats {}

impl From<PolicyStats> for p3_policy_stats {
    fn from(stats: PolicyStats) -> Self {
        let (last_error, message) = match stats.last_error {
            Some(error) => {
                let error = p3_error::from(error);
                (error.code, error.into_message())
            }
            None => (P3_OK, String::new()),
        };
        Self {
            struct_size: size_of::<Self>() as u32,
            has_policy: true,
            spent: stats.spent,
            version: stats.version,
            runtime: runtime_to_c(stats.runtime),
            calls: stats.calls,
            successful_calls: stats.successful_calls,
            consecutive_failures: stats.consecutive_failures,
            timeouts: stats.timeouts,
            errors: stats.errors,
            intents_emitted: stats.intents_emitted,
            intents_rejected: stats.intents_rejected.iter().map(|row| row.count).sum(),
            missed_rounds: stats.missed_rounds.unwrap_or(0),
            mean_ms: stats.mean_ms,
            max_ms: stats.max_ms,
            mean_cpu_ms: stats.mean_cpu_ms,
            max_cpu_ms: stats.max_cpu_ms,
            max_fuel: stats.max_fuel.unwrap_or(0),
            last_error,
            last_error_message: c_array(&message),
        }
    }
}

/// Gives who drives a seat, and how.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_seat_status(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut p3_seat_status,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let found = unsafe { with_match(handle, |inner| inner.status(seat.into())) }?;
        Ok(found.into())
    };
    // SAFETY: `out` is NULL or has as many bytes as its `struct_size` says, and `err` is NULL or
    // writable.
    unsafe { status(err, || output_sized(out, read)) }
}

/// Gives the stats of a seat's policy. A seat without one is no error: see `has_policy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_match_policy_stats(
    handle: *mut p3_match,
    seat: p3_seat,
    out: *mut p3_policy_stats,
    err: *mut *mut p3_error,
) -> p3_status {
    let read = || {
        // SAFETY: `handle` is NULL or a match that the caller has not freed.
        let found = unsafe { with_match(handle, |inner| inner.status(seat.into())) }?;
        let stats = found.policy.and_then(|policy| policy.stats);
        Ok(stats.map_or_else(p3_policy_stats::zeroed, p3_policy_stats::from))
    };
    // SAFETY: `out` is NULL or has as many bytes as its `struct_size` says, and `err` is NULL or
    // writable.
    unsafe { status(err, || output_sized(out, read)) }
}
