//! Runs the guest's `prepare`, and writes a module that starts from the memory it leaves.
//!
//! The guest's only other state is its stack pointer, which is back at the top after a call.

use wasm_encoder::{
    ConstExpr, DataCountSection, DataSection, MemorySection, MemoryType, RawSection,
};
use wasmparser::{Parser, Payload};
use wasmtime::{Engine, Linker, Module, Result, Store, bail, format_err};

/// The guest's stack is linked first, with this size, and holds nothing between calls.
const STACK_BYTES: usize = 2 << 20;
const PAGE_BYTES: usize = 1 << 16;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, input, output] = &arguments[..] else {
        bail!("usage: playerthree-imager GUEST.wasm ENGINE.wasm")
    };
    let guest = std::fs::read(input)?;
    std::fs::write(output, with_memory(&guest, &prepared_memory(&guest)?)?)?;
    Ok(())
}

fn prepared_memory(guest: &[u8]) -> Result<Vec<u8>> {
    let engine = Engine::default();
    let module = Module::new(&engine, guest)?;
    let mut linker = Linker::new(&engine);
    // QuickJS takes its hash seeds from the clock.
    linker.func_wrap("env", "__rquickjs_host_now_us", || 0.0f64)?;
    linker.define_unknown_imports_as_traps(&module)?;
    let mut store = Store::new(&engine, ());
    let instance = linker.instantiate(&mut store, &module)?;
    instance
        .get_typed_func::<(), ()>(&mut store, "prepare")?
        .call(&mut store, ())?;
    let memory = instance
        .get_memory(&mut store, "memory")
        .ok_or_else(|| format_err!("no memory"))?;
    Ok(memory.data(&store).to_vec())
}

fn with_memory(guest: &[u8], memory: &[u8]) -> Result<Vec<u8>> {
    let end = memory
        .iter()
        .rposition(|byte| *byte != 0)
        .map_or(STACK_BYTES, |last| last + 1);
    let mut module = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(guest) {
        match payload? {
            Payload::MemorySection(_) => {
                let minimum = (memory.len() / PAGE_BYTES) as u64;
                let pages = MemoryType {
                    minimum,
                    maximum: None,
                    memory64: false,
                    shared: false,
                    page_size_log2: None,
                };
                module.section(MemorySection::new().memory(pages));
            }
            Payload::DataCountSection { .. } => _ = module.section(&DataCountSection { count: 1 }),
            Payload::DataSection(_) => {
                let offset = ConstExpr::i32_const(STACK_BYTES as i32);
                module.section(DataSection::new().active(
                    0,
                    &offset,
                    memory[STACK_BYTES..end].iter().copied(),
                ));
            }
            // Names and producer notes differ between machines.
            Payload::CustomSection(_) => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    module.section(&RawSection {
                        id,
                        data: &guest[range],
                    });
                }
            }
        }
    }
    Ok(module.finish())
}
