//! A policy as a Rust author would write it, for a default build with `std` and serde_json.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static OUTPUT: Mutex<String> = Mutex::new(String::new());
static SEEN: LazyLock<Mutex<HashMap<String, Value>>> = LazyLock::new(Mutex::default);

#[inline(never)]
fn give_up() {
    panic!("no plan");
}

#[unsafe(no_mangle)]
extern "C" fn alloc(len: usize) -> *mut u8 {
    let mut input = INPUT.lock().unwrap();
    input.resize(len, 0);
    input.as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn think(_: *const u8, _: usize) -> u64 {
    let observation: Value = serde_json::from_slice(&INPUT.lock().unwrap()).unwrap();
    if observation == "fail" {
        give_up();
    }
    let mut seen = SEEN.lock().unwrap();
    seen.insert(observation.to_string(), observation);
    let mut output = OUTPUT.lock().unwrap();
    *output = json!([seen.len() + 1, 0, 0]).to_string();
    (output.as_ptr() as u64) << 32 | output.len() as u64
}
