//! A carried engine is a stranger's module, and a save may be damaged or forged.

use super::engines::{SEVEN, load_on, small};
use super::{COUNTS, CarriedEngines, assert_refused, call, intents, js, limits, resume, saved};
use crate::limits::PolicyLimits;
use crate::sandbox::js::{EngineCode, Interface};
use crate::sandbox::snapshot::format::{read_snapshot, write_save, write_snapshot};
use crate::sandbox::{LoadOptions, PolicyCode};

fn carrying(interface: Interface, modules: &[&[u8]]) -> Vec<u8> {
    let heads: Vec<_> = modules.iter().map(|code| (interface, code.len())).collect();
    let head = postcard::to_extend(&heads, b"P3ENGINE".to_vec()).unwrap();
    [head, modules.concat()].concat()
}

/// A well-formed save whose engine is `module`, whatever that is.
fn forged_with(module: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (snapshot, _) = saved(&mut load_on(&small("", SEVEN), &js(COUNTS, &limits())));
    let mut read = read_snapshot(&snapshot).unwrap();
    read.basis.engine = Some(EngineCode::new(Interface::OWN, module).id());
    (
        write_snapshot(read.basis, read.state, &[read.data]).unwrap(),
        carrying(Interface::OWN, &[module]),
    )
}

#[test]
fn an_engine_that_breaks_the_rules_is_refused_and_nothing_changes() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let with = |fields: &str| small(fields, SEVEN);
    let functions = r#"(func (export "reserve") (param i32) (result i32) unreachable)
      (func (export "think") (param i32) (result i64) unreachable)"#;
    let loops = |count: usize| format!("(func {})", "(loop)".repeat(count));
    let mut instance = js(COUNTS, &limits()).load(&LoadOptions::default()).unwrap();
    let before = instance.snapshot().unwrap();
    for (module, words) in [
        (b"no module".to_vec(), "not a core WebAssembly module"),
        (vec![0; (4 << 20) + 1], "larger than 4 MiB"),
        (small("", "(i32.const 0)"), "type mismatch"),
        (wat("(module)"), "does not export reserve"),
        (wat(&format!("(module {functions})")), "one memory"),
        (with("(memory 1)"), "one memory"),
        (
            wat(&format!(
                r#"(module (memory (export "memory") 999) {functions})"#
            )),
            "memory starts with more",
        ),
        (with(r#"(import "env" "clock" (func))"#), "env.clock"),
        (with(r#"(import "env" "log_line" (func))"#), "env.log_line"),
        (
            with(&r#"(import "env" "out_of_memory" (func))"#.repeat(4)),
            "twice",
        ),
        (with("(table 1 funcref)"), "tables may grow"),
        (with("(table 1 99999 funcref)"), "tables may grow"),
        (with(&loops(10_000)), "work in one function"),
        (with(&loops(500).repeat(500)), "work in the module"),
        (with(r#"(data (i32.const -1) "xx")"#), "out of bounds"),
    ] {
        let (snapshot, engines) = forged_with(&module);
        let save = write_save(&snapshot, &CarriedEngines::from_bytes(&engines).unwrap());
        assert_refused(instance.restore(&save.unwrap()), words);
    }
    assert!(instance.snapshot().unwrap() == before);
}

#[test]
fn an_engine_runs_under_the_limits_of_a_policy() {
    let limits = PolicyLimits {
        ms_per_call: 100,
        ..limits()
    };
    let fill_memory = "(loop (br_if 0 (i32.ge_s (memory.grow (i32.const 1)) (i32.const 0))))
      (if (i32.le_u (memory.size) (i32.const 384)) (then (call $out_of_memory))) (i64.const 0)";
    for (think, code) in [
        ("(loop (br 0)) (i64.const 0)", PolicyCode::Timeout),
        ("(call $think (i32.const 0))", PolicyCode::Threw),
        ("(i64.const 0x00ffffffffffffff)", PolicyCode::Threw),
        ("(i64.const 0x7f00000000000000)", PolicyCode::Threw),
        ("(i64.const 0x200000000)", PolicyCode::BadOutput),
        (fill_memory, PolicyCode::MemoryLimit),
    ] {
        let import = r#"(import "env" "out_of_memory" (func $out_of_memory))"#;
        let save = forged_with(&small(import, think));
        let mut resumed = resume(&js(COUNTS, &limits), &save).unwrap();
        assert_eq!(call(&mut resumed).result.unwrap_err().code, code, "{think}");
    }
}

#[test]
fn an_engine_burns_fuel() {
    let limits = PolicyLimits {
        fuel: Some(1000),
        ..limits()
    };
    let spins = small("", "(loop (br 0)) (i64.const 0)");
    let save = saved(&mut load_on(&spins, &js(COUNTS, &limits)));
    let mut resumed = resume(&js(COUNTS, &limits), &save).unwrap();
    assert_eq!(
        call(&mut resumed).result.unwrap_err(),
        PolicyCode::Timeout.because("over the budget of 1000 fuel")
    );
}

#[test]
fn resuming_runs_none_of_an_engines_code() {
    let traps = r#"(func $traps (export "playerthree:drop-again") unreachable) (start $traps)"#;
    let save = forged_with(&small(traps, SEVEN));
    let mut resumed = resume(&js(COUNTS, &limits()), &save).unwrap();
    assert_eq!(intents(call(&mut resumed)), "[7]");
}

#[test]
fn every_change_to_the_carried_engines_is_refused() {
    let (snapshot, engines) = forged_with(&small("", SEVEN));
    let artifact = js(COUNTS, &limits());
    for position in 0..engines.len() {
        let mut flipped = engines.clone();
        flipped[position] ^= 1;
        for damaged in [flipped, engines[..position].to_vec()] {
            assert_refused(resume(&artifact, &(snapshot.clone(), damaged)), "");
        }
    }
    let later = Interface {
        tape: 200,
        ..Interface::OWN
    };
    for (engines, words) in [
        ([&engines[..], &[0]].concat(), "damaged"),
        (CarriedEngines::default().to_bytes(), "does not carry"),
        (carrying(later, &[b""]), "needs a later release"),
        (carrying(Interface::OWN, &[&[][..]; 17]), "more than 16"),
    ] {
        assert_refused(resume(&artifact, &(snapshot.clone(), engines)), words);
    }
}

#[test]
fn saved_limits_must_lie_in_the_global_ranges() {
    let artifact = js(COUNTS, &limits());
    let too_much = PolicyLimits {
        memory_bytes: 2 << 30,
        ..limits()
    };
    let forger = artifact.variant(None, too_much);
    let save = saved(&mut forger.load(&LoadOptions::default()).unwrap());
    assert_refused(resume(&artifact, &save), "out of range: memoryBytes");
}
