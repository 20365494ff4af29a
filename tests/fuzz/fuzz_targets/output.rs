//! Whatever bytes a policy returns and logs, the call gives intents within the limits or `bad_output`.
#![no_main]

#[path = "support/sandbox.rs"]
mod sandbox;

use std::sync::{LazyLock, Mutex};

use playerthree::data::{Tape, Value};
use playerthree::limits::{PolicyLimits, Runtime};
use playerthree::sandbox::{
    Instance, LoadOptions, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH, PolicyCode, load_policy,
};

const KEPT: usize = 3;
const LINE_BYTES: usize = 16;

/// Its observation is a string with two letters from `a` to `p` for each byte, after one such pair that
/// says whether to pad with spaces: 1 up to the limit on output, and 2 one byte beyond it.
const ECHO: &str = r#"(module
  (import "env" "log" (func $log (param i32 i32)))
  (memory (export "memory") 64 64)
  (func (export "alloc") (param i32) (result i32) (i32.const 0x180000))
  (func (export "think") (param $at i32) (param $len i32) (result i64) (local $n i32)
    (loop $bytes
      (i32.store8 (local.get $n) (i32.or
        (i32.shl (i32.sub (i32.load8_u offset=1 (local.get $at)) (i32.const 97)) (i32.const 4))
        (i32.sub (i32.load8_u offset=2 (local.get $at)) (i32.const 97))))
      (local.set $n (i32.add (local.get $n) (i32.const 1)))
      (local.set $at (i32.add (local.get $at) (i32.const 2)))
      (br_if $bytes (i32.ne (i32.load8_u offset=1 (local.get $at)) (i32.const 34))))
    (local.set $len (i32.sub (local.get $n) (i32.const 1)))
    (call $log (i32.const 1) (local.get $len))
    (if (i32.load8_u (i32.const 0)) (then
      (memory.fill (local.get $n) (i32.const 32) (i32.const 0x100001))
      (local.set $len (i32.add (i32.const 0xfffff) (i32.load8_u (i32.const 0))))))
    (i64.or (i64.const 0x100000000) (i64.extend_i32_u (local.get $len)))))"#;

/// One instance serves every input, since bad output must leave it usable.
static POLICY: LazyLock<Mutex<Instance>> = LazyLock::new(|| {
    let limits = PolicyLimits {
        fuel: Some(1_000_000_000),
        max_intents_per_call: KEPT as u32,
        max_log_line_bytes: LINE_BYTES as u32,
        ..PolicyLimits::default()
    };
    let code = wat::parse_str(ECHO).unwrap();
    Mutex::new(load_policy(Runtime::Wasm, &code, &limits, &LoadOptions::default()).unwrap())
});

/// Of the text, in which a repeated key can hide a deep value.
fn depth(json: &[u8]) -> usize {
    let (mut bytes, mut in_string, mut open, mut most) = (json.iter(), false, 0, 0);
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => open += 1,
            (b']' | b'}', false) => open -= 1,
            _ => {}
        }
        most = most.max(open);
    }
    most
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let output = &data[..data.len().min(OUTPUT_MAX_BYTES)];
    // Padding is slow to read, so few lengths get it.
    let padding = [(61, 1), (62, 2)]
        .iter()
        .find(|(len, _)| *len == output.len())
        .map_or(0, |(_, way)| *way);
    let letters = [padding]
        .into_iter()
        .chain(output.iter().copied())
        .flat_map(|byte| [byte >> 4, byte & 15]);
    let observation: String = letters.map(|nibble| char::from(b'a' + nibble)).collect();
    let call = POLICY.lock().unwrap().call(&Tape::of(&observation));

    let line = String::from_utf8_lossy(output);
    assert_eq!(call.logs, [&line[..line.floor_char_boundary(LINE_BYTES)]]);
    let wanted = Tape::parse(output).ok().filter(|tape| {
        padding < 2 && tape.root().as_array().is_some() && depth(output) <= OUTPUT_MAX_DEPTH
    });
    match (call.result, wanted) {
        (Ok(decision), Some(wanted)) => {
            let [kept, all] = [&decision.intents, &wanted]
                .map(|tape| tape.root().items().map(Value::to_json).collect::<Vec<_>>());
            assert_eq!(kept, all[..all.len().min(KEPT)]);
            assert_eq!(decision.dropped, all.len() - kept.len());
        }
        (Err(error), None) => {
            sandbox::check_error(&error);
            assert_eq!(error.code, PolicyCode::BadOutput);
        }
        (result, wanted) => panic!("{result:?} for {wanted:?}"),
    }
});
