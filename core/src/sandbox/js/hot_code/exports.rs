//! Calls the engine's exports for compiled code, outside the policy's budget.
//!
//! Every failure here is fatal, since the engine may be left between two states.

use std::ops::Range;
use std::time::Duration;

use wasmtime::{Func, Instance, Memory, Ref, WasmParams, WasmResults};

use super::plan::Plan;
use crate::limits::PolicyLimits;
use crate::sandbox::guest::{self, Allowance, Failure, GuestStore, Spent, metered};
use crate::sandbox::js::inspection::text_of;
use crate::sandbox::js::{crashed, stopped};
use crate::sandbox::rewrite::{FUNCTION_TABLE, UNTOUCHED_MEMORY};
use crate::sandbox::{PolicyCode, protocol};

/// A unit of work is a nanosecond of CPU time, or the fuel that usually takes as long.
const FUEL_PER_WORK: u64 = 3;
/// What one of these calls may take. Only a corrupted engine comes near it.
const ALLOWED_WORK: u64 = 1_000_000_000;
/// How far all of them together may get ahead of one more budget for each call of the policy. Without
/// this limit, a corrupted engine could take the whole allowance at every tick.
const MAX_WORK_AHEAD: u64 = 2 * ALLOWED_WORK;

/// What the engine wants of the host.
pub(super) enum Request {
    Nothing,
    Compile(Plan),
    /// Only with fuel.
    InstallNow(Plan),
}

pub(super) struct CompilerExports {
    instance: Instance,
    memory: Memory,
    /// The work that one call of the policy may take.
    budget: u64,
    calls_per_second: u32,
    /// The address of the engine's two counters, once it has been asked for.
    schedule: Option<u32>,
    work_ahead: u64,
}

fn work_of(spent: Spent) -> u64 {
    match spent.fuel {
        Some(fuel) => fuel / FUEL_PER_WORK,
        None => spent.cpu.as_nanos() as u64,
    }
}

impl CompilerExports {
    pub fn new(instance: Instance, memory: Memory, limits: &PolicyLimits) -> Self {
        let (budget, calls_per_second) = match limits.fuel {
            Some(fuel) => (fuel / FUEL_PER_WORK, limits.hz.ceil() as u32),
            None => (u64::from(limits.ms_per_call) * 1_000_000, 0),
        };
        Self {
            instance,
            memory,
            budget,
            calls_per_second,
            schedule: None,
            work_ahead: 0,
        }
    }

    pub fn instance(&self) -> Instance {
        self.instance
    }

    /// Adds a call of the policy to the engine's count of work, and says whether it wants to be attended to.
    pub fn add_work(&mut self, store: &mut GuestStore, spent: Spent) -> Result<bool, Failure> {
        self.work_ahead = self.work_ahead.saturating_sub(self.budget);
        let address = match self.schedule {
            Some(address) => address,
            None => self.call(store, "schedule", ())?,
        };
        self.schedule = Some(address);
        let rest = self.memory.data_mut(store).get_mut(address as usize..);
        let Some(([work, attend_at, ..], _)) = rest.map(<[u8]>::as_chunks_mut) else {
            return Err(crashed("its schedule is out of bounds"));
        };
        let total = u64::from_le_bytes(*work).saturating_add(work_of(spent));
        *work = total.to_le_bytes();
        Ok(total >= u64::from_le_bytes(*attend_at))
    }

    pub fn attend(&mut self, store: &mut GuestStore) -> Result<Request, Failure> {
        let reply: u64 = self.call(store, "attend", (self.budget, self.calls_per_second))?;
        match (reply >> protocol::STATUS_SHIFT) as u8 {
            protocol::OK => Ok(Request::Nothing),
            protocol::PLAN => self.plan_in(store, reply).map(Request::Compile),
            protocol::DUE if store.data().counts_fuel => {
                self.plan_in(store, reply).map(Request::InstallNow)
            }
            _ => Err(crashed("its reply has no known status")),
        }
    }

    /// The plan of the code that the engine takes to be in its slot.
    pub fn active_plan(&mut self, store: &mut GuestStore) -> Result<Option<Plan>, Failure> {
        let reply = self.call(store, "active_plan", ())?;
        if text_of(self.memory.data(&*store), reply).is_some_and(|text| text.is_empty()) {
            return Ok(None);
        }
        self.plan_in(store, reply).map(Some)
    }

    /// Puts `entry_point` where the engine calls it. This changes nothing that a snapshot holds.
    pub fn fill_slot(&mut self, store: &mut GuestStore, entry_point: Func) -> Result<(), Failure> {
        let slot: u32 = self.call(store, "code_slot", ())?;
        let table = self.instance.get_table(&mut *store, FUNCTION_TABLE);
        table
            .ok_or_else(|| crashed("it does not export its table"))?
            .set(store, slot.into(), Ref::Func(Some(entry_point)))
            .map_err(|_| crashed("its slot for code is out of bounds"))
    }

    /// Tells the engine that the slot holds the code of `plan`.
    pub fn adopt(&mut self, store: &mut GuestStore, plan: &Plan) -> Result<(), Failure> {
        let plan = plan.bytes();
        let address = self.call(store, "plan_room", ())?;
        let memory = self.memory.data_mut(&mut *store);
        let room = guest::region(memory, address, plan.len())
            .ok_or_else(|| crashed("its room for a plan is out of bounds"))?;
        memory[room].copy_from_slice(plan);
        self.call(store, "adopt", plan.len() as u32)
    }

    pub fn run_without_code(&mut self, store: &mut GuestStore) -> Result<(), Failure> {
        self.call(store, "adopt", 0u32)
    }

    pub fn stop_compiling(&mut self, store: &mut GuestStore) -> Result<(), Failure> {
        self.call(store, "stop_compiling", ())
    }

    /// It runs none of the engine's code. An engine that gives a wrong range spoils only its own snapshots.
    pub fn untouched_memory(&self, store: &mut GuestStore) -> Option<Range<usize>> {
        let global = self.instance.get_global(&mut *store, UNTOUCHED_MEMORY)?;
        let address = global.get(&mut *store).i32()?.cast_unsigned();
        let memory = self.memory.data(&*store);
        let (ends, _) = memory[guest::region(memory, address, 8)?].as_chunks();
        Some(u32::from_le_bytes(ends[0]) as usize..u32::from_le_bytes(ends[1]) as usize)
    }

    fn plan_in(&self, store: &GuestStore, reply: u64) -> Result<Plan, Failure> {
        let memory = self.memory.data(store);
        text_of(memory, reply)
            .and_then(|text| Plan::read(&memory[text]))
            .ok_or_else(|| crashed("its plan is out of bounds"))
    }

    /// These calls are rare, so each looks its function up, and a load looks up none.
    fn call<Arguments: WasmParams, Reply: WasmResults>(
        &mut self,
        store: &mut GuestStore,
        name: &str,
        arguments: Arguments,
    ) -> Result<Reply, Failure> {
        let function = self.instance.get_typed_func(&mut *store, name);
        let function = function.map_err(|_| crashed(&format!("it does not export {name}")))?;
        let allowance = if store.data().counts_fuel {
            Allowance::Fuel(ALLOWED_WORK * FUEL_PER_WORK)
        } else {
            Allowance::Cpu(Duration::from_nanos(ALLOWED_WORK))
        };
        let (reply, spent) = metered(store, allowance, |store| {
            function.call(store, arguments).map_err(stopped)
        });
        let reply = reply.map_err(|failure| match failure.into_error() {
            error if matches!(error.code, PolicyCode::HostError | PolicyCode::Threw) => {
                Failure::Fatal(error)
            }
            // The policy's own limits have no part in this.
            error => crashed(&error.message),
        })?;
        self.work_ahead += work_of(spent);
        if self.work_ahead > MAX_WORK_AHEAD {
            return Err(crashed("it takes too long between calls"));
        }
        Ok(reply)
    }
}
