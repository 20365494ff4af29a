//! Looks at a profiled policy's stack at each tick.

use std::sync::Arc;

use wasmtime::{AsContext, StoreContextMut, WasmBacktrace};

use crate::sandbox::Artifact;
use crate::sandbox::artifact::Program;
use crate::sandbox::frames::Frame;
use crate::sandbox::guest::{GuestState, GuestStore, check_limits};
use crate::sandbox::js::Inspection;
use crate::sandbox::wasm::functions_in;

/// Far more ticks than the engine needs to list its stack.
const TICKS_FOR_A_SAMPLE: u64 = 10_000;

/// It does nothing unless the artifact is profiled.
pub(super) fn sample_from_now_on(
    store: &mut GuestStore,
    instance: wasmtime::Instance,
    artifact: &Artifact,
) {
    let Some(profiler) = artifact.profiler().map(Arc::clone) else {
        return;
    };
    let inspection = Inspection::find(store, instance, artifact.0.program.image());
    let artifact = artifact.clone();
    store.epoch_deadline_callback(move |mut store| {
        let stack = match (&artifact.0.program, &inspection) {
            (Program::Wasm(program), _) => {
                Some(program.frames(&functions_in(&WasmBacktrace::capture(&store))))
            }
            (Program::Js(_), Some(inspection)) => js_stack(&mut store, inspection),
            (Program::Js(_), None) => None,
        };
        if let Some(stack) = stack {
            profiler.note_sample(stack);
        }
        check_limits(store.as_context())
    });
}

fn js_stack(
    store: &mut StoreContextMut<'_, GuestState>,
    inspection: &Inspection,
) -> Option<Vec<Frame>> {
    store.set_epoch_deadline(TICKS_FOR_A_SAMPLE);
    let fuel = store
        .data()
        .counts_fuel
        .then(|| store.get_fuel().ok())
        .flatten();
    let stack = inspection.running_functions(&mut *store);
    // The policy does not pay for the sample.
    if let Some(fuel) = fuel {
        store.set_fuel(fuel).ok()?;
    }
    stack
}
