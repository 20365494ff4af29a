//! The host's side of compiling, on the small engine in `engine.wat`.

mod modules;
mod with_fuel;
mod without_fuel;

use std::sync::{Arc, LazyLock};

use super::HotSource;
use super::plan::Plan;
use crate::data::Tape;
use crate::limits::{PolicyLimits, Runtime};
use crate::sandbox::guest::isolated;
use crate::sandbox::instance::InstanceState;
use crate::sandbox::js::{EngineCode, Interface, JsEngine};
use crate::sandbox::protocol::{LENGTH_SHIFT, STATUS_SHIFT};
use crate::sandbox::{Artifact, Call, Instance, LoadOptions};

// Addresses in the engine's memory.
const WORK: usize = 0x20_0000;
const ATTEND_AT: usize = 0x20_0008;
const REQUEST: usize = 0x20_0010;
const STOPS: usize = 0x20_0018;
const UNTOUCHED: usize = 0x20_0040;
const OFFERED_PLAN: usize = 0x21_0000;

fn engine(counts_fuel: bool) -> &'static Arc<JsEngine> {
    static ENGINES: LazyLock<[Arc<JsEngine>; 2]> = LazyLock::new(|| {
        let module = wat::parse_str(include_str!("engine.wat")).unwrap();
        let code = EngineCode::new(Interface::OWN, &module);
        [false, true].map(|fuel| isolated(|| JsEngine::of(&code, fuel)).unwrap().unwrap())
    });
    &ENGINES[usize::from(counts_fuel)]
}

/// Code is shared by source, so each test needs a source of its own.
fn artifact(source: &str, fuel: Option<u64>) -> Artifact {
    let limits = PolicyLimits {
        ms_per_call: 1000,
        ..PolicyLimits::default()
    };
    let artifact = Artifact::compile(Runtime::Js, source.as_bytes(), &limits).unwrap();
    let engine = Arc::clone(engine(fuel.is_some()));
    artifact.variant(Some(engine), PolicyLimits { fuel, ..limits })
}

fn plan_of(generation: u32, module: &str) -> Plan {
    let module = wat::parse_str(module).unwrap();
    Plan::read(&[&generation.to_le_bytes()[..], &module].concat()).unwrap()
}

/// A plan with whose code `think` gives `digit`.
fn plan(generation: u32, digit: u8) -> Plan {
    let module = format!(
        r#"(module
          (import "engine" "memory" (memory 1))
          (import "engine" "__stack_pointer" (global (mut i32)))
          (import "engine" "identity" (func $identity (param i64) (result i64)))
          (func (export "run") (param i32 i32) (result i64)
            (return_call $identity (i64.const {digit}))))"#
    );
    plan_of(generation, &module)
}

fn refused_plan(generation: u32) -> Plan {
    plan_of(generation, "(module)")
}

struct Policy(Instance);

impl Policy {
    fn load(artifact: &Artifact) -> Self {
        Self(artifact.load(&LoadOptions::default()).unwrap())
    }

    fn source(&self) -> Arc<HotSource> {
        self.0.artifact().hot_source().unwrap()
    }

    fn with_memory<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        self.0.state.with_state(|state| {
            let InstanceState::Running(running) = state else {
                panic!("it is dead");
            };
            let memory = running.store.data().memories[0];
            work(memory.data_mut(&mut running.store))
        })
    }

    fn read(&self, address: usize) -> u64 {
        self.with_memory(|memory| u64::from_le_bytes(*memory[address..].first_chunk().unwrap()))
    }

    fn write(&self, address: usize, bytes: &[u8]) {
        self.with_memory(|memory| memory[address..][..bytes.len()].copy_from_slice(bytes));
    }

    fn call(&mut self) -> Call {
        self.0.call(&Tape::of(&0))
    }

    /// What the code in use gives, or 0 without any.
    fn digit(&mut self) -> u8 {
        self.call()
            .result
            .unwrap()
            .intents
            .root()
            .to_json()
            .as_bytes()[1]
            - b'0'
    }

    /// Makes a call after which `attend` gives `reply`.
    fn call_and_reply(&mut self, reply: u64) -> Call {
        self.write(REQUEST, &reply.to_le_bytes());
        self.write(ATTEND_AT, &[0; 8]);
        self.call()
    }

    fn ask(&mut self, status: u8, plan: &Plan) -> Call {
        self.write(OFFERED_PLAN, plan.bytes());
        let call = self.call_and_reply(reply(status, OFFERED_PLAN, plan.bytes().len()));
        assert!(call.result.is_ok(), "{call:?}");
        call
    }

    fn has_stopped(&self) -> bool {
        self.read(STOPS) != 0
    }
}

#[test]
fn a_snapshot_skips_only_the_blocks_that_are_wholly_untouched() {
    const BLOCKS: [usize; 3] = [0x27_0000, 0x27_1000, 0x27_2000];
    let mut policy = Policy::load(&artifact("untouched", None));
    for address in BLOCKS {
        policy.write(address, &[7]);
    }
    let range = [BLOCKS[0] + 1, BLOCKS[2] + 1].map(|address| (address as u32).to_le_bytes());
    policy.write(UNTOUCHED, range.as_flattened());
    let snapshot = policy.0.snapshot().unwrap();
    policy.0.restore(&snapshot).unwrap();
    assert_eq!(BLOCKS.map(|address| policy.read(address)), [7, 0, 7]);
}

fn reply(status: u8, address: usize, len: usize) -> u64 {
    u64::from(status) << STATUS_SHIFT | (len as u64) << LENGTH_SHIFT | address as u64
}
