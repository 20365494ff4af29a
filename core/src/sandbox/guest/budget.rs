//! What a call may spend, in CPU time or in fuel, and the hang guard behind both.

use std::time::{Duration, Instant};

use crate::limits::PolicyLimits;
use crate::process::platform::{cpu_time_error, thread_cpu_time};
use crate::sandbox::engine::ticker;
use crate::sandbox::{PolicyCode, PolicyError};

/// Top-level code and `init` get this many calls' worth.
const LOAD_CALLS: u32 = 10;
/// A unit of fuel usually takes a third of a nanosecond, and about 30 ns in code that only misses the cache.
const GUARD_NANOS_PER_FUEL: u64 = 200;
/// Enough to touch every page of the largest memory, which costs little fuel.
const FUEL_GUARD_FLOOR: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub(in crate::sandbox) enum Allowance {
    Cpu(Duration),
    Fuel(u64),
    /// For wasmtime's own set-up code. It is bounded by the static rules, and its fuel depends on the platform.
    Unlimited,
}

impl Allowance {
    pub fn for_call(limits: &PolicyLimits) -> Self {
        Self::for_calls(limits, 1)
    }

    pub fn for_load(limits: &PolicyLimits) -> Self {
        Self::for_calls(limits, LOAD_CALLS)
    }

    fn for_calls(limits: &PolicyLimits, calls: u32) -> Self {
        match limits.fuel {
            Some(fuel) => Self::Fuel(fuel * u64::from(calls)),
            None => Self::Cpu(Duration::from_millis(limits.ms_per_call.into()) * calls),
        }
    }

    /// One more than the budget, since wasmtime stops at zero and a call may use all of its budget.
    pub fn starting_fuel(self) -> u64 {
        if let Self::Fuel(fuel) = self {
            fuel + 1
        } else {
            u64::MAX
        }
    }
}

/// What a call or load took.
#[derive(Clone, Copy, Default)]
pub(in crate::sandbox) struct Spent {
    /// The most CPU time that it can have taken.
    pub cpu: Duration,
    /// The least. It is the same, unless the system's clock is coarse.
    least_cpu: Duration,
    pub wall: Duration,
    pub fuel: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    allowance: Allowance,
    cpu_start: Duration,
    wall_start: Instant,
    guard_start: Duration,
}

impl Budget {
    pub fn starting_now(allowance: Allowance) -> Self {
        let now = Instant::now();
        Self {
            allowance,
            wall_start: now,
            cpu_start: thread_cpu_time(now),
            guard_start: ticker::unpaused_time(),
        }
    }

    pub fn spent(&self, fuel_left: Option<u64>) -> Spent {
        let now = Instant::now();
        let wall = now - self.wall_start;
        let measured = thread_cpu_time(now).saturating_sub(self.cpu_start);
        let error = cpu_time_error();
        Spent {
            cpu: (measured + error).min(wall),
            least_cpu: measured.saturating_sub(error).min(wall),
            wall,
            fuel: fuel_left.map(|left| self.allowance.starting_fuel() - left),
        }
    }

    pub fn check(&self, spent: Spent) -> Result<(), PolicyError> {
        let over =
            |budget| Err(PolicyCode::Timeout.because(format_args!("over the budget of {budget}")));
        match self.allowance {
            Allowance::Cpu(cpu) if spent.least_cpu > cpu => {
                over(format!("{} ms of CPU time", cpu.as_millis()))
            }
            Allowance::Fuel(fuel) if spent.fuel > Some(fuel) => over(format!("{fuel} fuel")),
            _ => Ok(()),
        }
    }

    pub fn check_while_running(&self) -> Result<(), PolicyError> {
        self.check(self.spent(None))?;
        self.check_guard(ticker::unpaused_time() - self.guard_start)
    }

    fn check_guard(&self, waited: Duration) -> Result<(), PolicyError> {
        let (guard, code) = match self.allowance {
            Allowance::Cpu(cpu) => (4 * cpu + Duration::from_millis(100), PolicyCode::Timeout),
            // Another machine would not have stopped here, so it is not the policy's result.
            Allowance::Fuel(fuel) => (
                FUEL_GUARD_FLOOR + Duration::from_nanos(fuel * GUARD_NANOS_PER_FUEL),
                PolicyCode::HostError,
            ),
            Allowance::Unlimited => return Ok(()),
        };
        if waited <= guard {
            return Ok(());
        }
        let ms = guard.as_millis();
        Err(PolicyError {
            is_over_hang_guard: true,
            ..code.because(format_args!("over the hang guard of {ms} ms of wall time"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starved(allowance: Allowance, ms: u64) -> Result<(), PolicyError> {
        Budget::starting_now(allowance).check_guard(Duration::from_millis(ms))
    }

    #[test]
    fn time_off_the_cpu_counts_only_against_the_hang_guard() {
        let second = Allowance::Cpu(Duration::from_secs(1));
        assert_eq!(starved(second, 1500), Ok(()));
        assert_eq!(
            starved(second, 4101).unwrap_err().to_string(),
            "timeout: over the hang guard of 4100 ms of wall time"
        );
    }

    #[test]
    fn only_the_real_hang_guard_is_the_hosts_fault_also_without_its_message() {
        let mut error = starved(Allowance::Cpu(Duration::ZERO), 101).unwrap_err();
        let same_words = PolicyCode::Timeout.because(&error.message);
        assert_eq!(same_words.host_fault(), None);
        error.redact();
        let passed_on = crate::model::Error::from(error).into_policy_fault();
        assert!(passed_on.unwrap().host_fault().is_some());
    }

    #[test]
    fn with_fuel_the_hang_guard_is_the_hosts_failure() {
        assert_eq!(starved(Allowance::Fuel(1_000_000), 5200), Ok(()));
        let error = starved(Allowance::Fuel(1_000_000), 5201).unwrap_err();
        assert_eq!(
            error.to_string(),
            "host_error: over the hang guard of 5200 ms of wall time"
        );
    }
}
