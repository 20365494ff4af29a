//! Has a throwaway instance of the engine turn a plan into a wasm module.

use std::time::Duration;

use super::plan::Plan;
use crate::limits::PolicyLimits;
use crate::sandbox::PolicyError;
use crate::sandbox::guest::{Admission, Allowance, Failure, Footprint, Needs, metered, new_store};
use crate::sandbox::js::{JsEngine, JsExports, crashed, stopped};

// None of these follows the game's limits, so a plan gives the same module in every game.
const FUEL: u64 = 3_000_000_000;
const CPU_TIME: Duration = Duration::from_secs(2);
const MEMORY_BYTES: u64 = 64 << 20;

/// The module has not been checked. A reply's length cannot reach 16 MiB.
pub(super) fn translate(engine: &JsEngine, plan: &Plan) -> Result<Vec<u8>, PolicyError> {
    // With fuel, a running policy cannot go on without its code.
    let (allowance, admission) = if engine.counts_fuel() {
        (Allowance::Fuel(FUEL), Admission::Restart)
    } else {
        (Allowance::Cpu(CPU_TIME), Admission::New)
    };
    let limits = PolicyLimits {
        fuel: engine.counts_fuel().then_some(FUEL),
        ..PolicyLimits::default()
    };
    // A game sizes its own cap for its policies, so this takes no share of that, as Cranelift takes none.
    let needs = Needs {
        memories: 1,
        max_memory_bytes: 0,
        max_table_entries: engine.max_table_entries,
    };
    let image = &engine.image;
    let wasmtime = image.linked.module().engine();
    let footprint = Footprint::claim(wasmtime, needs, admission)?;
    let mut store = new_store(wasmtime, &limits, MEMORY_BYTES, footprint)?;
    let (instance, _) = metered(&mut store, Allowance::Unlimited, |store| {
        image.linked.instantiate(store).map_err(stopped)
    });
    let instance = instance.map_err(Failure::into_error)?;
    let (module, _) = metered(&mut store, allowance, |store| {
        let exports = JsExports::find(store, instance)?;
        let translate = instance
            .get_typed_func(&mut *store, "translate")
            .map_err(|_| crashed("it cannot translate a plan"))?;
        let plan = plan.bytes();
        exports.input(store, plan.len())?.copy_from_slice(plan);
        let reply = translate
            .call(&mut *store, plan.len() as u32)
            .map_err(stopped)?;
        Ok(exports.memory.data(&*store)[exports.reply(store, reply)?].to_vec())
    });
    module.map_err(Failure::into_error)
}
