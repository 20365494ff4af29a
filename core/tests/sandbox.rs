//! What the table of cases cannot hold: large inputs, and the caller's own thread.

use playerthree::data::Tape;
use playerthree::limits::{MATCH_DATA_MAX_BYTES, PolicyLimits, Runtime};
use playerthree::sandbox::{Artifact, Instance, LoadOptions, PolicyCode, PolicyError, load_policy};

fn limits() -> PolicyLimits {
    PolicyLimits {
        ms_per_call: 1000,
        ..PolicyLimits::default()
    }
}

fn js(source: &str, options: &LoadOptions) -> Result<Instance, PolicyError> {
    load_policy(Runtime::Js, source.as_bytes(), &limits(), options)
}

fn intents(instance: &mut Instance, observation: &str) -> String {
    instance
        .call(&Tape::parse(observation).unwrap())
        .result
        .unwrap()
        .intents
        .root()
        .to_json()
}

#[test]
fn match_data_is_capped_as_json() {
    let load = |bytes: usize| {
        let options = LoadOptions {
            seed: 0,
            match_data: Some(Tape::of(&"x".repeat(bytes - 2))),
        };
        js("const think = () => [];", &options)
            .err()
            .map(|error| error.code)
    };
    assert_eq!(load(MATCH_DATA_MAX_BYTES), None);
    assert_eq!(load(MATCH_DATA_MAX_BYTES + 1), Some(PolicyCode::TooLarge));
}

#[test]
fn an_observation_larger_than_the_heap_is_a_memory_limit() {
    let mut instance = js("const think = () => [];", &LoadOptions::default()).unwrap();
    let call = instance.call(&Tape::of(&"x".repeat(32 << 20)));
    assert_eq!(call.result.unwrap_err().code, PolicyCode::MemoryLimit);
}

#[test]
fn instances_of_one_artifact_share_nothing() {
    let source =
        b"Array.prototype.calls = 0; const think = () => [++Array.prototype.calls, Math.random()];";
    let artifact = Artifact::compile(Runtime::Js, source, &limits()).unwrap();
    let [mut first, mut twin, mut other] = [1, 1, 2].map(|seed| {
        artifact
            .load(&LoadOptions {
                seed,
                match_data: None,
            })
            .unwrap()
    });
    let opening = intents(&mut first, "0");
    assert!(opening.starts_with("[1,") && intents(&mut first, "0").starts_with("[2,"));
    assert_eq!(intents(&mut twin, "0"), opening);
    assert_ne!(intents(&mut other, "0"), opening);
}

#[test]
fn many_shapes_over_many_calls_do_not_fill_the_heap() {
    let limits = PolicyLimits {
        memory_bytes: 1 << 20,
        ..limits()
    };
    let mut instance = load_policy(
        Runtime::Js,
        b"const think = Object.keys;",
        &limits,
        &LoadOptions::default(),
    )
    .unwrap();
    for call in 0..5000 {
        let key = format!("{}{call}", "k".repeat(900));
        assert_eq!(
            intents(&mut instance, &format!(r#"{{"{key}":"{call}"}}"#)),
            format!(r#"["{key}"]"#)
        );
    }
}

#[test]
fn a_thread_with_a_small_stack_can_load_and_recurse() {
    let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(|| {
        let source = "const dive = () => 1 + dive(); function think() { try { dive(); } catch (e) { return [e.name]; } }";
        intents(&mut js(source, &LoadOptions::default()).unwrap(), &("[".repeat(128) + &"]".repeat(128)))
    });
    assert_eq!(thread.unwrap().join().unwrap(), r#"["InternalError"]"#);
}

#[test]
fn a_spinning_policy_is_stopped_only_after_its_budget() {
    let limits = PolicyLimits {
        ms_per_call: 20,
        ..limits()
    };
    let mut instance = load_policy(
        Runtime::Js,
        b"function think() { for (;;); }",
        &limits,
        &LoadOptions::default(),
    )
    .unwrap();
    let call = instance.call(&Tape::of(&()));
    assert_eq!(call.result.unwrap_err().code, PolicyCode::Timeout);
    assert!(call.cpu_ms > 20.0);
}

#[test]
fn modules_built_to_stall_the_compiler_are_refused() {
    let table =
        |targets: usize| format!("(block (br_table {} (i32.const 0)))", "0 ".repeat(targets));
    for (items, limit) in [
        ("(func)".repeat(50_000), "work in the module"),
        ("(data \"a\")".repeat(1001), "1000 data segments"),
        (
            (0..1001)
                .map(|name| format!("(func (export \"{name}\"))"))
                .collect(),
            "1000 exports",
        ),
        (
            format!(
                "(func (param {0}) (result {0}) unreachable {1})",
                "i64 ".repeat(64),
                "call 0 ".repeat(3000)
            ),
            "work in one function",
        ),
        ("(elem func)".repeat(1001), "1000 element segments"),
        (
            format!("(func) (elem func {})", "0 ".repeat(15_001)),
            "15000 elements",
        ),
        (
            "(global i32 (i32.const 0))".repeat(14_000),
            "bytes of globals",
        ),
        ("(type (func))".repeat(1001), "1000 types"),
        (
            format!("(type (func (param {})))", "i32 ".repeat(65)),
            "64 parameters",
        ),
        (
            format!("(func {})", "loop end ".repeat(7000)),
            "work in one function",
        ),
        (
            format!("(func {}{})", "loop ".repeat(900), "end ".repeat(900)),
            "work in one function",
        ),
        (
            format!("(func {})", "i32.const 0 br_if 0 ".repeat(10_000)),
            "work in one function",
        ),
        (
            format!(
                "(func (param f64) (result f64) local.get 0 {})",
                "f64.sqrt ".repeat(40_000)
            ),
            "work in one function",
        ),
        (
            format!("(func (local {}))", "i32 ".repeat(10_001)),
            "10000 locals",
        ),
        (
            format!("(func {}{})", "block ".repeat(1001), "end ".repeat(1001)),
            "1000 nested",
        ),
        (format!("(func {})", table(10_002)), "10000 targets"),
        (
            format!("(func (local {}) {})", "i32 ".repeat(1000), table(5000)),
            "work in one function",
        ),
        (
            format!(
                "(func {}{} return)",
                "i32.const 0 ".repeat(2000),
                "loop end ".repeat(600)
            ),
            "work in one function",
        ),
    ] {
        let module = wat::parse_str(format!("(module {items})")).unwrap();
        let error = Artifact::compile(Runtime::Wasm, &module, &limits())
            .err()
            .unwrap();
        assert!(
            error.code == PolicyCode::BadModule && error.message.contains(limit),
            "{error}"
        );
    }
}
