//! A Crystal Rush policy in `no_std` Rust. This file is the WebAssembly interface; the play is in `strategy`.
//!
//! Build, in this crate's directory, with the `wasm32-unknown-unknown` target installed:
//!
//! ```sh
//! cargo build --release && cp target/wasm32-unknown-unknown/release/raider.wasm ..
//! ```

#![no_std]

mod intents;
mod observation;
mod strategy;

use core::arch::wasm32::unreachable;

use intents::Intents;
use observation::{MatchData, Observation};
use strategy::Raider;

struct State {
    input: [u8; 8192],
    output: Intents,
    raider: Raider,
}

static mut STATE: State = State {
    input: [0; 8192],
    output: Intents::new(),
    raider: Raider::new(),
};

fn with_state<T>(action: impl FnOnce(&mut State) -> T) -> T {
    let state = &raw mut STATE;
    // SAFETY: a policy has one thread, the host never re-enters it, and no action calls this function.
    action(unsafe { &mut *state })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unreachable()
}

/// Tells the host where to write the `len` bytes of the next input.
#[unsafe(no_mangle)]
extern "C" fn alloc(len: usize) -> *mut u8 {
    with_state(|state| state.input[..len].as_mut_ptr())
}

/// Takes the match data, which is where `alloc` said.
#[unsafe(no_mangle)]
extern "C" fn init(_input: *const u8, len: usize) {
    with_state(|state| state.raider.map = MatchData::read(&state.input[..len]));
}

/// Takes an observation, and returns the address and length of a JSON array of intents.
#[unsafe(no_mangle)]
extern "C" fn think(_input: *const u8, len: usize) -> u64 {
    with_state(|state| {
        let observation = Observation::read(&state.input[..len]);
        let json = state.output.write(state.raider.decide(&observation));
        (json.as_ptr() as u64) << 32 | json.len() as u64
    })
}
